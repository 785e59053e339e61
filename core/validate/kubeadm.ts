import { isOff, parseFlags } from "../static-pod/flags";
import { cidrHost, parseCidrs } from "../network/cidr";
import type { Findings } from "../problems";
import type { Settings } from "../settings/types";
import { etcdHasFeatureGates, kubeadmNeedsEtcdFeatureGates } from "../releases/versions";
import { imageParts } from "../kubeadm/cluster";
import { phases, skips } from "../kubeadm/phases";

const programs = {
    kube_apiserver: "kube-apiserver",
    kube_controller_manager: "kube-controller-manager",
    kube_scheduler: "kube-scheduler",
    kube_proxy: "kube-proxy",
    coredns: "coredns",
    etcd: "etcd",
};

/** The keys of the images that kubeadm's configuration cannot name. */
function foreignImages({ containerImages: images, kubernetesVersion }: Settings): string[] {
    const repository = imageParts(images.kube_apiserver, "kube-apiserver")?.imageRepository;
    const fits = (image: string, program: string) =>
        program.startsWith("kube-")
            ? image === `${repository}/${program}:v${kubernetesVersion}`
            : imageParts(image, program) !== undefined;
    return Object.entries(programs).flatMap(([key, program]) => {
        const image = images[key];
        return image === undefined || fits(image, program) ? [] : [key];
    });
}

/** Phases that kubeadm does not have, and settings that its configuration cannot carry. */
export function checkKubeadm(settings: Settings, { errors, warnings }: Findings): void {
    settings.kubeadm.skipPhases.forEach((phase, index) => {
        if (phases.init.includes(phase) || phases.join.includes(phase)) return;
        errors.push({
            path: `kubeadm.skipPhases[${index}]`,
            message: `kubeadm has no phase "${phase}". Name one that "kubeadm init --help" or "kubeadm join --help" lists.`,
        });
    });

    const lost = (path: string, instead: string) =>
        warnings.push({ path, message: `The files under kubeadm/ cannot carry this: ${instead}` });
    for (const key of foreignImages(settings)) {
        lost(`containerImages.${key}`, "kubeadm takes only a repository for its usual names. Use imageRegistry.");
    }
    if (settings.etcd.mode === "stacked" && settings.etcd.clientPort !== 2379) {
        lost("etcd.clientPort", "kubeadm's members listen on 2379. Leave it unset for kubeadm.");
    }
    const { mode, version } = settings.etcd;
    if (
        mode === "stacked" &&
        kubeadmNeedsEtcdFeatureGates(settings.kubernetesVersion) &&
        !etcdHasFeatureGates(version)
    ) {
        lost("etcd.version", "this release of kubeadm runs no etcd older than 3.6. Leave it unset.");
    }
    if (isOff(parseFlags(settings.kubeApiserverExtraFlags), "anonymous-auth")) {
        lost("kubeApiserverExtraFlags", "kubeadm's probes and joins are anonymous. Remove --anonymous-auth.");
    }
    const [range] = parseCidrs(settings.serviceCidr);
    const ownAddress = range !== undefined && settings.dns.serviceIp !== cidrHost(range, 10);
    if (!skips(settings, "addon/coredns")) {
        const remedy = "kubeadm installs its own CoreDNS. Skip its phase addon/coredns and apply manifests/coredns.";
        if (ownAddress) lost("dns.serviceIp", remedy);
        if (settings.dns.upstreamServers.length > 0) lost("dns.upstreamServers", remedy);
        if (Object.keys(settings.dns.stubDomains).length > 0) lost("dns.stubDomains", remedy);
        if (settings.dns.replicas !== undefined) lost("dns.replicas", remedy);
    }
}
