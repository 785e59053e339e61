import * as pulumi from "@pulumi/pulumi";
import { ClusterBootstrap } from "cluster-bootstrap";

const config = new pulumi.Config();

const cluster = new ClusterBootstrap("shared", {
    clusterName: "shared",
    apiServers: ["api.shared.example.com"],
    kubernetesVersion: "1.36.2",
    cniVersion: "3.32.4",
    serviceCidr: "10.96.0.0/16",
    enableAggregation: true,
    pki: { issuer: "builtin" },
    etcd: {
        endpoints: [1, 2, 3].map((member) => `https://etcd-${member}.example.com:2379`),
        prefix: "/shared",
        credentials: {
            caCert: config.require("etcdCaCert"),
            clientCert: config.require("etcdClientCert"),
            clientKey: config.requireSecret("etcdClientKey"),
        },
    },
    // With no etcd member on them, the controllers need no quorum, so two are enough.
    nodes: {
        "cp-1": { role: "controller", address: "192.0.2.11" },
        "cp-2": { role: "controller", address: "192.0.2.12" },
    },
    pools: { general: {} },
    assetDir: "assets",
});

export const kubeconfig = cluster.kubeconfig;
