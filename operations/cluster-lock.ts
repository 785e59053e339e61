// One run at a time: the one that keeps renewing a Lease. No two clocks are compared.
import os from "node:os";
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { type Relay, succeeded } from "./reset/relay";

const name = "cluster-bootstrap-apply";
const leases = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases";

interface Lease {
    metadata: { name: string; resourceVersion?: string };
    spec: { holderIdentity?: string; leaseDurationSeconds?: number; renewTime?: string };
}

export class ClusterLock {
    private readonly holder = `process ${process.pid} on ${os.hostname()} (${randomUUID().slice(0, 8)})`;
    private readonly ended = new AbortController();
    private renewing?: Promise<void>;
    private takenBy?: string;
    private isFull = false;

    constructor(
        private readonly cluster: Pick<Relay, "api">,
        private readonly note: (text: string) => void,
        private readonly seconds = 20,
    ) {}

    private read() {
        return this.cluster.api<Lease>("GET", `${leases}/${name}`);
    }

    /** It fails if the Lease has changed since `seen` was read. */
    private async write(seen?: Lease): Promise<boolean> {
        const renewTime = new Date().toISOString().replace("Z", "000Z");
        const spec = { holderIdentity: this.holder, leaseDurationSeconds: Math.ceil(this.seconds), renewTime };
        const lease: Lease = { metadata: { name, resourceVersion: seen?.metadata.resourceVersion }, spec };
        const answer = await (seen
            ? this.cluster.api("PUT", `${leases}/${name}`, lease)
            : this.cluster.api("POST", leases, lease));
        this.isFull = !succeeded(answer) && /database space exceeded/.test(answer.reason);
        return succeeded(answer);
    }

    /** Takes the lock, unless no API answers or etcd is full: the run may be its repair. Throws if another run has it, or has taken it. */
    async hold(): Promise<void> {
        if (this.takenBy)
            throw new Error(`This run lost its lock to ${this.takenBy}. Run it again when that one has ended.`);
        if (this.renewing) return;
        let watched: { version?: string; until: number } | undefined;
        for (let races = 0; races < 5;) {
            const { status, body } = await this.read();
            const lease = status === 200 ? body : undefined;
            if (!lease && status !== 404) return;
            const { holderIdentity = this.holder } = lease?.spec ?? {};
            if (lease && holderIdentity !== this.holder) {
                if (!watched)
                    this.note(`Waiting ${this.seconds} s to see whether ${holderIdentity} still holds the lock.`);
                watched ??= { version: lease.metadata.resourceVersion, until: Date.now() + this.seconds * 1000 };
                if (lease.metadata.resourceVersion !== watched.version) {
                    throw new Error(
                        `Another apply or reset is under way: ${holderIdentity}. Run this one when it has ended.`,
                    );
                }
                if (Date.now() < watched.until) {
                    await sleep(this.seconds * 50);
                    continue;
                }
            }
            if (await this.write(lease)) return void (this.renewing = this.renew());
            if (this.isFull) return;
            races++;
        }
        throw new Error(`Cannot take the Lease ${name} in kube-system. Is the API healthy?`);
    }

    private async renew(): Promise<void> {
        const { signal } = this.ended;
        while (await sleep(this.seconds * 200, true, { signal }).catch(() => false)) {
            const { status, body } = await this.read();
            const lease = status === 200 ? body : undefined;
            if (lease && lease.spec.holderIdentity !== this.holder)
                return void (this.takenBy = lease.spec.holderIdentity);
            if (lease || status === 404) await this.write(lease);
        }
    }

    /** If this fails, the lock lapses. */
    async release(): Promise<void> {
        this.ended.abort();
        if (!this.renewing) return;
        await this.renewing;
        const { body } = await this.read();
        if (body?.spec?.holderIdentity !== this.holder) return;
        const preconditions = { resourceVersion: body.metadata.resourceVersion };
        await this.cluster.api("DELETE", `${leases}/${name}`, { preconditions });
    }
}
