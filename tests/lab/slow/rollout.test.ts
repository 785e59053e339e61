import assert from "node:assert/strict";
import fs from "node:fs";
import { it } from "node:test";
import type { ClusterDescription } from "../../../core/settings";
import { officialPlugin, repository, TestStack } from "../../support/engine";
import { tool } from "../../support/tools";
import { checkWorkload, merge, skipWithoutLab, succeeded, withLab } from "../harness";

const program = `
    const cluster = new library.ClusterBootstrap("lab", input.cluster);
    const rollout = new library.ClusterRollout("lab", { cluster, ssh: input.ssh, updatePools: true });
    new library.ClusterAddons("lab", { cluster }, { dependsOn: rollout });`;

const skip = skipWithoutLab("ssh", "sshd");

it("one `pulumi up` makes a cluster of bare machines, and the next ones change it", { skip }, async (t) => {
    const plugin = (name: string) => [name, officialPlugin(name) ?? `${repository}/tests/stand-ins/${name}`];
    const stack = await TestStack.create({
        program,
        providers: Object.fromEntries(["command", "kubernetes"].map(plugin)),
    });
    t.after(() => stack.remove());

    await withLab(async (lab) => {
        const pki = { issuer: "builtin", protect: false } as const;
        const description = lab.describe(["c1"], ["w1"], { assetDir: lab.assetDir, pki, pools: { spot: {} } });
        const key = `${stack.folder}/key`;
        await lab.runInHub([tool("ssh-keygen"), "-q", "-ted25519", "-N", "", "-f", key]);
        await Promise.all([lab.addNodes(["c1", "w1"]), lab.expect(description)]);
        for (const node of lab.nodes) {
            await node.loadImages();
            await node.startSsh(fs.readFileSync(`${key}.pub`, "utf8"));
        }

        const pulumi = async (...args: string[]) => {
            const options = { cwd: stack.folder, env: stack.env as Record<string, string> };
            const flags = ["--yes", "--skip-preview", "--non-interactive"];
            return succeeded(`pulumi ${args[0]}`, await lab.attemptInHub([tool("pulumi"), ...args, ...flags], options));
        };
        const up = (cluster: ClusterDescription, ...flags: string[]) => {
            stack.write("input.json", JSON.stringify({ cluster, ssh: { privateKey: fs.readFileSync(key, "utf8") } }));
            return pulumi("up", ...flags);
        };

        await up(description);
        await lab.waitForNodes(["c1", "w1"]);
        await checkWorkload(lab, "c1", "w1");

        // The pool had no member so far. This one has no SSH.
        const member = await lab.addNode("spot-a");
        await member.loadImages();
        await lab.install(["spot-a"], { pool: "spot" });
        await lab.waitForNodes(["c1", "w1", "spot-a"]);
        await up(description, "--expect-no-changes");

        const served = () => lab.node("c1").run("cat /etc/kubernetes/pki/apiserver-c1.crt");
        const before = await served();
        const own = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: own}\ndata: {from: pulumi}";
        const reported = () =>
            lab.kubectl(["get", "node", "spot-a", "-ojsonpath={.metadata.annotations.cluster-bootstrap/files}"]);
        const booted = await reported();
        const kubelet = { extraConfig: `${description.kubelet?.extraConfig ?? ""}\nmaxPods: 77` };
        await up(merge(description, { pki: { renewTrigger: "1" }, extraManifests: { own }, kubelet }));
        assert.notEqual(await reported(), booted);
        assert.equal(await reported(), /^DIGEST=(\w+)$/m.exec(lab.asset("pools/spot/install.sh"))?.[1]);
        await lab.kubectl(["wait", "node/spot-a", "--for=jsonpath={.status.capacity.pods}=77", "--timeout=60s"]);
        const left = ["get", "jobs,secrets", "-nkube-system", "-lcluster-bootstrap/pool-update", "-oname"];
        assert.equal(await lab.kubectl(left), "");
        assert.notEqual(await served(), before);
        assert.equal(await lab.kubectl(["get", "configmap", "own", "-ojsonpath={.data.from}"]), "pulumi");

        for (const node of lab.nodes) await node.powerOff();
        await pulumi("destroy");
        assert.deepEqual(stack.resources(), []);
    });
});
