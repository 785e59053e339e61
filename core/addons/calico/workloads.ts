import { when } from "../../data";
import { nodePaths } from "../../layout";
import type { KubernetesObject } from "../../manifest";
import type { Settings } from "../../settings/types";
import {
    byFamily,
    configMap,
    container,
    controllerTolerations,
    directApi,
    environment,
    hostPath,
    kernelModules,
    nodeName,
    onEveryNode,
    workload,
    xtablesLock,
} from "../objects";
import { calicoCniSpecification } from "../../releases/addons";
import { detectionMethod, podMtu, usesBgp } from "./network";

const configName = "calico-config";
const cniLogs = "/var/log/calico/cni";
const privileged = { privileged: true };
const seccompProfile = { type: "RuntimeDefault" };

export function calicoConfig(settings: Settings): KubernetesObject {
    const { ipv4, ipv6 } = byFamily(settings.podCidr);
    const mtu = podMtu(settings);
    // The installer fills in the words between underscores.
    const plugins = [
        {
            type: "calico",
            log_level: "info",
            log_file_path: `${cniLogs}/cni.log`,
            datastore_type: "kubernetes",
            nodename: "__KUBERNETES_NODE_NAME__",
            mtu,
            ipam: { type: "calico-ipam", assign_ipv4: String(!!ipv4), assign_ipv6: String(!!ipv6) },
            policy: { type: "k8s" },
            kubernetes: { kubeconfig: "__KUBECONFIG_FILEPATH__" },
        },
        { type: "portmap", snat: true, capabilities: { portMappings: true } },
    ];
    const cniVersion = calicoCniSpecification(settings.cniVersion ?? "");
    return configMap(configName, {
        calico_backend: usesBgp(settings) ? "bird" : "vxlan",
        veth_mtu: String(mtu),
        cni_network_config: JSON.stringify({ name: "k8s-pod-network", cniVersion, plugins }),
    });
}

function fromConfig(key: string) {
    return { configMapKeyRef: { name: configName, key } };
}

function nodeEnvironment(settings: Settings) {
    const { ipv4, ipv6 } = byFamily(settings.podCidr);
    const mtu = fromConfig("veth_mtu");
    const method = (family: number) => detectionMethod(settings, family) ?? "first-found";
    return environment({
        ...directApi(settings),
        DATASTORE_TYPE: "kubernetes",
        WAIT_FOR_DATASTORE: true,
        NODENAME: nodeName,
        CALICO_NETWORKING_BACKEND: fromConfig("calico_backend"),
        CLUSTER_TYPE: usesBgp(settings) ? "k8s,bgp" : "k8s",
        // The pools are objects of their own, so that a change of encapsulation reaches a running cluster.
        // Felix opens the tunnels that all pools need, the users' too, as long as no variable tells it which.
        NO_DEFAULT_POOLS: true,
        IP: ipv4 ? "autodetect" : "none",
        ...(ipv4 && {
            IP_AUTODETECTION_METHOD: method(4),
            FELIX_IPINIPMTU: mtu,
            FELIX_VXLANMTU: mtu,
            FELIX_WIREGUARDMTU: mtu,
        }),
        ...(ipv6 && {
            IP6: "autodetect",
            IP6_AUTODETECTION_METHOD: method(6),
            FELIX_VXLANMTUV6: mtu,
            FELIX_WIREGUARDMTUV6: mtu,
        }),
        FELIX_IPV6SUPPORT: !!ipv6,
        // BGP takes its router ID from the IPv4 address.
        CALICO_ROUTER_ID: usesBgp(settings) && !ipv4 ? "hash" : undefined,
        // A variable would overrule the FelixConfiguration.
        FELIX_DEFAULTENDPOINTTOHOSTACTION:
            "defaultEndpointToHostAction" in settings.calico.felix ? undefined : "ACCEPT",
        FELIX_HEALTHENABLED: true,
        FELIX_USAGEREPORTINGENABLED: settings.enableReporting,
        CALICO_DISABLE_FILE_LOGGING: true,
    });
}

