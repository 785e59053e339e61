// With `cniInstall: helm`, Cilium's objects are applied once, in a form that upstream's chart can adopt, and never again.
import { isMap } from "../../data";
import { type KubernetesObject, managedByLabel, type Manifest } from "../../manifest";
import type { Settings } from "../../settings/types";
import { folder, namespace } from "../objects";
import { configName } from "./config";
import { secretsNamespace } from "./rbac";

/** The Helm release that takes over, and so its key in `charts`. */
export const networkRelease = "cilium";

export const handsOver = ({ cni, cniInstall }: Settings) => cni === "cilium" && cniInstall === "helm";

/** Its binding is made last, and so also marks a handover as finished. */
const guardName = "cluster-bootstrap-cilium-handover";
export const guardBindingPath = `/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings/${guardName}`;
const guardPath = "manifests/cilium/handover-guard.yaml";

/** The chart has no such policy, so it stays an add-on. */
const staysOurs = "manifests/cilium/metadata-policy.yaml";

/** Whether a file's objects are only ever applied by the handover. */
export const isHandedOver = (settings: Settings, path: string) =>
    handsOver(settings) && path.startsWith("manifests/cilium/") && path !== staysOurs;

const releaseAnnotation = "meta.helm.sh/release-name";
const ownerLabel = "app.kubernetes.io/managed-by" satisfies keyof typeof managedByLabel;

/** The chart's names for our roles, by namespace and name. Under ours they would outlive the release. */
const roleNames: Partial<Record<string, string>> = {
    [`${namespace}/cilium`]: "cilium-config-agent",
    [`${namespace}/cilium-operator`]: "cilium-operator-ztunnel",
    [`${secretsNamespace}/cilium`]: "cilium-tlsinterception-secrets",
    [`${secretsNamespace}/cilium-operator`]: "cilium-operator-tlsinterception-secrets",
};

/** The chart takes these from a source. Helm 3 would merge that into our value, and the API refuses both at once. */
const variableSources: Partial<Record<string, object>> = {
    CILIUM_K8S_NAMESPACE: { fieldRef: { apiVersion: "v1", fieldPath: "metadata.namespace" } },
    WRITE_CNI_CONF_WHEN_READY: {
        configMapKeyRef: { name: configName, key: "write-cni-conf-when-ready", optional: true },
    },
};

interface Container {
    env?: { name: string }[];
}

interface WorkloadSpec {
    selector: object;
    template: {
        metadata: { labels: Record<string, string> };
        spec: { containers: Container[]; initContainers?: Container[] };
    };
}

function fitWorkload(kind: string, spec: WorkloadSpec): void {
    const { metadata, spec: pod } = spec.template;
    metadata.labels = Object.fromEntries(Object.entries(metadata.labels).filter(([key]) => key !== ownerLabel));
    // No selector can change later.
    if (kind === "Deployment")
        spec.selector = { matchLabels: { "io.cilium/app": "operator", name: "cilium-operator" } };
    for (const container of [...(pod.initContainers ?? []), ...pod.containers]) {
        container.env &&= container.env.map((variable) => {
            const valueFrom = variableSources[variable.name];
            return valueFrom ? { name: variable.name, valueFrom } : variable;
        });
    }
}

function adoptable(ours: KubernetesObject): KubernetesObject {
    const object = structuredClone(ours);
    const { kind, metadata } = object;
    if (kind === "Role" || kind === "RoleBinding") {
        metadata.name = roleNames[`${metadata.namespace}/${metadata.name}`] ?? metadata.name;
        if (isMap(object.roleRef)) object.roleRef.name = metadata.name;
    }
    if (kind === "DaemonSet" || kind === "Deployment") fitWorkload(kind, object.spec as WorkloadSpec);
    object.metadata = {
        ...metadata,
        labels: { ...metadata.labels, [ownerLabel]: "Helm" },
        annotations: {
            ...metadata.annotations,
            [releaseAnnotation]: networkRelease,
            "meta.helm.sh/release-namespace": namespace,
        },
    };
    return object;
}

/** Scripts and programs from before the handover know nothing of it, so the API server turns their writes away. */
function guard(): KubernetesObject[] {
    const [apiVersion, metadata] = ["admissionregistration.k8s.io/v1", { name: guardName }];
    const rule = {
        operations: ["UPDATE"],
        apiGroups: ["", "apps", "rbac.authorization.k8s.io"],
        apiVersions: ["v1"],
        resources: "clusterrolebindings clusterroles configmaps daemonsets deployments namespaces serviceaccounts",
    };
    const expression =
        "!has(request.options.fieldManager) || request.options.fieldManager != 'cluster-bootstrap' || " +
        `oldObject.metadata.?annotations[?'${releaseAnnotation}'].orValue('') != '${networkRelease}'`;
    const policy = {
        // It must never stand in Helm's way.
        failurePolicy: "Ignore",
        matchConstraints: {
            objectSelector: { matchLabels: { [ownerLabel]: "Helm" } },
            resourceRules: [{ ...rule, resources: rule.resources.split(" ") }],
        },
        validations: [{ expression, message: "Cilium has been handed over to Helm. Use files with cniInstall: helm." }],
    };
    return [
        { apiVersion, kind: "ValidatingAdmissionPolicy", metadata, spec: policy },
        {
            apiVersion,
            kind: "ValidatingAdmissionPolicyBinding",
            metadata,
            spec: { policyName: guardName, validationActions: ["Deny"] },
        },
    ];
}

/** Cilium's manifests as `cniInstall` wants them. */
export function forInstaller(settings: Settings, manifests: Manifest[]): Manifest[] {
    if (!handsOver(settings)) return manifests;
    return [
        ...manifests.map(({ path, objects }) => ({
            path,
            objects: isHandedOver(settings, path) ? objects.map(adoptable) : objects,
        })),
        ...folder("cilium", { "handover-guard": guard() }),
    ];
}

/** An object with nothing but what names it. */
export function bare({ apiVersion, kind, metadata: { name, namespace } }: KubernetesObject): KubernetesObject {
    return { apiVersion, kind, metadata: { name, ...(namespace && { namespace }) } };
}

export interface Handover {
    /** Namespaces come first. */
    objects: KubernetesObject[];
    guard: KubernetesObject[];
}

/** What the handover applies, out of all add-ons' manifests. */
export function handoverIn(settings: Settings, manifests: Manifest[]): Handover {
    const own = manifests.filter(({ path }) => isHandedOver(settings, path));
    const of = (isGuard: boolean) =>
        own.flatMap(({ path, objects }) => ((path === guardPath) === isGuard ? objects : []));
    return { objects: of(false), guard: of(true) };
}
