import path from "node:path";
import type { Lab } from "../harness";

/** Runs `up` with a clock that is behind, so that its leaves expire in this many seconds. Nodes share the real clock. */
export async function renderExpiring(lab: Lab, description, seconds) {
    lab.writeDescription({ ...description, certsValidityPeriodHours: 1 });
    const preload = `NODE_OPTIONS=--require ${path.join(__dirname, "../../support/clock-ahead.js")}`;
    const command = [
        process.execPath,
        path.join(__dirname, "../../../dist/cli/main.js"),
        "up",
        "cluster.yaml",
        "--yes",
    ];
    await lab.runInHub(["env", preload, `CLOCK_AHEAD_HOURS=${seconds / 3600 - 1}`, ...command], { cwd: lab.folder });
    await lab.expect(description);
}
