// Level 3: real programs on loopback, started from a controller's rendered static pods and files.
// Only paths, addresses and ports are mapped.
import assert from "node:assert/strict";
import { execFile, spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parse, stringify } from "yaml";
import { renderAssets } from "../../core/assets";
import { issueSecrets } from "../../core/pki/issue";
import type { ClusterDescription } from "../../core/settings";
import { resolveSettings } from "../../core/validate";
import { scratchFolder, writeFiles } from "./folders";
import { etcdVersions, kubernetesVersions, tool } from "./tools";
import { upstreamProgram } from "./upstream";

/** One controller, on releases that are installed. Its address is only ever advertised, never dialled. */
export const loopbackCluster: ClusterDescription = {
    clusterName: "test",
    apiServers: ["api.example.com"],
    kubernetesVersion: kubernetesVersions[0],
    cni: "none",
    etcd: { version: etcdVersions[0] },
    nodes: { "cp-1": { role: "controller", address: "192.0.2.11" }, "worker-1": { role: "worker" } },
};

/** The assets of `loopbackCluster` with top-level arguments replaced, from the builtin issuer. */
export async function clusterOf(changes: Partial<ClusterDescription> = {}, now = new Date()) {
    const settings = resolveSettings({ ...loopbackCluster, ...changes });
    const secrets = await issueSecrets(settings, now);
    return { settings, secrets, assets: renderAssets(settings, secrets) };
}

/** Retries until `attempt` neither throws nor gives a falsy value. */
export async function eventually<T>(what: string, attempt: () => Promise<T> | T, seconds = 120) {
    const deadline = Date.now() + seconds * 1000;
    for (let last: unknown; ; await sleep(200)) {
        try {
            const result = await attempt();
            if (result) return result;
        } catch (error) {
            if (error instanceof Exited) throw error;
            last = error;
        }
        if (Date.now() > deadline) throw new Error(`Timed out waiting for ${what}`, { cause: last });
    }
}

class Exited extends Error {}

const taken = new Set<number>();

/** From below the range of outgoing connections, so that none takes it before the server does. */
export async function freePort(): Promise<number> {
    for (;;) {
        const port = 20000 + Math.floor(Math.random() * 12000);
        const server = net.createServer().listen(port, "127.0.0.1");
        const free = await once(server, "listening").then(Boolean, () => false);
        await new Promise((resolve) => server.close(resolve));
        if (free && !taken.has(port) && taken.add(port)) return port;
    }
}

/** Gives standard output, or throws with standard error. */
export function run(program: string, args: string[], input = "", env: Record<string, string> = {}): Promise<string> {
    return new Promise((resolve, reject) => {
        const options = { env: { PATH: process.env.PATH, ...env }, maxBuffer: 2 ** 28, timeout: 180_000 };
        const child = execFile(program, args, options, (error, stdout, stderr) =>
            error ? reject(new Error(`${path.basename(program)} failed: ${stderr || error.message}`)) : resolve(stdout),
        );
        child.stdin?.on("error", () => {}).end(input);
    });
}

const running = new Set<ChildProcess>();
process.on("exit", () => running.forEach((child) => child.kill("SIGKILL")));
// A signal would otherwise end this process without that, and leave the servers running.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => process.exit(1));

export interface Credentials {
    cert?: string;
    key?: string;
    token?: string;
}

export interface RequestOptions extends Credentials {
    method?: string;
    body?: unknown;
    headers?: Record<string, string | string[]>;
}

function send(url: string, options: https.RequestOptions, body?: string) {
    return new Promise<{ status: number; text: string }>((resolve, reject) => {
        const client = url.startsWith("https:") ? https : http;
        const request = client.request(url, { agent: false, timeout: 30_000, ...options }, (response) => {
            let text = "";
            response.setEncoding("utf8").on("data", (chunk) => (text += chunk));
            response.on("error", reject).on("end", () => resolve({ status: response.statusCode ?? 0, text }));
        });
        request.on("timeout", () => request.destroy(new Error("timed out"))).on("error", reject);
        request.end(body);
    });
}

