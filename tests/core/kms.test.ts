// apiServer.kms: its checks, its files, and what `up` and a node refuse on the way.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { parse } from "yaml";
import { renderAssets } from "../../core/assets";
import { descriptionAt, stepOf, stepsBetween } from "../../core/changes/steps";
import { controllerRecord, recordText } from "../../core/node/record";
import { issueSecrets } from "../../core/pki/issue";
import { noRoots } from "../../core/pki/plan";
import { recordFields, withPositions } from "../../core/planner/positions";
import { destinationOf } from "../../core/planner/wanted";
import { checkArguments, resolveSettings } from "../../core/validate";
import { clusterRecord } from "../../core/validate/transitions";
import { differences, waitsFor } from "../../operations/status/judge/records";
import { pluginPod } from "../support/kms";
import { runShell } from "./node/support";
import { updates } from "./validate/changes/examples";

const base = {
    clusterName: "t",
    apiServers: ["192.0.2.11"],
    cni: "none",
    nodes: { c1: { role: "controller", address: "192.0.2.11" }, w1: { role: "worker", address: "192.0.2.21" } },
};
const [vault, cloud] = ["vault", "cloud"].map((name) => ({ name, endpoint: `unix:///run/${name}/socket` }));
const described = (apiServer, more = {}) => ({ ...base, apiServer, ...more });
const settingsAt = (apiServer, more = {}) => resolveSettings(described(apiServer, more));
const issued = issueSecrets(resolveSettings(base), new Date());
const recordAt = async (...args) => recordText(controllerRecord(settingsAt(...args), await issued));
const update = (before, after) => updates(clusterRecord(settingsAt(...before)), clusterRecord(settingsAt(...after)));

/** Our key to vault, to cloud, and back to our key. The last is a neighbour of the first. */
const ring = [undefined, vault, cloud].flatMap((from, at, all) => [
    { kms: from },
    ...["read", "write"].map((phase) => ({ kms: all[at + 1], kmsMigration: { phase, from } })),
]);

async function providersAt(apiServer): Promise<string[]> {
    const config = renderAssets(settingsAt(apiServer), await issued)["tls/encryption-config.yaml"];
    return parse(config).resources[0].providers.map((provider) => provider.kms?.name ?? Object.keys(provider)[0]);
}

const guard = (before, RECORD, more = {}) =>
    runShell("set -euo pipefail; list_kms_records() { :; }; at_guard_kms", { before, RECORD, NAME: "c1", ...more });

describe("apiServer.kms", () => {
    it("refuses what cannot work, with its path", () => {
        const at = (endpoint) => ({ kms: { ...vault, endpoint } });
        const sockets = ["/run/kms/socket", "unix://run/kms", "tcp://127.0.0.1:1", "unix:///run/a/../b", "unix:///a/"];
        const cases = [
            ...sockets.map((endpoint) => [at(endpoint), "kms.endpoint", /must be a Unix socket/]),
            [at(`unix:///run/a/${"b".repeat(101)}`), "kms.endpoint", /107/],
            [at("unix:///var/run/kms.sock"), "kms.endpoint", /directly in \/var\/run/],
            [{ kms: { ...vault, name: "a b" } }, "kms.name", /letters/],
            [{ kmsMigration: { phase: "read" } }, "kmsMigration", /names no plugin/],
            [{ kms: vault, kmsMigration: { phase: "sign" } }, "kmsMigration.phase", /"read", "write"/],
            [{ kms: vault, kmsMigration: { phase: "read", from: { ...cloud, name: "vault" } } }, "kms.name", /alone/],
            [{ kms: vault }, "kms", /replaces/, ["--encryption-provider-config=/etc/kubernetes/own.yaml"]],
        ];
        for (const [apiServer, path, message, kubeApiserverExtraFlags] of cases) {
            const { errors } = checkArguments(described(apiServer, { kubeApiserverExtraFlags }));
            assert.deepEqual(
                errors.map((error) => error.path),
                [`apiServer.${path}`],
            );
            assert.match(errors[0].message, message);
        }
    });

    it("mounts each socket's folder once, and none for an abstract socket", async () => {
        async function mounted(endpoint) {
            const settings = settingsAt({ kms: vault, kmsMigration: { phase: "read", from: { ...cloud, endpoint } } });
            const { spec } = parse(renderAssets(settings, await issued)["static-manifests/c1/kube-apiserver.yaml"]);
            return spec.containers[0].volumeMounts.flatMap((it) => (it.name.startsWith("kms") ? [it.mountPath] : []));
        }
        assert.deepEqual(await mounted(cloud.endpoint), ["/run/cloud", "/run/vault"]);
        assert.deepEqual(await mounted("unix:///run/vault/other"), ["/run/vault"]);
        assert.deepEqual(await mounted("unix:///@cloud"), ["/run/vault"]);
    });
});

