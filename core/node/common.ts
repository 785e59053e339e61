import { X509Certificate } from "node:crypto";
import { when } from "../data";
import type { NodeRole } from "../arguments";
import { localHost } from "../static-pod/pod";
import { nodePaths, pkiPath, ports } from "../layout";
import { toYaml } from "../manifest";
import { familyOf } from "../network/addresses";
import { leafNames, pkiFileNames } from "../pki/names";
import type { Settings } from "../settings/types";
import { flag, type Variables } from "../shell";
import { hostPort, splitFamilies } from "../topology";
import { withAdditions } from "./additions";
import { balancerConfig, balancerConfigPath, balancerImages, balancerPod } from "./balancer";
import { type NodeFile, optional, perFile, privateFile, publicFile, unitFolder } from "./files";
import { hostPart } from "./host";
import { identityOf } from "./identity";
import { installPart } from "./install";
import { addressToResolve, nodeIpFile, nodeServerUrl, ownKubeletFiles, sharedKubeletFiles } from "./kubelet";
import { kubeletConfiguration } from "../kubelet/configuration";
import type { Machine } from "../settings/machine";
import { withMetrics } from "./metrics";
import type { Module, NodeDescription } from "./part";
import { runtimePart } from "./runtime";
import { watcherUnits } from "./services";
import { podFile } from "./static-pods";
import { searchPath } from "./systemd";

/** What all machines of a role share. It is made once, whatever their number. */
export function roleBase(settings: Settings, role: NodeRole): NodeDescription {
    return withMetrics(settings, withAdditions(settings, role, ownBase(settings, role)));
}

function ownBase(settings: Settings, role: NodeRole): NodeDescription {
    const runtime = runtimePart(settings);
    const parts = [hostPart(settings), installPart(settings, role), runtime];
    const config = balancerConfig(settings, role);
    const { paths, containerImages } = settings;
    return {
        files: [
            ...parts.flatMap(({ files }) => files),
            ...sharedKubeletFiles(settings),
            ...(config ? [optional(publicFile(balancerConfigPath, config))] : []),
        ],
        pods: config ? [optional(podFile("haproxy", toYaml(balancerPod(settings, role))))] : [],
        watchers: watcherUnits(settings),
        variables: {
            WORK: paths.work,
            LOG: paths.log,
            PKI: paths.certificates,
            SEARCH_PATH: searchPath(settings),
            TIMEOUT: settings.host.startupTimeoutSeconds,
            API: nodeServerUrl(settings, role),
            KUBELET_HEALTH: kubeletHealth(settings),
            SELF_HOSTED: settings.disableSelfHostedKubelet ? "no" : "yes",
            SERVING: flag(settings.kubelet.servingCertificates),
            IMAGES: [containerImages.pause, ...balancerImages(settings, role)].join(" "),
            // A controller's. The agent asks for them on every node.
            ...{ OWN_API: "", ETCD_DATA: "", ADMIN_USER: "" },
            ...Object.fromEntries(parts.flatMap(({ variables }) => Object.entries(variables))),
        },
        modules: [
            "common.sh",
            "steps.sh",
            "release.sh",
            ...parts.flatMap(({ modules }) => modules),
            ...when<Module>(config, "balancer.sh"),
        ],
        changeModules: [
            "main.sh",
            "guard.sh",
            "transaction.sh",
            "blocks.sh",
            "images.sh",
            "drain.sh",
            "kubelet-ca.sh",
            "reset.sh",
        ],
        restarts: { [settings.runtime.cri]: runtime.restartFor },
    };
}

export function pkiFile(settings: Settings, pki: Record<string, string>, name: string): NodeFile {
    const content = pki[name];
    if (content === undefined) throw new Error(`The file tls/${name} was not issued.`);
    return privateFile(pkiPath(settings, name), content);
}

export function leafFiles(settings: Settings, pki: Record<string, string>, leaf: string): NodeFile[] {
    return [`${leaf}.crt`, `${leaf}.key`].map((name) => pkiFile(settings, pki, name));
}

/** When all of these certificates are valid, in seconds since 1970. Of a bundle, only the signer counts. */
export function validity(files: NodeFile[]): { NOT_BEFORE: number; NOT_AFTER: number } {
    const certificates = files.filter(({ path }) => path.endsWith(".crt")).map(datesOf);
    return {
        NOT_BEFORE: Math.max(...certificates.map(({ start }) => start)),
        NOT_AFTER: Math.min(...certificates.map(({ end }) => end)),
    };
}

const datesOf = perFile(({ content }) => {
    const { validFrom, validTo } = new X509Certificate(content);
    return { start: Date.parse(validFrom) / 1000, end: Date.parse(validTo) / 1000 };
});

/** Those of the cluster's ranges, the Services' first. */
function addressFamilies({ serviceCidr, podCidr }: Settings): string[] {
    return [...new Set([serviceCidr, podCidr].flatMap(splitFamilies).map((range) => `${familyOf(range)}`))];
}

function kubeletHealth(settings: Settings): string {
    const { healthzBindAddress, healthzPort } = kubeletConfiguration(settings);
    return hostPort(localHost(`${healthzBindAddress ?? ""}`), Number(healthzPort ?? ports.kubeletHealth));
}

/** A machine's own kubelet: its unit, and its token or else its certificate. */
export function kubeletIdentity(settings: Settings, pki: Record<string, string>, machine: Machine, token?: string) {
    const renewed = `${nodePaths.kubeletState}/pki/kubelet-client-current.pem`;
    const issued = pkiPath(settings, leafNames.node(machine.name));
    const address = addressToResolve(machine);
    const byToken = token !== undefined;
    const credentials = byToken ? [nodePaths.bootstrapKubeconfig] : [nodePaths.kubeletKubeconfig, `${issued}.crt`];
    const variables: Variables = {
        NAME: machine.kind === "node" ? machine.name : "",
        BY_TOKEN: flag(byToken),
        CERT: byToken ? renewed : `${issued}.crt`,
        KEY: byToken ? renewed : `${issued}.key`,
        CREDENTIALS: credentials,
        DERIVED: byToken ? nodePaths.kubeletKubeconfig : renewed,
        ADDRESS: address ?? "",
        ...(address && { FAMILIES: addressFamilies(settings) }),
    };
    const certificate = byToken ? [] : leafFiles(settings, pki, leafNames.node(machine.name));
    // A controller shares its script with no other machine.
    const own = machine.role === "worker";
    const bundle = pkiPath(settings, pkiFileNames.clusterBundle);
    return {
        certificate,
        files: [...certificate, ...ownKubeletFiles(settings, machine, token)].map((file) => ({ ...file, own })),
        variables,
        modules: [...when<Module>(address, "address.sh"), ...identityOf(settings, machine).modules],
        restartFor: [`${unitFolder}/kubelet.service`, nodePaths.kubeletConfig, nodeIpFile, bundle, ...credentials],
    };
}
