// The files are those of release.test.ts: what commit 90b41d8 made in this lab.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import path from "node:path";
import { it } from "node:test";
import { withLab } from "../harness";
import { run } from "../harness/process";
import { Operator, skipWithoutOperator } from "../operator";
import { applyAsPlanned, outline, withoutLoss } from "../planned";
import { pair } from "./pair";

it(
    "apply takes over a cluster of format 1, with its keys and its control plane",
    { skip: skipWithoutOperator() },
    (test) =>
        withLab(
            async (lab) => {
                await run(["tar", "-C", lab.folder, "-xzf", path.join(__dirname, "../fixtures/format-1.tar.gz")]);
                const operator = await Operator.create(lab, pair);
                await operator.edit({ ssh: { user: "ops" } });
                await lab.install(pair);
                await lab.waitForNodes(pair);
                const keys = () =>
                    readdirSync(path.join(lab.assetDir, "tls"))
                        .map((name) => lab.asset(`tls/${name}`))
                        .join();
                const controlPlane = () => lab.node("c1").run("pgrep -x 'etcd|kube-apiserver'");
                const [held, running] = [keys(), await controlPlane()];

                async function work() {
                    assert.deepEqual(outline(await applyAsPlanned(operator))[0].slice(0, 2), [
                        "Update c1",
                        "Update w1",
                    ]);
                }
                test.diagnostic(await withoutLoss(operator, "w1", "takeover", work));
                assert.ok(keys() === held);
                assert.equal(await controlPlane(), running);
                await operator.run("verify");
            },
            { kubernetes: "1.34.3" },
        ),
);