export function calicoNode(settings: Settings): KubernetesObject {
    const program = "/bin/calico-node";
    const probe = (question: "live" | "ready") => ({
        exec: { command: [program, `-felix-${question}`, ...when(usesBgp(settings), `-bird-${question}`)] },
        timeoutSeconds: 10,
    });
    const cniConfig = { name: "cni-net-dir", mountPath: "/host/etc/cni/net.d" };
    const running = { name: "var-run-calico", mountPath: "/var/run/calico" };
    const installCni = {
        ...container(settings, "install-cni", "calico_cni"),
        command: ["/opt/cni/bin/install"],
        env: environment({
            ...directApi(settings),
            CNI_CONF_NAME: "10-calico.conflist",
            CNI_NETWORK_CONFIG: fromConfig("cni_network_config"),
            KUBERNETES_NODE_NAME: nodeName,
            SLEEP: false,
        }),
        securityContext: privileged,
        volumeMounts: [{ name: "cni-bin-dir", mountPath: "/host/opt/cni/bin" }, cniConfig],
    };
    const mountBpf = {
        ...container(settings, "ebpf-bootstrap", "calico"),
        command: ["calico-node", "-init", "-best-effort"],
        securityContext: privileged,
        volumeMounts: [
            { name: "sys-fs", mountPath: "/sys/fs", mountPropagation: "Bidirectional" },
            { ...running, mountPropagation: "Bidirectional" },
            { name: "nodeproc", mountPath: "/nodeproc", readOnly: true },
        ],
    };
    const node = {
        ...container(settings, "calico-node", "calico"),
        env: nodeEnvironment(settings),
        securityContext: privileged,
        resources: { requests: { cpu: "250m" } },
        lifecycle: { preStop: { exec: { command: [program, "-shutdown"] } } },
        livenessProbe: { ...probe("live"), initialDelaySeconds: 10, failureThreshold: 6 },
        readinessProbe: probe("ready"),
        volumeMounts: [
            cniConfig,
            running,
            kernelModules.mount,
            xtablesLock.mount,
            { name: "var-lib-calico", mountPath: "/var/lib/calico" },
            { name: "policysync", mountPath: "/var/run/nodeagent" },
            { name: "bpffs", mountPath: "/sys/fs/bpf" },
            { name: "cni-log-dir", mountPath: cniLogs, readOnly: true },
        ],
    };
    return workload({
        kind: "DaemonSet",
        name: "calico-node",
        reads: calicoConfig(settings).data,
        pod: {
            ...onEveryNode,
            securityContext: { seccompProfile },
            // A node's routes go stale while no Calico runs on it, so the next pod must start at once.
            terminationGracePeriodSeconds: 0,
            initContainers: [installCni, mountBpf],
            containers: [node],
            volumes: [
                kernelModules.volume,
                xtablesLock.volume,
                hostPath("var-run-calico", "/var/run/calico", "DirectoryOrCreate"),
                hostPath("var-lib-calico", "/var/lib/calico", "DirectoryOrCreate"),
                hostPath("sys-fs", "/sys/fs", "DirectoryOrCreate"),
                hostPath("bpffs", "/sys/fs/bpf", "Directory"),
                hostPath("nodeproc", "/proc"),
                hostPath("cni-bin-dir", nodePaths.cniBinaries, "DirectoryOrCreate"),
                hostPath("cni-net-dir", nodePaths.cniConfig, "DirectoryOrCreate"),
                hostPath("cni-log-dir", cniLogs, "DirectoryOrCreate"),
                hostPath("policysync", "/var/run/nodeagent", "DirectoryOrCreate"),
            ],
        },
    });
}

export function calicoControllers(settings: Settings): KubernetesObject {
    const name = "calico-kube-controllers";
    const probe = (flag: string) => ({ exec: { command: ["/usr/bin/check-status", flag] }, timeoutSeconds: 10 });
    return workload({
        kind: "Deployment",
        name,
        // It elects no leader, so two must never run at once.
        spec: { replicas: 1, strategy: { type: "Recreate" } },
        pod: {
            tolerations: controllerTolerations(settings),
            securityContext: { seccompProfile },
            containers: [
                {
                    ...container(settings, name, "calico_controllers"),
                    env: environment({ DATASTORE_TYPE: "kubernetes", ENABLED_CONTROLLERS: "node,loadbalancer" }),
                    securityContext: { runAsNonRoot: true },
                    livenessProbe: { ...probe("-l"), initialDelaySeconds: 10, failureThreshold: 6 },
                    readinessProbe: probe("-r"),
                },
            ],
        },
    });
}
