// The Job that runs a pool's install.sh on one member, and the Secret that brings it there.
import { visitScript } from "../boot/visit";
import type { KubernetesObject } from "../manifest";
import type { Variables } from "../shell";

/** Every such Job's name starts with it. The reconciler's drain knows their pods by that. */
export const jobPrefix = "cluster-bootstrap-update-";
export const jobLabel = "cluster-bootstrap/pool-update";

/** How long a result waits for a reader who may be gone: on the machine, and then in the cluster. */
const keepSeconds = 300;
const secretFolder = "/update";

export interface PoolJob {
    name: string;
    node: string;
    image: string;
    script: string;
    flags: string[];
    /** How long the script may wait for any one thing. */
    timeoutSeconds: number;
}

const metadataOf = ({ name }: PoolJob) => ({ name, namespace: "kube-system", labels: { [jobLabel]: "" } });

/** The image has no programs, so the pod runs the machine's, from these `folders` of its root. */
function jobObject(job: PoolJob, folders: string[]): KubernetesObject {
    const container = {
        name: "update",
        image: job.image,
        imagePullPolicy: "IfNotPresent",
        command: ["/usr/bin/bash", `${secretFolder}/run.sh`],
        securityContext: { privileged: true, runAsUser: 0, runAsGroup: 0 },
        terminationMessagePolicy: "FallbackToLogsOnError",
        volumeMounts: [
            { name: "update", mountPath: secretFolder, readOnly: true },
            ...folders.map((name) => ({ name, mountPath: `/${name}`, readOnly: true })),
        ],
    };
    const pod = {
        nodeName: job.node,
        tolerations: [{ operator: "Exists" }],
        // A kubelet that is short of disk or memory admits no other.
        priorityClassName: "system-node-critical",
        hostPID: true,
        hostNetwork: true,
        automountServiceAccountToken: false,
        enableServiceLinks: false,
        restartPolicy: "Never",
        // The pod only watches, and one on a machine that is gone would never finish terminating.
        terminationGracePeriodSeconds: 0,
        containers: [container],
        volumes: [
            { name: "update", secret: { secretName: job.name, defaultMode: 0o400 } },
            ...folders.map((name) => ({ name, hostPath: { path: `/${name}` } })),
        ],
    };
    return {
        apiVersion: "batch/v1",
        kind: "Job",
        metadata: metadataOf(job),
        spec: {
            // A pod succeeds whatever the script's status is, so these retries are for pods that were lost.
            backoffLimit: 2,
            // The TTL counts from a Job's end, so every Job has to have one.
            activeDeadlineSeconds: Math.max(3600, 8 * job.timeoutSeconds),
            ttlSecondsAfterFinished: keepSeconds,
            template: { metadata: { labels: metadataOf(job).labels }, spec: pod },
        },
    };
}

/** `@OWNER@` stands for the Job's UID. */
function secretObject(job: PoolJob): KubernetesObject {
    const variables = {
        JOB: job.name,
        FLAGS: job.flags,
        KEEP_SECONDS: keepSeconds,
        SCRIPT_FILE: `${secretFolder}/install.sh`,
        RESULT_FILE: "/dev/termination-log",
        MACHINE_ROOT: "/proc/1/root",
    };
    const runner = visitScript(["common.sh", "pool-member.sh"], variables, "update_member");
    const owner = { apiVersion: "batch/v1", kind: "Job", name: job.name, uid: "@OWNER@" };
    const metadata = { ...metadataOf(job), ownerReferences: [owner] };
    const data = { "install.sh": Buffer.from(job.script).toString("base64") };
    // As text, so that pool-rollout.sh can put each Job's name in.
    const stringData = { "run.sh": runner };
    return { apiVersion: "v1", kind: "Secret", metadata, immutable: true, data, stringData };
}

/** What `update_pool_member` of agent/visits/pool-update.sh reads, besides `WORK` and `JOB_LABEL`. */
export function updateVariables(pool: string, job: PoolJob): Variables {
    const { timeoutSeconds } = job;
    return {
        MEMBER: job.node,
        POOL: pool,
        JOB: job.name,
        JOB_OBJECT: JSON.stringify(jobObject(job, ["usr", "lib", "lib64"])),
        JOB_WITHOUT_LIB64: JSON.stringify(jobObject(job, ["usr", "lib"])),
        SECRET_OBJECT: JSON.stringify(secretObject(job)),
        PATIENCE: timeoutSeconds,
        START_SECONDS: Math.min(180, 3 * timeoutSeconds),
        // The script waits that long for a kubelet, and then needs time to go back.
        UNREADY_SECONDS: timeoutSeconds + Math.min(120, timeoutSeconds),
    };
}
