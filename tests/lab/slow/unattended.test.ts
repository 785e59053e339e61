// A cluster that nobody touches: its leaves last 80 seconds, and its etcd has a quota of 32 MiB.
import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import { after, before, describe, it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { underTraffic } from "../day-two/traffic";
import { checkWorkload, Lab, until } from "../harness";
import { apiIsReady, pki, processesOf, scriptOf, work } from "../mistakes/support";
import { Operator, skipWithoutOperator } from "../operator";

const controllers = ["c1", "c2", "c3"];
const lifetime = 80;
/** A first boot holds the node's lock, so its leaves have to outlast it. */
const firstLifetime = 200;
const quota = (mebibytes: number) => ({ extraFlags: [`--quota-backend-bytes=${mebibytes * 1024 ** 2}`] });

async function withCluster(lab: Lab): Promise<Operator> {
    const operator = await Operator.create(lab, controllers, {
        certsValidityPeriodHours: 1,
        etcd: quota(32),
        host: { startupTimeoutSeconds: 150, adminUser: "ops" },
    });
    assert.equal((await operator.init(controllers)).pki?.selfRenewal, true);
    await operator.run("up", "cluster.yaml", "--yes");
    return operator;
}

/** One cluster for steps that follow each other. After a failure the others fail at once. */
function suite(
    name: string,
    steps: (
        site: { lab: Lab; operator: Operator },
        step: (name: string, work: (note: (text: string) => void) => Promise<void>) => void,
    ) => void,
) {
    describe(name, { skip: skipWithoutOperator() }, () => {
        const site = {} as { lab: Lab; operator: Operator };
        let failed = false;
        before(async () => {
            site.lab = await Lab.create();
            site.operator = await site.lab.logging(() => withCluster(site.lab));
        });
        after(() => site.lab.destroy());
        steps(site, (title, work) =>
            it(title, async (test) => {
                assert.ok(!failed, "An earlier step has failed.");
                failed = true;
                await site.lab.logging(() => work((text) => test.diagnostic(text)));
                failed = false;
            }),
        );
    });
}

const onAll = (lab: Lab, command: string) => Promise.all(controllers.map((name) => lab.node(name).run(command)));
const processes = (lab: Lab) => Promise.all(controllers.map((name) => processesOf(lab.node(name))));

suite("a cluster that renews its own leaves", (site, step) => {
    const leaves = () => onAll(site.lab, `sha256sum ${pki}/*.crt`);
    const setLifetime = (seconds: number) =>
        onAll(site.lab, `sed -i 's/^LEAF_SECONDS=.*/LEAF_SECONDS=${seconds}/' ${work}/current/release.env`);
    const allLast = (seconds: number) =>
        onAll(
            site.lab,
            `for leaf in ${pki}/*.crt; do openssl x509 -noout -checkend ${seconds} -in $leaf || exit; done; flock ${work}/lock true`,
        );

    step("boots with leaves of minutes", async () => {
        const { lab } = site;
        // No description can ask for less than an hour.
        const short = (name: string) =>
            scriptOf(lab, name).replace(/^LEAF_SECONDS=3600$/m, `LEAF_SECONDS=${firstLifetime}`);
        for (const { status, stdout, stderr } of await Promise.all(
            controllers.map((name) => lab.node(name).install(short(name))),
        ))
            assert.equal(status, 0, stdout + stderr);
        await setLifetime(lifetime);
        await assert.rejects(allLast(firstLifetime));
    });

    step("lives through three lifetimes under traffic, with no failed request and no restart", async (note) => {
        const { lab } = site;
        const first = await processes(lab);
        const ends = new Set<number>();
        let probes = 0;
        const traffic = await underTraffic(lab, "c1", "untouched", async () => {
            let deadline = Infinity;
            for (; Date.now() < deadline; await sleep(3000)) {
                const end = Date.parse(
                    new X509Certificate(await lab.node("c1").run(`cat ${pki}/apiserver-c1.crt`)).validTo,
                );
                if (ends.add(end).size === 2) deadline = end + 2 * lifetime * 1000;
                assert.ok(end > Date.now(), "The leaf has expired.");
                // New connections, with no second try.
                const tls = `--cacert ${pki}/ca-bundle.crt --cert ${pki}/admin.crt --key ${pki}/admin.key`;
                await onAll(lab, `curl -sSf -m20 ${tls} https://127.0.0.1:6443/api/v1/namespaces/default`);
                probes += controllers.length;
            }
        });
        note(
            `${traffic.requests} requests and ${probes} new connections in ${traffic.seconds} s, over ${ends.size} leaves`,
        );
        assert.deepEqual(traffic.failures, []);
        assert.ok(ends.size >= 6 && traffic.requests > 300);
        assert.deepEqual(await processes(lab), first);
        await onAll(lab, "runuser -u ops -- sh -c 'kubectl --kubeconfig ~/.kube/config get nodes'");
        await setLifetime(3600);
        await checkWorkload(lab, "c1", "c2");
    });

    step("has no drift, and keeps its leaves through an apply and a rollback", async () => {
        const { lab, operator } = site;
        await until("leaves of an hour", () => allLast(1800), { seconds: 60 });
        const [renewed, first] = [await leaves(), await processes(lab)];
        assert.match(await operator.run("plan", "cluster.yaml"), /Nothing to do/);
        await operator.run("status");
        await operator.edit({ host: { files: { "/etc/motd": { content: "Changed\n" } } } });
        const said = await operator.run("apply", "cluster.yaml", "--yes");
        assert.match(said, /restarts nothing/);
        assert.doesNotMatch(said, /\.crt|restarts kubelet/);
        await lab.install(["c3"], { args: ["--rollback"] });
        assert.deepEqual([await leaves(), await processes(lab)], [renewed, first]);
    });

    step("restarts an API server before the certificate that it made for itself ends", async () => {
        const node = site.lab.node("c3");
        const restart = async (age: number) => {
            await node.run(`bash ${work}/current/run restart_old_api_server ${age}`);
            return node.run("pgrep -x kube-apiserver");
        };
        const first = await node.run("pgrep -x kube-apiserver");
        assert.equal(await restart(3600), first);
        assert.notEqual(await restart(60), first);
        await apiIsReady(site.lab, node);
    });

    step("takes new keys from renewTrigger", async () => {
        const { lab, operator } = site;
        await operator.edit({ pki: { renewTrigger: "1" } });
        await operator.run("up", "cluster.yaml", "--yes");
        await lab.install(["c1"]);
        assert.equal(await lab.node("c1").run(`cat ${pki}/scheduler.crt`), lab.asset("tls/scheduler.crt").trim());
    });

    step("brings a controller back that was off while its leaves expired", async () => {
        const { lab } = site;
        const node = lab.node("c2");
        await node.run(`systemctl stop cluster-bootstrap-renewal
            bash ${work}/current/run eval 'LEAF_SECONDS=-60; while read -ra leaf; do sign_leaf "\${leaf[@]}"; done < <(renewed_leaves); install_release'
            sync; ! openssl x509 -noout -checkend 0 -in ${pki}/etcd-peer-c2.crt`);
        await node.powerOff();
        await node.powerOn();
        await until("its API server", () => apiIsReady(lab, node), { seconds: 90 });
    });
});

suite("a cluster's etcd", (site, step) => {
    const inRelease = (name: string, lines: string) =>
        site.lab.node(name).run(`bash ${work}/current/run eval '${lines}'`);
    const spaceOf = async (name: string) => (await inRelease(name, 'space_of "$OWN_ETCD"')).split(" ").map(Number);
    /** `key` is shell, and may use $i. */
    const write = (count: number, key: string, bytes = 500_000) =>
        inRelease(
            "c1",
            `value=$(head -c ${bytes} /dev/urandom | base64 -w0); for i in $(seq ${count}); do
                etcd_post "$OWN_ETCD/v3/kv/put" @- <<<"{\\"key\\":\\"$(base64 <<<${key})\\",\\"value\\":\\"$value\\"}" >/dev/null || exit
            done`,
        );
    const tick = (name: string) => site.lab.node(name).run("systemctl start cluster-bootstrap-defrag.service");
    const takesWrites = (name: string) => site.lab.kubectl(["create", "configmap", name]);

    step("is defragmented by the timer's service, the leader last", async () => {
        const { lab } = site;
        await lab.install(controllers);
        await onAll(lab, "systemctl is-active cluster-bootstrap-defrag.timer");
        await write(24, "same");
        await inRelease(
            "c1",
            `etcd_post "$OWN_ETCD/v3/kv/compaction" "{\\"physical\\":true,\\"revision\\":$(json_field "$(etcd_post "$OWN_ETCD/v3/maintenance/status" {})" revision)}"`,
        );
        await write(2, "other");
        const spaces = await Promise.all(controllers.map(spaceOf));
        const leader = controllers[spaces.findIndex((space) => space[3] === 1)]!;
        const isSmall = async (name: string) => (await spaceOf(name))[0]! < 8 * 1024 ** 2;
        await tick(leader);
        assert.equal(await isSmall(leader), false);
        const followers = controllers.filter((name) => name !== leader);
        const turn = ["-n", "kube-system", "configmap", "cluster-bootstrap-turn"];
        await lab.kubectl(["create", ...turn, `--from-literal=holder=${leader}`, "--from-literal=until=9999999999"]);
        await tick(followers[0]!);
        assert.equal(await isSmall(followers[0]!), false);
        await lab.kubectl(["delete", ...turn]);
        for (const name of [...followers, leader]) {
            await tick(name);
            assert.equal(await isSmall(name), true, name);
        }
        await assert.rejects(lab.kubectl(["get", ...turn]), /NotFound/);
    });

    step("is freed by apply when its history has filled it", async () => {
        await assert.rejects(write(200, "same"), /429/);
        await assert.rejects(takesWrites("history"), /database space exceeded/);
        assert.match(await site.operator.run("apply", "cluster.yaml", "--yes"), /Make room in etcd/);
        await takesWrites("history");
    });

    step("gets a larger quota from apply when live data has filled it", async () => {
        const { operator } = site;
        // Large values leave gaps, which would be room enough.
        await write(40, "large-$i");
        for (const name of controllers) await inRelease(name, "defragment_own_member");
        await assert.rejects(write(600, "small-$i", 40_000), /429/);
        const { status, stdout, stderr } = await operator.attempt("apply", "cluster.yaml", "--yes");
        assert.equal(status, 1);
        assert.match(stdout + stderr, /larger --quota-backend-bytes/);
        await operator.edit({ etcd: quota(128), pki: { selfRenewal: false } });
        await operator.run("apply", "cluster.yaml", "--yes");
        await takesWrites("live");
        assert.match(await operator.run("plan", "cluster.yaml"), /Nothing to do/);
        await onAll(site.lab, `test ! -e ${pki}/etcd-ca.key && ! systemctl is-active cluster-bootstrap-renewal`);
    });
});
