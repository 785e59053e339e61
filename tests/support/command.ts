// Runs the built command as a user would, in a folder of its own.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { standard } from "./clusters";
import { contentsOf, scratchFolder } from "./folders";
import { noExtraAuthorities, tool } from "./tools";

export const commandFile = path.resolve(__dirname, "../../dist/cli/main.js");

const quoted = (word) => `'${word.replaceAll("'", `'\\''`)}'`;

/** With `answer`, the command gets a terminal, on which that is typed at its question. */
export function startCommand(args, { cwd, env = {}, answer = undefined, detached = false, main = commandFile }) {
    const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("PULUMI_"));
    const argv = [process.execPath, main, ...args];
    const [program, ...rest] =
        answer === undefined ? argv : ["script", "-qec", argv.map(quoted).join(" "), "/dev/null"];
    const child = spawn(program, rest, {
        cwd,
        env: { ...Object.fromEntries(inherited), ...noExtraAuthorities, ...env },
        detached,
        // A command that hangs must fail its test. SIGTERM would make it end with the very error that is expected.
        timeout: 240_000,
        killSignal: "SIGKILL",
    });
    const result = { status: null, stdout: "", stderr: "" };
    child.stderr.on("data", (text) => (result.stderr += text));
    child.stdout.on("data", (text) => {
        result.stdout += text;
        if (answer !== undefined && child.stdin.writable && result.stdout.includes("[y/N]"))
            child.stdin.end(`${answer}\n`);
    });
    const done = new Promise((resolve, reject) => {
        child.once("error", reject).once("close", (status) => resolve({ ...result, status }));
    });
    return { child, done };
}

export const runCommand = (args, options) => startCommand(args, options).done;

export function succeeded(result) {
    assert.equal(result.status, 0, result.stderr + result.stdout);
    return result;
}

export function refused(result, reason) {
    assert.match(result.stderr + result.stdout, reason);
    assert.equal(result.status, 1);
    assert.doesNotMatch(result.stderr, /^\s+at .*:\d+/m, "a stack trace is no explanation");
    return result;
}

/** A folder with a cluster.yaml, where the command keeps its state and assets in the default places. */
export class Project {
    home = scratchFolder();

    constructor(public dir = scratchFolder()) {
        this.describe();
    }

    at = (file) => path.join(this.dir, file);
    read = (file) => fs.readFileSync(this.at(file), "utf8");
    checkpoint = ".cluster-bootstrap/.pulumi/stacks/cluster-bootstrap/cluster.json";
    assets = () => contentsOf(this.at("assets"));

    describe(changes = {}) {
        fs.writeFileSync(this.at("cluster.yaml"), JSON.stringify({ ...standard, ...changes }));
    }

    start(args, options = {}) {
        const env = {
            PATH: [path.dirname(tool("pulumi")), process.env.PATH].join(path.delimiter),
            PULUMI_HOME: this.home,
            TMPDIR: this.home,
            PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
            ...options.env,
        };
        return startCommand(args, { cwd: this.dir, ...options, env });
    }

    run = (args, options = {}) => this.start(args, options).done;
    up = (options = {}) => this.run(["up", "cluster.yaml", "--yes"], options);

    /** A project with the same state and assets, which is quicker than a first update. */
    copy(dir = scratchFolder()) {
        const copy = new Project(dir);
        fs.cpSync(this.dir, dir, { recursive: true, preserveTimestamps: true });
        return copy;
    }
}
