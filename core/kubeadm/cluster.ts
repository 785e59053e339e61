import { apiServer } from "../control-plane/api-server";
import { controllerManager, scheduler } from "../control-plane/controllers";
import { parseFlags, type Flags } from "../static-pod/flags";
import { literal, type Program } from "../static-pod/pod";
import { etcdClient } from "../etcd/client";
import { etcdMember } from "../etcd/member";
import { nodePaths, pkiPath, ports } from "../layout";
import { kubeletConfiguration } from "../kubelet/configuration";
import type { Settings } from "../settings/types";
import { apiNames, hostPort, type Controller } from "../topology";
import { pkiLayout } from "./layout";
import { mergeConfig } from "../data";
import { readKubernetesMap } from "../kubernetes-yaml";

export const apiVersion = "kubeadm.k8s.io/v1beta4";

/** kubeadm takes a repository and a tag, and puts the program's name between them. Unset if the image cannot be said so. */
export function imageParts(image: string | undefined, program: string) {
    const [, imageRepository, name, imageTag] = /^(.+)\/([^/:@]+):([^/:@]+)$/.exec(image ?? "") ?? [];
    return name === program ? { imageRepository, imageTag } : undefined;
}

/** One configuration serves all controllers, so kubeadm fills in the flags that differ among them. */
const perController =
    /^(name|advertise-.*|initial-.*|listen-(client|peer)-urls|etcd-(servers|cafile|certfile|keyfile))$/;

/** Our flags, mounts and environment for each program, with files where kubeadm keeps them. */
function components(settings: Settings, controller: Controller) {
    const moved = new Map(
        pkiLayout(settings, controller).map(([theirs, ours]) => [pkiPath(settings, ours), pkiPath(settings, theirs)]),
    );
    const place = (value: string) => moved.get(value) ?? value;

    function extraArgs(flags: Flags, extraFlags: string[]) {
        const extra = parseFlags(extraFlags);
        return [...flags]
            .filter(([name]) => extra.has(name) || !perController.test(name))
            .flatMap(([name, values]) => values.map((value) => ({ name, value: literal(place(value)) })));
    }

    function component({ flags, mounts, environment }: Program, extraFlags: string[], mounted: string[]) {
        const extraEnvs = Object.entries(environment).map(([name, value]) => ({ name, value: literal(value) }));
        return {
            extraArgs: extraArgs(flags, extraFlags),
            ...(extraEnvs.length > 0 && { extraEnvs }),
            extraVolumes: mounts
                .filter(({ name }) => !name.startsWith("etcd-") && !mounted.includes(name))
                .map(({ name, path, at = path, type, writable }) => ({
                    name,
                    hostPath: path,
                    mountPath: at,
                    pathType: type,
                    readOnly: !writable,
                })),
        };
    }

    function etcd() {
        if (settings.etcd.mode === "external") {
            const { delivered, foreign } = etcdClient(settings);
            const file = (flag: string) => foreign[flag] ?? (delivered[flag] && place(delivered[flag]));
            const [caFile, certFile, keyFile] = ["etcd-cafile", "etcd-certfile", "etcd-keyfile"].map(file);
            return { external: { endpoints: settings.etcd.endpoints, caFile, certFile, keyFile } };
        }
        const { flags } = etcdMember(settings, controller);
        if (settings.etcdEndpoints.length > 0 && !parseFlags(settings.etcd.extraFlags).has("listen-metrics-urls")) {
            flags.set("listen-metrics-urls", [`http://0.0.0.0:${ports.etcdMetrics}`]);
        }
        return {
            local: {
                ...imageParts(settings.containerImages.etcd, "etcd"),
                dataDir: nodePaths.etcdData,
                extraArgs: extraArgs(flags, settings.etcd.extraFlags),
            },
        };
    }

    const manager = controllerManager(settings);
    // kubeadm would add the token cleaner.
    if (!manager.flags.has("controllers")) manager.flags.set("controllers", ["*,bootstrapsigner"]);
    return {
        etcd: etcd(),
        apiServer: {
            certSANs: [...new Set([...apiNames(settings), "localhost", "127.0.0.1"])],
            ...component(apiServer(settings, controller), settings.kubeApiserverExtraFlags, ["certificates"]),
        },
        controllerManager: component(manager, settings.controllerManager.extraFlags, ["certificates"]),
        scheduler: component(scheduler(settings), settings.scheduler.extraFlags, []),
    };
}

/** What `kubeadm init` stores in the cluster for every node to read. */
export function clusterDocuments(settings: Settings, first: Controller): object[] {
    const { containerImages: images, pki, kubeProxy } = settings;
    const kubelet = kubeletConfiguration(settings);
    return [
        {
            apiVersion,
            kind: "ClusterConfiguration",
            clusterName: settings.clusterName,
            kubernetesVersion: `v${settings.kubernetesVersion}`,
            controlPlaneEndpoint: hostPort(settings.apiServers[0] ?? "", settings.externalApiserverPort),
            imageRepository: imageParts(images.kube_apiserver, "kube-apiserver")?.imageRepository,
            certificatesDir: settings.paths.certificates,
            encryptionAlgorithm: pki.keyAlgorithm === "RSA" ? "RSA-2048" : "ECDSA-P256",
            certificateValidityPeriod: `${settings.certsValidityPeriodHours}h`,
            caCertificateValidityPeriod: `${pki.caValidityHours}h`,
            networking: {
                dnsDomain: settings.clusterDomainSuffix,
                podSubnet: settings.podCidr,
                serviceSubnet: settings.serviceCidr,
            },
            dns: { ...imageParts(images.coredns, "coredns") },
            proxy: { disabled: !kubeProxy.enabled },
            ...components(settings, first),
        },
        {
            ...kubelet,
            // These three name files that only our boot files provide. kubeadm finds its own.
            authentication: {
                ...(kubelet.authentication as object),
                x509: { clientCAFile: pkiPath(settings, "ca.crt") },
            },
            containerRuntimeEndpoint: undefined,
            resolvConf: settings.host.resolvConf,
        },
        ...(kubeProxy.enabled
            ? [
                  mergeConfig(
                      {
                          apiVersion: "kubeproxy.config.k8s.io/v1alpha1",
                          kind: "KubeProxyConfiguration",
                          mode: kubeProxy.mode,
                          conntrack: { maxPerCore: kubeProxy.conntrackMaxPerCore },
                      },
                      readKubernetesMap(kubeProxy.extraConfig ?? "").map,
                  ),
              ]
            : []),
    ];
}
