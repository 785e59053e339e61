// The rows that run the real Pulumi engine.
import fs from "node:fs";
import path from "node:path";
import { StateFolder } from "../operations/state";
import { scratchFolder } from "../tests/support/folders";
import { inTurn, ratioRow, type Row } from "./measure";
import { clusterFolder, command, pulumiEnvironment, script } from "./workspace";

const up = (dir: string, watchMemory = false) =>
    command(dir, ["up", "cluster.yaml", "--yes"], { env: pulumiEnvironment(), watchMemory });

async function emptyProgram(): Promise<number> {
    const dir = scratchFolder();
    const env = { ...pulumiEnvironment(), PULUMI_BACKEND_URL: `file://${dir}`, TMPDIR: dir };
    return Number((await script(dir, "empty-program.js", [], { env })).stdout);
}

export async function upRows(): Promise<Row[]> {
    let dir = "";
    const times = await inTurn(5, {
        empty: emptyProgram,
        first: async () => (await up((dir = clusterFolder(3)))).seconds,
        again: async () => {
            const { seconds, stdout } = await up(dir);
            if (!/^Resources: \d+ unchanged\./.test(stdout))
                throw new Error(`A second up changed something: ${stdout}`);
            return seconds;
        },
    });
    return [
        ratioRow("First `up`, `builtin` issuer", times.first, "empty program", times.empty, 2),
        ratioRow("`up` with nothing to change", times.again, "empty program", times.empty, 2),
    ];
}

async function firstUp(workers: number) {
    const dir = clusterFolder(workers);
    const { seconds, peakBytes } = await up(dir, true);
    const state = new StateFolder(path.join(dir, ".cluster-bootstrap")).read();
    const facts = {
        seconds,
        peakBytes,
        resources: state.resources.length,
        stateBytes: fs.statSync(state.checkpointFile).size,
    };
    const written = fs.readdirSync(path.join(dir, "assets/nodes")).length;
    if (written !== workers + 3) throw new Error(`up wrote ${written} nodes' files for ${workers} workers.`);
    fs.rmSync(dir, { recursive: true });
    return facts;
}

/** As one stack grows. Two stacks would differ by chance: a certificate's signature has no fixed length. */
async function workerBytes(): Promise<number[]> {
    const dir = scratchFolder();
    const worker = path.join(dir, "assets/nodes/worker-1");
    const sizes = [];
    for (const workers of [3, 5000]) {
        fs.cpSync(clusterFolder(workers), dir, { recursive: true });
        await up(dir);
        sizes.push(fs.readdirSync(worker).reduce((sum, file) => sum + fs.statSync(path.join(worker, file)).size, 0));
    }
    fs.rmSync(dir, { recursive: true });
    return sizes;
}

export async function scaleRows(): Promise<Row[]> {
    type Facts = Awaited<ReturnType<typeof firstUp>>;
    const [few, many, most]: [Facts[], Facts[], Facts[]] = [[], [], []];
    const sampler = (workers: number, runs: Facts[]) => async () => {
        const facts = await firstUp(workers);
        runs.push(facts);
        return facts.seconds;
    };
    const times = await inTurn(3, { few: sampler(3, few), many: sampler(500, many), most: sampler(5000, most) });
    const largest = (runs: Facts[], fact: keyof Facts) => Math.max(...runs.map((run) => run[fact]));
    const ends = (fact: keyof Facts) => [largest(few, fact), largest(most, fact)];
    const growth = (measure: string, [small, large]: number[], unit: string, limit: number): Row => {
        const shown = (value: number) => `${value.toLocaleString("en")}${unit}`;
        const ratio = `${(large / small).toFixed(2)}×`;
        return {
            measure,
            result: shown(large),
            beside: `3 workers: ${shown(small)}`,
            ratio,
            target: `≤ ${limit}×`,
            met: large <= small * limit,
        };
    };
    const peak = largest(most, "peakBytes");
    const declared = (await script(clusterFolder(3), "count-resources.js", ["cluster.json"])).stdout.trim();
    return [
        ratioRow("First `up`, 500 workers", times.many, "3 workers", times.few, 2),
        ratioRow("First `up`, 5,000 workers", times.most, "500 workers", times.many, 10),
        {
            measure: "Peak memory of all processes, 5,000 workers",
            result: peak > 0 ? `${Math.round(peak / 2 ** 20)} MiB` : "not measured: it needs Linux",
            target: "< 1,024 MiB",
            met: peak > 0 && peak < 2 ** 30,
        },
        growth("Pulumi resources, 5,000 workers", ends("resources"), "", 1),
        growth("State file, 5,000 workers", ends("stateBytes"), " bytes", 1.1),
        growth("One worker's three boot files, 5,000 workers", await workerBytes(), " bytes", 1),
        { measure: "Pulumi resources declared with the `tls` issuer", result: declared },
    ];
}
