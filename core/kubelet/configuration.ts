import { mergeConfig } from "../data";
import { readKubernetesMap } from "../kubernetes-yaml";
import { nodePaths, pkiPath } from "../layout";
import { pkiFileNames } from "../pki/names";
import type { Settings } from "../settings/types";

/** A link that the node script points at the resolver file without a loopback stub. */
export const resolverLink = `${nodePaths.config}/resolv.conf`;
/** How the path of the file ends in which systemd-resolved names its loopback stub. */
export const stubResolver = "/systemd/resolve/stub-resolv.conf";
/** Whoever holds this lock is the node's kubelet: the host's hands over to the self-hosted one. */
const kubeletLock = "/run/kubelet.lock";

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
