// A new user's first hour, with the commands of docs/install.md. It needs the npm registry.
// Of one covering pair, `npm test` tries the second way and slow/ the first. With INSTALL_MATRIX=full, slow/ tries
// every source with each package manager on each Node.
import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { before, describe, it } from "node:test";
import { isDeepStrictEqual } from "node:util";
import { parse } from "yaml";
import * as library from "../../index";
import manifest from "../../package.json";
import { repository } from "../support/engine";
import { scratchFolder, writeFiles } from "../support/folders";
import { share } from "../support/repetitions";
import { skipWithout, tool } from "../support/tools";
import { freshClone } from "./support/clone";
import { codeUnder } from "./support/markdown";
import { devProgram, outsideEnvironment, pulumiEnvironment, sh, withPath } from "./support/shell";

const manual = (heading, language = "sh") => codeUnder("docs/install.md", heading, language);
const oldestSdk = manifest.peerDependencies["@pulumi/pulumi"].replace("^", "");
const newestSdk = { 20: "3.248.0", 24: "latest" };

const pair = [
    { source: "a Git URL", manager: "npm", node: "20", sdk: oldestSdk },
    { source: "a tarball", manager: "pnpm", node: "24", sdk: "latest" },
];
const matrix = ["a tarball", "a clone", "a Git URL"].flatMap((source) =>
    ["npm", "pnpm"].flatMap((manager) => ["20", "24"].map((node) => ({ source, manager, node, sdk: newestSdk[node] }))),
);
const full = process.env.INSTALL_MATRIX === "full";

function assertKubeconfig(text) {
    const { clusters, users } = parse(text);
    const certificate = (data) => new X509Certificate(Buffer.from(data, "base64"));
    const ca = certificate(clusters[0].cluster["certificate-authority-data"]);
    assert.ok(certificate(users[0].user["client-certificate-data"]).verify(ca.publicKey));
}

const typedUse = `
    import type { Output } from "@pulumi/pulumi";
    import { ClusterBootstrap, type ClusterBootstrapArgs, Cni } from "cluster-bootstrap";
    const args: ClusterBootstrapArgs = { clusterName: "a", apiServers: ["b"], cni: Cni.Cilium };
    export const kubeconfig: Output<string> = new ClusterBootstrap("a", args).kubeconfig;
    // @ts-expect-error: without real types this would pass.
    export const wrong: ClusterBootstrapArgs = { ...args, cni: "flannel" };`;

function tryInstall({ source, manager, node, sdk }) {
    const home = scratchFolder();
    const [cwd, clone, bin] = ["project", "cluster-bootstrap", "bin"].map((name) => path.join(home, name));
    const run = (script, env = outsideEnvironment()) => {
        const forPnpm = script.replaceAll("npm install", "pnpm add").replaceAll("npx", "pnpm exec");
        const tools = withPath(env, path.dirname(tool("node", node)), bin);
        return sh(manager === "pnpm" ? forPnpm : script, { cwd, env: { ...tools, REPOSITORY: `file://${clone}` } });
    };

    before(async () => {
        await freshClone(clone);
        fs.mkdirSync(bin);
        fs.symlinkSync(fs.realpathSync(devProgram("pnpm")), path.join(bin, "pnpm"));
        writeFiles(cwd, { "package.json": { name: "project", private: true } });
        assert.match(await run("node --version"), new RegExp(`^v${node}\\.`));

        if (source === "a tarball" && manager === "pnpm") {
            // The README's first command, while the clone is still fresh.
            await run("cd ../cluster-bootstrap && npm start", pulumiEnvironment());
            assertKubeconfig(fs.readFileSync(path.join(clone, "assets/auth/kubeconfig"), "utf8"));
        }

        await run(manual("Installing").replace("@pulumi/pulumi@3", `--save-exact @pulumi/pulumi@${sdk}`));
        if (manager === "pnpm" && source === "a Git URL") {
            const refusal = await run(manual(`From ${source}`)).catch((error) => error.message);
            const entry = /^onlyBuiltDependencies:\n.+\n/m.exec(refusal) ?? assert.fail(refusal);
            writeFiles(cwd, { "pnpm-workspace.yaml": entry[0] });
        }
        await run(manual(`From ${source}`));
        // Only a link may need the clone afterwards.
        if (source !== "a clone") fs.rmSync(clone, { recursive: true });
    });

    it("brings no second copy of Pulumi's SDK", async (t) => {
        const copies = (await run("find node_modules -type d -path '*node_modules/@pulumi/pulumi'")).trim().split("\n");
        assert.equal(copies.length, 1, copies.join("\n"));
        const { version } = JSON.parse(fs.readFileSync(path.join(cwd, copies[0], "package.json"), "utf8"));
        if (sdk !== "latest") assert.equal(version, sdk);
        t.diagnostic(`@pulumi/pulumi ${version}`);
    });

    it("gives require and import the same exports", async () => {
        const script = `
            import * as imported from "cluster-bootstrap";
            import { createRequire } from "node:module";
            const required = createRequire(import.meta.url)("cluster-bootstrap");
            console.log(JSON.stringify(Object.keys(required).filter((name) => imported[name] === required[name])));`;
        writeFiles(cwd, { "load.mjs": script });
        const names = JSON.parse(await run("node load.mjs"));
        assert.deepEqual(names.sort(), Object.keys(library).filter(isExport).sort());
    });

    it("has types in CommonJS and in ES modules", async () => {
        writeFiles(cwd, { "typed/use.cts": typedUse, "typed/use.mts": typedUse });
        await run("npx tsc --noEmit --strict --skipLibCheck --module node16 typed/use.cts typed/use.mts");
    });

    it("runs the command's up", async () => {
        fs.copyFileSync(path.join(repository, "examples/cluster.yaml"), path.join(cwd, "cluster.yaml"));
        await run(manual("The command"), pulumiEnvironment());
        assertKubeconfig(fs.readFileSync(path.join(cwd, "assets/auth/kubeconfig"), "utf8"));
    });

    it("runs a program with the builtin issuer", async () => {
        const section = "A Pulumi program";
        writeFiles(cwd, { "Pulumi.yaml": manual(section, "yaml"), "index.ts": manual(section, "ts") });
        const env = pulumiEnvironment();
        await run(manual(section), env);
        assertKubeconfig(await run("pulumi stack output kubeconfig --show-secrets", env));
    });

    if (full && source === "a clone" && manager === "npm") {
        it("sets an example up in the clone", async () => {
            const steps = [
                `cd ../cluster-bootstrap/examples/smallest`,
                codeUnder("examples/README.md", "Setting a folder up"),
                codeUnder("examples/smallest/README.md", "The smallest stack"),
            ];
            await run(steps.join("\n"), pulumiEnvironment());
            assertKubeconfig(fs.readFileSync(path.join(clone, "examples/smallest/kubeconfig"), "utf8"));
        });
    }
}

const isExport = (name) => !["default", "module.exports"].includes(name);

describe(
    "an install outside the checkout",
    { skip: skipWithout("pulumi", "node@20", "node@24"), concurrency: 2 },
    () => {
        for (const way of share(full ? [pair[0], ...matrix] : pair, (way) => isDeepStrictEqual(way, pair[1]))) {
            const title = `from ${way.source} with ${way.manager}, Node ${way.node} and SDK ${way.sdk}`;
            describe(title, { concurrency: 1 }, () => tryInstall(way));
        }
    },
);
