// A running lab as its operator sees it: a folder with cluster.yaml, the command, and SSH to every machine.
import assert from "node:assert/strict";
import { appendFileSync, existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { writtenFiles } from "../../support/rendered";
import { tool } from "../../support/tools";
import { type Lab, merge, serveMirror, succeeded, until } from "../harness";
import { run } from "../harness/process";
import { memberNames } from "../mistakes/support";
import type { Traffic } from "./client";
import { byHand, runbook } from "./runbook";
import { underTraffic } from "./traffic";

export const machines = ["cp-1", "cp-2", "cp-3", "cp-4", "worker-1", "worker-2"];

export interface Result extends Traffic {
    operation: string;
    seconds: number;
    lost: number;
}

export class Site {
    description;
    readonly results: Result[] = [];
    /** Every write that has been acknowledged, and that no restore has undone. */
    written: string[] = [];
    /** Those from before the backup. */
    backedUp: string[] = [];

    constructor(readonly lab: Lab) {}

    file(name) {
        return path.join(this.lab.folder, name);
    }

    async boot(controllers, workers, versions = [this.lab.kubernetes]) {
        const { lab } = this;
        const [mirror] = await Promise.all([serveMirror(lab, versions), this.makeWorkstation()]);
        const recipient = await run([tool("age-keygen"), "-y", this.file("backup.key")]);
        this.description = lab.describe(controllers, workers, {
            apiServers: [lab.address("cp-1")],
            enableAggregation: true,
            joining: { tokenLifetimeHours: 2 },
            install: { kubernetes: "binaries", mirror: mirror.url },
            kubelet: { servingCertificates: true },
            etcd: { backup: { recipient, keep: 2, hook: ["cp", "-t", "/root"] } },
            dns: { validationChecks: ["kubernetes.default"] },
        });
        await Promise.all([...controllers, ...workers].map((name) => this.addMachine(name)));
        await this.change("Found", {}, "cluster-bootstrap apply cluster.yaml --yes");
        await lab.waitForNodes([...controllers, ...workers]);
    }

    private async makeWorkstation() {
        const bin = (name) => this.file(`hub/bin/${name}`);
        await run([tool("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", this.file("hub/id")]);
        await run([tool("age-keygen"), "-o", this.file("backup.key")]);
        const hosts = machines.map((name) => `Host ${name}\nHostName ${this.lab.address(name)}\n`).join("");
        const options = ["StrictHostKeyChecking no", "UserKnownHostsFile /dev/null", "LogLevel ERROR", "BatchMode yes"];
        writeFileSync(
            this.file("hub/ssh_config"),
            `${hosts}Host *\nIdentityFile ${this.file("hub/id")}\n${options.join("\n")}\n`,
        );
        symlinkSync(path.join(__dirname, "ssh.sh"), bin("ssh"));
        symlinkSync(tool("age"), bin("age"));
        const main = path.resolve(__dirname, "../../../dist/cli/main.js");
        writeFileSync(bin("cluster-bootstrap"), `#!/bin/sh\nexec '${process.execPath}' '${main}' "$@"\n`, {
            mode: 0o755,
        });
    }

    async addMachine(name) {
        await this.lab.addNode(name);
        await this.allowSsh(name);
    }

    async wipe(name) {
        await this.lab.node(name).wipe();
        await this.allowSsh(name);
    }

    private allowSsh(name) {
        return this.lab.node(name).startSsh(readFileSync(this.file("hub/id.pub"), "utf8"));
    }

    /** The next script that goes to this node over SSH is first killed at each of these points: see ssh.sh. */
    interrupt(name, ...points) {
        writeFileSync(this.file(`interrupt-${name}`), `${points.join("\n")}\n`);
    }

    /** Makes a runbook's edit, and runs its command. */
    follow(heading) {
        const numbers = { 12: "cp-2", 13: "cp-3", 14: "cp-4", 22: "worker-2" };
        const addresses = Object.entries(numbers).map(([last, name]) => [`192.0.2.${last}`, this.lab.address(name)]);
        const { changes, commands } = runbook(heading, Object.fromEntries(addresses));
        return this.change(heading, changes, commands);
    }

    /** Makes an edit, and runs the scripts as the page for that says. */
    changeByHand(changes) {
        return this.change("By hand", changes, byHand);
    }

    private async change(heading, changes, commands) {
        const { lab } = this;
        this.description = merge(this.description, changes);
        lab.writeDescription(this.description);
        await lab.expect(this.description);
        await Promise.all(lab.nodes.filter(({ isOn }) => isOn).map((node) => node.preloadImages()));
        const env = { LAB_SSH: tool("ssh"), LAB_FOLDER: lab.folder };
        const outcome = await lab.attemptInHub(commands, { cwd: lab.folder, env, timeoutSeconds: 1200 });
        appendFileSync(this.file("runbooks.log"), `# ${heading}\n${outcome.stdout}${outcome.stderr}`);
        succeeded(heading, outcome);
        // The loop by hand ends quietly at a script that fails.
        assert.doesNotMatch(commands === byHand ? outcome.stdout : "", /^(Failed at|Refused)/m);
        assert.deepEqual(
            machines.filter((name) => existsSync(this.file(`interrupt-${name}`))),
            [],
        );
    }

    /** Runs `work` while a client on the worker goes through its local balancer. Then looks for every write so far. */
    async measure(operation, work): Promise<Result> {
        let undone;
        const prefix = `run${this.results.length}`;
        const traffic = await underTraffic(this.lab, "worker-1", prefix, async () => (undone = await work()));
        this.written = undone?.keptWrites ?? [...this.written, ...traffic.written];
        const stored = await this.storedWrites();
        const result = {
            operation,
            ...traffic,
            lost: this.written.filter((name) => !stored.has(name)).length,
        };
        this.results.push(result);
        return result;
    }

    async storedWrites() {
        const { items } = JSON.parse(
            await until("the Secrets", () => this.lab.kubectl(["get", "secrets", "-l", "lab=traffic", "-o", "json"])),
        );
        return new Set(
            items.filter((item) => item.data.name === btoa(item.metadata.name)).map((item) => item.metadata.name),
        );
    }

    /** The node's files equal those of its other rendering, and its script has nothing left to restart. */
    async assertSettled(name) {
        const node = this.lab.node(name);
        for (const [file, content] of Object.entries(writtenFiles(this.lab.asset(`nodes/${name}/cloud-init.yaml`)))) {
            assert.ok((await node.read(file)).toString() === content, `${file} on ${name}`);
        }
        const daemons = () => node.run("pgrep -x 'kubelet|containerd|etcd|kube-apiserver|kube-scheduler|haproxy'");
        const before = await daemons();
        await this.lab.install([name]);
        assert.equal(await daemons(), before);
    }

    etcdMembers(name = "cp-1") {
        return memberNames(this.lab.node(name));
    }
}
