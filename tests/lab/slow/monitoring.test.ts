// A controller and a worker that are watched: backups, metrics, what is cleared away, and the support archive.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { X509Certificate } from "node:crypto";
import { after, before, describe, it } from "node:test";
import { filesInArchive, leaksIn, secretsInAssets } from "../../support/archive";
import { skipWithout, tool } from "../../support/tools";
import { Lab, type LabNode, until } from "../harness";
import { run } from "../harness/process";
import { Operator, skipWithoutOperator } from "../operator";

const work = "/var/lib/cluster-bootstrap";
const log = "/var/log/cluster-bootstrap.log";
const backups = "/var/backups/cluster-bootstrap";
const metricsDirectory = "/srv/text files%";
/** The timer must take no backup of its own meanwhile. */
const quietHour = (new Date().getUTCHours() + 12) % 24;
const given = {
    registry: "plumtreeharbour",
    file: "quietwalrusmarble",
    hook: "amberfoxlantern",
    backupHook: "velvetcranepuddle",
    fetched: "nobodyknowsthisone",
};

describe("a cluster that is watched", { skip: skipWithoutOperator() || skipWithout("promtool", "age") }, () => {
    let lab: Lab, operator: Operator, c1: LabNode, w1: LabNode, identity: string;
    let isUp = false;
    const step = (name: string, body: () => Promise<void>) =>
        it(name, () => (isUp ? lab.logging(body) : assert.fail("The cluster is not up.")));
    const apply = () => operator.run("apply", "cluster.yaml", "--yes");
    const backUp = () => c1.attempt("systemctl start cluster-bootstrap-backup.service");
    const kept = () => c1.run(`cd ${backups} && find . -type f ! -name ballast | sort | xargs sha256sum`);
    const holds = async (node: LabNode, command: string) => (await node.attempt(command)).status === 0;

    async function backupCheck() {
        const { checks } = JSON.parse((await operator.attempt("status", "--json")).stdout);
        return checks.find(({ name }) => name === "backups");
    }
    async function metricsOf(node: LabNode, { now = true } = {}): Promise<Record<string, number>> {
        if (now) await node.run("systemctl start cluster-bootstrap-metrics.service");
        const text = await node.run(["cat", `${metricsDirectory}/cluster-bootstrap.prom`]);
        execFileSync(tool("promtool"), ["check", "metrics"], { input: `${text}\n` });
        const samples = [...text.matchAll(/^cluster_bootstrap_(\S+) (\S+)$/gm)];
        return Object.fromEntries(samples.map(([, name, value]) => [name, Number(value)]));
    }
    const filesLabel = (metrics: object) => /files="(\w+)"/.exec(Object.keys(metrics).join())?.[1];
    const reportedFiles = (name: string) =>
        operator.kubectl("get", "node", name, "-ojsonpath={.metadata.annotations.cluster-bootstrap/files}");
    async function support(...args: string[]) {
        const { file, gaps } = JSON.parse(await operator.run("support", ...args, "--json"));
        const files = filesInArchive(file);
        assert.deepEqual(leaksIn(files, [...Object.values(given), ...secretsInAssets(lab.assetDir)]), []);
        return { files, gaps };
    }

    before(async () => {
        lab = await Lab.create();
        await lab.logging(async () => {
            operator = await Operator.create(lab, ["c1", "w1"]);
            [c1, w1, identity] = [lab.node("c1"), lab.node("w1"), operator.file("backup.key")];
            await run([tool("age-keygen"), "-o", identity]);
            const backup = {
                recipient: await run([tool("age-keygen"), "-y", identity]),
                schedule: `*-*-* ${quietHour}:00:00 UTC`,
                keep: 2,
                hook: ["sh", "-c", `echo ${given.backupHook}; test ! -e /run/hook-fails`],
            };
            const description = lab.describe(["c1"], ["w1"], {
                ssh: { user: "ops" },
                etcd: { backup },
                runtime: { registries: { "registry.example.com": { username: "robot", password: given.registry } } },
                host: {
                    startupTimeoutSeconds: 120,
                    metricsDirectory,
                    files: { "/etc/company/agent.conf": { content: `login ops ${given.file}\n`, mode: "0600" } },
                    hooks: {
                        beforeInstall: `set -x; : ${given.hook}; cat /etc/company/fetched || true`,
                        afterInstall: "test ! -e /run/change-fails",
                    },
                },
            });
            await w1.write("/etc/company/fetched", `${given.fetched}\n`);
            lab.writeDescription(description);
            await operator.supplyImages(description);
            await apply();
            isUp = true;
        });
    });
    after(() => lab.destroy());

    step("the timer writes each machine's release, and its certificates as they are on the disk", async () => {
        for (const node of [c1, w1]) {
            const isCommitted = async () => (await metricsOf(node, { now: false })).change_pending === 0;
            await until(`${node.name}'s metrics`, isCommitted, { seconds: 30 });
            const metrics = await metricsOf(node, { now: false });
            assert.equal(filesLabel(metrics), await reportedFiles(node.name));
            assert.equal(metrics.rollback_timestamp_seconds, 0);
            assert.equal("backup_failed" in metrics, node === c1);
        }
        const endOf = (pem: string) => Date.parse(new X509Certificate(pem).validTo) / 1000;
        const expiry = (name: string, kind: string) =>
            `certificate_expiry_timestamp_seconds{name="${name}",kind="${kind}"}`;
        const own = await w1.run("openssl x509 -in /var/lib/kubelet/pki/kubelet-client-current.pem");
        assert.equal((await metricsOf(w1))[expiry("kubelet-client-current", "kubelet")], endOf(own));
        const metrics = await metricsOf(c1);
        assert.equal(metrics[expiry("admin", "leaf")], endOf(lab.asset("tls/admin.crt")));
        assert.equal(metrics[expiry("ca", "ca")], endOf(lab.asset("tls/ca.crt")));
    });

    step("a backup opens with the operator's key, and status tells its age", async () => {
        assert.equal((await backupCheck()).message, "none is known yet");
        await c1.run(`mkdir -p ${backups} && mount -t tmpfs -o size=64m none ${backups}`);
        const file = await c1.run(`${work}/backup.sh | sed -n 1p`);
        const packed = execFileSync(tool("age"), ["-d", "-i", identity], {
            input: await c1.read(file),
            maxBuffer: 1e9,
        });
        assert.match(execFileSync("tar", ["-t"], { input: packed }).toString(), /^snapshot\.db$/m);
        assert.equal((await backUp()).status, 0);
        const { status, message } = await backupCheck();
        assert.deepEqual([status, message], ["ok", "the last one is 0 minutes old, on c1"]);
        const metrics = await metricsOf(c1);
        assert.ok(Date.now() / 1000 - metrics.backup_last_success_timestamp_seconds < 60);
        assert.equal(metrics.backup_due_timestamp_seconds % 86400, quietHour * 3600);
    });

    step("a failing hook is reported", async () => {
        await c1.run("touch /run/hook-fails");
        assert.notEqual((await backUp()).status, 0);
        await c1.run("rm /run/hook-fails");
        const { status, failing } = await backupCheck();
        assert.equal(status, "warning");
        assert.match(failing.join(), /^c1: etcd\.backup\.hook failed/);
        assert.equal((await metricsOf(c1)).backup_hook_failed, 1);
    });

    step("neither a full disk nor a file that cannot be read back costs an older backup", async () => {
        const earlier = await kept();
        assert.equal(earlier.split("\n").length, 2);
        await c1.run(`cat /dev/zero >${backups}/ballast || truncate -s -100K ${backups}/ballast`);
        assert.notEqual((await backUp()).status, 0);
        await c1.run("journalctl -u cluster-bootstrap-backup | grep -i 'no space left' >/dev/null");
        assert.equal(await kept(), earlier);
        assert.match((await backupCheck()).failing.join(), /^c1: its last backup failed; its last good one is/);
        assert.equal((await metricsOf(c1)).backup_failed, 1);
        await c1.run(`rm ${backups}/ballast`);

        const lossy = '#!/bin/bash\n[ "$1" != -d ] || exec /usr/bin/age "$@"\n/usr/bin/age "$@" | head -c -1\n';
        await c1.write("/usr/local/bin/age", lossy, "755");
        assert.notEqual((await backUp()).status, 0);
        await c1.run("rm /usr/local/bin/age");
        assert.equal(await kept(), earlier);

        assert.equal((await backUp()).status, 0);
        assert.equal((await backupCheck()).status, "ok");
    });

    step("a rollback shows until a change succeeds, which also clears a long log and old data away", async () => {
        const running = await reportedFiles("w1");
        const daysAgo = (days: number) => Math.floor(Date.now() / 1000) - days * 86400;
        const copies = [1, 40, 50, 60].map((days, at) => `${at % 2 ? "set-aside" : "before-restore"}-${daysAgo(days)}`);
        for (const name of [...copies, "set-aside-mine"]) await c1.run(`mkdir -p /var/lib/etcd-${name}/wal`);
        await c1.run(`yes 'an old line' | head -c 5M >>${log} || true`);
        await w1.run("touch /run/change-fails");
        await operator.edit({ host: { sysctls: { "net.core.somaxconn": "2048" } } });
        const failed = await operator.attempt("apply", "cluster.yaml", "--yes");
        assert.match(failed.stdout + failed.stderr, /The hook afterInstall failed/);
        const metrics = await metricsOf(w1);
        assert.ok(Date.now() / 1000 - metrics.rollback_timestamp_seconds < 120);
        assert.equal(filesLabel(metrics), running);

        const left = (await c1.run("cd /var/lib && ls -d etcd-*")).replaceAll("etcd-", "").split("\n");
        assert.deepEqual(left.sort(), [...copies.slice(0, 3), "set-aside-mine"].sort());
        await c1.run(`grep -q 'an old line' ${log}.old && ! grep -q 'an old line' ${log} && grep -q Finished ${log}`);

        await w1.run("rm /run/change-fails");
        await apply();
        const isOver = async () => {
            const { change_pending, rollback_timestamp_seconds } = await metricsOf(w1, { now: false });
            return change_pending === 0 && rollback_timestamp_seconds === 0;
        };
        await until("the timer to write the metrics again", isOver, { seconds: 30 });
        assert.equal(filesLabel(await metricsOf(w1)), await reportedFiles("w1"));
        assert.ok(Number(await w1.run(`ls ${work}/releases | wc -l`)) <= 3);
    });

    step("support gathers logs, records, the plan and etcd's health, and no secret", async () => {
        await w1.run(`grep -q ${given.hook} ${log} && grep -q ${given.fetched} ${log}`);
        const careless = [given.registry, given.file, given.hook, given.backupHook].join(" ");
        await c1.run(
            `{ echo careless ${careless}; cat /etc/kubernetes/pki/{ca.key,encryption-config.yaml}; } >>${log}`,
        );
        const { files, gaps } = await support("cluster.yaml");
        assert.deepEqual(gaps, []);
        assert.deepEqual(JSON.parse(files["plan.json"]).stages, []);
        assert.equal(JSON.parse(files["description.json"]).clusterName, "lab");
        assert.match(files["machines/c1/install.log"], /^careless \*\*\* \*\*\* \*\*\* \*\*\*$/m);
        assert.match(files["machines/w1/install.log"], /The hook afterInstall failed with status 1/);
        assert.match(files["machines/w1/releases.txt"], /record:format=2 role=worker/);
        assert.match(files["machines/w1/journal/kubelet.log"], /Successfully registered node/);
        assert.match(files["machines/c1/etcd.txt"], /"health":"true"[^]*"dbSize"[^]*etcd_server_has_leader 1/);
        assert.match(files["machines/c1/api/nodes.txt"], /^w1 +Ready/m);
        assert.match(files["machines/c1/backups.txt"], /-c1\.tar\.age/);
        assert.ok(Object.keys(files).some((name) => /^machines\/c1\/pods\/kube-apiserver-c1-/.test(name)));
    });

    step("support works from the asset folder when the API is down and a machine does not answer", async () => {
        const manifest = "/etc/kubernetes/manifests/kube-apiserver.yaml";
        await c1.run(`mv ${manifest} /root/ && kill -KILL $(pgrep -x kube-apiserver)`);
        await w1.run("iptables -I INPUT -p tcp --dport 22 -j DROP");
        try {
            const { files, gaps } = await support();
            assert.match(JSON.stringify(gaps), /^\[\{"what":"w1","reason":"Cannot log in[^}]*\}\]$/);
            assert.equal(JSON.parse(files["status.json"]).status, "critical");
            assert.match(files["plan.json"], /w1/);
            assert.match(files["machines/c1/api/ready.txt"], /refused/);
            assert.match(files["machines/c1/etcd.txt"], /"health":"true"/);
            assert.match(files["machines/c1/install.log"], /^careless \*\*\* \*\*\* \*\*\* \*\*\*$/m);
        } finally {
            await c1.run(`mv /root/kube-apiserver.yaml ${manifest}`);
        }
    });

    step("the metrics and the report go with their arguments, and with a reset", async () => {
        const isClean = (node: LabNode) =>
            holds(node, `test -z "$(ls -A '${metricsDirectory}'; find /etc/systemd -name '*bootstrap-metrics*')"`);
        const earlier = lab.asset("nodes/w1/install.sh");
        await until("the API", async () => (await lab.attemptKubectl(["get", "nodes"])).status === 0, { seconds: 60 });
        await operator.edit({ host: { metricsDirectory: undefined }, etcd: { backup: undefined } });
        await lab.up(operator.description);
        await lab.install(["c1"]);
        assert.ok(await isClean(c1));
        assert.equal(await backupCheck(), undefined);
        assert.ok(!(await isClean(w1)));
        assert.equal((await w1.install(earlier, ["--reset"])).status, 0);
        assert.ok(await isClean(w1));
    });
});
