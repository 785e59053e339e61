// The description of the cluster.
import * as pulumi from "@pulumi/pulumi";
import { ClusterBootstrap } from "cluster-bootstrap";
import { discovery, payloads } from "./buckets";
import { secretsKey, serviceAccountRole } from "./iam";
import { balancer, clusterName, region, vpcCidr } from "./network";

const config = new pulumi.Config();
const registry = config.require("registry");

// A machine's user data cannot depend on that machine, so the controllers' addresses are fixed. AWS names them by those.
const domain = region === "us-east-1" ? "ec2.internal" : `${region}.compute.internal`;
export const controllers = Object.fromEntries(
    ["10.0.1.10", "10.0.2.10", "10.0.3.10"].map((address) => [`ip-${address.replaceAll(".", "-")}.${domain}`, address]),
);

/** Bash that defines `metadata PATH`, which asks the machine's metadata service. */
const metadata = `metadata() {
    local url=http://169.254.169.254/latest token
    token=$(curl -sSf --noproxy '*' -X PUT -H 'X-aws-ec2-metadata-token-ttl-seconds: 60' $url/api/token)
    curl -sSf --noproxy '*' -H "X-aws-ec2-metadata-token: $token" "$url/meta-data/$1"
}`;

const kmsPlugin = {
    apiVersion: "v1",
    kind: "Pod",
    spec: {
        hostNetwork: true,
        containers: [
            {
                name: "plugin",
                image: `${registry}/aws-encryption-provider:${config.require("kmsPluginTag")}`,
                command: [
                    "/aws-encryption-provider",
                    pulumi.interpolate`--key=${secretsKey.arn}`,
                    `--region=${region}`,
                    "--listen=/run/kms/socket",
                    "--health-port=127.0.0.1:8083",
                    "--health-kms-version=v2",
                ],
                volumeMounts: [{ name: "socket", mountPath: "/run/kms" }],
            },
        ],
        volumes: [{ name: "socket", hostPath: { path: "/run/kms", type: "DirectoryOrCreate" } }],
    },
};

const volumeRights = "arn:aws:iam::aws:policy/service-role/AmazonEBSCSIDriverPolicyV2";

export const cluster = new ClusterBootstrap("cloud", {
    clusterName,
    kubernetesVersion: "1.36.2",
    pki: { issuer: "builtin" },
    apiServers: [balancer.dnsName],
    apiServer: {
        // Nodes dial the controllers themselves, so only people go through the load balancer.
        localProxyPort: 7443,
        serviceAccountIssuers: [discovery.url],
        publicDiscovery: true,
        kms: { name: "aws", endpoint: "unix:///run/kms/socket" },
    },
    staticPods: { kms: { roles: ["controller"], manifest: pulumi.jsonStringify(kmsPlugin) } },
    enableAggregation: true,

    cni: "cilium",
    cniVersion: "1.20.5",
    cniInstall: "helm",
    kubeProxy: { enabled: false },
    serviceCidr: "10.96.0.0/16",
    nodeCidrs: [vpcCidr],
    networkMtu: 0,
    // The metadata service hands out the user data, and with it the key to the payload.
    blockedMetadataCidrs: ["169.254.169.254/32"],

    cloudProvider: "external",
    kubelet: {
        providerIdCommand: `${metadata}
            zone=$(metadata placement/availability-zone)
            id=$(metadata instance-id)
            echo "aws:///$zone/$id"`,
        nodeNameCommand: `${metadata}
            metadata local-hostname`,
    },
    runtime: {
        registries: {
            [registry]: {
                username: config.require("registryUser"),
                password: config.requireSecret("registryPassword"),
            },
        },
    },
    // EC2 takes 16 KiB of user data.
    bootFiles: { payloadUrl: payloads.url, maxBytes: 16384 },

    nodes: Object.fromEntries(
        Object.entries(controllers).map(([name, address]) => [name, { role: "controller", address }]),
    ),
    pools: {
        general: { kubelet: { extraConfig: "maxPods: 200" } },
        gpu: {
            labels: { "example.com/accelerator": "nvidia" },
            taints: [{ key: "nvidia.com/gpu", effect: "NoSchedule" }],
            kubelet: { extraConfig: "maxPods: 30" },
            runtime: { handlers: { nvidia: { binary: "/usr/bin/nvidia-container-runtime" } } },
        },
    },

    charts: {
        cilium: {
            chart: "cilium",
            repository: "https://helm.cilium.io",
            values: JSON.stringify({ hubble: { enabled: true, relay: { enabled: true }, ui: { enabled: true } } }),
        },
        "cloud-controller": {
            chart: "aws-cloud-controller-manager",
            repository: "https://kubernetes.github.io/cloud-provider-aws",
            version: "0.0.11",
            values: JSON.stringify({
                image: { tag: "v1.36.1" },
                hostNetworking: true,
                // Cilium carries the pods' traffic, so the VPC needs no routes for it.
                args: ["--cloud-provider=aws", `--cluster-name=${clusterName}`, "--configure-cloud-routes=false"],
            }),
        },
        "ebs-csi": {
            chart: "aws-ebs-csi-driver",
            repository: "https://kubernetes-sigs.github.io/aws-ebs-csi-driver",
            version: "2.64.0",
            values: pulumi.jsonStringify({
                controller: { region, ...serviceAccountRole("ebs-csi-controller-sa", discovery.url, volumeRights) },
                node: { metadataSources: "kubernetes" },
            }),
        },
    },
});
