// Whom `reset` takes out, and what it refuses. Machines and the API are stand-ins: tests/lab/apply.test.ts has real ones.
import assert from "node:assert/strict";
import { before, describe, it } from "node:test";
import { certificateFingerprint } from "../../core/node/record";
import { resetThrough } from "../../operations/reset";
import { majorityProblem } from "../../operations/reset/members";
import { LoginError } from "../../operations/ssh/connection";
import { assetFolderOf } from "../support/asset-folder";
import { entryOf } from "../support/local-machine";

const nodes = {
    "cp-1": { role: "controller", address: "192.0.2.11" },
    "w-1": { role: "worker", address: "192.0.2.21" },
    "w-2": { role: "worker", address: "192.0.2.22" },
};

describe("reset", () => {
    let assetDir, ownCa;
    before(async () => {
        const folder = await assetFolderOf({ nodes });
        [assetDir, ownCa] = [folder.assetDir, certificateFingerprint(folder.assets["tls/ca.crt"])];
    });

    function site({ down = [], clusterCa = ownCa, isLocked = false } = {}) {
        const changes = [];
        let version = 0;
        function answer(script) {
            const call = script.split("\n").at(-4);
            if (!/GET|member\/list/.test(call)) changes.push(call.includes("leases") ? "lock" : "api");
            const lease = { metadata: { resourceVersion: `${version++}` }, spec: { holderIdentity: "another" } };
            if (call.includes("leases/")) return isLocked ? `${JSON.stringify(lease)}\n200` : "{}\n404";
            return call.includes("/nodes/") ? "{}\n404" : '{"members":[],"items":[],"metadata":{}}\n200';
        }
        async function connect({ host }) {
            const [name, { role }] = Object.entries(nodes).find(([, { address }]) => address === host);
            if (down.includes(name)) throw new LoginError("No route to host.");
            const outputs = {
                relay: answer,
                print_record: () => `format=1 role=${role} name=${name} clusterCa=${clusterCa}`,
            };
            return {
                async script(script) {
                    const output = outputs[entryOf(script)];
                    if (!output) changes.push(`${entryOf(script)} ${name}`);
                    return { status: 0, stdout: output?.(script) ?? "", stderr: "" };
                },
            };
        }
        return {
            changes,
            reset: (names, options = {}) => resetThrough(connect, { assetDir, nodes: names, ...options }),
        };
    }

    const refusals = [
        ["a name that ssh would take for an option", {}, ["-oProxyCommand=x"], /cannot be a node's name/],
        [
            "a name that nobody has, beside one that is down",
            { down: ["w-1"] },
            ["w-1", "w-9"],
            /w-1: .*--allow-unreachable[^]*w-9 is neither/,
        ],
        ["the last controller while workers stay", {}, ["cp-1"], /No controller would be left.*w-1, w-2/],
        ["a worker while no controller answers", { down: ["cp-1"] }, ["w-1"], /cp-1: No route to host/],
        ["another cluster at the same addresses", { clusterCa: "0000" }, Object.keys(nodes), /another cluster's/],
        ["a cluster that another run has locked", { isLocked: true }, ["w-1"], /Another apply or reset is under way/],
    ];
    for (const [what, state, names, reason] of refusals) {
        it(`refuses ${what}, and changes nothing`, async () => {
            const { changes, reset } = site(state);
            await assert.rejects(reset(names), reason);
            assert.deepEqual(changes, []);
        });
    }

    it("keeps the majority of etcd's members, but lets two shrink to one", () => {
        const membersOf = (health) =>
            [...health].map((mark, at) => ({ name: `${at}`, votes: true, healthy: mark === "+" }));
        const isRefused = (health, leaving) => majorityProblem(membersOf(health), [...leaving]) !== undefined;
        assert.deepEqual(
            [isRefused("+++", "01"), isRefused("++++", "01"), isRefused("+++++", "012")],
            [true, true, true],
        );
        assert.deepEqual(
            [isRefused("++", "0"), isRefused("+++++", "01"), isRefused("++-", "12")],
            [false, false, false],
        );
    });

    it("changes nothing unless the plan is approved", async () => {
        const { changes, reset } = site();
        await assert.rejects(reset(["w-1"], { approve: () => Promise.reject(new Error("No.")) }), /No\./);
        assert.deepEqual(changes, []);
    });

    it("takes the lock first, and says that a machine out of reach keeps its keys", async () => {
        const { changes, reset } = site({ down: ["w-1"] });
        const { warnings } = await reset(["w-1"], { allowUnreachable: true });
        assert.deepEqual(changes, ["lock", "api"]);
        assert.match(warnings.join("\n"), /w-1 keeps its keys[^]*apply brings that back/);
    });

    it("ends a cluster without its API, each machine once", async () => {
        const { changes, reset } = site();
        const { endsCluster } = await reset([...Object.keys(nodes), "w-1"]);
        assert.equal(endsCluster, true);
        assert.deepEqual(
            changes.sort(),
            Object.keys(nodes).map((name) => `reset_machine ${name}`),
        );
    });
});
