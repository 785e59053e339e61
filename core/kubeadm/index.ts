import { allow, clusterRole, clusterRoleBinding } from "../addons/rbac";
import { controlPlaneFiles } from "../control-plane";
import { advertiseAddress } from "../control-plane/api-server";
import { renderKubeconfig, type KubeconfigOptions } from "../kubeconfig";
import { nodePaths, pkiPath } from "../layout";
import { toYamlStream } from "../manifest";
import { isIP } from "../network/addresses";
import { runtimeSocket } from "../node/kubelet";
import { machinesOf, type Machine } from "../node/machine";
import { nodeToken, poolToken, tokenGroups } from "../node/tokens";
import { leafOf, pkiFiles, trustBundle } from "../pki/files";
import { leafNames } from "../pki/names";
import type { Secrets } from "../pki/types";
import type { Settings } from "../settings/types";
import { controllersOf, httpsUrl, serverUrl, type Controller } from "../topology";
import { apiVersion, clusterDocuments } from "./cluster";
import { boundToAddress, pkiLayout } from "./layout";
import { skippedPhases } from "./phases";

type Files = Record<string, string>;

function nodeDocument(settings: Settings, command: "init" | "join", name: string | undefined, machine?: Machine) {
    // A kubelet refuses most labels under Kubernetes's own domains.
    const labels = Object.entries(machine?.labels ?? {}).filter(([key]) => !/(^|\.)(kubernetes|k8s)\.io\//.test(key));
    const flags = {
        "cloud-provider": settings.cloudProvider,
        "node-ip": machine?.addresses.filter((address) => isIP(address)).join(","),
        "node-labels": labels.map(([key, value]) => `${key}=${value}`).join(","),
    };
    return {
        apiVersion,
        kind: command === "init" ? "InitConfiguration" : "JoinConfiguration",
        nodeRegistration: {
            name,
            criSocket: runtimeSocket(settings),
            imagePullPolicy: settings.runtime.pullPolicy,
            taints: machine?.taints,
            kubeletExtraArgs: Object.entries(flags).flatMap(([name, value]) => (value ? [{ name, value }] : [])),
        },
        timeouts: { controlPlaneComponentHealthCheck: `${settings.host.startupTimeoutSeconds}s` },
        ...skippedPhases(settings, command),
    };
}

/** Discovery by token reads the cluster anonymously, which our API servers refuse. A kubeconfig needs no such thing. */
function discovery(settings: Settings, file: string) {
    return {
        caCertPath: pkiPath(settings, "ca.crt"),
        discovery: { file: { kubeConfigPath: `${nodePaths.config}/${file}` } },
    };
}

function kubeconfig(
    settings: Settings,
    secrets: Secrets,
    user: KubeconfigOptions["user"],
    server = serverUrl(settings),
) {
    return renderKubeconfig({ name: settings.clusterName, server, ca: { data: trustBundle(secrets.clusterCa) }, user });
}

function holderOf(secrets: Secrets, leaf: string) {
    const { cert, key } = leafOf(secrets, leaf);
    return { cert: { data: cert }, key: { data: key } };
}

/** What kubeadm grants its own tokens' group, for ours. No reconciler runs here, so approval is the stock one. */
function joiningAccess(): string {
    const name = "cluster-bootstrap:kubeadm-join";
    const tokens = { kind: "Group", name: tokenGroups.all } as const;
    const approval = "system:certificates.k8s.io:certificatesigningrequests:nodeclient";
    return toYamlStream([
        clusterRole(name, [
            allow("get", "", "nodes"),
            allow("get", "", "configmaps", "kubeadm-config kubelet-config kube-proxy"),
        ]),
        clusterRoleBinding(name, name, tokens),
        clusterRoleBinding(`${name}-approval`, approval, tokens),
    ]);
}

function controllerFiles(settings: Settings, secrets: Secrets, controller: Controller, machine?: Machine): Files {
    const controllers = controllersOf(settings);
    const first = controllers.find(({ name }) => settings.etcd.founders.includes(name)) ?? controllers[0];
    const founds = controller.name === first?.name;
    const address = advertiseAddress(settings, controller);
    const localAPIEndpoint = { advertiseAddress: address, bindPort: settings.apiServer.bindPort };
    const node = nodeDocument(settings, founds ? "init" : "join", controller.name, machine);
    const documents = founds
        ? [{ ...node, localAPIEndpoint }, ...clusterDocuments(settings, controller)]
        : [{ ...node, controlPlane: { localAPIEndpoint }, ...discovery(settings, "admin.conf") }];

    const ours = pkiFiles(settings, secrets);
    const pki = pkiLayout(settings, controller).flatMap(([theirs, name]) => {
        // Without a known address, kubeadm issues those leaves itself, from our CAs.
        const content = address === undefined && boundToAddress.test(theirs) ? undefined : ours[name];
        return content === undefined ? [] : [[`pki/${theirs}`, content]];
    });
    const config = Object.entries(controlPlaneFiles(settings, controller)).map(([path, content]) => [
        path.slice(nodePaths.config.length + 1),
        content,
    ]);
    const local = httpsUrl(address ?? "127.0.0.1", settings.apiServer.bindPort);
    const access = (leaf: string, server?: string) => kubeconfig(settings, secrets, holderOf(secrets, leaf), server);
    return {
        "kubeadm.yaml": toYamlStream(documents),
        ...Object.fromEntries([...pki, ...config]),
        "admin.conf": access("kubeadm-admin"),
        // kubeadm renews only certificates that a kubeconfig embeds.
        "controller-manager.conf": access(leafNames.controllerManager, local),
        "scheduler.conf": access(leafNames.scheduler, local),
        ...(founds && { "super-admin.conf": access(leafNames.breakGlass) }),
        ...(founds && settings.enableTlsBootstrap && { "joining.yaml": joiningAccess() }),
    };
}

function workerFiles(settings: Settings, secrets: Secrets, machine: Machine): Files {
    const { kind, name } = machine;
    const user = settings.enableTlsBootstrap
        ? { token: (kind === "node" ? nodeToken : poolToken)(settings, secrets.tokenSeed, name) }
        : holderOf(secrets, kind === "node" ? leafNames.node(name) : leafNames.sharedKubelet);
    const node = nodeDocument(settings, "join", kind === "node" ? name : undefined, machine);
    return {
        "kubeadm.yaml": toYamlStream([{ ...node, ...discovery(settings, "discovery.conf") }]),
        "discovery.conf": kubeconfig(settings, secrets, user),
    };
}

/** For each machine, a folder whose content goes into /etc/kubernetes before `kubeadm init` or `kubeadm join`. */
export function kubeadmAssets(settings: Settings, secrets: Secrets): Files {
    if (!settings.kubeadm.enabled) return {};
    const assets: Files = {};
    const add = (folder: string, files: Files) => {
        for (const [file, content] of Object.entries(files)) assets[`kubeadm/${folder}/${file}`] = content;
    };
    const machines = machinesOf(settings);
    for (const controller of controllersOf(settings)) {
        const machine = machines.find(({ role, name }) => role === "controller" && name === controller.name);
        add(controller.name, controllerFiles(settings, secrets, controller, machine));
    }
    for (const machine of machines.filter(({ role }) => role === "worker")) {
        add(machine.kind === "pool" ? `pools/${machine.name}` : machine.name, workerFiles(settings, secrets, machine));
    }
    return assets;
}
