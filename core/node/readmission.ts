// How a pool's member gets its name back after its certificate has expired: see agent/with-readmission.sh.
import type { Machine } from "../settings/machine";
import type { Settings } from "../settings/types";
import { optional } from "./files";
import type { Part } from "./part";
import { unitCommand, unitFile } from "./systemd";

const unit = "cluster-bootstrap-readmission";

export const readmits = ({ joining, enableTlsBootstrap, pools }: Settings) =>
    joining.readmitMembers && enableTlsBootstrap && Object.keys(pools).length > 0;

export function readmissionPart(settings: Settings, { kind }: Machine): Part {
    if (kind !== "pool" || !readmits(settings)) return { files: [], variables: {}, modules: [] };
    const files = [
        unitFile(`${unit}.service`, {
            Service: {
                Type: "oneshot",
                ExecStart: unitCommand("bash", `${settings.paths.work}/current/run`, "ask_for_readmission"),
                // The journal gets what it says, and not that it has run.
                SyslogLevel: "notice",
                LogLevelMax: "notice",
            },
        }),
        unitFile(`${unit}.timer`, {
            Timer: { OnActiveSec: 5, OnUnitInactiveSec: 60, AccuracySec: 1 },
            Install: { WantedBy: "timers.target" },
        }),
    ];
    return { files: files.map(optional), variables: { UNITS: [`${unit}.timer`] }, modules: ["with-readmission.sh"] };
}
