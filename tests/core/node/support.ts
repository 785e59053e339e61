import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, statSync } from "node:fs";
import path from "node:path";
import { bootFileRenderer } from "../../../core/boot";
import { issueSecrets } from "../../../core/pki/issue";
import { assignments, shellQuote } from "../../../core/shell";
import { settingsOf, standard } from "../../support/clusters";
import { scratchFolder } from "../../support/folders";
import { scriptIn, writtenFiles } from "../../support/rendered";
import { tool } from "../../support/tools";

export const agentFolder = path.resolve(__dirname, "../../../agent");

export async function cluster(changes = {}, base = standard) {
    const settings = settingsOf(changes, base);
    const secrets = await issueSecrets(settings, new Date());
    return { settings, secrets, ...bootFileRenderer(settings, secrets) };
}

/** A machine's files by path, as its cloud-init file gives them. */
export const filesOf = ({ cloudInit }) => writtenFiles(cloudInit);

export function runProgram(program, args, options = {}) {
    const { status, stdout, stderr } = spawnSync(program, args, { encoding: "utf8", maxBuffer: 1 << 28, ...options });
    return { status, stdout, output: stdout + stderr };
}

function withFunctions(lines, variables) {
    const modules = `for module in ${shellQuote(agentFolder)}/*.sh; do . "$module"; done`;
    return [assignments(variables), modules, lines].join("\n");
}

/** Runs lines of bash with the functions of agent/. */
export function runShell(lines, variables = {}) {
    return runProgram("bash", ["-c", withFunctions(lines, variables)]);
}

/** As `runShell`, as root of a network with only loopback, with an empty /etc, and with no process left afterwards. */
export function runShellApart(lines, variables = {}) {
    const namespaces = ["--map-root-user", "--net", "--mount", "--pid", "--fork", "--kill-child"];
    const setUp = `set -euo pipefail; PATH+=:/usr/sbin; ${tool("ip")} link set lo up; mount -t tmpfs none /etc`;
    return runProgram(tool("unshare"), [...namespaces, "bash", "-c", withFunctions(`${setUp}\n${lines}`, variables)]);
}

/** Has bash unpack a boot file's release into a scratch folder, where a node would go on to run it. */
export function unpackRelease(bootFile) {
    const folder = scratchFolder();
    const changes = [
        [/^\(\(EUID == 0\)\).*\nRELEASE=.*\ntrap .*$/m, `RELEASE=${shellQuote(folder)}`],
        [/\n\. "\$RELEASE\/run" .*\nexit\n}\n$/, "\n}\n"],
    ];
    const script = changes.reduce((text, [from, to]) => {
        if (!from.test(text)) throw new Error(`The script has no ${from}, so it is not safe to run here.`);
        return text.replace(from, () => to);
    }, scriptIn(bootFile));
    const { status, output } = runProgram("bash", ["-c", 'script=$(cat); eval "$script"'], { input: script });
    if (status !== 0 || output) throw new Error(`The script did not unpack cleanly: ${output}`);
    return folder;
}

/** A folder in the form of `releaseIn`. */
export function releaseAt(folder) {
    const entries = readdirSync(folder, { recursive: true }).flatMap((name) => {
        const file = path.join(folder, name);
        const stat = statSync(file);
        return stat.isFile() ? [[name, { mode: stat.mode & 0o777, content: readFileSync(file, "utf8") }]] : [];
    });
    return Object.fromEntries(entries);
}

/** Runs lines of bash with the variables and the modules of an unpacked release, and no others. */
export const runInRelease = (folder, lines) => runProgram("bash", [path.join(folder, "run"), "eval", lines]);
