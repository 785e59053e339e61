import { type NodeFile, perFile, unitFolder } from "../node/files";
import { bootUnit } from "./first-boot";
import { gzipBase64 } from "./shared";

function unitName({ path }: NodeFile): string | undefined {
    const name = path.slice(unitFolder.length + 1);
    return path.startsWith(`${unitFolder}/`) && !name.includes("/") ? name : undefined;
}

/** The shorter of the two spellings. */
function dataUrl(text: string): string {
    const escaped = encodeURIComponent(text).replace(/%(2F|3A|3D|2C|40|24|2B)/g, (code) => decodeURIComponent(code));
    const base64 = Buffer.from(text).toString("base64");
    return escaped.length <= base64.length + 7 ? `data:,${escaped}` : `data:;base64,${base64}`;
}

const fileEntry = perFile(({ path, mode, content, packed }) => {
    // Ignition cannot hold a file as plain text anyway, and our programs are most of a worker's bytes.
    const contents =
        packed || path.endsWith(".sh")
            ? { compression: "gzip", source: `data:;base64,${gzipBase64(content)}` }
            : { source: dataUrl(content) };
    return JSON.stringify({ path, mode, overwrite: true, contents });
});

const unitEntry = perFile((file) => {
    const name = unitName(file);
    return JSON.stringify({ name, ...(name === bootUnit && { enabled: true }), contents: file.content });
});

export function ignition(all: NodeFile[]): string {
    const files = all.filter((file) => !unitName(file)).map(fileEntry);
    const units = all.filter(unitName).map(unitEntry);
    return `{"ignition":{"version":"3.3.0"},"storage":{"files":[${files.join()}]},"systemd":{"units":[${units.join()}]}}\n`;
}
