import { toYaml } from "../manifest";
import { type NodeFile, perFile } from "../node/files";
import { bootUnit } from "./first-boot";
import { gzipBase64 } from "./shared";

// A list under a key is not indented, so entries that were serialised apart join into one document.
const entry = perFile(({ path, mode, content, packed }) => {
    const body = packed ? { encoding: "gz+b64", content: gzipBase64(content) } : { content };
    return toYaml([{ path, permissions: `0${mode.toString(8)}`, ...body }]);
});

const commands = toYaml({ runcmd: ["systemctl daemon-reload", `systemctl enable --now ${bootUnit}`] });

export function cloudInit(files: NodeFile[]): string {
    return `#cloud-config\nwrite_files:\n${files.map(entry).join("")}${commands}`;
}
