// `npm test [-- FOLDER-OR-FILE…]`: from a fresh clone to the tests' results.
const { spawn } = require("node:child_process");
const { once } = require("node:events");
const { readdirSync } = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { PassThrough } = require("node:stream");
const { attempt, installAndBuild, root } = require("./setup");

installAndBuild();
// A program that cannot be installed is reported here, and again by each test that it makes skip.
attempt("npm", "run", "--silent", "tools");

const wanted = process.argv.slice(2).map((argument) => path.normalize(argument));
const files = readdirSync(path.join(root, "tests"), { recursive: true })
    .map((file) => path.join("tests", file))
    .filter((file) => file.endsWith(".test.ts"))
    .filter((file) => (wanted.length > 0 ? wanted.some((prefix) => file.startsWith(prefix)) : !file.includes("/slow/")))
    .sort();
if (files.length === 0) throw new Error(`No test file starts with ${wanted.join(" or ")}.`);

const under = (folder) => files.filter((file) => file.startsWith(path.join("tests", folder)));
const [lab, real] = [under("lab"), under("real")];
const rest = files.filter((file) => !lab.includes(file) && !real.includes(file));

/** Gives the exit status. With `after`, the report is held back until that has ended, so that two do not mix. */
async function runTests(group, concurrency, { priority, after } = {}) {
    if (group.length === 0) return 0;
    const args = ["--import", "tsx", "--test", "--test-reporter=spec", `--test-concurrency=${concurrency}`, ...group];
    const child = spawn(process.execPath, args, {
        cwd: root,
        stdio: ["ignore", after ? "pipe" : "inherit", "inherit"],
    });
    if (priority) os.setPriority(child.pid, Math.max(priority, os.getPriority()));
    const ended = once(child, "close");
    if (after) {
        const held = child.stdout.pipe(new PassThrough({ highWaterMark: 1 << 26 }));
        await after;
        held.pipe(process.stdout);
    }
    return (await ended)[0] ?? 1;
}

// Labs run one at a time, and wait for half of it. The tests that start no server take the cores meanwhile.
async function main() {
    const cores = os.availableParallelism();
    const first = await runTests(real, cores);
    const second = runTests(rest, cores, { priority: os.constants.priority.PRIORITY_BELOW_NORMAL });
    const statuses = [first, ...(await Promise.all([second, runTests(lab, 1, { after: second })]))];
    process.exitCode = statuses.find((status) => status !== 0) ?? 0;
}

void main();
