import { when } from "../data";
import { controlPlaneFiles, staticPods } from "../control-plane";
import { peerUrl } from "../etcd/member";
import { nodePaths } from "../layout";
import { toYaml } from "../manifest";
import { leafNames, pkiFileNames } from "../pki/names";
import type { Secrets } from "../pki/types";
import type { Settings } from "../settings/types";
import { type Controller, controllersOf, httpsUrl } from "../topology";
import { addonFiles } from "./addon-files";
import { kubeletIdentity, latestStart, leafFiles, pkiFile, roleBase } from "./common";
import { type NodeFile, optional, privateFile } from "./files";
import { nodeKubeconfig, nodeServerUrl } from "./kubelet";
import type { Machine } from "../settings/machine";
import { later, type NodeDescription, type Step } from "./part";
import type { ShellFunction, Variables } from "./program";
import { controllerRecord, recordText } from "./record";
import { restorePod } from "./restore-pod";
import { backupFiles, reconcilerFiles, serviceUnits } from "./services";
import { deliveredPods, podFile } from "./static-pods";

/** Of the CAs' keys only the cluster's is among them, since the controller manager signs kubelets' certificates. */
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

function controllerSteps(settings: Settings, prepare: Step[]): Step[] {
    const stacked = settings.etcd.mode === "stacked";
    const backup = stacked && settings.etcd.backup;
    const withAddons = (step: ShellFunction): Step => (settings.bootFiles.addons ? step : { later: step });
    return [
        ...later("check_change"),
        ...when(stacked, ...later("unpack_backup")),
        ...later("prepare_cluster"),
        ...prepare,
        ...when<Step>(backup, "install_age"),
        ...when(stacked, ...later("build_restored_data", "restore_etcd")),
        ...later("deliver_pods"),
        ...when<Step>(stacked, ...later("await_old_api"), "start_etcd"),
        "start_kubelet",
        ...when<Step>(stacked, "promote_etcd"),
        // The API server is upgraded before the kubelet. On a first boot, the restart ends the kubelet's back-off.
        "await_api",
        "start_reconciler",
        ...when(settings.kubelet.servingCertificates, ...later("drop_old_serving_certificate")),
        "update_kubelet",
        withAddons("yield_to_first"),
        "grant_admins",
        withAddons("apply_first_addons"),
        "await_control_plane",
        ...when(stacked, ...later("finish_restore", "remove_departed_members")),
        ...when<Step>(backup, "start_backups"),
        ...when<Step>(settings.host.adminUser, "give_admin_kubeconfig"),
        "report_record",
        ...later("update_addons"),
        withAddons("remove_departed"),
        ...later("uncordon_node"),
        "write_record",
        ...later("await_updated_addons"),
        "report_files",
        ...when<Step>(settings.dns.validationChecks.length, withAddons("check_dns")),
    ];
}

export function controllerDescriber(settings: Settings, secrets: Secrets, pki: Record<string, string>) {
    const base = roleBase(settings, "controller");
    const addons = addonFiles(settings, secrets.tokenSeed);
    const record = controllerRecord(settings, secrets);
    const { work } = settings.paths;

    return (machine: Machine): NodeDescription => {
        const controller = controllersOf(settings).find(({ name }) => name === machine.name);
        if (!controller) throw new Error(`${machine.name} is not a controller.`);
        const stacked = controller.etcdHost !== undefined;
        const kubelet = kubeletIdentity(settings, pki, machine);
        const own = [...keyFiles(settings, pki, controller), ...kubelet.files, ...configFiles(settings, controller)];
        const pods = deliveredPods(settings, controller, own);
        const variables: Variables = {
            ...base.variables,
            ...kubelet.variables,
            ...(stacked && etcdVariables(settings, controller)),
            UNITS: serviceUnits(settings),
            OWN_API: ownApi(settings),
            PATIENCE: controllersOf(settings)[0]?.name === machine.name ? 0 : 20,
            HEALTH: pods.map(({ health }) => health).join("\n"),
            DOMAIN: settings.clusterDomainSuffix,
            DNS_IP: settings.dns.serviceIp,
            DNS_TYPE: settings.apiServer.serviceIp.includes(":") ? "AAAA" : "A",
            DNS_CHECKS: settings.dns.validationChecks.join(" "),
            ADMIN_USER: settings.host.adminUser ?? "",
            RESTORE: "",
            NOT_BEFORE: latestStart(own),
            RECORD: recordText({ ...record, name: machine.name, etcdPeer: stacked ? peerUrl(controller) : undefined }),
        };
        // etcd's pod waits beside the scripts until the node knows its place in the cluster.
        const etcdFiles = pods
            .filter(({ name }) => name === "etcd")
            .flatMap(({ text }) => [
                privateFile(`${work}/etcd.yaml`, text),
                privateFile(`${work}/etcd-restore.yaml`, toYaml(restorePod(settings, controller))),
                ...backupFiles(settings, variables),
            ]);
        return {
            files: [...base.files, ...own, ...addons, ...etcdFiles, ...reconcilerFiles(settings, variables)],
            pods: [
                ...base.pods,
                ...pods.filter(({ name }) => name !== "etcd").map(({ name, text }) => podFile(name, text)),
            ],
            variables,
            steps: controllerSteps(settings, [...base.steps, ...kubelet.steps]),
            options: stacked ? "read_options" : "no_options",
        };
    };
}
