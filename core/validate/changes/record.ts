import type { Cni, EtcdMode, Issuer } from "../../arguments";
import { kmsPods } from "../../control-plane/kms";
import { isSupplied } from "../../pki/existing";
import { type KmsState, kmsState } from "../../pki/kms";
import { rotationPosition, type RotationState } from "../../pki/rotation";
import { usesRoot } from "../../pki/table";
import { type Root, roots } from "../../pki/types";
import { kubernetesImages, taggedRelease } from "../../releases/images";
import { maskText } from "../../settings/mask";
import type { Settings } from "../../settings/types";
import { compareVersions } from "../../releases/versions";
import type { Observed } from "./fact";
import { changedFacts, readFacts } from "./facts";
import { type MachineFacts, readMachineFacts } from "./machines";

/** What was rendered before. Nodes may run any of it, or none. */
export interface Past {
    /** The highest releases. */
    kubernetes: string;
    etcd?: string;
    /** By their keys, the Kubernetes images that have never been at the highest release, with their own highest. */
    images: Record<string, string>;
    /** The positions of each rotation for which the state holds the keys. */
    rotation: Record<Root, { oldest: number; furthest: number }>;
    /** Values that a running cluster cannot change, and of which more than one was rendered. */
    unsettled: string[];
}

/**
 * What an update has to know of those before. It is stored and public, and does not grow with the workers. The first
 * release wrote none of the optional fields.
 */
export interface ClusterRecord {
    formatVersion: 1;
    kubernetesVersion: string;
    podCidr: string;
    serviceCidr: string;
    dnsServiceIp: string;
    clusterDomainSuffix: string;
    cni: Cni;
    serviceAccountIssuers: string[];
    /** An external etcd has no version or founders of ours. */
    etcd: { mode: EtcdMode; prefix: string; version?: string; founders: string[] };
    /** `issued` lists the roots in use that the issuer made, and so that would be lost with it. */
    pki: { issuer: Issuer; issued: Root[]; rotation: Record<Root, RotationState> };
    /** By their keys in `containerImages`, the releases of the images whose tag departs from the version arguments. */
    imageReleases?: Record<string, string>;
    kms?: KmsState;
    /** By a plugin's name, its entry in `staticPods`. Unset without a plugin, and while a preview lacks a manifest. */
    kmsPods?: Record<string, string>;
    facts?: Record<string, Observed>;
    machines?: MachineFacts;
    past?: Past;
}

function imageReleases({ containerImages, kubernetesVersion, etcd }: Settings): Record<string, string> {
    return Object.fromEntries(
        [...Object.keys(kubernetesImages), "etcd"].flatMap((key) => {
            const tagged = taggedRelease(containerImages[key] ?? "");
            const usual = key === "etcd" ? etcd.version : kubernetesVersion;
            return tagged && compareVersions(tagged, usual) !== 0 ? [[key, tagged]] : [];
        }),
    );
}

/** The record of one description. `isKnown` is false for the arguments that a preview does not know. */
export function clusterRecord(settings: Settings, isKnown: (argument: string) => boolean = () => true): ClusterRecord {
    const { kubernetesVersion, podCidr, serviceCidr, clusterDomainSuffix, cni, etcd, pki } = settings;
    const kms = kmsState(settings.apiServer);
    const members =
        etcd.mode === "stacked" ? { version: etcd.version, founders: [...etcd.founders].sort() } : { founders: [] };
    return {
        formatVersion: 1,
        kubernetesVersion,
        podCidr,
        serviceCidr,
        dnsServiceIp: settings.dns.serviceIp,
        clusterDomainSuffix,
        cni,
        serviceAccountIssuers: settings.apiServer.serviceAccountIssuers.map(maskText),
        etcd: { mode: etcd.mode, prefix: etcd.prefix, ...members },
        pki: {
            issuer: pki.issuer,
            issued: roots.filter((root) => usesRoot(settings, root) && !isSupplied(settings, root)),
            rotation: pki.rotation,
        },
        imageReleases: imageReleases(settings),
        ...(kms && { kms }),
        ...(kms && isKnown("staticPods") && { kmsPods: kmsPods(settings) }),
        facts: readFacts(settings, isKnown),
        machines: readMachineFacts(settings, isKnown),
    };
}

const highest = (first: string, ...others: (string | undefined)[]) =>
    others.reduce<string>((top, version) => (version && compareVersions(version, top) > 0 ? version : top), first);

function highestReleases(version: string, releaseOf: (image: string) => string): Pick<Past, "kubernetes" | "images"> {
    const images = Object.keys(kubernetesImages).map((key) => [key, releaseOf(key)] as const);
    const kubernetes = highest(version, ...images.map(([, release]) => release));
    return { kubernetes, images: Object.fromEntries(images.filter(([, release]) => release !== kubernetes)) };
}

export const highestOfImage = (past: Past, key: string) => past.images[key] ?? past.kubernetes;

/** The position of the last step at which a generation was alone. */
const restingAt = (generation: number) => rotationPosition({ generation, phase: "drop" });

/** A record's past. Without one, it is all that is known to have been rendered, and a dropped key is gone. */
export function pastOf({ past, kubernetesVersion, imageReleases, etcd, pki }: ClusterRecord): Past {
    if (past) return past;
    const rotation = roots.map((root) => {
        const step = pki.rotation[root];
        const oldest = restingAt(step.phase === "drop" ? step.generation : step.generation - 1);
        return [root, { oldest, furthest: rotationPosition(step) }];
    });
    return {
        ...highestReleases(kubernetesVersion, (key) => imageReleases?.[key] ?? kubernetesVersion),
        ...(etcd.version && { etcd: etcd.version }),
        rotation: Object.fromEntries(rotation),
        unsettled: [],
    };
}

/** The record to store once `after` has passed `checkTransition`: it takes over the past of `before`. */
export function nextRecord(before: ClusterRecord | undefined, after: ClusterRecord): ClusterRecord {
    const own = pastOf({ ...after, past: undefined });
    if (before?.formatVersion !== 1) return { ...after, past: own };
    const earlier = pastOf(before);
    const rotation = roots.map((root) => {
        const [{ oldest, furthest }, { generation }] = [earlier.rotation[root], after.pki.rotation[root]];
        return [
            root,
            {
                oldest: Math.max(oldest, restingAt(generation - 1)),
                furthest: Math.max(furthest, own.rotation[root].furthest),
            },
        ];
    });
    const changed = changedFacts(before, after).flatMap(({ key, fact }) => (fact.refusal ? [key] : []));
    if (before.serviceCidr !== after.serviceCidr) changed.push("serviceCidr");
    const past: Past = {
        ...highestReleases(highest(own.kubernetes, earlier.kubernetes), (key) =>
            highest(highestOfImage(own, key), highestOfImage(earlier, key)),
        ),
        ...(own.etcd && { etcd: highest(own.etcd, earlier.etcd) }),
        // A new issuer has only the keys that it is given.
        rotation: before.pki.issuer === after.pki.issuer ? Object.fromEntries(rotation) : own.rotation,
        unsettled: [...new Set([...earlier.unsettled, ...changed])].sort(),
    };
    return { ...after, past };
}
