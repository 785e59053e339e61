// Backups on a disk that fills, what `status` makes of their reports, and which old data goes.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { describe, it } from "node:test";
import { judgeBackups } from "../../../operations/status/judge/backups";
import { parseRecord } from "../../../operations/status/judge/records";
import { scratchFolder, writeFiles } from "../../support/folders";
import { skipWithoutSmallDisk, smallDisk } from "../../support/small-disk";
import { skipWithout } from "../../support/tools";
import { runShell } from "./support";

const [hour, day] = [3600, 86400];

describe(
    "a backup on etcd's own disk",
    { skip: skipWithout("age", "systemd-analyze") || skipWithoutSmallDisk() },
    () => {
        it("does not begin without room, and is reported also when the disk is full", (t) => {
            const disk = smallDisk(8);
            t.after(disk.remove);
            const [WORK, BACKUPS, ETCD_DATA, RELEASE] = ["work", "backups", "etcd", "release"].map((it) =>
                path.join(disk.dir, it),
            );
            writeFiles(disk.dir, {
                "etcd/member/snap/db": "x".repeat(1 << 20),
                "work/stamps/other": "",
                "release/files/etc/systemd/system/cluster-bootstrap-backup.timer": "OnCalendar=daily UTC\n",
            });
            const RECIPIENT = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIHsKLqeplhpW+uObz5dvMgjz1OxfM/XXUB+VHtZ6isGN";
            const variables = {
                WORK,
                BACKUPS,
                ETCD_DATA,
                RELEASE,
                RECIPIENT,
                NAME: "a",
                KEEP: 1,
                HOOK: [],
                SEARCH_PATH: "/usr/bin",
            };
            const standIns = 'pack_snapshot() { cat $ETCD_DATA/member/snap/db; }; annotate_node() { echo "$2" >&7; }';
            const backUp = () => runShell(`exec 7>&1; ${standIns}; take_backup`, variables);

            const first = backUp();
            assert.equal(first.status, 0, first.output);
            const [, taken, due] = /"taken=(\d+) due=(\d+) outcome=ok"/.exec(first.output) ?? assert.fail(first.output);
            assert.equal(Number(due), (Math.floor(Number(taken) / day) + 1) * day);
            const kept = fs.readdirSync(BACKUPS);
            for (const free of [1.5 * (1 << 20), 0]) {
                disk.fill(free);
                const { status, output } = backUp();
                assert.equal(status, 1);
                assert.match(output, new RegExp(`"taken=${taken} due=\\d+ outcome=failed"[^]*no room for a backup`));
                assert.match(fs.readlinkSync(path.join(WORK, "stamps/backup")), / failed$/);
                assert.deepEqual(fs.readdirSync(BACKUPS), kept);
            }
        });
    },
);

describe("status on backups", () => {
    const now = 1000 * day;
    const report = (age: number, dueIn: number, outcome: string) =>
        `taken=${now - age} due=${now + dueIn} outcome=${outcome}`;
    function judge(reports: Record<string, string>) {
        const nodes = Object.entries(reports).map(([name, text]) => ({ name, ready: true, backup: parseRecord(text) }));
        const checks = judgeBackups(["a", "b"], nodes, new Date(now * 1000));
        return checks.map(({ status, message, failing }) => [status, message, ...failing].join("; ")).join();
    }

    it("tells the age of the newest, and hears no worker", () => {
        assert.equal(
            judge({ a: report(5 * day, day, "ok"), b: report(3 * hour, -60, "ok") }),
            "ok; the last one is 3 hours old, on b",
        );
        assert.equal(judge({ a: report(now, day, "none") }), "ok; none is known yet");
        assert.equal(judge({ worker: report(0, day, "failed") }), "");
    });

    it("warns of a failure, of a failing hook and of silence", () => {
        assert.match(
            judge({ a: report(3 * day, day, "failed") }),
            /^warning; .*a: its last backup failed; .* 3 days old/,
        );
        assert.match(judge({ a: report(60, day, "hook") }), /^warning; .*a: etcd\.backup\.hook failed/);
        assert.match(judge({ a: report(now, -2 * hour, "none") }), /^warning; .*due 2 hours ago; it has no good one/);
    });
});

it("data that was set aside goes after 30 days, but never the newest three copies or somebody else's", () => {
    function left(ages: number[]) {
        const folder = scratchFolder();
        const names = ages.map(
            (days, at) =>
                `etcd-${at % 2 ? "set-aside" : "before-restore"}-${Math.floor(Date.now() / 1000) - days * day}`,
        );
        const others = ["etcd", "etcd-set-aside-1-mine"];
        for (const name of [...names, ...others]) fs.mkdirSync(path.join(folder, name, "wal"), { recursive: true });
        assert.equal(runShell("set -euo pipefail; remove_old_data", { ETCD_DATA: `${folder}/etcd` }).output, "");
        assert.ok(others.every((name) => fs.existsSync(path.join(folder, name))));
        return ages.filter((_, at) => fs.existsSync(path.join(folder, names[at])));
    }
    assert.deepEqual(left([1, 2, 3, 4, 29, 31, 400]), [1, 2, 3, 4, 29]);
    assert.deepEqual(left([100, 200, 300, 400]), [100, 200, 300]);
});
