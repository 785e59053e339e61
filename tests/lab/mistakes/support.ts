// Ways to run a node's script badly, and to see what became of the node.
import assert from "node:assert/strict";
import { scriptIn } from "../../support/rendered";
import { type Lab, type LabNode, until } from "../harness";

export const work = "/var/lib/cluster-bootstrap";
export const pki = "/etc/kubernetes/pki";

export const scriptOf = (lab: Lab, name) => lab.asset(`nodes/${name}/install.sh`);

/** The script in a boot file, with a shorter time-out. */
export const impatient = (bootFile, seconds) => scriptIn(bootFile).replace(/^TIMEOUT=\d+/m, `TIMEOUT=${seconds}`);

/** All that the node runs on: its files, and its record. */
export const filesOf = (node: LabNode) =>
    node.run(`find /etc/kubernetes ${work}/record /etc/systemd/system/{kubelet,containerd}.service* -type f \\
        -exec sha256sum {} + 2>/dev/null | sort -k2 || true`);

/** The process IDs of these programs, by name. */
export async function processesOf(node: LabNode, names = "kubelet|containerd|etcd|kube-(api|sch|con).*|haproxy") {
    const lines = await node.run(`pgrep -lx '${names}' || true`);
    return Object.fromEntries(lines.split("\n").map((line) => line.split(" ").reverse()));
}

/** Runs a script, and checks how it ends. Gives what it printed. */
export async function expectEnding(node: LabNode, script, status, message, args = []) {
    const outcome = await node.install(script, args);
    const output = outcome.stdout + outcome.stderr;
    assert.equal(outcome.status, status, output);
    assert.match(output, message);
    return output;
}

export async function assertRefused(node: LabNode, script, reason, args = []) {
    const before = [await filesOf(node), await processesOf(node)];
    const output = await expectEnding(node, script, 2, reason, args);
    assert.deepEqual([await filesOf(node), await processesOf(node)], before);
    return output;
}

export async function etcdMembers(node: LabNode) {
    const tls = `--cacert ${pki}/etcd-ca-bundle.crt --cert ${pki}/etcd-maintenance.crt --key ${pki}/etcd-maintenance.key`;
    const reply = await node.run(`curl -sSf ${tls} https://127.0.0.1:2379/v3/cluster/member/list -d '{}'`);
    return JSON.parse(reply).members;
}

/** The names of etcd's members, as this node's member lists them. */
export async function memberNames(node: LabNode) {
    return (await etcdMembers(node)).map(({ name, isLearner }) => `${name}${isLearner ? " (learner)" : ""}`).sort();
}

export const apiIsReady = (lab: Lab, node: LabNode) =>
    lab.kubectl([`--server=https://${node.address}:6443`, "--request-timeout=5s", "get", "--raw=/readyz"]);

/**
 * Starts a script in the background, and stops all its processes before the first command for which `condition`, which
 * is shell, holds. Gives the ID of their group.
 */
export async function freezeAt(node: LabNode, script, condition) {
    await node.loadImages();
    await node.write("/root/frozen.sh", script);
    await node.write(
        "/root/freeze.sh",
        `unset BASH_ENV; set -T; trap 'if ${condition}; then echo $$ >/root/frozen; kill -STOP 0; fi' DEBUG`,
    );
    await node.run(
        "rm -f /root/frozen; BASH_ENV=/root/freeze.sh setsid -f bash /root/frozen.sh &>/root/frozen.log </dev/null",
    );
    return until(`the script to reach ${condition}`, () => node.run("cat /root/frozen || ! cat /root/frozen.log >&2"));
}

export const changeHasEnded = (node: LabNode) =>
    until("the change to end", async () => (await node.attempt(`test -e ${work}/pending`)).status === 1);

/** Takes a static pod away while `work` runs. */
export async function withoutPod(node: LabNode, name, work) {
    await node.run(`mv /etc/kubernetes/manifests/${name}.yaml /root/`);
    try {
        await until(`${name} to stop`, async () => (await node.attempt(`pgrep -x ${name}`)).status === 1);
        await work();
    } finally {
        await node.run(`mv /root/${name}.yaml /etc/kubernetes/manifests/`);
    }
}

/** Drops all that these machines send to the node, until the result is called. */
export async function cutOff(node: LabNode, others: LabNode[]) {
    const addresses = others.map(({ address }) => address).join(", ");
    await node.run(
        `nft -f - <<<'table ip cut { chain input { type filter hook input priority -10; ip saddr { ${addresses} } drop; }; }'`,
    );
    return () => node.run("nft delete table ip cut");
}
