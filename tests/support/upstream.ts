// Finds the releases that no package holds. The user downloads them, so a test skips without one, also under CI=true.
import { existsSync, readdirSync } from "node:fs";
import path from "node:path";

export interface UpstreamRelease {
    /** Without a `v`: "2.1.4". */
    version: string;
    /** Laid out as upstream's download unpacks. */
    folder: string;
}

/** The newest `<name>-<version>` in the folder that UPSTREAM_PROGRAMS names. `version` may be a prefix ("3.6"). */
export function findUpstream(name: string, version?: string): UpstreamRelease | undefined {
    const root = process.env.UPSTREAM_PROGRAMS;
    if (!root) return undefined;
    if (!existsSync(root)) throw new Error(`UPSTREAM_PROGRAMS names ${root}, which does not exist`);
    return readdirSync(root)
        .filter((entry) => entry.startsWith(`${name}-`))
        .map((entry) => ({ version: entry.slice(name.length + 1), folder: path.resolve(root, entry) }))
        .filter((release) => /^\d+(\.\d+)*$/.test(release.version))
        .filter((release) => version === undefined || `${release.version}.`.startsWith(`${version}.`))
        .sort((a, b) => b.version.localeCompare(a.version, "en", { numeric: true }))[0];
}

export const missingUpstream = (name: string, version?: string) =>
    `${version ? `${name} ${version}` : name} is not in the folder that UPSTREAM_PROGRAMS names: see docs/lab.md`;

/** For use inside a test that `skipWithoutUpstream` guards. */
export function upstream(name: string, version?: string): UpstreamRelease {
    const release = findUpstream(name, version);
    if (!release) throw new Error(missingUpstream(name, version));
    return release;
}

/** `describe("…", { skip: skipWithoutUpstream("containerd@2", "nickel") || skipWithout("root") }, …)` */
export function skipWithoutUpstream(...needs: string[]): string | false {
    const reasons = needs.flatMap((need) => {
        const [name = "", version] = need.split("@");
        return findUpstream(name, version) ? [] : [missingUpstream(name, version)];
    });
    return reasons.length > 0 && reasons.join("; ");
}

/** Where in its download each program lies. */
const downloads: Record<string, { folder: string; programs: string[] }> = {
    containerd: { folder: "bin", programs: ["containerd", "containerd-shim-runc-v2", "ctr"] },
    "cri-o": { folder: "bin", programs: ["crio", "pinns"] },
    etcd: { folder: ".", programs: ["etcd", "etcdctl", "etcdutl"] },
    kubernetes: {
        folder: "server/bin",
        programs: [
            "kube-apiserver",
            "kube-controller-manager",
            "kube-scheduler",
            "kube-proxy",
            "kubeadm",
            "kubectl",
            "kubelet",
        ],
    },
    nickel: { folder: ".", programs: ["nickel"] },
};

export function upstreamPlace(program: string): { download: string; file: string } | undefined {
    const [download, entry] = Object.entries(downloads).find(([, { programs }]) => programs.includes(program)) ?? [];
    return download && entry ? { download, file: path.join(entry.folder, program) } : undefined;
}

export function upstreamProgram(program: string, version?: string): string | undefined {
    const place = upstreamPlace(program);
    const release = place && findUpstream(place.download, version);
    if (!release) return undefined;
    const file = path.join(release.folder, place.file);
    if (!existsSync(file)) throw new Error(`${release.folder} has no ${place.file}: see docs/lab.md for its layout`);
    return file;
}
