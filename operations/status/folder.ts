// Reads what an asset folder says that the cluster should be.
import path from "node:path";
import type { FolderRecord } from "../../storage/asset-copy";
import { readAssetRecord } from "../../storage/asset-folder";
import { flagValue, isOff, listItems, parseFlags, type Flags } from "../../core/static-pod/flags";
import type { KubernetesObject } from "../../core/manifest";
import { isIP } from "../../core/network/addresses";
import { leafNames, pkiFileNames } from "../../core/pki/names";
import { httpsUrl } from "../../core/topology";
import type { Credentials } from "../../api/client";
import { certificatesIn, namesIn, readIfThere, readYaml } from "./disk";
import { parseRecord } from "./judge/records";
import type { Addon, Election, Script, Wanted, WantedController } from "./types";

export interface FolderCredentials {
    api: Credentials;
    etcd: Credentials;
}

const electedPrograms = ["kube-controller-manager", "kube-scheduler"];
const controlPlanePrograms = ["etcd", "kube-apiserver", ...electedPrograms];
const watchedParts = ["coredns", "kube-proxy", "calico", "cilium", "kubelet"];

/** A controller's static pods: the flags of each, by its name. */
interface StaticPods {
    controller: string;
    flags: Map<string, Flags>;
}

function staticPods(assetDir: string): StaticPods[] {
    const folder = path.join(assetDir, "static-manifests");
    const all = namesIn(folder).map((controller) => {
        const pods = [...controlPlanePrograms, "haproxy"].flatMap((program) => {
            const file = path.join(folder, controller, `${program}.yaml`);
            const [pod] = readYaml<{ spec?: { containers?: { name?: string; command?: string[] }[] } }>(file);
            const command = pod?.spec?.containers?.find(({ name }) => name === program)?.command;
            return command ? [[program, parseFlags(command.filter((word) => word.startsWith("--")))] as const] : [];
        });
        return { controller, flags: new Map(pods) };
    });
    return all.filter(({ flags }) => flags.size > 0);
}

function flagOf({ flags }: StaticPods, program: string, flag: string): string | undefined {
    return flagValue(flags.get(program) ?? new Map(), flag);
}

function controllerOf(assetDir: string, pods: StaticPods, record?: FolderRecord): WantedController {
    const name = pods.controller;
    const [certificate] = certificatesIn(path.join(assetDir, "tls", `${leafNames.apiServer(name)}.crt`));
    const advertised = flagOf(pods, "kube-apiserver", "advertise-address") ?? "";
    const host = isIP(advertised) ? advertised : record?.controllers.find((it) => it.name === name)?.addresses[0];
    const port = Number(flagOf(pods, "kube-apiserver", "secure-port"));
    // Every API server's certificate has this name, also one that kubeadm issued.
    const servername = host && isIP(host) && certificate?.checkIP(host) ? host : "kubernetes";
    return {
        name,
        programs: controlPlanePrograms.filter((program) => pods.flags.has(program)),
        api: host && port ? { server: httpsUrl(host, port), servername } : undefined,
        certificate: certificate && { validFrom: certificate.validFrom, validTo: certificate.validTo },
    };
}

function etcdOf(controllers: StaticPods[], { ca, cert }: Credentials): Wanted["etcd"] {
    const members = controllers.flatMap((pods) => {
        const [clientUrl] = listItems(flagOf(pods, "etcd", "advertise-client-urls"));
        const [peerUrl] = listItems(flagOf(pods, "etcd", "initial-advertise-peer-urls"));
        return clientUrl ? [{ name: pods.controller, clientUrl, peerUrl }] : [];
    });
    const [first] = controllers;
    // A copy for monitoring may hold no keys, and a member that turns it away is not at fault.
    if (members.length > 0 || !first) return { stacked: true, members: ca && cert ? members : [] };
    const endpoints = listItems(flagOf(first, "kube-apiserver", "etcd-servers"))
        // Credentials that only the controllers have, or their local balancer, are out of reach from here.
        .filter((url) => url.startsWith("http:") || (ca && cert))
        .filter((url) => !(url.includes("//127.0.0.1:") && first.flags.has("haproxy")));
    return { stacked: false, members: endpoints.map((url) => ({ name: url, clientUrl: url })) };
}

function electionOf(program: string, flags: Flags = new Map()): Election {
    if (isOff(flags, "leader-elect")) return { program };
    const namespace = flagValue(flags, "leader-elect-resource-namespace") ?? "kube-system";
    return { program, lease: { namespace, name: flagValue(flags, "leader-elect-resource-name") ?? program } };
}

function addonsOf(assetDir: string, part: string): Addon[] {
    const folder = path.join(assetDir, "manifests", part);
    // Definitions are large, and hold nothing that runs.
    const files = namesIn(folder).filter((file) => file.endsWith(".yaml") && file !== "crds.yaml");
    return files
        .flatMap((file) => readYaml<Partial<KubernetesObject>>(path.join(folder, file)))
        .flatMap((object) => {
            const { kind, metadata } = object ?? {};
            if (!metadata || (kind !== "DaemonSet" && kind !== "Deployment" && kind !== "Service")) return [];
            return [{ part, kind, namespace: metadata.namespace ?? "default", name: metadata.name }];
        });
}

/** Reads a script's variables without running it. */
export function parseScript(text: string): Script {
    const value = (pattern: RegExp) => pattern.exec(text)?.[1];
    const record = value(/^RECORD=\$?'(.*)'$/m)?.replace(/\\(.)/g, "$1");
    if (record === undefined) return { record: {} };
    const notAfter = value(/^NOT_AFTER=(\d+)$/m);
    return {
        digest: value(/^DIGEST=(\w+)$/m),
        record: parseRecord(record),
        notAfter: notAfter === undefined ? undefined : new Date(Number(notAfter) * 1000),
    };
}

function scriptsIn(folder: string): Map<string, Script> {
    const scripts = namesIn(folder).flatMap((name) => {
        const text = readIfThere(path.join(folder, name, "install.sh"));
        return text === undefined ? [] : [[name, parseScript(text)] as const];
    });
    return new Map(scripts);
}

/** A copy often lacks this hidden file. Without it, less can be told, and nothing wrong. */
function recordOf(assetDir: string): FolderRecord | undefined {
    try {
        return readAssetRecord<FolderRecord>(assetDir);
    } catch {
        return undefined;
    }
}

export function readFolder(assetDir: string): { wanted: Wanted; credentials: FolderCredentials } {
    const file = (name: string) => readIfThere(path.join(assetDir, "tls", name));
    function holder(authorities: string, leaf: string): Credentials {
        const [cert, key] = [file(`${leaf}.crt`), file(`${leaf}.key`)];
        return { ca: file(authorities), ...(cert && key && { cert, key }) };
    }
    const credentials = {
        api: holder(pkiFileNames.clusterChain, leafNames.admin),
        etcd: holder(pkiFileNames.etcdBundle, leafNames.etcdClient),
    };
    const record = recordOf(assetDir);
    const controllers = staticPods(assetDir);
    const wanted = {
        controllers: controllers.map((pods) => controllerOf(assetDir, pods, record)),
        etcd: etcdOf(controllers, credentials.etcd),
        elections: electedPrograms.map((program) => electionOf(program, controllers[0]?.flags.get(program))),
        addons: watchedParts.flatMap((part) => addonsOf(assetDir, part)),
        nodes: scriptsIn(path.join(assetDir, "nodes")),
        pools: scriptsIn(path.join(assetDir, "pools")),
        rotation: record?.cluster.pki.rotation,
    };
    return { wanted, credentials };
}
