import { pkiFileNames } from "../pki/names";
import type { Secrets } from "../pki/types";
import type { Settings } from "../settings/types";
import { kubeletIdentity, pkiFile, roleBase, validity } from "./common";
import type { Machine } from "../settings/machine";
import type { NodeDescription } from "./part";
import { readmissionPart } from "./readmission";
import { recordText, workerRecord } from "./record";
import { nodeToken, poolToken } from "../joining/tokens";

/** A worker gets the cluster's CA certificates and its own credential, and nothing that names another worker. */
export function workerDescriber(settings: Settings, secrets: Secrets, pki: Record<string, string>) {
    const base = roleBase(settings, "worker");
    const bundle = pkiFile(settings, pki, pkiFileNames.clusterBundle);
    const record = workerRecord(settings, secrets);
    const byToken = settings.enableTlsBootstrap;

    return (machine: Machine): NodeDescription => {
        const derive = machine.kind === "pool" ? poolToken : nodeToken;
        const token = byToken ? derive(settings, secrets.tokenSeed, machine.name) : undefined;
        const kubelet = kubeletIdentity(settings, pki, machine, token);
        const readmission = readmissionPart(settings, machine);
        return {
            ...base,
            files: [...base.files, bundle, ...kubelet.files, ...readmission.files],
            variables: {
                ...base.variables,
                ...kubelet.variables,
                ...readmission.variables,
                ...validity([bundle, ...kubelet.certificate]),
                RECORD: recordText({ ...record, name: machine.name }),
            },
            modules: [...base.modules, ...kubelet.modules, ...readmission.modules, "worker.sh"],
            restarts: { ...base.restarts, kubelet: [...kubelet.restartFor, ...(base.restarts.kubelet ?? [])] },
        };
    };
}
