// `kubelet.extraConfig`: as the kubelet reads it, and beside our other settings.
import { readKubernetesMap } from "../../kubernetes-yaml";
import { ports } from "../../layout";
import { isHost, isLoopback, parseAddress } from "../../network/addresses";
import { cidrContains, parseCidrs } from "../../network/cidr";
import { kubeletConfiguration, stubResolver } from "../../kubelet/configuration";
import { portOwners } from "../../ports";
import type { Findings } from "../../problems";
import type { Settings } from "../../settings/types";
import { asSentence, checkFields, FieldReport, listOf, textOf, valueAt } from "./fields";
import { kubeletFields } from "./kubelet-fields";
import { checkKubeletRules } from "./kubelet-rules";

type Fields = Record<string, unknown>;

/** Fields of ours that nothing else would follow, with what they have to agree with. */
const owned = {
    apiVersion: "the kubelet, which reads only kubelet.config.k8s.io/v1beta1",
    kind: "the kubelet, which reads only a KubeletConfiguration",
    staticPodPath: "the control plane",
    cgroupDriver: "runtime.cgroupDriver",
};

/** Fields of ours that can be changed, with what follows. */
const risky = {
    clusterDomain: "differs from the domain that CoreDNS serves. Set clusterDomainSuffix instead.",
    "authentication.x509.clientCAFile":
        "replaces our bundle. Unless yours holds every CA of the cluster, kubectl logs and exec fail. Remove it.",
    "authentication.anonymous.enabled": "lets in requests without credentials. Remove it.",
    "authorization.mode": "lets whoever the kubelet knows run commands in any pod. Remove it.",
    readOnlyPort: "shows the node's pods to anyone, without credentials. Remove it.",
    rotateCertificates: "is off, so a worker leaves the cluster when its certificate expires. Remove it.",
    serverTLSBootstrap: "disagrees with the API server and the reconciler. Set kubelet.servingCertificates instead.",
};

function checkAgainstOurs(settings: Settings, fields: Fields, report: FieldReport): void {
    const ours = kubeletConfiguration({ ...settings, kubelet: { ...settings.kubelet, extraConfig: undefined } });
    const theirs = kubeletConfiguration(settings);
    const differs = (field: string) => valueAt(theirs, field) !== valueAt(ours, field);
    for (const [field, owner] of Object.entries(owned)) {
        if (differs(field)) report.error(field, `has to agree with ${owner}. Leave it out.`);
    }
    for (const [field, message] of Object.entries(risky)) {
        if (differs(field) && (valueAt(theirs, field) ?? null) !== null) report.warn(field, message);
    }
    if (settings.host.resolvConf !== undefined && differs("resolvConf")) {
        report.warn("resolvConf", "leaves host.resolvConf without effect. Remove one of them.");
    }
    if (textOf(fields.resolvConf).endsWith(stubResolver)) {
        report.warn("resolvConf", "names a loopback resolver, at which CoreDNS would ask itself. Remove it.");
    }
    for (const field of ["registerNode", "enableServer", "enableDebuggingHandlers"]) {
        if (fields[field] !== false) continue;
        const lost = field === "registerNode" ? "no machine becomes a Node" : "kubectl logs and exec fail";
        report.warn(field, `is false, so ${lost}. Remove it.`);
    }
    for (const field of ["providerID", "podCIDR"]) {
        if (fields[field]) report.warn(field, "would be the same on every node. Remove it.");
    }
    if (fields.registerWithTaints) {
        report.warn("registerWithTaints", "is lost on machines with taints. Set taints in nodes and pools instead.");
    }
}

function checkResolvers({ dns, serviceCidr }: Settings, fields: Fields, report: FieldReport): void {
    listOf(fields.clusterDNS).forEach((server, index) => {
        const address = parseAddress(textOf(server));
        const field = `clusterDNS[${index}]`;
        if (!address) report.warn(field, "is no IP address, so the kubelet skips it. Correct it.");
        else if (server !== dns.serviceIp && parseCidrs(serviceCidr).some((range) => cidrContains(range, address))) {
            report.warn(field, `is not CoreDNS's address, ${dns.serviceIp}. To move that, set dns.serviceIp.`);
        }
    });
}

function checkListeners(settings: Settings, fields: Fields, report: FieldReport): void {
    const owners = portOwners(settings);
    const listeners = { port: ports.kubelet, healthzPort: ports.kubeletHealth, readOnlyPort: 0 };
    for (const [field, usual] of Object.entries(listeners)) if (fields[field]) owners.delete(usual);
    for (const field of Object.keys(listeners)) {
        const port = fields[field];
        if (typeof port !== "number" || port === 0) continue;
        const owner = owners.get(port);
        if (owner) report.error(field, `is taken by ${owner} on the same machines. Choose another port.`);
        owners.set(port, `the kubelet's ${field}`);
    }
    if (fields.healthzPort === 0) {
        report.error("healthzPort", "is 0, which turns off the check that the node's script waits for. Remove it.");
    }
    if (fields.port && fields.port !== ports.kubelet) {
        report.warn("port", `is not ${ports.kubelet}, which the report and the firewall rules name. Open it yourself.`);
    }
    for (const field of ["address", "healthzBindAddress"]) {
        const host = fields[field];
        if (typeof host !== "string" || ["", "0.0.0.0", "::"].includes(host)) continue;
        if (!isHost(host)) report.error(field, "must be an IP address, without a port.");
        else if (!isLoopback(host)) report.warn(field, "would be the same on every node. Use 0.0.0.0, or remove it.");
        else if (field === "address") report.warn(field, "is loopback, so kubectl logs and exec fail. Remove it.");
    }
}

/** Calico lends a node further blocks, but Cilium gives it one range. */
function checkPodRoom(settings: Settings, { maxPods }: Fields, report: FieldReport): void {
    const room = 2 ** (32 - settings.nodeCidrMaskSizeIpv4) - 2;
    const hasIpv4 = parseCidrs(settings.podCidr).some(({ family }) => family === 4);
    if (settings.cni !== "cilium" || !hasIpv4 || typeof maxPods !== "number" || maxPods <= room) return;
    report.warn("maxPods", `is more than a node's ${room} addresses. Lower it, or nodeCidrMaskSizeIpv4.`);
}

export function checkKubeletConfig(settings: Settings, findings: Findings): void {
    const { kubelet, kubernetesVersion: version } = settings;
    if (kubelet.extraConfig === undefined) return;
    const path = "kubelet.extraConfig";
    const { map: fields, fault } = readKubernetesMap(kubelet.extraConfig);
    if (fault) return void findings.errors.push({ path, message: asSentence(fault) });
    const report = new FieldReport(path, findings);
    checkFields(fields, kubeletFields, { name: "the kubelet", version, ifUnknown: "ignores it" }, report);
    checkKubeletRules(fields, version, report);
    checkAgainstOurs(settings, fields, report);
    checkResolvers(settings, fields, report);
    checkListeners(settings, fields, report);
    checkPodRoom(settings, fields, report);
}
