// Takes a controller out of a stacked etcd.
import { setTimeout as sleep } from "node:timers/promises";
import type { Access } from "../../core/access";
import { canonicalHost, urlHost } from "../../core/network/addresses";
import { httpsUrl } from "../../core/topology";
import { insist } from "./nodes";
import { type Relay, succeeded } from "./relay";

export interface Member {
    /** A decimal number of 64 bits. */
    id: string;
    /** The controller's. A member that has never started, and that no controller's address fits, is `new-<id>`. */
    name: string;
    clientUrl?: string;
    votes: boolean;
    healthy: boolean;
}

interface Listed {
    ID: string;
    name?: string;
    peerURLs: string[];
    clientURLs?: string[];
    isLearner?: boolean;
}

/** etcd refuses a removal until its members have been connected for five seconds. */
const patienceSeconds = 30;

const ownUrl = ({ etcd }: Access, resource: string) => httpsUrl("127.0.0.1", etcd?.clientPort ?? 0) + resource;

function nameOf({ etcd }: Access, { ID, name, peerURLs }: Listed): string {
    const isAt = (host: string) => peerURLs.some((url) => canonicalHost(urlHost(url)) === canonicalHost(host));
    return name || Object.entries(etcd?.hosts ?? {}).find(([, host]) => isAt(host))?.[0] || `new-${ID}`;
}

export async function readMembers(relay: Relay): Promise<Member[]> {
    const list = await insist("list etcd's members", () =>
        relay.etcd<{ members?: Listed[] }>(ownUrl(relay.access, "/v3/cluster/member/list"), {}),
    );
    if (!list?.members) throw new Error("Cannot list etcd's members: its answer holds none.");
    const members: Member[] = [];
    for (const listed of list.members) {
        const [clientUrl] = listed.clientURLs ?? [];
        const healthy = clientUrl !== undefined && succeeded(await relay.etcd(`${clientUrl}/health`));
        members.push({
            id: listed.ID,
            name: nameOf(relay.access, listed),
            clientUrl,
            votes: !listed.isLearner,
            healthy,
        });
    }
    return members;
}

/** Why these controllers cannot leave one after the other, in this order. Unset if they can. */
export function quorumProblem(members: Member[], leaving: string[]): string | undefined {
    let voters = members.filter(({ votes }) => votes);
    for (const name of leaving) {
        if (!voters.some((member) => member.name === name)) continue;
        voters = voters.filter((member) => member.name !== name);
        const down = voters.filter(({ healthy }) => !healthy).map((member) => member.name);
        if (voters.length === 0) return `${name} is etcd's last member.`;
        if (down.length * 2 < voters.length) continue;
        return (
            `Without ${name}, etcd would have no quorum: ${down.join(", ")} of the ${voters.length} that stay ` +
            `${down.length === 1 ? "is" : "are"} not healthy. Mend or remove ${down.length === 1 ? "it" : "them"} first.`
        );
    }
    return undefined;
}

/** etcd would survive losing its majority one member after another, but such a list is more likely a slip. */
export function majorityProblem(members: Member[], leaving: string[]): string | undefined {
    const voters = members.filter(({ votes }) => votes);
    const going = voters.filter(({ name, healthy }) => healthy && leaving.includes(name)).map(({ name }) => name);
    if (going.length < 2 || going.length * 2 < voters.length) return undefined;
    return (
        `Without ${going.join(", ")}, too few of etcd's ${voters.length} members stay for its quorum. To shrink the ` +
        "cluster, take them out of the description and run apply. To end it, name all machines."
    );
}

export async function checkQuorum(relay: Relay, name: string): Promise<Member[]> {
    const members = await readMembers(relay);
    const problem = quorumProblem(members, [name]);
    if (problem) throw new Error(problem);
    return members;
}

/** A leader that is removed stops all writes until an election. If this fails, that election is all that it costs. */
async function handOverLead(relay: Relay, leaver: Member, members: Member[]): Promise<void> {
    const heir = members.find((member) => member !== leaver && member.votes && member.healthy);
    // A member that does not lead refuses.
    if (!heir || !leaver.healthy) return;
    await relay.etcd(`${leaver.clientUrl}/v3/maintenance/transfer-leadership`, { targetID: heir.id });
}

export async function removeMember(relay: Relay, name: string): Promise<void> {
    const deadline = Date.now() + patienceSeconds * 1000;
    for (;;) {
        const members = await checkQuorum(relay, name);
        const leaver = members.find((member) => member.name === name);
        if (!leaver) return;
        await handOverLead(relay, leaver, members);
        const answer = await relay.etcd(ownUrl(relay.access, "/v3/cluster/member/remove"), { ID: leaver.id });
        if (succeeded(answer)) return;
        if (Date.now() >= deadline) throw new Error(`etcd does not let ${name} go: ${answer.reason}`);
        await sleep(1000);
    }
}
