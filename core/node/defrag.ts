// The timer that keeps a controller's etcd member small. See agent/with-defrag.sh.
import type { Settings } from "../settings/types";
import type { Module, NodeDescription } from "./part";
import { unitCommand, unitFile } from "./systemd";

const modules: Module[] = ["with-defrag.sh", "etcd-space.sh", "turn.sh", "unattended-turn.sh"];

export function withDefrag({ etcd, paths, pki }: Settings, node: NodeDescription): NodeDescription {
    if (etcd.mode !== "stacked") return node;
    // Other user data may be within a few bytes of its cloud's limit.
    const inUserData = pki.selfRenewal;
    const units = [
        unitFile("cluster-bootstrap-defrag.service", {
            Service: {
                Type: "oneshot",
                ExecStart: unitCommand("bash", `${paths.work}/current/run`, "keep_etcd_small"),
            },
        }),
        unitFile("cluster-bootstrap-defrag.timer", {
            Timer: { OnActiveSec: "30min", OnUnitInactiveSec: "30min", RandomizedDelaySec: "30min" },
            Install: { WantedBy: "timers.target" },
        }),
    ];
    return {
        ...node,
        files: [...node.files, ...units.map((unit) => ({ ...unit, scriptOnly: !inUserData }))],
        ...(inUserData
            ? { modules: [...node.modules, ...modules] }
            : { changeModules: [...node.changeModules, ...modules] }),
    };
}
