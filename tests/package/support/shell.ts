import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import manifest from "../../../package.json";
import { engineEnvironment, repository } from "../../support/engine";
import { scratchFolder, writeFiles } from "../../support/folders";
import { tool } from "../../support/tools";

export const devProgram = (name) => path.join(repository, "node_modules/.bin", name);

/** Runs a script that stops at its first failure. Resolves to its standard output, or throws with all that it said. */
export function sh(script, { cwd, env = process.env }) {
    return new Promise((resolve, reject) => {
        const options = { cwd, env, maxBuffer: 1 << 28, timeout: 1_200_000 };
        const child = execFile("bash", ["-euo", "pipefail", "-c", script], options, (error, stdout, stderr) =>
            error ? reject(new Error(`${script}\nfailed in ${cwd}:\n${stdout}${stderr}`)) : resolve(stdout),
        );
        child.stdin.end();
    });
}

export const withPath = (env, ...folders) => ({ ...env, PATH: [...folders, env.PATH].join(path.delimiter) });

/** A user's environment: `npm test` would lend it this checkout's programs and settings. */
export function outsideEnvironment(env = process.env) {
    const lent = /^(npm_(?!config_)|npm_config_(\w*prefix|user_agent)$|NODE_TEST_CONTEXT$|INIT_CWD$)/;
    const folders = env.PATH.split(path.delimiter).filter((folder) => !folder.endsWith("node_modules/.bin"));
    const kept = Object.entries(env).filter(([name]) => !lent.test(name));
    return { ...Object.fromEntries(kept), PATH: folders.join(path.delimiter) };
}

/** The same, with `pulumi` on PATH and logged in to an empty local backend. */
export const pulumiEnvironment = () =>
    withPath(outsideEnvironment(engineEnvironment(scratchFolder())), path.dirname(tool("pulumi")));

/** Gives a folder the built package and the checkout's dependencies, in a moment and without the registry. */
export function linkPackage(dir) {
    const [from, to] = [repository, dir].map((folder) => path.join(folder, "node_modules"));
    fs.mkdirSync(to, { recursive: true });
    for (const name of fs.readdirSync(from).filter((name) => !name.startsWith("."))) {
        fs.symlinkSync(path.join(from, name), path.join(to, name));
    }
    // Pulumi's own host reads every folder below a program, so it is not shown the checkout's tools and labs.
    fs.mkdirSync(path.join(to, "cluster-bootstrap"));
    for (const entry of ["package.json", ...new Set(manifest.files.map((file) => file.split("/")[0]))]) {
        fs.symlinkSync(path.join(repository, entry), path.join(to, "cluster-bootstrap", entry));
    }
    const launcher = (file) => `#!/bin/sh\nexec node "${file}" "$@"\n`;
    const programs = {
        ".bin/cluster-bootstrap": launcher(path.join(repository, "dist/cli/main.js")),
        ".bin/tsx": launcher(devProgram("tsx")),
    };
    writeFiles(to, programs, 0o755);
    return dir;
}
