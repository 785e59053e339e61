import type { Findings } from "../problems";
import type { Settings } from "../settings/types";
import { folderOf, systemFolders } from "../static-pod/mounts";
import { etcdFault, etcdTakesOurFlags, kubernetesRelease, minorDistance, minorOf } from "../releases/versions";
import { etcdClient } from "../etcd/client";

function checkRelease(settings: Settings, { errors, warnings }: Findings): void {
    const { version } = settings.etcd;
    const path = "etcd.version";
    const usual = kubernetesRelease(settings.kubernetesVersion)?.etcd ?? version;
    const pairing = `Kubernetes ${minorOf(settings.kubernetesVersion)} is released with etcd ${usual}`;
    const fault = etcdFault(version);
    if (!etcdTakesOurFlags(version)) {
        errors.push({
            path,
            message: `etcd ${version} cannot report a watch's progress often enough. ${pairing}: use that.`,
        });
    } else if (fault) {
        warnings.push({ path, message: `etcd ${version} ${fault}. ${pairing}: use that.` });
    } else if (minorDistance(usual, version) > 1 || minorDistance(version, usual) > 1) {
        warnings.push({
            path,
            message: `${pairing}, and is not tested with ${minorOf(version)}. Use a nearer release.`,
        });
    }
}

function checkExternal(settings: Settings, { errors, warnings }: Findings): void {
    const { credentials, localProxyPort } = settings.etcd;
    for (const key of ["caFile", "certFile", "keyFile"] as const) {
        const file = credentials?.[key];
        if (file && systemFolders.includes(folderOf(file))) {
            errors.push({
                path: `etcd.credentials.${key}`,
                message: `The API server's pod mounts this file's folder, which cannot be ${folderOf(file)}. Move it to one such as /etc/etcd/pki.`,
            });
        }
    }
    if (localProxyPort !== undefined && etcdClient(settings).servers[0]?.startsWith("https:")) {
        warnings.push({
            path: "etcd.localProxyPort",
            message:
                "The API server will dial 127.0.0.1, so every member's certificate must name that address. " +
                "If they do not, leave this unset: the API server balances over the endpoints by itself.",
        });
    }
}

export function checkEtcd(settings: Settings, findings: Findings): void {
    if (settings.etcd.mode === "stacked") checkRelease(settings, findings);
    else checkExternal(settings, findings);
}
