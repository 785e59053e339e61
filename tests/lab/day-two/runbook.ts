// The runs take their arguments and commands from the runbooks, so the two cannot drift apart.
import { readFileSync } from "node:fs";
import path from "node:path";
import { parse } from "yaml";

const page = (name) => readFileSync(path.resolve(__dirname, `../../../docs/${name}.md`), "utf8");
const block = (text, language) => new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\``, "m").exec(text)?.[1];

/** `addresses` maps the manual's addresses to the lab's. */
export function runbook(heading, addresses = {}, manual = "runbooks") {
    const section = page(manual)
        .split(/^#+ /m)
        .find((text) => text.startsWith(`${heading}\n`));
    if (!section) throw new Error(`docs/${manual}.md has no section "${heading}".`);
    const yaml = (block(section, "yaml") ?? "{}").replace(/192\.0\.2\.\d+/g, (address) => addresses[address]);
    return { changes: withRemovals(parse(yaml)), commands: block(section, "sh") };
}

/** One round of the scripts, for cp-1 to cp-3 and worker-1. */
export const byHand = block(page("by-hand"), "sh");

function withRemovals(value) {
    if (value === null) return undefined;
    if (typeof value !== "object" || Array.isArray(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, withRemovals(item)]));
}
