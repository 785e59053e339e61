import type { Cni, EtcdMode, Issuer, RotationStep } from "../arguments";
import { isSupplied } from "../pki/existing";
import { rotationPosition } from "../pki/rotation";
import { usesEtcdCa, usesFrontProxyCa } from "../pki/table";
import { roots, type Root } from "../pki/types";
import type { Findings } from "../problems";
import { splitFamilies } from "../topology";
import { compareVersions, etcdStepBefore, minorDistance, minorOf } from "../versions";
import { maskText } from "./mask";
import { Review } from "./review";
import type { Settings } from "./types";

/** What an update has to know of the one before. It is stored and public, and does not grow with the workers. */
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
    pki: { issuer: Issuer; issued: Root[]; rotation: Record<Root, RotationStep> };
}

export function clusterRecord(settings: Settings): ClusterRecord {
    const { kubernetesVersion, podCidr, serviceCidr, clusterDomainSuffix, cni, etcd, pki } = settings;
    const unused = { etcdCa: !usesEtcdCa(settings), frontProxyCa: !usesFrontProxyCa(settings) } as Record<
        Root,
        boolean
    >;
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
            issued: roots.filter((root) => !unused[root] && !isSupplied(settings, root)),
            rotation: pki.rotation,
        },
    };
}

function checkUpgrade(review: Review, path: string, program: string, from: string, to: string, hint = ""): void {
    if (compareVersions(to, from) < 0) {
        review.error(
            path,
            `${program} cannot go back from ${from} to ${to}, because newer data may be unreadable: keep ${from} or later${hint}`,
        );
    } else if (minorDistance(from, to) > 1) {
        const next = minorOf(from).replace(/\d+$/, (minor) => String(Number(minor) + 1));
        review.error(
            path,
            `${program} cannot skip a minor from ${from} to ${to}: upgrade every node to ${next} first${hint}`,
        );
    }
}

const describe = ({ generation, phase }: RotationStep) => `generation ${generation}, phase "${phase}"`;

function nextStep({ generation, phase }: RotationStep): RotationStep {
    if (phase === "drop") return { generation: generation + 1, phase: "trust" };
    return { generation, phase: phase === "trust" ? "sign" : "drop" };
}

function checkKeys(review: Review, before: ClusterRecord["pki"], after: ClusterRecord["pki"]): void {
    const moving = before.issuer !== after.issuer;
    if (moving && after.issued.length > 0) {
        review.error(
            "pki.issuer",
            `the keys are kept by "${before.issuer}", and "${after.issuer}" would make new ones for ${after.issued.join(", ")}: ` +
                `keep "${before.issuer}", or give the present keys in pki.existing`,
        );
    }
    for (const root of roots) {
        const [from, to] = [before.rotation[root], after.rotation[root]];
        const steps = rotationPosition(to) - rotationPosition(from);
        // A new issuer takes over the one present key as its first generation.
        if (moving && from.phase === "drop" && to.generation === 1) continue;
        if (steps > 1) {
            review.error(
                `pki.rotation.${root}`,
                `skips a phase, so some nodes would not trust the others: from ${describe(from)}, go to ${describe(nextStep(from))} and run every node's script`,
            );
        } else if (steps < 0 && from.phase === "drop") {
            review.error(
                `pki.rotation.${root}`,
                `cannot go back, because the older key is gone: keep ${describe(from)} in the program`,
            );
        } else if (steps < -1) {
            review.error(
                `pki.rotation.${root}`,
                `goes back too far, to a key that no longer signs: from ${describe(from)}, go to phase "trust" and run every node's script`,
            );
        }
    }
}

function checkEtcd(review: Review, before: ClusterRecord["etcd"], after: ClusterRecord["etcd"]): void {
    if (before.mode !== after.mode) {
        review.error("etcd.mode", `cannot change, because the cluster's data would stay behind: keep "${before.mode}"`);
        return;
    }
    if (before.prefix !== after.prefix) {
        review.error(
            "etcd.prefix",
            `cannot change, because the API server would find an empty cluster: keep "${before.prefix}"`,
        );
    }
    if (before.version && after.version) {
        checkUpgrade(
            review,
            "etcd.version",
            "etcd",
            before.version,
            after.version,
            ". Unless it is set, it follows kubernetesVersion",
        );
        const step = etcdStepBefore(before.version, after.version);
        if (step) {
            review.warn(
                "etcd.version",
                `an upgrade from ${before.version} to ${minorOf(after.version)} can fail: set it to ${step} or a later ${minorOf(step)}, and roll that out first`,
            );
        }
    }
    const added = after.founders.filter((name) => !before.founders.includes(name));
    if (added.length > 0) {
        const kept = before.founders.filter((name) => after.founders.includes(name));
        review.warn(
            "etcd.founders",
            `now also has ${added.join(", ")}, and founders that cannot reach the running members would found a second cluster: ` +
                `set it to ${JSON.stringify(kept)}, so that new controllers only join`,
        );
    }
}

function checkNetwork(review: Review, before: ClusterRecord, after: ClusterRecord): void {
    const keeps = (from: string, to: string) =>
        splitFamilies(from).every((range, index) => splitFamilies(to)[index] === range);
    if (!keeps(before.serviceCidr, after.serviceCidr)) {
        review.error(
            "serviceCidr",
            `cannot change, because Services keep their addresses: keep ${before.serviceCidr}. Only a second family can be added`,
        );
    } else if (before.dnsServiceIp !== after.dnsServiceIp) {
        review.error(
            "dns.serviceIp",
            `cannot change, because the Service and running pods keep the address: keep ${before.dnsServiceIp}`,
        );
    }
    if (before.clusterDomainSuffix !== after.clusterDomainSuffix) {
        review.error(
            "clusterDomainSuffix",
            `cannot change, because running pods and their certificates use it: keep ${before.clusterDomainSuffix}`,
        );
    } else if (!after.serviceAccountIssuers.includes(before.serviceAccountIssuers[0] ?? "")) {
        review.warn(
            "apiServer.serviceAccountIssuers",
            `running pods' tokens will be refused: keep ${before.serviceAccountIssuers[0]} as a later entry until they are renewed`,
        );
    }
    if (before.podCidr !== after.podCidr) {
        review.warn(
            "podCidr",
            `was ${before.podCidr}, and each Node keeps its share of that: drain, delete and join every node again`,
        );
    }
    if (before.cni !== after.cni) {
        review.warn(
            "cni",
            `was "${before.cni}", and pods lose their network until they restart: remove the old plugin's files from each node and reboot it`,
        );
    }
}

/** Whether a running cluster can go from one description to the next. */
export function checkTransition(before: ClusterRecord, after: ClusterRecord): Findings {
    const review = new Review();
    if (before.formatVersion > after.formatVersion) {
        review.error("", "This cluster was last updated by a newer release of cluster-bootstrap: upgrade the package.");
    } else {
        checkUpgrade(review, "kubernetesVersion", "Kubernetes", before.kubernetesVersion, after.kubernetesVersion);
        checkNetwork(review, before, after);
        checkEtcd(review, before.etcd, after.etcd);
        checkKeys(review, before.pki, after.pki);
    }
    return { errors: review.errors, warnings: review.warnings };
}
