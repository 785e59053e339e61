import type { Problem } from "../../core/problems";
import { refuse } from "../data";
import { isAirshipDocument } from "../detect";
import { parseYaml } from "../yaml";
import type { AirshipInput } from "./collect";

/** Lines that a patch adds one after another. */
interface Addition {
    file: string;
    firstLine: number;
    lines: string[];
}

function changesIn(text: string, patch: string): { additions: Addition[]; edited: Map<string, number> } {
    const additions: Addition[] = [];
    const edited = new Map<string, number>();
    let [file, oldLeft, newLeft] = ["", 0, 0];
    let run: Addition | undefined;
    const lines = text.replace(/\n$/, "").split("\n");
    for (const [index, line] of lines.entries()) {
        if (line.startsWith("\\")) continue;
        if (oldLeft <= 0 && newLeft <= 0) {
            run = undefined;
            const name = /^(?:---|\+\+\+) "?(?:[ab]\/)?([^\t"]*)/.exec(line)?.[1]?.trimEnd();
            if (name !== undefined && name !== "/dev/null") file = name;
            const hunk = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/.exec(line);
            if (hunk) [oldLeft, newLeft] = [Number(hunk[1] ?? 1), Number(hunk[2] ?? 1)];
            else if (/^\+(?!\+\+ )/.test(line) && file)
                refuse(
                    `${patch}:${index + 1}`,
                    "This line lies beyond its hunk. Make the patch again with `git diff`.",
                );
        } else if (line.startsWith("+")) {
            if (!run) additions.push((run = { file, firstLine: index + 1, lines: [] }));
            run.lines.push(line.slice(1));
            newLeft--;
        } else {
            if (!/^([ -]|$)/.test(line))
                refuse(
                    `${patch}:${index + 1}`,
                    "The hunk before this line is cut short. Make the patch again with `git diff`.",
                );
            run = undefined;
            oldLeft--;
            if (!line.startsWith("-")) newLeft--;
            else if (!edited.has(file)) edited.set(file, index + 1);
        }
    }
    if (oldLeft > 0 || newLeft > 0)
        refuse(`${patch}:${lines.length}`, "The last hunk is cut short. Make the patch again with `git diff`.");
    return { additions, edited };
}

/** The Airship documents that a unified diff adds whole. Their places are lines of the patch. */
export function readPatch(text: string, patch: string): AirshipInput {
    const { additions, edited } = changesIn(text, patch);
    const isYaml = (file: string) => /\.ya?ml$/.test(file);
    const documents = additions.flatMap(({ file, firstLine, lines }) => {
        const whole = ["schema:", "metadata:", "data:"].every((key) => lines.some((line) => line.startsWith(key)));
        if (!whole && !edited.has(file)) edited.set(file, firstLine);
        if (!whole || !isYaml(file)) return [];
        return parseYaml(lines.join("\n"), patch, firstLine).filter(({ value }) => isAirshipDocument(value));
    });
    if (documents.length === 0)
        refuse(patch, "This patch adds no whole Airship document. Apply it, and give the files instead.");
    const warnings: Problem[] = [...edited]
        .filter(([file]) => isYaml(file))
        .map(([file, line]) => ({
            path: `${patch}:${line}`,
            message: `Only whole new documents are read, so this change to ${file} has no effect. Apply the patch to use it.`,
        }));
    return { path: patch, documents, warnings };
}
