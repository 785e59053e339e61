// Inputs at and past the limits of docs/inputs.md, through the whole `check` command.
import { toYaml } from "../core/manifest";
import { checkArguments } from "../core/validate";
import { writeAirshipRepository } from "../tests/support/airship";
import { standard } from "../tests/support/clusters";
import { scratchFolder } from "../tests/support/folders";
import { writeFiles } from "../tests/support/inputs";
import { inTurn, ratioRow, type Row } from "./measure";
import { clusterFolder, command } from "./workspace";

const MiB = 1024 * 1024;
const repeated = (count: number, item: (index: number) => string, separator = "\n") =>
    Array.from({ length: count }, (_, index) => item(index)).join(separator);

interface Input {
    /** Writes it into a folder, and gives its name there. */
    write(dir: string): string;
    /** What the refusal must say. Unset for an input that is valid. */
    refusal?: RegExp;
    /** How many times as long as a check of 5,000 workers it may take. */
    limit: number;
}

const file = (text: () => string) => (dir: string) => (writeFiles({ "input.yaml": text() }, dir), "input.yaml");

const inputs: Record<string, Input> = {
    "a flat JSON array of 15 MB": { write: file(() => `[${"1,".repeat(7_500_000)}1]`), refusal: /limit/, limit: 1 },
    "2 MiB of commas": { write: file(() => `[${",".repeat(2 * MiB)}]`), refusal: /limit/, limit: 1 },
    "aliases that repeat a slip 450,000 times": {
        write: file(
            () =>
                `x-node: &n { role: worker, roles: [${repeated(900, () => "_", ",")}] }\n` +
                `nodes: { ${repeated(500, (index) => `n${index}: *n`, ",")} }\n`,
        ),
        refusal: /More than 100 problems/,
        limit: 3,
    },
    "700,000 small maps, just within the limit": {
        write: file(() => `[${repeated(700_000, () => "{a}", ",")}]`),
        refusal: /not a map/,
        limit: 10,
    },
    "an Airship repository of 29 MiB": { write: (dir) => (writeAirshipRepository(dir, 29), "."), limit: 15 },
};

async function inputRows(name: string, { write, refusal, limit }: Input, usual: () => Promise<number>) {
    const dir = scratchFolder();
    const input = write(dir);
    let peak = 0;
    async function ours() {
        const run = await command(dir, ["check", input], { watchMemory: true, refusal });
        peak = Math.max(peak, run.peakBytes);
        return run.seconds;
    }
    const times = await inTurn(3, { ours, usual });
    return [
        ratioRow(`${refusal ? "Refuse" : "Check"} ${name}`, times.ours, "5,000 workers", times.usual, limit),
        {
            measure: "Its peak memory",
            result: `${Math.round(peak / MiB)} MiB`,
            target: "< 1,024 MiB",
            met: peak < 1024 * MiB,
        },
    ];
}

async function manifestRow(): Promise<Row> {
    let serial = 0;
    const withKeys = (count: number) => async () => {
        // Parsed manifests are remembered by their text.
        const heading = toYaml({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: `large-${serial++}` } });
        const large = `${heading}data:\n${repeated(count, (index) => `  key-${index}: value`)}\n`;
        const started = performance.now();
        const { errors } = checkArguments({ ...standard, extraManifests: { large } });
        if (errors.length > 0) throw new Error("The manifest was refused.");
        return (performance.now() - started) / 1000;
    };
    await withKeys(5000)();
    const times = await inTurn(5, { small: withKeys(5000), large: withKeys(20_000) });
    return ratioRow("Check an extra manifest of 20,000 keys", times.large, "5,000 keys", times.small, 5);
}

export async function limitRows(): Promise<Row[]> {
    const cluster = clusterFolder(5000);
    const usual = async () => (await command(cluster, ["check", "cluster.yaml"])).seconds;
    const rows: Row[] = [];
    for (const [name, input] of Object.entries(inputs)) rows.push(...(await inputRows(name, input, usual)));
    return [...rows, await manifestRow()];
}
