// One cluster goes through every runbook of docs/disasters.md, in the state that the one before has left.
import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import { rmSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { after, before, describe, it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { tool } from "../../support/tools";
import { runbook } from "../day-two/runbook";
import { Lab, succeeded, until } from "../harness";
import { run } from "../harness/process";
import { memberNames, pki, work } from "../mistakes/support";
import { Operator, skipWithoutOperator } from "../operator";
import { planOf } from "../planned";

const controllers = ["cp-1", "cp-2", "cp-3"];
const successors = ["cp-4", "cp-5", "cp-6"];
/** How long the CAs last, and with them every leaf. The cluster has to boot in that time. */
const lifeSeconds = Number(process.env.CA_SECONDS ?? 120);
const kubeletCertificate = "/var/lib/kubelet/pki/kubelet-client-current.pem";

describe("a cluster on its worst days", { skip: skipWithoutOperator() }, () => {
    let lab: Lab;
    let operator: Operator;
    let hasFailed = false;

    function step(name, body) {
        it(name, async () => {
            assert.ok(!hasFailed, "An earlier step has failed.");
            hasFailed = true;
            await lab.logging(body);
            hasFailed = false;
        });
    }

    function section(heading) {
        const addresses = successors.map((name, at) => [`192.0.2.${14 + at}`, lab.address(name)]);
        return runbook(heading, Object.fromEntries(addresses), "disasters");
    }

    /** Runs a section's commands, and gives their output. `before` is called with each line. */
    async function follow(heading, before?: (line: string) => Promise<void>) {
        let output = "";
        for (const line of section(heading).commands.trim().split("\n")) {
            await before?.(line);
            const logged = `{ echo "$ $1" && bash -euo pipefail -c "$1"; } 2>&1 | tee -a "$2"`;
            const command = ["bash", "-o", "pipefail", "-c", logged, "-", line, operator.logFile];
            output += succeeded(line, await lab.attemptInHub(command, { cwd: lab.folder, timeoutSeconds: 400 }));
        }
        return output;
    }

    const get = (target, jsonPath, ...more) => operator.kubectl("get", target, `-ojsonpath={${jsonPath}}`, ...more);
    const write = (name) => operator.kubectl("create", "secret", "generic", name, `--from-literal=name=${name}`);
    const assertKept = async (...names) => {
        for (const name of names) assert.equal(atob(await get(`secret/${name}`, ".data.name")), name);
    };
    const assertSettled = async () => assert.deepEqual((await planOf(operator)).stages, []);
    const authority = () => new X509Certificate(lab.asset("tls/ca.crt"));
    const roots = (...files) => files.map((file) => lab.asset(`tls/${file}`));
    const rootsOnControllers = ["ca.crt", "ca.key", "service-account.key", "encryption-config.yaml"];
    const installMember = () => lab.install(["spot-a"], { pool: "spot" });

    /** Nodes share the real clock, so what lasts `hours` is made in the past, and has `seconds` left. */
    async function renderInThePast(hours, seconds) {
        const preload = `--require ${path.resolve(__dirname, "../../support/clock-ahead.js")}`;
        const env = { NODE_OPTIONS: preload, CLOCK_AHEAD_HOURS: `${seconds / 3600 - hours}` };
        succeeded("up", await operator.start(["up", "cluster.yaml", "--yes"], { env }).ended);
    }

    before(async () => {
        lab = await Lab.create();
        await lab.logging(async () => {
            await run([tool("age-keygen"), "-o", path.join(lab.folder, "backup.key")]);
            const recipient = await run([tool("age-keygen"), "-y", path.join(lab.folder, "backup.key")]);
            const changes = {
                ...section("Readmit members").changes,
                ssh: { user: "ops" },
                etcd: { backup: { recipient } },
                host: { startupTimeoutSeconds: 150 },
            };
            const description = lab.describe(controllers, ["worker-1"], changes);
            [operator] = await Promise.all([
                Operator.create(lab, [...controllers, "worker-1"], changes),
                lab.addNode("spot-a"),
            ]);
            symlinkSync(tool("age"), operator.file("hub/bin/age"));
            await operator.supplyImages(description);

            lab.writeDescription({ ...description, certsValidityPeriodHours: 1, pki: { caValidityHours: 1 } });
            await renderInThePast(1, lifeSeconds);
            await Promise.all([lab.install([...controllers, "worker-1"]), installMember()]);
            await write("first");
            lab.writeDescription(description);
        });
    });
    after(() => lab.destroy());

    step("comes back by apply when every leaf and every CA has expired", async () => {
        const old = authority();
        const uids = await get("nodes", ".items[*].metadata.uid");
        await until("spot-a's pool", () =>
            operator.kubectl(
                "wait",
                "node/spot-a",
                "--for=jsonpath={.metadata.labels.node-restriction\\.kubernetes\\.io/pool}",
            ),
        );
        await sleep(Date.parse(old.validTo) - Date.now() + 3000);
        await assert.rejects(operator.kubectl("get", "nodes"), /expired/);
        for (const name of ["worker-1", "spot-a"])
            await lab.node(name).run(`! openssl x509 -in ${kubeletCertificate} -noout -checkend 0`);

        const output = await follow("Certificates have expired");
        assert.match(output, /clusterCa has expired, so this update certifies its key again/);
        assert.match(
            output,
            /Bring the API back\n +1\. Repair cp-1, cp-2, cp-3\n[^]*Restarting the add-ons[^]*Repair worker-1/,
        );
        assert.ok(authority().publicKey.equals(old.publicKey) && Date.parse(authority().validTo) > Date.now() + 3e11);
        await assertKept("first");
        await lab.waitForNodes([...controllers, "worker-1"]);
        assert.equal(await get("nodes", ".items[*].metadata.uid"), uids);
    });

    step("readmits a pool's member under its name, as status says", async () => {
        const uid = await get("node/spot-a", ".metadata.uid");
        const { stdout } = await operator.attempt("status");
        assert.match(stdout, /spot-a: no word from the kubelet.*run the pool's new install\.sh/);
        await installMember();
        await lab.waitForNodes(["spot-a"]);
        assert.equal(await get("node/spot-a", ".metadata.uid"), uid);
        assert.match(await operator.kubectl("get", "csr"), /^readmit-.*Approved,Issued$/m);
        await assertSettled();
    });

    step("gives the name to no machine that lacks the key, until a person frees it", async () => {
        const denials = async () => (await operator.kubectl("get", "csr")).match(/Denied$/gm)?.length ?? 0;
        const [member, earlier] = [lab.node("spot-a"), await denials()];
        await member.run("systemctl stop kubelet; rm /var/lib/kubelet/pki/kubelet-client-*; systemctl start kubelet");
        await until("a denial", async () => (await denials()) > earlier, { seconds: 60 });
        await member.run(`test ! -e ${kubeletCertificate}`);
        await follow("Free a member's name");
        await member.powerOff();
        await member.powerOn();
        await lab.waitForNodes(["spot-a"]);
    });

    step("gets new state with the same roots from the assets", async () => {
        const files = [...rootsOnControllers, "etcd-ca.key"];
        const [old, apiServer] = [roots(...files), await lab.node("cp-1").run("pgrep -x kube-apiserver")];
        writeFileSync(operator.file("old-kubeconfig"), lab.asset("auth/kubeconfig"));
        rmSync(lab.stateDir, { recursive: true });
        await follow("From the assets");
        assert.ok(roots(...files).every((text, at) => text === old[at]));
        await operator.kubectl("get", "secret/first", `--kubeconfig=${operator.file("old-kubeconfig")}`);
        assert.equal(await lab.node("cp-1").run("pgrep -x kube-apiserver"), apiServer);
        await assertSettled();
    });

    step("recovers around one controller, and only when the others are gone", async () => {
        const attempt = async () => (await operator.attempt("recover", "--from", "cp-1", "--yes")).stderr;
        assert.match(await attempt(), /has a quorum/);
        await write("second");
        await sleep(500);
        await lab.node("cp-3").powerOff();
        await lab.node("cp-2").run("systemctl stop kubelet; kill -KILL $(pgrep -x etcd)");
        const lostAt = Date.now();
        assert.match(await attempt(), /cp-2: is not gone: it still has its data/);
        await lab.node("cp-2").powerOff();

        const output = await follow("The quorum is lost");
        const [, time] = /cp-1's data reaches revision \d+, written at about (\S+Z)\./.exec(output);
        assert.ok(Math.abs(Date.parse(time) - lostAt) < 15_000, time);
        await lab
            .node("cp-1")
            .run(`test -s ${/is in (\S+)\.$/m.exec(output)[1]}/snap/db; ! grep -r force-new /etc/kubernetes`);
        assert.deepEqual(await memberNames(lab.node("cp-1")), ["cp-1"]);
        await assertKept("first", "second");
        await write("third");
    });

    step("takes no harm from both old members, and grows again", async () => {
        await Promise.all(["cp-2", "cp-3"].map((name) => lab.node(name).powerOn()));
        for (const name of ["cp-2", "cp-3"]) {
            const removed =
                "grep -rq 'permanently removed' /var/log/pods/kube-system_etcd-*; ! pgrep -x etcd && echo yes";
            await until(`${name}'s etcd to give up`, () => lab.node(name).run(removed), { seconds: 60 });
        }
        await write("fourth");
        await operator.wipe("cp-3");
        assert.match(await follow("Grow again"), /cp-2: Setting etcd's data aside, since etcd has removed this member/);
        assert.deepEqual(await memberNames(lab.node("cp-2")), controllers);
        for (const name of ["cp-2", "cp-3"])
            await get("secret/fourth", ".data.name", `--server=https://${lab.address(name)}:6443`);
        await assertSettled();
    });

    step("is restored onto new machines and addresses, from nothing but a backup", async () => {
        const old = roots(...rootsOnControllers);
        const backup = await lab.node("cp-1").run(`${work}/backup.sh`);
        writeFileSync(operator.file("etcd.tar.age"), await lab.node("cp-1").read(backup));
        await Promise.all(controllers.map((name) => lab.node(name).powerOff()));
        for (const folder of [lab.stateDir, lab.assetDir]) rmSync(folder, { recursive: true });
        await Promise.all([follow("From a backup"), ...successors.map((name) => operator.addMachine(name))]);

        await operator.edit(section("Every controller is lost").changes);
        await follow("Every controller is lost", async (line) => {
            if (line.includes(" apply ")) await installMember();
        });
        assert.ok(roots(...rootsOnControllers).every((text, at) => text === old[at]));
        assert.equal(`${await lab.node("cp-4").read(`${pki}/ca.key`)}`, old[1]);
        assert.deepEqual(await memberNames(lab.node("cp-4")), successors);
        await assertKept("first", "second", "third", "fourth");
        assert.equal(await get("nodes", ".items[*].metadata.name"), "cp-4 cp-5 cp-6 spot-a worker-1");
        await assertSettled();
    });

    step("comes back by apply when only the leaves have expired", async () => {
        const old = lab.asset("tls/ca.crt");
        await operator.edit({ pki: { renewTrigger: "short" } });
        await renderInThePast(8760, 45);
        for (const name of successors) await lab.install([name]);
        await sleep(Date.parse(new X509Certificate(lab.asset("tls/admin.crt")).validTo) - Date.now() + 3000);
        await assert.rejects(operator.kubectl("get", "nodes"), /expired/);
        assert.match(await follow("Certificates have expired"), /Bring the API back\n +1\. Repair cp-4, cp-5, cp-6\n/);
        assert.equal(lab.asset("tls/ca.crt"), old);
        await assertKept("fourth");
        await assertSettled();
        await operator.run("verify");
    });
});
