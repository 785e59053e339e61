import type { KubernetesObject } from "../manifest";
import type { Settings } from "../settings/types";
import { formatFlags, type Flags } from "./flags";
import type { Mount } from "./mounts";

export interface StaticPod {
    /** The program. The manifest's file is `<name>.yaml`. */
    name: string;
    pod: KubernetesObject;
    /** The node paths of every file that we deliver and the pod reads. */
    files: string[];
}

/** Without a path, it only has to accept a connection. */
export interface Probe {
    host: string;
    port: number;
    path?: string;
    scheme: "HTTP" | "HTTPS";
}

/** One program of the control plane, as it runs on one controller. */
export interface Program {
    name: string;
    /** Its key in `containerImages`. */
    imageKey: string;
    flags: Flags;
    /** One more flag, whose value is the address that the kubelet has for the node. */
    nodeIpFlag?: string;
    environment: Record<string, string>;
    mounts: Mount[];
    files: string[];
    capabilities: string[];
    requests: Record<string, string>;
    /** Failing this restarts it, so it must not depend on another program. */
    alive: Probe;
    ready: Probe;
}

/** The kubelet expands `$(NAME)` and `$$` in a container's arguments and variables. This keeps text as it is. */
export function literal(text: string): string {
    return text.split("$").join("$$");
}

/** Where the node itself reaches a program that listens on `address`. */
export function localHost(address = ""): string {
    return ["", "0.0.0.0", "::"].includes(address) ? "127.0.0.1" : address;
}

function probe({ host, port, path, scheme }: Probe, periodSeconds: number, failureThreshold: number) {
    const action = path === undefined ? { tcpSocket: { host, port } } : { httpGet: { host, port, path, scheme } };
    return { ...action, periodSeconds, timeoutSeconds: 15, failureThreshold };
}

export function staticPod(settings: Settings, program: Program): StaticPod {
    const { name, mounts, capabilities, alive, nodeIpFlag } = program;
    const args = formatFlags(program.flags).map(literal);
    const env: object[] = Object.entries(program.environment).map(([name, value]) => ({ name, value: literal(value) }));
    if (nodeIpFlag) {
        env.push({ name: "NODE_IP", valueFrom: { fieldRef: { fieldPath: "status.hostIP" } } });
        args.push(`--${nodeIpFlag}=$(NODE_IP)`);
    }
    const container = {
        name,
        image: settings.containerImages[program.imageKey],
        imagePullPolicy: settings.runtime.pullPolicy,
        command: [name, ...args],
        ...(env.length > 0 && { env }),
        resources: { requests: program.requests },
        securityContext: {
            allowPrivilegeEscalation: false,
            readOnlyRootFilesystem: true,
            capabilities: { drop: ["ALL"], ...(capabilities.length > 0 && { add: capabilities }) },
        },
        startupProbe: probe(alive, 1, Math.max(settings.host.startupTimeoutSeconds, 240)),
        livenessProbe: probe(alive, 10, 8),
        // No Service follows it, and each probe costs a TLS handshake.
        readinessProbe: probe(program.ready, 5, 3),
        volumeMounts: mounts.map(({ name, path, at = path, writable }) => ({
            name,
            mountPath: at,
            readOnly: !writable,
        })),
    };
    const pod = {
        apiVersion: "v1",
        kind: "Pod",
        metadata: { name, namespace: "kube-system", labels: { component: name, tier: "control-plane" } },
        spec: {
            hostNetwork: true,
            // The kubelet cannot look a class up for a static pod, so the number stands beside the name.
            priority: 2000001000,
            priorityClassName: "system-node-critical",
            securityContext: {
                // The keys are root's, with mode 0600.
                runAsUser: 0,
                runAsGroup: 0,
                seccompProfile: { type: "RuntimeDefault" },
                // Where SELinux is enforced, no confined container may read the host's /etc/kubernetes.
                seLinuxOptions: { type: "spc_t" },
            },
            containers: [container],
            volumes: mounts.map(({ name, path, type }) => ({ name, hostPath: { path, type } })),
        },
    };
    return { name, pod, files: program.files };
}
