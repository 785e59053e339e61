import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { describe, it } from "node:test";
import { readAssetRecord, removeAssetFolder, writeAssetFolder } from "../../storage/asset-folder";
import { contentsOf, modeOf, scratchFolder } from "../support/folders";
import { skipWithoutSmallDisk, smallDisk } from "../support/small-disk";

const first = { "auth/kubeconfig": "one", "tls/ca.key": "key", "nodes/a/install.sh": "a", "nodes/b/install.sh": "b" };
const second = { "auth/kubeconfig": "two", "tls/ca.key": "key", "nodes/a/install.sh": "a2", "pools/p/install.sh": "p" };
const write = (dir, files, record = {}) => writeAssetFolder(dir, Object.entries(files), record);
const assetsIn = (dir) =>
    Object.fromEntries(Object.entries(contentsOf(dir)).filter(([file]) => !file.startsWith(".assets")));

function written(files = first) {
    const dir = path.join(scratchFolder(), "assets");
    write(dir, files, { step: 1 });
    return dir;
}

describe("the asset folder", () => {
    it("is private, and keeps the caller's record", () => {
        const dir = written();
        assert.deepEqual(assetsIn(dir), first);
        const modes = [".", "nodes", "nodes/a", "nodes/a/install.sh", "tls/ca.key", ".assets.json"];
        assert.deepEqual(
            modes.map((file) => modeOf(path.join(dir, file))),
            [0o700, 0o700, 0o700, 0o700, 0o600, 0o600],
        );
        assert.deepEqual(readAssetRecord(dir), { step: 1 });
        assert.equal(readAssetRecord(path.join(dir, "none")), undefined);
    });

    it("touches only what changed, and removes what is no longer wanted", () => {
        const dir = written();
        const identity = (file) => (({ ino, ctimeMs }) => [ino, ctimeMs])(fs.statSync(path.join(dir, file)));
        const before = [identity("tls/ca.key"), identity(".assets.json")];
        assert.deepEqual(write(dir, first, { step: 1 }), { written: 0, unchanged: 4, removed: 0, warnings: [] });
        assert.deepEqual(identity(".assets.json"), before[1]);
        assert.deepEqual(write(dir, second), { written: 3, unchanged: 1, removed: 1, warnings: [] });
        assert.deepEqual(identity("tls/ca.key"), before[0]);
        assert.deepEqual(assetsIn(dir), second);
        assert.deepEqual(fs.readdirSync(path.join(dir, "nodes")), ["a"]);
    });

    it("heals lost files, loose modes and a lost record", () => {
        const dir = written();
        fs.rmSync(path.join(dir, "nodes"), { recursive: true });
        fs.truncateSync(path.join(dir, "auth/kubeconfig"));
        fs.chmodSync(path.join(dir, "tls/ca.key"), 0o644);
        write(dir, first);
        assert.deepEqual(assetsIn(dir), first);
        assert.equal(modeOf(path.join(dir, "tls/ca.key")), 0o600);
        fs.rmSync(path.join(dir, ".assets.json"));
        write(dir, first);
        write(dir, second);
        assert.deepEqual(assetsIn(dir), second);
    });

    it("loses no edit that the user made to one of its files", () => {
        const dir = written();
        fs.writeFileSync(path.join(dir, "tls/ca.key"), "my key");
        fs.writeFileSync(path.join(dir, "nodes/b/install.sh"), "my script");
        const { warnings } = write(dir, second);
        const copy = /Your version is (.*)\.$/.exec(warnings[0])[1];
        assert.deepEqual(assetsIn(dir), { ...second, [copy]: "my key", "nodes/b/install.sh": "my script" });
        assert.match(warnings[1], /nodes\/b\/install.sh is no longer an asset/);
    });

    it("lists every file, folder and link in the way, and writes nothing", () => {
        const dir = written();
        const outside = scratchFolder();
        fs.writeFileSync(path.join(outside, "target"), "theirs");
        fs.rmSync(path.join(dir, "auth/kubeconfig"));
        fs.symlinkSync(path.join(outside, "target"), path.join(dir, "auth/kubeconfig"));
        fs.symlinkSync(outside, path.join(dir, "pools"));
        fs.symlinkSync(path.join(outside, "nothing"), path.join(dir, "dangling"));
        fs.writeFileSync(path.join(dir, "mine"), "mine");
        fs.mkdirSync(path.join(dir, "folder"));
        const before = contentsOf(dir);
        assert.throws(
            () => write(dir, { ...second, mine: "x", dangling: "x", folder: "x" }),
            ({ message }) => {
                assert.deepEqual(message.match(/(?<= {2}- ).*/g), [
                    "auth/kubeconfig is a symbolic link",
                    "pools is a symbolic link",
                    "mine is a file of your own",
                    "dangling is a symbolic link",
                    "folder is a folder",
                ]);
                return true;
            },
        );
        assert.deepEqual(contentsOf(dir), before);
        assert.deepEqual(contentsOf(outside), { target: "theirs" });
    });

    it("removes its own files only, and never through a link", () => {
        const dir = written();
        const outside = path.join(scratchFolder(), "nodes");
        fs.renameSync(path.join(dir, "nodes"), outside);
        fs.symlinkSync(outside, path.join(dir, "nodes"));
        fs.writeFileSync(path.join(dir, "tls/notes"), "mine");
        fs.mkdirSync(path.join(dir, "empty"));
        assert.equal(removeAssetFolder(dir).removed, 2);
        assert.deepEqual(contentsOf(dir), { nodes: `-> ${outside}`, "tls/notes": "mine" });
        assert.deepEqual(fs.readdirSync(dir), ["empty", "nodes", "tls"]);
        assert.deepEqual(contentsOf(outside), { "a/install.sh": "a", "b/install.sh": "b" });

        const plain = written();
        removeAssetFolder(plain);
        assert.equal(fs.existsSync(plain), false);
    });

    it("refuses paths that leave it, and a record that is damaged, newer or a link", () => {
        const dir = written();
        for (const file of ["../x", "/x", "a/../../x", "a//b", "", ".assets.json"]) {
            assert.throws(() => write(dir, { [file]: "x" }), /not a path for an asset/);
        }
        const record = path.join(dir, ".assets.json");
        const sound = JSON.parse(fs.readFileSync(record, "utf8"));
        for (const [text, error] of [
            ["{", /is damaged. Remove it/],
            [JSON.stringify({ ...sound, files: { "../x": [] } }), /is damaged/],
            [JSON.stringify({ ...sound, formatVersion: 2 }), /newer release/],
        ]) {
            fs.writeFileSync(record, text);
            assert.throws(() => write(dir, second), error);
        }
        fs.rmSync(record);
        fs.symlinkSync("elsewhere", record);
        assert.throws(() => write(dir, second), /is a symbolic link/);
        assert.deepEqual(assetsIn(dir), first);
    });

    it("changes nothing if the files' source fails halfway", () => {
        const dir = written();
        const before = contentsOf(dir);
        function* failing() {
            yield* Object.entries(second);
            throw new Error("too large");
        }
        assert.throws(() => writeAssetFolder(dir, failing(), {}), /too large/);
        assert.deepEqual(contentsOf(dir), before);
    });

    it("changes nothing on a full or read-only disk, and says what to do", { skip: skipWithoutSmallDisk() }, (t) => {
        const disk = smallDisk(1);
        t.after(disk.remove);
        const dir = path.join(disk.dir, "assets");
        write(dir, first);
        const before = contentsOf(dir);
        for (const pages of [0, 1, 2, 3]) {
            disk.fill(pages * 4096);
            assert.throws(() => write(dir, second), /the disk is full. Free some space/);
            assert.deepEqual(contentsOf(dir), before);
        }
        disk.free();
        disk.setReadOnly(true);
        assert.throws(() => write(dir, second), /the disk is read-only/);
        disk.setReadOnly(false);
        write(dir, second);
        assert.deepEqual(assetsIn(dir), second);
    });

    it("keeps the record whole when the disk fills in the middle of it", { skip: skipWithoutSmallDisk() }, (t) => {
        const disk = smallDisk(1);
        t.after(disk.remove);
        const dir = path.join(disk.dir, "assets");
        write(dir, first);
        const before = contentsOf(dir);
        disk.fill(2 * 4096);
        assert.throws(() => writeAssetFolder(dir, Object.entries(first), "x".repeat(5 * 4096)), /the disk is full/);
        assert.deepEqual(contentsOf(dir), before);
    });

    const writer = (code) => [
        "--require",
        "tsx/cjs",
        "-e",
        `const { writeAssetFolder } = require("./storage/asset-folder"); ${code}`,
    ];
    const cwd = path.resolve(__dirname, "../..");

    it("survives a kill before each step that changes the disk", () => {
        const third = { "tls/ca.key": "key", "auth/kubeconfig": "three" };
        for (let step = 1; ; step++) {
            const dir = written();
            const dying = `
                let steps = 0;
                for (const name of ["renameSync", "unlinkSync", "mkdirSync", "rmdirSync", "fsyncSync"]) {
                    const real = fs[name];
                    fs[name] = (...args) => ++steps === ${step} ? process.kill(process.pid, "SIGKILL") : real(...args);
                }
                writeAssetFolder(${JSON.stringify(dir)}, ${JSON.stringify(Object.entries(second))}, {});`;
            const { signal, status } = spawnSync(process.execPath, writer(dying), { cwd });
            for (const [file, text] of Object.entries(assetsIn(dir)))
                assert.ok([first[file], second[file]].includes(text));
            assert.deepEqual(write(dir, third).warnings, []);
            assert.deepEqual(assetsIn(dir), third);
            assert.deepEqual(fs.readdirSync(dir), [".assets.json", "auth", "tls"]);
            if (signal === null) return assert.deepEqual([status, step > 10], [0, true]);
        }
    });

    it("lets two writers take turns", async () => {
        const dir = written();
        const exits = ["x", "y"].map((mark) => {
            const code = `
                for (let round = 0; round < 15; round++) {
                    const files = Array.from({ length: 100 }, (_, n) => ["n/" + n, "${mark}" + round]);
                    const { warnings } = writeAssetFolder(${JSON.stringify(dir)}, files, "${mark}" + round);
                    if (warnings.length > 0) process.exit(2);
                }`;
            return once(spawn(process.execPath, writer(code), { cwd, stdio: "inherit" }), "exit");
        });
        assert.deepEqual(await Promise.all(exits), [
            [0, null],
            [0, null],
        ]);
        assert.deepEqual(Object.values(assetsIn(dir)), Array(100).fill(readAssetRecord(dir)));
    });
});
