// kubeadm gives every kubelet the cluster's one configuration, and then applies the patches in a folder of the machine.
import { isDeepStrictEqual } from "node:util";
import { kubeletConfiguration } from "../kubelet/configuration";
import { nodePaths } from "../layout";
import { toYaml } from "../manifest";
import { clusterSettings } from "../settings/machine";
import type { Settings } from "../settings/types";

const folder = "patches";

/** The patch that makes the cluster's configuration a machine's, if they differ, and the field that names its folder. */
export function ownKubelet(settings: Settings): { files: Record<string, string>; fields: object } {
    const none = { files: {}, fields: {} };
    if (clusterSettings(settings) === settings) return none;
    const usual = kubeletConfiguration(clusterSettings(settings));
    // The socket is in nodeRegistration.
    const own = Object.entries(kubeletConfiguration(settings)).filter(
        ([key, value]) => key !== "containerRuntimeEndpoint" && !isDeepStrictEqual(value, usual[key]),
    );
    if (own.length === 0) return none;
    return {
        files: { [`${folder}/kubeletconfiguration+merge.yaml`]: toYaml(Object.fromEntries(own)) },
        fields: { patches: { directory: `${nodePaths.config}/${folder}` } },
    };
}
