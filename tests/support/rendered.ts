import { gunzipSync } from "node:zlib";
import { parse, parseAllDocuments } from "yaml";

/** The objects of a YAML stream, read as Kubernetes reads it. It throws on a fault. */
export function objectsOf(text: string) {
    return parseAllDocuments(text, { version: "1.1" }).map((document) => {
        if (document.errors[0]) throw document.errors[0];
        return document.toJS();
    });
}

/** A pod's flags by name. */
export function flagsOf(pod: { spec: { containers: { command?: string[]; args?: string[] }[] } }) {
    const { command = [], args = [] } = pod.spec.containers[0] ?? {};
    // The kubelet reads `$$` as `$`.
    const pairs = [...command, ...args].map((word) => /^--([^=]+)=(.*)$/s.exec(word.replaceAll("$$", "$")));
    return Object.fromEntries(pairs.flatMap((pair) => (pair ? [[pair[1], pair[2]]] : [])));
}

const gunzip = (base64: string) => gunzipSync(Buffer.from(base64, "base64")).toString();

/** The script that an install.sh, a cloud-init.yaml or an ignition.json runs, unpacked. */
export function scriptIn(bootFile: string): string {
    if (bootFile.startsWith("{")) return gunzip(JSON.parse(bootFile).storage.files[0].contents.source.split(",")[1]);
    if (bootFile.startsWith("#cloud-config")) {
        const { content, encoding } = parse(bootFile).write_files.find(({ path }) => path.endsWith("/boot.sh"));
        return encoding ? gunzip(content) : content;
    }
    const [, decoder, text] = /^script=\$\((.*) <<'EOF' \| gzip -d\n([^]*?)^EOF$/m.exec(bootFile) ?? [];
    if (decoder !== "base91") return text ? gunzip(text) : bootFile;
    const number = (group) => [...group].reduce((sum, digit) => sum * 91 + digit.charCodeAt(0) - 33, 0);
    const hex = text.replace(/(.{8})\n?/g, (_, group) => number(group).toString(16).padStart(13, "0"));
    return gunzipSync(Buffer.from(hex, "hex")).toString();
}

/** The release in a boot file, by its paths: `release.env`, `agent/…`, `files/…`, `pods/…` and `units/…`. */
export function releaseIn(bootFile: string): Record<string, { mode: number; content: string }> {
    const folded = (_, end, put, text) => `${put} <<'${end}'\n${text.replace(/.{64}(?=.)/g, "$&\n")}${end}`;
    const entries = scriptIn(bootFile)
        .replace(/^fold -w64 <<'(EOF_*)' \| (.*)\n([^]*?)^\1$/gm, folded)
        .matchAll(/^put ([0-7]+) (.*) <<'(EOF_*)'\n([^]*?)^\3$/gm);
    const unquote = (word) => word.replace(/^\$?'(.*)'$/, "$1").replace(/\\(.)/g, "$1");
    return Object.fromEntries(
        [...entries].map(([, mode, name, , content]) => [unquote(name), { mode: parseInt(mode, 8), content }]),
    );
}

/** The text of a boot file's variables. */
export const variablesIn = (bootFile: string) => releaseIn(bootFile)["release.env"].content;

/** The static pods in a boot file, by the names of their files. */
export function podsIn(bootFile: string): Record<string, string> {
    return treeIn(bootFile, "pods/");
}

function treeIn(bootFile: string, prefix: string): Record<string, string> {
    return Object.fromEntries(
        Object.entries(releaseIn(bootFile))
            .filter(([name]) => name.startsWith(prefix))
            .map(([name, { content }]) => [name.slice(prefix.length), content]),
    );
}

/** The files that a boot file gives its node, by their paths there. Static pods are not among them. */
export function writtenFiles(bootFile: string): Record<string, string> {
    return treeIn(bootFile, "files");
}
