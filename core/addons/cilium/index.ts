import { when } from "../../data";
import type { KubernetesObject, Manifest } from "../../manifest";
import type { Settings } from "../../settings/types";
import { apart, configMap, container, environment, folder, oneAtATime, workload } from "../objects";
import { ciliumAgent, clientEnvironment, configFolder } from "./agent";
import { ciliumOptions, configName, loopback, operatorPort, operatorReplicas, operatorTolerations } from "./config";
import { ciliumAccounts, secretsNamespace } from "./rbac";

function operator(settings: Settings): KubernetesObject {
    const name = "cilium-operator";
    const health = { httpGet: { host: loopback(settings), port: operatorPort, path: "/healthz" }, timeoutSeconds: 3 };
    return workload({
        kind: "Deployment",
        name,
        labels: { name, "io.cilium/app": "operator", "app.kubernetes.io/part-of": "cilium" },
        reads: ciliumOptions(settings),
        spec: { replicas: operatorReplicas(settings), strategy: oneAtATime },
        pod: {
            hostNetwork: true,
            affinity: apart(name, true),
            tolerations: operatorTolerations(settings),
            securityContext: { seccompProfile: { type: "RuntimeDefault" } },
            containers: [
                {
                    ...container(settings, name, "cilium_operator"),
                    command: ["cilium-operator-generic", `--config-dir=${configFolder}`],
                    env: environment(clientEnvironment(settings)),
                    livenessProbe: { ...health, initialDelaySeconds: 60 },
                    readinessProbe: { ...health, periodSeconds: 5, failureThreshold: 5 },
                    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } },
                    terminationMessagePolicy: "FallbackToLogsOnError",
                    volumeMounts: [{ name: "config", mountPath: configFolder, readOnly: true }],
                },
            ],
            volumes: [{ name: "config", configMap: { name: configName } }],
        },
    });
}

function metadataPolicy({ blockedMetadataCidrs, metadataExemptNamespaces: exempt }: Settings): KubernetesObject {
    const key = "k8s:io.kubernetes.pod.namespace";
    return {
        apiVersion: "cilium.io/v2",
        kind: "CiliumClusterwideNetworkPolicy",
        metadata: { name: "block-metadata-access" },
        spec: {
            endpointSelector: {
                matchExpressions: [
                    { key, operator: "Exists" },
                    ...when(exempt.length, { key, operator: "NotIn", values: exempt }),
                ],
            },
            // Otherwise a pod that the policy selects could reach nothing at all.
            enableDefaultDeny: { egress: false, ingress: false },
            egressDeny: [{ toCIDR: blockedMetadataCidrs }],
        },
    };
}

export function ciliumManifests(settings: Settings): Manifest[] {
    return folder("cilium", {
        namespace: [{ apiVersion: "v1", kind: "Namespace", metadata: { name: secretsNamespace } }],
        rbac: ciliumAccounts(settings),
        config: [configMap(configName, ciliumOptions(settings))],
        daemonset: [ciliumAgent(settings)],
        operator: [operator(settings)],
        "metadata-policy": when(settings.blockedMetadataCidrs.length, metadataPolicy(settings)),
    });
}
