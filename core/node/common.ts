import { X509Certificate } from "node:crypto";
import { when } from "../data";
import type { NodeRole } from "../arguments";
import { localHost } from "../static-pod/pod";
import { nodePaths, pkiPath } from "../layout";
import { toYaml } from "../manifest";
import { familyOf } from "../network/addresses";
import { leafNames } from "../pki/names";
import type { Settings } from "../settings/types";
import { hostPort, splitFamilies } from "../topology";
import { balancerConfig, balancerConfigPath, balancerPod } from "./balancer";
import { type NodeFile, optional, privateFile, publicFile } from "./files";
import { hostPart } from "./host";
import { installPart } from "./install";
import { addressToResolve, nodeServerUrl, ownKubeletFiles, sharedKubeletFiles } from "./kubelet";
import { kubeletConfiguration } from "../kubelet/configuration";
import type { Machine } from "../settings/machine";
import { later, type NodeDescription, type Step } from "./part";
import type { Variables } from "./program";
import { runtimePart } from "./runtime";
import { podFile } from "./static-pods";
import { searchPath } from "./systemd";

export type Base = Omit<NodeDescription, "options">;

/** What all machines of a role share, up to a running container runtime. It is made once, whatever their number. */
export function roleBase(settings: Settings, role: NodeRole): Base {
    const parts = [hostPart(settings), installPart(settings, role), runtimePart(settings)];
    const config = balancerConfig(settings, role);
    const { work, log, certificates } = settings.paths;
    return {
        files: [
            ...parts.flatMap(({ files }) => files),
            ...sharedKubeletFiles(settings),
            ...(config ? [optional(publicFile(balancerConfigPath, config))] : []),
        ],
        pods: config ? [optional(podFile("haproxy", toYaml(balancerPod(settings, role))))] : [],
        variables: {
            WORK: work,
            LOG: log,
            PKI: certificates,
            SEARCH_PATH: searchPath(settings),
            TIMEOUT: settings.host.startupTimeoutSeconds,
            API: nodeServerUrl(settings, role),
            KUBELET_HEALTH: kubeletHealth(settings),
            SELF_HOSTED: settings.disableSelfHostedKubelet ? "no" : "yes",
            ...Object.fromEntries(parts.flatMap(({ variables }) => Object.entries(variables))),
        },
        steps: [
            ...later("report_start", "deliver_files", "remove_old_files"),
            ...parts.flatMap(({ steps }) => steps),
            ...when<Step>(config, "reload_balancer"),
        ],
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

/** When the newest of these certificates starts, in seconds since 1970. */
export function latestStart(files: NodeFile[]): number {
    const certificates = files.filter(({ path }) => path.endsWith(".crt"));
    return Math.max(...certificates.map(({ content }) => Date.parse(new X509Certificate(content).validFrom) / 1000));
}

/** Those of the cluster's ranges, the Services' first. */
function addressFamilies({ serviceCidr, podCidr }: Settings): string[] {
    return [...new Set([serviceCidr, podCidr].flatMap(splitFamilies).map((range) => `${familyOf(range)}`))];
}

/** Empty where `kubelet.extraConfig` turns the endpoint off. */
function kubeletHealth(settings: Settings): string {
    const { healthzBindAddress, healthzPort } = kubeletConfiguration(settings);
    const port = Number(healthzPort ?? 10248);
    return port > 0 ? hostPort(localHost(`${healthzBindAddress ?? ""}`), port) : "";
}

/** A machine's own kubelet: its unit, and its token or else its certificate. */
export function kubeletIdentity(settings: Settings, pki: Record<string, string>, machine: Machine, token?: string) {
    const renewed = `${nodePaths.kubeletState}/pki/kubelet-client-current.pem`;
    const issued = pkiPath(settings, leafNames.node(machine.name));
    const address = addressToResolve(machine);
    const variables: Variables = {
        ...(machine.kind === "node" && { NAME: machine.name }),
        ...(token === undefined
            ? {
                  CERT: `${issued}.crt`,
                  KEY: `${issued}.key`,
                  CREDENTIALS: [nodePaths.kubeletKubeconfig, `${issued}.crt`],
                  DERIVED: renewed,
              }
            : {
                  CERT: renewed,
                  KEY: renewed,
                  CREDENTIALS: [nodePaths.bootstrapKubeconfig],
                  DERIVED: nodePaths.kubeletKubeconfig,
              }),
        ...(address && {
            ADDRESS: address,
            FAMILIES: addressFamilies(settings),
        }),
    };
    const certificate = token === undefined ? leafFiles(settings, pki, leafNames.node(machine.name)) : [];
    return {
        certificate,
        files: [...certificate, ...ownKubeletFiles(settings, machine, token)],
        variables,
        steps: when<Step>(address, "resolve_address"),
    };
}
