import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import fs from "node:fs";
import { after, before, describe, it } from "node:test";
import { eventually, loopbackCluster, run, startControlPlane, type ControlPlane } from "../../support/control-plane";
import { TestStack, tlsIssuerTools } from "../../support/engine";
import { skipWithout, tool } from "../../support/tools";

const program = `
    const { kubeconfig, kubeletKubeconfig, assets } = new library.ClusterBootstrap("test", input);
    module.exports = { kubeconfig, kubeletKubeconfig, assets };`;

const issuers = [
    { issuer: "builtin", keyAlgorithm: "ECDSA", tools: ["pulumi"] },
    { issuer: "tls", keyAlgorithm: "RSA", tools: tlsIssuerTools },
];

for (const { issuer, keyAlgorithm, tools } of issuers) {
    const skip = skipWithout("etcd", "kube-apiserver", "openssl", ...tools);
    describe(
        `a real control plane on the ${issuer} issuer's ${keyAlgorithm} keys, from the real engine`,
        { skip },
        () => {
            let stack: TestStack;
            let plane: ControlPlane;
            let outputs: { kubeconfig: string; kubeletKubeconfig: string; assets: Record<string, string> };
            const kubectl = (command: string, input = "") =>
                plane.kubectl(command.split(" "), { as: outputs.kubeconfig, input });

            before(async () => {
                stack = await TestStack.create({ program, tls: issuer === "tls" });
                await stack.up({ ...loopbackCluster, pki: { issuer, keyAlgorithm } });
                outputs = await stack.outputs();
                plane = await startControlPlane(outputs.assets);
            });
            after(async () => {
                await plane?.stop();
                stack?.remove();
            });

            it("serves kubectl with the exported kubeconfig, once its binding is applied", async () => {
                await assert.rejects(kubectl("get namespaces"), /forbidden/);
                await plane.apply("manifests/");
                assert.match(await eventually("the binding", () => kubectl("get namespaces")), /kube-system/);
            });

            it("gives a node its certificate for a bootstrap token", async () => {
                const keyFile = plane.path("node.key");
                const subject = ["-subj", "/O=system:nodes/CN=system:node:joiner"];
                const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", keyFile];
                const input = JSON.stringify({
                    apiVersion: "certificates.k8s.io/v1",
                    kind: "CertificateSigningRequest",
                    metadata: { name: "joiner" },
                    spec: {
                        request: btoa(await run(tool("openssl"), ["req", "-new", ...key, ...subject])),
                        signerName: "kubernetes.io/kube-apiserver-client-kubelet",
                        usages: ["digital signature", "client auth"],
                    },
                });
                const asToken = (...args: string[]) => plane.kubectl(args, { as: outputs.kubeletKubeconfig, input });
                await asToken("create", "--validate=false", "-f", "-");
                const issued = await eventually("the certificate", () =>
                    asToken("get", "csr/joiner", "-o", "jsonpath={.status.certificate}"),
                );
                const node = { cert: atob(issued), key: fs.readFileSync(keyFile, "utf8") };
                assert.ok(
                    new X509Certificate(node.cert).checkIssued(new X509Certificate(outputs.assets["tls/ca.crt"]!)),
                );
                const status = {
                    allocatable: { cpu: "4", memory: "8Gi", pods: "10" },
                    conditions: [{ type: "Ready", status: "True" }],
                };
                await plane.api("/api/v1/nodes", { metadata: { name: "joiner" }, status }, node);
            });

            it("makes a Deployment's pod and schedules it", async () => {
                await kubectl("create deployment web --image=example.com/web:1");
                const nodeOfPod = () => kubectl("get pods -l app=web -o jsonpath={.items[*].spec.nodeName}");
                assert.equal(await eventually("the pod's node", nodeOfPod), "joiner");
            });

            it("keeps a Secret unreadable in etcd, unlike a ConfigMap", async () => {
                await kubectl("create secret generic probe --from-literal=k=open-sesame");
                await kubectl("create configmap probe --from-literal=k=open-sesame");
                assert.match(await plane.etcdctl(["get", "/registry/configmaps/default/probe"]), /open-sesame/);
                const stored = await plane.etcdctl(["get", "/registry/secrets/default/probe"]);
                assert.match(stored, /k8s:enc:secretbox:/);
                assert.doesNotMatch(stored, /open-sesame/);
            });

            it("refuses a certificate from the wrong CA, at the API and at etcd", async () => {
                assert.equal((await plane.request("/api", plane.leaf("scheduler"))).status, 200);
                assert.equal((await plane.request("/api", plane.leaf("etcd-client"))).status, 401);
                await assert.rejects(plane.etcdctl(["get", "/", "--command-timeout=1s"], "break-glass"));
                assert.match(
                    plane.log("etcd"),
                    /rejected connection.*(unknown authority|didn't provide a certificate)/,
                );
            });
        },
    );
}
