import type { NodeRole } from "../arguments";
import { renderKubeconfig } from "../kubeconfig";
import { readKubernetesMap } from "../kubernetes-yaml";
import { nodePaths, pkiPath } from "../layout";
import { toYaml } from "../manifest";
import { familyOf, isIP } from "../network/addresses";
import { leafNames, pkiFileNames } from "../pki/names";
import type { Settings } from "../settings/types";
import { httpsUrl, nodeApiEndpoint } from "../topology";
import { mergeConfig, type NodeFile, optional, privateFile, publicFile, unitFolder } from "./files";
import { joinsByToken, type Machine } from "./machine";
import { daemonUnit, unitCommand } from "./systemd";

/** A link that the node script points at the resolver file without a loopback stub. */
export const resolverLink = `${nodePaths.config}/resolv.conf`;
/** How the path of the file ends in which systemd-resolved names its loopback stub. */
export const stubResolver = "/systemd/resolve/stub-resolv.conf";
/** Holds the address that the node script resolves for a node that is known by name. */
export const nodeIpFile = `${nodePaths.config}/node-ip.env`;
/** Whoever holds this lock is the node's kubelet: the host's hands over to the self-hosted one. */
export const kubeletLock = "/run/kubelet.lock";

export function runtimeSocket(settings: Settings): string {
    return settings.runtime.cri === "crio" ? "unix:///run/crio/crio.sock" : "unix:///run/containerd/containerd.sock";
}

/** The KubeletConfiguration that all nodes share. Anonymous access and the read-only port are off by default. */
export function kubeletConfiguration(settings: Settings): Record<string, unknown> {
    const ours = {
        apiVersion: "kubelet.config.k8s.io/v1beta1",
        kind: "KubeletConfiguration",
        authentication: {
            anonymous: { enabled: false },
            x509: { clientCAFile: pkiPath(settings, pkiFileNames.clusterBundle) },
        },
        authorization: { mode: "Webhook" },
        cgroupDriver: settings.runtime.cgroupDriver,
        clusterDNS: [settings.dns.serviceIp],
        clusterDomain: settings.clusterDomainSuffix,
        containerRuntimeEndpoint: runtimeSocket(settings),
        // Pods still get no swap: that is the kubelet's default behaviour.
        failSwapOn: false,
        podPidsLimit: 32768,
        readOnlyPort: 0,
        resolvConf: settings.host.resolvConf ?? resolverLink,
        rotateCertificates: true,
        serverTLSBootstrap: settings.kubelet.servingCertificates,
        staticPodPath: nodePaths.staticPods,
        // Every cipher of TLS 1.3 is strong, so no list is needed.
        tlsMinVersion: "VersionTLS13",
    };
    return mergeConfig(ours, readKubernetesMap(settings.kubelet.extraConfig ?? "").map);
}

/** A controller without a local balancer dials its own API server, so its first boot needs nothing outside. */
export function nodeServerUrl(settings: Settings, role: NodeRole): string {
    const own = role === "controller" && settings.apiServer.localProxyPort === undefined;
    const { host, port } = own ? { host: "127.0.0.1", port: settings.apiServer.bindPort } : nodeApiEndpoint(settings);
    return httpsUrl(host, port);
}

/** A kubeconfig that names its key files by path, so that a renewal does not change it. */
export function nodeKubeconfig(settings: Settings, server: string, user: { leaf: string } | { token: string }): string {
    const path = (file: string) => ({ path: pkiPath(settings, file) });
    return renderKubeconfig({
        name: "local",
        server,
        ca: path(pkiFileNames.clusterBundle),
        user: "token" in user ? user : { cert: path(`${user.leaf}.crt`), key: path(`${user.leaf}.key`) },
    });
}

/** The flags that the host's kubelet and the self-hosted one share. */
export function kubeletFlags(settings: Settings, bootstrap: boolean): string[] {
    return [
        `--config=${nodePaths.kubeletConfig}`,
        `--kubeconfig=${nodePaths.kubeletKubeconfig}`,
        ...(bootstrap ? [`--bootstrap-kubeconfig=${nodePaths.bootstrapKubeconfig}`] : []),
        ...(settings.cloudProvider === "external" ? ["--cloud-provider=external"] : []),
        ...(settings.disableSelfHostedKubelet ? [] : [`--lock-file=${kubeletLock}`]),
    ];
}

/** The name that the node script must resolve, because `--node-ip` takes only addresses. */
export function addressToResolve(machine: Machine): string | undefined {
    return machine.addresses.find((address) => !isIP(address));
}

export function taintText({ key, value, effect }: Machine["taints"][number]): string {
    return `${key}${value ? `=${value}` : ""}:${effect}`;
}

function kubeletUnit(settings: Settings, machine: Machine): NodeFile {
    // A kubelet refuses most labels under Kubernetes's own domains. The reconciler sets those.
    const labels = Object.entries(machine.labels).filter(([key]) => !/(^|\.)(kubernetes|k8s)\.io\//.test(key));
    const byName = addressToResolve(machine) !== undefined;
    const preferIpv6 = familyOf(settings.serviceCidr) === 6 ? ["::"] : [];
    const lists = {
        "hostname-override": machine.kind === "node" ? [machine.name] : [],
        "node-ip": byName ? [] : machine.addresses.length > 0 ? machine.addresses : preferIpv6,
        "node-labels": labels.map(([key, value]) => `${key}=${value}`).sort(),
        "register-with-taints": machine.taints.map(taintText),
    };
    const command = unitCommand(
        "kubelet",
        ...kubeletFlags(settings, joinsByToken(settings, machine.role)),
        ...(settings.disableSelfHostedKubelet ? [] : ["--exit-on-lock-contention"]),
        ...Object.entries(lists).flatMap(([flag, items]) => (items.length > 0 ? [`--${flag}=${items.join(",")}`] : [])),
    );
    const unit = daemonUnit(settings, "kubelet", `${settings.runtime.cri}.service`, {
        EnvironmentFile: byName ? nodeIpFile : undefined,
        ExecStart: byName ? `${command} --node-ip=\${NODE_IP}` : command,
    });
    // CIS check 4.1.1.
    return privateFile(unit.path, unit.content);
}

export function sharedKubeletFiles(settings: Settings): NodeFile[] {
    const config = privateFile(nodePaths.kubeletConfig, toYaml(kubeletConfiguration(settings)));
    if (settings.install.kubernetes !== "image") return [config];
    const mask = "# Hides the drop-in of kubeadm's package, which would replace the command.";
    return [config, optional(publicFile(`${unitFolder}/kubelet.service.d/10-kubeadm.conf`, mask))];
}

/** The unit and the credentials of one machine's kubelet. */
export function ownKubeletFiles(settings: Settings, machine: Machine, token: string | undefined): NodeFile[] {
    const server = nodeServerUrl(settings, machine.role);
    const kubeconfig =
        token === undefined
            ? privateFile(
                  nodePaths.kubeletKubeconfig,
                  nodeKubeconfig(settings, server, { leaf: leafNames.node(machine.name) }),
              )
            : privateFile(nodePaths.bootstrapKubeconfig, nodeKubeconfig(settings, server, { token }));
    return [kubeconfig, kubeletUnit(settings, machine)];
}
