import type { NodeRole } from "../arguments";
import { when } from "../data";
import { renderKubeconfig } from "../kubeconfig";
import { kubeletConfiguration, kubeletFlags } from "../kubelet/configuration";
import { nodePaths, pkiPath } from "../layout";
import { toYaml } from "../manifest";
import { familyOf, isIP } from "../network/addresses";
import { leafNames, pkiFileNames } from "../pki/names";
import type { Settings } from "../settings/types";
import { httpsUrl, nodeApiEndpoint } from "../topology";
import { type NodeFile, optional, privateFile, publicFile, unitFolder } from "./files";
import { joinsByToken, type Machine, taintText } from "../settings/machine";
import { daemonUnit, unitCommand } from "./systemd";
import { identityOf } from "./identity";

/** Holds the address that the node script resolves for a node that is known by name. */
export const nodeIpFile = `${nodePaths.config}/node-ip.env`;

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

/** The name that the node script must resolve, because `--node-ip` takes only addresses. */
export function addressToResolve(machine: Machine): string | undefined {
    return machine.addresses.find((address) => !isIP(address));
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
        ...settings.kubelet.extraFlags,
    );
    const identity = identityOf(settings, machine);
    const unit = daemonUnit(settings, "kubelet", `${settings.runtime.cri}.service`, {
        EnvironmentFile: [...when(byName, nodeIpFile), ...identity.environmentFiles],
        ExecStart: [command, ...when(byName, "--node-ip=${NODE_IP}"), ...identity.flags].join(" "),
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
    return [kubeconfig, kubeletUnit(settings, machine), ...identityOf(settings, machine).files];
}
