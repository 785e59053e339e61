import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { before, describe, it } from "node:test";
import { Project, refused, succeeded } from "../support/command";
import { contentsOf, modeOf, scratchFolder } from "../support/folders";
import { skipWithout } from "../support/tools";

describe("up, preview and destroy", { skip: skipWithout("pulumi"), concurrency: 2 }, () => {
    const base = new Project();
    let first;
    before(async () => {
        base.describe({ ignoreX509CnCheck: true });
        first = succeeded(await base.up());
    });

    it("shows progress, warns once, and ends with the kubeconfig and the next step", () => {
        assert.match(first.stderr, /\+ cluster \(cluster-bootstrap:index:ClusterBootstrap\)/);
        assert.equal((first.stderr + first.stdout).match(/warning: .*ignoreX509CnCheck/g).length, 1);
        assert.match(first.stderr, /Made a passphrase .*\.cluster-bootstrap\/passphrase/);
        assert.match(first.stdout, /Kubeconfig: assets\/auth\/kubeconfig\n[^]*Next:[^]*nodes\/cp-1\/install.sh/);
        assert.match(base.read("assets/auth/kubeconfig"), /server: "?https:\/\/api.example.com:6443/);
    });

    it("keeps every file private, and no key in the state or its output", () => {
        for (const file of Object.keys(contentsOf(base.dir)).filter((file) => file !== "cluster.yaml")) {
            assert.equal(modeOf(base.at(file)), file.endsWith("install.sh") ? 0o700 : 0o600, file);
            if (file.includes("/")) assert.equal(modeOf(path.dirname(base.at(file))), 0o700, file);
        }
        const visible = Object.values(contentsOf(base.at(".cluster-bootstrap"))).join() + first.stdout + first.stderr;
        assert.ok(!visible.includes("PRIVATE KEY"));
        assert.ok(!visible.includes(base.read("assets/tls/ca.key").split("\n")[1]));
        assert.ok(!visible.includes(/client-key-data: "?(.{60})/.exec(base.read("assets/auth/kubeconfig"))[1]));
    });

    it("changes nothing the second time, from elsewhere, with the state moved to an odd path", async () => {
        const project = base.copy();
        const state = path.join(scratchFolder(), "a b%20?c#d");
        fs.renameSync(project.at(".cluster-bootstrap"), state);
        const args = ["up", project.at("cluster.yaml"), "-y", "--state", state, "--asset-dir", project.at("assets")];
        assert.match(
            succeeded(await project.run(args, { cwd: scratchFolder() })).stdout,
            /^Resources: \d+ unchanged\./,
        );
        assert.deepEqual(project.assets(), base.assets());
    });

    it("writes the same assets into the input's assetDir", async () => {
        const project = base.copy();
        project.describe({ ignoreX509CnCheck: true, assetDir: "out" });
        succeeded(await project.up());
        assert.deepEqual(contentsOf(project.at("out")), base.assets());
    });

    it("writes nothing for bad input, in a preview, without a terminal or after a no", async () => {
        const project = new Project();
        refused(await project.run(["up", "cluster.yaml"]), /no terminal. Add --yes/);
        assert.match(succeeded(await project.run(["preview", "cluster.yaml"])).stdout, /Resources: \d+ to create\./);
        refused(await project.run(["up", "cluster.yaml"], { answer: "n" }), /to create[^]*Cancelled/);
        project.describe({ podCidr: "none" });
        refused(await project.up(), /podCidr/);
        assert.deepEqual(fs.readdirSync(project.dir), ["cluster.yaml"]);
    });

    it("previews a change without a secret, and makes it after a yes", async () => {
        const project = base.copy();
        project.describe({ apiServersExternal: ["new.example.org"], networkMtu: 1400 });
        const before = contentsOf(project.dir);
        const { stdout } = succeeded(await project.run(["preview", "cluster.yaml", "--diff"]));
        assert.match(stdout, /new.example.org/);
        assert.doesNotMatch(stdout, /PRIVATE KEY/);
        assert.deepEqual(contentsOf(project.dir), before);
        const machines = /Machines whose files change:\s+cp-1, cp-2, cp-3: restarts /;
        assert.match(stdout, machines);
        const [asked, done] = succeeded(await project.run(["up", "cluster.yaml"], { answer: "y" })).stdout.split(
            "[y/N]",
        );
        assert.match(asked, /to update/);
        assert.match(asked, machines);
        assert.match(done, /updated/);
        assert.match(project.read("assets/auth/kubeconfig"), /new.example.org/);
        assert.equal(project.read("assets/tls/ca.key"), base.read("assets/tls/ca.key"));
    });

    it("refuses another cluster, another issuer and an impossible change, before anything changes", async () => {
        const project = base.copy();
        for (const [change, reason] of [
            [{ clusterName: "other" }, /holds the keys of the cluster "test", not "other"/],
            [{ pki: { issuer: "tls" } }, /pki.issuer/],
            [{ serviceCidr: "10.9.0.0/24" }, /serviceCidr/],
            [{ pki: { rotation: { clusterCa: { generation: 2, phase: "drop" } } } }, /pki.rotation.clusterCa/],
        ]) {
            project.describe(change);
            const before = contentsOf(project.dir);
            refused(await project.up(), reason);
            assert.deepEqual(contentsOf(project.dir), before);
        }
    });

    it("stores no passphrase that the user gave, and leaves another state's assets alone", async () => {
        const other = new Project();
        const env = { PULUMI_CONFIG_PASSPHRASE: "correct horse" };
        succeeded(await other.up({ env }));
        assert.ok(!fs.existsSync(other.at(".cluster-bootstrap/passphrase")));
        const victim = base.copy();
        for (const command of ["up", "destroy"]) {
            const result = await other.run([command, "cluster.yaml", "-y", "--asset-dir", victim.at("assets")], {
                env,
            });
            refused(result, /another cluster/);
        }
        assert.deepEqual(victim.assets(), base.assets());
    });

    it("destroys only after asking, and only its own files", async () => {
        const project = new Project();
        succeeded(await project.up());
        const mine = { ".cluster-bootstrap/mine": "a", "assets/tls/mine": "b" };
        for (const [file, text] of Object.entries(mine)) fs.writeFileSync(project.at(file), text);
        const before = contentsOf(project.dir);
        refused(await project.run(["destroy"]), /no terminal/);
        refused(await project.run(["destroy"], { answer: "" }), /deletes the CAs[^]*Cancelled/);
        assert.deepEqual(contentsOf(project.dir), before);

        assert.match(succeeded(await project.run(["destroy"], { answer: "yes" })).stdout, /\d+ deleted/);
        assert.deepEqual(contentsOf(project.dir), { ...mine, "cluster.yaml": before["cluster.yaml"] });
        refused(await project.run(["destroy", "--yes"]), /There is no state/);
    });
});
