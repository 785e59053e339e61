// What a site without internet access serves for itself: downloads, packages and a proxy.
import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { hostPort } from "../../../core/topology";
import { tool } from "../../support/tools";
import { upstream } from "../../support/upstream";
import { cached, debianPath, linkFiles, machinePath, place, sha256, stamp, writeFiles } from "./cache";
import { keepalivedPackages } from "./keepalived";
import type { Lab } from "./lab";
import { hubAddress } from "./network";
import { run, until } from "./process";

/** For `install.versions`: the releases of Debian's builds, which the mirror serves. */
export const mirrorVersions = { containerd: "1.6.20", runc: "1.1.5", cniPlugins: "1.1.1" };

const publish = (file: string, sums: string) =>
    writeFileSync(sums, `${sha256(readFileSync(file))}  ${path.basename(file)}\n`);

/** The runtime's downloads, laid out and checksummed as their makers publish them. */
function runtimeDownloads(): Promise<string> {
    return cached("mirror", __filename, [], async (folder) => {
        const { containerd, runc, cniPlugins } = mirrorVersions;
        const release = (project: string, version: string, file: string) =>
            place(folder, `github.com/${project}/releases/download/v${version}/${file}`);
        const pack = (archive: string, from: string, names: string[]) =>
            run(["tar", "-I", "gzip -1", "-cf", archive, "-C", machinePath("programs", from), ...names]);

        const daemon = release("containerd/containerd", containerd, `containerd-${containerd}-linux-amd64.tar.gz`);
        await pack(daemon, "usr", ["bin/containerd", "bin/containerd-shim-runc-v2", "bin/ctr"]);
        publish(daemon, `${daemon}.sha256sum`);

        const binary = release("opencontainers/runc", runc, "runc.amd64");
        await linkFiles(folder, { [path.relative(folder, binary)]: machinePath("programs/usr/sbin/runc") });
        publish(binary, release("opencontainers/runc", runc, "runc.sha256sum"));

        const plugins = release(
            "containernetworking/plugins",
            cniPlugins,
            `cni-plugins-linux-amd64-v${cniPlugins}.tgz`,
        );
        await pack(plugins, "usr/lib/cni", ["."]);
        publish(plugins, `${plugins}.sha256`);
    });
}

async function listening(lab: Lab, address: string, port: number): Promise<void> {
    const connect = async () => (await lab.attemptInHub(`: </dev/tcp/${address}/${port}`)).status === 0;
    await until(`a server on ${address}:${port}`, connect, { seconds: 30, everyMs: 100 });
}

export interface Site {
    url: string;
    /** What it serves. Replace a file to change it: some are links. */
    folder: string;
}

export async function serveFolder(lab: Lab, folder: string, address: string, port: number): Promise<Site> {
    const busybox = machinePath("programs/bin/busybox");
    lab.serve(path.basename(folder), [busybox, "httpd", "-f", "-vv", "-p", hostPort(address, port), "-h", folder]);
    await listening(lab, address, port);
    return { url: `http://${hostPort(address, port)}`, folder };
}

/** For `install.mirror`, with these Kubernetes versions. */
export async function serveMirror(lab: Lab, kubernetes = [lab.kubernetes], address = hubAddress): Promise<Site> {
    const folder = path.join(lab.folder, "hub/mirror");
    await run(["cp", "-Rs", path.join(await runtimeDownloads(), "github.com"), place(folder, "github.com")]);
    for (const version of kubernetes) {
        for (const name of ["kubelet", "kubectl"]) {
            const file = `dl.k8s.io/release/v${version}/bin/linux/amd64/${name}`;
            symlinkSync(tool(name, version), place(folder, file));
            writeFiles(folder, { [`${file}.sha256`]: sha256(readFileSync(tool(name, version))) });
        }
    }
    return serveFolder(lab, folder, address, 8080);
}

/** Where upstream publishes each runtime, and the folder in its archive that holds `bin/`. */
const runtimeArchives = {
    containerd: (version: string) => ({
        url: `github.com/containerd/containerd/releases/download/v${version}/containerd-${version}-linux-amd64.tar.gz`,
        top: "",
    }),
    "cri-o": (version: string) => ({
        url: `storage.googleapis.com/cri-o/artifacts/cri-o.amd64.v${version}.tar.gz`,
        top: "cri-o/",
    }),
};

