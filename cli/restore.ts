import { restoreCluster } from "../operations/restore";
import type { SshOptions } from "../operations/ssh/plain";
import { confirm, note, requireTerminal, say, warn } from "./terminal";

interface Flags extends SshOptions {
    identity: string;
    assetDir: string;
    host?: string[];
    yes?: boolean;
}

export async function restore(backup: string, { host, sshArg, yes, ...flags }: Flags): Promise<void> {
    const interruption = new AbortController();
    const interrupt = () => interruption.abort();
    const { controllers, withoutDns, withCopy } = await restoreCluster({
        ...flags,
        backup,
        hosts: host,
        sshArgs: sshArg,
        async approve(targets) {
            if (!yes) {
                requireTerminal("restore");
                const list = targets.map(({ name, address }) => `${name} (${address})`).join(", ");
                note(`This replaces etcd's data on ${list}.`);
                await confirm("Everything written since the backup will be lost. Restore?");
            }
            // A terminal's interrupt ends the ssh processes. This one stays to remove the copies.
            process.once("SIGINT", interrupt).once("SIGTERM", interrupt);
        },
        onLine: note,
        onWarning: (text) => warn([text]),
        signal: interruption.signal,
    });
    say(`Restored ${controllers.join(", ")} from ${backup}.`);
    if (withoutDns.length + withCopy.length > 0) process.exitCode = withoutDns.length > 0 ? 3 : 1;
}
