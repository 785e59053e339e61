// A machine's disk: shared read-only layers, and what is its own.
import { randomBytes } from "node:crypto";
import { mkdirSync, symlinkSync } from "node:fs";
import { release } from "node:os";
import path from "node:path";
import { tool } from "../../support/tools";
import { cached, debianPath, linkFiles, machinePath, place, stamp, writeFiles } from "./cache";
import { bridgePlugin, type Families, machineAddresses, machineLinks, networks } from "./network";
import { run } from "./process";

/** These would act on the host's hardware or kernel, or on a schedule of their own. */
const maskedUnits = [
    ...["console-getty", "getty-static", "systemd-binfmt", "systemd-pstore", "systemd-remount-fs", "e2scrub_reap"].map(
        (name) => `${name}.service`,
    ),
    ...["dev-hugepages", "sys-fs-fuse-connections", "sys-kernel-config", "sys-kernel-debug", "sys-kernel-tracing"].map(
        (name) => `${name}.mount`,
    ),
    ...["apt-daily", "apt-daily-upgrade", "dpkg-db-backup", "e2scrub_all", "fstrim"].map((name) => `${name}.timer`),
    "proc-sys-fs-binfmt_misc.automount",
    "getty.target",
];

/** A node cannot load modules, so to it the ones that the host's kernel must have are built in. */
const builtInModules = ["overlay", "bridge", "br_netfilter", "nf_conntrack", "nf_tables", "vxlan"];

/** What every machine of a lab is, unless it says otherwise. */
export interface System {
    families: Families;
    kubernetes: string;
    /** Default: 12. */
    debian?: string;
    /** One of upstream's releases. Default: Debian 12's. */
    containerd?: string;
}

/** containerd, runc, crun, the CNI plugins, the kubelet and kubectl, as a machine image would supply them. */
function suppliedPrograms({ kubernetes, containerd }: System): Promise<string> {
    const daemon = ["containerd", "containerd-shim-runc-v2", "ctr"];
    const packaged = [...daemon, "runc", "crun"].map((name) => `usr/bin/${name}`);
    const files = {
        ...Object.fromEntries(
            [...packaged, "usr/lib/x86_64-linux-gnu/libyajl.so.2"].map((file) => [file, machinePath("programs", file)]),
        ),
        ...(containerd && Object.fromEntries(daemon.map((name) => [`usr/bin/${name}`, tool(name, containerd)]))),
        "opt/cni/bin": machinePath("programs/usr/lib/cni"),
        "usr/local/bin/kubelet": tool("kubelet", kubernetes),
        "usr/local/bin/kubectl": tool("kubectl", kubernetes),
    };
    return cached("programs", __filename, Object.values(files).map(stamp), (folder) => linkFiles(folder, files));
}

/** Top first. */
export async function diskLayers(system: System, bare = false): Promise<string[]> {
    return [...(bare ? [] : [await suppliedPrograms(system)]), debianPath(system.debian, "root")];
}

export async function formatDisk(
    disk: string,
    hostname: string,
    index: number,
    { families, debian }: System,
): Promise<void> {
    for (const part of ["root", "work"]) mkdirSync(path.join(disk, part), { recursive: true });
    await run(["cp", "-a", debianPath(debian, "root/var"), disk]);
    const upper = path.join(disk, "upper");
    const modules = `usr/lib/modules/${release()}`;
    writeFiles(disk, { network: machineLinks(index, families) });
    writeFiles(upper, {
        "etc/hostname": `${hostname}\n`,
        "etc/hosts": `127.0.0.1 localhost\n${machineAddresses(index, families)
            .map((address) => `${address} ${hostname}\n`)
            .join("")}`,
        "etc/machine-id": `${randomBytes(16).toString("hex")}\n`,
        "etc/resolv.conf": `nameserver ${networks[families[0]].hubAddress}\n`,
        "etc/apt/sources.list": "",
        "etc/cni/net.d/10-bridge.conflist": JSON.stringify(bridgePlugin(index, families)),
        "etc/systemd/journald.conf.d/lab.conf": "[Journal]\nReadKMsg=no\nAudit=\n",
        "etc/ssh/sshd_not_to_be_run": "",
        [`${modules}/modules.builtin`]: builtInModules.map((name) => `kernel/${name}.ko\n`).join(""),
        [`${modules}/modules.builtin.modinfo`]: "",
        [`${modules}/modules.order`]: "",
    });
    for (const unit of maskedUnits) symlinkSync("/dev/null", place(upper, `etc/systemd/system/${unit}`));
}
