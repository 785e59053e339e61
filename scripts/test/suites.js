// Which command runs which test files, and in what order.
const { readdirSync } = require("node:fs");
const path = require("node:path");
const { root } = require("../setup");

const isLab = (file) => file.startsWith("tests/lab/");
/** The second installs the package from the registry's dependencies, as a user does. */
const isSlow = (file) => file.includes("/slow/") || file === "tests/package/install.test.ts";
/** With it, `lab:variants` has every one of an operator's mistakes. */
const mistakes = "tests/lab/transaction.test.ts";

/** By the name of the script in package.json. */
const suites = {
    test: (file) => !isLab(file) && !isSlow(file),
    "test:slow": (file) => !isLab(file) && isSlow(file),
    "test:lab": (file) => isLab(file) && !isSlow(file),
    "lab:variants": (file) => isLab(file) && (isSlow(file) || file === mistakes),
};

/** Long files start first, so that no core idles while the last one ends. */
const longestFirst = [
    "tests/package/install",
    "tests/components/",
    "tests/cli/",
    "tests/real/",
    "tests/release/",
    "tests/faults/",
    "tests/package/",
];

function rank(file) {
    const at = longestFirst.findIndex((prefix) => file.startsWith(prefix));
    return at < 0 ? longestFirst.length : at;
}

const withSlashes = (file) => file.replaceAll(path.sep, "/");

function testFiles() {
    return readdirSync(path.join(root, "tests"), { recursive: true })
        .map((file) => `tests/${withSlashes(file)}`)
        .filter((file) => file.endsWith(".test.ts"));
}

/** The suite's files that start with one of `wanted`. A name that matches none of them may be another suite's. */
function select(all, suite, wanted) {
    const own = all.filter(suites[suite]);
    const matching = (name) => {
        const starts = (file) => file.startsWith(withSlashes(path.normalize(name)));
        return (own.some(starts) ? own : all).filter(starts);
    };
    const files = wanted.length > 0 ? [...new Set(wanted.flatMap(matching))] : own;
    return {
        files: files.sort().sort((a, b) => rank(a) - rank(b)),
        unmatched: wanted.filter((name) => matching(name).length === 0),
    };
}

module.exports = { isLab, longestFirst, select, suites, testFiles };
