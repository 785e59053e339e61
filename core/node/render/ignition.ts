import { type NodeFile, unitFolder } from "../files";
import { bootUnit } from "./first-boot";
import { gzipBase64, perFile, worthCompressing } from "./shared";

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

export function ignitionRenderer(gzip: boolean): (files: NodeFile[]) => string {
    const file = perFile((it) => {
        // Ignition cannot hold a file as plain text anyway, and our own programs would take a worker past 16 KiB.
        const compress = (gzip || it.path.endsWith(".sh")) && worthCompressing(it);
        const contents = compress
            ? { compression: "gzip", source: `data:;base64,${gzipBase64(it.content)}` }
            : { source: dataUrl(it.content) };
        return JSON.stringify({ path: it.path, mode: it.mode, overwrite: true, contents });
    });
    const unit = perFile((it) => {
        const name = unitName(it);
        return JSON.stringify({ name, ...(name === bootUnit && { enabled: true }), contents: it.content });
    });
    return (all) => {
        const files = all.filter((it) => !unitName(it)).map(file);
        const units = all.filter(unitName).map(unit);
        return `{"ignition":{"version":"3.3.0"},"storage":{"files":[${files.join()}]},"systemd":{"units":[${units.join()}]}}\n`;
    };
}
