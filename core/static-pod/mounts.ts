import { nodePaths } from "../layout";
import type { Settings } from "../settings/types";
import type { Flags } from "./flags";

/** A folder of the node. Files are replaced by renaming, which a mount of a single file would never see. */
export interface Mount {
    name: string;
    path: string;
    /** Its path in the container, where that differs. */
    at?: string;
    type: "Directory" | "DirectoryOrCreate" | "File";
    writable?: boolean;
}

/** Mounting one of these would hide the container's own, or hand it far more than it needs. */
export const systemFolders = ["/", "/bin", "/dev", "/etc", "/proc", "/sys", "/usr", "/usr/local", "/usr/local/bin"];

export function isWithin(path: string, folder: string): boolean {
    return `${path}/`.startsWith(`${folder.replace(/\/+$/, "")}/`);
}

export function folderOf(path: string): string {
    return path.replace(/\/+[^/]*$/, "") || "/";
}

export function writableMount(name: string, path: string): Mount {
    return { name, path, type: "DirectoryOrCreate", writable: true };
}

export function certificatesMount(settings: Settings): Mount {
    return { name: "certificates", path: settings.paths.certificates, type: "Directory" };
}

export const configMount: Mount = { name: "config", path: nodePaths.config, type: "Directory" };

/**
 * Adds `trustedCertsDir` to the CAs of a Go program's image. A runtime creates a missing folder, but cannot on a
 * read-only /usr, so there the pod gets a parent that every distribution has. Go skips a folder that it cannot find.
 */
export function trustedCerts(settings: Settings): { mount: Mount; environment: Record<string, string> } {
    const folder = settings.trustedCertsDir;
    const parent = ["/usr/share", "/usr/local", "/usr/lib", "/usr"].find((path) => isWithin(folder, path));
    const path = parent ?? folder;
    return {
        mount: { name: "trusted-certs", path, at: `/host${path}`, type: parent ? "Directory" : "DirectoryOrCreate" },
        environment: { SSL_CERT_DIR: `/host${folder}` },
    };
}

/** A container may mount each path once. The first mount of a path wins. */
export function distinct(mounts: Mount[]): Mount[] {
    const target = ({ at, path }: Mount) => at ?? path;
    return mounts.filter((mount, index) => mounts.findIndex((other) => target(other) === target(mount)) === index);
}

/** Those of the files that a flag still names once the user's flags have replaced ours. */
export function filesInUse(flags: Flags, files: Record<string, string | undefined>): string[] {
    const values = new Set([...flags.values()].flat());
    return [...new Set(Object.values(files))].filter((file): file is string => file !== undefined && values.has(file));
}
