import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { after } from "node:test";
import { gunzipSync } from "node:zlib";
import { parse } from "yaml";
import { bootFileRenderer } from "../../../core/boot";
import { assignments, library } from "../../../core/node/program";
import { issueSecrets } from "../../../core/pki/issue";
import { settingsOf, standard } from "../../support/clusters";
import { tool } from "../../support/tools";

export async function cluster(changes = {}, base = standard) {
    const settings = settingsOf(changes, base);
    const secrets = await issueSecrets(settings, new Date());
    return { settings, secrets, ...bootFileRenderer(settings, secrets) };
}

/** A machine's files by path, as its cloud-init file lists them. */
export function filesOf({ cloudInit }) {
    const text = ({ encoding, content }) =>
        encoding ? gunzipSync(Buffer.from(content, "base64")).toString() : content;
    return Object.fromEntries(parse(cloudInit).write_files.map((file) => [file.path, text(file)]));
}

const folders = [];
after(() => folders.forEach((folder) => rmSync(folder, { recursive: true, force: true })));

export function scratch() {
    folders.push(mkdtempSync(path.join(tmpdir(), "node-test-")));
    return folders.at(-1);
}

export function runProgram(program, args, options = {}) {
    const { status, stdout, stderr } = spawnSync(program, args, { encoding: "utf8", maxBuffer: 1 << 28, ...options });
    return { status, stdout, output: stdout + stderr };
}

function withFunctions(lines, variables) {
    const functions = library(lines.match(/\w+/g));
    return [assignments(variables, functions), functions.text, lines].join("\n");
}

/** Runs lines of bash with the node script's functions that they name. */
export function runShell(lines, variables = {}) {
    return runProgram("bash", ["-c", withFunctions(lines, variables)]);
}

/** As `runShell`, as root of a network with only loopback, with an empty /etc, and with no process left afterwards. */
export function runShellApart(lines, variables = {}) {
    const namespaces = ["--map-root-user", "--net", "--mount", "--pid", "--fork", "--kill-child"];
    const setUp = `set -euo pipefail; PATH+=:/usr/sbin; ${tool("ip")} link set lo up; mount -t tmpfs none /etc`;
    return runProgram(tool("unshare"), [...namespaces, "bash", "-c", withFunctions(`${setUp}\n${lines}`, variables)]);
}
