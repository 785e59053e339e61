import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { describe } from "node:test";
import { scriptIn } from "../../support/rendered";
import { servePackages, skipWithoutLab, succeeded, until } from "../harness";
import { sharedCluster } from "../mistakes/cluster";
import { apiIsReady, assertRefused, filesOf, pki } from "../mistakes/support";
import { checkPair, describePair, pair } from "./pair";

/** Only the seed on its disk counts: no metadata service is asked, and network, disk and locale are left alone. */
const localOnly = `datasource_list: [NoCloud]
network: { config: disabled }
growpart: { mode: "off" }
resize_rootfs: false
locale: false
manage_etc_hosts: true
`;
const hostsEntries = [{ ip: "192.0.2.7", names: ["registry.lab.invalid"] }];

const seed = "/var/lib/cloud/seed/nocloud";

async function reboot(node) {
    await node.powerOff();
    await node.powerOn();
    assert.match(await node.run("cloud-init status --wait"), /status: done/);
}

describe("machines under the real cloud-init", { skip: skipWithoutLab("gpg") }, () => {
    const cluster = sharedCluster();
    const { node, script, step } = cluster;

    step("boot from their user data", async () => {
        const { lab } = cluster;
        const nodes = await lab.addNodes(pair);
        const packages = await servePackages(lab);
        cluster.description = describePair(lab, { host: { hostsEntries }, pools: { spot: {} } });
        await cluster.change({ bootFiles: { gzip: true } });
        await Promise.all(
            nodes.map(async (node) => {
                await node.write("/etc/cloud/cloud.cfg.d/99-lab.cfg", localOnly, "644");
                await node.write("/etc/apt/trusted.gpg.d/lab.asc", packages.signingKey, "644");
                await node.write("/etc/apt/sources.list", `deb ${packages.url} /\n`, "644");
                await node.run("apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y cloud-init");
                await node.write(`${seed}/meta-data`, `instance-id: ${node.name}\nlocal-hostname: ${node.name}\n`);
                await node.write(`${seed}/user-data`, lab.asset(`nodes/${node.name}/cloud-init.yaml`));
                await node.loadImages();
                await reboot(node);
            }),
        );
        await checkPair(lab);
    });

    step("restart nothing for the script of the same files", async () => {
        const daemons = () =>
            Promise.all(pair.map((name) => node(name).run("pgrep -x 'kubelet|containerd|kube-apiserver'")));
        const earlier = await daemons();
        await cluster.lab.install(pair);
        assert.deepEqual(await daemons(), earlier);
    });

    step("keep their hosts entries, though cloud-init writes the file anew at each boot", async () => {
        await node("w1").run("echo '192.0.2.8 by-hand' >>/etc/hosts");
        await reboot(node("w1"));
        assert.deepEqual((await node("w1").run("cat /etc/hosts")).match(/^192\.0\.2\..*/gm), [
            "192.0.2.7 registry.lab.invalid",
        ]);
    });

    step("refuse the script of phase sign after a rotation, so that what was revoked stays so", async () => {
        const { lab } = cluster;
        const admin = path.join(lab.folder, "old-admin.pem");
        writeFileSync(admin, lab.asset("tls/admin.crt") + lab.asset("tls/admin.key"));
        const [, token] = / token: (\S+)/.exec(scriptIn(lab.asset("pools/spot/install.sh")));
        const ask = (...credentials) =>
            lab.runInHub(["curl", "-sko/dev/null", "-w%{http_code}", ...credentials, `${lab.server}/api`]);
        const answers = async () =>
            `${await ask("--cert", admin)} ${await ask("-H", `Authorization: Bearer ${token}`)}`;
        const phase = async (phase, more = {}) => {
            await cluster.change({ pki: { rotation: { clusterCa: { generation: 2, phase } } }, ...more });
            await cluster.roll("c1");
            return script("c1");
        };
        // The worker sleeps through it.
        await node("w1").powerOff();
        await lab.kubectl(["delete", "node/w1"]);
        await phase("trust");
        const signing = await phase("sign");
        assert.equal(await answers(), "200 200");
        await phase("drop", { pools: { spot: { tokenGeneration: 2 } } });
        await until("both to be revoked", async () => (await answers()) === "401 401", { seconds: 30 });

        await assertRefused(node("c1"), signing, /These files are older/);
        assert.equal(await answers(), "401 401");
    });

    step("ignore the first day's user data when cloud-init runs again", async () => {
        const c1 = node("c1");
        const before = await filesOf(c1);
        await c1.write(`${seed}/meta-data`, "instance-id: another\nlocal-hostname: c1\n");
        await reboot(c1);
        await c1.run("test -s /var/lib/cluster-bootstrap/boot.sh -a -d /var/lib/cloud/instances/another");
        assert.equal(await filesOf(c1), before);
        assert.equal((await c1.read(`${pki}/ca.crt`)).toString(), cluster.lab.asset("tls/ca.crt"));
        await until("its API server", () => apiIsReady(cluster.lab, c1));
    });

    step("tell a worker that slept through the rotation how to come back, which it then can", async () => {
        const w1 = node("w1");
        await w1.powerOn();
        await w1.run("cloud-init status --wait");
        await until("its balancer", () => w1.run("pgrep -x haproxy"));
        await assertRefused(w1, script("w1"), /run install.sh --reset, delete its Node, and run install.sh again/);
        succeeded("--reset", await w1.install(script("w1"), ["--reset"]));
        await cluster.roll("w1");
        await checkPair(cluster.lab);
    });
});
