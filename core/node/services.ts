import { when } from "../data";
import type { Settings } from "../settings/types";
import { type NodeFile, optional, programFile } from "./files";
import { program, type Variables } from "./program";
import { daemonUnit, unitCommand, unitFile } from "./systemd";

/** What starts at a controller's boot, beside the runtime and the kubelet. */
export function serviceUnits({ etcd }: Settings): string[] {
    const backups = etcd.mode === "stacked" && etcd.backup;
    return ["cluster-bootstrap-reconciler", ...when(backups, "cluster-bootstrap-backup.timer")];
}

export function reconcilerFiles(settings: Settings, variables: Variables): NodeFile[] {
    const path = `${settings.paths.work}/reconciler.sh`;
    const own = {
        SERVING: settings.kubelet.servingCertificates ? "yes" : "no",
        LIFETIMES: settings.joining.tokenLifetimeHours === undefined ? "no" : "yes",
    };
    return [
        programFile(path, program("reconcile", { ...variables, ...own })),
        daemonUnit(settings, "cluster-bootstrap-reconciler", "kubelet.service", {
            ExecStart: unitCommand("bash", path),
        }),
    ];
}

export function backupFiles(settings: Settings, variables: Variables): NodeFile[] {
    const { backup } = settings.etcd;
    if (!backup) return [];
    const path = `${settings.paths.work}/backup.sh`;
    const own = { RECIPIENT: backup.recipient, BACKUPS: backup.directory, KEEP: backup.keep, HOOK: backup.hook };
    return [
        programFile(path, program("take_backup", { ...variables, ...own })),
        unitFile("cluster-bootstrap-backup.service", {
            Service: { Type: "oneshot", ExecStart: unitCommand("bash", path) },
        }),
        unitFile("cluster-bootstrap-backup.timer", {
            Timer: { OnCalendar: backup.schedule, Persistent: "true" },
            Install: { WantedBy: "timers.target" },
        }),
    ].map(optional);
}
