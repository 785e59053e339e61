import { etcdLacksRevisionTag, kubernetesRelease, minorOf, supportedKubernetes } from "../../releases/versions";
import {
    cniImageKeys,
    imageKeys,
    kubernetesImages,
    retiredImages,
    taggedRelease,
    withArchitecture,
} from "../../releases/images";
import { printableKey } from "../../settings/mask";
import type { Review } from "../review";
import { nearest } from "../../settings/suggest";
import type { Settings } from "../../settings/types";
import type { Rule } from "./rule";

/** Flags and manifests follow the version arguments, whatever the images are. */
function checkTag(settings: Settings, review: Review, key: string, image: string): void {
    const path = `containerImages.${key}`;
    const tagged = taggedRelease(image);
    if (tagged === undefined) return;
    const compare = (argument: string, version: string, otherMinor: "error" | "warn") => {
        if (!review.knows(argument) || tagged === version.split("-")[0]) return;
        review[minorOf(tagged) === minorOf(version) ? "warn" : otherMinor](
            path,
            `is release ${tagged}, but everything else is rendered for ${argument} ${version}: make them agree, or remove this image`,
        );
    };
    if (Object.hasOwn(kubernetesImages, key)) {
        if (kubernetesRelease(tagged)) compare("kubernetesVersion", settings.kubernetesVersion, "warn");
        else {
            review.error(
                path,
                `is Kubernetes ${tagged}, but only ${supportedKubernetes} is supported: remove this image and set kubernetesVersion. ` +
                    "A running cluster must first be upgraded to that range, one minor at a time",
            );
        }
    } else if (key === "etcd") compare("etcd.version", settings.etcd.version, "error");
    else if (cniImageKeys(settings.cni).includes(key)) compare("cniVersion", settings.cniVersion ?? "", "error");
}

const images: Rule = (settings, review, { containerImages = {} }) => {
    const keys = imageKeys();
    for (const [key, image] of Object.entries(containerImages)) {
        const path = `containerImages.${printableKey(key)}`;
        if (Object.hasOwn(retiredImages, key)) {
            review.warn(path, `has no effect, because ${retiredImages[key]}: remove it`);
        } else if (!keys.includes(key)) {
            const meant =
                nearest(key, keys) ?? keys.find((known) => known === `${key}_image` || known === `kube_${key}`);
            review.error(
                path,
                `unknown key: ${meant ? `did you mean "${meant}"?` : `the keys here are ${keys.join(", ")}`}`,
            );
        } else if (!Object.hasOwn(settings.containerImages, key)) {
            review.warn(path, "has no effect, because this cluster does not run that image: remove it");
        } else if (image.endsWith("-") && key !== "coredns") {
            review.error(path, 'ends in "-", but only coredns gets containerArch there: give the whole reference');
        } else checkTag(settings, review, key, image);
    }
};

const architecture: Rule = (settings, review, { containerImages = {} }) => {
    const { containerArch } = settings;
    const used = Object.entries(containerImages).some(
        ([key, image]) =>
            Object.hasOwn(settings.containerImages, key) && withArchitecture(key, image, containerArch) !== image,
    );
    if (containerArch !== "amd64" && !used && review.knows("containerImages")) {
        review.warn(
            "containerArch",
            "has no effect, because no given image takes it, and the default ones serve every architecture: remove it",
        );
    }
};

const etcdTag: Rule = ({ etcd: { mode, version }, imageRegistry }, review, { containerImages = {} }) => {
    const [release = "", revision] = version.split("-");
    if (mode !== "stacked" || containerImages.etcd !== undefined || !etcdLacksRevisionTag(release)) return;
    if (revision === "0" && imageRegistry === undefined) {
        review.warn("etcd.version", `registry.k8s.io has no image with the tag ${version}: write ${release}`);
    } else if (revision === undefined && imageRegistry !== undefined) {
        review.warn(
            "etcd.version",
            `is pulled with upstream's tag, v${release}: copy that to imageRegistry, or write ${release}-0 if it has that tag`,
        );
    }
};

export const imageRules = [images, etcdTag, architecture];
