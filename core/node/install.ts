import { when } from "../data";
import type { NodeRole } from "../arguments";
import type { Settings } from "../settings/types";
import { minorOf } from "../releases/versions";
import { downloads, pinnedSums } from "./downloads";
import { type NodeFile, optional, privateFile, publicFile } from "./files";
import type { Part } from "./part";

const aptKey = "/etc/apt/keyrings/cluster-bootstrap.asc";
const rpmKey = "/etc/pki/rpm-gpg/cluster-bootstrap.asc";

interface Repository extends NonNullable<Settings["install"]["repository"]> {
    keyUrl?: string;
}

/** With every character escaped that sources.list, a repo file or curl's configuration could read as syntax. */
function plainUrl(text: string): string {
    return new URL(text).href.replace(/[$"'\\#]/g, (character) => `%${character.charCodeAt(0).toString(16)}`);
}

export function mirrorPrefix({ install }: Settings): string {
    return install.mirror ? plainUrl(install.mirror).replace(/\/?$/, "/") : "https://";
}

function repository(settings: Settings): Repository | undefined {
    const { install, runtime } = settings;
    if (install.repository) return { ...install.repository, url: plainUrl(install.repository.url) };
    if (runtime.cri !== "crio") return undefined;
    const stream = `isv:/cri-o:/stable:/v${minorOf(settings.kubernetesVersion)}`;
    const [format, key] = install.runtime === "apt" ? ["deb", "Release.key"] : ["rpm", "repodata/repomd.xml.key"];
    const url = `${mirrorPrefix(settings)}download.opensuse.org/repositories/${stream}/${format}/`;
    return { url, keyUrl: url + key };
}

function aptFiles({ url, keyUrl, signingKey, suite = "/", components }: Repository): NodeFile[] {
    const signed = when(keyUrl ?? signingKey, `[signed-by=${aptKey}]`);
    const line = ["deb", ...signed, url, suite, ...(suite.endsWith("/") ? [] : (components ?? ["main"]))];
    return [
        privateFile("/etc/apt/sources.list.d/cluster-bootstrap.list", line.join(" ")),
        ...when(signingKey, publicFile(aptKey, `${signingKey}`)),
    ];
}

/** dnf fills these in, and most repositories' addresses have them. Any other `$` stays text. */
function withDnfVariables(url: string): string {
    return url.replace(/%24(?=(releasever(_major|_minor)?|basearch|arch)\b[^@]*$)/g, "$$");
}

function dnfFiles({ url, keyUrl, signingKey }: Repository): NodeFile[] {
    const key = signingKey ? `file://${rpmKey}` : keyUrl;
    const lines = [
        "[cluster-bootstrap]",
        "name=cluster-bootstrap",
        `baseurl=${withDnfVariables(url)}`,
        "gpgcheck=1",
        ...when(key, `gpgkey=${key}`),
    ];
    return [
        privateFile("/etc/yum.repos.d/cluster-bootstrap.repo", lines.join("\n")),
        ...when(signingKey, publicFile(rpmKey, `${signingKey}`)),
    ];
}

function packages({ runtime }: Settings): string[] {
    // CRI-O's own package brings runc and crun.
    const runtimes = runtime.enabled.filter((name) => name !== "youki");
    return [...(runtime.cri === "crio" ? ["cri-o"] : ["containerd", ...runtimes]), "containernetworking-plugins"];
}

export function installPart(settings: Settings, role: NodeRole): Part {
    const { install, runtime } = settings;
    const manager = install.runtime === "apt" || install.runtime === "dnf" ? install.runtime : undefined;
    const source = manager && repository(settings);
    const lines = downloads(settings, role).map((download) => {
        const pinned = pinnedSums(settings, download);
        const sums = pinned.length > 0 ? `=${pinned.join(",")}` : download.sums;
        return [download.file, download.folder ?? "-", download.members ?? "-", download.url, sums].join(" ");
    });
    const mayBeDebians = runtime.cri === "containerd" && (manager === "apt" || install.runtime === "image");
    const tools = when(role === "controller", "kubectl", "openssl");
    return {
        files: (source ? (manager === "apt" ? aptFiles : dnfFiles)(source) : []).map(optional),
        variables: {
            BIN: settings.paths.binaries,
            MIRROR: mirrorPrefix(settings),
            DOWNLOADS: lines.join("\n"),
            PACKAGE_MANAGER: manager ?? "",
            PACKAGES: manager ? packages(settings).join(" ") : "",
            KEY_URL: source?.keyUrl ?? "",
            PROGRAMS: ["kubelet", runtime.cri, ...runtime.enabled, ...tools].join(" "),
        },
        modules: [
            ...when(manager, "packages.sh" as const),
            ...when(lines.length, "downloads.sh" as const),
            ...when(mayBeDebians, "with-cni-folder.sh" as const),
            ...when(runtime.cri === "crio", "with-crio.sh" as const),
        ],
    };
}
