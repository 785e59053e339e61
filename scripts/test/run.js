// `run.js CONCURRENCY FILE…` starts the files in the order given. `node --test` would sort them by name.
const { run } = require("node:test");
const { spec } = require("node:test/reporters");

const [concurrency, ...files] = process.argv.slice(2);

run({ files, concurrency: Number(concurrency) })
    .on("test:fail", () => (process.exitCode = 1))
    .compose(new spec())
    .pipe(process.stdout);
