import { when } from "../data";
import { managedByLabel, type KubernetesObject, type Manifest } from "../manifest";
import { familyOf } from "../network/addresses";
import { digestOf } from "../pki/existing";
import type { Settings } from "../settings/types";
import { literal } from "../static-pod/pod";
import { nodeApiEndpoint, splitFamilies } from "../topology";

/** Where every namespaced object of ours lives. */
export const namespace = "kube-system";

/** The files of one add-on, by name without `.yaml`. A file with no objects is left out. */
export function folder(addon: string, files: Record<string, KubernetesObject[]>): Manifest[] {
    return Object.entries(files)
        .filter(([, objects]) => objects.length > 0)
        .map(([name, objects]) => ({ path: `manifests/${addon}/${name}.yaml`, objects }));
}

/** A dual-stack value by family. */
export function byFamily(value: string): { ipv4?: string; ipv6?: string } {
    const of = (family: number) => splitFamilies(value).find((cidr) => familyOf(cidr) === family);
    return { ipv4: of(4), ipv6: of(6) };
}

export function configMap(name: string, data: Record<string, string>): KubernetesObject {
    return { apiVersion: "v1", kind: "ConfigMap", metadata: { name, namespace }, data };
}

/** A container's variables. An object is the source of a value, and an unset value is left out. */
export function environment(variables: Record<string, string | number | boolean | object | undefined>) {
    return Object.entries(variables).flatMap(([name, value]): object[] => {
        if (value === undefined) return [];
        return [typeof value === "object" ? { name, valueFrom: value } : { name, value: literal(String(value)) }];
    });
}

/** Sends a host-network pod straight to the API, so that it does not wait for the `kubernetes` Service to work. */
export function directApi(settings: Settings) {
    const { host, port } = nodeApiEndpoint(settings);
    return { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port };
}

export const nodeName = { fieldRef: { fieldPath: "spec.nodeName" } };

export function hostPath(
    name: string,
    path: string,
    type?: "Directory" | "DirectoryOrCreate" | "File" | "FileOrCreate",
) {
    return { name, hostPath: { path, ...(type && { type }) } };
}

export const xtablesLock = {
    volume: hostPath("xtables-lock", "/run/xtables.lock", "FileOrCreate"),
    mount: { name: "xtables-lock", mountPath: "/run/xtables.lock" },
};

export const kernelModules = {
    volume: hostPath("lib-modules", "/lib/modules"),
    mount: { name: "lib-modules", mountPath: "/lib/modules", readOnly: true },
};

/** The start of a container: its name, and the image under `key` in `containerImages`. */
export function container(settings: Settings, name: string, key: string) {
    const image = settings.containerImages[key];
    if (image === undefined) throw new Error(`The settings hold no image for ${key}.`);
    return { name, image, imagePullPolicy: settings.runtime.pullPolicy };
}

export function selectorOf(app: string) {
    return { matchLabels: { "k8s-app": app } };
}

/** On a pod template, the digest of what its pods read when they start. */
export const configAnnotation = "cluster-bootstrap/config";

interface Workload {
    kind: "DaemonSet" | "Deployment";
    /** Also the name of its service account. */
    name: string;
    /** The value of its `k8s-app` label. Default: its name. */
    app?: string;
    /** Configuration that its pods read only when they start. They are replaced when it changes. */
    reads?: unknown;
    labels?: Record<string, string>;
    spec?: object;
    pod: object;
}

export function workload({ kind, name, app = name, reads, labels: more, spec, pod }: Workload): KubernetesObject {
    const labels = { "k8s-app": app, ...more, ...managedByLabel };
    const digest = () => digestOf(reads).slice(0, 16);
    return {
        apiVersion: "apps/v1",
        kind,
        metadata: { name, namespace, labels },
        spec: {
            ...spec,
            selector: selectorOf(app),
            template: {
                metadata: {
                    labels,
                    ...(reads !== undefined && { annotations: { [configAnnotation]: digest() } }),
                },
                spec: {
                    serviceAccountName: name,
                    priorityClassName: kind === "DaemonSet" ? "system-node-critical" : "system-cluster-critical",
                    nodeSelector: { "kubernetes.io/os": "linux" },
                    ...pod,
                },
            },
        },
    };
}

/** For what a node needs before it can turn ready, whatever its taints. */
export const onEveryNode = { hostNetwork: true, tolerations: [{ operator: "Exists" }] };

/** Lets a pod run on controllers, with the stock taint or the user's own. */
export function controllerTolerations(settings: Settings): object[] {
    const own = Object.values(settings.nodes).flatMap((node) => (node.role === "controller" ? node.taints : []));
    const keys = new Set([
        "node-role.kubernetes.io/control-plane",
        "CriticalAddonsOnly",
        // The cloud controller that lifts this taint may itself need DNS.
        ...when(settings.cloudProvider, "node.cloudprovider.kubernetes.io/uninitialized"),
        ...own.map((taint) => taint.key),
    ]);
    return [...keys].map((key) => ({ key, operator: "Exists" }));
}

/** Keeps an application's pods on different nodes: always if `strictly`, else where it can. */
export function apart(app: string, strictly: boolean) {
    const podAffinityTerm = { topologyKey: "kubernetes.io/hostname", labelSelector: selectorOf(app) };
    return {
        podAntiAffinity: strictly
            ? { requiredDuringSchedulingIgnoredDuringExecution: [podAffinityTerm] }
            : { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, podAffinityTerm }] },
    };
}

/** A new pod may have no node to itself until an old one has gone. */
export const oneAtATime = { rollingUpdate: { maxUnavailable: 1, maxSurge: 0 } };
