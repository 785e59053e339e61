// A cluster as the planner's tests imagine it. It carries out waves by rules of its own, and fails on each that would hurt.
import assert from "node:assert/strict";
import { stepKey } from "../../../core/planner/steps";
import { roots } from "../../../core/pki/types";

export const minor = (version) => Number(version.split(".")[1]);
const patch = (version) => Number(version.split(".")[2]);
const spread = (numbers) => Math.max(...numbers) - Math.min(...numbers);
/** Those that a controller reads Secrets with, the one that writes first. */
const providersAt = ({ kms = "own" }) => kms.split(",");
const floors = { 6: 32, 7: 11 };

export const phases = (position = 0, changes = {}) => ({
    ...Object.fromEntries(roots.map((root) => [root, position])),
    ...changes,
});

export function wantedOf({ goal, controllers, workers = [], pools = [], flavour = "plain", founders = controllers }) {
    function releaseAt(step, { name }) {
        const own = controllers.includes(name)
            ? `${stepKey(step)} ${workers}`
            : `${step.kubernetes} ${step.rotation.clusterCa}`;
        const digest = `${own} ${controllers} ${flavour}`;
        return { digest, files: { "/file": digest }, programs: {}, reads: { kubelet: ["/file"] }, formerly: {} };
    }
    const nodes = Object.fromEntries([
        ...controllers.map((name) => [name, { role: "controller", etcdPeer: `peer-${name}` }]),
        ...workers.map((name) => [name, { role: "worker" }]),
    ]);
    return { goal, nodes, pools, founders, releaseAt, problemsAt: () => [], isRendered: true };
}

export class Model {
    /** Those that have booted, by name. */
    machines = {};
    /** What the API and etcd have, whatever has become of the machines. */
    nodes = {};
    members = new Set<string>();
    dead = new Set();
    drained: string[] = [];
    snapshots: string[] = [];
    /** The providers under which etcd has Secrets. */
    encrypters = new Set<string>();

    private get running() {
        return Object.entries<object>(this.machines)
            .filter(([name]) => !this.dead.has(name))
            .map(([name, it]) => ({ name, ...it }));
    }

    private withRole(role) {
        return this.running.filter((it) => it.role === role);
    }

    isUp(name) {
        return (
            !this.dead.has(name) && this.machines[name]?.hasData === true && !this.machines[name].down.includes("etcd")
        );
    }

    hasQuorum(without?) {
        return [...this.members].filter((name) => name !== without && this.isUp(name)).length * 2 > this.members.size;
    }

    wipe(name) {
        delete this.machines[name];
    }

    private stateOf(name) {
        const machine = this.machines[name];
        const idle = { busy: false, inventory: { files: {}, programs: {} }, drift: [], down: [] };
        if (this.dead.has(name)) return "It is off.";
        if (!machine) return { ...idle, boot: "bare" };
        const { role, digest, drift, down, hasData, lists, retiring } = machine;
        const lacksEtcd = role === "controller" && !(this.hasQuorum() && this.isUp(name) && this.members.has(name));
        return {
            ...idle,
            boot: "done",
            position: this.positionOf(name),
            inventory: { files: { "/file": digest }, programs: this.isUp(name) ? { etcd: "runs" } : {} },
            ...{ digest, drift, down: [...new Set([...down, ...(lacksEtcd ? ["etcd", "kube-apiserver"] : [])])] },
            ...(role === "controller" && { controller: { hasData, members: lists, retiring, since: 0 } }),
        };
    }

    private positionOf(name) {
        const { role, step, pool } = this.machines[name];
        return role === "controller"
            ? { name, role, ...step, etcdPeer: `peer-${name}` }
            : {
                  name: pool ?? name,
                  role,
                  kubernetes: step.kubernetes,
                  rotation: { clusterCa: step.rotation.clusterCa },
              };
    }

