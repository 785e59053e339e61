import { trustedCerts } from "../static-pod/mounts";
import { toYaml, type Manifest } from "../manifest";
import type { Settings } from "../settings/types";
import { httpsUrl, nodeApiEndpoint, splitFamilies } from "../topology";
import { podKubeconfig } from "./access";
import {
    byFamily,
    configMap,
    container,
    environment,
    folder,
    hostPath,
    kernelModules,
    nodeName,
    onEveryNode,
    workload,
    xtablesLock,
} from "./objects";
import { clusterRoleBinding, serviceAccount } from "./rbac";
import { mergeConfig } from "../data";
import { readKubernetesMap } from "../kubernetes-yaml";

const name = "kube-proxy";
const configFolder = "/var/lib/kube-proxy";

export function kubeProxyConfiguration({ podCidr, kubeProxy }: Settings): Record<string, unknown> {
    const ours = {
        apiVersion: "kubeproxy.config.k8s.io/v1alpha1",
        kind: "KubeProxyConfiguration",
        mode: kubeProxy.mode,
        // The family of this address is kube-proxy's own until it has read its Node.
        ...(byFamily(podCidr).ipv4 === undefined && { bindAddress: "::" }),
        clusterCIDR: splitFamilies(podCidr).join(","),
        clientConnection: { kubeconfig: `${configFolder}/kubeconfig` },
        conntrack: { maxPerCore: kubeProxy.conntrackMaxPerCore },
    };
    return mergeConfig(ours, readKubernetesMap(kubeProxy.extraConfig ?? "").map);
}

export function kubeProxyManifests(settings: Settings): Manifest[] {
    // It cannot dial the `kubernetes` Service, which works only once it runs.
    const { host, port } = nodeApiEndpoint(settings);
    const files = {
        "config.yaml": toYaml(kubeProxyConfiguration(settings)),
        kubeconfig: podKubeconfig(httpsUrl(host, port)),
    };
    const certs = trustedCerts(settings);
    const daemonSet = workload({
        kind: "DaemonSet",
        name,
        reads: files,
        spec: { updateStrategy: { rollingUpdate: { maxUnavailable: "10%" } } },
        pod: {
            ...onEveryNode,
            containers: [
                {
                    ...container(settings, name, "kube_proxy"),
                    command: [name, `--config=${configFolder}/config.yaml`, "--hostname-override=$(NODE_NAME)"],
                    env: environment({ NODE_NAME: nodeName, ...certs.environment }),
                    securityContext: { privileged: true },
                    volumeMounts: [
                        { name: "config", mountPath: configFolder, readOnly: true },
                        { name: certs.mount.name, mountPath: certs.mount.at, readOnly: true },
                        kernelModules.mount,
                        xtablesLock.mount,
                    ],
                },
            ],
            volumes: [
                { name: "config", configMap: { name } },
                hostPath(certs.mount.name, certs.mount.path, certs.mount.type),
                kernelModules.volume,
                xtablesLock.volume,
            ],
        },
    });
    return folder(name, {
        rbac: [serviceAccount(name), clusterRoleBinding(name, "system:node-proxier", { kind: "ServiceAccount", name })],
        config: [configMap(name, files)],
        daemonset: [daemonSet],
    });
}
