// Machines other than Debian 12 with IPv4, from `init` on.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { hostPort } from "../../../core/topology";
import { checkWorkload, type Lab, networks, serveMirror, servePackages, skipWithoutLab } from "../harness";
import { until, webPod, withLab } from "../harness";
import { memberNames } from "../mistakes/support";
import { Operator, skipWithoutOperator } from "../operator";
import { planOf } from "../planned";
import { pair } from "./pair";

const host = { startupTimeoutSeconds: 100 };

async function found(operator: Operator, names: string[]): Promise<void> {
    const { lab } = operator;
    const { nodes } = await operator.init(names);
    for (const name of names) assert.equal(nodes[name].address, lab.addresses(name).join());
    await operator.run("apply", "cluster.yaml", "--yes");
    for (const name of names) {
        const own = await operator.kubectl(
            "get",
            `node/${name}`,
            "-ojsonpath={..addresses[?(@.type=='InternalIP')].address}",
        );
        assert.equal(own, lab.addresses(name).join(" "));
    }
    await checkWorkload(lab, "w1", "c1");
    await operator.run("verify");
    await operator.run("status");
    assert.deepEqual((await planOf(operator)).stages, []);
}

/** A pod on w1 reaches one on c1, and its Service, in each family. So does the hub, through w1's node port. */
async function checkEachFamily(lab: Lab): Promise<void> {
    const ports = [{ port: 80, targetPort: 8080, nodePort: 30080 }];
    await lab.apply(webPod("default", "near", { nodeName: "w1" }), webPod("default", "far", { nodeName: "c1" }), {
        apiVersion: "v1",
        kind: "Service",
        metadata: { name: "far" },
        spec: { type: "NodePort", ipFamilyPolicy: "PreferDualStack", selector: { app: "far" }, ports },
    });
    await lab.kubectl(["wait", "--for=condition=Ready", "pod/near", "pod/far", "--timeout=60s"]);
    const list = async (target: string, field: string) =>
        (await lab.kubectl(["get", target, `-ojsonpath={${field}}`])).split(" ");
    const [pod, service] = [
        await list("pod/far", ".status.podIPs[*].ip"),
        await list("service/far", ".spec.clusterIPs[*]"),
    ];
    const answers = (what: string, ask: () => Promise<string>) =>
        until(what, async () => (await ask()) === "far", { seconds: 20 });
    for (const [at, family] of lab.system.families.entries()) {
        for (const target of [hostPort(pod[at], 8080), hostPort(service[at], 80)]) {
            assert.equal(target.startsWith("["), family === 6);
            await answers(target, () =>
                lab.kubectl(["exec", "near", "--", "timeout", "3", "wget", "-qO-", `http://${target}`]),
            );
        }
        const nodePort = hostPort(lab.addresses("w1")[at], 30080);
        await answers(nodePort, () => lab.runInHub(["curl", "-gsSm3", `http://${nodePort}`]));
    }
}

describe("machines", { skip: skipWithoutOperator() }, () => {
    it("with IPv6 alone download their kubelet, form a cluster, and let a controller go", () =>
        withLab(
            async (lab) => {
                const names = ["c1", "c2", "c3", "w1"];
                const mirror = await serveMirror(lab, undefined, networks[6].hubAddress);
                const operator = await Operator.create(lab, names, {
                    host,
                    install: { kubernetes: "binaries", mirror: mirror.url },
                });
                await found(operator, names);
                await checkEachFamily(lab);
                for (const node of lab.nodes) assert.equal(await node.run("ip -4 -o address show scope global"), "");
                assert.deepEqual(await memberNames(lab.node("c1")), ["c1", "c2", "c3"]);
                await operator.run("reset", "c3", "--yes");
                assert.deepEqual(await memberNames(lab.node("c1")), ["c1", "c2"]);
            },
            { families: [6] },
        ));

    const skip = skipWithoutLab("machine@13", "gpg");
    it("with Debian 13 and both families get containerd from apt, and come back from a power cut", { skip }, () =>
        withLab(
            async (lab) => {
                const [mirror, { url, signingKey }] = [await serveMirror(lab), await servePackages(lab)];
                const install = {
                    kubernetes: "binaries",
                    runtime: "apt",
                    mirror: mirror.url,
                    repository: { url, signingKey },
                } as const;
                const changes = { host, install, kubeProxy: { mode: "nftables" as const } };
                const operator = await Operator.create(lab, pair, changes, { bare: true });
                for (const node of lab.nodes) {
                    // Like Calico's or Cilium's plugin, this one is in no package.
                    await node.write("/opt/cni/bin/own", "#!/bin/sh\nexec /opt/cni/bin/bridge\n", "755");
                    await node.run(
                        `sed -i 's/"type":"bridge"/"type":"own"/' /etc/cni/net.d/*; grep -q own /etc/cni/net.d/*`,
                    );
                }
                await found(operator, pair);
                const system = await lab.kubectl([
                    "get",
                    "node/w1",
                    "-ojsonpath={..osImage} {..containerRuntimeVersion}",
                ]);
                assert.match(system, /Debian GNU\/Linux 13 .*containerd:\/\/1\.7\./);

                await lab.node("w1").powerOff();
                await lab.node("w1").powerOn();
                await checkEachFamily(lab);
                await operator.kubectl("delete", "pod/near", "--now");
                await operator.run("reset", "w1", "--yes");
                await lab.node("w1").run("test ! -e /etc/kubernetes; ! nft list tables | grep kube-proxy");
            },
            { families: [4, 6], debian: "13" },
        ),
    );
});
