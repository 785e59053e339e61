// Two logins work with OpenSSH and fail with the `command` plugin, whose own errors name no remedy. Both get warnings,
// because an update that runs no script connects to nothing, and an old server takes an RSA host key.
import { once } from "node:events";
import net from "node:net";
import * as pulumi from "@pulumi/pulumi";
import { formatProblem, type Problem } from "../../core/problems";

const isRsa = (line: string) => /(^|\s)ssh-rsa\s/.test(line);

async function isListening(socketPath: string): Promise<boolean> {
    const socket = net.connect({ path: socketPath });
    return once(socket, "connect")
        .then(
            () => true,
            () => false,
        )
        .finally(() => socket.destroy());
}

/** Each check gives back its Input, so that the warning comes before the connection. */
export class ConnectionChecks {
    private readonly said = new Set<string>();
    private readonly agents = new Map<string, Promise<boolean>>();

    constructor(private readonly rollout: pulumi.Resource) {}

    warn(problem: Problem): void {
        const text = formatProblem(problem);
        if (!this.said.has(text)) void pulumi.log.warn(text, this.rollout);
        this.said.add(text);
    }

    /** The plugin reads only the first of several keys, and asks for an RSA key with SHA-1 alone. */
    hostKey(path: string, hostKey: pulumi.Input<string> | undefined): pulumi.Output<string> | undefined {
        if (hostKey === undefined) return undefined;
        return pulumi.output(hostKey).apply((text) => {
            const keys = `${text}`.split("\n").filter((line) => /^\s*[^#\s]/.test(line));
            if (!isRsa(keys[0] ?? "")) return text;
            const other = keys.find((line) => !isRsa(line));
            if (other !== undefined) return other;
            const message =
                "is an RSA key, which Pulumi's command plugin verifies only with SHA-1, so it cannot connect to " +
                "OpenSSH 8.8 or later. Give the host's Ed25519 or ECDSA key, such as /etc/ssh/ssh_host_ed25519_key.pub";
            this.warn({ path, message });
            return text;
        });
    }

    /** The plugin opens the agent's socket even where it has a key or a password, and gives up if it cannot. */
    agentSocketPath(path: string, given: pulumi.Input<string> | undefined): pulumi.Output<string> {
        const checked = pulumi.output(given).apply(async (own) => {
            // On Windows the plugin tries a pipe of its own choice, and goes on without it.
            const socket = own ?? ((process.platform !== "win32" && process.env.SSH_AUTH_SOCK) || undefined);
            if (socket === undefined) return own;
            if (!this.agents.has(socket)) this.agents.set(socket, isListening(socket));
            if (await this.agents.get(socket)) return own;
            const [where, remedy] = own === undefined ? ["SSH_AUTH_SOCK", "unset SSH_AUTH_SOCK"] : [path, "remove it"];
            const message =
                "names no running SSH agent, so Pulumi's command plugin cannot connect, even with a privateKey or " +
                `a password. Start the agent, or ${remedy}`;
            this.warn({ path: where, message });
            return own;
        });
        return checked as pulumi.Output<string>;
    }
}
