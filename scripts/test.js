// `npm test [-- FOLDER-OR-FILE…]`: from a fresh clone to the tests' results.
const { readdirSync } = require("node:fs");
const { availableParallelism } = require("node:os");
const path = require("node:path");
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

// A lab takes the whole machine.
const isLab = (file) => file.startsWith(path.join("tests", "lab"));
const groups = [
    { concurrency: availableParallelism(), files: files.filter((file) => !isLab(file)) },
    { concurrency: 1, files: files.filter(isLab) },
].filter((group) => group.files.length > 0);

const runner = ["--import", "tsx", "--test", "--test-reporter=spec"];
const statuses = groups.map((group) =>
    attempt(process.execPath, ...runner, `--test-concurrency=${group.concurrency}`, ...group.files),
);
process.exit(statuses.find((status) => status !== 0) ?? 0);
