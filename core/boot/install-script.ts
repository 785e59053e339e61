import { when } from "../data";
import { type NodeFile, perFile } from "../node/files";
import type { Delivery, NodeDescription } from "../node/part";
import { assignments, shebang, shellQuote } from "../node/program";
import { byKey, firstBootSteps, gzipBase64, libraryOf } from "./shared";

const delivery = perFile(({ path, mode, content }) => {
    let end = "EOF";
    while (content.includes(end)) end += "_";
    return `put_file ${mode.toString(8)} ${shellQuote(path)} <<'${end}'\n${content}${end}`;
});

function deliveryFunction(name: Delivery, files: NodeFile[]): string {
    return [`${name}() {`, ...(files.length > 0 ? files.map(delivery) : [":"]), "}"].join("\n");
}

function unpackAndRun(text: string): string {
    const lines = gzipBase64(text).replace(/.{1,1000}/g, "$&\n");
    return `script=$(base64 -d <<'EOF' | gzip -d\n${lines}EOF\n) || exit 1\neval "$script"`;
}

const packedFunctions = byKey(unpackAndRun);

/** Nothing runs before the last line, so a script that arrives cut short does nothing. */
function script(node: NodeDescription, steps: string[], packed = false): string {
    const functions = libraryOf(`${node.options} begin run_steps put_file ${steps.join(" ")}`);
    return [
        shebang,
        ...when(packed, "# shellcheck disable=SC2034"),
        assignments(node.variables, functions),
        packed ? packedFunctions(functions.text) : functions.text,
        deliveryFunction("deliver_files", node.files),
        deliveryFunction("deliver_pods", node.pods),
        `{ ${node.options} "$@"; begin; run_steps ${steps.join(" ")}; }`,
        "",
    ].join("\n");
}

/** With `packed`, its functions are compressed. Its variables and files stay readable. */
export function installScript(node: NodeDescription, packed = false): string {
    const steps = node.steps.map((step) => (typeof step === "string" ? step : step.later));
    return script(node, steps, packed);
}

/** A first boot in one script, which compresses far better than its files one by one. */
export function firstBootScript(node: NodeDescription): string {
    const [check = "", ...steps] = firstBootSteps(node);
    return script({ ...node, options: "no_options" }, [check, "deliver_files", "deliver_pods", ...steps]);
}

/** The digest stays readable, for `status`. */
export function compressedScript(text: string, digest: string): string {
    return `${shebang}\n# shellcheck disable=SC2034\nDIGEST=${digest}\n${unpackAndRun(text)}\n`;
}
