import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, it } from "node:test";
import { scratchFolder } from "../support/folders";

const root = path.resolve(__dirname, "../..");
const installInto = (folder) =>
    `mkdir -p "${folder}/bin" && printf '#!/bin/sh\\necho v3.248.0\\n' > "${folder}/bin/pulumi" && chmod +x "${folder}/bin/pulumi"`;

/** A machine whose PATH has only these scripts, and whose installer is a stand-in. */
function machine(scripts = {}) {
    const [bin, cache] = [scratchFolder(), scratchFolder()];
    const usual = `PATH='${process.env.PATH}'`;
    for (const [name, body] of Object.entries(scripts)) {
        fs.writeFileSync(path.join(bin, name), `#!/bin/sh\n${usual}\n${body}\n`, { mode: 0o755 });
    }
    const code = `require("./dist/operations/engine/pulumi-program").findPulumi({ note() {} }).then(console.log, (e) => console.log(e.message))`;
    const find = (installer) =>
        spawnSync(process.execPath, ["--require", "./tests/stand-ins/offline-installer.js", "-e", code], {
            cwd: root,
            encoding: "utf8",
            env: { PATH: bin, XDG_CACHE_HOME: cache, INSTALLER_SCRIPT: installer && `${usual}\n${installer}` },
        }).stdout.trim();
    return { bin, cache: path.join(cache, "cluster-bootstrap"), find };
}

describe("finding Pulumi", () => {
    it("takes the one on PATH, and installs nothing", () => {
        const { bin, cache, find } = machine({ pulumi: "" });
        assert.equal(find(), path.join(bin, "pulumi"));
        assert.ok(!fs.existsSync(cache));
    });

    it("installs a pinned release with its makers' installer, once", () => {
        const { cache, find } = machine({ micromamba: "exit 1" });
        const installed = path.join(cache, "pulumi-3.248.0/bin/pulumi");
        assert.equal(find(`[ "$4 $5" = "--version 3.248.0" ] && ${installInto("$3")}`), installed);
        assert.equal(find(), installed);
    });

    it("falls back to conda-forge", () => {
        const { cache, find } = machine({
            micromamba: `[ "$7 $8" = "conda-forge pulumi-core=3.125.0" ] && ${installInto("$4")}`,
        });
        assert.equal(find(), path.join(cache, "pulumi-3.125.0/bin/pulumi"));
    });

    it("keeps no unfinished installation, and says what to install", () => {
        const { cache, find } = machine({ micromamba: `${installInto("$4")}; echo no room >&2; exit 1` });
        assert.match(find(), /installer: Failed to download[^]*conda-forge: no room\nInstall Pulumi 3.125.0 or later/);
        assert.deepEqual(fs.readdirSync(cache), []);
    });
});
