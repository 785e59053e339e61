// Three controllers as `init` describes them, with leaves of an hour and a small etcd. They are rendered, and not yet booted.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { Lab } from "../harness";
import { Operator, skipWithoutOperator } from "../operator";

export const controllers = ["c1", "c2", "c3"];
export const quota = (mebibytes: number) => ({ extraFlags: [`--quota-backend-bytes=${mebibytes * 1024 ** 2}`] });

async function withCluster(lab: Lab): Promise<Operator> {
    const operator = await Operator.create(lab, controllers, {
        certsValidityPeriodHours: 1,
        etcd: quota(32),
        host: { startupTimeoutSeconds: 150, adminUser: "ops" },
    });
    assert.equal((await operator.init(controllers)).pki?.selfRenewal, true);
    await operator.run("up", "cluster.yaml", "--yes");
    return operator;
}

/** One cluster for steps that follow each other. After a failure the others fail at once. */
export function suite(
    name: string,
    steps: (
        site: { lab: Lab; operator: Operator },
        step: (name: string, work: (note: (text: string) => void) => Promise<void>) => void,
    ) => void,
) {
    describe(name, { skip: skipWithoutOperator() }, () => {
        const site = {} as { lab: Lab; operator: Operator };
        let failed = false;
        before(async () => {
            site.lab = await Lab.create();
            site.operator = await site.lab.logging(() => withCluster(site.lab));
        });
        after(() => site.lab.destroy());
        steps(site, (title, work) =>
            it(title, async (test) => {
                assert.ok(!failed, "An earlier step has failed.");
                failed = true;
                await site.lab.logging(() => work((text) => test.diagnostic(text)));
                failed = false;
            }),
        );
    });
}

export const onAll = (lab: Lab, command: string) => Promise.all(controllers.map((name) => lab.node(name).run(command)));
