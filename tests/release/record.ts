// `node --import tsx tests/release/record.ts BUILT-CHECKOUT NAME…` makes fixtures with that checkout's own code.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { fixture, storedProgram } from "./stored";
import { surfaces } from "./surface";

const [checkout, ...wanted] = process.argv.slice(2);
const released = (file: string) => import(path.resolve(checkout, file));

/** Leaves last fifty years and CAs a century, so no test meets a renewal that it did not ask for. */
const cluster = (pki, changes = {}) => ({
    clusterName: "test",
    apiServers: ["api.example.com"],
    certsValidityPeriodHours: 438_000,
    enableAggregation: true,
    nodes: {
        "cp-1": { role: "controller", address: "10.0.1.11" },
        "worker-1": { role: "worker", address: "10.0.1.21" },
    },
    pools: { general: {} },
    pki: { caValidityHours: 876_000, ...pki },
    ...changes,
});

const second = (phase: string) => ({ generation: 2, phase });
const trusting = Object.fromEntries(
    ["clusterCa", "etcdCa", "serviceAccountKey", "encryptionKey"].map((root) => [root, second("trust")]),
);
/** It ends with roots in `trust`, in `sign` and at rest. */
const rotations = [undefined, trusting, { ...trusting, clusterCa: second("sign"), encryptionKey: second("sign") }];

function pack(name: string, folder: string, entries: string[]) {
    const archive = execFileSync("tar", ["-cJ", "--owner=0", "--group=0", "--sort=name", "-C", folder, ...entries]);
    fs.writeFileSync(fixture(`${name}.tar.xz`), archive, { flag: "wx" });
}

async function recordProgram(name: string, inputs) {
    const { TestStack } = await released("tests/support/engine.ts");
    const stack = await TestStack.create({ program: storedProgram, tls: true });
    for (const input of inputs) await stack.up({ ...input, assetDir: "assets" });
    stack.write("outputs.json", JSON.stringify(await stack.outputs()));
    const state = [".pulumi/meta.yaml", ".pulumi/stacks/test/test.json", "Pulumi.test.yaml"];
    pack(name, stack.folder, [...state, "input.json", "outputs.json", "assets"]);
    stack.remove();
}

async function recordCommand(name: string, inputs) {
    const { Project, succeeded } = await released("tests/support/command.ts");
    const project = new Project();
    for (const input of inputs) {
        fs.writeFileSync(project.at("cluster.yaml"), JSON.stringify(input));
        succeeded(await project.up());
    }
    pack(name, project.dir, ["cluster.yaml", ".cluster-bootstrap", "assets"]);
}

function recordSurface(name: string) {
    const facts = new Set(surfaces[name](path.resolve(checkout)));
    fs.writeFileSync(fixture(`${name}.txt`), `${[...facts].join("\n")}\n`, { flag: "wx" });
}

const rotating = (pki, changes = {}) => rotations.map((rotation) => cluster({ ...pki, rotation }, changes));
const recipes = {
    command: (name) => recordCommand(name, [cluster({})]),
    "command-rotating": (name) => recordCommand(name, rotating({}, { cni: "cilium", kubeadm: { enabled: true } })),
    "program-builtin": (name) =>
        recordProgram(name, rotating({ issuer: "builtin" }, { enableTlsBootstrap: false, pools: {} })),
    "program-tls": (name) => recordProgram(name, rotating({})),
    // The same, on a machine that has Pulumi's own host and plugins.
    "program-tls-official": (name) => recordProgram(name, rotating({})),
};

void (async () => {
    for (const name of wanted) await (recipes[name] ?? recordSurface)(name);
})();
