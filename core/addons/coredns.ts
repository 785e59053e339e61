import type { KubernetesObject, Manifest } from "../manifest";
import type { Settings } from "../settings/types";
import { controllersOf, splitFamilies } from "../topology";
import {
    apart,
    configMap,
    container,
    controllerTolerations,
    folder,
    namespace,
    oneAtATime,
    selectorOf,
    workload,
} from "./objects";
import { account, allow } from "./rbac";

const name = "coredns";
/** Tools and network policies everywhere know cluster DNS by this name. */
const app = "kube-dns";
const servedPorts = [
    { name: "dns", port: 53, protocol: "UDP" },
    { name: "dns-tcp", port: 53, protocol: "TCP" },
    { name: "metrics", port: 9153, protocol: "TCP" },
];

/** It keeps to what CoreDNS 1.8 already had, so that any image in `containerImages` runs it. */
function corefile({ clusterDomainSuffix, dns }: Settings): string {
    const upstreams = dns.upstreamServers.length > 0 ? dns.upstreamServers.join(" ") : "/etc/resolv.conf";
    return `.:53 {
  errors
  health :8080 {
    lameduck 5s
  }
  ready :8181
  prometheus :9153
  kubernetes ${clusterDomainSuffix} in-addr.arpa ip6.arpa {
    pods insecure
    fallthrough in-addr.arpa ip6.arpa
  }
  forward . ${upstreams} {
    max_concurrent 1000
  }
  cache 30
  loop
  loadbalance
}
`;
}

function deployment(settings: Settings, config: string): KubernetesObject {
    const controllers = controllersOf(settings);
    const replicas = Math.max(2, controllers.length);
    // A mere preference puts every replica on the first node that turns ready. Insist when each is sure of a node.
    const nodeForEach = controllers.length >= replicas;
    return workload({
        kind: "Deployment",
        name,
        app,
        reads: config,
        spec: { replicas, strategy: oneAtATime },
        pod: {
            dnsPolicy: "Default",
            affinity: apart(app, nodeForEach),
            tolerations: controllerTolerations(settings),
            securityContext: { seccompProfile: { type: "RuntimeDefault" } },
            containers: [
                {
                    ...container(settings, name, "coredns"),
                    args: ["-conf", "/etc/coredns/Corefile"],
                    ports: servedPorts.map(({ port, ...rest }) => ({ ...rest, containerPort: port })),
                    resources: { requests: { cpu: "100m", memory: "70Mi" } },
                    readinessProbe: { httpGet: { path: "/ready", port: 8181 }, periodSeconds: 1, failureThreshold: 10 },
                    livenessProbe: {
                        httpGet: { path: "/health", port: 8080 },
                        initialDelaySeconds: 60,
                        timeoutSeconds: 5,
                        failureThreshold: 5,
                    },
                    securityContext: {
                        allowPrivilegeEscalation: false,
                        readOnlyRootFilesystem: true,
                        capabilities: { add: ["NET_BIND_SERVICE"], drop: ["ALL"] },
                    },
                    volumeMounts: [{ name: "config", mountPath: "/etc/coredns", readOnly: true }],
                },
            ],
            volumes: [{ name: "config", configMap: { name } }],
        },
    });
}

function service(settings: Settings): KubernetesObject {
    return {
        apiVersion: "v1",
        kind: "Service",
        metadata: { name: app, namespace, labels: { "k8s-app": app, "kubernetes.io/name": "CoreDNS" } },
        spec: {
            clusterIP: settings.dns.serviceIp,
            ...(splitFamilies(settings.serviceCidr).length > 1 && { ipFamilyPolicy: "PreferDualStack" }),
            selector: selectorOf(app).matchLabels,
            ports: servedPorts,
        },
    };
}

export function corednsManifests(settings: Settings): Manifest[] {
    const config = corefile(settings);
    return folder(name, {
        rbac: account(name, [
            allow("list watch", "", "endpoints namespaces pods services"),
            allow("list watch", "discovery.k8s.io", "endpointslices"),
        ]),
        config: [configMap(name, { Corefile: config })],
        deployment: [
            deployment(settings, config),
            {
                apiVersion: "policy/v1",
                kind: "PodDisruptionBudget",
                metadata: { name, namespace },
                spec: { maxUnavailable: 1, unhealthyPodEvictionPolicy: "AlwaysAllow", selector: selectorOf(app) },
            },
        ],
        service: [service(settings)],
    });
}
