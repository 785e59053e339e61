// One controller and one worker each. They also spread over the pinned versions and kube-proxy's modes.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { checkWorkload, skipWithoutLab, until, withLab } from "../harness";
import { bootPair, pair } from "./pair";

describe("variants", { skip: skipWithoutLab("kubelet@1.32", "kubelet@1.33", "etcd@3.4") }, () => {
    it("without TLS bootstrap or a local balancer, on 1.32 with etcd 3.4", () =>
        withLab(
            async (lab) => {
                await lab.addNodes(pair);
                await bootPair(lab, { enableTlsBootstrap: false, apiServer: undefined, etcd: { version: "3.4.16" } });
                const tokens = ["get", "secrets", "-A", "--field-selector=type=bootstrap.kubernetes.io/token"];
                assert.equal(await lab.kubectl([...tokens, "-o=name"]), "");
                assert.equal(await lab.kubectl(["get", "csr", "-o=name"]), "");
            },
            { kubernetes: "1.32.3" },
        ));

    it("the self-hosted kubelet takes over from the host's, again after a power cut", () =>
        withLab(async (lab) => {
            const nodes = await lab.addNodes(pair);
            await bootPair(lab, { disableSelfHostedKubelet: false });
            const inPod = (node) =>
                until(`the pod's kubelet to serve ${node.name}`, async () => {
                    const pid = /pid=(\d+)/.exec(await node.run("ss -Hltnp sport 10250"))?.[1];
                    return (await node.run(`cat /proc/${pid}/cgroup`)).includes("kubepods");
                });
            await Promise.all(nodes.map(inPod));
            await checkWorkload(lab, "w1", "c1");

            await nodes[1].powerOff();
            await nodes[1].powerOn();
            await inPod(nodes[1]);
            await checkWorkload(lab, "w1", "c1");
        }));

    it("with nftables and the cgroupfs driver, on 1.33", () =>
        withLab(
            async (lab) => {
                const [, worker] = await lab.addNodes(pair);
                await bootPair(lab, { kubeProxy: { mode: "nftables" }, runtime: { cgroupDriver: "cgroupfs" } });
                assert.match(await worker.run("nft list tables"), /table ip kube-proxy/);
            },
            { kubernetes: "1.33.4" },
        ));
});