export const allPrograms = ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"];

export class ControlPlane {
    /** Stands for the controller's root folder. */
    readonly root = scratchFolder();
    private readonly children = new Map<string, ChildProcess>();
    private readonly ports = new Map<number, number>();
    private spare: number[] = [];
    private kubeconfigs = 0;
    private controller = "";
    assets: Record<string, string> = {};

    /** Lays a controller's files out, as its script would. Call it again with newer assets, then restart. */
    async install(assets: Record<string, string>): Promise<this> {
        while (this.spare.length < 8) this.spare.push(await freePort());
        this.assets = assets;
        const manifest = Object.keys(assets).find((name) => /^static-manifests\/.*\/kube-apiserver.yaml$/.test(name));
        this.controller = manifest?.split("/")[1] ?? assert.fail("The assets hold no API server.");
        const pki = path.dirname(this.flag("kube-apiserver", "tls-cert-file"));
        for (const [name, content] of Object.entries(assets)) {
            const file = path.basename(name);
            if (name.startsWith("tls/")) writeFiles(this.path(pki), { [name.slice("tls/".length)]: content });
            if (!name.startsWith(`config/${this.controller}/`)) continue;
            const mapped = file.endsWith(".conf") ? this.mapKubeconfig(content) : content;
            writeFiles(this.path("/etc/kubernetes"), { [file]: mapped });
        }
        return this;
    }

    path(nodePath: string): string {
        return path.join(this.root, nodePath);
    }

    /** The loopback port that stands for a rendered one. A port from `freePort` stands for itself. */
    port(rendered: number): number {
        if (taken.has(rendered)) return rendered;
        if (!this.ports.has(rendered)) this.ports.set(rendered, this.spare.pop() ?? assert.fail("Out of ports."));
        return this.ports.get(rendered)!;
    }

    get server(): string {
        return `https://127.0.0.1:${this.port(Number(this.flag("kube-apiserver", "secure-port")))}`;
    }

    private pod(name: string) {
        return parse(this.assets[`static-manifests/${this.controller}/${name}.yaml`] ?? assert.fail(`No pod ${name}.`));
    }

    /** A flag's rendered value. */
    flag(name: string, flag: string): string {
        const found = this.pod(name).spec.containers[0].command.find((arg: string) => arg.startsWith(`--${flag}=`));
        return found?.slice(flag.length + 3) ?? "";
    }

