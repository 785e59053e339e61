// What must hold after every round. Only the last two take the product's word.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { pkiFileNames } from "../../../core/pki/names";
import { podsIn, writtenFiles } from "../../support/rendered";
import { until } from "../harness";
import { memberNames, scriptOf, work } from "../mistakes/support";
import { outline, planOf } from "../planned";
import { verdictOn } from "./credentials";
import { machinesIn, type Round } from "./draws";
import type { Site } from "./site";

const rootFiles = {
    clusterCa: pkiFileNames.clusterBundle,
    etcdCa: pkiFileNames.etcdBundle,
    frontProxyCa: pkiFileNames.frontProxyBundle,
    serviceAccountKey: pkiFileNames.serviceAccountPublic,
    encryptionKey: pkiFileNames.encryptionConfig,
};
const digest = (text: string) => createHash("sha256").update(text).digest("hex");

/** By root, the digest of each key that the asset folder trusts. The nodes' files are held against that folder. */
export function rootsOf({ lab }: Site): Record<string, string[]> {
    const keysIn = (file: string) => lab.asset(`tls/${file}`).match(/-----BEGIN[^]*?-----END|secret: .*/g) ?? [];
    return Object.fromEntries(Object.entries(rootFiles).map(([root, file]) => [root, keysIn(file).map(digest)]));
}

function checkRoots(site: Site, round: Round, before: Record<string, string[]>): void {
    for (const [root, keys] of Object.entries(rootsOf(site))) {
        assert.equal(keys.length, 1, `${root} has ${keys.length} keys.`);
        if (round.operation === "rotate" && round.root === root)
            assert.notDeepEqual(keys, before[root], `${root} was not replaced.`);
        else assert.deepEqual(keys, before[root], `${root} changed unasked.`);
    }
}

async function checkWrites({ lab, ledger, operator }: Site, { after }: Round): Promise<void> {
    const now = Date.now();
    const isHeard = (name: string) =>
        (["written", "read", "cluster", "etcd"] as const).every((type) =>
            ledger.seen(type, now).some(({ server }) => server === lab.address(name)),
        );
    await until("the client to be served by every controller", () => after.controllers.every(isHeard), {
        seconds: 60,
        everyMs: 200,
    });
    assert.deepEqual(ledger.problems(), []);
    const acknowledged = ledger.acknowledged();
    const { items } = JSON.parse(await operator.kubectl("get", "--raw=/api/v1/namespaces/default/secrets"));
    const stored = new Map(items.map(({ metadata, data }) => [metadata.name, data.name]));
    const lost = acknowledged.filter((name) => stored.get(name) !== btoa(name));
    assert.deepEqual(lost, [], "Acknowledged writes are lost.");
}

/** An API server remembers a token for ten seconds. */
async function checkRevoked(site: Site, { after }: Round): Promise<void> {
    for (const credential of site.revoked) {
        for (const name of after.controllers) {
            const refuses = async () => (await verdictOn(site, name, credential)) === "refused";
            await until(`${name} to refuse ${credential.name}, which is revoked`, refuses, { seconds: 20 });
        }
    }
}

async function checkMachine({ lab }: Site, name: string): Promise<void> {
    const [node, script] = [lab.node(name), scriptOf(lab, name)];
    const pods = Object.entries(podsIn(script));
    // etcd's manifest is filled in on the node.
    const manifests = pods.flatMap(([file, text]) =>
        file === "etcd.yaml" ? [] : [[`/etc/kubernetes/manifests/${file}`, text]],
    );
    const files = [...Object.entries(writtenFiles(script)), ...manifests];
    const input = files.map(([file, text]) => `${digest(text)}  ${file}\n`).join("");
    const { status, stdout } = await node.attempt("sha256sum --check --quiet", { input });
    assert.equal(status, 0, `${name} does not have the description's files:\n${stdout}`);
    assert.equal(
        await node.run(`ls ${work} | grep -xE 'pending|cordoned|turn' || true`),
        "",
        `${name} is in a change.`,
    );
    for (const [file, text] of pods) {
        const [, mark] = /name: CLUSTER_BOOTSTRAP_POD\n.*value: "?([\w-]+)/.exec(text) ?? [];
        const runs = () => node.attempt(`grep -qsxz CLUSTER_BOOTSTRAP_POD=${mark} /proc/[0-9]*/environ`);
        if (file !== "haproxy.yaml")
            await until(`${name} to run its ${file}`, async () => (await runs()).status === 0, { seconds: 30 });
    }
}

async function checkMembership({ lab, operator }: Site, { before, after }: Round): Promise<void> {
    const names = machinesIn(after).sort();
    const { items } = JSON.parse(await operator.kubectl("get", "nodes", "-ojson"));
    assert.deepEqual(
        items.map(({ metadata, spec, status }) => [
            metadata.name,
            status.nodeInfo.kubeletVersion.match(/[\d.]+/)[0],
            !spec.unschedulable,
        ]),
        names.map((name) => [name, after.kubernetes, true]),
    );
    for (const name of after.controllers)
        assert.deepEqual(await memberNames(lab.node(name)), [...after.controllers].sort());
    for (const name of machinesIn(before).filter((it) => !names.includes(it))) {
        const left = await lab
            .node(name)
            .run("find /etc/kubernetes /var/lib/etcd /var/lib/kubelet/pki -type f 2>/dev/null || true");
        assert.equal(left, "", `${name} has left, and kept keys or data.`);
    }
}

/** Gives a line for each one that is broken. */
export async function brokenInvariants(site: Site, round: Round, roots: Record<string, string[]>): Promise<string[]> {
    const checks = {
        "one cluster, which keeps every write": () => checkWrites(site, round),
        "no revoked credential works": () => checkRevoked(site, round),
        "no root changes unasked": async () => checkRoots(site, round, roots),
        "every node runs the description": () =>
            Promise.all([
                checkMembership(site, round),
                ...machinesIn(round.after).map((name) => checkMachine(site, name)),
            ]),
        "verify passes": () => site.operator.run("verify"),
        "plan is empty": async () => assert.deepEqual(outline(await planOf(site.operator)), []),
    };
    const results = Object.entries(checks).map(([name, check]) =>
        check().then(
            () => [],
            (error) => [
                `Broken: ${name}. ${error.message}${error.generatedMessage === false && Array.isArray(error.actual) ? ` ${error.actual}` : ""}`,
            ],
        ),
    );
    return (await Promise.all(results)).flat();
}
