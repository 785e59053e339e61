import type { NodeRole } from "../arguments";
import { nodePaths } from "../layout";
import { programVersions } from "../releases/programs";
import type { Settings } from "../settings/types";
import { minorOf } from "../releases/versions";

/** A program that a node downloads. In `url`, the node fills in `@ARCH` (`amd64`) and `@CPU` (`x86_64`). */
export interface Download {
    /** Its key in `install.versions` and `install.checksums`. */
    key: string;
    /** A file whose presence shows that it is installed. */
    file: string;
    /** Default: `paths.binaries`. */
    folder?: string;
    /** A pattern for the programs in an archive. */
    members?: string;
    /** Without its scheme, so that a mirror's URL can stand before it. */
    url: string;
    /** Where upstream publishes its sum: a suffix of the URL, or a file beside it. */
    sums?: string;
}

export const architectures = ["amd64", "arm64"];

function catalogue(settings: Settings) {
    const { containerd, runc, crun, youki, cniPlugins, crio } = {
        ...programVersions,
        crio: `${minorOf(settings.kubernetesVersion)}.0`,
        ...settings.install.versions,
    };
    const release = (repository: string, tag: string, file: string) =>
        `github.com/${repository}/releases/download/${tag}/${file}`;
    const kubernetes = (name: string) => ({
        url: `dl.k8s.io/release/v${settings.kubernetesVersion}/bin/linux/@ARCH/${name}`,
        sums: ".sha256",
    });
    return {
        kubelet: kubernetes("kubelet"),
        kubectl: kubernetes("kubectl"),
        containerd: {
            url: release("containerd/containerd", `v${containerd}`, `containerd-${containerd}-linux-@ARCH.tar.gz`),
            members: "bin/*",
            sums: ".sha256sum",
        },
        crio: {
            url: `storage.googleapis.com/cri-o/artifacts/cri-o.@ARCH.v${crio}.tar.gz`,
            members: "cri-o/bin/*",
            sums: ".sha256sum",
        },
        runc: { url: release("opencontainers/runc", `v${runc}`, "runc.@ARCH"), sums: "runc.sha256sum" },
        crun: { url: release("containers/crun", crun, `crun-${crun}-linux-@ARCH`) },
        youki: { url: release("youki-dev/youki", `v${youki}`, `youki-${youki}-@CPU-gnu.tar.gz`), members: "youki" },
        cniPlugins: {
            url: release("containernetworking/plugins", `v${cniPlugins}`, `cni-plugins-linux-@ARCH-v${cniPlugins}.tgz`),
            file: "loopback",
            folder: nodePaths.cniBinaries,
            members: "[a-z]*",
            sums: ".sha256",
        },
    } satisfies Record<string, Omit<Download, "key" | "file"> & { file?: string }>;
}

export function downloads(settings: Settings, role: NodeRole): Download[] {
    const { install, runtime } = settings;
    const all = catalogue(settings);
    const keys: (keyof typeof all)[] = [];
    if (install.kubernetes === "binaries") keys.push("kubelet", ...(role === "controller" ? ["kubectl" as const] : []));
    if (install.runtime === "binaries") {
        // CRI-O's archive brings runc and crun.
        keys.push(runtime.cri, ...runtime.enabled.filter((name) => name !== "youki" && runtime.cri !== "crio"));
        keys.push("cniPlugins");
    }
    // No distribution packages youki.
    if (install.runtime !== "image" && runtime.enabled.includes("youki")) keys.push("youki");
    return keys.map((key) => ({ key, file: key, ...all[key] }));
}

export function pinnedSums({ install }: Settings, { key }: Download): string[] {
    return architectures.flatMap((architecture) => install.checksums[`${key}-${architecture}`] ?? []);
}