    private mapKubeconfig(text: string): string {
        return text.replace(/(server: ).*/g, `$1${this.server}`).replace(/: \//g, `: ${this.root}/`);
    }

    private mapFlag(name: string, value: string, mounted: string[]): string {
        if (/^(.*-urls|initial-cluster|etcd-servers)$/.test(name)) {
            const local = (url: string) => url.replace(/\/\/.*:(\d+)$/, (_, port) => `//127.0.0.1:${this.port(+port)}`);
            return [...new Set(value.split(",").map(local))].join(",");
        }
        if (name === "secure-port") return String(this.port(Number(value)));
        if (name === "bind-address") return "127.0.0.1";
        if (!value.startsWith("/") || name === "etcd-prefix") return value;
        assert.ok(
            mounted.some((folder) => `${value}/`.startsWith(`${folder}/`)),
            `--${name} names ${value}, which the pod does not mount`,
        );
        return this.path(value);
    }

    /** Starts one pod's program, of the release that its image names, without waiting. */
    launch(name: string): ChildProcess {
        const { containers, volumes } = this.pod(name).spec;
        const { command, image, env = [], volumeMounts } = containers[0];
        for (const { hostPath } of volumes) {
            if (hostPath.type === "DirectoryOrCreate")
                fs.mkdirSync(this.path(hostPath.path), { recursive: true, mode: 0o700 });
        }
        const mounted = volumeMounts.map((mount: { mountPath: string }) => mount.mountPath);
        const nodeIp = this.flag(name, "bind-address") === "::" ? "2001:db8::1" : "192.0.2.1";
        const expand = (text = nodeIp) =>
            text.replace(/\$\$|\$\(NODE_IP\)/g, (found) => (found === "$$" ? "$" : nodeIp));
        const args: string[] = command.slice(1).map((arg: string) => {
            const [, flag = "", value = ""] =
                /^--([^=]+)=(.*)$/s.exec(expand(arg)) ?? assert.fail(`Not a flag: ${arg}`);
            return `--${flag}=${this.mapFlag(flag, value, mounted)}`;
        });
        // It would otherwise advertise the loopback address that it is bound to here, which it refuses.
        if (name === "kube-apiserver" && !this.flag(name, "advertise-address")) {
            args.push(`--advertise-address=${nodeIp}`);
        }
        // It creates this folder, whose default is under /usr.
        if (name === "kube-controller-manager") args.push(`--flex-volume-plugin-dir=${this.path("volume-plugins")}`);
        const log = fs.openSync(this.path(`${name}.log`), "a");
        const [, release, minor] = /:v?((\d+\.\d+)[.\d]*)[^:]*$/.exec(image) ?? [];
        const child = spawn((release && upstreamProgram(command[0], release)) || tool(command[0], minor), args, {
            env: Object.fromEntries(
                env.map((item: { name: string; value: string }) => [item.name, expand(item.value)]),
            ),
            stdio: ["ignore", log, log],
        });
        fs.closeSync(log);
        running.add(child.on("exit", () => running.delete(child)));
        this.children.set(name, child);
        return child;
    }

    log(name: string): string {
        return fs.readFileSync(this.path(`${name}.log`), "utf8");
    }

    /** Runs one of a pod's probes as the kubelet would. */
    async probe(name: string, kind: "startupProbe" | "livenessProbe" | "readinessProbe"): Promise<boolean> {
        const child = this.children.get(name);
        if (!child || !running.has(child)) throw new Exited(`${name} has exited:\n${this.log(name).slice(-3000)}`);
        const [container] = this.pod(name).spec.containers;
        // kubeadm's pods leave some probes out, and name their one port.
        const { httpGet, tcpSocket } = container[kind] ?? container.livenessProbe;
        const port = this.port(container.ports?.[0].containerPort ?? (httpGet ?? tcpSocket).port);
        if (tcpSocket) {
            const socket = net.connect(port, "127.0.0.1");
            return once(socket, "connect")
                .then(Boolean, () => false)
                .finally(() => socket.destroy());
        }
        const url = `${httpGet.scheme.toLowerCase()}://127.0.0.1:${port}${httpGet.path}`;
        return send(url, { rejectUnauthorized: false }).then(
            ({ status }) => status === 200,
            () => false,
        );
    }

    /** Starts programs, and waits until all of their probes pass. */
    async start(...names: string[]): Promise<void> {
        try {
            // On a busy machine the controller manager gives up on a starting API server, and no kubelet restarts it.
            const clients = names.filter((name) => allPrograms.indexOf(name) > 1);
            for (const group of [names.filter((name) => !clients.includes(name)), clients]) {
                group.forEach((name) => this.launch(name));
                for (const name of group) await this.ready(name);
            }
        } catch (error) {
            await this.stop();
            throw error;
        }
    }

    async ready(name: string): Promise<void> {
        for (const kind of ["startupProbe", "readinessProbe", "livenessProbe"] as const) {
            await eventually(`the ${kind} of ${name}`, () => this.probe(name, kind));
        }
    }

    /** Asks a program to stop, as the kubelet does, and gives its exit code. */
    async terminate(name: string): Promise<number | null> {
        const child = this.children.get(name) ?? assert.fail(`${name} was not started.`);
        child.kill("SIGTERM");
        return (await once(child, "exit"))[0];
    }

    /** Kills the named programs, or all. */
    async stop(...names: string[]): Promise<void> {
        const children = [...this.children].filter(([name]) => names.length === 0 || names.includes(name));
        await Promise.all(
            children.map(([, child]) => running.has(child) && child.kill("SIGKILL") && once(child, "exit")),
        );
    }

    /** The path of a copy of a kubeconfig (an asset's path, or text) that dials loopback and verifies the same name. */
    kubeconfig(source = "auth/kubeconfig"): string {
        const config = parse(this.assets[source] ?? source);
        for (const { cluster } of config.clusters) {
            cluster["tls-server-name"] = new URL(cluster.server).hostname.replace(/^\[|\]$/g, "");
            cluster.server = this.server;
        }
        const name = `kubeconfig-${++this.kubeconfigs}`;
        writeFiles(this.root, { [name]: stringify(config) });
        return this.path(name);
    }

    /** Runs kubectl, by default as the break-glass identity, which needs no binding. */
    kubectl(args: string[], { as = "auth/kubeconfig-break-glass", input = "" } = {}): Promise<string> {
        const flags = [`--kubeconfig=${this.kubeconfig(as)}`, `--cache-dir=${this.path("kubectl-cache")}`];
        return run(tool("kubectl"), [...flags, ...args], input);
    }

    /** Applies the assets under these paths, such as `manifests/rbac/`. */
    apply(...prefixes: string[]): Promise<string> {
        const chosen = Object.entries(this.assets).filter(([name]) => prefixes.some((at) => name.startsWith(at)));
        const input = chosen.map(([, text]) => text).join("\n---\n");
        return this.kubectl(["apply", "--server-side", "--validate=strict", "-f", "-"], { input });
    }

    /** The pair `tls/<name>.crt` and `.key`. */
    leaf(name: string): Credentials {
        return { cert: this.assets[`tls/${name}.crt`], key: this.assets[`tls/${name}.key`] };
    }

    /** One request to the API server, anonymous unless credentials are given. */
    request(target: string, { cert, key, token, method, body, headers }: RequestOptions = {}) {
        const all = {
            "content-type": "application/json",
            ...(token && { authorization: `Bearer ${token}` }),
            ...headers,
        };
        const options = { ca: this.assets["tls/ca-chain.crt"], cert, key, headers: all };
        const json = body === undefined ? undefined : JSON.stringify(body);
        return send(this.server + target, { ...options, method: method ?? (json ? "POST" : "GET") }, json);
    }

    /** A request as the break-glass identity that must succeed. Gives the parsed answer. */
    async api(target: string, body?: unknown, options: RequestOptions = {}) {
        const { status, text } = await this.request(target, { ...this.leaf("break-glass"), body, ...options });
        assert.ok(status < 300, `${target} answered ${status}: ${text}`);
        return JSON.parse(text);
    }

    etcdctl(args: string[], leaf = "etcd-maintenance"): Promise<string> {
        const file = (name: string) => this.path(path.join(path.dirname(this.flag("etcd", "cert-file")), name));
        return run(tool("etcdctl"), [
            `--endpoints=${this.mapFlag("client-urls", this.flag("etcd", "advertise-client-urls"), [])}`,
            ...[
                `--cacert=${file("etcd-ca-bundle.crt")}`,
                `--cert=${file(`${leaf}.crt`)}`,
                `--key=${file(`${leaf}.key`)}`,
            ],
            ...args,
        ]);
    }
}

/** Starts the first controller of these assets. The caller ends it with `stop()`. */
export async function startControlPlane(assets: Record<string, string>, programs = allPrograms): Promise<ControlPlane> {
    const plane = await new ControlPlane().install(assets);
    await plane.start(...programs);
    return plane;
}
