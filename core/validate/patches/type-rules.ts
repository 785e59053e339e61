// Kubernetes's rules between fields, as far as a patch is apt to break them. A merge adds, so most are about two
// fields that exclude each other.
import { when } from "../../data";
import { printableKey } from "../../settings/mask";
import { listOf, mapOf, textOf, valueAt } from "../pass-through/fields";

type Fields = Record<string, unknown>;

/** NaN for what is no quantity. */
export function amountOf(value: unknown): number {
    const [, digits, unit = ""] =
        /^(\+?(?:\d+\.?\d*|\.\d+))([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?$/.exec(textOf(value)) ?? [];
    if (/\d/.test(unit)) return Number(digits + unit);
    if (unit.endsWith("i")) return Number(digits) * 1024 ** ("KMGTPE".indexOf(unit.charAt(0)) + 1);
    return Number(digits) * 1000 ** ("num kMGTPE".indexOf(unit || " ") - 3);
}

/** By type and field. */
const choices: Record<string, string> = {
    "Container.imagePullPolicy": "Always IfNotPresent Never",
    "Container.terminationMessagePolicy": "File FallbackToLogsOnError",
    "ContainerPort.protocol": "TCP UDP SCTP",
    "DaemonSetUpdateStrategy.type": "RollingUpdate OnDelete",
    "DeploymentStrategy.type": "RollingUpdate Recreate",
    "HostPathVolumeSource.type": "Directory DirectoryOrCreate File FileOrCreate Socket CharDevice BlockDevice",
    "HTTPGetAction.scheme": "HTTP HTTPS",
    "LabelSelectorRequirement.operator": "In NotIn Exists DoesNotExist",
    "NodeSelectorRequirement.operator": "In NotIn Exists DoesNotExist Gt Lt",
    "PodSpec.dnsPolicy": "ClusterFirst ClusterFirstWithHostNet Default None",
    "PodSpec.restartPolicy": "Always OnFailure Never",
    "SeccompProfile.type": "RuntimeDefault Localhost Unconfined",
    "ServicePort.protocol": "TCP UDP SCTP",
    "ServiceSpec.type": "ClusterIP NodePort LoadBalancer ExternalName",
    "ServiceSpec.internalTrafficPolicy": "Cluster Local",
    "Toleration.effect": "NoSchedule PreferNoSchedule NoExecute",
    "Toleration.operator": "Exists Equal Gt Lt",
    "TopologySpreadConstraint.whenUnsatisfiable": "DoNotSchedule ScheduleAnyway",
    "VolumeMount.mountPropagation": "None HostToContainer Bidirectional",
};

function atMostOne(fields: Fields, names: string[]): string[] {
    const given = names.filter((name) => (fields[name] ?? "") !== "").map(printableKey);
    return when(given.length > 1, `${given.join(" and ")} exclude each other; set one to null`);
}

const namesIn = (list: unknown) => listOf(list).map((item) => mapOf(item).name);
const unique = (names: unknown[], what: string) =>
    when(new Set(names).size < names.length, `two ${what} have one name; rename or remove one`);

const dnsLabel = ({ name }: Fields) =>
    when(
        typeof name === "string" && !/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/.test(name),
        "name may hold only small letters, digits and inner hyphens; rename it",
    );

const port = (value: unknown, name: string) =>
    when(typeof value === "number" && (value < 1 || value > 65535), `${name} must be from 1 to 65535`);

export const containersOf = (spec: unknown) =>
    ["containers", "initContainers"].flatMap((key) => listOf(mapOf(spec)[key]).map(mapOf));

function podSpec(spec: Fields): string[] {
    const [containers, volumes] = [containersOf(spec), namesIn(spec.volumes)];
    return [
        ...when(Array.isArray(spec.containers) && spec.containers.length === 0, "there is no container; keep one"),
        ...unique(namesIn(containers), "containers"),
        ...unique(volumes, "volumes"),
        ...containers
            .flatMap(({ volumeMounts }) => namesIn(volumeMounts))
            .filter((name) => typeof name === "string" && !volumes.includes(name))
            .map((name) => `a container mounts ${printableKey(textOf(name))}, which volumes lacks; add it there`),
    ];
}

function workloadSpec(spec: Fields): string[] {
    const labels = mapOf(valueAt(spec, "template.metadata.labels"));
    const selects = Object.entries(mapOf(valueAt(spec, "selector.matchLabels"))).every(
        ([key, it]) => labels[key] === it,
    );
    return [
        ...when(Number(spec.replicas) < 0, "replicas must not be negative"),
        ...when(!selects, "the pods' labels no longer match the selector; keep those that it names"),
        ...when(
            (valueAt(spec, "template.spec.restartPolicy") ?? "Always") !== "Always",
            "restartPolicy must be Always",
        ),
    ];
}

const labelName = "[A-Za-z0-9]([A-Za-z0-9._-]{0,61}[A-Za-z0-9])?";
const [labelKey, labelValue] = [new RegExp(`^([a-z0-9.-]{1,253}/)?${labelName}$`), new RegExp(`^(${labelName})?$`)];
const handlers = ["exec", "httpGet", "tcpSocket", "grpc"];

const rules: Record<string, (fields: Fields) => string[]> = {
    Container: (container) => [
        ...dnsLabel(container),
        ...when(/[^\w.:/@+-]/.test(textOf(container.image)), "image must be a reference such as example.com/tool:1"),
        ...when(!container.image, "there is no image; give one, or the name of a container that the pod has"),
        ...when(
            new Set(listOf(container.volumeMounts).map((it) => mapOf(it).mountPath)).size <
                listOf(container.volumeMounts).length,
            "two mounts have one mountPath; change one",
        ),
    ],
    ContainerPort: ({ containerPort }) => port(containerPort, "containerPort"),
    DaemonSetSpec: workloadSpec,
    DeploymentSpec: workloadSpec,
    DeploymentStrategy: ({ type, rollingUpdate }) =>
        when(type === "Recreate" && rollingUpdate, "Recreate takes no rollingUpdate; set that to null"),
    EnvVar: (variable) => atMostOne(variable, ["value", "valueFrom"]),
    ObjectMeta: ({ labels, annotations }) => [
        ...when(
            Object.keys({ ...mapOf(labels), ...mapOf(annotations) }).some((key) => !labelKey.test(key)),
            "a label or an annotation has a key that Kubernetes refuses; use one such as example.com/tier",
        ),
        ...when(
            Object.values(mapOf(labels)).some((value) => !labelValue.test(textOf(value))),
            'a label\'s value may hold only 63 letters, digits and inner ".", "_" and "-"; use an annotation',
        ),
    ],
    PodDisruptionBudgetSpec: (spec) => atMostOne(spec, ["minAvailable", "maxUnavailable"]),
    PodSpec: podSpec,
    Probe: (probe) => [
        ...atMostOne(probe, handlers),
        ...when(!handlers.some((name) => name in probe), `it needs one of ${handlers.join(", ")}`),
    ],
    ResourceRequirements: ({ requests, limits }) =>
        Object.entries(mapOf(limits))
            .filter(([name, limit]) => amountOf(mapOf(requests)[name]) > amountOf(limit))
            .map(([name]) => `the request for ${printableKey(name)} is above its limit; set both`),
    RollingUpdateDeployment: ({ maxSurge, maxUnavailable }) =>
        when(
            [maxSurge, maxUnavailable].every((value) => /^0%?$/.test(textOf(value))),
            "maxSurge and maxUnavailable cannot both be 0; raise one",
        ),
    SecurityContext: ({ privileged, allowPrivilegeEscalation }) =>
        when(
            privileged === true && allowPrivilegeEscalation === false,
            "privileged needs allowPrivilegeEscalation; set that to true",
        ),
    ServicePort: (fields) => port(fields.port, "port"),
    ServiceSpec: ({ ports }) => unique(namesIn(ports), "ports"),
    Toleration: ({ key, operator, value }) => [
        ...when(!key && operator !== "Exists", "without a key, operator must be Exists"),
        ...when(value && operator === "Exists", "Exists takes no value; remove it"),
    ],
    Volume: (volume) => [
        ...dnsLabel(volume),
        ...atMostOne(
            volume,
            Object.keys(volume).filter((key) => key !== "name"),
        ),
    ],
};

/** What is wrong with a value of one of Kubernetes's types, beyond the kinds of its fields. */
export function typeRules(type: string, fields: Fields): string[] {
    const chosen = Object.entries(fields).flatMap(([key, value]) => {
        const words = choices[`${type}.${key}`]?.split(" ");
        return when(words && value && !words.includes(textOf(value)), `${key} must be one of ${words?.join(", ")}`);
    });
    return [...chosen, ...(rules[type]?.(fields) ?? [])];
}
