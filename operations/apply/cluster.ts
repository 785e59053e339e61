// The machines of one run, and the cluster's API through whichever controller answers.
import { type Access, type Login, namesWithRole } from "../../core/access";
import { insist } from "../reset/nodes";
import { type Answer, Relay } from "../reset/relay";
import { type Connection, LoginError } from "../ssh/connection";
import type { Fleet } from "../ssh/fleet";

interface Page<T> {
    items: T[];
    metadata: { continue?: string };
}

export class Cluster {
    /** Of the machines that have left the description. */
    readonly formerLogins = new Map<string, Login>();
    /** Of those that left it before the last render. They are tried only while the cluster has their Node. */
    departed = new Map<string, Login>();
    /** The controllers to ask, best first. */
    private order: string[];
    /** Those that a wave is working on. They are asked last. */
    readonly occupied = new Set<string>();

    constructor(
        readonly access: Access,
        private readonly fleet: Fleet,
    ) {
        this.order = namesWithRole(access, "controller");
    }

    connect(name: string): Promise<Connection> {
        const login = this.access.nodes[name]?.login ?? this.formerLogins.get(name);
        return login
            ? this.fleet.connect(login)
            : Promise.reject(new LoginError(`The address of ${name} is not known.`));
    }

    /** Only these are asked from now on. */
    useControllers(names: string[]): void {
        this.order = names;
    }

    addController(name: string): void {
        if (!this.order.includes(name)) this.order.push(name);
    }

    private async ask<T>(method: string, resource: string, body?: object): Promise<Answer<T> & { from?: string }> {
        let answer: Answer<T> = { status: 0, reason: "no controller's API server is healthy" };
        const isFree = (name: string) => !this.occupied.has(name);
        for (const name of [...this.order.filter(isFree), ...this.order.filter((it) => !isFree(it))]) {
            try {
                answer = await new Relay(this.access, await this.connect(name)).api<T>(method, resource, body);
            } catch (error) {
                if (!(error instanceof LoginError)) throw error;
                answer = { status: 0, reason: error.message };
            }
            if (![0, 401].includes(answer.status) && answer.status < 500) return { ...answer, from: name };
            this.order = [...this.order.filter((it) => it !== name), name];
        }
        return answer;
    }

    /** A PATCH is a merge patch. */
    api<T>(method: string, resource: string, body?: object): Promise<Answer<T>> {
        return this.ask(method, resource, body);
    }

    async list<T>(resource: string, query: Record<string, string> = {}): Promise<T[]> {
        const items: T[] = [];
        for (let next: string | undefined = ""; next !== undefined;) {
            const url: string = `${resource}?${new URLSearchParams({ ...query, limit: "500", continue: next })}`;
            const page = await insist(`list ${resource}`, () => this.api<Page<T>>("GET", url));
            items.push(...(page?.items ?? []));
            next = page?.metadata.continue || undefined;
        }
        return items;
    }

    /** A controller whose API server answers now. */
    async controller(): Promise<Connection> {
        let from = "";
        await insist("reach an API server", async () => {
            const answer = await this.ask("GET", "/api/v1/namespaces/kube-system");
            from = answer.from ?? "";
            return answer;
        });
        return this.connect(from);
    }
}
