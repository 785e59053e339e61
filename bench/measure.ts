import { spawn } from "node:child_process";
import fs from "node:fs";

export interface Run {
    seconds: number;
    stdout: string;
    /** Of the process and its descendants. Only with `watchMemory`. */
    peakBytes: number;
}

export interface RunOptions {
    cwd?: string;
    env?: NodeJS.ProcessEnv;
    /** Sums each process's own peak, or with "at once" only those of processes that run at the same time. */
    watchMemory?: boolean | "at once";
    /** The program must refuse its input, with this in its message. */
    refusal?: RegExp;
}

function notePeaks(pid: string, peaks: Map<string, number>): void {
    try {
        const kibibytes = /VmHWM:\s+(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, "utf8"))?.[1];
        if (kibibytes) peaks.set(pid, Number(kibibytes) * 1024);
        for (const thread of fs.readdirSync(`/proc/${pid}/task`)) {
            const children = fs.readFileSync(`/proc/${pid}/task/${thread}/children`, "utf8").match(/\d+/g);
            for (const child of children ?? []) notePeaks(child, peaks);
        }
    } catch {
        // It ended while we looked.
    }
}

/** Times a program from its start to its exit. A failure is never a measurement. */
export function timed(
    program: string,
    args: string[],
    { cwd, env, watchMemory, refusal }: RunOptions = {},
): Promise<Run> {
    const started = performance.now();
    const child = spawn(program, args, { cwd, env, stdio: ["ignore", "pipe", "pipe"] });
    const output = { stdout: "", stderr: "" };
    child.stdout.on("data", (text) => (output.stdout += text));
    child.stderr.on("data", (text) => (output.stderr += text));
    const peaks = new Map<string, number>();
    let peakBytes = 0;
    function look(): void {
        if (watchMemory === "at once") peaks.clear();
        notePeaks(String(child.pid), peaks);
        peakBytes = Math.max(
            peakBytes,
            [...peaks.values()].reduce((a, b) => a + b, 0),
        );
    }
    const watcher = watchMemory ? setInterval(look, refusal ? 10 : 100) : undefined;
    return new Promise<Run>((resolve, reject) => {
        child.once("error", reject).once("close", (code) => {
            const seconds = (performance.now() - started) / 1000;
            const asExpected = refusal ? code === 1 && refusal.test(output.stderr) : code === 0;
            if (!asExpected)
                return reject(new Error(`${[program, ...args].join(" ")} failed:\n${output.stderr || output.stdout}`));
            resolve({ seconds, stdout: output.stdout, peakBytes });
        });
    }).finally(() => clearInterval(watcher));
}

/** Takes every sample in turn, round after round, so that a slow spell of the machine falls on all alike. */
export async function inTurn<Name extends string>(
    rounds: number,
    samplers: Record<Name, () => Promise<number>>,
): Promise<Record<Name, number[]>> {
    const names = Object.keys(samplers) as Name[];
    const samples = Object.fromEntries(names.map((name) => [name, [] as number[]])) as Record<Name, number[]>;
    const wanted = Number(process.env.BENCH_ROUNDS ?? rounds);
    if (!(wanted >= 1)) throw new Error("BENCH_ROUNDS must be 1 or more.");
    for (let round = 0; round < wanted; round++) for (const name of names) samples[name].push(await samplers[name]());
    return samples;
}

function median(values: number[]): number {
    const sorted = values.toSorted((a, b) => a - b);
    const middle = (sorted.length - 1) / 2;
    return ((sorted[Math.floor(middle)] ?? NaN) + (sorted[Math.ceil(middle)] ?? NaN)) / 2;
}

/** A line of the table. */
export interface Row {
    measure: string;
    result: string;
    beside?: string;
    ratio?: string;
    target?: string;
    /** Unset for a figure that is only reported. */
    met?: boolean;
}

function spread(seconds: number[]): string {
    const shown = (value: number) => value.toFixed(value < 10 ? 2 : 1);
    const range = seconds.length > 1 ? `${shown(Math.min(...seconds))}–${shown(Math.max(...seconds))}` : "one run";
    return `${shown(median(seconds))} s (${range})`;
}

export function ratioRow(measure: string, ours: number[], beside: string, theirs: number[], limit: number): Row {
    const ratio = median(ours) / median(theirs);
    return {
        measure,
        result: spread(ours),
        beside: `${beside}: ${spread(theirs)}`,
        ratio: `${ratio.toFixed(2)}×`,
        target: `≤ ${limit}×`,
        met: ratio <= limit,
    };
}

/** For what is measured once, and is no time on a clock. */
export function amountRow(
    measure: string,
    ours: number,
    beside: string,
    theirs: number,
    unit: string,
    limit: number,
): Row {
    const shown = (value: number) => `${value.toPrecision(3)} ${unit}`;
    const row = ratioRow(measure, [ours], beside, [theirs], limit);
    return { ...row, result: shown(ours), beside: `${beside}: ${shown(theirs)}` };
}

export function markdownTable(rows: Row[]): string {
    const lines = rows.map(({ measure, result, beside, ratio, target, met }) => {
        return [measure, result, beside, ratio, target, met === undefined ? "" : met ? "yes" : "**no**"];
    });
    return [["Measure", "Median (range)", "Beside", "Ratio", "Target", "Met"], Array(6).fill("---"), ...lines]
        .map((cells) => `| ${cells.join(" | ")} |`)
        .join("\n");
}
