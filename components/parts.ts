import * as pulumi from "@pulumi/pulumi";
import { digestOf } from "../core/pki/existing";
import type { Settings } from "../core/settings";
import { outputOf } from "./outputs";
import { types } from "./types";

interface Part {
    name: string;
    type: string;
    used(settings: Settings): boolean;
    /** The asset paths of its manifests. A file belongs to the first part that matches. */
    files: RegExp;
}

const parts: Part[] = [
    { name: "etcd", type: types.etcd, used: () => true, files: /^static-.*\/etcd\.yaml$|^manifests\/etcd-metrics\// },
    { name: "control-plane", type: types.controlPlane, used: () => true, files: /^static-|^config\// },
    { name: "calico", type: types.calico, used: ({ cni }) => cni === "calico", files: /^manifests\/calico\// },
    { name: "cilium", type: types.cilium, used: ({ cni }) => cni === "cilium", files: /^manifests\/cilium\// },
    { name: "coredns", type: types.coreDns, used: () => true, files: /^manifests\/coredns\// },
    {
        name: "kube-proxy",
        type: types.kubeProxy,
        used: ({ kubeProxy }) => kubeProxy.enabled,
        files: /^manifests\/kube-proxy\//,
    },
    { name: "manifests", type: types.manifests, used: () => true, files: /^/ },
];

/** Upstream's CRDs, or the inventory of thousands of workers, would swell state and drown a diff. */
const largestShown = 32_768;

function shown([path, text]: [string, string]): string {
    return `# ${path}\n${text.length > largestShown ? `sha256: ${digestOf(text)}\n` : text}`;
}

/**
 * A child for each part of the cluster. Its input is its public files, so that a preview shows how they change. They
 * are one text, of which Pulumi prints the changed lines; of a map it would print every file.
 */
export function createParts(
    name: string,
    shape: Settings,
    files: Promise<Record<string, string | undefined> | undefined>,
    parent: pulumi.Resource,
): void {
    const used = parts.filter((part) => part.used(shape));
    for (const part of used) {
        const manifests = files.then((all) => {
            const own = Object.entries(all ?? {}).filter(
                ([path]) => used.find(({ files }) => files.test(path)) === part,
            );
            const known = own.filter((file): file is [string, string] => file[1] !== undefined);
            return all && known.length === own.length ? known.map(shown).join("---\n") : undefined;
        });
        new pulumi.ComponentResource(part.type, `${name}-${part.name}`, { manifests: outputOf(manifests) }, { parent });
    }
}
