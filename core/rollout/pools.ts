// What a controller runs for ClusterRollout to update a whole pool: see agent/visits/pool-rollout.sh.
import { visitScript } from "../boot/visit";
import type { Settings } from "../settings/types";
import { jobLabel, jobPrefix, updateVariables } from "./pool-job";
import { machineSettings } from "../settings/machine";

/** For `bash -s`. It holds `script`, the pool's `install.sh`, and so is secret. */
export function poolRolloutScript(settings: Settings, pool: string, script: string, atOnce: number): string {
    const digest = /^DIGEST=(\w+)$/m.exec(script)?.[1];
    if (digest === undefined) throw new Error(`The install.sh of the pool ${pool} names no digest.`);
    const job = {
        name: "@JOB@",
        node: "@MEMBER@",
        image: settings.containerImages.pause ?? "",
        script,
        flags: [],
        timeoutSeconds: machineSettings(settings, { kind: "pool", name: pool }).host.startupTimeoutSeconds,
    };
    const variables = {
        ...updateVariables(pool, job),
        WORK: settings.paths.work,
        JOB_LABEL: jobLabel,
        JOB_PREFIX: jobPrefix,
        POOL_DIGEST: digest,
        AT_ONCE: atOnce,
    };
    return visitScript(["common.sh", "api.sh", "pool-update.sh", "pool-rollout.sh"], variables, "roll_pool");
}
