// A real sshd on loopback that runs what it is sent, as the user of the tests. Send it only what changes nothing.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import { eventually, freePort, run } from "./control-plane";
import { scratchFolder, writeFiles } from "./folders";
import { tool } from "./tools";

/** So that a login is root, or not, whoever runs the tests. */
const programs = {
    id: 'cat "$HOME/uid"',
    sudo: '[ ! -e "$HOME/no-sudo" ] || { echo "sudo: a password is required" >&2; exit 1; }\nshift\nVIA=sudo exec "$@"',
};

/** Waits until it answers on `port`, and gives the function that stops it. */
export async function startSshd(config: string, log: string, port: number) {
    // As root, sshd insists on this empty folder, which its service would make.
    if (process.getuid?.() === 0) fs.mkdirSync("/run/sshd", { recursive: true, mode: 0o755 });
    const sshd = spawn(tool("sshd"), ["-D", "-E", log, "-f", config], { stdio: "ignore" });
    const exited = once(sshd, "exit");
    process.on("exit", () => sshd.kill("SIGKILL"));
    await eventually("sshd", async () => {
        const socket = net.connect(port, "127.0.0.1");
        return once(socket, "data").finally(() => socket.destroy());
    });
    return () => (sshd.kill(), exited);
}

export async function startSshServer() {
    const folder = scratchFolder();
    const file = (name: string) => `${folder}/${name}`;
    const text = (name: string) => fs.readFileSync(file(name), "utf8");
    const set = (name: string, content = "") => writeFiles(folder, { [name]: content });
    const setProgram = (name: string, body: string) => {
        set(`bin/${name}`, `#!/bin/sh\n${body}\n`);
        fs.chmodSync(file(`bin/${name}`), 0o700);
    };
    for (const key of ["host", "user"]) await run(tool("ssh-keygen"), ["-qted25519", "-N", "", "-f", file(key)]);
    const port = await freePort();
    const lines = (...all: string[]) => `${all.join("\n")}\n`;
    writeFiles(folder, {
        uid: "0\n",
        known_hosts: `[127.0.0.1]:${port} ${text("host.pub")}`,
        ssh_config: lines(
            ...["Host *", "HostName 127.0.0.1", `Port ${port}`, `IdentityFile ${file("user")}`],
            ...["IdentitiesOnly yes", "IdentityAgent none", "UpdateHostKeys no", "GlobalKnownHostsFile /dev/null"],
            `UserKnownHostsFile ${file("known_hosts")}`,
        ),
        sshd_config: lines(
            `ListenAddress 127.0.0.1:${port}`,
            `HostKey ${file("host")}`,
            `AuthorizedKeysFile ${file("user.pub")}`,
            // Otherwise each login would run the user's own .bashrc.
            `SetEnv HOME=${folder} PATH=${file("bin")}:/usr/bin:/bin`,
            ...["PidFile none", "StrictModes no", "AuthenticationMethods publickey", "PermitOpen 127.0.0.1:*"],
        ),
    });
    for (const [name, body] of Object.entries(programs)) setProgram(name, body);
    const stop = await startSshd(file("sshd_config"), file("sshd.log"), port);

    return {
        port,
        /** With these, every host name is this server. */
        sshArgs: ["-F", file("ssh_config")],
        file,
        text,
        set,
        /** Puts a program first on the PATH of every login. */
        setProgram,
        logins: () => text("sshd.log").match(/Accepted publickey/g)?.length ?? 0,
        stop,
    };
}

export type SshServer = Awaited<ReturnType<typeof startSshServer>>;
