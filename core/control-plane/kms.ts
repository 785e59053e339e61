// Where a controller has its KMS plugins.
import type { KmsArgs } from "../arguments";
import { isMap } from "../data";
import { readKubernetesMap } from "../kubernetes-yaml";
import { kmsState, pluginsIn, socketOf } from "../pki/kms";
import type { Settings } from "../settings/types";
import { folderOf, type Mount } from "../static-pod/mounts";

/** Unset for an abstract socket, which the API server reaches through the host's network. */
export function socketFolder(plugin: KmsArgs): string | undefined {
    return socketOf(plugin).startsWith("/@") ? undefined : folderOf(socketOf(plugin));
}

/** Folders, since a plugin makes its socket anew at each start. */
export function kmsMounts({ apiServer }: Settings): Mount[] {
    const folders = pluginsIn(kmsState(apiServer)).flatMap((plugin) => socketFolder(plugin) ?? []);
    return [...new Set(folders)].sort().map((path, at) => ({ name: `kms-${at + 1}`, path, type: "DirectoryOrCreate" }));
}

const canonical = (path: string) => path.replace(/\/+$/, "").replace(/^\/var\/run\//, "/run/");

function hostPathsIn(manifest: string): string[] {
    const { spec } = readKubernetesMap(manifest).map;
    const volumes: unknown[] = isMap(spec) && Array.isArray(spec.volumes) ? spec.volumes : [];
    return volumes.flatMap((volume) =>
        isMap(volume) && isMap(volume.hostPath) ? [canonical(String(volume.hostPath.path))] : [],
    );
}

/** By a plugin's name, the entry of `staticPods` that runs it: one that mounts the folder of its socket. */
export function kmsPods({ apiServer, staticPods }: Settings): Record<string, string> {
    const pods = Object.entries(staticPods).filter(([, { roles }]) => roles.includes("controller"));
    return Object.fromEntries(
        pluginsIn(kmsState(apiServer)).flatMap((plugin) => {
            const folder = socketFolder(plugin);
            const serves = (manifest: string) =>
                folder
                    ? hostPathsIn(manifest).includes(canonical(folder))
                    : manifest.includes(socketOf(plugin).slice(1));
            const [name] = pods.find(([, { manifest }]) => serves(manifest)) ?? [];
            return name === undefined ? [] : [[plugin.name, name]];
        }),
    );
}
