export type Variables = Record<string, string | number | string[]>;

export const shebang = "#!/bin/bash";

export function shellQuote(text: string): string {
    if (/^[\w%+:,./-]+$/.test(text)) return text;
    return /['"$`\\]/.test(text) ? `$'${text.replace(/['\\]/g, "\\$&")}'` : `'${text}'`;
}

export function assignments(variables: Variables): string {
    return Object.entries(variables)
        .map(([name, value]) => {
            const text = Array.isArray(value) ? `(${value.map(shellQuote).join(" ")})` : shellQuote(`${value}`);
            return `${name}=${text}`;
        })
        .join("\n");
}

/** A switch, as the agent's `has` reads it. */
export function flag(on: unknown): string {
    return on ? "yes" : "";
}
