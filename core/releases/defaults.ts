import type { ClusterDescription, Settings } from "../settings";
import { withDefaults } from "../settings/defaults";
import type { ReleaseDefaults } from "../settings/traits";
import { defaultCniVersion } from "./addons";
import { finalImages } from "./images";
import { defaultKubernetesVersion, kubernetesRelease } from "./versions";

const releases: ReleaseDefaults = {
    kubernetes: defaultKubernetesVersion,
    cni: defaultCniVersion,
    etcd: (kubernetesVersion) => kubernetesRelease(kubernetesVersion)?.etcd ?? "",
};

/** Fills in every default and every image. The description must fit the schema, and name supported releases. */
export function completeSettings(given: ClusterDescription): Settings {
    const settings = withDefaults(given, releases);
    return { ...settings, containerImages: finalImages(settings, settings.containerImages) };
}
