// A controller's reports on its backups, and its removal of old data. See agent/with-upkeep.sh.
import type { Settings } from "../settings/types";
import type { NodeDescription } from "./part";

export function withUpkeep({ etcd, bootFiles, host, pki }: Settings, node: NodeDescription): NodeDescription {
    if (etcd.mode !== "stacked") return node;
    // Packed user data may be within a few bytes of its cloud's limit, and must not grow unless an argument asks for it.
    const hasRoom =
        !bootFiles.gzip || bootFiles.payloadUrl !== undefined || pki.selfRenewal || host.metricsDirectory !== undefined;
    const list = etcd.backup && hasRoom ? "modules" : "changeModules";
    return { ...node, [list]: [...node[list], "with-upkeep.sh"] };
}
