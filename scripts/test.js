// `npm test [-- FOLDER-OR-FILE…]` and the other suites: from a fresh clone to the tests' results.
const { availableParallelism } = require("node:os");
const { attempt, installAndBuild } = require("./setup");
const { isLab, select, suites, testFiles } = require("./test/suites");

const [suite, ...wanted] = process.argv.slice(2);
const { files, unmatched } = select(testFiles(), suite, wanted);
if (unmatched.length > 0) {
    console.error(`No test file starts with ${unmatched.join(" or ")}. Name a folder or file under tests/.`);
    process.exit(2);
}

installAndBuild();
// A program that cannot be installed is reported here, and again by each test that it makes skip.
const isQuick = files.every(suites.test);
attempt("npm", "run", "--silent", "tools", "--", ...(isQuick ? ["--without-lab"] : []));
// The lab's programs may be left from another run, and would hide that a quick test needs one.
if (isQuick) process.env.WITHOUT_LAB_PROGRAMS = "1";

// A lab takes the whole machine.
const groups = [
    { concurrency: availableParallelism(), files: files.filter((file) => !isLab(file)) },
    { concurrency: 1, files: files.filter(isLab) },
].filter((group) => group.files.length > 0);

// The tests are CommonJS, and tsx's loader of ES modules would start a thread in each.
const runner = ["--require", "tsx/cjs", "scripts/test/run.js"];
const statuses = groups.map((group) => attempt(process.execPath, ...runner, `${group.concurrency}`, ...group.files));
process.exit(statuses.find((status) => status !== 0) ?? 0);
