import type { ClusterDescription } from "../../core/settings/types";

/** The variables of Lokomotive's module, and the arguments that they are. */
export const moduleVariables: Record<string, keyof ClusterDescription> = {
    cluster_name: "clusterName",
    api_servers: "apiServers",
    api_servers_external: "apiServersExternal",
    api_servers_ips: "apiServersIps",
    etcd_servers: "etcdServers",
    etcd_endpoints: "etcdEndpoints",
    asset_dir: "assetDir",
    cloud_provider: "cloudProvider",
    network_mtu: "networkMtu",
    network_encapsulation: "networkEncapsulation",
    network_ip_autodetection_method: "networkIpAutodetectionMethod",
    pod_cidr: "podCidr",
    service_cidr: "serviceCidr",
    cluster_domain_suffix: "clusterDomainSuffix",
    container_arch: "containerArch",
    container_images: "containerImages",
    enable_reporting: "enableReporting",
    trusted_certs_dir: "trustedCertsDir",
    certs_validity_period_hours: "certsValidityPeriodHours",
    enable_aggregation: "enableAggregation",
    external_apiserver_port: "externalApiserverPort",
    disable_self_hosted_kubelet: "disableSelfHostedKubelet",
    kube_apiserver_extra_flags: "kubeApiserverExtraFlags",
    ignore_x509_cn_check: "ignoreX509CnCheck",
    blocked_metadata_cidrs: "blockedMetadataCidrs",
    bootstrap_tokens: "bootstrapTokens",
    enable_tls_bootstrap: "enableTlsBootstrap",
    failsafe_inbound_host_ports: "failsafeInboundHostPorts",
    encrypt_pod_traffic: "encryptPodTraffic",
};

/** Variables of Typhoon's module and of later Lokomotive releases that we have no argument for, with the remedy. */
export const unusedVariables: Record<string, string> = {
    daemonset_tolerations: "The network plugin and kube-proxy tolerate every taint.",
    enable_node_local_dns: "Add NodeLocal DNSCache through extraManifests.",
    node_local_dns_ip: "Add NodeLocal DNSCache through extraManifests.",
    controller_count: "Controllers come from nodes or etcdServers.",
};

export const terraformVariables = [
    ...Object.keys(moduleVariables),
    ...Object.keys(unusedVariables),
    "networking",
    "components",
    "service_account_issuer",
    "conntrack_max_per_core",
];
