// The agent's functions for disasters, against a real etcd and API server on loopback. Whole nodes are in the lab.
import assert from "node:assert/strict";
import { type ChildProcess, spawn } from "node:child_process";
import { createPrivateKey, X509Certificate } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { after, before, describe, it } from "node:test";
import { parse } from "yaml";
import { bootFileRenderer } from "../../../core/boot";
import { type VisitModule, visitScript } from "../../../core/boot/visit";
import { poolToken } from "../../../core/joining/tokens";
import { generateKey, privateKeyPem } from "../../../core/pki/keys";
import { asn1, hour } from "../../../core/pki/x509";
import { assignments } from "../../../core/shell";
import { reachIn } from "../../../operations/recover/lease";
import { survivorIn } from "../../../operations/recover/survey";
import { unpackRelease } from "../../core/node/support";
import { clusterOf, type ControlPlane, eventually, freePort, run } from "../../support/control-plane";
import { startControlPlane } from "../../support/control-plane";
import { scratchFolder, writeFiles } from "../../support/folders";
import { etcdReleases, skipWithout, tool } from "../../support/tools";

const modules: VisitModule[] = ["common.sh", "control-plane.sh", "etcd.sh", "quorum.sh"];

/** A controller's work folder, with these variables in place of its own. Gives a function that runs a visit there. */
function controllerWith({ settings, secrets }, variables) {
    const [WORK, script] = [scratchFolder(), bootFileRenderer(settings, secrets).node("cp-1").installScript];
    const release = unpackRelease(script);
    const PKI = `${release}/files${settings.paths.certificates}`;
    // Only the serving certificate names loopback.
    for (const end of ["crt", "key"]) fs.copyFileSync(`${PKI}/etcd-server-cp-1.${end}`, `${PKI}/etcd-peer-cp-1.${end}`);
    fs.mkdirSync(path.dirname(`${release}/files${PKI}`), { recursive: true });
    fs.symlinkSync(PKI, `${release}/files${PKI}`);
    fs.appendFileSync(`${release}/release.env`, `${assignments({ WORK, PKI, ...variables })}\n`);
    fs.symlinkSync(release, `${WORK}/current`);
    writeFiles(WORK, { record: "etcdStore=stacked:/registry" });
    const visit = (line) =>
        run("bash", ["-s"], visitScript([...modules, "recover.sh"], { WORK }, "eval", `load_survivor; ${line}`));
    return { PKI, visit };
}

for (const version of etcdReleases) {
    describe(`a lost quorum of etcd ${version}`, { skip: skipWithout(`etcd@${version}`, "openssl") }, () => {
        const names = ["cp-1", "cp-2", "cp-3"];
        const children = new Map<string, ChildProcess>();
        const [urls, data] = [{}, scratchFolder()];
        let controller;

        function start(name, ...more) {
            const { client, peer } = urls[name];
            const tls = (side) => [
                `--${side}cert-file=${controller.PKI}/etcd-server-cp-1.crt`,
                `--${side}key-file=${controller.PKI}/etcd-server-cp-1.key`,
                `--${side}trusted-ca-file=${controller.PKI}/etcd-ca-bundle.crt`,
                `--${side}client-cert-auth`,
            ];
            const args = [
                ...[`--name=${name}`, `--data-dir=${data}/${name}`, "--pre-vote", ...tls(""), ...tls("peer-")],
                ...[`--listen-client-urls=${client}`, `--advertise-client-urls=${client}`],
                ...[`--listen-peer-urls=${peer}`, `--initial-advertise-peer-urls=${peer}`],
                `--initial-cluster=${names.map((each) => `${each}=${urls[each].peer}`)}`,
            ];
            children.set(name, spawn(tool("etcd", version), [...args, ...more], { stdio: "ignore" }));
        }
        const kill = (name) => children.get(name).kill("SIGKILL") && once(children.get(name), "exit");
        const survivor = async () => survivorIn(await controller.visit("report_survivor"), "cp-1");
        const outcast = () =>
            controller.visit(
                `cp $PKI/etcd-peer-cp-{1,2}.crt; cp $PKI/etcd-peer-cp-{1,2}.key; NAME=cp-2 PEER=${urls["cp-2"].peer} ` +
                    `OWN_ETCD=${urls["cp-2"].client} ETCD_DATA=${data}/cp-2; why_outcast`,
            );

        before(async () => {
            const url = async () => `https://127.0.0.1:${await freePort()}`;
            for (const name of names) urls[name] = { client: await url(), peer: await url() };
            controller = controllerWith(await clusterOf(), {
                MEMBERS: names.map((name) => `${name} ${urls[name].peer} ${urls[name].client}`).join("\n"),
                ...{ PEER: urls["cp-1"].peer, OWN_ETCD: urls["cp-1"].client, ETCD_DATA: `${data}/cp-1` },
            });
            for (const name of names) start(name);
        });
        after(() => Promise.all(names.map(kill)));

        it("is told from one that stands, and the survivor still says how far it has got", async () => {
            await eventually("a quorum", async () => (await survivor()).hasQuorum);
            await controller.visit(`etcd_post $OWN_ETCD/v3/kv/put '{"key":"YQ=="}'`);
            await Promise.all([kill("cp-2"), kill("cp-3")]);
            const { hasQuorum, hosts, reach, needs, free } = await survivor();
            assert.deepEqual([hasQuorum, Object.keys(hosts), reach], [false, names, { revision: "2" }]);
            assert.ok(needs > 0 && free > 0);
        });

        it("is rebuilt by a pod that differs in its name, its mark and one flag", async () => {
            const [usual, forcing] = await Promise.all(["pod_text etcd", "forcing_pod"].map(controller.visit));
            const [container] = parse(forcing).spec.containers;
            const added = container.command.filter((flag) => !parse(usual).spec.containers[0].command.includes(flag));
            assert.deepEqual(
                [parse(forcing).metadata.name, container.name, container.env.at(-1).value, added],
                ["etcd-recover", "etcd", "etcd-recover", ["--force-new-cluster"]],
            );
            await kill("cp-1");
            start("cp-1", ...added);
            await eventually("one member", () => controller.visit("is_alone && echo yes"));
            assert.deepEqual((await survivor()).reach, { revision: "2" });
        });

        it("outvotes an old member only once the recovery is noted", async () => {
            assert.equal(await outcast(), "");
            await controller.visit("note_recovery");
            await kill("cp-1");
            start("cp-1");
            await eventually("one member", () => controller.visit("is_alone && echo yes"));
            assert.equal(await outcast(), "etcd has removed this member\n");
        });

        it("stops both old members when they return together", async () => {
            for (const name of ["cp-2", "cp-3"]) start(name);
            await eventually("both to end", () => names.slice(1).every((it) => children.get(it).exitCode !== null), 30);
            await controller.visit("is_alone");
        });
    });
}

