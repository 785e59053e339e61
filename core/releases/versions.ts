// Everything that depends on a release of Kubernetes, etcd or containerd. Other modules ask questions and compare no versions.
// The whole of semver takes four times as long to load.
import SemVer from "semver/classes/semver";
import coerce from "semver/functions/coerce";

export const defaultKubernetesVersion = "1.36.2";

/** What a minor of Kubernetes is released with. No version has a leading `v` or an image's revision. */
export interface KubernetesRelease {
    etcd: string;
    coredns: string;
    pause: string;
}

const releases: Record<string, KubernetesRelease> = {
    "1.32": { etcd: "3.5.16", coredns: "1.11.3", pause: "3.10" },
    "1.33": { etcd: "3.5.24", coredns: "1.12.0", pause: "3.10" },
    "1.34": { etcd: "3.6.5", coredns: "1.12.1", pause: "3.10.1" },
    "1.35": { etcd: "3.6.6", coredns: "1.13.1", pause: "3.10.1" },
    "1.36": { etcd: "3.6.8", coredns: "1.14.2", pause: "3.10.2" },
    "1.37": { etcd: "3.7.0", coredns: "1.14.6", pause: "3.10.2" },
};

/** By minor, the patch release that an upgrade passes through on its way to a later minor. */
const passingReleases: Record<string, string> = {
    "1.33": "1.33.13",
    "1.34": "1.34.10",
    "1.35": "1.35.10",
    "1.36": "1.36.6",
};

export const passingRelease = (minor: string): string => passingReleases[minor] ?? `${minor}.0`;

/** The supported minors, oldest first. */
export const kubernetesMinors = Object.keys(releases);
export const etcdMinors = ["3.4", "3.5", "3.6", "3.7"];

/** The supported ranges in words, for messages. */
export const supportedKubernetes = `${kubernetesMinors[0]} to ${kubernetesMinors.at(-1)}`;
export const supportedEtcd = `${etcdMinors[0]} to ${etcdMinors.at(-1)}`;

/** Takes a minor alone, a leading `v` and an image's revision. What is no version is older than all. */
function release(version: string): SemVer {
    return coerce(version, { loose: true }) ?? new SemVer("0.0.0");
}

/** Negative if `a` is older than `b`, zero if they are one release. A suffix such as `-0` does not count. */
export function compareVersions(a: string, b: string): number {
    return release(a).compare(release(b));
}

/** `1.36` for `1.36.2`. */
export function minorOf(version: string): string {
    const { major, minor } = release(version);
    return `${major}.${minor}`;
}

/** `1.37` for `1.36.2`. */
export function minorAfter(version: string): string {
    return minorOf(release(version).inc("minor").version);
}

/** How many minors `to` is ahead of `from`. */
export function minorDistance(from: string, to: string): number {
    return release(to).minor - release(from).minor;
}

/** Unset for a release that is not supported. */
export function kubernetesRelease(version: string): KubernetesRelease | undefined {
    return releases[minorOf(version)];
}

export function isSupportedEtcd(version: string): boolean {
    return etcdMinors.includes(minorOf(version));
}

/** Whether Kubernetes published no image `<version>-0` of a release. etcd's own, `v<version>`, is there for all. */
export function etcdLacksRevisionTag(version: string): boolean {
    if (minorOf(version) === "3.4") return version !== "3.4.13" && !isAtLeast(version, "3.4.38");
    return ["3.5.2", "3.5.18", "3.5.19", "3.5.20", "3.5.22", "3.6.0"].includes(version);
}

/** The tag of `registry.k8s.io/etcd`, which mostly ends in the image's own revision: `3.5.16-0`. */
export function etcdImageTag(version: string): string {
    if (version.includes("-")) return version;
    return etcdLacksRevisionTag(version) ? `v${version}` : `${version}-0`;
}

/** Whether a release is `first` or newer. For tables of facts by release; renderers ask the questions below. */
export function isAtLeast(version: string, first: string): boolean {
    return compareVersions(version, first) >= 0;
}

