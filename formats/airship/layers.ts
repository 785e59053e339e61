import { Errors, refuse, textOf, valueAt } from "../data";
import { itemsAt, keyOf, schemas, textAt, titleOf, type AirshipDocument } from "./document";

/** How the documents of a site stand to each other. */
export interface Layers {
    /** The document whose rendered data this one starts from. */
    parentOf(document: AirshipDocument): AirshipDocument | undefined;
    /** The replacement in a higher layer that this one follows, where several replace one document. */
    earlierReplacementOf(document: AirshipDocument): AirshipDocument | undefined;
    /** The documents that are neither abstract nor replaced, by `keyOf`. */
    concrete: Map<string, AirshipDocument>;
}

const pairsOf = (labels: object) => Object.entries(labels).map((pair) => JSON.stringify(pair));
const where = (document: AirshipDocument) => `${titleOf(document)} at ${document.source.place()}`;

/** Deckhand lets these repeat. */
const isControl = ({ schema, source }: AirshipDocument) =>
    schema === schemas.policy || textAt(source, "metadata", "schema")?.startsWith("metadata/Control");

function pushTo<K, V>(map: Map<K, V[]>, key: K, value: V): void {
    const list = map.get(key);
    if (list) list.push(value);
    else map.set(key, [value]);
}

/** Finds parents through an index of labels, and looks each distinct selector up once. */
function parentFinder(documents: AirshipDocument[], order: string[] | undefined) {
    const labelled = new Map<string, AirshipDocument[]>();
    for (const document of documents) for (const pair of pairsOf(document.labels)) pushTo(labelled, pair, document);
    const known = new Map<string, AirshipDocument[]>();

    return (child: AirshipDocument): AirshipDocument | undefined => {
        const pairs = pairsOf(child.parentSelector);
        if (pairs.length === 0) return undefined;
        const fail = (cause: string): never =>
            refuse(
                child.source.place(["metadata", "layeringDefinition", "parentSelector"]),
                `${titleOf(child)} ${cause}`,
            );
        if (!order)
            return fail(`selects a parent, which needs a ${schemas.policy} document. Give that as another input.`);
        const rank = (document: AirshipDocument) => order.indexOf(document.layer ?? "");

        const selector = pairs.join();
        if (!known.has(selector)) {
            const fewest = pairs
                .map((pair) => labelled.get(pair) ?? [])
                .reduce((a, b) => (b.length < a.length ? b : a));
            const wanted = Object.entries(child.parentSelector);
            known.set(
                selector,
                fewest.filter(({ labels }) => wanted.every(([key, value]) => valueAt(labels, [key]) === value)),
            );
        }
        const matches = (known.get(selector) ?? []).filter((match) => match !== child);
        for (const match of matches) {
            if (match.schema !== child.schema) fail(`selects ${where(match)}, which has another schema.`);
            if (rank(match) >= rank(child)) fail(`selects ${where(match)}, which is not in a higher layer.`);
        }
        const [closest, next] = matches.sort((a, b) => rank(b) - rank(a));
        if (closest && next && rank(closest) === rank(next))
            fail(`selects both ${where(closest)} and ${where(next)}. Narrow the selector.`);
        return closest;
    };
}

/** Checks layers, parents and replacements as Deckhand does. Without a policy, nothing may be layered. */
export function arrangeLayers(documents: AirshipDocument[]): Layers {
    const errors = new Errors();
    const policy = documents.find(({ schema }) => schema === schemas.policy);
    const order = policy && itemsAt(policy.data, "layerOrder").map(({ value }) => textOf(value));
    for (const document of documents) {
        if (order && document.layer !== undefined && !order.includes(document.layer)) {
            const place = document.source.place(["metadata", "layeringDefinition", "layer"]);
            errors.add(
                place,
                `${titleOf(document)} is in layer ${document.layer}, but the policy has only: ${order.join(", ")}.`,
            );
        }
    }
    errors.throwIfAny();

    const findParent = parentFinder(documents, order);
    const parents = new Map(documents.map((document) => [document, errors.attempt(() => findParent(document))]));
    errors.throwIfAny();

    const replacements = new Map<AirshipDocument, AirshipDocument>();
    const earlier = new Map<AirshipDocument, AirshipDocument>();
    const originals = new Map<string, AirshipDocument>();
    const rank = ({ layer = "" }: AirshipDocument) => order?.indexOf(layer) ?? 0;
    // Several layers may replace one document. Each then starts from the one above, and the lowest stands.
    const replacing = documents.filter(({ replacement }) => replacement).sort((a, b) => rank(a) - rank(b));
    for (const document of [...documents.filter(({ replacement }) => !replacement), ...replacing]) {
        const fail = (cause: string) => errors.add(document.source.place(), `${titleOf(document)} ${cause}`);
        const parent = parents.get(document);
        const twin = document.replacement ? parent && replacements.get(parent) : originals.get(keyOf(document));
        if (twin && (!document.replacement || twin.layer === document.layer)) {
            if (!isControl(document))
                fail(`is also at ${twin.source.place()}. Keep one, or make one a replacement of the other.`);
        } else if (!document.replacement) originals.set(keyOf(document), document);
        else if (parent?.name !== document.name)
            fail("is a replacement, but selects no parent of the same schema and name. Give that as another input.");
        else if (parent.replacement) fail(`replaces ${where(parent)}, which is a replacement itself.`);
        else {
            replacements.set(parent, document);
            if (twin) earlier.set(document, twin);
        }
    }
    errors.throwIfAny();

    const standing = [...originals.values()].map((document) => replacements.get(document) ?? document);
    return {
        concrete: new Map(standing.filter(({ abstract }) => !abstract).map((document) => [keyOf(document), document])),
        earlierReplacementOf: (document) => earlier.get(document),
        parentOf(document) {
            const parent = parents.get(document);
            return parent && !document.replacement
                ? (replacements.get(parent) ?? parent)
                : (earlier.get(document) ?? parent);
        },
    };
}
