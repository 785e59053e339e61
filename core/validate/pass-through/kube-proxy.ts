// `kubeProxy.extraConfig`: as kube-proxy reads it, and beside our other settings.
import { kubeProxyConfiguration } from "../../addons/kube-proxy";
import { readKubernetesMap } from "../../kubernetes-yaml";
import { isIP, splitHostPort } from "../../network/addresses";
import { enclosingCidr } from "../../network/cidr";
import type { Findings } from "../../problems";
import type { Settings } from "../../settings/types";
import { gateJudge } from "./feature-gates";
import { asSentence, below, checkFields, FieldReport, listOf, mapOf, textOf, valueAt } from "./fields";
import { parseDuration } from "./go-values";
import { kubeletFields } from "./kubelet-fields";
import type { Table } from "./table";

const rules: Table = { int32: "masqueradeBit", switch: "masqueradeAll", duration: "syncPeriod minSyncPeriod" };

/** KubeProxyConfiguration, kubeproxy.config.k8s.io/v1alpha1. */
const kubeProxyFields: Table = {
    text: `apiVersion clusterCIDR detectLocalMode healthzBindAddress hostnameOverride kind metricsBindAddress mode
        nodePortAddresses[] portRange showHiddenMetricsForVersion`,
    address: "bindAddress",
    switch: "bindAddressHardFail enableProfiling featureGates{} windowsRunAsService",
    int32: "oomScoreAdj",
    duration: "configSyncPeriod",
    groups: {
        clientConnection: { text: "acceptContentTypes contentType kubeconfig", number: "qps", int32: "burst" },
        conntrack: {
            int32: "maxPerCore min",
            switch: "tcpBeLiberal",
            duration: "tcpCloseWaitTimeout tcpEstablishedTimeout udpStreamTimeout udpTimeout",
        },
        detectLocal: { text: "bridgeInterface interfaceNamePrefix" },
        iptables: { ...rules, switch: "localhostNodePorts masqueradeAll" },
        nftables: rules,
        ipvs: {
            text: "excludeCIDRs[] scheduler",
            switch: "strictARP",
            duration: "minSyncPeriod syncPeriod tcpFinTimeout tcpTimeout udpTimeout",
        },
        logging: kubeletFields.groups?.logging ?? {},
        winkernel: { text: "networkName rootHnsEndpointName sourceVip", switch: "enableDSR forwardHealthCheckVip" },
    },
};

const owners = {
    apiVersion: "the format that we write",
    kind: "the format that we write",
    mode: "kubeProxy.mode",
    clusterCIDR: "podCidr",
    hostnameOverride: "each node's name",
    "clientConnection.kubeconfig": "the pod's files",
    "conntrack.maxPerCore": "kubeProxy.conntrackMaxPerCore",
};

type Fields = Record<string, unknown>;

function checkNumbers(mode: string, fields: Fields, report: FieldReport): void {
    const ranges: [string, number, number][] = [
        ["oomScoreAdj", -1000, 1000],
        [`${mode}.masqueradeBit`, 0, 31],
        ["conntrack.min", 0, 2 ** 31 - 1],
        ["clientConnection.burst", 0, 2 ** 31 - 1],
    ];
    for (const [field, least, most] of ranges) {
        const value = valueAt(fields, field);
        if (typeof value === "number" && (value < least || value > most)) {
            report.error(field, `must be from ${least} to ${most}.`);
        }
    }
    const period = (field: string) => parseDuration(valueAt(fields, field)) ?? 0;
    const timeouts = Object.keys(mapOf(fields.conntrack)).map((key) => `conntrack.${key}`);
    const [longest, shortest] = [`${mode}.syncPeriod`, `${mode}.minSyncPeriod`];
    for (const field of ["configSyncPeriod", longest, shortest, ...timeouts.filter((it) => it.endsWith("Timeout"))]) {
        if (period(field) < 0) report.error(field, "must not be negative.");
    }
    // kube-proxy takes a period of 0 for its default.
    if ((period(shortest) || 1) > (period(longest) || 30)) {
        report.error(shortest, "must not be longer than syncPeriod. They are 1s and 30s unless you set them.");
    }
}

function checkAddresses(fields: Fields, report: FieldReport): void {
    for (const field of ["healthzBindAddress", "metricsBindAddress"]) {
        const { host, port = 1 } = splitHostPort(textOf(fields[field]));
        if (fields[field] && (!isIP(host) || port < 1 || port > 65535)) {
            report.error(field, "must be an IP address with an optional port, such as 0.0.0.0:10249.");
        }
    }
    const ranges = listOf(fields.nodePortAddresses).map(textOf);
    if (ranges.join() !== "primary" && !ranges.every(enclosingCidr)) {
        report.error("nodePortAddresses", 'must be a list of ranges, or of the one word "primary".');
    }
    report.choose(
        "detectLocalMode",
        fields.detectLocalMode,
        "ClusterCIDR NodeCIDR BridgeInterface InterfaceNamePrefix",
    );
    const needed = { BridgeInterface: "bridgeInterface", InterfaceNamePrefix: "interfaceNamePrefix" };
    for (const [mode, field] of Object.entries(needed)) {
        if (fields.detectLocalMode === mode && !mapOf(fields.detectLocal)[field]) {
            report.error("detectLocalMode", `needs detectLocal.${field}. Add it.`);
        }
    }
}

export function checkKubeProxyConfig(settings: Settings, findings: Findings): void {
    const { kubeProxy, kubernetesVersion: version } = settings;
    if (kubeProxy.extraConfig === undefined || !kubeProxy.enabled) return;
    const path = "kubeProxy.extraConfig";
    const { map: fields, fault } = readKubernetesMap(kubeProxy.extraConfig);
    if (fault) return void findings.errors.push({ path, message: asSentence(fault) });
    const report = new FieldReport(path, findings);

    const ours = kubeProxyConfiguration({ ...settings, kubeProxy: { ...kubeProxy, extraConfig: undefined } });
    const theirs = kubeProxyConfiguration(settings);
    for (const [field, owner] of Object.entries(owners)) {
        if ((valueAt(theirs, field) ?? "") !== (valueAt(ours, field) ?? "")) {
            report.error(field, `has to agree with ${owner}. Leave it out.`);
        }
    }
    checkFields(fields, kubeProxyFields, { name: "kube-proxy", version, ifUnknown: "ignores it" }, report);
    checkNumbers(kubeProxy.mode, fields, report);
    checkAddresses(fields, report);
    report.choose("logging.format", valueAt(fields, "logging.format"), "text json");
    for (const section of ["iptables", "nftables", "ipvs", "winkernel"]) {
        if (section === kubeProxy.mode || !fields[section]) continue;
        report.warn(section, `has no effect, because kubeProxy.mode is "${kubeProxy.mode}". Remove it.`);
    }
    const judge = gateJudge("kube-proxy", version);
    for (const [gate, on] of Object.entries(mapOf(fields.featureGates))) {
        const [verdict, field] = [judge(gate, on === true), below("featureGates", gate)];
        if (verdict && "error" in verdict) report.error(field, verdict.error);
        else if (verdict) report.warn(field, verdict.warning);
    }
}
