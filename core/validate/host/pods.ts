// staticPods, as a kubelet reads them. It drops a manifest that it cannot use with one line in its journal.
import { flag, integer, listOf, mapOf, oneOf, partial, record, text, texts, departures } from "../../addons/shapes";
import { isMap } from "../../data";
import { readKubernetesYaml } from "../../kubernetes-yaml";
import type { KubernetesObject } from "../../manifest";
import { printableKey } from "../../settings/mask";
import { controlPlanePods } from "../../static-pod/host-files";
import { parsePod } from "../../static-pod/user-pods";
import { refuseRepeats, type Rule } from "../rules/rule";

const anyMap = partial();
const anyList = listOf(anyMap);

// The fields are those of k8s.io/api/core/v1.
const container = record(
    [text, "name image workingDir terminationMessagePath terminationMessagePolicy restartPolicy"],
    [oneOf("Always IfNotPresent Never"), "imagePullPolicy"],
    [texts, "command args"],
    [listOf(record([text, "name value"], [anyMap, "valueFrom"])), "env"],
    [listOf(record([integer, "containerPort hostPort"], [text, "name protocol hostIP"])), "ports"],
    [
        listOf(
            record([text, "name mountPath subPath subPathExpr mountPropagation recursiveReadOnly"], [flag, "readOnly"]),
        ),
        "volumeMounts",
    ],
    [anyList, "envFrom resizePolicy restartPolicyRules volumeDevices"],
    [anyMap, "resources livenessProbe readinessProbe startupProbe lifecycle securityContext"],
    [flag, "stdin stdinOnce tty"],
);
const podShape = record(
    [text, "apiVersion kind"],
    [partial([text, "name namespace"], [mapOf(text), "labels annotations"]), "metadata"],
    [anyMap, "status"],
    [
        record(
            [listOf(container), "containers initContainers"],
            [listOf(partial([text, "name"], [record([text, "path type"]), "hostPath"])), "volumes"],
            [oneOf("Always OnFailure Never"), "restartPolicy"],
            [integer, "terminationGracePeriodSeconds activeDeadlineSeconds priority"],
            [flag, "hostNetwork hostPID hostIPC hostUsers shareProcessNamespace automountServiceAccountToken"],
            [flag, "enableServiceLinks setHostnameAsFQDN"],
            [text, "dnsPolicy serviceAccountName serviceAccount nodeName hostname hostnameOverride subdomain"],
            [text, "schedulerName priorityClassName runtimeClassName preemptionPolicy"],
            [mapOf(text), "nodeSelector"],
            [anyMap, "securityContext affinity dnsConfig overhead os resources"],
            [anyList, "imagePullSecrets tolerations hostAliases readinessGates topologySpreadConstraints"],
            [anyList, "ephemeralContainers schedulingGates resourceClaims"],
        ),
        "spec",
    ],
);

/** Our own manifests, whether or not this cluster has each, and the names by which `restart` means something else. */
const ownPods = [...controlPlanePods, "haproxy", "keepalived", "etcd-restore", "pull-images"];
const otherNames = ["kubelet", "runtime", "containerd", "crio"];

const label = /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/;
const mapsIn = (list: unknown) => (Array.isArray(list) ? list.filter(isMap) : []);

/** The fields that name an object of the API, which a static pod cannot have. */
const references =
    /^(serviceAccount(Name|Token)?|imagePullSecrets|secret|configMap|(secret|configMap)(Key)?Ref|persistentVolumeClaim|ephemeral|csi|resourceClaims|ephemeralContainers|clusterTrustBundle|podCertificate)$/;

function* referencesIn(value: unknown, path: string): Generator<string> {
    if (Array.isArray(value)) for (const [at, item] of value.entries()) yield* referencesIn(item, `${path}[${at}]`);
    if (!isMap(value)) return;
    for (const [key, item] of Object.entries(value)) {
        const isSet = item !== null && item !== "" && !(Array.isArray(item) && item.length === 0);
        if (references.test(key) && isSet) yield `${path}.${key}`;
        else if (key !== "nodeSelector") yield* referencesIn(item, `${path}.${printableKey(key)}`);
    }
}

/** Why a kubelet would not run a pod whose fields have the right types. */
export function* podFaults({ apiVersion, metadata, spec }: KubernetesObject): Generator<string> {
    if (apiVersion !== "v1") yield "apiVersion must be v1";
    if (!`${metadata.name}`.split(".").every((part) => label.test(part)) || !label.test(`${metadata.namespace}`)) {
        yield "its name and namespace may hold only small letters, digits and inner hyphens; rename it";
    }
    if (!isMap(spec)) return;
    if (mapsIn(spec.containers).length === 0) yield "spec.containers needs a container";
    const volumes = mapsIn(spec.volumes).map(({ name }) => name);
    if (new Set(volumes).size < volumes.length || !volumes.every((name) => label.test(`${name ?? ""}`))) {
        yield "each of spec.volumes needs a name of its own, of small letters, digits and inner hyphens";
    }
    const names = new Set<unknown>();
    for (const list of ["initContainers", "containers"]) {
        for (const [index, { name, image, volumeMounts }] of mapsIn(spec[list]).entries()) {
            const at = `spec.${list}[${index}]`;
            if (!label.test(`${name ?? ""}`) || names.has(name)) {
                yield `${at} needs a name of its own, of small letters, digits and inner hyphens`;
            }
            names.add(name);
            if (!/^[A-Za-z0-9][\w.:/@-]*$/.test(`${image ?? ""}`))
                yield `${at} needs an image, such as "example.com/kms:1.0"`;
            for (const [place, mount] of mapsIn(volumeMounts).entries()) {
                if (volumes.includes(mount.name) && mount.mountPath) continue;
                yield `${at}.volumeMounts[${place}] needs a mountPath and the name of one of spec.volumes`;
            }
        }
    }
    for (const path of referencesIn(spec, "spec")) {
        yield `${path} needs the API, which a static pod cannot refer to; use host.files and a hostPath volume`;
    }
}

export const staticPodRule: Rule = ({ staticPods }, review) => {
    const identities: [string, string][] = [];
    for (const [name, { manifest, roles }] of Object.entries(staticPods)) {
        const path = `staticPods.${name}.manifest`;
        if ([...ownPods, ...otherNames].includes(name)) {
            review.error(
                `staticPods.${name}`,
                "has the name of one of our programs: choose another, or change ours with patches",
            );
        }
        if (roles.length === 0)
            review.warn(`staticPods.${name}.roles`, "is empty, so no machine runs the pod: name a role");
        const { documents, faults } = readKubernetesYaml(manifest);
        const pod = parsePod(name, manifest);
        for (const fault of faults) review.error(path, fault);
        if (faults.length > 0) continue;
        if (!pod || documents.length > 1) {
            review.error(
                path,
                "must be the text of one object of kind Pod, with its spec, not a path or several objects",
            );
            continue;
        }
        const remarks = [...departures(podShape, documents[0]?.value)];
        for (const { refused, message } of remarks) review[refused ? "error" : "warn"](path, message);
        if (remarks.some(({ refused }) => refused)) continue;
        for (const fault of podFaults(pod)) review.error(path, fault);
        const { namespace, name: podName } = pod.metadata;
        if (namespace === "kube-system" && ownPods.includes(podName) && podName !== name) {
            review.error(path, `has the name of our pod ${podName}: choose another, or change ours with patches`);
        }
        identities.push([path, `${namespace}/${podName}`]);
    }
    refuseRepeats(review, identities, "give each pod a name of its own");
};
