/** Whether a value from a YAML, JSON or TOML parser is a map. */
export function isMap(value: unknown): value is Record<string, unknown> {
    return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Date);
}

/** The items, or none: for spreading into a list. */
export function when<T>(condition: unknown, ...items: T[]): T[] {
    return condition ? items : [];
}
