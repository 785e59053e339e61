// What `verify` puts into its namespace. Every node has the pause image, and no other can be counted on. That image
// holds no program of use, so the pods borrow the node's own.
import { visitFiles } from "../../core/node/agent.generated";

export const port = 8080;
const namespaceLabel = "cluster-bootstrap/verify";

/** By a Node's architecture. It is the one file outside /usr that a program needs, and is often a link into it. */
const loaders: Record<string, string> = {
    amd64: "/lib64/ld-linux-x86-64.so.2",
    arm64: "/lib/ld-linux-aarch64.so.1",
    ppc64le: "/lib64/ld64.so.2",
    s390x: "/lib/ld64.so.1",
};

export interface Place {
    node: string;
    architecture: string;
}

/** Calls a function of agent/visits/probe.sh, which the pod has in its environment. */
export const probeCommand = (...words: string[]) => ["/usr/bin/bash", "-c", 'eval "$PROBE" && "$@"', "probe", ...words];

export function namespaceObject(name: string) {
    // No lower level of Pod Security allows a hostPath volume, even a read-only one.
    const levels = ["enforce", "audit", "warn"].map((mode) => [`pod-security.kubernetes.io/${mode}`, "privileged"]);
    return { metadata: { name, labels: { [namespaceLabel]: "true", ...Object.fromEntries(levels) } } };
}

export function podObject(name: string, { node, architecture }: Place, image: string, lifetimeSeconds: number) {
    const borrowed = Object.entries({ usr: "/usr", loader: loaders[architecture] ?? "/lib" });
    const environment = {
        // The kubelet reads `$$` as `$`, and fills in `$(NAME)`.
        PROBE: visitFiles["probe.sh"].replaceAll("$", "$$$$"),
        PATH: "/usr/bin:/usr/sbin",
        // Ubuntu 22.04's systemd looks for its own library under /lib.
        LD_LIBRARY_PATH: "/usr/lib/systemd",
    };
    const container = {
        name: "probe",
        image,
        imagePullPolicy: "IfNotPresent",
        command: probeCommand("serve", name, `${port}`),
        env: Object.entries(environment).map(([variable, value]) => ({ name: variable, value })),
        readinessProbe: { tcpSocket: { port }, periodSeconds: 1 },
        terminationMessagePolicy: "FallbackToLogsOnError",
        volumeMounts: borrowed.map(([volume, mountPath]) => ({ name: volume, mountPath, readOnly: true })),
        securityContext: {
            allowPrivilegeEscalation: false,
            readOnlyRootFilesystem: true,
            capabilities: { drop: ["ALL"] },
        },
    };
    // Unlike `nodeName`, this needs the scheduler.
    const nodeSelectorTerms = [{ matchFields: [{ key: "metadata.name", operator: "In", values: [node] }] }];
    return {
        metadata: { name, labels: { app: name } },
        spec: {
            containers: [container],
            // In /etc/hosts, the default would hide the short name of the pod's Service.
            hostname: "probe",
            // Without a type, since a self-hosted kubelet would look for the path in its own container.
            volumes: borrowed.map(([volume, path]) => ({ name: volume, hostPath: { path } })),
            affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } },
            tolerations: [{ operator: "Exists" }],
            securityContext: {
                runAsNonRoot: true,
                runAsUser: 65535,
                runAsGroup: 65535,
                seccompProfile: { type: "RuntimeDefault" },
            },
            automountServiceAccountToken: false,
            enableServiceLinks: false,
            restartPolicy: "Never",
            terminationGracePeriodSeconds: 1,
            // For a run that is killed before it can clean up.
            activeDeadlineSeconds: lifetimeSeconds,
        },
    };
}

/** It has the name of its one pod. */
export function serviceObject(name: string) {
    return { metadata: { name }, spec: { selector: { app: name }, ports: [{ port }] } };
}
