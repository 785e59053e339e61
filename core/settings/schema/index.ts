import type * as z from "zod/mini";
import * as args from "../../arguments";
import { familiesOf } from "../../network/cidr";
import { field, flag, group, list, map, oneOf, orOutput, outputList, whole, withStandIn } from "../fields";
import { localFolder } from "../local-folder";
import * as net from "../network-values";
import { type Complete, type Context, harmless, refused, restart, warning } from "../traits";
import type { ClusterDescription } from "../types";
import * as value from "../values";
import { charts, cniInstall } from "./charts";
import { apiServer, controllerManager, etcd, scheduler } from "./control-plane";
import { staticPods } from "./host";
import { dns, kubeProxy, proxy } from "./network";
import { bootFiles, host, install, joining, kubeadm, kubelet, nodes, paths, pools, runtime, ssh } from "./nodes";
import { patches } from "./patches";
import { pki } from "./pki";
import { calico, cilium, mtu } from "./plugins";

const lostName = warning("If a name or address goes: whoever dials it is cut off. Otherwise the API servers restart.");
const newMtu = warning("Running pods keep their MTU.");
const newPolicy = harmless("A policy changes.");
const nodeShare = refused(
    "With Calico, if the IPPool's block size changes. Otherwise a warning: Nodes keep their share.",
);

function knowsEveryAddress({ nodes, pools }: Context["settings"]): boolean {
    const addresses = Object.values(nodes).map(({ address }) => address);
    // Members of a pool have no address that we know.
    return addresses.length > 0 && addresses.every(Boolean) && Object.keys(pools).length === 0;
}

const bootstrapToken = group({ tokenId: orOutput(value.tokenId), tokenSecret: orOutput(value.tokenSecret) }, {});
const failsafePort = group({ protocol: value.protocol, port: withStandIn(value.port, 22) }, {});
const cni = oneOf(args.Cni, {
    flannel: 'Flannel is not built in: set cni to "none", and give its manifest in extraManifests',
});
const manifest = field(value.manifestText, {
    output: true,
    refusesSecret: "is a secret, but manifests are public. Create Secrets with @pulumi/kubernetes instead.",
});

