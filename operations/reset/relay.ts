// The cluster's API and its etcd, as one controller reaches them. Its keys stay on it.
import type { Access } from "../../core/access";
import { visitScript } from "../../core/boot/visit";
import { leafNames, pkiFileNames } from "../../core/pki/names";
import { httpsUrl } from "../../core/topology";
import type { Connection, Outcome } from "../ssh/connection";
import { lastWords } from "../ssh/output";

/** All that these steps need of a connection. */
export type Machine = Pick<Connection, "script">;

export interface Answer<T> {
    /** 0 if there was no answer. */
    status: number;
    body?: T;
    /** Why it is no success. */
    reason: string;
}

export const succeeded = ({ status }: Answer<unknown>) => status >= 200 && status < 300;

function answerOf<T>(outcome: Outcome): Answer<T> {
    if (outcome.status !== 0) return { status: 0, reason: lastWords(outcome) };
    const cut = outcome.stdout.lastIndexOf("\n");
    const [text, status] = [outcome.stdout.slice(0, cut), Number(outcome.stdout.slice(cut + 1))];
    try {
        // A login shell may print before the answer does.
        const body = JSON.parse(text.slice(text.indexOf("{"))) as T & { message?: string };
        return { status, body, reason: body.message ?? `HTTP status ${status}` };
    } catch {
        return { status, reason: `HTTP status ${status}` };
    }
}

export class Relay {
    constructor(
        readonly access: Access,
        private readonly controller: Machine,
    ) {}

    private async send<T>(keys: string[], method: string, url: string, seconds: number, body?: object) {
        const request = [...keys, method, url, `${seconds}`, ...(body ? [JSON.stringify(body)] : [])];
        const script = visitScript(["relay.sh"], { PKI: this.access.paths.certificates }, "relay", ...request);
        return answerOf<T>(await this.controller.script(script, { timeoutSeconds: seconds + 30 }));
    }

    /** A request to the controller's own API server. A PATCH is a merge patch. */
    api<T>(method: string, resource: string, body?: object): Promise<Answer<T>> {
        const url = httpsUrl("127.0.0.1", this.access.apiPort) + resource;
        return this.send([leafNames.admin, pkiFileNames.clusterBundle], method, url, 20, body);
    }

    /** A GET, or with a body a POST. */
    etcd<T>(url: string, body?: object): Promise<Answer<T>> {
        const keys = [leafNames.etcdMaintenance, pkiFileNames.etcdBundle];
        return this.send(keys, body ? "POST" : "GET", url, body ? 10 : 4, body);
    }
}
