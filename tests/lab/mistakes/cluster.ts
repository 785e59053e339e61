import { after, before, it } from "node:test";
import { Lab, type LabOptions, merge } from "../harness";
import { scriptOf } from "./support";

/** One cluster for a suite's tests, which follow each other. */
export function sharedCluster(options?: LabOptions) {
    const cluster = {
        lab: undefined as unknown as Lab,
        description: undefined,
        node: (name) => cluster.lab.node(name),
        script: (name) => scriptOf(cluster.lab, name),
        /** Changes the description for good, and renders it. */
        change: (changes) => cluster.lab.up((cluster.description = merge(cluster.description, changes))),
        /** Renders a change that the next rendering takes back. */
        attempt: (changes) => cluster.lab.up(merge(cluster.description, changes)),
        async roll(...names) {
            for (const name of names) await cluster.lab.install([name]);
        },
        async boot(controllers, workers, changes = {}) {
            const names = [...controllers, ...workers];
            cluster.description = cluster.lab.describe(controllers, workers, changes);
            await Promise.all([cluster.lab.addNodes(names), cluster.change({})]);
            await cluster.lab.install(names);
            await cluster.lab.waitForNodes(names);
        },
        step: (name, work) => it(name, (test) => cluster.lab.logging(() => work(test))),
    };
    before(async () => void (cluster.lab = await Lab.create(options)));
    after(() => cluster.lab.destroy());
    return cluster;
}
