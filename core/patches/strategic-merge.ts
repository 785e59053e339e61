// Kubernetes's strategic merge patch. It gives what `kubectl patch` gives, down to the order of a list's items, but
// refuses what kubectl passes over in silence: deleting what is not there.
import { isMap } from "../data";
import { fieldPath, PatchFault } from "./fault";
import { type ApiType, byValue, memberType } from "./types";

type Fields = Record<string, unknown>;

const directive = "$patch";
const retainKeys = "$retainKeys";
const deleteValues = "$deleteFromPrimitiveList/";
const setOrder = "$setElementOrder/";

function refuse(at: string, message: string): never {
    throw new PatchFault(`${at || "the patch"} ${message}`);
}

function asList(value: unknown, at: string): unknown[] {
    return Array.isArray(value) ? value : refuse(at, "must be a list");
}

/** What tells an item of a merging list from the others. */
function identifier(mergeKey: string, at: string): (item: unknown) => unknown {
    if (mergeKey === byValue) return (item) => item;
    return (item) =>
        (isMap(item) ? item[mergeKey] : undefined) ??
        refuse(at, `has an item without ${mergeKey}, by which this list merges; add it`);
}

/** The items that `order` names follow it. Each of the others goes before those that it preceded, and after new ones. */
function arranged(items: unknown[], order: unknown[], earlier: unknown[], idOf: (item: unknown) => unknown): unknown[] {
    const [wanted, former] = [order.map(idOf), earlier.map(idOf)];
    const named = items
        .filter((item) => wanted.includes(idOf(item)))
        .sort((a, b) => wanted.indexOf(idOf(a)) - wanted.indexOf(idOf(b)));
    const others = items.filter((item) => !wanted.includes(idOf(item)));
    const result: unknown[] = [];
    while (named.length > 0 && others.length > 0) {
        const [other, own] = [former.indexOf(idOf(others[0])), former.indexOf(idOf(named[0]))];
        result.push((other >= 0 && other < own ? others : named).shift());
    }
    return [...result, ...named, ...others];
}

function mergeList(original: unknown[], patch: unknown[], type: ApiType, at: string): unknown[] {
    const itemType: ApiType = type.is === "list" ? type.of : { is: "open" };
    const mergeKey = type.is === "list" ? type.mergeKey : undefined;
    const commands = patch.filter(isMap).filter((item) => directive in item);
    const given = patch.filter((item) => !isMap(item) || !(directive in item));
    const anew = () => given.map((item, index) => merge(undefined, item, itemType, fieldPath(at, index)));
    if (commands.some((item) => item[directive] !== "delete" && item[directive] !== "replace")) {
        refuse(at, `has a ${directive} that is neither "delete" nor "replace"; correct it`);
    }
    const replacing = commands.filter((item) => item[directive] === "replace");
    if (replacing.some((item) => Object.keys(item).length > 1)) {
        refuse(
            at,
            `has "${directive}: replace" beside fields, but it replaces the whole list; give it an item of its own`,
        );
    }
    if (replacing.length > 0) return anew();
    if (mergeKey === undefined) {
        if (commands.length === 0) return anew();
        refuse(at, "is replaced as a whole, so no item can be deleted; give the whole list, or use a JSON patch");
    }

    const idOf = identifier(mergeKey, at);
    const [deleted, present] = [commands.map(idOf), original.map(idOf)];
    if (deleted.some((id) => !present.includes(id))) {
        refuse(at, `has no item with the ${mergeKey} that the patch deletes; correct it, or remove the directive`);
    }
    const kept = original.filter((item) => !deleted.includes(idOf(item)));
    const items = [...kept];
    given.forEach((item, index) => {
        const found = items.findIndex((other) => idOf(other) === idOf(item));
        items[found < 0 ? items.length : found] = merge(items[found], item, itemType, fieldPath(at, index));
    });
    return arranged(items, given, kept, idOf);
}

/** The one map that Kubernetes does not merge. */
const isReplaced = (type: ApiType, key: string) =>
    type.is === "fields" && type.name === "PodDisruptionBudgetSpec" && key === "selector";

function mergeMap(original: Fields, { [directive]: command, ...patch }: Fields, type: ApiType, at: string): Fields {
    if (command === "delete") return {};
    if (command !== undefined && command !== "replace") {
        refuse(at, `has a ${directive} that is neither "delete" nor "replace"; correct it`);
    }
    const result = new Map(command === "replace" ? [] : Object.entries(original));
    const { [retainKeys]: retained, ...members } = patch;
    const isForList = (key: string) => key.startsWith(deleteValues) || key.startsWith(setOrder);
    const fields = Object.entries(members).filter(([key]) => !isForList(key));

    if (retained !== undefined) {
        const keys = asList(retained, fieldPath(at, retainKeys));
        if (fields.some(([key, value]) => value !== null && !keys.includes(key))) {
            refuse(at, `sets a field that its ${retainKeys} lacks; list it there`);
        }
        for (const key of result.keys()) if (!keys.includes(key)) result.delete(key);
    }
    for (const [key, value] of fields) {
        if (value === null) result.delete(key);
        else
            result.set(
                key,
                merge(
                    isReplaced(type, key) ? undefined : result.get(key),
                    value,
                    memberType(type, key),
                    fieldPath(at, key),
                ),
            );
    }
    for (const [name, value] of Object.entries(members).filter(([key]) => isForList(key))) {
        const key = name.slice(name.indexOf("/") + 1);
        const [listType, place] = [memberType(type, key), fieldPath(at, key)];
        const mergeKey = listType.is === "list" ? listType.mergeKey : undefined;
        const [items, named] = [asList(result.get(key), place), asList(value, fieldPath(at, name))];
        if (name.startsWith(setOrder)) {
            const earlier = Array.isArray(original[key]) ? original[key] : [];
            result.set(key, arranged(items, named, earlier, identifier(mergeKey ?? byValue, place)));
        } else if (named.every((item) => items.includes(item))) {
            result.set(
                key,
                items.filter((item) => !named.includes(item)),
            );
        } else refuse(place, "lacks a value that the patch deletes; correct it, or remove the directive");
    }
    return Object.fromEntries(result);
}

function merge(original: unknown, patch: unknown, type: ApiType, at: string): unknown {
    if (Array.isArray(patch)) return mergeList(Array.isArray(original) ? original : [], patch, type, at);
    return isMap(patch) ? mergeMap(isMap(original) ? original : {}, patch, type, at) : patch;
}

/** Lists of which `type` says nothing are replaced. The arguments stay as they are. */
export function strategicMerge(original: Fields, patch: Fields, type: ApiType): Fields {
    return mergeMap(original, patch, type, "");
}
