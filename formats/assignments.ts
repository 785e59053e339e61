import { refuse } from "./data";
import { inMiB, limits, tooDeep } from "./limits";
import { lineAt } from "./text";

/** Holds HCL and TOML to the limits before their parsers start. The count of levels is rough, but quick. */
export function checkAssignments(text: string, file: string): void {
    if (Buffer.byteLength(text) > limits.assignmentBytes) {
        refuse(file, `It is larger than ${inMiB(limits.assignmentBytes)}, the limit for HCL and TOML.`);
    }
    let [brackets, dots] = [0, 0];
    for (const { 0: token, index } of text.matchAll(/"[^"\n]*"|(?:#|\/\/).*|[[{()}\]\n.,]/g)) {
        brackets += "[{(".includes(token) ? 1 : "]})".includes(token) ? -1 : 0;
        dots = token === "." ? dots + 1 : token === "\n" || token === "," ? 0 : dots;
        if (Math.max(brackets, dots) > limits.nesting) refuse(`${file}:${lineAt(text, index)}`, tooDeep);
    }
}
