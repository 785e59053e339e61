// The campaign of faults: see docs/faults.md.
import { Command, InvalidArgumentError } from "commander";
import { Lab } from "../harness";
import { drawRounds, givenRounds, renewsItself, type Round, titleOf } from "./draws";
import { bootQuietly, play } from "./round";
import { Site } from "./site";

function whole(text: string): number {
    if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("It must be a whole number from 1.");
    return Number(text);
}

const program = new Command("npm run lab:faults --")
    .requiredOption("--seed <n>", "decides every draw", whole)
    .option("--rounds <n>", "the last round to play", whole, 5)
    .option("--from <n>", "the first round to play, on a new cluster of the shape that it needs", whole, 1)
    .option("--try <round...>", "play these in place of drawn ones: OPERATION[=ROOT][:FAULT[+FAULT]]")
    .option("--controllers <n>", "how many the cluster of --try starts with", whole, 3)
    .option("--list", "print the rounds, and play none")
    .parse();
const options = program.opts();

function chosenRounds(): Round[] {
    const { seed, rounds, from, controllers } = options;
    try {
        const chosen = (options.try ? givenRounds(seed, options.try, controllers) : drawRounds(seed, rounds)).slice(
            from - 1,
        );
        if (chosen.length === 0) throw new Error("--from is after the last round.");
        return chosen;
    } catch (error) {
        return program.error(`error: ${(error as Error).message}`);
    }
}

let site: Site | undefined;
// It comes before the lab's own listener, which removes the folder.
process.on("exit", () => site?.keepOperatorLog());

async function closeSite(): Promise<void> {
    await site?.destroy();
    site = undefined;
}

/** Plays the first of these rounds. */
async function playNext([round, ...later]: Round[]): Promise<void> {
    if (round.operation === "boot") await closeSite();
    if (!site) {
        const fillsDisks = [round, ...later].some(({ faults }) => faults.some(({ kind }) => kind === "full-disk"));
        site = new Site(await Lab.create({ kubernetes: round.before.kubernetes }), fillsDisks);
        await site.prepare(round.before, renewsItself(options.seed));
        if (round.operation !== "boot") await bootQuietly(site, round);
    }
    site.note(`Round ${round.number}: ${titleOf(round)}`);
    await play(site, round, (line) => {
        console.log(`    ${line}`);
        site?.note(line);
    });
}

async function reportFailure({ number }: Round, error: Error): Promise<void> {
    console.log(error.message.replace(/^/gm, "    "));
    site?.note(`${error.stack}`);
    const rounds = options.try
        ? `--controllers ${options.controllers} --try ${options.try.join(" ")}`
        : `--rounds ${number}`;
    console.log(`    FAILED with seed ${options.seed}. Again: npm run lab:faults -- --seed ${options.seed} ${rounds}`);
    if (site) console.log(`    The logs are in ${await site.lab.saveLogs()}`);
    if (process.env.LAB_KEEP === "1") await site?.lab.hold();
}

async function main(): Promise<void> {
    const rounds = chosenRounds();
    let failed = 0;
    for (const [at, round] of rounds.entries()) {
        const { controllers, workers } = round.before;
        console.log(`Round ${round.number}: ${titleOf(round)}, on ${[...controllers, ...workers].join(" ")}`);
        if (options.list) continue;
        const started = Date.now();
        try {
            await playNext(rounds.slice(at));
            const writes = site?.ledger.seen("written", started).length;
            console.log(`    passed after ${((Date.now() - started) / 1000).toFixed(0)} s, with ${writes} writes`);
        } catch (error) {
            failed++;
            await reportFailure(round, error as Error);
            await closeSite();
        }
    }
    await closeSite();
    if (!options.list) console.log(`${rounds.length} rounds, ${failed} failed`);
    process.exit(failed > 0 ? 1 : 0);
}

void main();
