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

/** The files that cloud-init would write, by path. */
export function writtenFiles(cloudInit: string): Record<string, string> {
    const files: { path: string; content: string; encoding?: string }[] = parse(cloudInit).write_files;
    return Object.fromEntries(
        files.map(({ path, content, encoding }) => [
            path,
            encoding ? gunzipSync(Buffer.from(content, "base64")).toString() : content,
        ]),
    );
}
