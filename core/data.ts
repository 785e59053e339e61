/** Whether a value from a YAML, JSON or TOML parser is a map. */
export function isMap(value: unknown): value is Record<string, unknown> {
    return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Date);
}

/** The items, or none: for spreading into a list. */
export function when<T>(condition: unknown, ...items: T[]): T[] {
    return condition ? items : [];
}

/** Maps merge key by key; anything else is replaced. */
export function mergeConfig(ours: Record<string, unknown>, theirs: unknown): Record<string, unknown> {
    if (!isMap(theirs)) return ours;
    const merged = Object.entries(theirs).map(([key, value]) => {
        const base = Object.hasOwn(ours, key) ? ours[key] : undefined;
        return [key, isMap(base) && isMap(value) ? mergeConfig(base, value) : value] as const;
    });
    return { ...ours, ...Object.fromEntries(merged) };
}

/** Computes on the first call only. */
export function once<T>(compute: () => T): () => T {
    let result: { value: T } | undefined;
    return () => (result ??= { value: compute() }).value;
}
