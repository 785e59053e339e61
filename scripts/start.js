// `npm start`: from a fresh clone to the example's kubeconfig.
const { installAndBuild, run } = require("./setup");

installAndBuild();
run(process.execPath, "dist/cli/main.js", "up", "examples/cluster.yaml", "--yes", ...process.argv.slice(2));
