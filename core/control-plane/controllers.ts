// The controller manager and the scheduler: the two clients of the API server beside them.
import { leafPaths, pkiPath, ports } from "../layout";
import { familyOf } from "../network/addresses";
import { authorityNames, leafNames, pkiFileNames } from "../pki/names";
import { proxyEnvironment } from "../proxy";
import type { Settings } from "../settings/types";
import { splitFamilies } from "../topology";
import { configPaths } from "./configuration";
import { flagValue, mergeFlags, parseFlags, servingFlags, type OwnFlags } from "../static-pod/flags";
import { certificatesMount, configMount, distinct, filesInUse, trustedCerts } from "../static-pod/mounts";
import { localHost, type Probe, type Program } from "../static-pod/pod";

const clientPolicy: OwnFlags = { ...servingFlags, "bind-address": "127.0.0.1", "leader-elect": true };

function client(
    settings: Settings,
    kind: "controllerManager" | "scheduler",
    policy: OwnFlags,
    ownFiles: Record<string, string> = {},
) {
    const kubeconfig = configPaths[kind];
    const bundle = pkiPath(settings, pkiFileNames.clusterBundle);
    const files = {
        ...ownFiles,
        kubeconfig,
        "authentication-kubeconfig": kubeconfig,
        "authorization-kubeconfig": kubeconfig,
        "client-ca-file": bundle,
    };
    const extra = parseFlags(settings[kind].extraFlags);
    const flags = mergeFlags(
        {
            ...clientPolicy,
            ...policy,
            ...files,
            // The look-up would end the program whenever it starts before the API server, as on every first boot.
            "authentication-skip-lookup": true,
            "secure-port": ports[kind],
        },
        extra,
    );
    const check = (path: string): Probe => ({
        host: localHost(flagValue(flags, "bind-address")),
        port: Number(flagValue(flags, "secure-port")),
        scheme: "HTTPS",
        path,
    });
    const { cert, key } = leafPaths(settings, leafNames[kind]);
    return {
        flags,
        files: [...new Set([...filesInUse(flags, files), bundle, cert, key])],
        capabilities: [],
        alive: check("/healthz"),
        ready: check("/healthz"),
    };
}

/** The flags that name no file. The token cleaner stays off: a token that it deleted would be applied afresh. */
function controllerManagerPolicy(settings: Settings): OwnFlags {
    const ranges = splitFamilies(settings.podCidr);
    // The program refuses the flag for one family beside the one for any.
    const byFamily = !parseFlags(settings.controllerManager.extraFlags).has("node-cidr-mask-size");
    const has = (family: number) => byFamily && ranges.some((range) => familyOf(range) === family);
    return {
        "allocate-node-cidrs": true,
        "cloud-provider": settings.cloudProvider || undefined,
        "cluster-cidr": ranges.join(","),
        "cluster-signing-duration": `${settings.certsValidityPeriodHours}h`,
        // Each of its forty controllers fetches a token when it starts. At the stock 20 requests a second, a new leader
        // does nothing for seven seconds.
        "kube-api-burst": 200,
        "kube-api-qps": 100,
        "node-cidr-mask-size-ipv4": has(4) ? settings.nodeCidrMaskSizeIpv4 : undefined,
        "node-cidr-mask-size-ipv6": has(6) ? settings.nodeCidrMaskSizeIpv6 : undefined,
        "service-cluster-ip-range": splitFamilies(settings.serviceCidr).join(","),
        "terminated-pod-gc-threshold": 1000,
        "use-service-account-credentials": true,
    };
}

export function controllerManager(settings: Settings): Program {
    const signer = leafPaths(settings, authorityNames.clusterCa);
    const trusted = trustedCerts(settings);
    return {
        name: "kube-controller-manager",
        imageKey: "kube_controller_manager",
        ...client(settings, "controllerManager", controllerManagerPolicy(settings), {
            // The signer refuses a file with more than one certificate, so it cannot share the bundle.
            "cluster-signing-cert-file": signer.cert,
            "cluster-signing-key-file": signer.key,
            "root-ca-file": pkiPath(settings, pkiFileNames.clusterChain),
            "service-account-private-key-file": pkiPath(settings, pkiFileNames.serviceAccountKey),
        }),
        environment: { ...trusted.environment, ...proxyEnvironment(settings) },
        mounts: distinct([configMount, certificatesMount(settings), trusted.mount]),
        requests: { cpu: "200m", memory: "128Mi" },
    };
}

export function scheduler(settings: Settings): Program {
    const common = client(settings, "scheduler", {});
    return {
        name: "kube-scheduler",
        imageKey: "kube_scheduler",
        ...common,
        environment: proxyEnvironment(settings),
        mounts: distinct([configMount, certificatesMount(settings)]),
        requests: { cpu: "100m", memory: "64Mi" },
        alive: { ...common.alive, path: "/livez" },
        ready: { ...common.ready, path: "/readyz" },
    };
}
