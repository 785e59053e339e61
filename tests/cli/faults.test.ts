import assert from "node:assert/strict";
import { execFileSync, execSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { before, describe, it } from "node:test";
import { Project, refused, succeeded } from "../support/command";
import { contentsOf, modeOf, scratchFolder } from "../support/folders";
import { change, engineOf, entries, gates, locks, processesOf } from "../support/held-update";
import { rootsOf, startHeld, stored, until } from "../support/held-update";
import { skipWithoutSmallDisk, smallDisk } from "../support/small-disk";
import { skipWithout } from "../support/tools";

/** The log holds keys in the clear. From Pulumi 3.206 on, the API takes the events over a socket instead. */
function assertEngineLogIsPrivate(project) {
    const command = fs.readFileSync(`/proc/${engineOf(project)}/cmdline`, "utf8").split("\0");
    const log = command[command.indexOf("--event-log") + 1];
    if (log.startsWith("tcp:")) return assert.match(log, /127\.0\.0\.1/);
    const [folder] = path.relative(project.home, log).split(path.sep);
    assert.match(folder, /^cluster-bootstrap-/);
    assert.deepEqual([modeOf(path.join(project.home, folder)), modeOf(log)], [0o700, 0o600]);
}

describe("up under faults", { skip: skipWithout("pulumi"), concurrency: 2 }, () => {
    const base = new Project();
    before(async () => succeeded(await base.up()));

    it("recovers from a kill while the stack is made, whether or not its checkpoint was written", async () => {
        const project = new Project();
        const { child, done, isHeld } = startHeld(project, gates.makingStack);
        await until(() => child.exitCode !== null || isHeld(), "the stack is made");
        child.kill("SIGKILL");
        await done;
        assert.equal(child.signalCode, "SIGKILL");
        const passphrase = project.read(".cluster-bootstrap/.new-passphrase");

        const earlier = project.copy();
        fs.renameSync(earlier.at(earlier.checkpoint), earlier.at(`${earlier.checkpoint}.1a2b.tmp`));
        fs.mkdirSync(earlier.at(locks), { recursive: true });
        fs.writeFileSync(earlier.at(`${locks}/dead.json`), JSON.stringify({ pid: child.pid, hostname: os.hostname() }));
        for (const each of [project, earlier]) {
            assert.match(succeeded(await each.up()).stderr, /Made a passphrase/);
            assert.equal(each.read(".cluster-bootstrap/passphrase"), passphrase);
            assert.deepEqual(entries(each, ".cluster-bootstrap").sort(), [".pulumi", "passphrase", "stack.json"]);
        }
    });

    it("stops the engine when it is told to end, and leaves no lock and no temporary file", async () => {
        const project = new Project();
        const { child, done, isHeld, release } = startHeld(project, gates.signing);
        let said = "";
        child.stderr.on("data", (text) => (said += text));
        try {
            await until(() => child.exitCode !== null || isHeld(), "the keys are being made");
            child.kill("SIGTERM");
            await until(() => child.exitCode !== null || said.includes("Stopping."), "the command has heard");
        } finally {
            release();
        }
        refused(await done, /Stopping. Run the command again/);
        assert.deepEqual(entries(project, locks), []);
        assert.doesNotMatch(fs.readdirSync(project.home).join(), /cluster-bootstrap|automation/);
    });

    it("lets one of two first updates through, and tells the other to wait", async () => {
        const project = new Project();
        const { child, done, isHeld, release } = startHeld(project, gates.staging);
        try {
            await until(() => child.exitCode !== null || isHeld(), "the first is under way");
            assertEngineLogIsPrivate(project);
            refused(await project.up(), new RegExp(`is in use by process ${child.pid}. Wait`));
        } finally {
            release();
        }
        succeeded(await done);
        const assets = project.assets();
        assert.match(succeeded(await project.up()).stdout, /^Resources: \d+ unchanged/);
        assert.deepEqual(project.assets(), assets);
    });

    it("waits for an engine that takes its lock late, as a killed command's may", async () => {
        const project = base.copy();
        project.describe(change);
        const { done, isHeld, release } = startHeld(project, gates.startingEngine);
        await until(isHeld, "the command has looked for locks");
        const lock = project.at(`${locks}/late.json`);
        fs.mkdirSync(path.dirname(lock), { recursive: true });
        fs.writeFileSync(lock, JSON.stringify({ pid: process.pid, hostname: os.hostname() }));
        release();
        let engine;
        await until(() => (engine = engineOf(project)), "the engine starts");
        await until(() => !processesOf(project).includes(engine), "the engine gives way");
        fs.rmSync(lock);
        succeeded(await done);
        assert.match(project.read("assets/auth/kubeconfig"), /new.example.org/);
    });

    it("respects the lock of an engine on another machine", async () => {
        const project = base.copy();
        fs.mkdirSync(project.at(locks), { recursive: true });
        fs.writeFileSync(project.at(`${locks}/a.json`), JSON.stringify({ pid: 1, hostname: `not-${os.hostname()}` }));
        refused(await project.up(), /locked by Pulumi on not-.* remove .*a.json/);
    });

    it("loses nothing on a full or read-only disk", { skip: skipWithoutSmallDisk() }, async (t) => {
        const disk = smallDisk(16);
        t.after(disk.remove);
        const project = base.copy(disk.dir);
        project.describe(change);
        for (const free of [0, 65536]) {
            disk.fill(free);
            refused(await project.up(), /the disk is full. Free some space/);
            assert.equal(stored(project), stored(base));
        }

        // The disk fills once the engine is at work.
        disk.free();
        const { done, isHeld, release } = startHeld(project, gates.startingEngine);
        await until(isHeld, "the command has found enough room");
        disk.fill(16384);
        release();
        refused(await done, /the disk is full. Free some space/);
        for (const [file, text] of Object.entries(contentsOf(project.at(".cluster-bootstrap")))) {
            if (/\.json(\.bak)?$/.test(file)) assert.doesNotThrow(() => JSON.parse(text), `${file} is whole`);
        }
        assert.deepEqual(project.assets(), base.assets());
        disk.free();
        disk.setReadOnly(true);
        refused(await project.up(), /the disk is read-only. Make it writable/);
        disk.setReadOnly(false);
        succeeded(await project.up());
        assert.deepEqual(rootsOf(project), rootsOf(base));
    });

    it("changes nothing with a wrong or lost passphrase", async () => {
        const project = base.copy();
        const env = { PULUMI_CONFIG_PASSPHRASE: "wrong" };
        refused(await project.up({ env }), /The passphrase does not open the state/);
        refused(
            await project.run(["destroy", "--yes", "--asset-dir", "assets"], { env }),
            /The passphrase does not open/,
        );
        const elsewhere = path.join(scratchFolder(), "passphrase");
        fs.renameSync(project.at(".cluster-bootstrap/passphrase"), elsewhere);
        refused(await project.up(), /there is no passphrase.*Set PULUMI_CONFIG_PASSPHRASE/);
        assert.equal(stored(project), stored(base));
        succeeded(await project.up({ env: { PULUMI_CONFIG_PASSPHRASE_FILE: elsewhere } }));
        assert.deepEqual(project.assets(), base.assets());
    });

    const damages = {
        "cut short": (file) => fs.truncateSync(file, 1000),
        missing: (file) => fs.rmSync(file),
        "missing with all of .pulumi/stacks": (file) => fs.rmSync(path.join(file, "../.."), { recursive: true }),
        "garbled inside a secret": (file) => {
            const text = fs.readFileSync(file, "utf8");
            fs.writeFileSync(file, text.replace(/("ciphertext": "v1:[^:]+:).{8}/g, "$1AAAAAAAA"));
        },
    };
    for (const [damage, inflict] of Object.entries(damages)) {
        it(`gives the command that mends a state file that is ${damage}`, async () => {
            const project = base.copy();
            inflict(project.at(project.checkpoint));
            const { stderr } = refused(await project.up(), /cluster.json is (damaged|missing)/);
            execSync(/try again:\n(.*)/.exec(stderr)[1]);
            succeeded(await project.up());
            assert.deepEqual(project.assets(), base.assets());
        });
    }

    it("makes no new keys over assets whose state has gone", async () => {
        const project = base.copy();
        fs.rmSync(project.at(".cluster-bootstrap"), { recursive: true });
        const before = contentsOf(project.dir);
        refused(await project.up(), /holds no keys, so new ones would replace them/);
        assert.deepEqual(contentsOf(project.dir), before);
    });

    it("leaves the user's files and links alone, and finishes once they are moved", async () => {
        const project = new Project();
        const outside = scratchFolder();
        execFileSync(
            "sh",
            [
                "-ec",
                'mkdir -p assets/auth; echo mine | tee assets/notes > assets/auth/kubeconfig; ln -s "$0" assets/tls',
                outside,
            ],
            { cwd: project.dir },
        );
        const before = project.assets();
        const { stderr } = refused(await project.up(), /tls is a symbolic link/);
        assert.match(stderr, /auth\/kubeconfig is a file of your own/);
        assert.deepEqual([project.assets(), contentsOf(outside)], [before, {}]);
        for (const file of ["assets/tls", "assets/auth/kubeconfig"]) fs.rmSync(project.at(file));
        succeeded(await project.up());
        assert.equal(project.read("assets/notes"), "mine\n");
    });
});
