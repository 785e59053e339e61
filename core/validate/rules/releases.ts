import { cniFault, cniImages, defaultCniVersion, supportedCniMinors } from "../../releases/addons";
import {
    defaultKubernetesVersion,
    isSupportedEtcd,
    kubernetesRelease,
    supportedEtcd,
    supportedKubernetes,
} from "../../releases/versions";
import type { Review } from "../review";
import type { ClusterDescription } from "../../settings/types";

/** Refuses releases that have no defaults, and gives the description without them. */
export function withSupportedReleases(description: ClusterDescription, review: Review): ClusterDescription {
    const given = { ...description, ...(description.etcd && { etcd: { ...description.etcd } }) };
    const refuse = (path: string, message: string) => {
        review.error(path, message);
        review.doubt(path);
    };
    const unpinned = (path: string, version: string, advice = "pin the release that you want") =>
        review.warn(path, `is not set, so it is ${version}, a default that never moves: ${advice}`);

    if (given.kubernetesVersion === undefined) unpinned("kubernetesVersion", defaultKubernetesVersion);
    else if (!kubernetesRelease(given.kubernetesVersion)) {
        refuse(
            "kubernetesVersion",
            `${given.kubernetesVersion} is not supported: use a release of ${supportedKubernetes}`,
        );
        delete given.kubernetesVersion;
    }

    if (given.etcd?.version !== undefined && !isSupportedEtcd(given.etcd.version)) {
        refuse("etcd.version", `${given.etcd.version} is not supported: use a release of ${supportedEtcd}`);
        delete given.etcd.version;
    }

    const { cni = "calico", cniVersion } = given;
    const fallback = defaultCniVersion(cni);
    if (!review.knows("cni")) review.doubt("cniVersion");
    if (cniVersion === undefined) {
        if (fallback) unpinned("cniVersion", fallback, cniFault(cni, fallback));
    } else if (!fallback) {
        review.warn("cniVersion", 'has no effect, because cni is "none": remove it');
        delete given.cniVersion;
    } else if (!cniImages(cni, cniVersion)) {
        refuse(
            "cniVersion",
            `${cni} ${cniVersion} is not supported, and images, permissions and CRDs change between minors: use a ` +
                `release of ${supportedCniMinors(cni).join(" or ")}, or set cni to "none" and bring your own in extraManifests`,
        );
        delete given.cniVersion;
    } else {
        const fault = cniFault(cni, cniVersion);
        if (fault) review.warn("cniVersion", fault);
    }
    return given;
}
