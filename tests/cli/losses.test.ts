// States that were copied or restored in part, and what destroy leaves. The old ones are those of the first release.
import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { before, describe, it } from "node:test";
import { notesBeforeUpdate, planCleaning } from "../../operations/state/asset-places";
import { firstUpdateWarnings } from "../../operations/state/first-update";
import { StateFolder } from "../../operations/state";
import { eraseState } from "../../operations/state/erase";
import { chooseTarget } from "../../operations/state/target";
import { resolveSettings } from "../../core/validate";
import { unpack } from "../release/stored";
import { standard } from "../support/clusters";
import { Project, refused, succeeded } from "../support/command";
import { contentsOf, scratchFolder } from "../support/folders";
import { skipWithout } from "../support/tools";

const stateIn = (dir) => new StateFolder(path.join(dir, ".cluster-bootstrap"));
const remove = (file) => fs.rmSync(file, { recursive: true, force: true });
const description = { args: standard, settings: resolveSettings(standard), repeated: [] };
const aim = (state, assetDir = scratchFolder()) => chooseTarget(description, state.read(), { assetDir });
const keysIn = (dir) => Object.entries(contentsOf(dir)).filter(([, text]) => text.includes("PRIVATE KEY"));

function runRemedy(attempt) {
    assert.throws(attempt, ({ message }) => (execSync(/^ {2}(\S.*)$/m.exec(message)[1]), true));
}

