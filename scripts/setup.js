// What `npm start` and `npm test` do first. It runs before any dependency is installed.
const { spawnSync } = require("node:child_process");
const { existsSync } = require("node:fs");
const path = require("node:path");

const root = path.resolve(__dirname, "..");

/** Gives the exit status. */
function attempt(command, ...args) {
    const shell = command === "npm" && process.platform === "win32";
    const { status, error } = spawnSync(command, args, { cwd: root, stdio: "inherit", shell });
    if (error) console.error(`Cannot run ${command}: ${error.message}`);
    return status ?? 1;
}

function run(command, ...args) {
    const status = attempt(command, ...args);
    if (status !== 0) process.exit(status);
}

function installAndBuild() {
    // npm writes the first of these last, so an interrupted installation lacks it.
    if (![".package-lock.json", "typescript"].every((entry) => existsSync(path.join(root, "node_modules", entry)))) {
        run("npm", "ci", "--include=dev", "--ignore-scripts", "--global=false", "--no-audit", "--no-fund");
    }
    run("npm", "run", "--silent", "build");
}

module.exports = { attempt, installAndBuild, root, run };
