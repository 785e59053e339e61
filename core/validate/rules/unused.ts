import { isDeepStrictEqual } from "node:util";
import { familiesOf } from "../../network/cidr";
import { usesEtcdCa, usesFrontProxyCa } from "../../pki/table";
import { completeSettings } from "../../releases/defaults";
import { argumentSchema } from "../../settings/schema";
import { type IdleReason, traitsByPattern } from "../../settings/traits";
import type { Settings } from "../../settings/types";
import type { Rule } from "./rule";

/** When the arguments that name a reason in the schema do nothing. */
interface Condition {
    when: boolean;
    /** What `when` was decided from. `roles` stands for the nodes' roles and the pools' names. */
    reads?: string[];
    because: string;
    /** For an argument inside a map: whether it holds for the entry of this name. */
    holdsFor?(name: string): boolean;
}

function networkConditions({ cni, networkEncapsulation, kubeProxy, blockedMetadataCidrs, podCidr, proxy }: Settings) {
    const noPods = (family: 4 | 6) => ({
        when: !familiesOf(podCidr).includes(family),
        reads: ["podCidr"],
        because: `podCidr has no IPv${family} range`,
    });
    return {
        notCalico: { when: cni !== "calico", reads: ["cni"], because: `it is Calico's, and cni is "${cni}"` },
        notCilium: { when: cni !== "cilium", reads: ["cni"], because: `it is Cilium's, and cni is "${cni}"` },
        noChoiceOfTunnel: {
            when: cni === "none" || (cni === "cilium" && networkEncapsulation !== "none"),
            reads: ["cni", "networkEncapsulation"],
            because: `it is Calico's, and cni is "${cni}"${cni === "cilium" ? ', which takes only "none"' : ""}`,
        },
        noCni: {
            when: cni === "none",
            reads: ["cni"],
            because: 'cni is "none", so your own network plugin has to see to it',
        },
        noBlockedMetadata: {
            when: blockedMetadataCidrs.length === 0,
            reads: ["blockedMetadataCidrs"],
            because: "blockedMetadataCidrs is empty",
        },
        noKubeProxy: { when: !kubeProxy.enabled, because: "kubeProxy.enabled is false" },
        noIpv4Pods: noPods(4),
        noIpv6Pods: noPods(6),
        noProxy: { when: !proxy.url, reads: ["proxy.url"], because: "proxy.url is not set" },
    };
}

function controlPlaneConditions(settings: Settings) {
    const { etcd, apiServer } = settings;
    const external = etcd.mode === "external";
    const mode = ["etcd.mode", "etcd.endpoints"];
    return {
        commonNamesIgnored: {
            when: true,
            because: "Go no longer matches host names against a Common Name, and every certificate here has SANs",
        },
        externalEtcd: { when: external, reads: mode, because: "etcd is external, and in your own care" },
        stackedEtcd: { when: !external, reads: mode, because: "etcd is stacked" },
        etcdWithoutTls: {
            when: etcd.endpoints.length > 0 && etcd.endpoints.every((url) => url.startsWith("http:")),
            reads: mode,
            because: "etcd.endpoints use http",
        },
        noEtcdCa: { when: !usesEtcdCa(settings), reads: mode, because: "the external etcd has credentials of its own" },
        noFrontProxyCa: {
            when: !usesFrontProxyCa(settings),
            reads: ["enableAggregation", "kubeadm"],
            because: "enableAggregation is false",
        },
        noVirtualIp: {
            when: apiServer.virtualIp === undefined,
            reads: ["apiServer.virtualIp"],
            because: "apiServer.virtualIp is not set",
        },
        noGroupsClaim: {
            when: apiServer.oidc?.groupsClaim === undefined,
            because: "apiServer.oidc.groupsClaim is not set",
        },
    };
}

