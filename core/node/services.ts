import { when } from "../data";
import { shortDigest } from "../digest";
import type { Settings } from "../settings/types";
import { shebang, shellQuote, type Variables } from "../shell";
import { agentFiles } from "./agent.generated";
import { type NodeFile, optional, programFile } from "./files";
import { daemonUnit, unitCommand, unitFile } from "./systemd";

/** What starts at a controller's boot, beside the runtime and the kubelet. */
export function serviceUnits({ etcd }: Settings): string[] {
    const backups = etcd.mode === "stacked" && etcd.backup;
    return ["cluster-bootstrap-reconciler", ...when(backups, "cluster-bootstrap-backup.timer")];
}

/** A program that runs one function of the node's current release. */
function launcher(settings: Settings, name: string, entry: string, ...comments: string[]): NodeFile {
    const { work } = settings.paths;
    const lines = [shebang, ...comments, `exec bash ${shellQuote(`${work}/current/run`)} ${entry}`];
    return programFile(`${work}/${name}`, lines.join("\n"));
}

export function reconcilerFiles(settings: Settings, variables: Variables): NodeFile[] {
    const read = Object.entries(variables).filter(([name]) =>
        /^(PKI|API|OWN_API|CERT|DOMAIN|SERVING|LIFETIMES|READMITS|DNS_\w+)$/.test(name),
    );
    const code = Object.entries(agentFiles).flatMap(([name, text]) =>
        /^(reconciler|common|api|kubelet\.|dns)/.test(name) ? [text] : [],
    );
    const mark = `# It restarts when this digest of its code and variables changes: ${shortDigest(`${read}`, ...code)}`;
    const program = launcher(settings, "reconciler.sh", "reconcile", mark);
    return [
        program,
        daemonUnit(settings, "cluster-bootstrap-reconciler", "kubelet.service", {
            ExecStart: unitCommand("bash", program.path),
        }),
    ];
}

export function backupVariables({ etcd: { backup, mode } }: Settings): Variables {
    if (!backup || mode !== "stacked") return { RECIPIENT: "" };
    return { RECIPIENT: backup.recipient, BACKUPS: backup.directory, KEEP: backup.keep, HOOK: backup.hook };
}

export function backupFiles(settings: Settings): NodeFile[] {
    const { backup } = settings.etcd;
    if (!backup) return [];
    const program = launcher(settings, "backup.sh", "take_backup");
    return [
        program,
        unitFile("cluster-bootstrap-backup.service", {
            Service: { Type: "oneshot", ExecStart: unitCommand("bash", program.path) },
        }),
        unitFile("cluster-bootstrap-backup.timer", {
            Timer: { OnCalendar: backup.schedule, Persistent: "true" },
            Install: { WantedBy: "timers.target" },
        }),
    ].map(optional);
}

/** See agent/transaction.sh. */
export function watcherUnits({ paths: { work } }: Settings): NodeFile[] {
    const inWork = (name: string) => `${work.replaceAll("%", "%%")}/${name}`;
    const run = (entry: string) => unitCommand("bash", `${work}/latest/run`, entry);
    const Install = { WantedBy: "multi-user.target" };
    return [
        unitFile("cluster-bootstrap-recover.service", {
            Unit: {
                After: "cloud-init.service cloud-init-network.service",
                Before: "containerd.service crio.service kubelet.service cluster-bootstrap-watch.service",
                // User data of format 1 writes boot.env, and its files over the current ones, when cloud-init runs again.
                ConditionPathExists: [`|${inWork("pending")}`, `|${inWork("boot.env")}`],
            },
            Service: { Type: "oneshot", ExecStart: run("recover_files") },
            Install,
        }),
        unitFile("cluster-bootstrap-watch.service", {
            Unit: { After: "kubelet.service", ConditionPathExists: inWork("pending"), StartLimitIntervalSec: 0 },
            Service: { ExecStart: run("watch_change") },
            Install,
        }),
    ];
}
