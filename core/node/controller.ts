import { when } from "../data";
import { controlPlaneFiles, staticPods } from "../control-plane";
import { peerUrl } from "../etcd/member";
import { nodePaths } from "../layout";
import { toYaml } from "../manifest";
import { kmsState } from "../pki/kms";
import { leafNames, pkiFileNames } from "../pki/names";
import type { Secrets } from "../pki/types";
import type { Settings } from "../settings/types";
import type { Variables } from "../shell";
import { adminServerUrl, apiNames, type Controller, controllersOf, httpsUrl, serverUrl } from "../topology";
import { addonFiles } from "./addon-files";
import { chartModules } from "./charts";
import { kubeletIdentity, leafFiles, pkiFile, roleBase, validity } from "./common";
import { withDefrag } from "./defrag";
import { type NodeFile, optional, privateFile } from "./files";
import { nodeKubeconfig, nodeServerUrl } from "./kubelet";
import type { Machine } from "../settings/machine";
import { withUpkeep } from "./upkeep";
import type { Module, NodeDescription } from "./part";
import { controllerRecord, recordText } from "./record";
import { withRenewal } from "./renewal";
import { readmits } from "./readmission";
import { restorePod } from "./restore-pod";
import { backupFiles, backupVariables, reconcilerFiles, serviceUnits } from "./services";
import { deliveredPods, podFile } from "./static-pods";
import { virtualIpPart } from "./virtual-ip";

/** Of the CAs' keys only the cluster's is among them, for the controller manager. renewal.ts adds the others. */
function keyFiles(settings: Settings, pki: Record<string, string>, controller: Controller): NodeFile[] {
    const folder = `${settings.paths.certificates}/`;
    const read = staticPods(settings, controller)
        .flatMap(({ files }) => files)
        .filter((path) => path.startsWith(folder) && path.slice(folder.length) in pki);
    const leaves = [leafNames.admin, leafNames.breakGlass, leafNames.reconciler];
    const files = [
        pkiFile(settings, pki, pkiFileNames.clusterBundle),
        ...read.map((path) => pkiFile(settings, pki, path.slice(folder.length))),
        ...[...leaves, ...when(controller.etcdHost, leafNames.etcdMaintenance)].flatMap((leaf) =>
            leafFiles(settings, pki, leaf),
        ),
    ];
    return [...new Map(files.map((file) => [file.path, optional(file)])).values()];
}

function ownApi(settings: Settings): string {
    return httpsUrl("127.0.0.1", settings.apiServer.bindPort);
}

function configFiles(settings: Settings, controller: Controller): NodeFile[] {
    const kubeconfig = (leaf: string, server: string) =>
        privateFile(`${nodePaths.config}/${leaf}.conf`, nodeKubeconfig(settings, server, { leaf }));
    return [
        ...Object.entries(controlPlaneFiles(settings, controller)).map(([path, content]) => privateFile(path, content)),
        kubeconfig(leafNames.admin, nodeServerUrl(settings, "controller")),
        kubeconfig(leafNames.breakGlass, ownApi(settings)),
        kubeconfig(leafNames.reconciler, ownApi(settings)),
    ];
}

function etcdVariables(settings: Settings, controller: Controller): Variables {
    const { clientPort, founders } = settings.etcd;
    const members = controllersOf(settings);
    const founding = members.filter(({ name }) => founders.includes(name) && founders.includes(controller.name));
    return {
        ETCD_DATA: nodePaths.etcdData,
        OWN_ETCD: httpsUrl("127.0.0.1", clientPort),
        PEER: peerUrl(controller),
        MEMBERS: members.map((it) => `${it.name} ${peerUrl(it)} ${httpsUrl(it.etcdHost ?? "", clientPort)}`).join("\n"),
        FOUNDING: founding.map((member) => `${member.name}=${peerUrl(member)}`).join(","),
    };
}

/** The API servers that a controller asks when its own does not answer. */
function otherApis(settings: Settings, own: Controller): string {
    const { apiServer } = settings;
    const others = controllersOf(settings).flatMap(({ name, addresses }) =>
        name === own.name ? [] : addresses.slice(0, 1),
    );
    const names = apiNames(settings).filter((name) => !name.includes("*"));
    const urls = [...others, ...names]
        .filter((host) => !own.addresses.includes(host))
        .map((host) => httpsUrl(host, apiServer.bindPort));
    return [...new Set([...urls, serverUrl(settings), adminServerUrl(settings)])].join(" ");
}

