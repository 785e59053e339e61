// Stands in for pulumi-resource-command. It runs remote commands with the real ssh, and follows the official
// provider's rules: an update runs `update`, a command without `create` runs nothing, and an error quotes the command.
const { execFile } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const net = require("node:net");
const os = require("node:os");
const path = require("node:path");
const { version } = require("@pulumi/command/package.json");
const { serveProvider } = require("../provider");

async function overSsh({ connection, stdin = "" }, command) {
    const { host, port, user, privateKey, proxy, agentSocketPath = process.env.SSH_AUTH_SOCK } = connection;
    if (proxy || !privateKey) throw new Error("The stand-in logs in with a private key, and through no bastion.");
    // The official provider gives up without its agent, though it has a key.
    if (agentSocketPath) {
        const agent = net.connect({ path: agentSocketPath });
        await once(agent, "connect").catch(({ code }) => Promise.reject(new Error(`dial unix: ${code}`)));
        agent.destroy();
    }
    // It reads the first host key, and offers its type as the only algorithm. For RSA, that one is SHA-1.
    const [, algorithm, hostKey] = /^[^#\n]*?\b((?:ssh|ecdsa)-\S+) (\S+)/m.exec(connection.hostKey ?? "") ?? [];
    if (connection.hostKey !== undefined && !hostKey) throw new Error("failed to parse host key: ssh: no key found");
    const folder = fs.mkdtempSync(path.join(os.tmpdir(), "stand-in-ssh-"));
    // `pulumi config set` drops the last line break, which OpenSSH needs and the official provider does not.
    fs.writeFileSync(`${folder}/key`, `${privateKey.trimEnd()}\n`, { mode: 0o600 });
    fs.writeFileSync(`${folder}/hosts`, hostKey ? `* ${algorithm} ${hostKey}` : "");
    const options = Object.entries({
        BatchMode: "yes",
        ...(hostKey && { HostKeyAlgorithms: algorithm }),
        IdentitiesOnly: "yes",
        IdentityAgent: "none",
        LogLevel: "INFO",
        StrictHostKeyChecking: hostKey ? "yes" : "no",
        UserKnownHostsFile: `${folder}/hosts`,
    }).map(([name, value]) => `-o${name}=${value}`);
    const args = ["-F/dev/null", ...options, `-i${folder}/key`, `-p${port}`, `-l${user}`, host, command];
    return new Promise((resolve, reject) => {
        const child = execFile("ssh", args, (error, stdout, stderr) => {
            fs.rmSync(folder, { recursive: true });
            const failure = `Process exited with status ${error?.code}: running ${JSON.stringify(command)}`;
            if (error) reject(new Error(`${failure}:\n${stdout}${stderr}`));
            else resolve({ stdout: stdout.replace(/\n$/, ""), stderr: stderr.replace(/\n$/, "") });
        });
        child.stdin?.on("error", reject).end(stdin);
    });
}

async function run(inputs, command) {
    if (command === undefined) return { ...inputs, stdout: "", stderr: "" };
    if (!inputs.connection) throw new Error("The stand-in runs no local command.");
    return { ...inputs, ...(await overSsh(inputs, command)) };
}

serveProvider({
    version,
    create: (inputs) => run(inputs, inputs.create),
    update: (inputs) => run(inputs, inputs.update ?? inputs.create),
    async delete(state) {
        await run(state, state.delete);
    },
});
