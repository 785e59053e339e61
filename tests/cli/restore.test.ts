import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { before, describe, it } from "node:test";
import { Project, refused, succeeded } from "../support/command";
import { skipWithout, tool } from "../support/tools";

const standIns = path.resolve(__dirname, "../stand-ins/loopback-ssh");
const addresses = { "cp-1": "10.0.1.11", "cp-2": "10.0.1.12", "cp-3": "10.0.1.13" };

/** In place of a node's script. It finishes only once all three have started, so they must run together. */
const script = (name) => `
[ "$1" = --restore ] || exit 9
cp "$2" "$SEEN/${name}.tar"
echo "$SSH_HOST $(stat -c %a "$2") $2" > "$SEEN/${name}.started"
for _ in $(seq 600); do [ "$(ls "$SEEN" | grep -c started)" = 3 ] && break; sleep 0.1; done
[ "$(ls "$SEEN" | grep -c started)" = 3 ] || exit 9
echo "$RESTORE_TIME" > "$SEEN/${name}.time"
echo restored
[ ${name} != cp-2 ] || exit "\${CP2_EXIT:-0}"
`;

describe("restore", { skip: skipWithout("pulumi", "age") }, () => {
    const base = new Project();
    const backup = randomBytes(700_000);
    before(async () => {
        succeeded(await base.up());
        fs.rmSync(base.at("assets/nodes"), { recursive: true });
        for (const name of Object.keys(addresses)) {
            fs.mkdirSync(base.at(`assets/nodes/${name}`), { recursive: true });
            fs.writeFileSync(base.at(`assets/nodes/${name}/install.sh`), script(name));
        }
        for (const key of ["key", "other-key"])
            execFileSync(tool("age-keygen"), ["-o", base.at(key)], { stdio: "ignore" });
        execFileSync(tool("age"), ["--encrypt", "-i", base.at("key"), "-o", base.at("backup.age")], { input: backup });
    });

    async function restore(args, env = {}, answer = undefined) {
        const project = base.copy();
        fs.mkdirSync(project.at("seen"));
        fs.writeFileSync(project.at("ssh.log"), "");
        const PATH = [standIns, path.dirname(tool("age")), process.env.PATH].join(path.delimiter);
        const result = await project.run(["restore", "backup.age", "--identity", "key", ...args], {
            env: { PATH, SSH_LOG: project.at("ssh.log"), SEEN: project.at("seen"), ...env },
            answer,
        });
        const log = project.read("ssh.log");
        for (const copy of log.match(/\/var\/tmp\/[\w-]+/g) ?? []) assert.ok(!fs.existsSync(copy), "no copy stays");
        assert.deepEqual(fs.readdirSync(project.home), []);
        return { ...result, project, log, ran: fs.readdirSync(project.at("seen")).length > 0 };
    }

    it("gives every controller's own script a private copy of the backup, all together", async () => {
        const { project, log, stderr } = succeeded(
            await restore(["--yes", "--user", "ops", "--ssh-arg=-p", "--ssh-arg=2222"]),
        );
        for (const [name, address] of Object.entries(addresses)) {
            assert.ok(fs.readFileSync(project.at(`seen/${name}.tar`)).equals(backup));
            assert.match(project.read(`seen/${name}.started`), new RegExp(`^${address} 600 /var/tmp/`));
            assert.match(log, new RegExp(`^-p 2222 .*-l ops ${address} sudo -n bash -s -- --restore `, "m"));
            assert.ok(stderr.includes(`[${name}] restored`));
        }
    });

    it("gives all the same time, which sets the restore apart from an earlier one", async () => {
        const { project } = succeeded(await restore(["--yes"]));
        const times = new Set(Object.keys(addresses).map((name) => Number(project.read(`seen/${name}.time`))));
        assert.equal(times.size, 1);
        assert.ok(Math.abs([...times][0] - Date.now() / 1000) < 600);
    });

    it("logs in as the description says", async (test) => {
        const [file, text] = [base.at("assets/.assets.json"), base.read("assets/.assets.json")];
        test.after(() => fs.writeFileSync(file, text));
        const ledger = JSON.parse(text);
        ledger.record.access.nodes["cp-2"].login = {
            host: "outer.example",
            user: "core",
            port: 22022,
            bastion: "gate",
        };
        fs.writeFileSync(file, JSON.stringify(ledger));
        const { log } = succeeded(await restore(["--yes"]));
        assert.match(log, /-o Port=22022 -o ProxyJump=gate -l core outer.example sudo -n bash -s/);
    });

    it("takes another command and address, and no sudo, after a yes", async () => {
        const args = ["--ssh-command", "ssh -J 'jump host'", "--host", "cp-2=second.example", "--no-sudo"];
        const { log } = succeeded(await restore(args, {}, "y"));
        assert.match(log, /^-J jump host .*second.example bash -s/m);
        assert.doesNotMatch(log, /sudo|10.0.1.12/);
    });

    it("contacts nobody without a yes, with the wrong key or with bad options", async () => {
        assert.equal(refused(await restore([]), /no terminal/).log, "");
        assert.equal(refused(await restore([], {}, "n"), /will be lost[^]*Cancelled/).log, "");
        assert.equal(refused(await restore(["-y", "--identity", "other-key"]), /Cannot decrypt/).log, "");
        assert.equal(refused(await restore(["-y", "--identity", "none", "--host", "cp-9=x"]), /2 problems/).log, "");
        assert.equal(refused(await restore(["-y", "--asset-dir", "none"]), /holds no assets/).log, "");
    });

    it("removes the copy that a restore left when it was killed", async (test) => {
        const left = `/var/tmp/cluster-bootstrap-restore-${randomBytes(8).toString("hex")}-cp-2`;
        fs.mkdirSync(left);
        test.after(() => fs.rmSync(left, { recursive: true, force: true }));
        succeeded(await restore(["-y"]));
        assert.ok(!fs.existsSync(left));
    });

    it("restores none unless the backup reached all", async () => {
        assert.equal(
            refused(await restore(["-y"], { SSH_DOWN: "10.0.1.13" }), /Cannot copy the backup to cp-3/).ran,
            false,
        );
    });

    it("names the controller that failed, and tells a failed DNS check apart", async () => {
        refused(await restore(["-y"], { CP2_EXIT: "1" }), /The restore failed on cp-2\./);
        const { status, stderr } = await restore(["-y"], { CP2_EXIT: "3" });
        assert.equal(status, 3);
        assert.match(stderr, /A DNS check failed on cp-2/);
    });
});