/** Adds one of upstream's releases to what `serveMirror` serves, and gives its whole version. */
export async function mirrorUpstream(
    mirror: Site,
    name: keyof typeof runtimeArchives,
    wanted: string,
): Promise<string> {
    const { version, folder: source } = upstream(name, wanted);
    const { url, top } = runtimeArchives[name](version);
    const programs = readdirSync(path.join(source, "bin")).map((file) => stamp(path.join(source, "bin", file)));
    const packed = await cached("download", __filename, programs, async (folder) => {
        const archive = place(folder, url);
        await run(["tar", "-I", "gzip -1", "-chf", archive, `--transform=s,^,${top},`, "-C", source, "bin"]);
        publish(archive, `${archive}.sha256sum`);
    });
    await run(["cp", "-RsT", packed, mirror.folder]);
    return version;
}

/** A flat, signed apt repository with Debian's containerd, runc, crun, CNI plugins, cloud-init, and for 12 keepalived and open-iscsi. */
export async function servePackages(lab: Lab, address = hubAddress): Promise<Site & { signingKey: string }> {
    const { debian = "12" } = lab.system;
    const built = await cached("packages", __filename, [stamp(debianPath(debian, ".complete"))], async (folder) => {
        const entries: string[] = [];
        const groups = ["programs", "cloud-init"].map((name) => debianPath(debian, "packages", name));
        if (debian === "12") groups.push(keepalivedPackages(), tool("iscsi-packages"));
        for (const group of groups) {
            for (const file of readdirSync(group).filter((name) => name.endsWith(".deb"))) {
                const [source, name] = [path.join(group, file), `site/${file.replace(/\d+%3a/, "")}`];
                // Two groups may need the same library.
                if (existsSync(path.join(folder, name))) continue;
                await linkFiles(folder, { [name]: source });
                const content = readFileSync(source);
                const control = await run(["dpkg-deb", "--field", source]);
                const where = `Filename: ./${path.basename(name)}\nSize: ${content.length}\nSHA256: ${sha256(content)}`;
                entries.push(`${control}\n${where}\n`);
            }
        }
        const index = entries.join("\n");
        const sums = `SHA256:\n ${sha256(index)} ${Buffer.byteLength(index)} Packages\n`;
        const gpg = (args: string[], input?: string) =>
            run([tool("gpg"), "--batch", "--armor", "--passphrase=", ...args], { input, env: { GNUPGHOME: folder } });
        try {
            await gpg(["--quick-generate-key", "lab", "ed25519", "sign", "never"]);
            writeFiles(folder, {
                "site/Packages": index,
                "site/InRelease": `${await gpg(["--clearsign"], `Date: ${new Date().toUTCString()}\n${sums}`)}\n`,
                "key.asc": `${await gpg(["--export"])}\n`,
            });
        } finally {
            await run([tool("gpgconf"), "--homedir", folder, "--kill", "gpg-agent"]);
        }
    });
    const site = await serveFolder(lab, path.join(built, "site"), address, 8081);
    return { ...site, signingKey: readFileSync(path.join(built, "key.asc"), "utf8") };
}

/** An HTTP proxy that asks for a password. `requests` lists what it was asked for. */
export async function serveProxy(lab: Lab): Promise<{ url: string; password: string; requests(): string[] }> {
    const [port, password] = [3128, "lab-proxy-password"];
    const config = place(lab.folder, "hub/tinyproxy.conf");
    writeFileSync(config, `Listen ${hubAddress}\nPort ${port}\nLogLevel Connect\nBasicAuth lab ${password}\n`);
    const log = lab.serve("proxy", [tool("tinyproxy"), "-d", "-c", config]);
    await listening(lab, hubAddress, port);
    return {
        url: `http://lab:${password}@${hubAddress}:${port}`,
        password,
        requests: () => readFileSync(log, "utf8").match(/(?<=Request \(file descriptor \d+\): )\S+ \S+/g) ?? [],
    };
}
