import { isLoopback } from "../../network/addresses";
import { splitFamilies } from "../../topology";
import type { Review } from "../review";
import type { PoolSettings } from "../../settings/types";
import { indexed, refuseRepeats, type Rule } from "./rule";

const ownedLabels: Record<string, string> = {
    "kubernetes.io/hostname": "the kubelet",
    "kubernetes.io/arch": "the kubelet",
    "kubernetes.io/os": "the kubelet",
    "node-restriction.kubernetes.io/pool": "the reconciler",
};

function checkMarks(review: Review, path: string, { labels, roles, taints }: PoolSettings, controller: boolean): void {
    for (const key of Object.keys(labels).filter((key) => Object.hasOwn(ownedLabels, key))) {
        review.error(`${path}.labels.${key}`, `is set by ${ownedLabels[key]}: remove it`);
    }
    refuseRepeats(
        review,
        taints.map(({ key, effect }, index) => [`${path}.taints[${index}]`, `${key}:${effect}`]),
        "a Node has each key and effect once",
    );
    if (!controller && roles.includes("control-plane") && !review.isReplaced(`${path}.role`)) {
        review.warn(
            `${path}.roles`,
            '"control-plane" only labels this worker: for a controller, set role to "controller"',
        );
    }
}

const nodes: Rule = (settings, review, given) => {
    const addresses: [string, string][] = [];
    for (const [name, node] of Object.entries(settings.nodes)) {
        const path = `nodes.${name}`;
        const controller = node.role === "controller";
        if (controller && node.address === undefined) {
            review.error(`${path}.address`, "is required for a controller: give a fixed IP address or a DNS name");
        }
        if (controller && (given.nodes?.[name]?.tokenGeneration ?? 1) > 1) {
            review.warn(
                `${path}.tokenGeneration`,
                "has no effect, because a controller is issued its certificate: remove it",
            );
        }
        for (const host of splitFamilies(node.address)) addresses.push([`${path}.address`, host]);
        checkMarks(review, path, node, controller);
    }
    refuseRepeats(review, addresses, "each node needs an address of its own");
    for (const [name, pool] of Object.entries(settings.pools)) checkMarks(review, `pools.${name}`, pool, false);
};

const joining: Rule = (settings, review) => {
    const roles = new Set(Object.values(settings.nodes).map(({ role }) => role));
    const hasPools = Object.keys(settings.pools).length > 0;
    const hasWorkers = roles.has("worker") || hasPools;
    if (hasPools && !settings.enableTlsBootstrap) {
        review.error(
            "pools",
            "members of a pool join with a token, but enableTlsBootstrap is false: turn it on, or list them in nodes",
        );
    }
    refuseRepeats(
        review,
        settings.bootstrapTokens.map(({ tokenId }, index) => [`bootstrapTokens[${index}].tokenId`, tokenId]),
        "each token needs an id of its own",
    );
    if (settings.kubelet.servingCertificates && !roles.has("controller") && review.knowsNodeRoles) {
        review.warn(
            "kubelet.servingCertificates",
            "only controllers that are listed in nodes approve these: add them, or approve the kubelets' requests yourself",
        );
    }
    if (hasWorkers && isLoopback(settings.apiServers[0] ?? "") && settings.apiServer.localProxyPort === undefined) {
        review.warn(
            "apiServers[0]",
            "is a loopback address, at which workers find no API: put another first, or set apiServer.localProxyPort",
        );
    }
};

const runtime: Rule = ({ runtime }, review) => {
    refuseRepeats(review, indexed("runtime.enabled", runtime.enabled), "list each runtime once");
    if (review.knows("runtime.enabled", "runtime.default") && !runtime.enabled.includes(runtime.default)) {
        review.error(
            "runtime.enabled",
            `lacks the default runtime: add "${runtime.default}", or change runtime.default`,
        );
    }
    for (const name of runtime.enabled.filter((it) => Object.hasOwn(runtime.handlers, it))) {
        review.error(`runtime.handlers.${name}`, "is also in runtime.enabled: give the handler another name");
    }
    for (const [registry, mirrors] of Object.entries(runtime.registryMirrors)) {
        if (mirrors.length === 0)
            review.warn(
                `runtime.registryMirrors.${registry}`,
                "has no effect, because it is empty: list a mirror or remove it",
            );
    }
};

const host: Rule = ({ host }, review) => {
    for (const [path, { names }] of indexed("host.hostsEntries", host.hostsEntries)) {
        if (names.length === 0) review.error(`${path}.names`, "is empty: give at least one name, or remove the entry");
    }
    for (const [key, value] of Object.entries(host.sysctls)) {
        if (key.replaceAll("/", ".") === "net.ipv4.ip_forward" && value.trim() === "0") {
            review.warn(`host.sysctls.${key}`, "turns forwarding off, which cuts pods off from the network: remove it");
        }
    }
};

const commands: Rule = ({ kubeadm, kubelet }, review) => {
    const instead = {
        nodeNameCommand: "pass --node-name to kubeadm",
        providerIdCommand: "set the ID in a patch of your own",
    };
    for (const key of kubeadm.enabled ? (["nodeNameCommand", "providerIdCommand"] as const) : []) {
        if (kubelet[key] !== undefined)
            review.warn(`kubelet.${key}`, `The files under kubeadm/ cannot carry this: ${instead[key]}.`);
    }
};

export const machineRules = [commands, nodes, joining, runtime, host];
