import { jsonOf, type Client, type Credentials } from "../../../api/client";
import type { EtcdView, WantedMember } from "../types";

// etcd's JSON gateway writes 64-bit numbers as text, and leaves out what is zero, false or empty.
interface StatusAnswer {
    header?: { cluster_id?: string };
    leader?: string;
    isLearner?: boolean;
    errors?: string[];
}

interface MembersAnswer {
    members?: { ID: string; name?: string; peerURLs?: string[]; clientURLs?: string[]; isLearner?: boolean }[];
}

/** As etcdctl and etcd's log write it. */
const hexadecimal = (id: string) => (/^\d+$/.test(id) ? BigInt(id).toString(16) : id);

export async function observeMember(client: Client, member: WantedMember, credentials: Credentials): Promise<EtcdView> {
    const target = { server: member.clientUrl, ...credentials };
    // Neither of the last two needs a quorum.
    const [health, status, list] = await Promise.all([
        client(target, "/health"),
        client(target, "/v3/maintenance/status", {}),
        client(target, "/v3/cluster/member/list", {}),
    ]);
    const { peerUrl } = member;
    const peer =
        health.contact.reached && peerUrl ? await client({ ...target, server: peerUrl }, "/version") : undefined;

    const { health: verdict, reason = "" } = jsonOf<{ health?: string; reason?: string }>(health) ?? {};
    const { header, leader, isLearner = false, errors = [] } = jsonOf<StatusAnswer>(status) ?? {};
    return {
        ...health.contact,
        name: member.name,
        servedToPeers: peer?.contact.served,
        healthy: health.contact.status === 200 && verdict === "true",
        alarms: [...new Set([reason, ...errors].flatMap((text) => /alarm[: ]\s*(\w+)/i.exec(text)?.[1] ?? []))],
        raft: header?.cluster_id
            ? { clusterId: hexadecimal(header.cluster_id), leader: leader && hexadecimal(leader), learner: isLearner }
            : undefined,
        members: jsonOf<MembersAnswer>(list)?.members?.map(
            ({ ID, name, peerURLs = [], clientURLs = [], isLearner }) => ({
                id: hexadecimal(ID),
                name,
                urls: [...peerURLs, ...clientURLs],
                learner: isLearner ?? false,
            }),
        ),
    };
}
