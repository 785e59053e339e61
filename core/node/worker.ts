import { when } from "../data";
import { pkiFileNames } from "../pki/names";
import type { Secrets } from "../pki/types";
import type { Settings } from "../settings/types";
import { kubeletIdentity, latestStart, pkiFile, roleBase } from "./common";
import type { Machine } from "../settings/machine";
import { later, type NodeDescription, type Step } from "./part";
import { recordText, workerRecord } from "./record";
import { nodeToken, poolToken } from "../joining/tokens";

/** A worker gets the cluster's CA certificates and its own credential, and nothing that names another worker. */
export function workerDescriber(settings: Settings, secrets: Secrets, pki: Record<string, string>) {
    const base = roleBase(settings, "worker");
    const bundle = pkiFile(settings, pki, pkiFileNames.clusterBundle);
    const bundleStart = latestStart([bundle]);
    const record = workerRecord(settings, secrets);
    const byToken = settings.enableTlsBootstrap;
    const hasBalancer = base.pods.length > 0;

    return (machine: Machine): NodeDescription => {
        const derive = machine.kind === "pool" ? poolToken : nodeToken;
        const token = byToken ? derive(settings, secrets.tokenSeed, machine.name) : undefined;
        const kubelet = kubeletIdentity(settings, pki, machine, token);
        return {
            files: [...base.files, bundle, ...kubelet.files],
            pods: base.pods,
            variables: {
                ...base.variables,
                ...kubelet.variables,
                NOT_BEFORE: Math.max(bundleStart, latestStart(kubelet.certificate)),
                RECORD: recordText({ ...record, name: machine.name }),
            },
            steps: [
                ...when<Step>(machine.kind === "pool", "name_from_hostname"),
                ...later("check_change", "check_api_version", "drain_node"),
                ...base.steps,
                ...kubelet.steps,
                ...later("deliver_pods"),
                ...when(settings.kubelet.servingCertificates, ...later("drop_old_serving_certificate")),
                ...when(byToken, ...later("move_to_new_ca")),
                ...when<Step>(hasBalancer, "start_kubelet"),
                ...when<Step>(byToken, hasBalancer ? "join_by_token" : "await_token"),
                "update_kubelet",
                "report_record",
                ...later("uncordon_node"),
                "write_record",
                "report_files",
            ],
            options: "no_options",
        };
    };
}
