import assert from "node:assert/strict";
import { execFileSync, execSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { before, describe, it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Project, refused, succeeded } from "../support/command";
import { contentsOf, scratchFolder } from "../support/folders";
import { skipWithoutSmallDisk, smallDisk } from "../support/small-disk";
import { skipWithout } from "../support/tools";

const roots = ["ca.key", "etcd-ca.key", "service-account.key", "encryption-config.yaml"];
const rootsOf = (project) => roots.map((file) => project.read(`assets/tls/${file}`));
const change = { apiServersExternal: ["new.example.org"], networkMtu: 1400 };

function procFile(pid, name) {
    try {
        return fs.readFileSync(`/proc/${pid}/${name}`, "utf8");
    } catch {
        return "";
    }
}

/** The processes whose environment names this project's home, which are all that its commands started. */
function processesOf(project) {
    return fs
        .readdirSync("/proc")
        .filter((pid) => /^\d+$/.test(pid) && procFile(pid, "environ").includes(`=${project.home}\0`));
}

const engineOf = (project) => processesOf(project).find((pid) => procFile(pid, "cmdline").includes("--client"));

/** Calls that an update cannot get past until it is released, so that it cannot finish however late a test looks. */
const gates = {
    readingState: { call: "fs.readdirSync", argument: "\\.cluster-bootstrap$" },
    makingStack: { call: "fs.renameSync", argument: "\\.new-passphrase$" },
    startingEngine: { call: "child_process.spawn", argument: "^up,", at: 1 },
    signing: { call: "crypto.sign", argument: "", program: "pulumi-resource" },
    staging: { call: "fs.writeFileSync", argument: "\\.assets-writer[^/]*/1$" },
    movingIn: { call: "fs.renameSync", argument: "\\.assets-writer[^/]*/1$" },
    finishing: { call: "fs.rmSync", argument: "/cluster-bootstrap-\\w{8}-[\\w-]+$" },
};

function startHeld(project, gate) {
    const folder = scratchFolder();
    const env = {
        NODE_OPTIONS: `-r "${path.join(__dirname, "../support/hold.js")}"`,
        HOLD: JSON.stringify({ ...gate, folder }),
    };
    return {
        ...project.start(["up", "cluster.yaml", "--yes"], { detached: true, env }),
        isHeld: () => fs.existsSync(path.join(folder, "held")),
        release: () => fs.writeFileSync(path.join(folder, "released"), ""),
    };
}

async function until(condition, what) {
    for (const deadline = Date.now() + 120_000; !condition(); await sleep(5)) assert.ok(Date.now() < deadline, what);
}

describe("up under faults", { skip: skipWithout("pulumi"), concurrency: 2 }, () => {
    const base = new Project();
    const locks = ".cluster-bootstrap/.pulumi/locks/organization/cluster-bootstrap/cluster";
    before(async () => succeeded(await base.up()));

    // Moments are events on the disk rather than times, so they fall in the same places on any machine.
    const entries = (project, dir) => (fs.existsSync(project.at(dir)) ? fs.readdirSync(project.at(dir)) : []);
    const stored = (project) => (fs.existsSync(project.at(project.checkpoint)) ? project.read(project.checkpoint) : "");
    const moments = {
        "the state folder is taken": [
            gates.readingState,
            (p) => entries(p, ".cluster-bootstrap").some((name) => name.startsWith(".in-use")),
        ],
        "the engine starts": [gates.staging, (p) => engineOf(p) !== undefined],
        "the engine has its lock": [gates.staging, (p) => entries(p, locks).length > 0],
        "the state is first saved": [
            gates.staging,
            (p, was) => stored(p) !== was.state && stored(p).includes('"latest"'),
        ],
        "an operation is pending": [gates.signing, (p) => p.isHeld() && stored(p).includes("pending_operations")],
        "the keys are stored": [
            gates.staging,
            (p) => /index:Keys[^]*new.example.org/.test(stored(p)) && !stored(p).includes("pending_operations"),
        ],
        "the assets are being staged": [
            gates.staging,
            (p) => p.isHeld() && entries(p, "assets").some((name) => name.startsWith(".assets-writer")),
        ],
        "the assets are being moved in": [
            gates.movingIn,
            (p, was) => p.isHeld() && p.read("assets/.assets.json") !== was.record,
        ],
        "the history is written": [gates.finishing, (p, was) => entries(p, was.history).length > was.updates],
        "the engine has unlocked": [
            gates.finishing,
            (p, was) => entries(p, was.history).length > was.updates && entries(p, locks).length === 0,
        ],
    };
    Object.entries(moments).forEach(([moment, [gate, reached]], index) => {
        for (const isFirst of [true, false]) {
            const alone = (index + Number(isFirst)) % 2 === 0;
            it(`recovers from a kill of the command${alone ? "" : " and the engine"} in a ${isFirst ? "first" : "later"} update when ${moment}`, async () => {
                const project = isFirst ? new Project() : base.copy();
                project.describe(change);
                const history = ".cluster-bootstrap/.pulumi/history/cluster-bootstrap/cluster";
                const old = project.assets();
                const was = {
                    state: stored(project),
                    record: old[".assets.json"],
                    history,
                    updates: entries(project, history).length,
                };
                const { child, done, isHeld, release } = startHeld(project, gate);
                try {
                    await until(() => child.exitCode !== null || reached({ ...project, isHeld }, was), moment);
                } finally {
                    if (child.exitCode === null) process.kill(alone ? child.pid : -child.pid, "SIGKILL");
                    release();
                }
                const killed = await done;
                assert.equal(child.signalCode, "SIGKILL", killed.stderr);
                assert.equal(killed.stdout, "", "the update had not finished");

                const left = Object.entries(project.assets()).filter(([file]) => !file.startsWith(".assets"));
                const storedCa = /-----BEGIN CERTIFICATE-----\\n([^\\]+)/.exec(stored(project))?.[1];
                assert.doesNotMatch(succeeded(await project.up()).stderr, /warning: (?!networkMtu: was)/);
                for (const dir of [project.home, project.at(".cluster-bootstrap")])
                    assert.ok(!Object.values(contentsOf(dir)).join().includes("PRIVATE KEY"), `no key in ${dir}`);
                const now = project.assets();
                for (const [file, text] of left)
                    assert.ok(text === old[file] || text === now[file], `${file} is whole`);
                if (storedCa)
                    assert.ok(
                        Object.values(now).some((text) => text.includes(storedCa)),
                        "stored keys are kept",
                    );
                if (!isFirst) assert.deepEqual(rootsOf(project), rootsOf(base));
                assert.match(now["auth/kubeconfig"], /new.example.org/);
                assert.deepEqual(Object.keys(now), Object.keys(base.assets()));
                assert.ok(!stored(project).includes("pending_operations"));
                await until(() => processesOf(project).length === 0, "no process stays behind");
            });
        }
    });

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
