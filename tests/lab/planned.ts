// Runs `apply`, and holds what happened against what `plan` said before.
import assert from "node:assert/strict";
import { actionsOf } from "../../core/planner";
import { detailsIn } from "../../operations/apply/folder-plan";
import { underTraffic } from "./day-two/traffic";
import type { Operator } from "./operator";

export async function planOf(operator: Operator, ...flags: string[]) {
    const { status, stdout, stderr } = await operator.attempt("plan", "cluster.yaml", "--json", ...flags);
    assert.ok([0, 2].includes(status), stdout + stderr);
    const plan = JSON.parse(stdout);
    assert.equal(status, plan.stages.length > 0 ? 2 : 0);
    return plan;
}

export const outline = (plan) => plan.stages.map(({ waves }) => waves.map(({ title }) => title));

/** By path, the digest and mode of each file of the machine's release, as it is in place. */
async function filesOn({ lab }: Operator, name) {
    const script = `cd /var/lib/cluster-bootstrap/current/files 2>/dev/null || exit 0
        find . -type f | cut -c2- | while read -r path; do echo "$path $(stat -c %a "$path" && sha256sum <"$path")" | xargs; done`;
    const lines = (await lab.node(name).run(script)).split("\n").filter(Boolean);
    return new Map(lines.map((line) => line.split(/ (.*)/, 2)));
}

/** Each action that started, with the steps that its machine announced. */
function runsIn(events) {
    const runs = [];
    for (const { type, action, title } of events) {
        if (type === "started") runs.push({ action, titles: [] });
        if (type === "step") runs.findLast((run) => run.action.machine === action.machine).titles.push(title);
    }
    return runs;
}

function assertAsPlanned({ action, titles }) {
    const about = `${action.machine}: ${titles.join(", ")}`;
    if (action.kind === "remove") {
        const did = [/^Draining/, /etcd member/, /keys and data/].map((step) =>
            titles.some((title) => step.test(title)),
        );
        assert.deepEqual([did[0], did[2]], [action.drains, action.resets], about);
        assert.ok(did[1] || !action.leavesEtcd, about);
    }
    if (!["update", "retire"].includes(action.kind)) return;
    assert.equal(titles.includes("Draining this node"), action.drains, about);
    if (!action.restarts) return;
    const { restarts } = detailsIn(titles.map((title) => `1. ${title}`).join("\n"));
    // The balancer reloads, and a kubelet that moves to another CA is restarted by that step.
    const told = titles.includes("Moving the kubelet to the new CA")
        ? [...new Set([...restarts, "kubelet"])]
        : restarts;
    const programs = (names) => names.filter((name) => name !== "haproxy").sort();
    assert.deepEqual(programs(told), programs(action.restarts), about);
}

/** Gives the plan, and `compare`, which throws unless it was carried out and nothing is left to do. */
export async function planAndApply(operator: Operator, ...flags: string[]) {
    const plan = await planOf(operator, ...flags);
    const actions = actionsOf(plan.stages);
    const changing = [
        ...new Set(
            actions
                .filter((it) => it.writes && ["update", "repair"].includes(it.kind) && !it.pool)
                .map((it) => it.machine),
        ),
    ];
    const before = await Promise.all(changing.map((name) => filesOn(operator, name)));

    const output = await operator.run("apply", "cluster.yaml", "--yes", "--json", ...flags);
    const events = output.split("\n").map((line) => JSON.parse(line));
    const after = await Promise.all(changing.map((name) => filesOn(operator, name)));
    const left = await planOf(operator);

    function compare() {
        assert.deepEqual(left.stages, []);
        assert.deepEqual(events.find(({ type }) => type === "plan").plan.stages, plan.stages);
        const runs = runsIn(events);
        assert.deepEqual(
            runs.map(({ action }) => action),
            actions,
        );
        runs.forEach(assertAsPlanned);
        for (const [at, name] of changing.entries()) {
            // A node of format 1 has no release to list its files.
            if (before[at].size === 0) continue;
            const written = [...after[at].keys()].filter((path) => after[at].get(path) !== before[at].get(path));
            const planned = actions.flatMap((it) => (it.machine === name ? (it.writes ?? []) : []));
            assert.deepEqual(
                written.sort(),
                [...new Set(planned)].filter((path) => !path.includes("/manifests/")).sort(),
            );
        }
    }
    return { plan, compare };
}

export async function applyAsPlanned(operator: Operator) {
    const { plan, compare } = await planAndApply(operator);
    compare();
    return plan;
}

/** Runs `work` beside a client on `node`. No request may fail after one retry, and no write be lost. */
export async function withoutLoss(operator: Operator, node, prefix, work) {
    const { failures, requests, written, seconds, longestGapSeconds } = await underTraffic(
        operator.lab,
        node,
        prefix,
        work,
    );
    const stored = (await operator.kubectl("get", "secrets", "-llab=traffic", "-oname")).split("\n");
    assert.deepEqual([failures, written.filter((name) => !stored.includes(`secret/${name}`))], [[], []]);
    assert.ok(written.length > 0);
    return `${seconds.toFixed(0)} s, ${requests} requests, longest gap ${longestGapSeconds.toFixed(1)} s`;
}
