// What the list of artifacts cannot hold, so that nobody takes it for more than it is.
import { when } from "../data";
import { distinctSettings } from "../settings/machine";
import type { Settings } from "../settings/types";
import type { Artifacts } from ".";

const unique = (items: string[]) => [...new Set(items)].sort().join(", ");

/** Sentences for a person. */
export function gapsOf(cluster: Settings, { images }: Artifacts): string[] {
    const { charts, cniInstall, cni, install, imageRegistry, extraManifests } = cluster;
    const machines = distinctSettings(cluster);
    const releases = [...Object.keys(charts), ...when(cniInstall === "helm", cni)];
    const packages = [
        ...machines.flatMap(({ host }) => host.packages),
        ...when(cluster.etcd.mode === "stacked" && cluster.etcd.backup, "age"),
        ...when(cluster.apiServer.virtualIp, "keepalived"),
    ];
    const mirrored = imageRegistry !== undefined || images.some(({ source, target }) => source !== target);
    const mirrors = images.filter(({ source, target }) => source !== target).map(({ target }) => target.split("/")[0]);
    const direct = images
        .map(({ target }) => target.split("/")[0] ?? "")
        .filter((host) => !mirrors.includes(host) && host !== imageRegistry?.split("/")[0]);
    return [
        ...when(
            releases.length,
            `Not listed: Helm's charts (${unique(releases)}), and the images that only they name.`,
        ),
        ...when(
            install.runtime === "apt" || install.runtime === "dnf",
            `Not listed: the runtime's packages, which ${install.runtime} installs, and their repository's key.`,
        ),
        ...when(packages.length, `Not listed: the distribution's packages (${unique(packages)}).`),
        ...when(
            machines.some(({ host }) => Object.keys(host.hooks ?? {}).length > 0),
            "Not listed: whatever host.hooks fetch.",
        ),
        ...when(
            Object.keys(extraManifests).length,
            "Not listed: images that extraManifests name outside a pod's spec, such as those that an operator starts.",
        ),
        ...when(
            mirrored && direct.length > 0,
            `Some images still come straight from ${unique(direct)}. To mirror them, add runtime.registryMirrors.`,
        ),
    ];
}
