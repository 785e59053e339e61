// One cluster of a campaign: its lab, its operator, its client, and what has been revoked in it.
import { spawn } from "node:child_process";
import { appendFileSync, cpSync, existsSync, symlinkSync } from "node:fs";
import path from "node:path";
import { createInterface } from "node:readline";
import { stringify } from "yaml";
import { tool } from "../../support/tools";
import { Lab, merge, serveMirror, until } from "../harness";
import { labHome, place } from "../harness/cache";
import { run } from "../harness/process";
import { Operator } from "../operator";
import type { Credential } from "./credentials";
import { machinesIn, type Shape, versions } from "./draws";
import { Ledger } from "./ledger";

export class Site {
    readonly ledger = new Ledger();
    readonly revoked: Credential[] = [];
    /** It outlives the lab. */
    readonly logFolder: string;
    operator!: Operator;
    mirrorFolder = "";
    private client?: ReturnType<typeof spawn>;

    /** With `hasSmallDisks`, each machine has a file system of its own, which can be filled. */
    constructor(
        readonly lab: Lab,
        private readonly hasSmallDisks: boolean,
    ) {
        this.logFolder = labHome("logs", path.basename(lab.folder));
    }

    /** Bare machines, their description, and the client. */
    async prepare(shape: Shape, selfRenewal: boolean): Promise<void> {
        const { lab } = this;
        const [mirror, identity] = [await serveMirror(lab, [...versions]), place(lab.folder, "backup.key")];
        this.mirrorFolder = mirror.folder;
        await run([tool("age-keygen"), "-o", identity]);
        symlinkSync(tool("age"), place(lab.folder, "hub/bin/age"));
        const description = lab.describe(shape.controllers, shape.workers, {
            ssh: { user: "ops" },
            enableAggregation: true,
            ...(selfRenewal && { pki: { selfRenewal } }),
            install: { kubernetes: "binaries", mirror: mirror.url },
            host: { startupTimeoutSeconds: 60 },
            etcd: { backup: { recipient: await run([tool("age-keygen"), "-y", identity]) } },
            // A kubelet that saw a full disk would delete images, which nothing here could pull again.
            kubelet: {
                extraConfig: stringify({
                    imageGCHighThresholdPercent: 100,
                    evictionHard: { "memory.available": "1Mi" },
                }),
            },
        });
        await Promise.all(machinesIn(shape).map((name) => this.mountDisk(name)));
        this.operator = await Operator.create(lab, machinesIn(shape));
        lab.writeDescription(description);
        await this.operator.edit({});
        this.startClient();
        shape.controllers.forEach((name) => this.watch(name));
    }

    private async mountDisk(name: string): Promise<void> {
        if (!this.hasSmallDisks) return;
        const image = place(this.lab.folder, `disks/${name}`);
        const folder = path.dirname(place(this.lab.folder, `${name}/disk`));
        await run(["mkfs.ext4", "-q", "-m0", "-O", "^has_journal", image, "8G"]);
        await run(["mount", "-o", "loop,nobarrier", image, folder]);
    }

    private startClient(): void {
        const script = [process.execPath, "--import", "tsx", path.join(__dirname, "client.ts"), this.lab.assetDir];
        const [program, ...words] = this.lab.inHub(script);
        this.client = spawn(program, words, { stdio: ["pipe", "pipe", "inherit"] });
        createInterface({ input: this.client.stdout! }).on("line", (line) => {
            this.ledger.add(JSON.parse(line));
            appendFileSync(place(this.logFolder, "client.log"), `${line}\n`);
        });
    }

    private watch(controller: string): void {
        this.client?.stdin?.write(`${this.lab.address(controller)}\n`);
    }

    /** Boots the machines that are new in `after`, and describes that cluster. */
    async reshape(before: Shape, after: Shape): Promise<void> {
        const { lab, operator } = this;
        const added = machinesIn(after).filter((name) => !machinesIn(before).includes(name));
        const { nodes, apiServers } = lab.describe(after.controllers, after.workers);
        await Promise.all(added.map((name) => this.mountDisk(name).then(() => operator.addMachine(name))));
        added.filter((name) => after.controllers.includes(name)).forEach((name) => this.watch(name));
        lab.writeDescription(merge(operator.description, { nodes: undefined }));
        await operator.edit({ nodes, apiServers, kubernetesVersion: after.kubernetes });
    }

    async awaitLogin(name: string): Promise<void> {
        const enter = ["ssh", "-oConnectTimeout=3", this.operator.login(name), "sudo -n id -u"];
        await until(`a login on ${name}`, () => this.lab.runInHub(enter), { seconds: 60, everyMs: 300 });
    }

    /** A line of the round's story. */
    note(text: string): void {
        const line = `${new Date().toISOString().slice(11, 19)} ${text}\n`;
        appendFileSync(place(this.logFolder, "campaign.log"), line);
    }

    keepOperatorLog(): void {
        const file = this.operator?.logFile;
        if (file && existsSync(file)) cpSync(file, place(this.logFolder, "operator.log"));
    }

    async destroy(): Promise<void> {
        this.keepOperatorLog();
        this.client?.stdin?.end();
        await this.lab.destroy();
    }
}
