// The commands of ClusterRollout, on scripts that only print and exit.
import assert from "node:assert/strict";
import { it } from "node:test";
import { bootedLine, runFirstBoot, runScript } from "../../../core/rollout/plan";
import { settingsOf } from "../../support/clusters";
import { scratchFolder } from "../../support/folders";
import { runProgram } from "./support";

it("a rollout's step fails with the script's own status and words, also when the node has rolled back", () => {
    const firstBoot = runFirstBoot(false, settingsOf({ paths: { work: scratchFolder() } }));
    const outcome = (command, status) => runProgram("bash", ["-c", command], { input: `echo words; exit ${status}` });
    for (const command of [runScript(false), firstBoot]) {
        for (const status of [1, 2, 3, 4])
            assert.deepEqual(outcome(command, status), { status, stdout: "words\n", output: "words\n" });
    }
    assert.equal(outcome(firstBoot, 0).output, `words\n${bootedLine}\n`);
});
