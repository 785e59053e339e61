// A machine's Node.
import { setTimeout as sleep } from "node:timers/promises";
import { type Answer, type Relay, succeeded } from "./relay";

export interface NodeObject {
    metadata: { annotations?: Record<string, string>; labels?: Record<string, string> };
    spec?: { unschedulable?: boolean };
    status?: { conditions?: { type: string; status: string }[]; addresses?: { type: string; address: string }[] };
}

/** An API server fails requests for some seconds after etcd has lost a member. */
const attempts = 10;

/** Gives the answer's body, or nothing if the object does not exist. `what` completes "Cannot …". */
export async function insist<T>(what: string, request: () => Promise<Answer<T>>): Promise<T | undefined> {
    for (let attempt = 1; ; attempt++) {
        const answer = await request();
        if (succeeded(answer) && answer.body) return answer.body;
        if (answer.status === 404) return undefined;
        const mayPass = answer.status === 0 || answer.status === 429 || answer.status >= 500;
        if (!mayPass || attempt === attempts) throw new Error(`Cannot ${what}: ${answer.reason}`);
        await sleep(1000);
    }
}

const pathOf = (name: string) => `/api/v1/nodes/${encodeURIComponent(name)}`;

export const readNode = (relay: Relay, name: string) =>
    insist(`read the Node ${name}`, () => relay.api<NodeObject>("GET", pathOf(name)));

export const patchNode = (relay: Relay, name: string, patch: object) =>
    insist(`change the Node ${name}`, () => relay.api("PATCH", pathOf(name), patch));

export const deleteNode = (relay: Relay, name: string) =>
    insist(`delete the Node ${name}`, () => relay.api("DELETE", pathOf(name)));
