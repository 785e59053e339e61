// The runbook of docs/disasters.md that needs a rotation, on the smallest cluster.
import assert from "node:assert/strict";
import { it } from "node:test";
import { runbook } from "../day-two/runbook";
import { succeeded, until, withLab } from "../harness";
import { Operator, skipWithoutOperator } from "../operator";
import { planOf } from "../planned";

it("a worker that has missed a rotation comes back by apply", { skip: skipWithoutOperator() }, () =>
    withLab(async (lab) => {
        const operator = await Operator.create(lab, ["cp-1", "worker-2"]);
        const apply = (...flags) => operator.run("apply", "cluster.yaml", "--yes", ...flags);
        await lab.up(
            lab.describe(["cp-1"], ["worker-2"], { ssh: { user: "ops" }, host: { startupTimeoutSeconds: 90 } }),
        );
        await lab.install(["cp-1", "worker-2"]);

        await lab.node("worker-2").powerOff();
        await operator.kubectl("delete", "node", "worker-2");
        const rotation = { clusterCa: { generation: 2, phase: "sign" } };
        await operator.edit({ nodes: { "worker-2": undefined }, pki: { rotation } });
        await apply();

        await lab.node("worker-2").powerOn();
        await until("its sshd", () => lab.runInHub(["ssh", operator.login("worker-2"), "echo up"]), { seconds: 60 });
        const addresses = { "192.0.2.22": lab.address("worker-2") };
        const { changes, commands } = runbook("A worker has missed a rotation", addresses, "disasters");
        await operator.edit(changes);
        const output = succeeded(commands, await lab.attemptInHub(commands, { cwd: lab.folder }));
        assert.match(output, /Reset worker-2, which has missed a rotation[^]*Join worker-2/);
        await lab.waitForNodes(["worker-2"]);
        assert.deepEqual((await planOf(operator)).stages, []);
    }),
);
