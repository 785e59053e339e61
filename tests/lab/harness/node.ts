import { existsSync, readFileSync, rmSync } from "node:fs";
import path from "node:path";
import { tool } from "../../support/tools";
import { diskLayers, formatDisk, type System } from "./disk";
import { type Image, seedImages } from "./images";
import { cable, machineAddresses, plugIn } from "./network";
import { attempt, type Outcome, run, type RunOptions, shellScript, succeeded, until } from "./process";
import type { Sandbox } from "./sandbox";

export interface NodeOptions {
    /** Default: the machine's name in the lab. */
    hostname?: string;
    /** The kubelet and kubectl on its disk. Default: the lab's version. */
    kubernetes?: string;
    /** Plain Debian: no runtime, no kubelet, no CNI plugins. */
    bare?: boolean;
}

/** A machine with systemd as its init. A command is a list of words, or a line for bash with `-euo pipefail`. */
export class LabNode {
    readonly address: string;
    private readonly disk: string;
    private readonly loaded = new Map<string, Image>();

    constructor(
        readonly name: string,
        private readonly index: number,
        private readonly options: NodeOptions & System,
        private readonly sandbox: Sandbox,
        private readonly wantedImages: () => Image[],
    ) {
        this.address = machineAddresses(index, options.families)[0];
        this.disk = path.join(sandbox.folder, name, "disk");
    }

    private get pidFile(): string {
        return path.join(this.sandbox.folder, this.name, "pid");
    }

    get isOn(): boolean {
        return existsSync(this.pidFile);
    }

    attempt(command: string | string[], options?: RunOptions): Promise<Outcome> {
        return attempt(this.sandbox.inside(this.name, command), options);
    }

    /** Gives the trimmed output, and throws if the command fails. */
    async run(command: string | string[], options?: RunOptions): Promise<string> {
        return succeeded(`${this.name}: ${[command].flat().join(" ")}`, await this.attempt(command, options));
    }

    /** Replaces a file atomically. */
    async write(file: string, content: string | Buffer, mode = "600"): Promise<void> {
        const script = 'install -D -m "$2" /dev/stdin "$1.new" && mv "$1.new" "$1"';
        await this.run(["bash", "-c", `cat | ${script}`, "-", file, mode], { input: content });
    }

    async read(file: string): Promise<Buffer> {
        return Buffer.from(await this.run(["base64", "-w0", file]), "base64");
    }

    /** Stands in for a registry: gives the node the images of the last `up`. `install` does it first. */
    async loadImages(): Promise<void> {
        const missing = this.wantedImages().filter(({ name }) => !this.loaded.has(name));
        if (missing.length === 0) return;
        const root = path.join(this.disk, "var/lib/containerd");
        if (!existsSync(root)) {
            await seedImages(root, missing);
        } else {
            for (const { archive } of missing) {
                await this.run("ctr -n k8s.io images import -", { input: readFileSync(archive) });
            }
        }
        for (const image of missing) this.loaded.set(image.name, image);
    }

    /** As `loadImages`, also where an earlier call has made a store that no runtime has open. */
    async preloadImages(): Promise<void> {
        const missing = this.wantedImages().filter(({ name }) => !this.loaded.has(name));
        if (missing.length === 0) return;
        if ((await this.attempt("systemctl is-active containerd")).status === 0) return this.loadImages();
        const root = path.join(this.disk, "var/lib/containerd");
        await run(["rm", "-rf", "--one-file-system", root]);
        await seedImages(root, [...this.loaded.values(), ...missing]);
        for (const image of missing) this.loaded.set(image.name, image);
    }

    /** Runs the text of an install.sh from standard input, as over SSH, and gives its outcome whatever it is. */
    async install(script: string, args: string[] = []): Promise<Outcome> {
        await this.loadImages();
        return this.attempt(["bash", "-s", "--", ...args], { input: script, timeoutSeconds: 900 });
    }

    /** Puts another kubelet and kubectl on the disk, as an update of the machine's image would. */
    async supplyKubernetes(version: string): Promise<void> {
        for (const name of ["kubelet", "kubectl"]) {
            await this.write(`/usr/local/bin/${name}`, readFileSync(tool(name, version)), "755");
        }
    }

    /** Starts sshd, and lets this public key in as root. Clients run in the hub. */
    async startSsh(publicKey: string): Promise<void> {
        await this.write("/root/.ssh/authorized_keys", publicKey);
        await this.run("rm -f /etc/ssh/sshd_not_to_be_run; systemctl start ssh");
    }

    /** Starts sshd with a host key of its own, which it gives, and lets this public key in as a new user who has sudo. */
    async startSshFor(user: string, publicKey: string): Promise<string> {
        const script = `useradd --create-home --shell /bin/bash --password '*' ${user}
            install -d -o ${user} -m 700 /home/${user}/.ssh
            cat >/home/${user}/.ssh/authorized_keys
            (umask 337 && echo '${user} ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/${user})
            rm /etc/ssh/ssh_host_* /etc/ssh/sshd_not_to_be_run
            ssh-keygen -q -t ed25519 -N '' -f /etc/ssh/ssh_host_ed25519_key
            # Until the first has run, only root may log in.
            systemctl start systemd-user-sessions ssh
            cut -d' ' -f1,2 /etc/ssh/ssh_host_ed25519_key.pub`;
        return this.run(script, { input: publicKey });
    }

    async powerOn(): Promise<void> {
        if (this.isOn) return;
        const { hostname = this.name, bare } = this.options;
        if (!existsSync(this.disk)) await formatDisk(this.disk, hostname, this.index, this.options);
        const layers = await diskLayers(this.options, bare);
        const namespaces = ["mount", "net", "pid", "uts", "ipc", "cgroup"];
        const pid = await this.sandbox.launch(this.name, namespaces, [
            shellScript("init"),
            this.disk,
            layers.join(":"),
        ]);
        await run(this.sandbox.inside("hub", [tool("ip"), "-batch", "-"]), { input: plugIn(this.index, pid) });
        const pace = { seconds: 60, everyMs: 100 };
        try {
            // Until then its root is still the host's.
            await until("systemd", () => readFileSync(`/proc/${pid}/comm`, "utf8") === "systemd\n", pace);
            await until("the boot", () => this.run("systemctl is-active basic.target"), pace);
        } catch (error) {
            const log = readFileSync(path.join(this.sandbox.folder, this.name, "init.log"), "utf8");
            throw new Error(`${this.name} did not boot: ${log}`, { cause: error });
        }
    }

    /** A power cut: nothing shuts down, and no peer is told. */
    async powerOff(): Promise<void> {
        if (!this.isOn) return;
        await run(this.sandbox.inside("hub", [tool("ip"), "link", "delete", cable(this.index)]));
        rmSync(this.pidFile);
        await run([shellScript("remove"), this.sandbox.folder, this.name]);
    }

    /** Boots the machine again from a new disk, with the same name and address. */
    async wipe(): Promise<void> {
        await this.powerOff();
        await run(["rm", "-rf", "--one-file-system", this.disk]);
        this.loaded.clear();
        await this.powerOn();
    }
}
