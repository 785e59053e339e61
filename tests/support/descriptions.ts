export interface Place {
    keys: (string | number)[];
    /** As problems name it. */
    path: string;
    /** With `*` for each index and each name in a map. */
    pattern: string;
    value: unknown;
}

const maps = /(^|\.)(nodes|pools|labels|containerImages|extraManifests|sysctls|registryMirrors|versions|checksums)$/;

/** Every value in a description, at any depth. */
export function placesIn(value: unknown, parent: Omit<Place, "value"> = { keys: [], path: "", pattern: "" }): Place[] {
    if (typeof value !== "object" || value === null) return [];
    const list = Array.isArray(value);
    const below = (above: string, key: string) => (above === "" ? key : `${above}.${key}`);
    return Object.entries(value).flatMap(([key, inner]) => {
        const place = {
            keys: [...parent.keys, list ? Number(key) : key],
            path: list ? `${parent.path}[${key}]` : below(parent.path, key),
            pattern: below(parent.pattern, list || maps.test(parent.pattern) ? "*" : key),
        };
        return [{ ...place, value: inner }, ...placesIn(inner, place)];
    });
}

/** A copy of a description with one value replaced. Objects on the way are made if need be. */
export function changed(description: unknown, [key, ...rest]: Place["keys"], value: unknown): unknown {
    if (key === undefined) return value;
    const container = (description ?? {}) as Record<string, unknown>;
    return Object.assign(Array.isArray(container) ? [] : {}, container, {
        [key]: changed(container[key], rest, value),
    });
}
