// An operator's mistakes on three controllers and a worker. Those that need a rotation are in
// slow/cloud-init.test.ts, and those that need an upgrade in slow/drain.test.ts.
import assert from "node:assert/strict";
import { describe } from "node:test";
import { scriptIn } from "../support/rendered";
import { checkWorkload, skipWithoutLab, succeeded, until } from "./harness";
import { sharedCluster } from "./mistakes/cluster";
import { renderExpiring } from "./mistakes/past";
import {
    apiIsReady,
    assertRefused,
    changeHasEnded,
    cutOff,
    etcdMembers,
    expectEnding,
    filesOf,
    freezeAt,
    impatient,
    memberNames,
    pki,
    processesOf,
    withoutPod,
    work,
} from "./mistakes/support";

describe("a change on a node", { skip: skipWithoutLab() }, () => {
    const cluster = sharedCluster();
    const { node, script, step } = cluster;
    const controllers = ["c1", "c2", "c3"];
    const first = { script: "", userData: "" };
    const nodeNames = () => cluster.lab.kubectl(["get", "nodes", "-o=jsonpath={.items[*].metadata.name}"]);
    const stepsIn = (output, pattern) => [...output.matchAll(pattern)].map(([, title]) => title);

    step("grows one controller to three", async () => {
        const { lab } = cluster;
        // The second stands for a name that leads to any controller.
        await cluster.boot(["c1"], ["w1"], { apiServers: [lab.address("c1"), lab.address("c2")] });
        Object.assign(first, { script: script("c1"), userData: lab.asset("nodes/c1/cloud-init.yaml") });
        const controller = (name) => ({ role: "controller", address: lab.address(name) });
        const nodes = { c2: controller("c2"), c3: controller("c3") };
        await Promise.all([lab.addNodes(["c2", "c3"]), cluster.change({ nodes, etcd: { founders: ["c1"] } })]);
        await cluster.roll("c2", "c3", "w1", "c1");
        assert.deepEqual(await memberNames(node("c1")), controllers);
    });

    step("refuses the script from before the cluster grew", async () => {
        await assertRefused(node("c1"), first.script, /These files are older/);
        assert.deepEqual(await memberNames(node("c1")), controllers);
        assert.equal(await nodeNames(), "c1 c2 c3 w1");
    });

    step("ignores its first user data", async () => {
        const before = await filesOf(node("c1"));
        await expectEnding(node("c1"), scriptIn(first.userData), 0, /^$/);
        assert.equal(await filesOf(node("c1")), before);
    });

    step("refuses a worker's script on a controller, in one sentence", async () => {
        const output = await assertRefused(node("c2"), script("w1"), /Refused/);
        assert.equal(output, "Refused, and nothing was changed. This is c2, a controller, and these are w1's files.\n");
    });

    step("refuses expired leaves", async () => {
        await renderExpiring(cluster.lab, cluster.description, -30);
        await assertRefused(node("c2"), script("c2"), /a certificate in these files expired/);
    });

    step("refuses a renewal while another member is down, and names it", async () => {
        await cluster.change({ pki: { renewTrigger: "1" } });
        await withoutPod(node("c3"), "etcd", () => assertRefused(node("c2"), script("c2"), /etcd's member c3 is down/));
        await until("c3's API server", () => apiIsReady(cluster.lab, node("c3")));
    });

    step("boots into one whole release after a power cut between a certificate and its key", async () => {
        const c2 = node("c2");
        const leaf = `${pki}/etcd-server-c2`;
        const isPair = async () =>
            (await c2.run(`openssl x509 -pubkey -noout -in ${leaf}.crt`)) ===
            (await c2.run(`openssl pkey -pubout -in ${leaf}.key`));
        const before = await filesOf(c2);
        await freezeAt(c2, script("c2"), `[[ $BASH_COMMAND == mv* && \${path:-} == ${leaf}.key ]]`);
        assert.equal(await isPair(), false);
        await c2.powerOff();
        await c2.powerOn();
        await changeHasEnded(c2);
        assert.equal(await filesOf(c2), before);
        await until("its API server", () => apiIsReady(cluster.lab, c2));
    });

    step("takes the steps that --plan prints, and renews without restarting the control plane", async () => {
        const c2 = node("c2");
        const [files, processes] = [await filesOf(c2), await processesOf(c2)];
        const plan = await expectEnding(c2, script("c2"), 0, /^Writes .*etcd-server-c2.key$/m, ["--plan"]);
        assert.deepEqual([await filesOf(c2), await processesOf(c2)], [files, processes]);
        const run = await expectEnding(c2, script("c2"), 0, /Finished/);
        assert.deepEqual(stepsIn(run, /^\d\d:\d\d:\d\d (.*)/gm), [...stepsIn(plan, /^ ?\d+\. (.*)/gm), "Finished"]);
        assert.deepEqual({ ...(await processesOf(c2)), kubelet: "" }, { ...processes, kubelet: "" });
    });

    const typos = {
        "flag of etcd": [
            { etcd: { extraFlags: ["--snapshot-cuont=5"] } },
            /flag provided but not defined: -snapshot-cuont/,
        ],
        "flag of the API server": [{ kubeApiserverExtraFlags: ["--audit-log-pth=-"] }, /unknown flag: --audit-log-pth/],
        "setting of the kubelet": [
            {
                kubelet: {
                    extraConfig:
                        "cpuManagerPolicy: static\ncpuManagerPolicyOptions: { ful-pcpus-only: 'true' }\nreservedSystemCPUs: '0'",
                },
            },
            /ful-pcpus-only/,
        ],
    };
    for (const [what, [changes, words]] of Object.entries(typos)) {
        step(`goes back by itself from a misspelt ${what}, and quotes the program`, async () => {
            const before = await filesOf(node("c2"));
            await cluster.attempt(changes);
            const output = await expectEnding(node("c2"), script("c2"), 4, words);
            assert.match(output, /Rolled back, and healthy/);
            assert.doesNotMatch(output, /Timed out/);
            assert.equal(await filesOf(node("c2")), before);
            await apiIsReady(cluster.lab, node("c2"));
        });
    }

    step("goes back by itself when the connection is lost", async () => {
        const c2 = node("c2");
        const before = await filesOf(c2);
        await cluster.change({ kubeApiserverExtraFlags: ["--event-ttl=2h"] });
        const group = await freezeAt(c2, script("c2"), "[[ $BASH_COMMAND == start_pod* ]]");
        assert.deepEqual(await processesOf(c2, "kube-apiserver"), { "": undefined });
        await c2.run(`kill -HUP -- -${group}; rm /root/freeze.sh; kill -KILL -- -${group}`);
        await changeHasEnded(c2);
        assert.equal(await filesOf(c2), before);
        await apiIsReady(cluster.lab, c2);
    });

    step("restarts one controller at a time, though all are started together", async () => {
        const outputs = await Promise.all(
            controllers.map((name) => expectEnding(node(name), script(name), 0, /Finished/)),
        );
        const outages = outputs
            .map((output) => stepsIn(output, /^(\S+) (Stopping kube-apiserver|Committing the release)$/gm))
            .map((times) => times.map((time) => Date.parse(`2000-01-01T${time}Z`)))
            .sort(([a], [b]) => a - b);
        assert.deepEqual(
            outages.map(({ length }) => length),
            [2, 2, 2],
        );
        const times = outages.flat();
        const gaps = times.slice(1).map((time, index) => (time - times[index] + 86_400_000) % 86_400_000);
        assert.ok(gaps.filter((gap) => gap > 43_200_000).length === 0, outputs.join("\n"));
    });

    step("returns to the release before with --rollback, once", async () => {
        const flags = () => node("c3").run("pgrep -ax kube-apiserver");
        assert.match(await flags(), /--event-ttl=2h/);
        await expectEnding(node("c3"), script("c3"), 0, /Stopping kube-apiserver/, ["--rollback"]);
        assert.doesNotMatch(await flags(), /--event-ttl=2h/);
        await assertRefused(node("c3"), script("c3"), /no release to go back to/, ["--rollback"]);
    });

    step("lets a controller that etcd has removed join again", async () => {
        const { ID } = (await etcdMembers(node("c1"))).find(({ name }) => name === "c3");
        const tls = `--cacert ${pki}/etcd-ca-bundle.crt --cert ${pki}/etcd-maintenance.crt --key ${pki}/etcd-maintenance.key`;
        await until("the removal", () =>
            node("c1").run(`curl -sSf ${tls} https://127.0.0.1:2379/v3/cluster/member/remove -d '{"ID":"${ID}"}'`),
        );
        assert.deepEqual(await memberNames(node("c1")), ["c1", "c2"]);
        await expectEnding(
            node("c3"),
            script("c3"),
            0,
            /Setting etcd's data aside, since etcd has removed this member/,
        );
        assert.deepEqual(await memberNames(node("c3")), controllers);
        await node("c3").run("ls -d /var/lib/etcd-set-aside-*/wal");
    });

    const assertFoundedNothing = () => node("c1").run("test ! -e /var/lib/etcd/member && ! pgrep -x etcd");
    let reconnect;

    step("founds nothing on a rebuilt founder while the API's name answers its first user data", async () => {
        await node("c1").wipe();
        await assertRefused(node("c1"), impatient(first.userData, 5), /older than those that the cluster has seen/);
        await assertFoundedNothing();
    });

    step("founds nothing on a rebuilt founder that cannot reach the others", async () => {
        reconnect = await cutOff(node("c1"), ["c2", "c3", "w1"].map(node));
        await expectEnding(node("c1"), impatient(script("c1"), 5), 1, /founds no cluster, since c2 c3 may be in one/);
        await assertFoundedNothing();
    });

    step("sets a stray cluster's data aside, and joins the real one", async () => {
        // Nobody answers, and these files know of nobody: this cannot be told from a true first boot.
        await expectEnding(node("c1"), impatient(first.userData, 300), 0, /Finished/);
        assert.deepEqual(await memberNames(node("c1")), ["c1"]);
        await reconnect();
        await expectEnding(
            node("c1"),
            script("c1"),
            0,
            /Setting etcd's data aside, since it belongs to a second cluster/,
        );
        assert.deepEqual(await memberNames(node("c1")), controllers);
        assert.equal(await nodeNames(), "c1 c2 c3 w1");
        await cluster.lab.waitForNodes([...controllers, "w1"]);
        await checkWorkload(cluster.lab, "w1", "c1");
    });

    for (const name of ["w1", "c3"]) {
        step(`leaves no key, unit, pod, mount or rule on ${name} after --reset`, async () => {
            const traces = `grep -rlsE 'PRIVATE KEY|token: ' /etc/kubernetes /var/lib/{kubelet,etcd*} ${work} /run/cluster-* | head -n1
                systemctl list-units --no-legend --state=active 'cluster-bootstrap*' kubelet.service | head -n1
                pgrep -lx 'kubelet|etcd|kube-.*|haproxy|pause|coredns|containerd-shim' | head -n1
                grep -m1 -E 'kubelet|k8s|netns|grpc.v1.cri' /proc/mounts
                iptables-save | grep -m1 KUBE-`;
            const found = async () => (await node(name).attempt(`set +e +o pipefail; ${traces}`)).stdout;
            assert.equal((await found()).trim().split("\n").length, 5, await found());
            succeeded("--reset", await node(name).install(script(name), ["--reset"]));
            assert.equal(await found(), "");
        });
    }

    step("has taken the controller that was reset out of etcd", async () => {
        assert.deepEqual(await memberNames(node("c1")), ["c1", "c2"]);
        assert.equal(await nodeNames(), "c1 c2 w1");
    });
});