describe("a state that is not whole", { skip: skipWithout("pulumi") }, () => {
    const base = new Project();
    before(async () => succeeded(await base.up()));

    const parts = ["stack.json", "passphrase", ".pulumi/backups", ".pulumi/history", ".pulumi/stacks"];
    for (const [age, source] of Object.entries({ new: () => base.dir, old: () => unpack("command") })) {
        it(`makes no keys from any part of a state that is ${age}`, () => {
            const original = stateIn(source()).dir;
            for (let kept = 1; kept < 2 ** parts.length; kept++) {
                const state = stateIn(scratchFolder());
                const copied = parts.filter((_, index) => kept & (1 << index));
                for (const part of copied) {
                    fs.cpSync(path.join(original, part), path.join(state.dir, part), { recursive: true });
                }
                remove(state.checkpointFile);
                if (age === "old" && copied.join() === "passphrase") {
                    // Nothing tells this one from a passphrase that a user has put there for a new cluster.
                    assert.match(firstUpdateWarnings(state.read(), "test", []).join(), /a passphrase but no state/);
                } else {
                    assert.throws(() => aim(state), /cluster.json is missing/, copied.join());
                }
            }
        });
    }

    it("refuses a copy without .pulumi in up and preview, and destroy clears it", async () => {
        const project = base.copy();
        for (const part of ["assets", ".cluster-bootstrap/.pulumi"]) remove(project.at(part));
        const before = contentsOf(project.dir);
        refused(await project.up(), /is missing.*hidden \.pulumi/);
        refused(await project.run(["preview", "cluster.yaml"]), /is missing/);
        assert.deepEqual(contentsOf(project.dir), before);
        assert.match(succeeded(await project.run(["destroy", "-y"])).stderr, /keys live on in the original/);
        assert.deepEqual(fs.readdirSync(project.dir), ["cluster.yaml"]);
    });

    it("refuses a checkpoint from before the keys", () => {
        const state = stateIn(base.copy().dir);
        const whole = JSON.parse(fs.readFileSync(state.checkpointFile, "utf8"));
        whole.checkpoint.latest.resources.length = 1;
        fs.writeFileSync(state.checkpointFile, JSON.stringify(whole));
        runRemedy(() => aim(state));
        assert.ok(state.read().hasKeys);
    });

    it("refuses a checkpoint from before a rotation, and picks the newest copy whatever the files' times", async () => {
        const project = base.copy();
        project.describe({ pki: { rotation: { clusterCa: { generation: 2, phase: "trust" } } } });
        succeeded(await project.up());
        const state = stateIn(project.dir);
        const newest = project.read(project.checkpoint);
        for (const file of state.engineFiles()) {
            if (fs.readFileSync(file, "utf8") === newest) fs.utimesSync(file, 0, 0);
        }
        fs.copyFileSync(base.at(base.checkpoint), state.checkpointFile);
        assert.throws(() => aim(state), /from before the rotation step/);
        runRemedy(() => aim(state));
        assert.equal(project.read(project.checkpoint), newest);
    });

    it("refuses the notes of one state over the checkpoint of another", () => {
        const state = stateIn(unpack("command"));
        fs.copyFileSync(stateIn(base.dir).notesFile, state.notesFile);
        assert.throws(() => aim(state), /describes another state/);
    });

    it("points to the state that was meant", () => {
        const { dir } = base.copy();
        for (const wrong of [dir, stateIn(dir).backend]) {
            assert.throws(() => aim(new StateFolder(wrong)), /Use --state \S+\.cluster-bootstrap\./);
        }
        const warnings = firstUpdateWarnings(stateIn(scratchFolder()), "test", [path.join(dir, "cluster.yaml")]);
        assert.match(warnings.join(), /gets new keys, though .* is a state of "test"/);
    });

    it("makes no keys beside assets that have lost their record, and warns of assets inside the state", () => {
        const project = base.copy();
        remove(project.at("assets/.assets.json"));
        assert.throws(() => aim(stateIn(scratchFolder()), project.at("assets")), /holds no keys/);
        const state = stateIn(project.dir);
        assert.match(aim(state, path.join(state.dir, "out")).warnings[0].message, /overlaps with the state/);
    });

    it("knows its cluster and its assets without stack.json", async () => {
        const project = base.copy();
        remove(project.at(".cluster-bootstrap/stack.json"));
        project.describe({ clusterName: "other" });
        const before = contentsOf(project.dir);
        for (const command of ["up", "destroy"]) {
            refused(await project.run([command, "cluster.yaml", "-y"]), /keys of the cluster "test", not "other"/);
        }
        assert.deepEqual(contentsOf(project.dir), before);
        project.describe();
        const { stderr } = succeeded(await project.run(["destroy", "cluster.yaml", "-y"]));
        assert.match(stderr, /does not list all its earlier asset folders/);
        assert.deepEqual(fs.readdirSync(project.dir), ["cluster.yaml"]);
    });

    it("is not destroyed for another cluster of the same name", async () => {
        const project = base.copy();
        project.describe({ apiServers: ["staging.example.com"] });
        refused(await project.run(["destroy", "cluster.yaml", "-y"]), /not of the one at https:\/\/staging/);
    });

    it("cleans every folder that got keys, after a failed update too, and spares the user's passphrase", async () => {
        const project = new Project();
        fs.mkdirSync(project.at(".cluster-bootstrap"));
        fs.writeFileSync(project.at(".cluster-bootstrap/passphrase"), "my own\n");
        fs.mkdirSync(project.at("blocked"));
        fs.symlinkSync("nowhere", project.at("blocked/tls"));
        const upTo = (dir) => project.run(["up", "cluster.yaml", "-y", "--asset-dir", dir]);
        succeeded(await upTo("out"));
        assert.match(succeeded(await project.up()).stderr, /Those in \S+out are not updated/);
        refused(await upTo("blocked"), /symbolic link/);
        const { stdout } = succeeded(await project.run(["destroy", "-y"]));
        assert.match(stdout, /files from \S+out\.\n.*files from \S+assets\./);
        assert.deepEqual(keysIn(project.dir), []);
        assert.deepEqual(contentsOf(project.at(".cluster-bootstrap")), { passphrase: "my own\n" });
        assert.doesNotThrow(() => aim(stateIn(project.dir)));
    });

    const changeRecord = (project, change) => {
        const ledger = JSON.parse(project.read("assets/.assets.json"));
        change(ledger.record);
        fs.writeFileSync(project.at("assets/.assets.json"), JSON.stringify(ledger));
    };
    const mishaps = {
        "nothing proves it": (p) => remove(p.at("assets/.assets.json")),
        "record cannot be read": (p) => fs.writeFileSync(p.at("assets/.assets.json"), "{"),
        "another state wrote it": (p) => changeRecord(p, ({ lineage }) => (lineage.stack = "other")),
    };
    for (const [reason, mishap] of Object.entries(mishaps)) {
        it(`names a folder that it cannot clean: ${reason}`, () => {
            const project = base.copy();
            mishap(project);
            const { clean, warnings } = planCleaning(stateIn(project.dir).read(), "test", { guesses: [] });
            assert.deepEqual(clean, []);
            assert.ok(warnings.some((text) => text.startsWith(project.at("assets")) && text.includes(reason)));
        });
    }

    it("names the assets of a copied project's original, and those that were moved away", () => {
        const project = base.copy();
        const state = stateIn(project.dir).read();
        fs.writeFileSync(state.notesFile, JSON.stringify(notesBeforeUpdate(state, "test", project.at("moved"))));
        const { clean, warnings } = planCleaning(state, "test", { guesses: [] });
        assert.deepEqual(clean, [project.at("assets")]);
        assert.match(warnings.join("\n"), new RegExp(`${project.at("moved")} was an asset folder`));
        assert.match(warnings.join("\n"), new RegExp(`${base.at("assets")} also holds this cluster's keys`));
    });

    it("erases nothing of an old state that may be the user's, and names it", () => {
        const state = stateIn(unpack("command"));
        const mine = [`${state.checkpointFile}.before-upgrade`, path.join(state.copyFolders[0], "mine.json")];
        for (const file of mine) fs.copyFileSync(state.checkpointFile, file);
        const warnings = eraseState(state);
        remove(path.join(state.backend, "meta.yaml"));
        const left = Object.keys(contentsOf(state.dir)).map((file) => path.join(state.dir, file));
        assert.deepEqual(left.sort(), [...mine, state.passphraseFile].sort());
        for (const file of left) assert.ok(warnings.some((text) => text.startsWith(file)));
        assert.doesNotThrow(() => aim(state));
    });
});