describe("a real API server", { skip: skipWithout("etcd", "kube-apiserver", "kubectl", "openssl") }, () => {
    let plane: ControlPlane, cluster, stranger, PKI, releases;
    let serial = 0;
    const patch = (target, body) =>
        plane.api(target, body, { method: "PATCH", headers: { "content-type": "application/merge-patch+json" } });
    const inRelease = (release, variables, lines) =>
        run("bash", [`${release}/run`, "eval", `${assignments({ PKI, ...variables })}\n${lines}`]);

    before(async () => {
        cluster = await clusterOf({ pools: { spot: {}, other: {} }, joining: { readmitMembers: true } });
        stranger = await clusterOf();
        plane = await startControlPlane(cluster.assets, ["etcd", "kube-apiserver", "kube-controller-manager"]);
        await plane.apply("manifests/rbac/", "manifests/joining/rbac", "manifests/joining/tokens");
        await plane.apply("manifests/reconciler/");
        PKI = plane.path(cluster.settings.paths.certificates);
        const files = bootFileRenderer(cluster.settings, cluster.secrets);
        releases = [files.node("cp-1"), files.pool("spot")].map(({ installScript }) => unpackRelease(installScript));
    });
    after(() => plane?.stop());

    it("stores Leases whose time is read", async () => {
        await plane.stop("kube-controller-manager");
        const { visit } = controllerWith(cluster, { OWN_ETCD: `https://127.0.0.1:${plane.port(2379)}` });
        const lease = {
            metadata: { name: "last" },
            spec: { holderIdentity: "a", renewTime: "2031-02-03T04:05:06.700000Z" },
        };
        const leases = "/apis/coordination.k8s.io/v1/namespaces/default/leases";
        await eventually(
            "our Lease to be the latest",
            async () => {
                await plane.api(leases, { ...lease, metadata: { name: `last-${++serial}` } });
                return reachIn(await visit("latest_lease")).time === "2031-02-03T04:05:06Z";
            },
            10,
        );
        await plane.start("kube-controller-manager");
    });

    it("loses an add-on's pod that a dead node has never started, and keeps one that has run there", async () => {
        const labels = { "app.kubernetes.io/managed-by": "cluster-bootstrap" };
        const spec = { nodeName: "dead", containers: [{ name: "main", image: "none.invalid/none" }] };
        await plane.api("/api/v1/nodes", { metadata: { name: "dead" } });
        await plane.api("/apis/apps/v1/namespaces/kube-system/deployments", {
            metadata: { name: "dns", labels },
            spec: { replicas: 2, selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
        });
        const pods = "/api/v1/namespaces/kube-system/pods";
        const names = async () => (await plane.api(pods)).items.map(({ metadata }) => metadata.name);
        await eventually("its pods", async () => (await names()).length === 2);
        const both = await names();
        await patch(`${pods}/${both[0]}/status`, { status: { conditions: [{ type: "Ready", status: "False" }] } });
        const variables = { WORK: scratchFolder(), OWN_API: plane.server, PKI: cluster.settings.paths.certificates };
        const lines = `PATH=${path.dirname(tool("kubectl"))}:$PATH; unblock_addons "$(judge_addons)"`;
        await inRelease(releases[0], variables, lines);
        const left = await names();
        assert.deepEqual(
            both.map((name) => left.includes(name)),
            [true, false],
        );
    });

    /** A member whose certificate has just expired asks, and the reconciler answers. Gives what that printed. */
    async function comeBack({ token = "spot", ready = "Unknown", signer = cluster, ...how } = {}) {
        const [name, folder] = [`member-${++serial}`, scratchFolder()];
        const labels = { "node-restriction.kubernetes.io/pool": "spot" };
        const { metadata } = await plane.api("/api/v1/nodes", { metadata: { name, labels } });
        await patch(`/api/v1/nodes/${name}/status`, { status: { conditions: [{ type: "Ready", status: ready }] } });
        const made = Date.parse(metadata.creationTimestamp);
        const validity = { notBefore: new Date(made - 2 * hour), notAfter: new Date(made + (how.endsAfter ?? 1000)) };
        const [key, { active }] = [await generateKey("ECDSA"), signer.secrets.clusterCa];
        const subject = { commonName: `system:node:${how.certifiedAs ?? name}`, organization: "system:nodes" };
        const cert = asn1().signLeaf({ ...subject, usages: ["client"], dnsNames: [], ipAddresses: [] }, key, validity, {
            key: createPrivateKey(active.key),
            ...asn1().authorityFields(new X509Certificate(active.cert)),
        });
        writeFiles(folder, {
            "old.pem": cert + privateKeyPem(how.lacksKey ? await generateKey("ECDSA") : key),
            token: `token: ${poolToken(cluster.settings, cluster.secrets.tokenSeed, token)}\n`,
        });
        const CERT = `${folder}/current.pem`;
        fs.symlinkSync("old.pem", CERT);
        await eventually("its expiry", () => Date.now() > validity.notAfter.getTime() + 1000);

        const own = { CERT, KEY: CERT, API: plane.server, CREDENTIALS: [`${folder}/token`] };
        const posing = how.certifiedAs ? `grep() { echo system:node:${name}; }` : "";
        const lines = `${posing}\nrestart_kubelet() { echo restarted; }; ask_for_readmission`;
        let outcome;
        void inRelease(releases[1], own, lines).then(...Array(2).fill((text) => (outcome = `${text}`)));
        const kubeconfig = plane.kubeconfig(
            plane.assets["auth/kubeconfig"].replace(
                /(client-(certificate|key)-data: ).*/g,
                (_, lead, part) => lead + btoa(plane.leaf("reconciler")[part === "key" ? "key" : "cert"]),
            ),
        );
        const review = `set -ufo pipefail; declare -A owners profiles declared pools claims
            reconciler_kube() { ${tool("kubectl")} --kubeconfig ${kubeconfig} --cache-dir ${plane.path("cache")} "$@"; }
            load_inventory && review_requests`;
        let log = "";
        const answer = () => inRelease(releases[0], { OWN_API: plane.server }, review);
        await eventually("an answer", async () => (log += await answer()) && outcome, 60);
        return { name, log, outcome, pem: fs.readFileSync(CERT, "utf8") };
    }

    it("readmits a member that has its old key", async () => {
        const { name, outcome, pem } = await comeBack();
        assert.match(outcome, /^restarted/);
        assert.equal((await plane.request(`/api/v1/nodes/${name}`, { cert: pem, key: pem })).status, 200);
    });

    const refusals = [
        ["has the certificate, but not its key", () => ({ lacksKey: true }), /does not have the key/],
        ["has another member's certificate", () => ({ certifiedAs: "member-0" }), /has another name/],
        ["has another cluster's certificate", () => ({ signer: stranger }), /not from this cluster's CA/],
        ["has another pool's token", () => ({ token: "other" }), /is taken/],
        ["had the name before this Node", () => ({ endsAfter: -hour }), /expired before this Node was made/],
        ["is a copy of a member that runs", () => ({ ready: "True" }), /its Node is Ready/],
    ];
    for (const [what, how, reason] of refusals) {
        it(`denies a machine that ${what}`, async () => {
            const { log, outcome } = await comeBack(how());
            assert.match(log, reason);
            assert.match(outcome, /was denied/);
        });
    }
});
