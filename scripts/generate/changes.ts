import { readFileSync } from "node:fs";
import { join } from "node:path";
import { changeTable } from "../../core/validate/changes/table";
import { root } from "./declarations";

const marker = "<!-- prettier-ignore -->\n";

/** The page as it is written by hand, and after the marker the table of what each argument's change does. */
export function changesPage(): string {
    const [prose] = readFileSync(join(root, "docs/changes.md"), "utf8").split(marker);
    const rows = Object.entries(changeTable).map(
        ([name, [outcome, note]]) => `| \`${name}\` | ${outcome} | ${note} |\n`,
    );
    return `${prose}${marker}| Argument | Outcome | When, or what restarts |\n| --- | --- | --- |\n${rows.join("")}`;
}
