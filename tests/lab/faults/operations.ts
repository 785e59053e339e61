// Each operation as its runbook has it: an edit and a command. Each also knows what it was for.
import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import { writeFileSync } from "node:fs";
import { until } from "../harness";
import { work } from "../mistakes/support";
import { credentialsOf, expectRevocation, joinToken } from "./credentials";
import type { Operation, Round } from "./draws";
import type { Site } from "./site";

export const apply = ["apply", "cluster.yaml", "--yes", "--json", "--restart-workloads"];

export interface Task {
    command: string[];
    /** Called once the command has succeeded. */
    onSuccess?(): void;
    /** Throws unless the operation has had its effect. What the description says is checked in every round. */
    check?(): Promise<void>;
}

const onControllers = ({ lab }: Site, { after }: Round, command: (name: string) => string) =>
    Promise.all(after.controllers.map((name) => lab.node(name).run(command(name))));

async function change(site: Site, round: Round): Promise<Task> {
    const flag = `--event-ttl=${60 + round.number}m`;
    const extraConfig = `${site.operator.description.kubelet?.extraConfig}`.replace(/^maxPods.*\n/m, "");
    const maxPods = 110 + round.number;
    await site.operator.edit({
        kubeApiserverExtraFlags: [flag],
        kubelet: { extraConfig: `${extraConfig}maxPods: ${maxPods}\n` },
    });
    async function check() {
        for (const line of await onControllers(site, round, () => "pgrep -ax kube-apiserver"))
            assert.ok(line.includes(flag), `An API server runs without ${flag}.`);
        const capacities = () => site.operator.kubectl("get", "nodes", "-ojsonpath={.items[*].status.capacity.pods}");
        const isTaken = async () => (await capacities()).split(" ").every((count) => count === `${maxPods}`);
        await until("every kubelet to run with the new setting", isTaken, { seconds: 30 });
    }
    return { command: apply, check };
}

async function renew(site: Site, round: Round): Promise<Task> {
    const served = async () => {
        const handshakes = (name: string) => `for port in 6443 2379 2380; do
            openssl s_client -connect ${site.lab.address(name)}:$port </dev/null 2>/dev/null || true; done`;
        const text = (await onControllers(site, round, handshakes)).join("\n");
        const leaves = text.match(/-----BEGIN CERTIFICATE[^]*?END CERTIFICATE-----/g) ?? [];
        assert.equal(leaves.length, 3 * round.after.controllers.length);
        return leaves.map((pem) => new X509Certificate(pem).serialNumber);
    };
    const old = await served();
    await site.operator.edit({ pki: { renewTrigger: `round ${round.number}` } });
    async function check() {
        const kept = (await served()).filter((serial) => old.includes(serial));
        assert.deepEqual(kept, [], "Certificates from before the renewal are still served.");
    }
    return { command: apply, check };
}

async function rotate(site: Site, round: Round): Promise<Task> {
    const { root } = round;
    const { pki, joining } = site.operator.description;
    await expectRevocation(site, round, await credentialsOf(site, round));
    await site.operator.edit(
        root === "joinTokens"
            ? { joining: { tokenGeneration: (joining?.tokenGeneration ?? 1) + 1 } }
            : { pki: { rotation: { [root]: { generation: (pki?.rotation?.[root]?.generation ?? 1) + 1 } } } },
    );
    return { command: apply };
}

async function reshape(site: Site, round: Round): Promise<Task> {
    const { before, after } = round;
    const leaving = before.workers.filter((name) => !after.workers.includes(name));
    const tokens = leaving.map((name) => joinToken(site, name));
    await expectRevocation(site, round, tokens);
    await site.reshape(before, after);
    return { command: apply };
}

async function restore(site: Site, { before }: Round): Promise<Task> {
    const { lab, operator, ledger } = site;
    const node = lab.node(before.controllers[0]);
    const from = Date.now();
    writeFileSync(operator.file("etcd.tar.age"), await node.read(await node.run(`${work}/backup.sh`)));
    const taken = Date.now();
    const late = await until("a write after the backup", () => ledger.seen("written", taken)[0], { everyMs: 200 });
    return {
        command: ["restore", "etcd.tar.age", "--identity", "backup.key", "--user", "ops", "--yes"],
        // A write that was sent before the snapshot may be answered after it, within the client's time-out.
        onSuccess: () => ledger.noteRestore(from - 5000, Date.now()),
        async check() {
            const found = await operator.kubectl("get", "secret", late.value, "--ignore-not-found", "-oname");
            assert.equal(found, "", "A write from after the backup has outlived the restore.");
            for (const name of before.controllers) {
                const copies = await lab
                    .node(name)
                    .run("find /var/tmp /var/lib -maxdepth 1 -name '*-restore*' ! -name '*-before-*'");
                assert.equal(copies, "", `${name} still has the decrypted backup.`);
            }
        },
    };
}

/** Makes the operation's edit. */
export const begin: Record<Operation, (site: Site, round: Round) => Promise<Task>> = {
    boot: async () => ({ command: apply }),
    change,
    renew,
    rotate,
    upgrade: reshape,
    grow: reshape,
    shrink: reshape,
    replace: reshape,
    restore,
};
