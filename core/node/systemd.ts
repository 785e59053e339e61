import type { Settings } from "../settings/types";
import { type NodeFile, publicFile, unitFolder } from "./files";

type Section = Record<string, string | number | string[] | undefined>;

/** One word of a unit's command or one assignment of its environment, with nothing in it left special. */
export function unitWord(text: string): string {
    const escaped = text.replaceAll("%", "%%");
    return /^[\w%@+=:,./-]+$/.test(escaped) ? escaped : JSON.stringify(escaped);
}

/** A command line. `env` finds the program wherever the machine keeps it. */
export function unitCommand(...words: string[]): string {
    return ["/usr/bin/env", ...words].map((word) => unitWord(word).replaceAll("$", "$$$$")).join(" ");
}

export function searchPath(settings: Settings): string {
    const folders = [settings.paths.binaries, "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin", "/opt/bin"];
    return [...new Set(folders), ...(settings.runtime.cri === "crio" ? ["/usr/libexec/crio"] : [])].join(":");
}

export function unitFile(name: string, sections: Record<string, Section>): NodeFile {
    const lines = Object.entries(sections).flatMap(([section, entries]) => [
        `[${section}]`,
        ...Object.entries(entries).flatMap(([key, value]) => [value ?? []].flat().map((item) => `${key}=${item}`)),
    ]);
    return publicFile(`${unitFolder}/${name}`, lines.join("\n"));
}

/** A service that starts at boot and is restarted whenever it ends. */
export function daemonUnit(settings: Settings, name: string, after: string, service: Section): NodeFile {
    return unitFile(`${name}.service`, {
        Unit: { After: after, StartLimitIntervalSec: 0 },
        Service: {
            Environment: unitWord(`PATH=${searchPath(settings)}`),
            ...service,
            Restart: "always",
            RestartSec: 2,
        },
        Install: { WantedBy: "multi-user.target" },
    });
}
