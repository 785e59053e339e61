// The user's real ssh against a real sshd.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { after, before, describe, it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import type { Login } from "../../../core/access";
import { type Connection, LoginError } from "../../../operations/ssh/connection";
import { Fleet, type FleetOptions } from "../../../operations/ssh/fleet";
import { eventually, freePort } from "../../support/control-plane";
import { scratchFolder } from "../../support/folders";
import { type SshServer, startSshServer } from "../../support/ssh-server";
import { skipWithout } from "../../support/tools";

describe("connections to machines", { skip: skipWithout("sshd", "ssh-keygen") }, () => {
    let server: SshServer;
    before(async () => void (server = await startSshServer()));
    after(() => server.stop());

    const machine = { host: "machine" };
    const using = <T>(work: (connection: Connection) => Promise<T>, login: Login = machine, more: FleetOptions = {}) =>
        Fleet.use({ sshArgs: server.sshArgs, ...more }, async (fleet) => work(await fleet.connect(login)));
    const refused = (message: RegExp, login?: Login, more?: FleetOptions) =>
        assert.rejects(
            using(async () => undefined, login, more),
            (error) => error instanceof LoginError && (assert.match(error.message, message), true),
        );
    /** The command lines of the ssh clients of this test, and of the shells around them. */
    const clients = () =>
        fs.readdirSync("/proc").flatMap((pid) => {
            try {
                const line = fs.readFileSync(`/proc/${pid}/cmdline`, "utf8");
                return line.includes(`-F\0${server.file("ssh_config")}`) ? [line] : [];
            } catch {
                return [];
            }
        });
    const noClientStays = () => eventually("ssh to end", () => clients().length === 0, 10);
    /** Silent, and ends with the test's folder. */
    const longCommand = () => `echo started; while [ -e ${server.file("uid")} ]; do sleep 1; done`;
    async function withFile(name: string, content: string, work: () => Promise<unknown>) {
        const old = server.text(name);
        server.set(name, content);
        await work().finally(() => server.set(name, old));
    }

    it("logs in once for many commands and callers, and leaves nothing", async () => {
        const earlier = server.logins();
        await Fleet.use({ sshArgs: server.sshArgs }, async (fleet) => {
            const numbers = ["1", "2", "3", "4", "5", "6"];
            for (let round = 0; round < 3; round++) {
                const echo = async (text: string) => (await fleet.connect(machine)).run(["printf", text]);
                const outputs = (await Promise.all(numbers.map(echo))).map(({ stdout }) => stdout);
                assert.deepEqual(outputs, numbers);
            }
        });
        assert.equal(server.logins() - earlier, 1);
        await noClientStays();
    });

    it("keeps words as words, and gives both outputs, their lines and the status", () =>
        using(async (connection) => {
            const args = ["a b", "it's", "$HOME", "`id`", "", "*", "é"];
            const lines: string[] = [];
            const onLine = (line: string) => lines.push(line);
            const outcome = await connection.script('printf "%s\\n" "$@"; echo bad >&2; exit 7', { args, onLine });
            assert.deepEqual(outcome, { status: 7, stdout: `${args.join("\n")}\n`, stderr: "bad\n" });
            assert.deepEqual(lines.sort(), [...args, "bad"].sort());
        }));

    it("passes a large input, on no command line, also to a program that does not read it", () =>
        using(async (connection) => {
            const input = "sécret\n".repeat(300_000);
            const running = connection.run(["cat"], { input });
            assert.ok(clients().length > 0 && !clients().some((line) => line.includes("sécret")));
            assert.ok((await running).stdout === input);
            assert.equal((await connection.run(["false"], { input })).status, 1);
        }));

    it("ends a session at its time limit or signal, and goes on", async () => {
        await using(async (connection) => {
            const late = await connection.script(longCommand(), { timeoutSeconds: 2 });
            assert.deepEqual(late, { status: 255, stdout: "started\n", stderr: "Timed out after 2 s\n" });
            const abort = new AbortController();
            const { signal } = abort;
            assert.equal((await connection.script(longCommand(), { signal, onLine: () => abort.abort() })).status, 255);
            assert.equal((await connection.run(["touch", server.file("ran")], { signal })).status, 255);
            assert.equal((await connection.run(["ls", server.file("ran")])).status, 2);
        });
        await noClientStays();
    });

    it("uses sudo unless it is root, and says when that needs a password", async () => {
        const via = () => using(async (connection) => (await connection.script("echo $VIA")).stdout);
        assert.equal(await via(), "\n");
        await withFile("uid", "1000\n", async () => {
            assert.equal(await via(), "sudo\n");
            server.set("no-sudo");
            await refused(/as root on machine: sudo: a password is required\. Log in as root/);
        });
    });

    it("refuses an unknown and a changed host key, each with its remedy", async () => {
        const earlier = server.logins();
        await withFile("known_hosts", "", () => refused(/host key is not known/));
        const other = `[127.0.0.1]:${server.port} ${server.text("user.pub")}`;
        await withFile("known_hosts", other, () => refused(/host key has changed/));
        assert.equal(server.logins(), earlier);
    });

    it("lets ssh ask about an unknown host key, if it may", async () => {
        server.setProgram("answer", "echo yes");
        const sshCommand = `SSH_ASKPASS_REQUIRE=force SSH_ASKPASS=${server.file("bin/answer")} ssh`;
        await withFile("known_hosts", "", async () => {
            await refused(/host key is not known/, machine, { sshCommand });
            const work = (connection: Connection) => connection.script(longCommand(), { timeoutSeconds: 2 });
            assert.equal((await using(work, machine, { sshCommand, interactive: true })).stdout, "started\n");
            assert.match(server.text("known_hosts"), /ssh-ed25519/);
        });
        await noClientStays();
    });

    it("says why else it cannot log in", async () => {
        await refused(/no-such-user@machine: .*Permission denied.*Check ssh\.user/, {
            ...machine,
            user: "no-such-user",
        });
        await refused(/Connection refused\. Check that it is up/, { ...machine, port: await freePort() });
        await refused(/Install OpenSSH's client/, machine, { sshCommand: "no-such-ssh" });
        await refused(/No host begins with "-"/, { host: "-V" });
    });

    it("goes through a jump host, and gives that one's reasons", async () => {
        const earlier = server.logins();
        const login = { ...machine, bastion: `jump:${server.port}` };
        await using(async (connection) => {
            for (const text of ["a", "b"]) assert.equal((await connection.run(["printf", text])).stdout, text);
        }, login);
        assert.equal(server.logins() - earlier, 2);
        await noClientStays();
        await refused(/connect failed: Connection refused/, { ...login, port: await freePort() });
        await withFile("known_hosts", "", () => refused(/Host key verification failed\. .* not known/, login));
    });

    it("makes a lost connection anew", () =>
        Fleet.use({ sshArgs: server.sshArgs }, async (fleet) => {
            const first = await fleet.connect(machine);
            // The parent of a login's command is the process of our own sshd that serves this connection.
            const cut = await first.script(`kill -9 $PPID; sleep 2`);
            assert.equal(cut.status, 255);
            await eventually("the loss to show", () => !first.isOpen, 10);
            const second = await fleet.connect(machine);
            assert.notEqual(second, first);
            assert.equal((await second.run(["printf", "back"])).stdout, "back");
        }));

    it("shares its connection under a temporary folder with a long name", async (t) => {
        const old = process.env.TMPDIR;
        t.after(() => (old === undefined ? delete process.env.TMPDIR : (process.env.TMPDIR = old)));
        process.env.TMPDIR = path.join(scratchFolder(), "long".repeat(20));
        fs.mkdirSync(process.env.TMPDIR);
        const earlier = server.logins();
        assert.equal((await using((connection) => connection.run(["true"]))).status, 0);
        assert.equal(server.logins() - earlier, 1);
    });

    it("outlives a Ctrl-C, and leaves no ssh when its process is killed in a command", async () => {
        const program = `
            process.on("SIGINT", () => undefined);
            require(${JSON.stringify(require.resolve("../../../operations/ssh/fleet"))}).Fleet.use(
                { sshArgs: ${JSON.stringify(server.sshArgs)} },
                async (fleet) => (await fleet.connect({ host: "machine" })).script(${JSON.stringify(longCommand())}, { onLine: console.log }),
            );`;
        const env = { ...process.env, TMPDIR: scratchFolder() };
        const child = spawn(process.execPath, ["--import", "tsx", "-e", program], { detached: true, env });
        await once(child.stdout, "data");
        const running = clients().length;
        assert.ok(clients().some((line) => line.includes("bash -s")));
        process.kill(-child.pid!, "SIGINT");
        await sleep(500);
        assert.equal(clients().length, running);
        child.kill("SIGKILL");
        await noClientStays();
    });
});
