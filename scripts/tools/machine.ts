// The disk that the lab's machines boot from: a small Debian, and the packages that some of them get on top.
import { mkdirSync, readdirSync } from "node:fs";
import path from "node:path";
import { debianArchive } from "./debian";
import { run } from "./run";

const system = [
    ...["systemd", "dbus", "procps", "kmod", "sudo", "openssh-server"],
    ...["iproute2", "iptables", "nftables", "conntrack", "netbase"],
    ...["curl", "ca-certificates", "openssl", "age"],
];
const programs = ["containerd", "runc", "crun", "containernetworking-plugins", "busybox-static", "haproxy"];

const download = (group: string, packages: string[]) =>
    `--customize-hook=cd "$1/.." && mkdir -p "packages/${group}/partial" && APT_CONFIG=$MMDEBSTRAP_APT_CONFIG ` +
    `apt-get install -qq --download-only -o "Dir::Cache::archives=$PWD/packages/${group}" ${packages.join(" ")}`;

/** Fills `folder` with `root/`, with `packages/<group>/*.deb`, and with `programs/`, that group unpacked. */
export function buildMachine(folder: string, suite: string): void {
    if (process.getuid?.() !== 0) throw new Error("only the lab uses it, and that needs root");
    mkdirSync(folder, { recursive: true });
    run("mmdebstrap", [
        "--mode=root",
        "--variant=apt",
        `--include=${system.join(",")}`,
        "--dpkgopt=force-unsafe-io",
        ...["doc", "man", "info", "locale"].map((part) => `--dpkgopt=path-exclude=/usr/share/${part}/*`),
        download("programs", programs),
        download("cloud-init", ["cloud-init"]),
        ...[suite, path.join(folder, "root"), debianArchive()],
    ]);
    const packages = path.join(folder, "packages/programs");
    for (const file of readdirSync(packages).filter((name) => name.endsWith(".deb"))) {
        run("dpkg", ["-x", path.join(packages, file), path.join(folder, "programs")]);
    }
}
