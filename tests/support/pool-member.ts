// A pool's member, for a real control plane that has no kubelet. The machine is a set of namespaces with a /run of its own.
// A pod runs the Job's command in an empty root with the Job's mounts, as it would in the pause image. bash and nsenter
// are real; systemd-run and systemctl are stand-ins, and so is the kubelet's log server.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import https from "node:https";
import { shellQuote } from "../../core/shell";
import { type ControlPlane, eventually, run } from "./control-plane";
import { scratchFolder, writeFiles } from "./folders";
import { tool } from "./tools";

const systemd = {
    "systemd-run": `#!/bin/bash
while [[ $1 == --* ]]; do [[ $1 != --unit=* ]] || unit=\${1#*=}; shift; done
setsid env -i PATH=/usr/bin:/bin flock "/run/lock/$unit" "$@" </dev/null &>/dev/null &
sleep 0.3
`,
    systemctl: `#!/bin/bash
flock -n "/run/lock/\${!#}" echo inactive || echo active
`,
};
const patch = (type: string) => ({ method: "PATCH", headers: { "content-type": `application/${type}+json` } });
const pods = "/api/v1/namespaces/kube-system/pods";

export class PoolMember {
    private readonly logs = new Map<string, string>();
    private readonly taken = new Set<string>();
    private readonly server;
    private readonly init;
    /** Off, it is a kubelet that the API cannot reach. */
    servesLogs = true;

    private constructor(
        private readonly plane: ControlPlane,
        readonly name: string,
    ) {
        const folder = scratchFolder();
        writeFiles(folder, systemd);
        const boot = `mount -t tmpfs none /run && mkdir /run/lock && mount -t tmpfs none /usr/local/sbin &&
            install ${shellQuote(folder)}/* /usr/local/sbin && echo up && while read -r _; do :; done`;
        const namespaces = ["--mount", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"];
        this.init = spawn(tool("unshare"), [...namespaces, "bash", "-c", boot], { stdio: ["pipe", "pipe", "inherit"] });
        this.server = https.createServer(plane.leaf("admin"), (request, response) => {
            const log = this.servesLogs ? this.logs.get(request.url?.split("/")[3] ?? "") : undefined;
            response.writeHead(log === undefined ? 500 : 200).end(log);
        });
    }

    static async join(plane: ControlPlane, name: string, pool: string, nodeInfo = {}): Promise<PoolMember> {
        const member = new PoolMember(plane, name);
        await Promise.all([once(member.init.stdout, "data"), once(member.server.listen(0, "127.0.0.1"), "listening")]);
        const status = {
            nodeInfo,
            addresses: [{ type: "InternalIP", address: "127.0.0.1" }],
            daemonEndpoints: { kubeletEndpoint: { Port: member.server.address().port } },
        };
        const labels = { "node-restriction.kubernetes.io/pool": pool };
        await plane.api("/api/v1/nodes", { metadata: { name, labels }, status });
        await member.setReady(true);
        return member;
    }

    setReady(ready: boolean) {
        const conditions = [{ type: "Ready", status: ready ? "True" : "False", lastHeartbeatTime: new Date() }];
        return this.plane.api(`/api/v1/nodes/${this.name}/status`, { status: { conditions } }, patch("merge-patch"));
    }

    private get enter(): string[] {
        return [`--mount=/proc/${this.init.pid}/ns/mnt`, `--pid=/proc/${this.init.pid}/ns/pid_for_children`];
    }

    /** Runs a line of bash on the machine. */
    run(line: string): Promise<string> {
        return run(tool("nsenter"), [...this.enter, "bash", "-c", line]);
    }

    /** The next pod that is bound to this Node. */
    async nextPod() {
        const pod = await eventually("a pod", async () => {
            const { items } = await this.plane.api(`${pods}?fieldSelector=spec.nodeName=${this.name}`);
            return items.find(({ metadata }) => !this.taken.has(metadata.name));
        });
        this.taken.add(pod.metadata.name);
        return pod;
    }

    private async mountsOf({ spec }, root: string): Promise<string[]> {
        const lines = [];
        for (const { name, mountPath } of spec.containers[0].volumeMounts) {
            const { hostPath, secret } = spec.volumes.find((volume) => volume.name === name);
            fs.mkdirSync(root + mountPath);
            if (hostPath) lines.push(`mount --bind -o ro ${hostPath.path} .${mountPath}`);
            if (!secret) continue;
            const path = `/api/v1/namespaces/kube-system/secrets/${secret.secretName}`;
            const { data } = await eventually("the Secret", () => this.plane.api(path));
            for (const key of Object.keys(data)) writeFiles(root + mountPath, { [key]: atob(data[key]) });
        }
        return lines;
    }

    /** Starts the next pod, and reports its end as a kubelet would. */
    async startPod() {
        const pod = await this.nextPod();
        const { name } = pod.metadata;
        const [{ name: container, command, image, terminationMessagePath }] = pod.spec.containers;
        const root = scratchFolder();
        writeFiles(root, { [terminationMessagePath]: "", "dev/null": "", "proc/.keep": "" });
        fs.symlinkSync("/proc/self/fd", `${root}/dev/fd`);
        const start = [
            `cd ${shellQuote(root)}`,
            ...(await this.mountsOf(pod, root)),
            "mount --bind /dev/null dev/null",
            "mount -t proc proc proc",
            `exec env -i PATH=/usr/local/sbin:/usr/sbin:/usr/bin chroot . ${command.join(" ")} 2>&1`,
        ];
        const words = [...this.enter, tool("unshare"), "--mount", "bash", "-ec", start.join("\n")];
        const child = spawn(tool("nsenter"), words, { detached: true, stdio: ["ignore", "pipe", "inherit"] });
        this.logs.set(name, "");
        child.stdout.on("data", (text) => this.logs.set(name, `${this.logs.get(name)}${text}`));
        const closed = once(child, "close");
        // The pod may have been deleted.
        const report = (phase: string, state: object) => {
            const containerStatuses = [{ name: container, image, imageID: "", ready: false, restartCount: 0, state }];
            const options = { ...this.plane.leaf("break-glass"), ...patch("merge-patch") };
            const body = { status: { phase, containerStatuses } };
            return this.plane.request(`${pods}/${name}/status`, { ...options, body }).then(({ status, text }) => {
                assert.ok(status === 200 || status === 404, text);
            });
        };
        await report("Running", { running: {} });
        const ended = closed.then(([code]) => {
            const written = fs.readFileSync(root + terminationMessagePath, "utf8");
            const message = (written || (code === 0 ? "" : (this.logs.get(name) ?? ""))).slice(-4096);
            const terminated = { exitCode: code ?? 137, message, finishedAt: new Date() };
            return report(code === 0 ? "Succeeded" : "Failed", { terminated });
        });
        return { pod, ended, kill: () => process.kill(-child.pid, "SIGKILL") };
    }

    powerOff(): void {
        this.init.kill("SIGKILL");
        this.server.close();
        this.server.closeAllConnections();
    }
}
