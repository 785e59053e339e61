import { isDeepStrictEqual } from "node:util";
import { familiesOf } from "../../network/cidr";
import { usesEtcdCa, usesFrontProxyCa } from "../../pki/table";
import { completeSettings } from "../../releases/defaults";
import type { Settings } from "../../settings/types";
import type { Rule } from "./rule";

/** Arguments that do nothing in some clusters. */
interface Idle {
    when: boolean;
    /** What `when` was decided from. `roles` stands for the nodes' roles and the pools' names. */
    reads: string[];
    because: string;
    paths: string[];
}

const under = (parent: string, ...keys: string[]) => keys.map((key) => `${parent}.${key}`);

function networkCases(settings: Settings): Idle[] {
    const { cni, kubeProxy, blockedMetadataCidrs, podCidr } = settings;
    return [
        {
            when: cni !== "calico",
            reads: ["cni"],
            because: `it is Calico's, and cni is "${cni}"`,
            paths: [
                "networkEncapsulation",
                "networkIpAutodetectionMethod",
                "enableReporting",
                "failsafeInboundHostPorts",
                "calico.crds",
            ],
        },
        {
            when: cni === "none",
            reads: ["cni"],
            because: 'cni is "none", so your own network plugin has to see to it',
            paths: ["networkMtu", "encryptPodTraffic", "blockedMetadataCidrs", "metadataExemptNamespaces"],
        },
        {
            when: blockedMetadataCidrs.length === 0,
            reads: ["blockedMetadataCidrs"],
            because: "blockedMetadataCidrs is empty",
            paths: ["metadataExemptNamespaces"],
        },
        {
            when: !kubeProxy.enabled,
            reads: [],
            because: "kubeProxy.enabled is false",
            paths: under("kubeProxy", "mode", "conntrackMaxPerCore"),
        },
        ...([4, 6] as const).map((family) => ({
            when: !familiesOf(podCidr).includes(family),
            reads: ["podCidr"],
            because: `podCidr has no IPv${family} range`,
            paths: [`nodeCidrMaskSizeIpv${family}`],
        })),
        { when: !settings.proxy.url, reads: ["proxy.url"], because: "proxy.url is not set", paths: ["proxy.noProxy"] },
    ];
}

function controlPlaneCases(settings: Settings): Idle[] {
    const { etcd, apiServer } = settings;
    const external = etcd.mode === "external";
    const mode = ["etcd.mode", "etcd.endpoints"];
    return [
        {
            when: true,
            reads: [],
            because: "Go no longer matches host names against a Common Name, and every certificate here has SANs",
            paths: ["ignoreX509CnCheck"],
        },
        {
            when: external,
            reads: mode,
            because: "etcd is external, and in your own care",
            paths: ["etcdServers", ...under("etcd", "version", "founders", "clientPort", "extraFlags", "backup")],
        },
        { when: !external, reads: mode, because: "etcd is stacked", paths: under("etcd", "endpoints", "credentials") },
        {
            when: etcd.endpoints.length > 0 && etcd.endpoints.every((url) => url.startsWith("http:")),
            reads: mode,
            because: "etcd.endpoints use http",
            paths: ["etcd.credentials"],
        },
        {
            when: !usesEtcdCa(settings),
            reads: mode,
            because: "the external etcd has credentials of its own",
            paths: ["pki.existing.etcdCa", "pki.rotation.etcdCa"],
        },
        {
            when: !usesFrontProxyCa(settings),
            reads: ["enableAggregation", "kubeadm"],
            because: "enableAggregation is false",
            paths: ["pki.existing.frontProxyCa", "pki.rotation.frontProxyCa"],
        },
        {
            when: apiServer.oidc?.groupsClaim === undefined,
            reads: [],
            because: "apiServer.oidc.groupsClaim is not set",
            paths: ["apiServer.oidc.groupsPrefix"],
        },
    ];
}