function nodeConditions({ nodes, pools, enableTlsBootstrap, kubeadm, install, disableSelfHostedKubelet }: Settings) {
    const roles = new Set(Object.values(nodes).map(({ role }) => role));
    const noTlsBootstrap = { when: !enableTlsBootstrap, because: "enableTlsBootstrap is false" };
    const noMachines = {
        when: roles.size === 0 && Object.keys(pools).length === 0,
        reads: ["roles"],
        because: "it goes into boot files, and there are no nodes or pools",
    };
    const noKubeletConfig = { ...noMachines, when: noMachines.when && !kubeadm.enabled, reads: ["roles", "kubeadm"] };
    return {
        noTlsBootstrap,
        workerWithoutToken: { ...noTlsBootstrap, holdsFor: (name: string) => nodes[name]?.role === "worker" },
        noWorkers: {
            when: !roles.has("worker"),
            reads: ["roles"],
            because: "it limits the tokens of workers in nodes, and there are none",
        },
        noControllers: {
            when: !roles.has("controller"),
            reads: ["roles"],
            because: "it goes into the controllers' boot files, and nodes has no controller",
        },
        noNodes: { when: roles.size === 0, reads: ["roles"], because: "nodes has no machine to log in to" },
        noMachines,
        noPools: {
            when: Object.keys(pools).length === 0,
            reads: ["roles"],
            because: "there are no pools, and machines in nodes are named by their keys",
        },
        noKubeletConfig,
        noKubelet: { ...noKubeletConfig, when: noKubeletConfig.when && disableSelfHostedKubelet },
        noPackageManager: {
            when: install.runtime !== "apt" && install.runtime !== "dnf",
            reads: ["install.runtime"],
            because: 'install.runtime is neither "apt" nor "dnf"',
        },
        notApt: { when: install.runtime === "dnf", because: 'it is apt\'s, and install.runtime is "dnf"' },
        noDownloads: {
            when: install.kubernetes === "image" && install.runtime === "image",
            because: "the machine's image supplies every program",
        },
        noKubeadm: { when: !kubeadm.enabled, because: "kubeadm.enabled is false" },
    };
}

/** Of several reasons that hold for one argument, the first here is given. */
function conditionsOf(settings: Settings): Record<IdleReason, Condition> {
    return { ...networkConditions(settings), ...controlPlaneConditions(settings), ...nodeConditions(settings) };
}

interface Found {
    path: string;
    /** What the pattern's last `*` stood for. */
    name: string;
    value: unknown;
}

/** The values that a pattern's keys lead to. */
function valuesAt(value: unknown, [key, ...rest]: string[], path = "", name = ""): Found[] {
    if (value === undefined) return [];
    if (key === undefined) return [{ path, name, value }];
    const members = value as Record<string, unknown>;
    return (key === "*" ? Object.keys(members) : [key]).flatMap((member) => {
        const step = Array.isArray(value) ? `[${member}]` : path === "" ? member : `.${member}`;
        return valuesAt(members[member], rest, path + step, key === "*" ? member : name);
    });
}

/** Warns of each argument that is set to something other than its default, and that this cluster has no use for. */
export const unusedArguments: Rule = (settings, review, given) => {
    const bare = completeSettings({ clusterName: "", apiServers: [] });
    const fields = [...traitsByPattern(argumentSchema)].filter(([, { idle }]) => idle);
    const reported = new Set([...review.errors, ...review.warnings].map(({ path }) => path));
    const knows = (path: string) => (path === "roles" ? review.knowsNodeRoles : review.knows(path));
    for (const [reason, { when, reads = [], because, holdsFor }] of Object.entries(conditionsOf(settings))) {
        if (!when || !reads.every(knows)) continue;
        for (const [pattern, traits] of fields.filter(([, { idle }]) => idle?.includes(reason as IdleReason))) {
            const keys = pattern.split(".");
            const fallback = keys.includes("*") ? traits.default : valuesAt(bare, keys)[0]?.value;
            for (const { path, name, value } of valuesAt(given, keys)) {
                const harmless = isDeepStrictEqual(value, fallback) && !traits.idleAtDefault;
                if (harmless || reported.has(path) || holdsFor?.(name) === false) continue;
                reported.add(path);
                review.warn(path, `has no effect, because ${because}: remove it, or change that`);
            }
        }
    }
};
