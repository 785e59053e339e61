// One run's requests to the cluster, and its patience.
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { clientWithin, jsonOf, type Target } from "../../api/client";
import { execInPod, type Execution } from "../../api/exec";
import { messageOf } from "../words";
import { probeCommand } from "./objects";

/** Longer than any command of agent/visits/probe.sh. */
const requestSeconds = 20;
const requestsAtOnce = 16;

class RequestError extends Error {
    constructor(
        message: string,
        /** Unset if there was no answer. */
        readonly status?: number,
    ) {
        super(message);
    }
}

/** Waiting would not mend it. */
export class LastingError extends Error {}

export const hasStatus = (error: unknown, ...statuses: number[]) =>
    error instanceof RequestError && statuses.includes(error.status ?? 0);

export class Session {
    private readonly client = clientWithin(requestSeconds);
    private readonly limit = pLimit(requestsAtOnce);

    constructor(
        readonly target: Target,
        readonly namespace: string,
        readonly timeoutSeconds: number,
        readonly signal?: AbortSignal,
    ) {}

    /** The resource of the run's namespace, or of something in it. */
    path(...parts: string[]): string {
        return ["/api/v1/namespaces", this.namespace, ...parts].join("/");
    }

    /** Rejects with a `RequestError` unless it succeeds. */
    async text(resource: string, body?: object, method?: string): Promise<string> {
        const reply = await this.client(this.target, resource, body, method);
        const { status, error, served } = reply.contact;
        if (status !== undefined && status < 300) return reply.text;
        const unanswered = error && `${this.target.server}: ${error}${served?.distrust ? ` (${served.distrust})` : ""}`;
        throw new RequestError(unanswered ?? jsonOf<Error>(reply)?.message ?? `HTTP status ${status}`, status);
    }

    async json<T>(resource: string, body?: object): Promise<T> {
        const value = jsonOf<T>({ text: await this.text(resource, body) });
        if (value) return value;
        throw new LastingError(`${this.target.server} does not answer as Kubernetes does.`);
    }

    /** An earlier attempt may have made it, and lost the answer. */
    async create(collection: string, object: object): Promise<void> {
        await this.text(collection, object).catch((error) => {
            if (!hasStatus(error, 409)) throw error;
        });
    }

    exec(pod: string, ...words: string[]): Promise<Execution> {
        return execInPod(this.target, this.path("pods", pod), probeCommand(...words), requestSeconds);
    }

    /** Repeats each attempt until it passes or the time is up. Gives the last failure of each that never passed. */
    async failuresOf(attempts: (() => Promise<unknown>)[]): Promise<string[]> {
        const deadline = Date.now() + this.timeoutSeconds * 1000;
        const persist = async (attempt: () => Promise<unknown>): Promise<string[]> => {
            for (; ; await sleep(1000)) {
                try {
                    await this.limit(() => this.signal?.aborted || attempt());
                    return [];
                } catch (error) {
                    if (error instanceof LastingError || Date.now() >= deadline) return [messageOf(error)];
                }
            }
        };
        const failures = await Promise.all(attempts.map(persist));
        this.signal?.throwIfAborted();
        return failures.flat();
    }
}

export interface Finding {
    /** What was tried. */
    message: string;
    problems: string[];
    /** Where to look, if there are problems. */
    remedy?: string;
}
