import { createContext, Script } from "node:vm";
import { limits } from "../limits";
import { RenderFailure } from "./paths";

/** Python's syntax, where it differs from JavaScript's. */
function compile(pattern: string, global: boolean): RegExp {
    const [prefix = "", flags = ""] = /^\(\?([ims]+)\)/.exec(pattern) ?? [];
    const end = "(?![^])";
    const anchors: Record<string, string> = { "\\A": "(?<![^])", "\\Z": end, "(?P<": "(?<" };
    if (!flags.includes("m")) anchors.$ = `(?=\\n?${end})`;
    const source = pattern
        .slice(prefix.length)
        .replace(/\\.|\[(?:\\.|[^\]\\])*\]|\(\?P=(\w+)\)|\(\?P<|\$|\{,(?=\d+\})/gs, (piece, name?: string) =>
            name ? `\\k<${name}>` : piece === "{," ? "{0," : (anchors[piece] ?? piece),
        );
    try {
        return new RegExp(source, [...new Set(flags)].join("") + (global ? "g" : ""));
    } catch {
        throw new RenderFailure("The pattern is not a regular expression that can be read here. Simplify it.");
    }
}

const escapes: Record<string, string> = { n: "\n", t: "\t", r: "\r", a: "\x07", b: "\b", f: "\f", v: "\v", "\\": "\\" };

/** Python reads backslashes in a replacement. */
function expand(replacement: string, match: RegExpMatchArray): string {
    return replacement.replace(
        /\\(?:g<(\w+)>|([1-9]\d?)|(.))/gs,
        (whole, name?: string, number?: string, other?: string) => {
            if (other !== undefined) {
                if (/[a-z]/i.test(other) && !escapes[other])
                    throw new RenderFailure("The value holds a backslash that starts no known escape.");
                return escapes[other] ?? whole;
            }
            const group = name ?? number ?? "";
            const groups: object = /^\d/.test(group) ? match : (match.groups ?? {});
            if (!Object.hasOwn(groups, group))
                throw new RenderFailure("The value refers to a group that the pattern lacks.");
            return (groups as Record<string, string | undefined>)[group] ?? "";
        },
    );
}

const longestPattern = 1000;
const isQuick = (pattern: string, text: string) => text.length < 10_000 && /^[\w :/@=,%<>-]+$/.test(pattern);

/** Runs patterns from files. Nothing but a script's timeout can stop a regular expression that backtracks. */
export class Patterns {
    private millisecondsLeft = limits.patternSeconds * 1000;
    private sandbox?: { script: Script; context: { task?: () => unknown } };

    /** The group of the first match, or nothing if there is no match. */
    search(pattern: string, text: string, group: number): string | undefined {
        const match = this.guarded(pattern, text, () => compile(pattern, false).exec(text));
        if (!match) return undefined;
        if (match[group] === undefined) throw new RenderFailure(`The pattern's match has no group ${group}.`);
        return match[group];
    }

    replaceAll(pattern: string, text: string, replacement: string): string {
        return this.guarded(pattern, text, () => {
            let result = "";
            let offset = 0;
            for (const match of text.matchAll(compile(pattern, true))) {
                result += text.slice(offset, match.index) + expand(replacement, match);
                offset = match.index + match[0].length;
                if (result.length > limits.fileBytes)
                    throw new RenderFailure("The result is longer than a whole file may be.");
            }
            return result + text.slice(offset);
        });
    }

    private guarded<T>(pattern: string, text: string, task: () => T): T {
        if (pattern.length > longestPattern)
            throw new RenderFailure(`The pattern is longer than ${longestPattern} characters.`);
        if (isQuick(pattern, text)) return task();
        const tooSlow = new RenderFailure(
            `The patterns take more than ${limits.patternSeconds} seconds, which is the limit. Simplify this one.`,
        );
        if (this.millisecondsLeft <= 0) throw tooSlow;
        const { script, context } = (this.sandbox ??= { script: new Script("task()"), context: createContext({}) });
        context.task = () => {
            const start = performance.now();
            const result = task();
            this.millisecondsLeft -= performance.now() - start;
            return result;
        };
        try {
            return script.runInContext(context, { timeout: Math.ceil(this.millisecondsLeft) }) as T;
        } catch (error) {
            if (error instanceof RenderFailure) throw error;
            this.millisecondsLeft = 0;
            throw tooSlow;
        }
    }
}
