import type { Cni } from "../arguments";

interface Releases {
    /** It never moves: a cluster that leaves `cniVersion` unset must not be upgraded by a new library. */
    default: string;
    /** Images, permissions and CRDs change together between minors, so each one here was compared with upstream. */
    minors: string[];
    repositories: Record<string, string>;
}

const releases: Partial<Record<Cni, Releases>> = {
    calico: {
        default: "3.32.1",
        minors: ["3.32"],
        repositories: {
            calico: "quay.io/calico/node",
            calico_cni: "quay.io/calico/cni",
            calico_controllers: "quay.io/calico/kube-controllers",
        },
    },
    cilium: {
        default: "1.20.0",
        minors: ["1.20"],
        repositories: { cilium: "quay.io/cilium/cilium", cilium_operator: "quay.io/cilium/operator-generic" },
    },
};

/** Unset for `none`. */
export function defaultCniVersion(cni: Cni): string | undefined {
    return releases[cni]?.default;
}

/** The minors that we render, such as `3.32`. */
export function supportedCniMinors(cni: Cni): string[] {
    return releases[cni]?.minors ?? [];
}

/** A release's images by key: none for `none`, and undefined for a release that we do not render. */
export function cniImages(cni: Cni, version: string | undefined): Record<string, string> | undefined {
    const known = releases[cni];
    if (!known) return {};
    const minor = /^(\d+\.\d+)\.(0|[1-9]\d*)$/.exec(version ?? "")?.[1];
    if (minor === undefined || !known.minors.includes(minor)) return undefined;
    return Object.fromEntries(Object.entries(known.repositories).map(([key, name]) => [key, `${name}:v${version}`]));
}
