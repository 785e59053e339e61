// `run.js CONCURRENCY FILE…` starts the files in the order given. `node --test` would sort them by name.
const { run } = require("node:test");
const { spec } = require("node:test/reporters");
const { isLab } = require("./suites");

const [concurrency, ...files] = process.argv.slice(2);

// Pulumi and OpenTofu live for seconds, and would spend much of that collecting garbage. A lab's nodes stay as they are.
if (!files.some(isLab)) process.env.GOGC ??= "400";

run({ files, concurrency: Number(concurrency) })
    .on("test:fail", () => (process.exitCode = 1))
    .compose(new spec())
    .pipe(process.stdout);
