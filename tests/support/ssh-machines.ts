// Machines for a rollout: one real sshd on loopback, with a port for each. No script that is sent to them is run.
import fs from "node:fs";
import os from "node:os";
import { freePort, run } from "./control-plane";
import { scratchFolder, writeFiles } from "./folders";
import { startSshd } from "./ssh-server";
import { tool } from "./tools";

/** Keeps what was sent, and runs the client's command on a harmless script instead, in the machine's own folder. */
const forcedCommand = `
export MACHINE=$1/$(<"$1/port-\${SSH_CONNECTION##* }") PATH=$1/bin:$PATH
cat >"$MACHINE/received"
bash -c "\${SSH_ORIGINAL_COMMAND//\\/var\\/lib\\/cluster-bootstrap/$MACHINE}" <"$1/harmless.sh"
`;

/** Like a real script, it writes its record last. Given `awaits`, it waits until that many scripts have started. */
const harmlessScript = `
cd "$MACHINE"
echo "+\${MACHINE##*/}" >>../log
if [ -e awaits ]; then
    until (($(grep -c + ../log) >= $(<awaits) || SECONDS > 60)); do sleep .1; done
    rm awaits
fi
sleep .3
echo "-\${MACHINE##*/}" >>../log
[ ! -e broken ] || { echo "Failed at the kubelet"; exit 1; }
cp received record
`;

export async function startSshMachines(names: string[]) {
    const folder = scratchFolder();
    const file = (name: string) => `${folder}/${name}`;
    const text = (name: string) => (fs.existsSync(file(name)) ? fs.readFileSync(file(name), "utf8") : "");
    for (const key of ["host", "first", "second"])
        await run(tool("ssh-keygen"), ["-qted25519", "-N", "", "-f", file(key)]);
    await run(tool("ssh-keygen"), ["-qtrsa", "-b2048", "-N", "", "-f", file("host-rsa")]);
    const ports: Record<string, number> = {};
    for (const name of names) {
        ports[name] = await freePort();
        writeFiles(folder, { [`port-${ports[name]}`]: name, [`${name}/received`]: "" });
    }
    writeFiles(folder, {
        "forced.sh": forcedCommand,
        "harmless.sh": harmlessScript,
        "bin/sudo": '#!/bin/sh\necho "sudo $1" >"$MACHINE/sudo"\nshift\nexec "$@"\n',
        authorized: text("first.pub") + text("second.pub"),
        config: [
            ...Object.values(ports).map((port) => `ListenAddress 127.0.0.1:${port}`),
            `HostKey ${file("host")}`,
            `HostKey ${file("host-rsa")}`,
            // The default since OpenSSH 8.8.
            "HostKeyAlgorithms -ssh-rsa",
            `AuthorizedKeysFile ${file("authorized")}`,
            `ForceCommand bash ${file("forced.sh")} ${folder}`,
            // Otherwise each login would run the user's own .bashrc.
            `SetEnv HOME=${folder}`,
            ...["PidFile none", "StrictModes no", "AuthenticationMethods publickey", "DisableForwarding yes"],
        ].join("\n"),
    });
    fs.chmodSync(file("bin/sudo"), 0o700);
    const stop = await startSshd(file("config"), file("sshd.log"), ports[names[0]!]!);

    return {
        user: os.userInfo().username,
        keys: [text("first"), text("second")] as const,
        hostKey: text("host.pub").trim(),
        rsaHostKey: text("host-rsa.pub").trim(),
        ports,
        text,
        set: (name: string, content = "") => writeFiles(folder, { [name]: content }),
        remove: (name: string) => fs.rmSync(file(name)),
        /** The scripts that ran since the last call: `+name` where one started, `-name` where it ended. */
        takeLog() {
            const log = text("log").split("\n").filter(Boolean);
            writeFiles(folder, { log: "" });
            return log;
        },
        stop,
    };
}
