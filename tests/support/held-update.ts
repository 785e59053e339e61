// Holds the command's `up` at a chosen point, and looks at what it has done so far.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { scratchFolder } from "./folders";

const roots = ["ca.key", "etcd-ca.key", "service-account.key", "encryption-config.yaml"];
export const rootsOf = (project) => roots.map((file) => project.read(`assets/tls/${file}`));
export const change = { apiServersExternal: ["new.example.org"], networkMtu: 1400 };

function procFile(pid, name) {
    try {
        return fs.readFileSync(`/proc/${pid}/${name}`, "utf8");
    } catch {
        return "";
    }
}

/** The processes whose environment names this project's home, which are all that its commands started. */
export function processesOf(project) {
    return fs
        .readdirSync("/proc")
        .filter((pid) => /^\d+$/.test(pid) && procFile(pid, "environ").includes(`=${project.home}\0`));
}

export const engineOf = (project) => processesOf(project).find((pid) => procFile(pid, "cmdline").includes("--client"));

/** Calls that an update cannot get past until it is released, so that it cannot finish however late a test looks. */
export const gates = {
    readingState: { call: "fs.readdirSync", argument: "\\.cluster-bootstrap$" },
    makingStack: { call: "fs.renameSync", argument: "\\.new-passphrase$" },
    startingEngine: { call: "child_process.spawn", argument: "^up,", at: 1 },
    signing: { call: "crypto.sign", argument: "", program: "pulumi-resource" },
    staging: { call: "fs.writeFileSync", argument: "\\.assets-writer[^/]*/1$" },
    movingIn: { call: "fs.renameSync", argument: "\\.assets-writer[^/]*/1$" },
    finishing: { call: "fs.rmSync", argument: "/cluster-bootstrap-\\w{8}-[\\w-]+$" },
};

export function startHeld(project, gate, args = []) {
    const folder = scratchFolder();
    const env = {
        NODE_OPTIONS: `-r "${path.join(__dirname, "hold.js")}"`,
        HOLD: JSON.stringify({ ...gate, folder }),
    };
    return {
        ...project.start(["up", "cluster.yaml", "--yes", ...args], { detached: true, env }),
        isHeld: () => fs.existsSync(path.join(folder, "held")),
        release: () => fs.writeFileSync(path.join(folder, "released"), ""),
    };
}

export async function until(condition, what) {
    for (const deadline = Date.now() + 120_000; !condition(); await sleep(5)) assert.ok(Date.now() < deadline, what);
}

export const locks = ".cluster-bootstrap/.pulumi/locks/organization/cluster-bootstrap/cluster";
export const entries = (project, dir) => (fs.existsSync(project.at(dir)) ? fs.readdirSync(project.at(dir)) : []);
export const stored = (project) =>
    fs.existsSync(project.at(project.checkpoint)) ? project.read(project.checkpoint) : "";