    observe(wanted) {
        const names = [
            ...Object.keys(wanted.nodes),
            ...Object.keys(this.nodes).filter((name) => !this.nodes[name].pool),
        ];
        const isReady = (name) => !this.dead.has(name) && this.machines[name]?.down.includes("kubelet") === false;
        const nodes = Object.entries<object>(this.nodes).map(([name, node]) => [
            name,
            { ...node, ready: isReady(name) },
        ]);
        const members = [...this.members].map((name) => {
            return {
                name,
                peer: `peer-${name}`,
                started: true,
                learner: false,
                healthy: this.hasQuorum() && this.isUp(name),
            };
        });
        const asked = [...this.members].filter((name) => name in wanted.nodes && this.isUp(name));
        return {
            machines: Object.fromEntries(names.map((name) => [name, this.stateOf(name)])),
            nodes: this.hasQuorum() && asked.length > 0 ? Object.fromEntries(nodes) : undefined,
            members: asked.length > 0 ? members : undefined,
        };
    }

    /** Puts a machine on a step, with no check. */
    place(name, role, step, wanted, pool?) {
        const { digest } = wanted.releaseAt(step, { name: pool ?? name });
        const lists = Object.keys(wanted.nodes).filter((it) => wanted.nodes[it].role === "controller");
        this.machines[name] = { role, step, digest, pool, drift: [], down: [], hasData: true, lists, retiring: false };
        this.nodes[name] = { position: this.positionOf(name), digest, pool };
        if (role !== "controller") return;
        this.members.add(name);
        this.encrypters.add(providersAt(step)[0]);
    }

    private checkMove({ step: from, role }, to, { drains }) {
        assert.ok(
            [0, 1].includes(minor(to.kubernetes) - minor(from.kubernetes)),
            "a minor of Kubernetes is skipped or undone",
        );
        assert.equal(drains, from.kubernetes !== to.kubernetes);
        for (const root of role === "worker" ? ["clusterCa"] : roots) {
            assert.ok(Math.abs(to.rotation[root] - from.rotation[root]) <= 1, `a phase of ${root} is skipped`);
        }
        if (role === "worker" || minor(to.etcd) === minor(from.etcd)) return;
        assert.equal(minor(to.etcd), minor(from.etcd) + 1);
        for (const { step } of this.withRole("controller").filter((it) => minor(it.step.etcd) === minor(from.etcd))) {
            assert.ok(patch(step.etcd) >= (floors[minor(to.etcd)] ?? 0), `etcd leaves ${step.etcd}`);
        }
    }

    private runScript(action, step, wanted) {
        const { machine: name, role, kind, pool, retiresNothing } = action;
        const before = this.machines[name];
        assert.ok(!this.dead.has(name));
        if (before) this.checkMove(before, step, action);
        if (role === "worker") {
            assert.ok(this.hasQuorum(), `${name} has no API`);
            assert.ok(before || !this.nodes[name], `the name ${name} is taken`);
            const moves = !before || before.step.rotation.clusterCa !== step.rotation.clusterCa;
            for (const it of this.withRole("controller")) {
                assert.ok(minor(it.step.kubernetes) >= minor(step.kubernetes), `${name} overtakes ${it.name}`);
                assert.ok(
                    !moves || it.step.rotation.clusterCa === step.rotation.clusterCa,
                    `${name} rotates before ${it.name}`,
                );
            }
        } else if (kind === "found") {
            assert.deepEqual(
                Object.keys(this.nodes).filter((it) => !wanted.founders.includes(it)),
                [],
            );
        } else if (!before?.hasData || !this.members.has(name)) {
            assert.ok(
                this.hasQuorum() && [...this.members].every((it) => it === name || this.isUp(it)),
                `etcd cannot take ${name} in`,
            );
        } else if (this.hasQuorum() && this.isUp(name) && kind !== "retire") {
            const down = [...this.members].filter((it) => !this.isUp(it));
            assert.ok(this.hasQuorum(name) || down.length === 0, `etcd cannot spare ${name}`);
        }
        const strangers = Object.keys(this.nodes).filter((it) => !(it in wanted.nodes) && !this.nodes[it].pool);
        if (before && role === "controller" && !retiresNothing)
            assert.deepEqual(strangers, [], `${name} would retire them undrained`);
        if (before && role === "controller" && providersAt(before.step).some((it) => !providersAt(step).includes(it))) {
            // The script rewrites the Secrets first, through any API server.
            this.encrypters = new Set(this.withRole("controller").map((it) => providersAt(it.step)[0]));
        }
        this.place(name, role, step, wanted, pool);
        this.machines[name].retiring = Boolean(before && retiresNothing);
    }