describe("a migration", () => {
    it("is refused by up and by the node alike, and always where a controller could not read another", async () => {
        const providers = await Promise.all(ring.map(providersAt));
        for (const [from, before] of ring.entries()) {
            for (const [to, after] of ring.entries()) {
                const isRefused = update([before], [after]).errors.length > 0;
                const { status, output } = guard(await recordAt(before), await recordAt(after));
                assert.equal(status !== 0, isRefused, `${from} to ${to}: ${output}`);
                const isReadable =
                    providers[from].includes(providers[to][0]) && providers[to].includes(providers[from][0]);
                assert.ok(isReadable || isRefused, `${from} to ${to}`);
                if ([0, 1, ring.length - 1].includes(Math.abs(from - to))) assert.ok(!isRefused, `${from} to ${to}`);
            }
        }
    });

    it("reaches any goal by the steps that up's refusals name, which are the planner's", () => {
        for (const start of ring) {
            for (const goal of ring) {
                const [from, to] = [start, goal].map((it) => stepOf(settingsAt(it)));
                let here = start;
                for (const step of stepsBetween(from, to)) {
                    const { apiServer: next } = descriptionAt(described(goal), step, to);
                    assert.deepEqual(stepOf(settingsAt(next)), step);
                    assert.deepEqual(update([here], [next]).errors, []);
                    const [refusal] = update([here], [goal]).errors;
                    if (refusal)
                        assert.deepEqual(
                            stepOf(resolveSettings({ ...base, ...parse(refusal.message.split("\n")[1]) })),
                            step,
                        );
                    here = next;
                }
                assert.deepEqual(stepOf(settingsAt(here)), to);
            }
        }
    });

    it("refuses another endpoint under the same name", async () => {
        const [before, after] = [{ kms: vault }, { kms: { ...cloud, name: "vault" } }];
        assert.match(update([before], [after]).errors[0].message, /keep unix:\/\/\/run\/vault\/socket, or change/);
        assert.match(guard(await recordAt(before), await recordAt(after)).output, /^Refused/);
    });

    it("keeps the plugin's static pod until it has ended", async () => {
        const pod = { staticPods: { plugin: pluginPod(vault) } };
        const onWorkers = { staticPods: { plugin: { ...pluginPod(vault), roles: ["worker"] } } };
        const renamed = { staticPods: { other: pluginPod({ ...vault, endpoint: "unix:///var/run/vault/socket" }) } };
        const leaving = (phase) => ({ kmsMigration: { phase, from: vault } });
        for (const [before, after, isRefused] of [
            [[{ kms: vault }, pod], [{ kms: vault }], true],
            [[{ kms: vault }, pod], [{ kms: vault }, onWorkers], true],
            [[{ kms: vault }, pod], [leaving("read")], true],
            [[{ kms: vault }, pod], [{ kms: vault }, renamed], false],
            [[leaving("write"), pod], [{}], false],
        ]) {
            assert.deepEqual(
                update(before, after).errors.map(({ path }) => path),
                isRefused ? ["staticPods.plugin"] : [],
            );
            const { output } = guard(await recordAt(...before), await recordAt(...after));
            assert.match(output, isRefused ? /remove the static pod of the KMS plugin vault/ : /^$/);
        }
    });

    it("gives controllers another release at each step, which their records tell, and workers none", () => {
        const goal = settingsAt({ kms: vault });
        const start = stepOf(settingsAt({}));
        const wanted = destinationOf(described({ kms: vault }), goal, {
            keys: { roots: noRoots(), leaves: {} },
            step: start,
        });
        const steps = [start, ...stepsBetween(start, wanted.goal)];
        const digests = (name) => new Set(steps.map((step) => wanted.releaseAt(step, { kind: "node", name }).digest));
        assert.deepEqual([digests("c1").size, digests("w1").size], [4, 1]);
        for (const step of steps) {
            const { variables, modules } = wanted.describe(step, { kind: "node", name: "c1" });
            const { machines } = withPositions({ machines: { c1: { position: variables.RECORD } } }, () => 0);
            assert.equal(machines.c1.position.kms, step.kms);
            assert.equal(modules.includes("with-kms.sh"), step !== start);
        }
    });

    it("is a difference for status, whose advice waits for a controller that is behind", async () => {
        const [own, reading, writing] = (await Promise.all(ring.map((it) => recordAt(it)))).map(recordFields);
        assert.match(differences(own, writing)[0].remedy, /one phase of apiServer.kmsMigration/);
        assert.equal(differences(own, reading)[0].remedy, undefined);
        assert.deepEqual([waitsFor(reading, writing, own), waitsFor(reading, writing, reading)], [true, false]);
    });

    it("keeps a new controller out that would write what the others cannot read", async () => {
        const lines = `set -euo pipefail; find_api() { :; }; forget_migration() { :; }
            list_kms_records() { echo "w1 role=worker"; echo "c2 $OTHER"; }; check_kms_before_joining`;
        const join = async (other) =>
            runShell(lines, { NAME: "c1", TIMEOUT: 1, RECORD: await recordAt(ring[2]), OTHER: await recordAt(other) });
        assert.match((await join(ring[0])).output, /^Refused.* c2 is at own\./);
        assert.equal((await join(ring[1])).status, 0);
    });
});

describe("a restore", () => {
    it("needs the backup's plugins, and nothing of the plugin that the node ran on", async () => {
        const check = async (backup, files) =>
            runShell('check_backup_plugins "$SAVED"', { SAVED: await recordAt(backup), RECORD: await recordAt(files) });
        assert.match(
            (await check({ kms: vault }, {})).output,
            /need the KMS plugin vault at unix:\/\/\/run\/vault\/socket/,
        );
        assert.match((await check({ kms: vault }, { kms: cloud })).output, /^Refused/);
        assert.equal(
            (await check({ kms: vault }, { kms: cloud, kmsMigration: { phase: "write", from: vault } })).status,
            0,
        );
        assert.equal((await check({}, { kms: vault })).status, 0);
        assert.equal(guard(await recordAt({ kms: vault }), await recordAt({}), { RESTORE: "backup.tar" }).status, 0);
    });
});
