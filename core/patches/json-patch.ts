// RFC 6902. The libraries for it quote the document in their errors, and ours may hold a secret.
import { isDeepStrictEqual } from "node:util";
import { isMap } from "../data";
import { nearest } from "../settings/suggest";
import { fieldPath, PatchFault } from "./fault";

const operations = ["add", "remove", "replace", "move", "copy", "test"];

/** Where a pointer leads: the map or list that holds it, and its key there. */
interface Place {
    holder: Record<string, unknown> | unknown[];
    key: string;
    /** As people read it. */
    name: string;
}

function refuse(message: string): never {
    throw new PatchFault(message);
}

const isIndex = (key: string) => /^(0|[1-9]\d*)$/.test(key);

function valueAt({ holder, key, name }: Place): unknown {
    if (Array.isArray(holder)) {
        if (isIndex(key) && Number(key) < holder.length) return holder[Number(key)];
        refuse(`finds no ${name}; that list has ${holder.length} items, which are counted from 0`);
    }
    if (Object.hasOwn(holder, key)) return holder[key];
    const meant = nearest(key, Object.keys(holder));
    refuse(`finds no ${name}; ${meant ? `did you mean ${meant}?` : 'add it first, and write a "/" in a key as "~1"'}`);
}

function locate(root: Record<string, unknown>, pointer: unknown, field: string): Place {
    if (typeof pointer !== "string" || !/^(\/([^~/]|~[01])*)*$/.test(pointer)) {
        refuse(`needs a ${field} such as /spec/replicas, with "~1" for a "/" in a key and "~0" for a "~"`);
    }
    let place: Place = { holder: root, key: "object", name: "" };
    for (const step of pointer.split("/").slice(1)) {
        const [holder, key] = [valueAt(place), step.replaceAll("~1", "/").replaceAll("~0", "~")];
        if (!isMap(holder) && !Array.isArray(holder))
            refuse(`finds no map or list at ${place.name}; correct its ${field}`);
        const name = fieldPath(place.name, Array.isArray(holder) && isIndex(key) ? Number(key) : key);
        place = { holder, key, name };
    }
    return place;
}

function set({ holder, key }: Place, value: unknown): void {
    // An assignment to `__proto__` would set no field.
    Object.defineProperty(holder, key, { value, enumerable: true, writable: true, configurable: true });
}

function add(place: Place, value: unknown): void {
    const { holder, key, name } = place;
    if (!Array.isArray(holder)) return set(place, value);
    if (key !== "-" && !(isIndex(key) && Number(key) <= holder.length)) {
        refuse(`cannot add ${name}; that list has ${holder.length} items, and "-" names its end`);
    }
    holder.splice(key === "-" ? holder.length : Number(key), 0, value);
}

function remove(place: Place): unknown {
    const value = valueAt(place);
    if (Array.isArray(place.holder)) place.holder.splice(Number(place.key), 1);
    else delete place.holder[place.key];
    return value;
}

function perform(root: Record<string, unknown>, operation: unknown): void {
    if (!isMap(operation) || !operations.includes(String(operation.op))) {
        refuse(`needs an op, which is one of ${operations.join(", ")}`);
    }
    const target = () => locate(root, operation.path, "path");
    const source = () => locate(root, operation.from, "from");
    const given = () => ("value" in operation ? structuredClone(operation.value) : refuse("needs a value"));
    switch (operation.op) {
        case "add":
            return add(target(), given());
        case "remove":
            return void remove(target());
        case "replace":
            valueAt(target());
            return set(target(), given());
        case "copy":
            return add(target(), structuredClone(valueAt(source())));
        case "move": {
            // The path is read once the value has left its place.
            const value = remove(source());
            return add(target(), value);
        }
        default:
            if (isDeepStrictEqual(valueAt(target()), given())) return;
            refuse(`finds another value at ${target().name}; see what is rendered there now`);
    }
}

/** The arguments stay as they are. */
export function jsonPatch(original: unknown, patch: unknown[]): unknown {
    // Rendered objects share parts, such as a workload's labels and its pods', and a clone would keep that.
    const root = JSON.parse(JSON.stringify({ object: original })) as Record<string, unknown>;
    patch.forEach((operation, index) => {
        try {
            perform(root, operation);
        } catch (error) {
            throw error instanceof PatchFault ? new PatchFault(`operation ${index + 1} ${error.message}`) : error;
        }
    });
    return root.object;
}