const since = (first: string) => (version: string) => isAtLeast(version, first);
const before = (first: string) => (version: string) => !isAtLeast(version, first);

// Questions about a release of Kubernetes.

export const apiServerTakesCloudProvider = before("1.33");
export const authenticationConfigIsStable = since("1.34");
export const auditPolicyTakesAnyGroup = since("1.36");
/** Unless `failCgroupV1` is false. */
export const kubeletRefusesCgroupV1 = since("1.35");
export const kubeletMergesEvictionDefaults = since("1.33");
/** It writes only the flags of etcd 3.6, whatever the image. */
export const kubeadmNeedsEtcdFeatureGates = since("1.36");

/** By minor, the patch releases for which the self-hosted kubelet's default image was tagged. Its makers skip many. */
const kubeletImagePatches: Record<string, number[]> = {
    "1.32": [0, 1, 3],
    "1.33": [0, 1, 2, 3],
    "1.34": [1, 2],
    "1.35": [4],
    "1.36": [0, 1, 2],
};

export function hasKubeletImage(version: string): boolean {
    const minor = minorOf(version);
    return kubeletImagePatches[minor]?.some((patch) => version === `${minor}.${patch}`) ?? false;
}

/** Whether a release of containerd has the plugins `io.containerd.cri.v1.*`. */
export const containerdSplitsCri = since("2.0");

// Questions about a release of etcd.

export const etcdHasFeatureGates = since("3.6");
export const etcdKeepsV2Store = before("3.6");
/** Older releases log through capnslog unless told otherwise. */
export const etcdLogsWithZap = since("3.5");

/** Whether it serves `/livez` and `/readyz` besides `/health`. */
export function etcdHasProbeEndpoints(version: string): boolean {
    return isAtLeast(version, minorOf(version) === "3.4" ? "3.4.29" : "3.5.11");
}

/** The oldest with `--experimental-watch-progress-notify-interval`. */
export const etcdTakesOurFlags = since("3.4.11");

/** What is known to be wrong with a release under Kubernetes. */
export function etcdFault(version: string): string | undefined {
    if (minorOf(version) === "3.5" && !isAtLeast(version, "3.5.3")) return "can lose writes when it is killed";
    if (isAtLeast(version, minorOf(version) === "3.4" ? "3.4.31" : "3.5.13")) return undefined;
    return "cannot confirm a watch's progress, so the API server sends it every consistent list instead of using its cache";
}

/** By minor, the oldest release from which etcd's makers support a rolling upgrade to it. */
const etcdUpgradeFloors: Record<string, string> = { "3.6": "3.5.32", "3.7": "3.6.11" };

/** The release of a minor from which an upgrade to the next one is supported, if not every one is. */
export const etcdFloorIn = (minor: string): string | undefined => etcdUpgradeFloors[minorAfter(minor)];

/** The release that an upgrade should go through first, if it skips one. */
export function etcdStepBefore(from: string, to: string): string | undefined {
    const floor = etcdUpgradeFloors[minorOf(to)];
    return floor && minorOf(from) === minorOf(floor) && !isAtLeast(from, floor) ? floor : undefined;
}

/** Whether `snapshot restore` takes `--bump-revision` and `--mark-compacted`. */
export function etcdRestoreBumpsRevision(version: string): boolean {
    return isAtLeast(version, minorOf(version) === "3.4" ? "3.4.27" : "3.5.10");
}

/** Most of Kubernetes's images of etcd 3.5 lack `etcdutl`, and `etcdctl` restores until 3.6. */
export const etcdRestoreProgram = (version: string) => (isAtLeast(version, "3.6") ? "etcdutl" : "etcdctl");

/** Kubernetes's images of 3.6.0 to 3.6.4 have no program that restores, so the next one does it for them. */
export const etcdRestoreImage = (image: string) => image.replace(/(?<=\/etcd:)3\.6\.[0-4]-\d+$/, "3.6.5-0");
