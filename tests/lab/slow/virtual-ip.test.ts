// Nodes that know the API by its virtual IP alone. One controller boots under the real cloud-init, from a payload.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { before, describe } from "node:test";
import { holdersOf, hubAddress, servePackages, succeeded, supplyKeepalived, until, virtualIp } from "../harness";
import { place } from "../harness/cache";
import { serveFolder } from "../harness/mirror";
import { sharedCluster } from "../mistakes/cluster";
import { Operator, skipWithoutOperator } from "../operator";

const controllers = ["c1", "c2", "c3"];
const machines = [...controllers, "w1"];
const unit = "cluster-bootstrap-keepalived";
const payloadPort = 8090;

/** Only the seed on its disk counts: no metadata service is asked, and network, disk and locale are left alone. */
const localOnly = `datasource_list: [NoCloud]
network: { config: disabled }
growpart: { mode: "off" }
resize_rootfs: false
locale: false
apt: { preserve_sources_list: true }
ssh_deletekeys: false
ssh_genkeytypes: [ed25519]
`;
const seed = "/var/lib/cloud/seed/nocloud";

describe("a cluster behind a virtual IP", { skip: skipWithoutOperator() }, () => {
    const cluster = sharedCluster();
    const { node, script, step } = cluster;
    let operator: Operator;

    const theHolder = async () => {
        await until("one holder", async () => (await holdersOf(cluster.lab.nodes)).length === 1, { seconds: 30 });
        return (await holdersOf(cluster.lab.nodes))[0];
    };
    const daemonOf = (name) => node(name).run(`systemctl show --value -pMainPID ${unit}`);
    const leftOn = (name) =>
        node(name).run(`pgrep -a keepalived || true; ip -o address show to ${virtualIp}
            find /etc/kubernetes /etc/systemd/system /var/lib/cluster-bootstrap/stamps -name '*keepalived*' \\
                ! -name keepalived.service 2>/dev/null || true`);

    /** Asks the API at the virtual IP ten times a second while `work` runs. Gives the longest time without an answer. */
    async function longestSilence(work: () => Promise<unknown>): Promise<number> {
        const { lab } = cluster;
        const [log, stop] = ["answers", "stop"].map((name) => place(lab.folder, `hub/${name}`));
        const tls = `${lab.assetDir}/tls`;
        const keys = `--cacert ${tls}/ca.crt --cert ${tls}/admin.crt --key ${tls}/admin.key`;
        const ask = `curl -sf --connect-timeout 0.3 -m2 ${keys} https://${virtualIp}:6443/livez/ping`;
        await lab.runInHub(`rm -f ${log} ${stop}`);
        const asking = lab.runInHub(
            `until [ -e ${stop} ]; do ! ${ask} >/dev/null || echo $EPOCHREALTIME >>${log}; sleep 0.1; done; cat ${log}`,
            { timeoutSeconds: 600 },
        );
        const answeredAfter = (time) =>
            until("an answer", async () => Number(await lab.runInHub(["tail", "-n1", log])) > time / 1000, {
                seconds: 60,
            });
        try {
            await answeredAfter(Date.now());
            await work();
            await answeredAfter(Date.now());
        } finally {
            writeFileSync(stop, "");
        }
        const times = (await asking).split("\n").map(Number);
        return Math.max(...times.slice(1).map((time, index) => time - times[index]));
    }

    before(async () => void (operator = await Operator.create(cluster.lab, machines)));

    step("refuses a damaged payload, and founds the cluster once the right one is there", async () => {
        const { lab } = cluster;
        const bucket = path.join(lab.folder, "hub/bucket");
        mkdirSync(bucket);
        const [packages] = await Promise.all([servePackages(lab), serveFolder(lab, bucket, hubAddress, payloadPort)]);
        cluster.description = lab.describe(controllers, ["w1"], {
            apiServers: [virtualIp],
            apiServer: { virtualIp, localProxyPort: undefined },
            ssh: { user: "ops" },
            nodes: { c3: { bootFiles: { payloadUrl: `http://${hubAddress}:${payloadPort}/prod`, maxBytes: 4096 } } },
        });
        const c3 = node("c3");
        async function prepareC3() {
            await c3.write("/etc/cloud/cloud.cfg.d/99-lab.cfg", localOnly, "644");
            await c3.write("/etc/apt/trusted.gpg.d/lab.asc", packages.signingKey, "644");
            await c3.write("/etc/apt/sources.list", `deb ${packages.url} /\n`, "644");
            await c3.run(
                "apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y cloud-init; ! command -v keepalived",
            );
        }
        await Promise.all([
            cluster.change({}),
            prepareC3(),
            supplyKeepalived(node("c1")),
            supplyKeepalived(node("c2")),
        ]);

        const payload = lab.asset("nodes/c3/payload");
        const published = place(bucket, `prod/${lab.asset("nodes/c3/payload-name").trim()}`);
        writeFileSync(published, payload.slice(0, 100) + (payload[100] === "A" ? "B" : "A") + payload.slice(101));
        await c3.write(`${seed}/meta-data`, "instance-id: c3\nlocal-hostname: c3\n");
        await c3.write(`${seed}/user-data`, lab.asset("nodes/c3/cloud-init.yaml"));
        await c3.loadImages();
        await c3.run("sync");
        await c3.powerOff();
        await c3.powerOn();
        await until("the refusal", () => c3.run("grep 'It is refused' /var/log/cluster-bootstrap.log"));
        await c3.run("test ! -e /etc/kubernetes -a ! -e /var/lib/cluster-bootstrap/releases");

        writeFileSync(published, payload);
        const booted = c3.run("cloud-init status --wait", { timeoutSeconds: 600 });
        await Promise.all([lab.install(["c1", "c2"]), booted]);
        assert.match(await booted, /status: done/);
        await c3.run("systemctl start systemd-user-sessions ssh; test -s /var/lib/cluster-bootstrap/record");
        assert.equal(
            await c3.run(
                "find /run /var/lib/cluster-bootstrap -maxdepth 1 -name 'cluster-bootstrap.*' -o -name boot.sh",
            ),
            "",
        );
    });

    step("joins a worker there by apply, which restarts no keepalived, and is no node's address", async () => {
        const { lab } = cluster;
        const [holder, daemons] = [await theHolder(), await Promise.all(controllers.map(daemonOf))];
        await operator.run("apply", "cluster.yaml", "--yes");
        await lab.waitForNodes(machines);
        assert.deepEqual([await theHolder(), await Promise.all(controllers.map(daemonOf))], [holder, daemons]);
        assert.match(await node("w1").run("cat /etc/kubernetes/kubelet.conf"), /server: https:\/\/10\.77\.0\.200:/);
        const listed = await lab.kubectl(["get", "nodes,endpointslices", "-ojsonpath={..addresses}"]);
        assert.ok(listed.includes(lab.address(holder)) && !listed.includes(virtualIp), listed);
    });

    step("answers again within 5 s when its holder loses power, and stays where it went", async (test) => {
        const holder = await theHolder();
        const silence = await longestSilence(() => node(holder).powerOff());
        test.diagnostic(`No answer for ${silence.toFixed(1)} s`);
        assert.ok(silence > 0.9 && silence < 5, `${silence} s`);
        const next = await theHolder();
        await node(holder).powerOn();
        const isBackup = `journalctl _SYSTEMD_INVOCATION_ID=$(systemctl show --value -pInvocationID ${unit}) | grep 'Entering BACKUP STATE'`;
        await until(`${holder} to stand by`, () => node(holder).run(isBackup));
        assert.deepEqual(await holdersOf(cluster.lab.nodes), [next]);
    });

    step("moves before a planned restart of its holder's API server", async (test) => {
        const holder = await theHolder();
        await cluster.change({ kubeApiserverExtraFlags: ["--v=1"] });
        const silence = await longestSilence(() => cluster.roll(holder));
        test.diagnostic(`No answer for ${silence.toFixed(1)} s`);
        assert.notEqual(await theHolder(), holder);
        assert.ok(silence < 3, `${silence} s`);
    });

    step("is given up when it leaves the description, is back after --rollback, and goes in a reset", async () => {
        const { lab } = cluster;
        const holder = await theHolder();
        const names = { apiServers: [lab.address("c1")], apiServersIps: [virtualIp] };
        await cluster.change({ ...names, apiServer: { virtualIp: undefined }, kubeApiserverExtraFlags: undefined });
        assert.match(await leftOn(holder), /keepalived/);
        await cluster.roll(holder);
        assert.equal(await leftOn(holder), "");
        assert.notEqual(await theHolder(), holder);

        succeeded("--rollback", await node(holder).install(script(holder), ["--rollback"]));
        await node(holder).run(`systemctl is-active ${unit} && systemctl is-enabled ${unit}`);
        succeeded("--reset", await node(holder).install(script(holder), ["--reset"]));
        assert.equal(await leftOn(holder), "");
    });
});
