import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import path from "node:path";
import { describe, it } from "node:test";
import { judgeAddons } from "../../operations/status/judge/addons";
import { judgeApi } from "../../operations/status/judge/api";
import { judgeControlPlane } from "../../operations/status/judge/control-plane";
import { judgeEtcd } from "../../operations/status/judge/etcd";
import { explainFailure } from "../../operations/status/judge/failures";
import { judgeFiles } from "../../operations/status/judge/files";
import { judgeNodes } from "../../operations/status/judge/nodes";
import { differences, revisionDifference } from "../../operations/status/judge/records";
import { recordText } from "../../core/node/record";
import { liveGenerations, rotationPosition } from "../../core/pki/rotation";
import { roots } from "../../core/pki/types";

const thresholds = { now: new Date("2027-01-01") };
const certificate = { validFrom: "2026-10-01", validTo: "2027-10-01", issuer: "CN=ca" };
const summary = ({ status, failing }) => [status, ...failing];

const steps = [
    { generation: 1, phase: "drop" },
    ...[2, 3].flatMap((generation) => ["trust", "sign", "drop"].map((phase) => ({ generation, phase }))),
];
const [first, trust, sign, drop] = steps;
function keysAt(step) {
    const { active, others } = liveGenerations(step);
    return [active, ...others].map((generation) => `key${generation}`).join(",");
}
const rotationAt = (step) => Object.fromEntries(roots.map((root) => [root, step]));

function recordOf(name, changes = {}) {
    const role = name.startsWith("cp") ? { role: "controller", etcd: "3.5.16" } : { role: "worker" };
    return {
        format: "1",
        name,
        kubernetes: "1.34.3",
        serviceCidr: "10.3.0.0/16",
        clusterCa: "key1",
        ...role,
        ...changes,
    };
}

/** The advice by node, for a folder with cp-1, cp-2 and w-1. `nodes` has those that differ from it, with how. */
function adviceFor(
    nodes,
    { step = first, folder = {}, unlistedMembers = [], served = undefined, lost = false, notAfter = undefined } = {},
) {
    const rendered = { clusterCa: keysAt(step), ...folder };
    const script = (name) => [name, { digest: "folder", record: recordOf(name, rendered), notAfter }];
    const wanted = {
        nodes: new Map(["cp-1", "cp-2", "w-1"].map(script)),
        pools: new Map([script("spot")]),
        controllers: [{ name: "cp-1", certificate }],
        rotation: lost ? undefined : rotationAt(step),
    };
    const live = [...new Set([...wanted.nodes.keys(), ...Object.keys(nodes)])].map((name) => {
        const { node, ...changes } = nodes[name] ?? {};
        const record = recordOf(name, { ...rendered, ...changes });
        return { name, ready: true, files: name in nodes ? "other" : "folder", record, ...node };
    });
    const apiServers = [{ name: "cp-1", served: { ...certificate, ...served } }];
    const { failing } = judgeFiles(wanted, { nodes: live, apiServers, unlistedMembers, ...thresholds });
    return Object.fromEntries(failing.map((text) => text.split(/: (.*)/s, 2)));
}

const toRun = /run its install.sh|run it again/;

