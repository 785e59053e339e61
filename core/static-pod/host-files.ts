// The user's files and CAs, as pods read them.
import { X509Certificate } from "node:crypto";
import type { NodeRole } from "../arguments";
import { shortDigest } from "../digest";
import { nodePaths } from "../layout";
import type { Settings } from "../settings/types";
import { isWithin, type Mount } from "./mounts";
import type { Program } from "./pod";

export type HostFile = Settings["host"]["files"][string] & { path: string };

export const controlPlanePods = ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"];
export const trustedCasFolder = `${nodePaths.config}/trusted-cas`;

/** Those of a role's machines, by path. */
export function hostFilesOf({ host }: Settings, role: NodeRole): HostFile[] {
    return Object.entries(host.files)
        .flatMap(([path, file]) => (file.roles.includes(role) ? [{ ...file, path }] : []))
        .sort((a, b) => (a.path < b.path ? -1 : 1));
}

function certificatesIn(text: string): string[] {
    return (text.match(/-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g) ?? []).flatMap((block) => {
        try {
            return [new X509Certificate(block.replace(/\s*\n\s*/g, "\n")).toString()];
        } catch {
            // It is a stand-in, or the checks have said so.
            return [];
        }
    });
}

/** By path. Debian's trust store takes one certificate a file. */
export function trustedCaFiles({ host }: Settings): Record<string, string> {
    const files = Object.entries(host.trustedCas).flatMap(([name, text]) =>
        certificatesIn(text).map((pem): [string, string] => [
            `${trustedCasFolder}/${name}-${shortDigest(pem)}.crt`,
            pem,
        ]),
    );
    return Object.fromEntries(files.sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** Some flags take several paths, as in `--tls-sni-cert-key=a.crt,a.key:example.com`. */
export function flagNames({ flags }: Pick<Program, "flags">, path: string): boolean {
    return [...flags.values()].flat().some((value) => value === path || value.split(/[,:]/).includes(path));
}

export function isMounted({ mounts }: Program, path: string): boolean {
    return mounts.some((mount) => mount.at === undefined && isWithin(path, mount.path));
}

/**
 * Gives a program the files that its flags name or that restart it, and the CAs if it dials out. A single file can be
 * mounted here, since the pod is replaced whenever the file is.
 */
export function withHostFiles(settings: Settings, program: Program): Program {
    const read = hostFilesOf(settings, "controller")
        .filter(({ path, restart }) => restart.includes(program.name) || flagNames(program, path))
        .map(({ path }) => path);
    const mounts = read
        .filter((path) => !isMounted(program, path))
        .map((path, index): Mount => ({ name: `host-file-${index + 1}`, path, type: "File" }));
    const { SSL_CERT_DIR: folders } = program.environment;
    const trusts = folders !== undefined && Object.keys(settings.host.trustedCas).length > 0;
    return {
        ...program,
        environment: { ...program.environment, ...(trusts && { SSL_CERT_DIR: `${folders}:${trustedCasFolder}` }) },
        mounts: [...program.mounts, ...mounts],
        files: [...program.files, ...read, ...(trusts ? Object.keys(trustedCaFiles(settings)) : [])],
    };
}
