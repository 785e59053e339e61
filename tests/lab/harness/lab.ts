import { spawn } from "node:child_process";
import { closeSync, openSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { stringify } from "yaml";
import type { ClusterDescription, Settings } from "../../../core/settings";
import { httpsUrl, splitFamilies } from "../../../core/topology";
import { resolveSettings } from "../../../core/validate";
import { etcdVersions, kubernetesVersions, skipWithout, tool } from "../../support/tools";
import { labHome, place } from "./cache";
import type { System } from "./disk";
import { buildImages, type Image } from "./images";
import { machineAddresses, machineLimit, networks } from "./network";
import { LabNode, type NodeOptions } from "./node";
import { attempt, type Outcome, run, type RunOptions, succeeded, until } from "./process";
import { clusterReport, nodeReport } from "./report";
import { Sandbox } from "./sandbox";

const command = path.resolve(__dirname, "../../../dist/cli/main.js");

/** For a test's `skip` option. */
export const skipWithoutLab = (...more: string[]) =>
    skipWithout("root", "machine", "unshare", "ip", "nft", "pulumi", "kubelet", "etcd", "coredns", ...more);

/** The defaults are IPv4 and the newest pinned releases. Any other release comes from upstream's: see docs/lab.md. */
export interface LabOptions extends Partial<System> {
    etcd?: string;
}

/** Sandbox needs, as ordinary arguments. */
const sandboxArguments = {
    // A node may lack CAP_SYS_RESOURCE, which lowering a process's OOM score takes.
    runtime: { extraConfig: '[plugins."io.containerd.grpc.v1.cri"]\nrestrict_oom_score_adj = true\n' },
    // The disk is the host's, however full. An image that was collected could not be pulled again.
    kubelet: {
        extraConfig: stringify({ imageGCHighThresholdPercent: 100, evictionHard: { "nodefs.available": "1Gi" } }),
    },
    // The kernel's limit is the host's too.
    kubeProxy: { conntrackMaxPerCore: 0 },
    install: { kubernetes: "image", runtime: "image" },
    cni: "none",
} satisfies Partial<ClusterDescription>;

const isGroup = (value: unknown): value is object => typeof value === "object" && !!value && !Array.isArray(value);

/** Objects merge key by key, anything else replaces, and `undefined` removes. */
export function merge<T extends object>(base: T, changes: object): T {
    const result = { ...base } as Record<string, unknown>;
    for (const [key, value] of Object.entries(changes)) {
        const old = result[key];
        if (value === undefined) delete result[key];
        else result[key] = isGroup(old) && isGroup(value) ? merge(old, value) : value;
    }
    return result as T;
}

/** Machines on a network with no way out, and the cluster that they form. */
export class Lab {
    private readonly sandbox = new Sandbox();
    private readonly indexes = new Map<string, number>();
    private readonly machines = new Map<string, LabNode>();
    private images: Image[] = [];
    private current?: Settings;
    /** Whether machines are handed their images. `serveRegistry` turns it off. */
    preloadsImages = true;
    readonly folder = this.sandbox.folder;
    readonly assetDir = path.join(this.folder, "assets");
    readonly stateDir = path.join(this.folder, ".cluster-bootstrap");
    readonly descriptionFile = path.join(this.folder, "cluster.yaml");

    private constructor(
        readonly system: System,
        private readonly etcd: string,
    ) {}

    get kubernetes(): string {
        return this.system.kubernetes;
    }

    /** The lab goes away with `destroy`, or else when this process ends, however it ends. */
    static async create(options: LabOptions = {}): Promise<Lab> {
        const { kubernetes = kubernetesVersions[0], etcd = etcdVersions[0], families = [4], ...system } = options;
        const lab = new Lab({ kubernetes, families, ...system }, etcd);
        await lab.sandbox.startHub(families);
        for (const file of [tool("kubectl", kubernetes), tool("pulumi")]) {
            symlinkSync(file, place(lab.folder, `hub/bin/${path.basename(file)}`));
        }
        return lab;
    }

    private index(name: string): number {
        const index = this.indexes.get(name) ?? this.indexes.size + 1;
        if (index > machineLimit) throw new Error(`A lab holds at most ${machineLimit} machines.`);
        this.indexes.set(name, index);
        return index;
    }

    /** The address that this machine has, or will have once it is added. */
    address(name: string): string {
        return this.addresses(name)[0];
    }

    /** One in each of the lab's families. */
    addresses(name: string) {
        return machineAddresses(this.index(name), this.system.families);
    }

    /** Boots a machine. */
    async addNode(name: string, options: NodeOptions = {}): Promise<LabNode> {
        if (this.machines.has(name)) throw new Error(`The lab already has a machine ${name}.`);
        const machine = { ...this.system, ...options };
        const node = new LabNode(name, this.index(name), machine, this.sandbox, () => this.images);
        this.machines.set(name, node);
        await node.powerOn();
        return node;
    }

    addNodes(names: string[], options?: NodeOptions): Promise<LabNode[]> {
        return Promise.all(names.map((name) => this.addNode(name, options)));
    }

    node(name: string): LabNode {
        const node = this.machines.get(name);
        if (!node) throw new Error(`The lab has no machine ${name}.`);
        return node;
    }

    get nodes(): LabNode[] {
        return [...this.machines.values()];
    }

    /** A cluster of these machines that fits the sandbox, with `changes` merged over it. */
    describe(controllers: string[], workers: string[] = [], changes: Partial<ClusterDescription> = {}) {
        const entries = (names: string[], role: "controller" | "worker") =>
            names.map((name) => [name, { role, address: this.addresses(name).join(",") }] as const);
        const ranges = (kind: "nodeCidr" | "podCidr" | "serviceCidr") =>
            this.system.families.map((family) => networks[family][kind]);
        const base: ClusterDescription = {
            ...sandboxArguments,
            podCidr: ranges("podCidr").join(","),
            ...(this.system.families.includes(6) && { serviceCidr: ranges("serviceCidr").join(",") }),
            nodeCidrs: ranges("nodeCidr"),
            clusterName: "lab",
            kubernetesVersion: this.kubernetes,
            apiServers: controllers.map((name) => this.address(name)),
            apiServer: { localProxyPort: 7443 },
            etcd: { version: this.etcd },
            host: { startupTimeoutSeconds: 300 },
            nodes: Object.fromEntries([...entries(controllers, "controller"), ...entries(workers, "worker")]),
        };
        return merge(base, changes);
    }

    /** The settings of the last `up`. */
    get settings(): Settings {
        if (!this.current) throw new Error("The lab has had no `up` yet.");
        return this.current;
    }

    /** Runs the built command in the hub. */
    cli(args: string[]): Promise<Outcome> {
        return this.attemptInHub([process.execPath, command, ...args], { cwd: this.folder });
    }

    writeDescription(description: ClusterDescription): void {
        writeFileSync(this.descriptionFile, stringify(description, { version: "1.1", aliasDuplicateObjects: false }));
    }

    /** Takes this as the cluster's description and builds its images, for a caller that runs `up` itself. */
    async expect(description: ClusterDescription): Promise<void> {
        this.current = resolveSettings(description);
        this.images = this.preloadsImages ? await buildImages(this.current) : [];
    }

    /** Runs the real `up`, and gives its outcome whatever it is. */
    async attemptUp(description: ClusterDescription): Promise<Outcome> {
        this.writeDescription(description);
        const places = ["--state", this.stateDir, "--asset-dir", this.assetDir];
        const outcome = await this.cli(["up", this.descriptionFile, ...places, "--yes"]);
        if (outcome.status === 0) await this.expect(description);
        return outcome;
    }

    /** Runs the real `up`, and gives the asset folder. */
    async up(description: ClusterDescription): Promise<string> {
        succeeded("up", await this.attemptUp(description));
        return this.assetDir;
    }

    asset(file: string): string {
        return readFileSync(path.join(this.assetDir, file), "utf8");
    }

    /** Runs the rendered scripts on these machines together: each one's own, or a pool's. All must succeed. */
    async install(names: string[], { pool, args }: { pool?: string; args?: string[] } = {}): Promise<void> {
        await Promise.all(
            names.map(async (name) => {
                const script = this.asset(`${pool ? `pools/${pool}` : `nodes/${name}`}/install.sh`);
                succeeded(`install.sh on ${name}`, await this.node(name).install(script, args));
            }),
        );
    }

    /** In the hub, KUBECONFIG is the administrator's, and kubectl and pulumi are on PATH. Files are the host's. */
    attemptInHub(command: string | string[], options?: RunOptions): Promise<Outcome> {
        return attempt(this.inHub(command), options);
    }

    runInHub(command: string | string[], options?: RunOptions): Promise<string> {
        return run(this.inHub(command), options);
    }

    /** The words that run `command` in the hub, for a caller that spawns it itself. It ends with the lab. */
    inHub(command: string | string[]): string[] {
        return this.sandbox.inside("hub", command);
    }

    /** Starts a server in the hub, and gives the path of its log. */
    serve(name: string, command: string[]): string {
        const file = place(this.folder, `hub/${name}.log`);
        const log = openSync(file, "a");
        const [program = "", ...args] = this.inHub(command);
        spawn(program, args, { detached: true, stdio: ["ignore", log, log] }).unref();
        closeSync(log);
        return file;
    }

    /** The URL of the first declared controller that is powered on. */
    get server(): string {
        const { nodes, apiServer } = this.settings;
        const addresses = Object.values(nodes).flatMap(({ role, address = "" }) =>
            role === "controller" ? splitFamilies(address) : [],
        );
        const node = this.nodes.find(({ isOn, address }) => isOn && addresses.includes(address));
        if (!node) throw new Error("No controller is powered on.");
        return httpsUrl(node.address, apiServer.bindPort);
    }

    /** As the administrator, against `server`. A `--server` or `--kubeconfig` in `args` wins. */
    attemptKubectl(args: string[], options?: RunOptions): Promise<Outcome> {
        return this.attemptInHub(["kubectl", `--server=${this.server}`, ...args], { timeoutSeconds: 240, ...options });
    }

    async kubectl(args: string[], options?: RunOptions): Promise<string> {
        return succeeded(`kubectl ${args.join(" ")}`, await this.attemptKubectl(args, options));
    }

    async apply(...objects: object[]): Promise<void> {
        const input = JSON.stringify({ apiVersion: "v1", kind: "List", items: objects });
        await this.kubectl(["apply", "--server-side", "--validate=false", "-f", "-"], { input });
    }

    async waitForNodes(names: string[]): Promise<void> {
        const wait = ["wait", "--for=condition=Ready", "--timeout=30s", ...names.map((name) => `node/${name}`)];
        await until(`${names.join(", ")} to be Ready`, () => this.kubectl(wait));
    }

    /** Writes every running node's logs and the cluster's state to a folder that outlives the lab. */
    async saveLogs(): Promise<string> {
        const folder = labHome("logs", path.basename(this.folder));
        for (const node of this.nodes.filter(({ isOn }) => isOn)) {
            writeFileSync(place(folder, `${node.name}.log`), await nodeReport(node));
        }
        writeFileSync(place(folder, "cluster.log"), await clusterReport(this));
        return folder;
    }

    /** Runs `work`. If it fails, saves the logs first, and with LAB_KEEP=1 waits for an interrupt. */
    async logging<T>(work: () => Promise<T>): Promise<T> {
        try {
            return await work();
        } catch (error) {
            console.error(`The lab's logs are in ${await this.saveLogs()}`);
            if (process.env.LAB_KEEP === "1") {
                console.error(error);
                await this.hold();
            }
            throw error;
        }
    }

    /** Keeps the lab up until this process is interrupted. */
    hold(): Promise<never> {
        const enter = `npm run lab:enter -- --lab ${path.basename(this.folder)}`;
        console.error(`The lab stays up until process ${process.pid} is interrupted. Enter it with: ${enter} NODE|hub`);
        return new Promise(() => setInterval(() => {}, 1 << 30));
    }

    destroy(): Promise<void> {
        return this.sandbox.remove();
    }
}

/** Gives `work` a lab of its own, and removes it afterwards. */
export async function withLab<T>(work: (lab: Lab) => Promise<T>, options?: LabOptions): Promise<T> {
    const lab = await Lab.create(options);
    try {
        return await lab.logging(() => work(lab));
    } finally {
        await lab.destroy();
    }
}