describe("status's advice on a node's files", () => {
    it("is to run the script on a node that is one step behind", () => {
        assert.deepEqual(adviceFor({}), {});
        for (const advice of [
            adviceFor({ "cp-1": { kubernetes: "1.33.4" } }),
            adviceFor({ "cp-1": { etcd: "3.4.16" } }),
            adviceFor({ "cp-1": { clusterCa: keysAt(first) } }, { step: trust }),
            adviceFor({ "cp-1": { clusterCa: keysAt(trust) } }, { step: sign }),
            adviceFor({ "cp-1": {} }, { served: { validFrom: "2026-01-01" } }),
        ]) {
            assert.match(advice["cp-1"], /^runs old files \(.*\); run its install.sh again$/);
        }
    });

    it("is to run no script at all when one node is newer than the folder", () => {
        for (const [changes, options] of [
            [{ kubernetes: "1.34.10" }],
            [{ kubernetes: "1.35.0" }],
            [{ etcd: "3.6.4" }],
            [{ format: "2" }],
            [{ kubernetes: "1.33.4", etcd: "3.5.21" }],
            [{ clusterCa: keysAt(trust) }],
            [{ clusterCa: keysAt(sign) }],
            [{ clusterCa: keysAt(sign) }, { step: trust }],
            [{ clusterCa: keysAt(drop) }, { step: sign }],
            [{}, { served: { validFrom: "2026-12-01" } }],
        ]) {
            const advice = adviceFor({ "cp-1": changes, "cp-2": {}, "w-1": { kubernetes: "1.34.1" } }, options);
            assert.match(advice["cp-1"], /^is newer than the folder \(.*\). Do not run/);
            assert.match(advice["cp-2"], /Do not run the folder's script: the folder is older than cp-1$/);
            assert.doesNotMatch(JSON.stringify(advice), toRun);
        }
    });

    it("goes by the revisions where they differ, whatever else suggests", () => {
        const folder = { format: "2", revision: "200" };
        const adviceOn = (changes, options = {}) => adviceFor({ "cp-1": changes }, { folder, ...options })["cp-1"];
        const old = /^runs old files \(revision \d+, where the folder has 200\); run its install.sh again$/;
        assert.match(adviceOn({ revision: "99" }), old);
        assert.match(adviceOn({ revision: undefined, format: "1" }), old);
        assert.match(adviceOn({ revision: "99", clusterCa: keysAt(sign) }, { step: trust }), old);
        assert.match(adviceOn({ revision: "99", kubernetes: "1.35.0" }), /^runs old files, but .* refuses it \(Kub/);
        assert.match(adviceOn({ revision: "1000", kubernetes: "1.34.1" }), /^is newer than the folder \(revision 1000/);
        assert.match(adviceOn({ revision: "5" }, { folder: {} }), /^is newer than the folder/);
        assert.match(adviceOn({}), /cannot be known/);
        for (const revision of ["99", "1000"])
            assert.equal(adviceOn({ revision, node: { files: "folder" } }), undefined);
        const grown = adviceFor({ "w-1": { revision: "99" }, "cp-3": { revision: "300" } }, { folder });
        assert.match(grown["w-1"], /the folder is older than cp-3$/);
    });

    it("is no script when a node has the folder's files under a later revision, which the cluster has seen", () => {
        const nodes = { "cp-1": { revision: "300", node: { files: "folder" } }, "cp-2": { revision: "99" } };
        const advice = adviceFor(nodes, { folder: { format: "2", revision: "200" } });
        assert.deepEqual(Object.keys(advice), ["cp-2"]);
        assert.match(advice["cp-2"], /Do not run the folder's script: the folder is older than cp-1$/);
    });

    it("is no script with an expired certificate", () => {
        for (const changes of [{ kubernetes: "1.34.1" }, { node: { applying: "folder" } }]) {
            const adviceUntil = (day) => adviceFor({ "w-1": changes }, { notAfter: new Date(day) })["w-1"];
            assert.match(adviceUntil("2027-01-02"), toRun);
            assert.match(adviceUntil("2026-12-31"), /has expired, so it refuses; run "up"/);
            assert.doesNotMatch(adviceUntil("2026-12-31"), toRun);
        }
    });

    it("is a reset for a node with another role, and for a worker that has missed a rotation", () => {
        assert.match(adviceFor({ "w-1": { role: "controller" } })["w-1"], /refuses it \(role is .* --reset/);
        const missed = { clusterCa: keysAt(first) };
        const advice = adviceFor({ "cp-1": missed, "w-1": missed }, { step: sign });
        assert.match(advice["w-1"], /--reset/);
        assert.doesNotMatch(advice["cp-1"], /--reset/);
    });

    it("says so when the order cannot be known", () => {
        for (const advice of [
            adviceFor({ "w-1": {} }),
            adviceFor({ "w-1": { node: { record: undefined } } }),
            adviceFor({ "w-1": { clusterCa: keysAt(sign) } }, { step: drop }),
            adviceFor({ "w-1": { clusterCa: keysAt(first) } }, { step: trust, lost: true }),
        ]) {
            assert.match(advice["w-1"], /^runs other files, and which are newer cannot be known. If the folder is/);
        }
    });

    it("is never a controller's script while the cluster has a Node or a member that the folder lacks", () => {
        for (const changes of [{}, { kubernetes: "1.33.4" }, { node: { applying: "folder" } }]) {
            const grown = adviceFor({ "cp-1": changes, "w-2": {} });
            assert.match(grown["cp-1"], /The folder lacks w-2, which this script may delete/);
            assert.equal(grown["w-2"], "the folder has no script for it");
            const joining = adviceFor({ "cp-1": changes, "w-2": { node: { files: undefined, record: undefined } } });
            const member = adviceFor({ "cp-1": changes }, { unlistedMembers: ["cp-3"] });
            assert.match(member["cp-1"], /The folder lacks cp-3/);
            assert.doesNotMatch(JSON.stringify([grown, joining, member]), toRun);
        }
        const pooled = adviceFor({ "cp-1": { kubernetes: "1.34.1" }, "spot-a": { name: "spot" } });
        assert.match(pooled["cp-1"], toRun);
    });

    it("is never a script that refuses", () => {
        for (const [changes, options, expected] of [
            [{ kubernetes: "1.32.3" }, {}, /^is too far behind .* one minor at a time/],
            [{ etcd: "3.4.16" }, { folder: { etcd: "3.6.4" } }, /^is too far behind \(etcd 3.4.16/],
            [{ clusterCa: keysAt(first) }, { step: sign }, /^is too far behind .* one phase at a time/],
            [{ clusterCa: keysAt(trust) }, { step: drop }, /refuses it .*two or more phases away.* cannot be known/],
            [{ clusterCa: "stranger" }, {}, /refuses it .*another cluster's/],
            [{ serviceCidr: "10.9.0.0/16" }, {}, /refuses it \(serviceCidr is 10.9.0.0\/16, where the folder has/],
        ]) {
            const advice = adviceFor({ "cp-1": changes }, options)["cp-1"];
            assert.match(advice, expected);
            assert.doesNotMatch(advice, toRun);
        }
    });

    it("names the nodes that a script has to wait for", () => {
        const [old, older] = [{ kubernetes: "1.33.4" }, { kubernetes: "1.32.3" }];
        const waits = (name) => new RegExp(`fails until these have caught up: ${name}$`);
        assert.match(adviceFor({ "cp-1": old, "w-1": old })["w-1"], waits("cp-1"));
        assert.match(adviceFor({ "cp-1": old, "w-1": older })["cp-1"], toRun);
        assert.match(adviceFor({ "cp-1": old, "cp-2": older })["cp-1"], waits("cp-2"));
        const [trusting, unaware] = [{ clusterCa: keysAt(trust) }, { clusterCa: keysAt(first) }];
        assert.match(adviceFor({ "cp-1": trusting, "w-1": unaware }, { step: sign })["cp-1"], waits("w-1"));
        assert.match(adviceFor({ "cp-1": trusting, "w-1": trusting }, { step: sign })["w-1"], waits("cp-1"));
    });

    it("reports a run that has not ended, whatever files the node reports", () => {
        const unfinished = "its script is running, or was interrupted or failed: see its log and run it again";
        const adviceTo = (node) => adviceFor({ "w-1": { node } })["w-1"];
        assert.equal(adviceTo({ applying: "folder" }), unfinished);
        assert.equal(
            adviceTo({ applying: "next", files: "folder" }),
            `${unfinished}. That script is not this folder's`,
        );
        assert.match(adviceTo({ files: undefined }), /^reports no files/);
    });

    it("never mistakes the order of two steps of a rotation", () => {
        for (const [node, folder] of steps.flatMap((a) => steps.filter((b) => a !== b).map((b) => [a, b]))) {
            const [{ order }] = differences({ etcdCa: keysAt(node) }, { etcdCa: keysAt(folder) }, rotationAt(folder));
            const truth = rotationPosition(node) > rotationPosition(folder) ? "newer" : "older";
            assert.equal(order ?? truth, truth, `${keysAt(node)} against ${keysAt(folder)}`);
        }
    });

    it("expects a refusal exactly where the node's own guard refuses", () => {
        const current = (change = {}) => recordOf("cp-1", { format: "2", revision: "200", ...change });
        const changes = [
            ...["1.32.3", "1.33.4", "1.34.1", "1.34.9", "1.35.0"].map((kubernetes) => ({ kubernetes })),
            ...["3.4.16", "3.6.4"].map((etcd) => ({ etcd })),
            ...[{ serviceCidr: "10.3.0.0/16,fd00::/108" }, { name: "cp-2" }, { etcdPeer: "https://[fd00::1]:2380" }],
            ...[{ role: "worker" }, { clusterDomainSuffix: "other" }, { etcdStore: "external:/" }],
            ...[{ revision: "99" }, { revision: "1000" }, { format: "3", revision: "1000" }],
        ].map((change) => current(change));
        const phases = steps.slice(0, 5).map((step) => current({ clusterCa: keysAt(step) }));
        const pairs = [
            ...changes.flatMap((record) => [
                [record, current()],
                [current(), record],
            ]),
            [recordOf("cp-1"), current()],
            ...phases.flatMap((from) => phases.map((to) => [from, to])),
        ];
        const guard = `. common.sh; . steps.sh; . guard.sh
            while read -r before && read -r RECORD; do
                (check_identity; check_order; check_change) &>/dev/null && echo false || echo true
            done`;
        const refused = execFileSync("bash", ["-c", guard], {
            cwd: path.join(__dirname, "../../agent"),
            input: pairs.flatMap((pair) => pair.map((record) => `${recordText(record)}\n`)).join(""),
            encoding: "utf8",
        });
        const expectsRefusal = (from, to) =>
            revisionDifference(from, to)?.order === "newer" || differences(from, to, undefined).some((it) => it.remedy);
        assert.deepEqual(
            pairs.map(([from, to]) => `${expectsRefusal(from, to)}`),
            refused.trim().split("\n"),
        );
    });
});

describe("status's advice on a 403", () => {
    const admin = { name: "kubernetes-admin", groups: ["cluster-bootstrap:admins"] };
    const forbidden = (name) => ({ status: 403, reason: `nodes is forbidden: User "${name}" cannot list resource` });

    it("is break-glass only for an administrator whom the API server itself refuses", () => {
        assert.match(explainFailure(forbidden(admin.name), admin), /break-glass/);
        assert.match(explainFailure(forbidden("monitor"), undefined), /User "monitor" cannot .* Grant this user/);
        assert.match(explainFailure(forbidden("proxy"), admin), /Grant this user/);
        assert.match(explainFailure(forbidden(admin.name), { ...admin, groups: ["other"] }), /Grant this user/);
        assert.match(explainFailure({ status: 403 }, admin), /what stands in front of it$/);
    });
});

describe("status's judgement of servers", () => {
    const server = (name, changes = {}) => ({
        ...{ name, reached: true, status: 200, served: certificate, identified: true, failingChecks: [] },
        ...changes,
    });
    const apiWith = (second, pods = []) =>
        summary(
            judgeApi(
                { endpoint: server("lb"), apiServers: [server("cp-1"), server("cp-2", second)] },
                pods,
                thresholds,
            ),
        );

    it("finds the one bad API server behind a balancer", () => {
        const serving = (changes) => ({ status: undefined, served: { ...certificate, ...changes } });
        assert.deepEqual(apiWith(serving({ validTo: "2026-12-22", distrust: "CERT_HAS_EXPIRED" })), [
            "critical",
            "cp-2: its certificate expired 10 days ago",
        ]);
        assert.match(apiWith(serving({ distrust: "CERT_HAS_EXPIRED" }))[1], /from a CA that is expired/);
        assert.match(apiWith(serving({ distrust: "ERR_TLS_CERT_ALTNAME_INVALID" }))[1], /is for other names/);
        assert.deepEqual(apiWith({ status: 500, failingChecks: ["etcd"] }), ["warning", "cp-2: not ready (500, etcd)"]);
        assert.deepEqual(apiWith({ status: 401 }), ["warning", "cp-2: refuses the folder's admin certificate"]);
    });

    it("takes a kubelet's word for an API server that is out of reach", () => {
        const hidden = { reached: false, status: undefined, served: undefined, error: "no answer" };
        assert.deepEqual(apiWith(hidden), ["warning", "cp-2: no answer"]);
        assert.deepEqual(apiWith(hidden, [{ program: "kube-apiserver", node: "cp-2" }]), ["ok"]);
    });

    const names = ["cp-1", "cp-2", "cp-3"];
    const view = (name, leader, listed = names) => ({
        ...server(name, { healthy: true, alarms: [], raft: { clusterId: "same", leader } }),
        members: listed.map((id) => ({ id, name: id, urls: [] })),
    });
    const etcdWith = (etcd, stacked = true) =>
        summary(judgeEtcd({ stacked, members: etcd.map(({ name }) => ({ name })) }, { etcd }, thresholds));

    it("finds a founder that began afresh under its old cluster's ID, and takes no election for one", () => {
        const others = [view("cp-2", "cp-2"), view("cp-3", "cp-2")];
        const [status, fault] = etcdWith([view("cp-1", "cp-1", ["cp-1"]), ...others]);
        assert.equal(status, "critical");
        assert.match(fault, /^these are separate etcd clusters: cp-1 \| cp-2, cp-3\./);
        assert.deepEqual(etcdWith([view("cp-1", "cp-1"), ...others]), ["ok"]);
    });

    it("expects an external etcd neither to be listed whole nor to tell its members", () => {
        const closed = { ...view("cp-1"), raft: undefined, members: undefined };
        assert.deepEqual(etcdWith([view("https://etcd", "cp-1")], false), ["ok"]);
        assert.deepEqual(etcdWith([closed], false), ["ok"]);
        assert.deepEqual(etcdWith([closed]), ["unknown", "cp-1: does not tell its cluster's ID"]);
    });
});

describe("status's judgement of pods", () => {
    it("goes by the pods without an election, and believes no node that is down", () => {
        const wanted = { controllers: [], elections: [{ program: "kube-scheduler" }] };
        const pods = { value: [{ name: "kube-scheduler-cp-1", node: "cp-1", program: "kube-scheduler", ready: true }] };
        const on = (ready) =>
            judgeControlPlane(wanted, { pods, leases: [], nodes: { value: [{ name: "cp-1", ready }] } });
        assert.deepEqual([on(true).status, on(false).status], ["ok", "critical"]);
    });

    it("is critical without the CNI's agent, and warns without its operator or on a node without a network", () => {
        const without = (kind) => judgeAddons([{ addon: { part: "cilium", kind }, seen: { value: undefined } }]).status;
        assert.deepEqual([without("DaemonSet"), without("Deployment")], ["critical", "warning"]);
        const nodes = [
            { name: "a", ready: true },
            { name: "b", ready: true, networkUnavailable: true },
        ];
        assert.deepEqual(summary(judgeNodes([], nodes)), ["warning", "b: its pod network is unavailable"]);
    });
});
