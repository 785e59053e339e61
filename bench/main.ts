// `npm run bench`, or `npm run bench -- up scale` for some groups. Prints a Markdown table, and fails on a missed target.
import os from "node:os";
import { scaleRows, upRows } from "./engine";
import { fleetRows } from "./fleet";
import { labRows } from "./lab";
import { limitRows } from "./limits";
import { markdownTable, type Row } from "./measure";
import { airshipRows, renderRows } from "./offline";
import { reconcilerRows, secretRows } from "./reconciler";

const groups: Record<string, () => Promise<Row[]>> = {
    render: renderRows,
    up: upRows,
    scale: scaleRows,
    airship: airshipRows,
    limits: limitRows,
    reconciler: reconcilerRows,
    secrets: secretRows,
    fleet: fleetRows,
    lab: labRows,
};

async function main(names: string[]): Promise<void> {
    if (names.some((name) => !Object.hasOwn(groups, name))) {
        console.error(`Choose from ${Object.keys(groups).join(", ")}.`);
        process.exitCode = 2;
        return;
    }
    const rows: Row[] = [];
    for (const [name, measure] of Object.entries(groups)) {
        if (names.length > 0 && !names.includes(name)) continue;
        console.error(`Measuring ${name}, at a load of ${os.loadavg()[0]?.toFixed(1)}`);
        try {
            rows.push(...(await measure()));
        } catch (error) {
            console.error(error);
            rows.push({ measure: name, result: "not measured: see the error above", met: false });
        }
    }
    console.log(`${os.availableParallelism()} cores of ${os.cpus()[0]?.model}, Node ${process.versions.node}\n`);
    console.log(markdownTable(rows));
    if (rows.some(({ met }) => met === false)) process.exitCode = 1;
}

void main(process.argv.slice(2));
