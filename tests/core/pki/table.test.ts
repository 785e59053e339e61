import assert from "node:assert/strict";
import { test } from "node:test";
import { certificateTable } from "../../../core/pki/table";
import { dualStack, externalEtcd, minimal, settingsOf, standard } from "../../support/clusters";

const tableOf = (changes = {}, base = standard) => certificateTable(settingsOf(changes, base));
const rowOf = (table, name) => table.find((row) => row.name === name);

test("each job has an identity of its own, and only break-glass is in system:masters", () => {
    const table = tableOf({ enableAggregation: true, enableTlsBootstrap: false, pools: {} });
    assert.equal(new Set(table.map(({ commonName }) => commonName)).size, table.length);
    assert.deepEqual(
        table.filter((row) => row.organization === "system:masters").map((row) => row.name),
        ["break-glass"],
    );
    assert.deepEqual(rowOf(table, "apiserver-cp-1").usages, ["server"]);
    assert.deepEqual(rowOf(table, "etcd-client").usages, ["client"]);
    assert.equal(rowOf(table, "kubelet-client").organization, undefined);
});

test("an API server is named by every endpoint and its own addresses, each as its kind", () => {
    const names = { apiServers: ["api.example.com", "10.0.1.5"], apiServersExternal: ["k8s.example.org"] };
    const table = tableOf({ ...names, apiServersIps: ["203.0.113.10"], clusterDomainSuffix: "corp.test" }, dualStack);
    const { dnsNames, ipAddresses } = rowOf(table, "apiserver-cp-1");
    const inCluster = [
        "kubernetes",
        "kubernetes.default",
        "kubernetes.default.svc",
        "kubernetes.default.svc.corp.test",
    ];
    assert.deepEqual(dnsNames, ["api.example.com", "cp-1", "k8s.example.org", ...inCluster, "localhost"]);
    assert.deepEqual(ipAddresses, [
        "10.0.1.11",
        "10.0.1.5",
        "10.3.0.1",
        "127.0.0.1",
        "203.0.113.10",
        "::1",
        "fd00:1::11",
    ]);
});

test("an etcd member's certificates name no other member", () => {
    assert.deepEqual(rowOf(tableOf(), "etcd-peer-cp-2").ipAddresses, ["10.0.1.12"]);
    assert.ok(rowOf(tableOf({}, minimal), "etcd-server-controller-1").dnsNames.includes("etcd-1.example.com"));
});

test("workers have rows only without TLS bootstrap", () => {
    assert.equal(rowOf(tableOf(), "node-worker-1"), undefined);
    assert.equal(
        rowOf(tableOf({ enableTlsBootstrap: false, pools: {} }), "node-worker-1").commonName,
        "system:node:worker-1",
    );
});

test("an external etcd needs a client certificate at most", () => {
    const etcdRows = (table) => table.filter(({ authority }) => authority === "etcdCa").map(({ name }) => name);
    const credentials = { caFile: "/etc/etcd/ca.crt", certFile: "/etc/etcd/a.crt", keyFile: "/etc/etcd/a.key" };
    assert.deepEqual(etcdRows(tableOf({}, externalEtcd)), ["etcd-client"]);
    assert.deepEqual(etcdRows(tableOf({ etcd: { ...externalEtcd.etcd, credentials } })), []);
});
