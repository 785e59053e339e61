// A renewal restarts none of the control plane. So the first leaves are left to expire, and each use of one is tried.
import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import path from "node:path";
import { describe } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { checkWorkload, hubAddress, skipWithoutLab, until } from "../harness";
import { sharedCluster } from "../mistakes/cluster";
import { renderExpiring } from "../mistakes/past";
import { apiIsReady, processesOf } from "../mistakes/support";

/** Prints the serial number of each client's certificate. */
const extensionServer = `const pem = (name) => require("fs").readFileSync(process.argv[1] + name);
require("tls").createServer({ cert: pem(".crt"), key: pem(".key"), requestCert: true, rejectUnauthorized: false }, (socket) => {
    console.log(socket.getPeerCertificate().serialNumber);
    socket.destroy();
}).listen(9443, "${hubAddress}");`;

describe("after a renewal, once the old leaves have expired", { skip: skipWithoutLab() }, () => {
    const cluster = sharedCluster();
    const { node, step } = cluster;
    const controllers = ["c1", "c2"];
    const controlPlane = (name) => processesOf(node(name), "etcd|kube-(api|sch|con).*");

    step("the control plane still runs in its first processes", async () => {
        const { lab } = cluster;
        cluster.description = lab.describe(controllers, [], { enableAggregation: true, certsValidityPeriodHours: 1 });
        // client-go looks at its files every five minutes.
        await Promise.all([lab.addNodes(controllers), renderExpiring(lab, cluster.description, 400)]);
        const expiry = Date.parse(new X509Certificate(lab.asset("tls/scheduler.crt")).validTo);
        await lab.install(controllers);
        const first = await Promise.all(controllers.map(controlPlane));
        await cluster.change({ pki: { renewTrigger: "1" } });
        await cluster.roll(...controllers);
        assert.ok(expiry - Date.now() > 300_000, "the renewal came in time");
        await sleep(expiry - Date.now() + 20_000);
        assert.deepEqual(await Promise.all(controllers.map(controlPlane)), first);
    });

    step("the controller manager and the scheduler place pods, and the API server reaches kubelets", () =>
        checkWorkload(cluster.lab, "c1", "c2"),
    );

    step("the API server shows its new leaf to an extension server", async () => {
        const { lab } = cluster;
        const log = lab.serve("extension", [
            process.execPath,
            "-e",
            extensionServer,
            path.join(lab.assetDir, "tls/admin"),
        ]);
        const service = { name: "extension", namespace: "default" };
        const served = { group: "lab.invalid", version: "v1", groupPriorityMinimum: 1, versionPriority: 1 };
        await lab.apply(
            {
                apiVersion: "v1",
                kind: "Service",
                metadata: service,
                spec: { type: "ExternalName", externalName: hubAddress },
            },
            {
                apiVersion: "apiregistration.k8s.io/v1",
                kind: "APIService",
                metadata: { name: "v1.lab.invalid" },
                spec: { ...served, insecureSkipTLSVerify: true, service: { ...service, port: 9443 } },
            },
        );
        const [shown] = (await until("a connection", () => readFileSync(log, "utf8"))).split("\n");
        assert.equal(shown, new X509Certificate(lab.asset("tls/front-proxy-client.crt")).serialNumber);
    });

    step("etcd and the API server make new connections to a member that has restarted", async () => {
        const [other, own] = [await controlPlane("c1"), await controlPlane("c2")];
        await node("c2").run(`kill ${own.etcd}`);
        await until("another etcd", async () => ![own.etcd, undefined].includes((await controlPlane("c2")).etcd));
        for (const name of controllers) await until(`${name}'s API server`, () => apiIsReady(cluster.lab, node(name)));
        assert.equal((await controlPlane("c1")).etcd, other.etcd);
        assert.equal((await controlPlane("c2"))["kube-apiserver"], own["kube-apiserver"]);
    });
});
