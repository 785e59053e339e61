// Patches that both our own checks and Kubernetes's real programs judge.
export const patchOf = (target: string, patch: string | object) => {
    const [kind = "", name = ""] = target.split("/");
    return { target: { kind, name }, patch: typeof patch === "string" ? patch : JSON.stringify(patch) };
};

const dns = "Deployment/coredns";
export const inDnsPod = (fields: string) => patchOf(dns, `spec: {template: {spec: {${fields}}}}`);
export const inDnsContainer = (fields: string) => inDnsPod(`containers: [{name: coredns, ${fields}}]`);
const calicoEnv = (items: string) =>
    patchOf("DaemonSet/calico-node", `spec: {template: {spec: {containers: [{name: calico-node, ${items}}]}}}`);

/** Each leaves a valid object. */
export const soundPatches = [
    inDnsContainer("resources: {limits: {memory: 170Mi, cpu: 1}, requests: {cpu: null}}"),
    inDnsContainer("args: [-conf, /etc/coredns/Corefile, -quiet]"),
    inDnsContainer("ports: [{containerPort: 9153, name: prometheus}, {containerPort: 8080, name: health}]"),
    inDnsContainer("livenessProbe: {$patch: replace, tcpSocket: {port: 53}}"),
    inDnsContainer("resources: {$patch: delete}"),
    inDnsPod("containers: [{name: logs, image: example.com/logs:1}]"),
    inDnsPod("containers: [{name: coredns}, {name: logs, image: example.com/logs:1}]"),
    inDnsPod("containers: [{$patch: replace}, {name: other, image: example.com/dns:1}]"),
    inDnsPod("tolerations: [{operator: Exists}], affinity: null"),
    inDnsPod("volumes: [{name: config, $retainKeys: [name, emptyDir], emptyDir: {}}]"),
    patchOf(dns, "spec: {strategy: {$retainKeys: [type], type: Recreate}}"),
    patchOf(dns, "metadata: {annotations: {a.example/b: 'yes', gone: null}, finalizers: [a.example/b]}"),
    calicoEnv("env: [{name: IP, $patch: delete}, {name: NEW, value: x}, {name: NODENAME}, {name: LAST, value: z}]"),
    calicoEnv("env: [{name: FELIX_HEALTHENABLED, value: 'true'}, {name: DATASTORE_TYPE, value: other}]"),
    calicoEnv("$setElementOrder/env: [{name: IP}, {name: NEW}, {name: NODENAME}], env: [{name: NEW, value: x}]"),
    patchOf("Service/kube-dns", "spec: {ports: [{port: 9153, $patch: delete}], internalTrafficPolicy: Local}"),
    patchOf("PodDisruptionBudget/coredns", "spec: {selector: {matchLabels: {a: b}}}"),
    patchOf("ClusterRole/coredns", "rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]"),
    patchOf("ConfigMap/coredns", "data: {other: text}"),
    patchOf("Pod/kube-apiserver", "spec: {containers: [{name: kube-apiserver, resources: {limits: {memory: 4Gi}}}]}"),
    patchOf("Pod/kube-scheduler", [{ op: "add", path: "/spec/containers/0/command/-", value: "--v=2" }]),
    patchOf(dns, [
        { op: "test", path: "/spec/selector", value: { matchLabels: { "k8s-app": "kube-dns" } } },
        { op: "replace", path: "/spec/replicas", value: 1 },
        { op: "add", path: "/metadata/labels/a.example~1b", value: "c" },
        { op: "copy", from: "/spec/replicas", path: "/spec/minReadySeconds" },
        { op: "move", from: "/spec/template/spec/tolerations/0", path: "/spec/template/spec/tolerations/1" },
        { op: "remove", path: "/spec/template/spec/containers/0/ports/2" },
    ]),
];

/** Each leaves an object that the API server refuses, with what we say of it. */
export const invalidPatches: [ReturnType<typeof patchOf>, RegExp][] = [
    [patchOf(dns, "spec: {replica: 3}"), /spec.replica is no field of a DeploymentSpec; did you mean replicas\?/],
    [patchOf(dns, "spec: {containers: []}"), /spec.containers is no field .* indentation/],
    [patchOf(dns, "spec: {replicas: '3'}"), /spec.replicas must be a whole number/],
    [patchOf(dns, "spec: {replicas: -1}"), /replicas must not be negative/],
    [patchOf(dns, "spec: {strategy: {type: Recreate}}"), /Recreate takes no rollingUpdate/],
    [patchOf(dns, "spec: {strategy: {rollingUpdate: {maxUnavailable: 0}}}"), /cannot both be 0/],
    [patchOf(dns, "spec: {template: {metadata: {labels: {k8s-app: dns}}}}"), /no longer match the selector/],
    [patchOf(dns, "metadata: {labels: {tier: two words}}"), /label's value/],
    [patchOf(dns, "metadata: {annotations: {a: yes}}"), /annotations.a must be text; quote it/],
    [inDnsPod("containers: [{name: core-dns, args: [-quiet]}]"), /there is no image/],
    [inDnsPod("containers: [{name: coredns, $patch: delete}]"), /there is no container/],
    [inDnsPod("volumes: [{name: config, emptyDir: {}}]"), /configMap and emptyDir exclude each other/],
    [inDnsPod("tolerations: [{effect: NoSchedule}]"), /operator must be Exists/],
    [inDnsPod("dnsPolicy: default"), /dnsPolicy must be one of/],
    [inDnsContainer("resources: {limits: {memory: 64Mi}}"), /request for memory is above its limit/],
    [inDnsContainer("resources: {limits: {memory: 170MB}}"), /memory must be a quantity/],
    [inDnsContainer("volumeMounts: [{name: zones, mountPath: /zones}]"), /mounts zones, which volumes lacks/],
    [inDnsContainer("livenessProbe: {tcpSocket: {port: 53}}"), /httpGet and tcpSocket exclude each other/],
    [inDnsContainer("securityContext: {privileged: true}"), /privileged needs allowPrivilegeEscalation/],
    [calicoEnv("env: [{name: NODENAME, value: a}]"), /value and valueFrom exclude each other/],
    [patchOf("PodDisruptionBudget/coredns", "spec: {minAvailable: 1}"), /exclude each other/],
    [patchOf("ConfigMap/coredns", "data: {port: 53}"), /data.port must be text/],
    [patchOf("IPPool/default-ipv4-ippool", "spec: {natOutgoing: 'no'}"), /natOutgoing must be true or false/],
];
