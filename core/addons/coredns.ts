import type { KubernetesObject, Manifest } from "../manifest";
import type { Settings } from "../settings/types";
import { compareNames, controllersOf, splitFamilies } from "../topology";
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

const kubernetesPlugin = (domain: string) => `kubernetes ${domain} in-addr.arpa ip6.arpa {
    pods insecure
    fallthrough in-addr.arpa ip6.arpa
  }`;

/** A query goes to the one block with the longest zone. So one whose zone holds names of the cluster answers those too. */
function stubBlock(domain: string, servers: string[], clusterDomain: string): string {
    const holdsOurs = clusterDomain.endsWith(`.${domain}`) || `.${domain}`.endsWith(".arpa");
    return `${domain}:53 {
  errors
  prometheus :9153${holdsOurs ? `\n  ${kubernetesPlugin(clusterDomain)}` : ""}
  forward . ${servers.join(" ")} {
    max_concurrent 1000
  }
  cache 30
  loadbalance
}
`;
}

/** It keeps to what CoreDNS 1.8 already had, so that any image in `containerImages` runs it. */
function corefile({ clusterDomainSuffix, dns }: Settings): string {
    const upstreams = dns.upstreamServers.length > 0 ? dns.upstreamServers.join(" ") : "/etc/resolv.conf";
    const stubs = Object.entries(dns.stubDomains)
        .sort(([a], [b]) => compareNames(a, b))
        .map(([domain, servers]) => stubBlock(domain, servers, clusterDomainSuffix));
    return `.:53 {
  errors
  health :8080 {
    lameduck 5s
  }
  ready :8181
  prometheus :9153
  ${kubernetesPlugin(clusterDomainSuffix)}
  forward . ${upstreams} {
    max_concurrent 1000
  }
  cache 30
  loop
  loadbalance
}
${stubs.join("")}`;
}

function deployment(settings: Settings, config: string): KubernetesObject {
    const controllers = controllersOf(settings);
    const replicas = settings.dns.replicas ?? Math.max(2, controllers.length);
    // A mere preference puts every replica on the first node that turns ready. Insist when each is sure of a node.
    const nodeForEach = replicas > 1 && controllers.length >= replicas;
    // A lone pod must stay until its successor answers.
    const strategy = replicas > 1 ? oneAtATime : { rollingUpdate: { maxUnavailable: 0, maxSurge: 1 } };
    return workload({
        kind: "Deployment",
        name,
        app,
        reads: config,
        spec: { replicas, strategy },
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
