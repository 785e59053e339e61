// fixtures/format-1.tar.gz holds what commit 90b41d8 made in this lab: cluster.yaml, its state and asset folders, both
// nodes' records, and a backup with its key. Every key in it is a throw-away one, and the certificates last 50 years.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { after, before, describe, it } from "node:test";
import { parse } from "yaml";
import { tool } from "../support/tools";
import { underTraffic } from "./day-two/traffic";
import { Lab, merge, skipWithoutLab, succeeded, until } from "./harness";
import { run } from "./harness/process";
import { apiIsReady, assertRefused, filesOf } from "./mistakes/support";
import { checkPair, pair } from "./slow/pair";

describe("a cluster of format 1", { skip: skipWithoutLab("age") }, () => {
    let lab: Lab;
    let oldUserData;
    const oldScripts = {};
    const step = (name, work) => it(name, () => lab.logging(work));
    const pinned = (name) => path.join(lab.folder, name);
    const description = () => parse(readFileSync(lab.descriptionFile, "utf8"));
    const controlPlane = () => lab.node("c1").run("pgrep -x 'etcd|kube-apiserver'");
    const restore = (file, script = lab.asset("nodes/c1/install.sh")) =>
        lab.node("c1").install(script, ["--restore", file]);

    async function assertRestoreLeftNothing() {
        const left = "find /var/lib /etc/kubernetes/manifests -maxdepth 1 -name 'etcd-restore*'";
        assert.equal(await lab.node("c1").run(left), "");
    }

    before(async () => {
        lab = await Lab.create({ kubernetes: "1.34.3" });
        await run(["tar", "-C", lab.folder, "-xzf", path.join(__dirname, "fixtures/format-1.tar.gz")]);
        await Promise.all([lab.addNodes(pair), lab.expect(description())]);
    });
    after(() => lab.destroy());

    step("boots from its own files", async () => {
        await lab.install(pair);
        await lab.waitForNodes(pair);
        for (const name of pair) {
            const record = await lab.node(name).read("/var/lib/cluster-bootstrap/record");
            assert.deepEqual(record, readFileSync(pinned(`${name}.record`)));
        }
    });

    async function rollUnderTraffic(prefix) {
        const running = await controlPlane();
        const { failures, requests } = await underTraffic(lab, "w1", prefix, async () => {
            for (const name of pair) await lab.install([name]);
        });
        assert.deepEqual([failures, requests > 20, await controlPlane()], [[], true, running]);
    }

    step("moves on to today's files under traffic, with the same keys and the same control plane", async () => {
        const keys = () => readdirSync(pinned("assets/tls")).map((name) => lab.asset(`tls/${name}`));
        const earlier = keys();
        for (const name of pair) oldScripts[name] = lab.asset(`nodes/${name}/install.sh`);
        oldUserData = lab.asset("nodes/c1/cloud-init.yaml");
        await lab.up(description());
        assert.ok(keys().join() === earlier.join());
        await rollUnderTraffic("migration");
        await checkPair(lab);
        succeeded("status", await lab.cli(["status", lab.assetDir]));
    });

    step("renews its leaves with that control plane too", async () => {
        await lab.up(merge(description(), { pki: { renewTrigger: "1" } }));
        await rollUnderTraffic("renewal");
    });

    step("puts its files back at a boot in which its old user data overwrote them", async () => {
        const node = lab.node("c1");
        const before = await filesOf(node);
        for (const file of parse(oldUserData).write_files) await node.write(file.path, file.content, file.permissions);
        assert.notEqual(await filesOf(node), before);
        await node.powerOff();
        await node.powerOn();
        await until("its API server", () => apiIsReady(lab, node));
        assert.equal(await filesOf(node), before);
    });

    step("is not harmed by its old scripts", async () => {
        for (const name of pair) await assertRefused(lab.node(name), oldScripts[name], /format: 2 cannot become 1/);
    });

    step("refuses another cluster's backup, and keeps no copy of it", async () => {
        const plain = pinned("backup.tar");
        await run([tool("age"), "-d", "-i", pinned("backup.key"), "-o", plain, pinned("backup.tar.age")]);
        const node = lab.node("c1");
        await node.write("/root/backup.tar", readFileSync(plain));
        await node.run(`mkdir /root/other && cd /root/other && tar -xf ../backup.tar
            sed -i 's/serviceCidr=10/serviceCidr=11/' record && tar -cf ../other.tar *`);
        const { status, stdout } = await restore("/root/other.tar");
        assert.equal(status, 2, stdout);
        assert.match(stdout, /another service range/);
        await assertRestoreLeftNothing();
    });

    step("stops nothing when etcd's image lacks the program that restores", async () => {
        const running = await controlPlane();
        const script = lab.asset("nodes/c1/install.sh").replace("- etcdctl\n", "- etcdutl\n");
        const { status, stdout } = await restore("/root/backup.tar", script);
        assert.equal(status, 1, stdout);
        assert.match(stdout, /etcdutl.*executable file not found[^]*nothing was stopped/);
        assert.doesNotMatch(stdout, /Timed out/);
        assert.equal(await controlPlane(), running);
        await assertRestoreLeftNothing();
    });

    step("restores its backup, with an image that has no etcdutl", async () => {
        const secret = ["get", "secret/pinned", "--ignore-not-found", "-o=jsonpath={.data.from}"];
        assert.equal(await lab.kubectl(secret), "");
        succeeded("the restore", await restore("/root/backup.tar"));
        assert.equal(atob(await lab.kubectl(secret)), "the backup");
        await assertRestoreLeftNothing();
        await checkPair(lab);
    });
});
