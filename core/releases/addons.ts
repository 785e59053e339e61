import type { Cni } from "../arguments";
import { isAtLeast } from "./versions";

interface Releases {
    /** It never moves: a cluster that leaves `cniVersion` unset must not be upgraded by a new library. */
    default: string;
    /** Images, permissions and CRDs change together between minors, so each one here was compared with upstream. */
    minors: string[];
    repositories: Record<string, string>;
    /** What is wrong with the releases before `mendedIn`, and the newest release that we know. */
    known: { fault: string; mendedIn: string; better: string };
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
        known: {
            fault: "can hang as it starts, drops some VXLAN traffic, and has the old CNI configuration 0.3.1",
            mendedIn: "3.32.2",
            better: "3.32.4",
        },
    },
    cilium: {
        default: "1.20.0",
        minors: ["1.20"],
        repositories: { cilium: "quay.io/cilium/cilium", cilium_operator: "quay.io/cilium/operator-generic" },
        known: {
            fault: "has an Envoy that can livelock in the ads mode, which we leave off, and lacks later fixes",
            mendedIn: "1.20.1",
            better: "1.20.5",
        },
    },
};

/** Unset for `none`. */
export function defaultCniVersion(cni: Cni): string | undefined {
    return releases[cni]?.default;
}

/** The newest release that we know, which a new description pins. Unset for `none`. */
export function recommendedCniVersion(cni: Cni): string | undefined {
    return releases[cni]?.known.better;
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

/** What is wrong with a supported release, and the remedy. Unset if we know of nothing. */
export function cniFault(cni: Cni, version: string): string | undefined {
    const known = releases[cni]?.known;
    if (!known || isAtLeast(version, known.mendedIn)) return undefined;
    return `${cni} ${version} ${known.fault}; pin cniVersion to ${known.better}`;
}

/** The version of the CNI specification that a release of Calico configures. */
export function calicoCniSpecification(version: string): string {
    return isAtLeast(version, "3.32.2") ? "1.0.0" : "0.3.1";
}
