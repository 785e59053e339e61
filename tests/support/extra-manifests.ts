// Manifests that both our check and a real API server judge.

export function manifest(apiVersion: string, kind: string, rest = "", name = "trial"): string {
    return `apiVersion: ${apiVersion}\nkind: ${kind}\nmetadata: {name: ${name}}\n${rest}\n`;
}

export function calicoObject(kind: string, spec: string, name?: string): string {
    return manifest("crd.projectcalico.org/v1", kind, `spec: ${spec}`, name);
}

export function networkPolicy(spec: string): string {
    return manifest("networking.k8s.io/v1", "NetworkPolicy", `spec: ${spec}`);
}

function cronJob(container: string): string {
    const pod = `{spec: {restartPolicy: Never, containers: [{name: a, image: a, ${container}}]}}`;
    return manifest("batch/v1", "CronJob", `spec: {schedule: "@daily", jobTemplate: {spec: {template: ${pod}}}}`);
}

const rule = (fields: string) => calicoObject("GlobalNetworkPolicy", `{ingress: [{action: Allow, ${fields}}]}`);

/** With what our error says. */
export const refusedManifests: [string, RegExp][] = [
    [manifest("extensions/v1beta1", "Ingress"), /use apiVersion networking\.k8s\.io\/v1$/],
    [manifest("policy/v1beta1", "PodDisruptionBudget"), /use apiVersion policy\/v1$/],
    [manifest("policy/v1beta1", "PodSecurityPolicy"), /removed in Kubernetes 1\.25/],
    [manifest("v1", "Deployment"), /use apiVersion apps\/v1$/],
    [manifest("v1", "Configmap"), /did you mean ConfigMap\?/],
    [manifest("crd.projectcalico.org/v3", "BGPPeer"), /use apiVersion crd\.projectcalico\.org\/v1$/],
    [manifest("v1", "ConfigMap", "", "My_Map"), /small letters/],
    [manifest("v1", "ConfigMap", "data: {debug: no}"), /data\.debug must be text; quote it.*yes, no, on and off/],
    [cronJob("env: [{name: PORT, value: 80}]"), /containers\[0\]\.env\[0\]\.value must be text/],
    [networkPolicy("{podSelector: {}, ingress: {from: []}}"), /spec\.ingress must be a list/],
    [calicoObject("FelixConfiguration", "{bpfEnabled: 'true'}"), /spec\.bpfEnabled must be true or false/],
    [calicoObject("FelixConfiguration", "{bpfLogLevel: Off}"), /spec\.bpfLogLevel must be text/],
    [calicoObject("FelixConfiguration", "{reportingInterval: 1d}"), /must be a duration/],
    [calicoObject("BGPPeer", "{asNumber: AS64500}"), /must be an AS number/],
    [calicoObject("Tier", "{order: '10'}"), /spec\.order must be a number/],
    [calicoObject("NetworkPolicy", "{selector: {app: s3cret}}"), /spec\.selector must be a selector as text/],
    [rule("destination: {ports: ['80,443']}"), /ingress\[0\]\.destination\.ports\[0\] must be one port/],
    [rule("destination: {ports: [70000]}"), /must be one port/],
    [rule("source: {nets: 10.0.0.0/8}"), /source\.nets must be a list/],
];

export const soundManifests = [
    manifest("v1", "ConfigMap", "data: {debug: 'no', empty: null}"),
    manifest("rbac.authorization.k8s.io/v1", "ClusterRole", "", "'system:Trial'"),
    cronJob("env: [{name: PORT, value: '80'}], tty: yes"),
    networkPolicy("{podSelector: {}, egress: [{to: [{ipBlock: {cidr: 10.0.0.0/8}}], ports: [{port: 53}]}]}"),
    calicoObject("BGPPeer", "{peerIP: 192.0.2.1, asNumber: 4200000000, keepaliveTime: 1m30s}"),
    calicoObject("FelixConfiguration", "{bpfEnabled: no, bpfLogLevel: 'Off', iptablesMarkMask: 0xffff0000}"),
    rule("protocol: 6, destination: {ports: [80, '8000:8080', http]}, source: null"),
];
