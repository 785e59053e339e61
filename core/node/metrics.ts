// host.metricsDirectory: the timer that writes a machine's metrics. See agent/with-metrics.sh.
import type { Settings } from "../settings/types";
import { optional } from "./files";
import type { NodeDescription } from "./part";
import { unitCommand, unitFile } from "./systemd";

export function withMetrics({ host, paths }: Settings, node: NodeDescription): NodeDescription {
    if (host.metricsDirectory === undefined) return node;
    const units = [
        unitFile("cluster-bootstrap-metrics.service", {
            Service: {
                Type: "oneshot",
                ExecStart: unitCommand("bash", `${paths.work}/current/run`, "write_metrics", host.metricsDirectory),
                TimeoutStartSec: "2min",
            },
        }),
        unitFile("cluster-bootstrap-metrics.timer", {
            Timer: { OnActiveSec: "15s", OnUnitActiveSec: "5min", AccuracySec: "5s" },
            Install: { WantedBy: "timers.target" },
        }),
    ];
    const programs = new Set([...`${node.variables.PROGRAMS}`.split(" "), "openssl"]);
    return {
        ...node,
        files: [...node.files, ...units.map(optional)],
        variables: { ...node.variables, PROGRAMS: [...programs].join(" ") },
        modules: [...node.modules, "with-metrics.sh"],
    };
}
