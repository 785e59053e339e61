import { cniImages, defaultCniVersion } from "./addons";
import { etcdImageTag, kubernetesRelease } from "./versions";
import { namesRegistry } from "../settings/network-values";
import type { Settings } from "../settings/types";

/** HAProxy's long-term branch. */
const haproxyImage = "docker.io/library/haproxy:3.2.19-alpine";

/** The images that carry Kubernetes's own version. */
export const kubernetesImages = {
    kube_apiserver: "registry.k8s.io/kube-apiserver",
    kube_controller_manager: "registry.k8s.io/kube-controller-manager",
    kube_scheduler: "registry.k8s.io/kube-scheduler",
    kube_proxy: "registry.k8s.io/kube-proxy",
    kubelet_image: "quay.io/poseidon/kubelet",
};

/** Keys of the Terraform module that nothing runs any more, with the reason. */
export const retiredImages: Record<string, string> = {
    pod_checkpointer: "the control plane runs as static pods, which need no checkpointer",
    flexvol_driver_image: "Calico dropped its FlexVolume driver in 3.23",
};

export function cniImageKeys(cni: Settings["cni"]): string[] {
    return Object.keys(cniImages(cni, defaultCniVersion(cni)) ?? {});
}

/** Every key of `containerImages` that some cluster runs. */
export function imageKeys(): string[] {
    const others = ["coredns", "etcd", "pause", "haproxy"];
    return [...Object.keys(kubernetesImages), ...others, ...cniImageKeys("calico"), ...cniImageKeys("cilium")];
}

/** The images that this cluster runs when none is given. */
function defaultImages(settings: Settings): Record<string, string> {
    const { kubernetesVersion, cni, etcd } = settings;
    const release = kubernetesRelease(kubernetesVersion);
    const images: Record<string, string> = {
        ...Object.fromEntries(
            Object.entries(kubernetesImages).map(([key, name]) => [key, `${name}:v${kubernetesVersion}`]),
        ),
        coredns: `registry.k8s.io/coredns/coredns:v${release?.coredns}`,
        etcd: `registry.k8s.io/etcd:${etcdImageTag(etcd.version)}`,
        pause: `registry.k8s.io/pause:${release?.pause}`,
        haproxy: haproxyImage,
        ...cniImages(cni, settings.cniVersion),
    };
    if (!settings.kubeProxy.enabled) delete images.kube_proxy;
    if (settings.disableSelfHostedKubelet) delete images.kubelet_image;
    if (etcd.mode === "external") delete images.etcd;
    if ((settings.apiServer.localProxyPort ?? etcd.localProxyPort) === undefined) delete images.haproxy;
    return images;
}

/** A given image with `containerArch`, where the Terraform module appends it. A digest already fixes the content. */
export function withArchitecture(key: string, image: string, architecture: string): string {
    if (key === "coredns") return image.endsWith("-") ? image + architecture : image;
    if (key !== "kubelet_image" || image.includes("@") || image.endsWith(`-${architecture}`)) return image;
    return `${image}-${architecture}`;
}

function onRegistry(image: string, registry: string | undefined): string {
    if (registry === undefined || image.startsWith(`${registry}/`)) return image;
    const [first = "", ...rest] = image.split("/");
    if (rest.length === 0) return `${registry}/library/${image}`;
    return `${registry}/${namesRegistry(first) ? rest.join("/") : image}`;
}

export function finalImages(settings: Settings, given: Record<string, string>): Record<string, string> {
    return Object.fromEntries(
        Object.entries(defaultImages(settings)).map(([key, fallback]) => {
            const image =
                given[key] === undefined ? fallback : withArchitecture(key, given[key], settings.containerArch);
            return [key, onRegistry(image, settings.imageRegistry)];
        }),
    );
}

/** The release that an image's tag starts with, if it does. */
export function taggedRelease(image: string): string | undefined {
    return /:v?(\d+\.\d+\.\d+)[^/]*$/.exec(image.split("@")[0] ?? "")?.[1];
}
