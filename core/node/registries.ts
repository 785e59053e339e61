// What a runtime needs to reach registries: their mirrors, CAs and passwords.
import { when } from "../data";
import { masked } from "../settings/mask";
import type { Settings } from "../settings/types";
import { toToml } from "../toml";
import { type NodeFile, optional, privateFile, publicFile } from "./files";

type Runtime = Settings["runtime"];
export type Registry = Runtime["registries"][string];

export const mirrorFolder = "/etc/containerd/certs.d";
const crioAuthFile = "/etc/crio/auth.json";

export const dockerHub = "docker.io";
const dockerHubServer = "registry-1.docker.io";

/** The host that answers for a registry's name. */
export const serverOf = (registry: string) => (registry === dockerHub ? dockerHubServer : registry);

/** As the runtime spells it. containerd keeps a URL's capitals and default port, and CRI-O is given neither. */
export function mirrorHost({ cri }: Runtime, url: string): string {
    const host = cri === "crio" ? new URL(url).host : (url.split("/")[2] ?? "");
    return host === dockerHubServer ? dockerHub : host;
}

export function registryAt({ registries }: Runtime, host: string): Registry {
    return (Object.hasOwn(registries, host) && registries[host]) || {};
}

/** `user:password` in base64, as HTTP's basic authentication has it. */
export function basicCredential({ username, password }: Registry): string | undefined {
    if (username === undefined || password === undefined) return undefined;
    return password === masked ? masked : Buffer.from(`${username}:${password}`).toString("base64");
}

const withPasswords = ({ registries }: Runtime) => Object.entries(registries).filter(([, it]) => basicCredential(it));

/** Not ca.crt, which the machine's owner may have put there. Both runtimes read every .crt in the folder. */
const caPath = (folder: string, host: string) => `${folder}/${host}/kubernetes.crt`;

function caFiles({ registries }: Runtime, folder: string): NodeFile[] {
    return Object.entries(registries).flatMap(([host, { caCert }]) =>
        when(caCert, optional(publicFile(caPath(folder, host), `${caCert}`))),
    );
}

/**
 * For the CRI plugin's `registry` table. Upstream calls `configs` deprecated, but nothing else gives a password to
 * mirrors and to the pause image, which containerd pulls without the kubelet. 1.6 to 2.3 all read it.
 */
export function containerdPasswords(runtime: Runtime) {
    const configs = withPasswords(runtime).map(([host, { username, password }]) => [
        serverOf(host),
        { auth: { username, password } },
    ]);
    return configs.length > 0 ? { configs: Object.fromEntries(configs) } : {};
}

/** containerd reads these at every pull. Beside a hosts.toml it trusts only the CAs that the file names. */
export function containerdRegistryFiles({ runtime }: Settings): NodeFile[] {
    const trust = (host: string) => (registryAt(runtime, host).caCert ? { ca: caPath(mirrorFolder, host) } : {});
    const mirrors = Object.entries(runtime.registryMirrors).map(([registry, urls]) => {
        // containerd adds /v2 to a mirror's URL unless told that the URL has its own.
        const entry = (url: string) => ({
            capabilities: ["pull", "resolve"],
            ...(/\/v2\/./.test(new URL(url).pathname) && { override_path: true }),
            ...trust(mirrorHost(runtime, url)),
        });
        const hosts = { ...trust(registry), host: Object.fromEntries(urls.map((url) => [url, entry(url)])) };
        return optional(privateFile(`${mirrorFolder}/${registry}/hosts.toml`, toToml(hosts)));
    });
    return [...mirrors, ...caFiles(runtime, mirrorFolder)];
}

/** For CRI-O's `image` table. */
export function crioPasswords(runtime: Runtime) {
    if (withPasswords(runtime).length === 0) return {};
    return { global_auth_file: crioAuthFile, pause_image_auth_file: crioAuthFile };
}

/** CRI-O reads these at every pull. */
export function crioRegistryFiles({ runtime }: Settings): NodeFile[] {
    const auths = withPasswords(runtime).map(([host, registry]) => [host, { auth: basicCredential(registry) }]);
    const text = JSON.stringify({ auths: Object.fromEntries(auths) }, undefined, 2);
    return [
        ...when(auths.length, optional(privateFile(crioAuthFile, text))),
        ...caFiles(runtime, "/etc/containers/certs.d"),
    ];
}