function controllerModules({
    etcd,
    host,
    dns,
    kubelet,
    joining,
}: Settings): Pick<NodeDescription, "modules" | "changeModules"> {
    const stacked = etcd.mode === "stacked";
    return {
        modules: [
            ...([
                "controller.sh",
                "api.sh",
                "control-plane.sh",
                "addons.sh",
                "reconciler.sh",
                "reconciler-drain.sh",
            ] as const),
            ...when<Module>(kubelet.servingCertificates, "reconciler-serving.sh"),
            ...when<Module>(joining.tokenLifetimeHours !== undefined, "reconciler-tokens.sh"),
            ...when<Module>(stacked, "etcd.sh", "etcd-join.sh"),
            ...when<Module>(stacked && etcd.backup, "backup.sh"),
            ...when<Module>(dns.validationChecks.length, "dns.sh"),
            ...when<Module>(host.adminUser, "admin-user.sh"),
        ],
        changeModules: [
            ...([
                "controller-change.sh",
                "pod-changes.sh",
                "quorum.sh",
                "turn.sh",
                "rotation.sh",
                "addon-changes.sh",
                "workloads.sh",
            ] as const),
            ...(["etcd.sh", "backup.sh", "restore.sh"] as const),
        ],
    };
}

export function controllerDescriber(settings: Settings, secrets: Secrets, pki: Record<string, string>) {
    const base = roleBase(settings, "controller");
    const addons = addonFiles(settings, secrets.tokenSeed);
    const record = controllerRecord(settings, secrets);
    const { modules, changeModules } = controllerModules(settings);
    const { work } = settings.paths;

    return (machine: Machine): NodeDescription => {
        const controller = controllersOf(settings).find(({ name }) => name === machine.name);
        if (!controller) throw new Error(`${machine.name} is not a controller.`);
        const stacked = controller.etcdHost !== undefined;
        const kubelet = kubeletIdentity(settings, pki, machine);
        const own = [...keyFiles(settings, pki, controller), ...kubelet.files, ...configFiles(settings, controller)];
        const pods = deliveredPods(settings, controller, [...base.files, ...own]);
        const virtualIp = virtualIpPart(settings, controller);
        const variables: Variables = {
            ...base.variables,
            ...kubelet.variables,
            ...(stacked && etcdVariables(settings, controller)),
            ...virtualIp.variables,
            UNITS: [...serviceUnits(settings), ...virtualIp.units],
            OWN_API: ownApi(settings),
            PATIENCE: controllersOf(settings)[0]?.name === machine.name ? 0 : 20,
            HEALTH: pods.map(({ health }) => health).join("\n"),
            FORMAT_1_MARKS: pods.map(({ marks }) => marks).join("\n"),
            DOMAIN: settings.clusterDomainSuffix,
            DNS_IP: settings.dns.serviceIp,
            DNS_TYPE: settings.apiServer.serviceIp.includes(":") ? "AAAA" : "A",
            DNS_CHECKS: settings.dns.validationChecks.join(" "),
            ADMIN_USER: settings.host.adminUser ?? "",
            ADDONS: "yes",
            LIFETIMES: settings.joining.tokenLifetimeHours === undefined ? "no" : "yes",
            ...(readmits(settings) && { READMITS: "yes" }),
            OTHER_APIS: otherApis(settings, controller),
            CONTROLLERS: controllersOf(settings)
                .map(({ name }) => name)
                .join(" "),
            IMAGES: [base.variables.IMAGES, ...pods.flatMap(({ images }) => images)].join(" "),
            ...backupVariables(settings),
            ...validity(own),
            RECORD: recordText({ ...record, name: machine.name, etcdPeer: stacked ? peerUrl(controller) : undefined }),
        };
        const etcdFiles = stacked
            ? [
                  {
                      ...privateFile(`${work}/etcd-restore.yaml`, toYaml(restorePod(settings, controller))),
                      scriptOnly: true,
                  },
                  ...backupFiles(settings),
              ]
            : [];
        const node: NodeDescription = {
            files: [
                ...base.files,
                ...own,
                ...addons,
                ...etcdFiles,
                ...virtualIp.files,
                ...reconcilerFiles(settings, variables),
            ],
            pods: [...base.pods, ...pods.map(({ name, text }) => podFile(name, text))],
            watchers: base.watchers,
            variables,
            modules: [
                ...base.modules,
                ...kubelet.modules,
                ...virtualIp.modules,
                ...modules,
                ...chartModules(settings),
                ...when<Module>(readmits(settings), "reconciler-readmission.sh"),
                ...when<Module>(kmsState(settings.apiServer), "with-kms.sh"),
            ],
            changeModules: [...base.changeModules, ...changeModules],
            restarts: {
                ...base.restarts,
                ...virtualIp.restarts,
                kubelet: [...kubelet.restartFor, ...(base.restarts.kubelet ?? [])],
            },
        };
        return withUpkeep(settings, withDefrag(settings, withRenewal(settings, secrets, pki, node)));
    };
}
