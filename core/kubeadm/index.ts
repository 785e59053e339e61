import { controlPlaneFiles } from "../control-plane";
import { advertiseAddress } from "../control-plane/api-server";
import { authenticationConfig, configPaths } from "../control-plane/configuration";
import { renderKubeconfig, type KubeconfigOptions } from "../kubeconfig";
import { nodePaths } from "../layout";
import { toYamlStream } from "../manifest";
import { isIP } from "../network/addresses";
import { runtimeSocket } from "../kubelet/configuration";
import { clusterSettings, type Machine, machineSettings, machinesOf } from "../settings/machine";
import { nodeToken, poolToken, sharedToken } from "../joining/tokens";
import { holderOf, pkiFiles, trustBundle } from "../pki/files";
import { leafNames } from "../pki/names";
import type { Secrets } from "../pki/types";
import type { Settings } from "../settings/types";
import { controllersOf, httpsUrl, serverUrl, type Controller } from "../topology";
import { apiVersion, clusterDocuments } from "./cluster";
import { clusterInfoPath, discovery, joiningObjects, type Way } from "./joining";
import { boundToAddress, pkiLayout } from "./layout";
import { skippedPhases } from "./phases";
import { parseFlag } from "../static-pod/flags";
import { ownKubelet } from "./own-kubelet";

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
            kubeletExtraArgs: [
                ...Object.entries(flags).flatMap(([name, value]) => (value ? [{ name, value }] : [])),
                ...settings.kubelet.extraFlags.flatMap((flag) => parseFlag(flag) ?? []),
            ],
        },
        ...ownKubelet(settings).fields,
        timeouts: { controlPlaneComponentHealthCheck: `${settings.host.startupTimeoutSeconds}s` },
        ...skippedPhases(settings, command),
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

function controllerFiles(settings: Settings, secrets: Secrets, controller: Controller, machine?: Machine): Files {
    const controllers = controllersOf(settings);
    const first = controllers.find(({ name }) => settings.etcd.founders.includes(name)) ?? controllers[0];
    const founds = controller.name === first?.name;
    const address = advertiseAddress(settings, controller);
    const localAPIEndpoint = { advertiseAddress: address, bindPort: settings.apiServer.bindPort };
    const node = nodeDocument(settings, founds ? "init" : "join", controller.name, machine);
    const way = settings.enableTlsBootstrap
        ? { token: sharedToken(settings, secrets.tokenSeed) }
        : { file: "admin.conf" };
    const documents = founds
        ? [{ ...node, localAPIEndpoint }, ...clusterDocuments(clusterSettings(settings), controller)]
        : [{ ...node, controlPlane: { localAPIEndpoint }, ...discovery(settings, secrets, way) }];

    const ours = pkiFiles(settings, secrets);
    const pki = pkiLayout(settings, controller).flatMap(([theirs, name]) => {
        // Without a known address, kubeadm issues those leaves itself, from our CAs.
        const content = address === undefined && boundToAddress.test(theirs) ? undefined : ours[name];
        return content === undefined ? [] : [[`pki/${theirs}`, content]];
    });
    const files = controlPlaneFiles(settings, controller);
    if (settings.enableTlsBootstrap && configPaths.authentication in files) {
        files[configPaths.authentication] = authenticationConfig(settings, [clusterInfoPath]);
    }
    const config = Object.entries(files).map(([path, content]) => [path.slice(nodePaths.config.length + 1), content]);
    const local = httpsUrl(address ?? "127.0.0.1", settings.apiServer.bindPort);
    const access = (leaf: string, server?: string) => kubeconfig(settings, secrets, holderOf(secrets, leaf), server);
    return {
        "kubeadm.yaml": toYamlStream(documents),
        ...ownKubelet(settings).files,
        ...Object.fromEntries([...pki, ...config]),
        "admin.conf": access(leafNames.kubeadmAdmin),
        // kubeadm renews only certificates that a kubeconfig embeds.
        "controller-manager.conf": access(leafNames.controllerManager, local),
        "scheduler.conf": access(leafNames.scheduler, local),
        ...(founds && { "super-admin.conf": access(leafNames.breakGlass) }),
        ...(founds &&
            settings.enableTlsBootstrap && { "joining.yaml": toYamlStream(joiningObjects(secrets.tokenSeed)) }),
    };
}

function workerFiles(settings: Settings, secrets: Secrets, machine: Machine): Files {
    const { kind, name } = machine;
    const node = nodeDocument(settings, "join", kind === "node" ? name : undefined, machine);
    const config = (way: Way) => ({
        "kubeadm.yaml": toYamlStream([{ ...node, ...discovery(settings, secrets, way) }]),
        ...ownKubelet(settings).files,
    });
    if (settings.enableTlsBootstrap) {
        return config({ token: (kind === "node" ? nodeToken : poolToken)(settings, secrets.tokenSeed, name) });
    }
    const user = holderOf(secrets, kind === "node" ? leafNames.node(name) : leafNames.sharedKubelet);
    return { ...config({ file: "discovery.conf" }), "discovery.conf": kubeconfig(settings, secrets, user) };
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
        add(
            controller.name,
            controllerFiles(machine ? machineSettings(settings, machine) : settings, secrets, controller, machine),
        );
    }
    for (const machine of machines.filter(({ role }) => role === "worker")) {
        add(
            machine.kind === "pool" ? `pools/${machine.name}` : machine.name,
            workerFiles(machineSettings(settings, machine), secrets, machine),
        );
    }
    return assets;
}
