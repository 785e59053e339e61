import assert from "node:assert/strict";
import fs from "node:fs";
import { isBuiltin } from "node:module";
import path from "node:path";
import { before, describe, it } from "node:test";
import manifest from "../../package.json";
import lock from "../../package-lock.json";
import { bundled } from "../../scripts/bundle";
import { repository } from "../support/engine";
import { contentsOf, modeOf, scratchFolder } from "../support/folders";
import { devProgram, outsideEnvironment, sh } from "./support/shell";

describe("the tarball", () => {
    const cwd = scratchFolder();
    let files;

    before(async () => {
        // Other tests are running from dist/, so it is packed as it stands. install.test.ts packs a fresh clone.
        const pack = `npm pack --ignore-scripts --pack-destination "${cwd}"`;
        await sh(pack, { cwd: repository, env: outsideEnvironment() });
        await sh("tar xzf *.tgz", { cwd });
        files = contentsOf(path.join(cwd, "package"));
    });

    it("passes publint", () => sh(`"${devProgram("publint")}" run --strict *.tgz`, { cwd }));

    it("passes attw", () => sh(`"${devProgram("attw")}" --no-definitely-typed *.tgz`, { cwd }));

    it("holds the types, the manual and these files, and nothing else", () => {
        const types = /^dist\/(index|(core|components|formats|provider|cli|api|operations|storage|stack)\/.+)\.d\.ts$/;
        const others = Object.keys(files).filter((file) => !types.test(file));
        assert.deepEqual(others.sort(), [
            "LICENSE",
            "PulumiPlugin.yaml",
            "README.md",
            "cluster.schema.json",
            "dist/cli/main.js",
            "dist/index.js",
            "dist/operations/index.js",
            "dist/provider/construct-host.js",
            "dist/provider/entry.js",
            "dist/provider/server.js",
            ...fs
                .readdirSync(path.join(repository, "docs"))
                .map((file) => `docs/${file}`)
                .sort(),
            "monitoring/alerts.yaml",
            "package.json",
            "provider/bin/pulumi-resource-cluster-bootstrap",
            "provider/bin/pulumi-resource-cluster-bootstrap.cmd",
            "provider/schema.json",
        ]);
    });

    it("holds no key, certificate or path of the machine that built it", () => {
        for (const [file, text] of Object.entries(files)) {
            assert.doesNotMatch(text, /-----BEGIN [A-Z ]+-----(\s|\\n)+[\w+/]{40}|AGE-SECRET-KEY-1\w{20}/, file);
            assert.ok(!text.includes(`${repository}/`), file);
        }
    });

    it("has an executable plugin", () => {
        assert.equal(
            modeOf(path.join(cwd, "package", manifest.bin["pulumi-resource-cluster-bootstrap"])) & 0o100,
            0o100,
        );
    });

    it("has public types that need only its own dependencies", () => {
        const [reached, packages] = [new Set(["dist/index.d.ts"]), new Set()];
        for (const file of reached) {
            for (const [, name] of files[file].matchAll(/(?:from |import\()"([^"]+)"/g)) {
                const target = path.join(path.dirname(file), name);
                if (!name.startsWith(".")) packages.add(/^(@[^/]+\/)?[^/]+/.exec(name)[0]);
                else reached.add(`${target}.d.ts` in files ? `${target}.d.ts` : `${target}/index.d.ts`);
            }
        }
        const declared = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies });
        assert.ok(packages.has("@pulumi/pulumi"));
        assert.deepEqual(
            [...packages].filter((name) => !declared.includes(name) && !isBuiltin(name)),
            [],
        );
    });

    const namesIn = (pattern) => {
        const scripts = Object.keys(files).filter((file) => file.endsWith(".js"));
        return [...new Set(scripts.flatMap((file) => [...files[file].matchAll(pattern)].map(([, name]) => name)))];
    };
    // The bundler heads each module with its path.
    const held = () => namesIn(/^ *\/\/ (?:\S*\/)?node_modules\/((?:@[^/]+\/)?[^/]+)\//gm).sort();
    const loaded = () =>
        namesIn(/\b(?:require|import)\("((?:@[\w-]+\/)?\w[^/"]*)/g).filter(
            (name) => !isBuiltin(name) && !name.startsWith("node:"),
        );

    it("declares every library that it holds or loads, and no other", () => {
        const declared = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies });
        assert.deepEqual([...held(), ...loaded()].sort(), declared.sort());
    });

    it("holds only the listed libraries, each with its licence and at the very version that it declares", () => {
        assert.deepEqual(held(), bundled.toSorted());
        assert.deepEqual(namesIn(/^\/\*! node_modules\/(\S+)\n\n[^]{0,200}?Copyright/gm).sort(), held());
        for (const name of bundled) {
            const installed = fs.readFileSync(path.join(repository, "node_modules", name, "package.json"), "utf8");
            assert.equal(manifest.dependencies[name], JSON.parse(installed).version, name);
        }
    });

    it("pins the libraries that write user data, so that every machine renders the same bytes", () => {
        for (const name of ["pako", "smol-toml", "yaml"]) assert.match(manifest.dependencies[name], /^[\d.]+$/, name);
    });
});

describe("the lock file", () => {
    it("names no registry, so it installs from whichever one is configured", () => {
        const resolved = Object.entries(lock.packages).filter(([, entry]) => "resolved" in entry);
        assert.deepEqual(
            resolved.map(([name]) => name),
            [],
        );
        assert.match(
            fs.readFileSync(path.join(repository, ".npmrc"), "utf8"),
            /^omit-lockfile-registry-resolved=true$/m,
        );
    });
});