/** Each argument, taken alone. The rules between arguments are in core/validate/. */
export const argumentSchema = group(
    {
        clusterName: field(value.clusterName, {
            output: true,
            change: harmless(
                "It names the kubeconfig's entries. The command needs it changed in its state folder too.",
            ),
        }),
        apiServers: field(outputList(net.host), { change: lostName }),
    },
    {
        apiServersExternal: field(outputList(net.hostOrWildcard), { default: [], change: lostName }),
        apiServersIps: field(outputList(net.address), { default: [], change: lostName }),
        etcdServers: field(list(orOutput(net.host)), {
            default: [],
            idle: ["externalEtcd"],
            change: warning("If a member's address changes, or no quorum of members stays."),
        }),
        etcdEndpoints: field(outputList(net.address), { default: [], change: restart("etcd, to listen for metrics.") }),
        assetDir: field(localFolder, { output: true, change: harmless("The earlier folder stays, with its keys.") }),
        cloudProvider: field(value.cloudProvider, {
            default: "",
            change: warning("A Node gets its provider ID only when it registers."),
        }),
        networkMtu: field(mtu, {
            default: 1500,
            output: true,
            idle: ["noCni"],
            change: newMtu,
        }),
        networkEncapsulation: field(oneOf(args.Encapsulation), {
            default: ({ settings }) => (familiesOf(settings.podCidr).includes(6) ? "vxlan" : "ipip"),
            idle: ["noChoiceOfTunnel"],
            idleAtDefault: true,
            change: warning("Connections break while nodes switch. Its default follows `podCidr`."),
        }),
        networkIpAutodetectionMethod: field(value.autodetectionMethod, {
            default: ({ settings }) =>
                knowsEveryAddress(settings) || settings.apiServer.virtualIp ? "kubernetes-internal-ip" : "first-found",
            idle: ["notCalico"],
            idleAtDefault: true,
            change: warning("Tunnels may move. Its default follows `pools` and the nodes' addresses."),
        }),
        podCidr: field(net.dualStackCidr, {
            default: "10.2.0.0/16",
            output: true,
            change: refused("With Calico, whose IPPool is fixed. Otherwise, and to add or remove a family, a warning."),
        }),
        serviceCidr: field(net.dualStackCidr, {
            default: "10.3.0.0/24",
            output: true,
            change: refused("But a second family can be added, and taken back with a warning."),
        }),
        clusterDomainSuffix: field(net.domain, {
            default: "cluster.local",
            change: refused("Running pods and their certificates use it."),
        }),
        containerArch: field(value.architecture, {
            default: "amd64",
            change: restart("CoreDNS and a self-hosted kubelet, if their images take it."),
        }),
        containerImages: field(map(value.identifier, net.image), {
            // core/releases/ adds the others.
            default: {},
            change: refused("A Kubernetes image whose tag skips a minor. A lower minor warns; other changes restart."),
        }),
        enableReporting: field(flag, { default: false, idle: ["notCalico"], change: restart("Calico.") }),
        trustedCertsDir: field(value.path, {
            default: "/usr/share/ca-certificates",
            change: restart("The control plane."),
        }),
        certsValidityPeriodHours: field(value.hours, { default: 8760, change: restart("Every leaf is issued again.") }),
        enableAggregation: field(flag, {
            default: false,
            change: warning("When it is turned off: aggregated APIs fail."),
        }),
        externalApiserverPort: field(value.port, {
            default: ({ settings }) => settings.apiServer.bindPort,
            output: true,
            change: warning("Nodes and kubeconfigs dial the earlier port until they get new files."),
        }),
        disableSelfHostedKubelet: field(flag, {
            default: true,
            change: warning("The DaemonSet and the hosts' kubelets do not switch together."),
        }),
        kubeApiserverExtraFlags: field(outputList(value.extraFlag), {
            default: [],
            change: refused("`--etcd-prefix`. Flags that move data, trust or identities warn; others restart."),
        }),
        ignoreX509CnCheck: field(flag, {
            default: false,
            idle: ["commonNamesIgnored"],
            change: harmless("It has no effect."),
        }),
        blockedMetadataCidrs: field(list(net.cidr), { default: [], idle: ["noCni"], change: newPolicy }),
        bootstrapTokens: field(outputList(bootstrapToken), {
            default: [],
            idle: ["noTlsBootstrap"],
            change: harmless("A token that goes is revoked. Nodes that have joined do not use it."),
        }),
        enableTlsBootstrap: field(flag, { default: true, change: warning("Workers change their credentials.") }),
        failsafeInboundHostPorts: field(list(failsafePort), {
            idle: ["notCalico"],
            change: harmless("Felix reloads. With a host policy, a port that goes may close."),
        }),
        encryptPodTraffic: field(flag, { default: false, idle: ["noCni"], change: newMtu }),

        kubernetesVersion: field(value.release("1.36.2"), {
            default: ({ releases }) => releases.kubernetes,
            change: refused("A skipped minor. A lower minor warns. Any other change drains and restarts each node."),
        }),
        cni: field(cni, { default: "calico", change: warning("Pods lose their network until they restart.") }),
        cniVersion: field(value.release("3.32.1"), {
            default: ({ settings, releases }) => releases.cni(settings.cni),
            change: warning("A lower release. A higher one restarts the plugin."),
        }),
        cniInstall,
        calico,
        cilium,
        metadataExemptNamespaces: field(list(value.dnsLabel), {
            default: [],
            idle: ["noCni", "noBlockedMetadata"],
            change: newPolicy,
        }),
        nodeCidrs: field(outputList(net.cidr), { default: [], change: restart("With a proxy, all that uses it.") }),
        nodeCidrMaskSizeIpv4: field(whole(8, 30, "a prefix length"), {
            default: 24,
            idle: ["noIpv4Pods"],
            change: nodeShare,
        }),
        nodeCidrMaskSizeIpv6: field(whole(16, 126, "a prefix length"), {
            default: 64,
            idle: ["noIpv6Pods"],
            change: nodeShare,
        }),
        imageRegistry: field(net.imageRegistry, {
            change: restart("The runtime, the control plane and every add-on."),
        }),
        extraManifests: field(map(value.fileName, manifest), {
            default: {},
            change: restart("Your workloads, as for `kubectl apply`. An object that goes is deleted."),
        }),
        patches,
        staticPods,
        charts,
        nodes,
        pools,
        ssh,
        pki,
        etcd,
        apiServer,
        controllerManager,
        scheduler,
        dns,
        proxy,
        kubeProxy,
        runtime,
        kubelet,
        host,
        install,
        paths,
        joining,
        bootFiles,
        kubeadm,
    },
);

// The build fails here when the schema and the hand-written interfaces differ in a key, a type or what is optional.
type Same<A, B> = [A, Complete<A>, B, Complete<B>] extends [B, Complete<B>, A, Complete<A>] ? true : false;
true satisfies Same<z.output<typeof argumentSchema>, ClusterDescription>;
