// A cluster whose leaves last 80 seconds, and that nobody touches.
import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { underTraffic } from "../day-two/traffic";
import { checkWorkload, type Lab, until } from "../harness";
import { apiIsReady, pki, processesOf, scriptOf, work } from "../mistakes/support";
import { controllers, onAll, suite } from "./unattended";

const lifetime = 80;
/** A first boot holds the node's lock, so its leaves have to outlast it. */
const firstLifetime = 200;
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