    private remove({ machine: name, drains, resets, leavesEtcd }, wanted) {
        assert.ok(this.hasQuorum());
        assert.equal(leavesEtcd, this.members.has(name));
        assert.ok(!(name in wanted.nodes) || !this.isUp(name), `${name} is wanted, and runs`);
        if (drains) this.drained.push(name);
        if (resets) this.wipe(name);
        this.members.delete(name);
        delete this.nodes[name];
        assert.ok(this.hasQuorum(), `etcd cannot do without ${name}`);
    }

    private checkSkewAndTrust() {
        const controllers = this.withRole("controller").map(({ step }) => step);
        assert.ok(
            spread(controllers.map(({ kubernetes }) => minor(kubernetes))) <= 1,
            "controllers are two minors apart",
        );
        assert.ok(spread(controllers.map(({ etcd }) => minor(etcd))) <= 1, "members are two minors apart");
        assert.ok(spread(this.running.map(({ step }) => minor(step.kubernetes))) <= 3, "a kubelet is too old");
        assert.ok(
            spread(this.running.map(({ step }) => step.rotation.clusterCa)) <= 1,
            "two nodes do not trust each other",
        );
        for (const root of roots) assert.ok(spread(controllers.map(({ rotation }) => rotation[root])) <= 1, root);
        for (const step of controllers) {
            const unread = [...this.encrypters].filter((it) => !providersAt(step).includes(it));
            assert.deepEqual(unread, [], "a controller cannot read some Secrets");
        }
    }

    /** `count` limits how many of its actions finish, as a kill does. */
    runWave({ actions }, step, wanted, count = actions.length) {
        const healthy = actions.filter(
            ({ role, machine }) => role === "controller" && this.hasQuorum() && this.isUp(machine),
        );
        assert.ok(healthy.length <= 1, "two healthy controllers change together");
        const joins = actions.filter(({ role, kind }) => role === "controller" && kind === "join");
        assert.ok(joins.length <= 1, "two members join together");
        for (const action of actions.slice(0, count)) {
            if (action.kind === "remove") this.remove(action, wanted);
            else if (action.kind === "snapshot") this.snapshots.push(this.machines[action.machine].step.kubernetes);
            else if ("drift" in action) this.runScript(action, step, wanted);
            else if ("machines" in action)
                for (const name of action.machines) assert.deepEqual(this.stateOf(name).down, [], name);
        }
        if (actions.some((action) => "drift" in action && action.role === "controller") && count === actions.length) {
            assert.ok(this.hasQuorum(), "a script would wait for a quorum in vain");
        }
        this.checkSkewAndTrust();
    }

    /** Runs the first `count` waves of a plan. */
    run({ stages }, wanted, count = Infinity) {
        const waves = stages.flatMap(({ step, waves }) => waves.map((wave) => ({ wave, step })));
        for (const { wave, step } of waves.slice(0, count)) this.runWave(wave, step, wanted);
        const cut = waves[count];
        if (cut?.wave.actions.every(({ role }) => role === "worker")) this.runWave(cut.wave, cut.step, wanted, 1);
    }
}

/** A healthy cluster that is what `description` says. `members` names each pool's machines. */
export function modelOf(description, members = {}) {
    const [model, wanted] = [new Model(), wantedOf(description)];
    for (const [name, { role }] of Object.entries<object>(wanted.nodes))
        model.place(name, role, description.goal, wanted);
    for (const [name, pool] of Object.entries(members)) model.place(name, "worker", description.goal, wanted, pool);
    return model;
}
