// The public files, in the groups under which a preview shows how they change.
import { publicConfigFiles } from "../assets";
import { digestOf } from "../pki/existing";
import type { Settings } from "../settings";
import { type CheckedArguments, unknownToAll } from "./arguments";

const always = () => true;

/** A file belongs to the first group whose pattern matches its asset path. */
const groups = [
    { name: "etcd", used: always, files: /^static-.*\/etcd\.yaml$|^manifests\/etcd-metrics\// },
    { name: "control-plane", used: always, files: /^static-|^config\// },
    { name: "calico", used: ({ cni }) => cni === "calico", files: /^manifests\/calico\// },
    { name: "cilium", used: ({ cni }) => cni === "cilium", files: /^manifests\/cilium\// },
    { name: "coredns", used: always, files: /^manifests\/coredns\// },
    { name: "kube-proxy", used: ({ kubeProxy }) => kubeProxy.enabled, files: /^manifests\/kube-proxy\// },
    { name: "manifests", used: always, files: /^/ },
] as const satisfies { name: string; used(settings: Settings): boolean; files: RegExp }[];

export type ManifestGroup = (typeof groups)[number]["name"];

const groupsOf = (settings: Settings) => groups.filter(({ used }) => used(settings));

export const manifestGroups = (shape: Settings): ManifestGroup[] => groupsOf(shape).map(({ name }) => name);

const inventoryPath = "manifests/reconciler/inventory.yaml";

/** Upstream's CRDs, or the inventory of thousands of workers, would swell state and drown a diff. */
const largestShown = 32_768;

function shown([path, text]: [string, string]): string {
    return `# ${path}\n${text.length > largestShown ? `sha256: ${digestOf(text)}\n` : text}`;
}

/**
 * Each group's files as one text, of which Pulumi prints the changed lines; of a map it would print every file. A group
 * is missing where a preview does not know all of it.
 */
export function groupTexts(
    args: CheckedArguments,
    manifests: () => Record<string, string>,
): Partial<Record<ManifestGroup, string>> {
    if (unknownToAll(args).length > 0) return {};
    const used = groupsOf(args.settings);
    const all = Object.entries({ ...manifests(), ...publicConfigFiles(args.settings) });
    const texts = used.flatMap((group) => {
        const own = all.filter(([path]) => used.find(({ files }) => files.test(path)) === group);
        const lacksAddresses = args.unknown.length > 0 && own.some(([path]) => path === inventoryPath);
        return lacksAddresses ? [] : [[group.name, own.map(shown).join("---\n")]];
    });
    return Object.fromEntries(texts);
}