function nodeCases({ nodes, pools, enableTlsBootstrap, kubeadm, install, disableSelfHostedKubelet }: Settings): Idle[] {
    const roles = new Set(Object.values(nodes).map(({ role }) => role));
    const noMachines = roles.size === 0 && Object.keys(pools).length === 0;
    const noBootFiles = "it goes into boot files, and there are no nodes or pools";
    const raisedTokens = Object.keys(nodes).filter(
        (name) => nodes[name]?.role === "worker" && nodes[name].tokenGeneration > 1,
    );
    return [
        {
            when: !enableTlsBootstrap,
            reads: [],
            because: "enableTlsBootstrap is false",
            paths: ["bootstrapTokens", ...under("joining", "tokenLifetimeHours", "tokenGeneration")],
        },
        {
            when: !enableTlsBootstrap && raisedTokens.length > 0,
            reads: [],
            because: "enableTlsBootstrap is false",
            paths: raisedTokens.map((name) => `nodes.${name}.tokenGeneration`),
        },
        {
            when: !roles.has("worker"),
            reads: ["roles"],
            because: "it limits the tokens of workers in nodes, and there are none",
            paths: ["joining.tokenLifetimeHours"],
        },
        {
            when: !roles.has("controller"),
            reads: ["roles"],
            because: "it goes into the controllers' boot files, and nodes has no controller",
            paths: ["etcd.backup", "host.adminUser", "dns.validationChecks"],
        },
        {
            when: noMachines,
            reads: ["roles"],
            because: noBootFiles,
            paths: [
                ...under("runtime", "default", "enabled", "registryMirrors", "extraConfig"),
                ...under("host", "kernelModules", "sysctls", "disableIpv6", "hostsEntries", "ntpServers"),
                ...under("install", "kubernetes", "runtime", "mirror", "repository", "versions", "checksums"),
                ...under("paths", "work", "log", "binaries"),
                ...under("bootFiles", "gzip", "addons", "maxBytes"),
            ],
        },
        {
            when: noMachines && !kubeadm.enabled,
            reads: ["roles", "kubeadm"],
            because: noBootFiles,
            paths: [
                "runtime.cgroupDriver",
                "kubelet.extraConfig",
                ...(disableSelfHostedKubelet ? ["runtime.cri", "host.resolvConf"] : []),
            ],
        },
        {
            when: install.runtime !== "apt" && install.runtime !== "dnf",
            reads: ["install.runtime"],
            because: 'install.runtime is neither "apt" nor "dnf"',
            paths: ["install.repository"],
        },
        {
            when: install.runtime === "dnf",
            reads: [],
            because: 'it is apt\'s, and install.runtime is "dnf"',
            paths: under("install.repository", "suite", "components"),
        },
        {
            when: install.kubernetes === "image" && install.runtime === "image",
            reads: [],
            because: "the machine's image supplies every program",
            paths: ["install.mirror"],
        },
        { when: !kubeadm.enabled, reads: [], because: "kubeadm.enabled is false", paths: ["kubeadm.skipPhases"] },
    ];
}

function valueAt(root: unknown, path: string): unknown {
    // A node's name may hold dots.
    const [, name, field] = /^nodes\.(.+)\.(\w+)$/.exec(path) ?? [];
    const keys = name && field ? ["nodes", name, field] : path.split(".");
    return keys.reduce((value, key) => (value as Record<string, unknown> | undefined)?.[key], root);
}

/** Each of these picks one of several ways, so even the default says something that does not come true. */
const choices = ["networkEncapsulation", "networkIpAutodetectionMethod"];

/** Warns of each argument that is set to something other than its default, and that this cluster has no use for. */
export const unusedArguments: Rule = (settings, review, given) => {
    const defaults = completeSettings({ clusterName: "", apiServers: [] });
    const reported = new Set([...review.errors, ...review.warnings].map(({ path }) => path));
    for (const { when, reads, because, paths } of [networkCases, controlPlaneCases, nodeCases].flatMap((cases) =>
        cases(settings),
    )) {
        if (!when || !reads.every((path) => (path === "roles" ? review.knowsNodeRoles : review.knows(path)))) continue;
        for (const path of paths) {
            const value = valueAt(given, path);
            const harmless = isDeepStrictEqual(value, valueAt(defaults, path)) && !choices.includes(path);
            if (value === undefined || harmless || reported.has(path)) continue;
            reported.add(path);
            review.warn(path, `has no effect, because ${because}: remove it, or change that`);
        }
    }
};
