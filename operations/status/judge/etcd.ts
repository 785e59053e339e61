import type { EtcdView, Member, Observed, Wanted, WantedMember } from "../types";
import type { Thresholds } from "./expiry";
import { camps, servedFaults } from "./failures";
import { critical, verdict, verdictOn, warning, type Check, type Fault } from "./levels";

const alarmRemedies: Record<string, string> = {
    NOSPACE:
        'etcd takes no writes. Compact and defragment it, then disarm the alarm: "apply" does that for its own members',
    CORRUPT: "the members' data differ. Rebuild the member that etcd's log names",
};

/** A member has no name until it has started, and one that was adopted may have another. */
const isSame = (member: Member, { name, clientUrl, peerUrl = "" }: WantedMember) =>
    member.name === name || member.urls.includes(clientUrl) || member.urls.includes(peerUrl);

const nameOf = ({ name, urls, id }: Member) => name ?? urls[0] ?? id;

/** Every member that any of them lists. */
function knownMembers(views: EtcdView[]): Member[] {
    return [...new Map(views.flatMap(({ members = [] }) => members).map((member) => [member.id, member])).values()];
}

export function unlistedMembers({ stacked, members }: Wanted["etcd"], views: EtcdView[]): string[] {
    if (!stacked) return [];
    return knownMembers(views).flatMap((member) => (members.some((it) => isSame(member, it)) ? [] : [nameOf(member)]));
}

/**
 * A cluster's ID follows from its founders' URLs, so a founder that starts afresh has the ID of the cluster that it
 * left. Then only the members and the leaders differ. Either of these alone may differ for a moment.
 */
function disagreements(views: EtcdView[]): Fault[] {
    const byMembers = camps(views, ({ members }) => members && `${members.map(({ id }) => id).sort()}`);
    const byLeader = camps(views, ({ raft }) => raft?.leader);
    const split = camps(views, ({ raft }) => raft?.clusterId) ?? (byMembers && byLeader);
    if (split) {
        return [
            critical(`these are separate etcd clusters: ${split}. Stop the stray one, and rebuild its controllers`),
        ];
    }
    return byMembers ? [warning(`these list different members: ${byMembers}`)] : [];
}

function membershipFaults(wanted: Wanted["etcd"], views: EtcdView[]): Fault[] {
    const known = knownMembers(views);
    const described = wanted.stacked && known.length > 0 ? wanted.members : [];
    const absent = described.filter((it) => !known.some((member) => isSame(member, it)));
    return [
        ...absent.map(({ name }) => `${name}: is in the folder, but is not a member`),
        ...unlistedMembers(wanted, views).map((name) => `${name}: is a member, but is not in the folder`),
        ...known.flatMap((member) => {
            if (member.name === undefined) return [`${nameOf(member)}: was added, but has not started`];
            return member.learner ? [`${member.name}: is a learner, which neither votes nor serves an API server`] : [];
        }),
    ].map(warning);
}

function memberFaults(view: EtcdView, thresholds: Thresholds): Fault[] {
    const { name, served, raft } = view;
    const toClients = servedFaults(`${name}: its certificate`, served, thresholds);
    // The two are renewed together, so one line usually says it all.
    const toPeers = servedFaults(`${name}: its peer certificate`, view.servedToPeers, thresholds).filter(
        ({ level }) => !toClients.some((fault) => fault.level === level),
    );
    const faults = [...toClients, ...toPeers];
    if (view.healthy || served?.distrust || view.alarms.length > 0) return faults;
    return [...faults, warning(`${name}: ${raft && !raft.leader ? "has no leader" : (view.error ?? "unhealthy")}`)];
}

function throughApi(status: number | undefined): Check {
    if (status === 200) return verdict("etcd", "ok", "the API server reaches it; no member can be asked from here");
    if (status === 500) return verdict("etcd", "critical", "the API server cannot use it");
    return verdict("etcd", "unknown", "neither a member nor the API server can be asked");
}

export function judgeEtcd(
    wanted: Wanted["etcd"],
    { etcd: views, etcdThroughApi }: Pick<Observed, "etcd" | "etcdThroughApi">,
    thresholds: Thresholds,
): Check {
    // A firewall usually keeps etcd from everything but the controllers.
    if (!views.some(({ reached }) => reached)) return throughApi(etcdThroughApi);

    const alarms = [...new Set(views.flatMap((view) => view.alarms))];
    // An external etcd that has users closes its JSON API to certificates. The nodes' scripts need ours to be open.
    const silent = wanted.stacked ? views.filter(({ healthy, raft }) => healthy && !raft) : [];
    const faults: Fault[] = [
        ...disagreements(views),
        ...alarms.map((alarm) => critical(`alarm ${alarm}: ${alarmRemedies[alarm] ?? "see etcd's log"}`)),
        ...views.flatMap((view) => memberFaults(view, thresholds)),
        ...membershipFaults(wanted, views),
        ...silent.map(({ name }) => ({ level: "unknown" as const, text: `${name}: does not tell its cluster's ID` })),
    ];
    // A voting member is healthy only while there is a quorum.
    const healthy = views.filter((view) => view.healthy && !view.raft?.learner).length;
    const note = healthy > 0 && !views.some(({ raft }) => raft) ? "; their membership cannot be read" : "";
    const message = `${healthy} of ${views.length} members healthy${note}`;
    return verdictOn("etcd", message, faults, healthy === 0 ? "critical" : healthy < views.length ? "warning" : "ok");
}
