import type { Problem } from "../../core/problems";
import { isMap, within, type Located } from "../data";
import { strayKeys } from "../stray";
import { itemsAt, titleOf, type AirshipDocument } from "./document";
import type { Layers } from "./layers";

/** Deckhand's schema refuses other keys in these maps, and a misspelt one would silently skip a step. */
function strayMetadata(metadata: Located): Problem[] {
    const layering = within(metadata, "layeringDefinition");
    const inSubstitution = (entry: Located) => {
        const dest = within(entry, "dest");
        return [
            ...strayKeys(within(entry, "src"), "src", ["schema", "name", "path", "pattern", "match_group", "deepcopy"]),
            ...(Array.isArray(dest.value) ? itemsAt(dest) : [dest]).flatMap((one) =>
                strayKeys(one, "dest", ["path", "pattern", "recurse"]),
            ),
        ];
    };
    return [
        ...strayKeys(metadata, "metadata", [
            ...["schema", "name", "labels", "replacement"],
            ...["layeringDefinition", "substitutions", "storagePolicy"],
        ]),
        ...strayKeys(layering, "layeringDefinition", ["layer", "abstract", "parentSelector", "actions"]),
        ...itemsAt(metadata, "substitutions")
            .filter(({ value }) => isMap(value))
            .flatMap(inSubstitution),
    ];
}

/** What is written in a document that gets rendered, and has no effect or a doubtful one. */
export function slipsOf(document: AirshipDocument, layers: Layers): Problem[] {
    const { source } = document;
    const slips = [
        ...source.doubts.map(({ path, message }) => ({
            path,
            message: `${message} Like Airship, we take the last of a repeated key, and null for a tag or a missing value.`,
        })),
        ...source.slips,
        ...strayKeys(source, "a document", ["schema", "metadata", "data", "status"]),
        ...strayMetadata(within(source, "metadata")),
    ];
    if (Object.keys(document.parentSelector).length > 0 && !layers.parentOf(document)) {
        slips.push({
            path: source.place(["metadata", "layeringDefinition", "parentSelector"]),
            message: `${titleOf(document)} selects no parent, so it inherits nothing. Check the labels, or give the parent as another input.`,
        });
    }
    const earlier = layers.earlierReplacementOf(document);
    if (earlier) {
        slips.push({
            path: source.place(),
            message: `${titleOf(document)} is replaced at ${earlier.source.place()} too. This one is layered on that; Deckhand's result depends on the order of the files.`,
        });
    }
    return slips;
}
