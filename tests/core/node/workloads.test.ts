// The wait for the add-ons, on what kubectl prints. The lab shows it beside a dead node and with a broken add-on.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { scratchFolder } from "../../support/folders";
import { runShell } from "./support";

const nodes = [
    "a True kubelet is posting ready status",
    "b True kubelet is posting ready status",
    "dead Unknown Kubelet stopped posting node status.",
    "sick False container runtime is down",
    "cut-off False container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady",
];
const agent = (node, hash, ready = "True", template = 1) =>
    `cni-${node} DaemonSet cni ${hash} ${node} ${ready} True <none> ${template}`;
const daemonSet = (pods, seen = 2) => `DaemonSet cni 2 ${seen} ${pods} <none> <none> <none> 2`;

/** The exit status, the pods that were deleted, and the message. */
function wait(workload, pods, otherAnswers = "") {
    const api = `kube() { case "$4" in
        ${otherAnswers}
        nodes) echo '${nodes.join("\n")}' ;;
        daemonsets,*) echo '${workload}' ;;
        controllerrevisions) printf 'cni old\ncni new\n' ;;
        pods) echo '${pods.join("\n")}' ;;
        pod) echo "$5 $6" >>"$WORK/deleted" ;;
    esac; }`;
    const { stdout, output } = runShell(
        `set -euo pipefail; ${api}; : >"$WORK/deleted"; (await_addons) >&2 && echo done || echo waits; sort -u "$WORK/deleted"`,
        { WORK: scratchFolder(), TIMEOUT: 0 },
    );
    return { outcome: stdout.trim().replaceAll("\n", ", "), output };
}

describe("the wait for a DaemonSet", () => {
    it("ends when every Ready node runs its newest revision", () => {
        const pods = [agent("a", "new"), agent("b", "new"), agent("dead", "old"), agent("sick", "old", "False")];
        assert.equal(wait(daemonSet(4), pods).outcome, "done");
    });

    it("ends when a newer controller has only hashed the same template anew", () => {
        assert.equal(wait(daemonSet(2), [agent("a", "old", "True", 2), agent("b", "new")]).outcome, "done");
    });

    it("goes on until its controller has seen the change and made every pod", () => {
        assert.equal(wait(daemonSet(1, 1), [agent("a", "new")]).outcome, "waits");
        assert.equal(wait(daemonSet(2), [agent("a", "new")]).outcome, "waits");
    });

    it("replaces one pod at a time where a dead node holds the controller up, and none otherwise", () => {
        const old = [agent("a", "old"), agent("b", "old")];
        assert.equal(wait(daemonSet(3), [...old, agent("dead", "new", "False")]).outcome, "waits, cni-a --wait=false");
        assert.equal(wait(daemonSet(2), old).outcome, "waits");
    });

    it("stops at a pod that has broken its node's network, and names it", () => {
        const pods = [agent("a", "old"), agent("cut-off", "new", "False"), agent("dead", "old")];
        const { outcome, output } = wait(daemonSet(3), pods);
        assert.equal(outcome, "waits");
        assert.match(output, /^unready DaemonSet\/cni cni-cut-off cut-off$/m);
    });
});

describe("the wait for Calico", () => {
    /** The pod on `a` is new and not ready. The types are the values of CLUSTER_TYPE. */
    function outcome(oldType, newType) {
        const named = (line) => line.replaceAll("cni", "calico-node");
        const pods = [agent("a", "new", "False", 2), agent("b", "old"), agent("cut-off", "old")].map(named);
        const types = [`a ${newType}`, `b ${oldType}`, `cut-off ${oldType}`].map((line) => `calico-node-${line}`);
        const answers = `daemonset/calico-node) echo ${newType} ;;
            pods) if [[ $* == *CLUSTER_TYPE* ]]; then echo '${types.join("\n")}'; else echo '${pods.join("\n")}'; fi ;;`;
        return wait(named(daemonSet(3)), pods, answers).outcome;
    }

    it("replaces every pod that runs no BGP, since the first that does has no peer until then", () => {
        assert.equal(outcome("k8s", "k8s,bgp"), "waits, calico-node-b --wait=false, calico-node-cut-off --wait=false");
    });

    it("leaves every other change to go a node at a time", () => {
        assert.equal(outcome("k8s,bgp", "k8s,bgp"), "waits");
        assert.equal(outcome("k8s,bgp", "k8s"), "waits");
        assert.equal(outcome("k8s", "k8s"), "waits");
    });
});

describe("the wait for a Deployment", () => {
    const deployment = (updated, present) => `Deployment my-dns 2 2 <none> 2 ${updated} ${present}`;
    const pod = (node, rest = "True True <none>") => `dns-${node} ReplicaSet my-dns-5d8f <none> ${node} ${rest}`;

    it("ends when no older pod is left, and those on Ready nodes are ready", () => {
        assert.equal(wait(deployment(2, 2), [pod("a"), pod("dead", "False True <none>")]).outcome, "done");
        assert.equal(wait(deployment(1, 2), [pod("a"), pod("b")]).outcome, "waits");
        assert.equal(wait(deployment(2, 2), [pod("a"), pod("b", "False True <none>")]).outcome, "waits");
    });

    it("waits for the scheduler, but not for a node that is not there", () => {
        assert.equal(wait(deployment(2, 2), [pod("a"), pod("<none>", "<none> <none> <none>")]).outcome, "waits");
        assert.equal(wait(deployment(2, 2), [pod("a"), pod("<none>", "<none> False <none>")]).outcome, "done");
    });

    it("removes a pod that a dead node has never started", () => {
        const pods = [pod("a"), pod("dead", "<none> True <none>")];
        assert.equal(wait(deployment(1, 2), pods).outcome, "waits, dns-dead --force");
    });

    it("removes a pod that cannot finish terminating on a dead node", () => {
        const pods = [pod("dead", "False True 2027-01-01T00:00:00Z")];
        assert.equal(wait(deployment("<none>", "<none>"), pods).outcome, "waits, dns-dead --force");
    });
});
