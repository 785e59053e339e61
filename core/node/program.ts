import { shellFunctions } from "./shell.generated";

export type ShellFunction = keyof typeof shellFunctions;
export type Variables = Record<string, string | number | string[]>;

export const shebang = "#!/bin/bash";

export function shellQuote(text: string): string {
    if (/^[\w%+:,./-]+$/.test(text)) return text;
    return /['"$`\\]/.test(text) ? `$'${text.replace(/['\\]/g, "\\$&")}'` : `'${text}'`;
}

/** Shell functions, and the names that they use. */
export interface Library {
    text: string;
    words: Set<string>;
}

/** The functions that `entries` reach, and no others: a worker's boot file has little room. */
export function library(entries: string[]): Library {
    const words = new Set(entries);
    const definitions: string[] = [];
    for (const word of words) {
        if (!Object.hasOwn(shellFunctions, word)) continue;
        const definition = shellFunctions[word as ShellFunction];
        definitions.push(definition);
        for (const [next] of definition.matchAll(/\w+/g)) words.add(next);
    }
    return { text: definitions.join("\n"), words };
}

/** Assignments of the variables that a library uses. */
export function assignments(variables: Variables, { words }: Library, ...always: string[]): string {
    return Object.entries(variables)
        .filter(([name]) => words.has(name) || always.includes(name))
        .map(([name, value]) => {
            const text = Array.isArray(value) ? `(${value.map(shellQuote).join(" ")})` : shellQuote(`${value}`);
            return `${name}=${text}`;
        })
        .join("\n");
}

/** A whole program that runs one function. */
export function program(entry: ShellFunction, variables: Variables): string {
    const functions = library([entry]);
    return [shebang, assignments(variables, functions), functions.text, entry].join("\n");
}
