// What shows only when machines are compared.
import { type Facts, identityOf } from "../facts";
import { grouped, some, type Subject, type Verdict, verdict } from "../subject";

/** In seconds. etcd complains of the first. Beyond the second, a machine takes new certificates as not yet valid. */
const skewLimits = [1, 300] as const;

/** How far the first clock is ahead of the second for certain, or behind it if negative. */
function ahead(clock: Facts["clock"], other: Facts["clock"]): number {
    return Math.max(0, clock.least - other.most) + Math.min(0, clock.most - other.least);
}

const inWords = (seconds: number) => `${Math.round(Math.abs(seconds))} s ${seconds > 0 ? "ahead of" : "behind"}`;

/** Each clock against the middle one, and that against this computer's, by which certificates are dated. */
export function judgeClocks(subjects: Subject[]): Verdict[] {
    const byClock = subjects.toSorted((a, b) => a.facts.clock.least - b.facts.clock.least);
    const middle = byClock
        .slice(Math.floor((byClock.length - 1) / 2), Math.floor(byClock.length / 2) + 1)
        .sort((a, b) => Math.abs(a.facts.clock.least) - Math.abs(b.facts.clock.least))[0];
    if (!middle) return [];
    return subjects.flatMap((subject) => {
        const isMiddle = subject === middle;
        const skew = ahead(subject.facts.clock, isMiddle ? { least: 0, most: 0 } : middle.facts.clock);
        if (Math.abs(skew) <= (isMiddle ? 60 : skewLimits[0])) return [];
        const settings = subject.steps.at(-1);
        const willSync = (settings?.host.ntpServers.length ?? 0) > 0;
        const isFar = isMiddle ? skew < -skewLimits[1] : Math.abs(skew) > skewLimits[1];
        const other = isMiddle ? "this computer's, which dates the certificates" : `${middle.name}'s`;
        const remedy = willSync
            ? "see that both reach their time servers"
            : "synchronise them, as with host.ntpServers";
        return [verdict(subject, isFar && !willSync, `its clock is ${inWords(skew)} ${other}: ${remedy}`)];
    });
}

/** Nodes are named by the description, so only one machine under two names cannot work. */
export function judgeTwins(subjects: Subject[]): Verdict[] {
    const found: Verdict[] = [];
    const compare = (
        among: Subject[],
        keyOf: (facts: Facts) => string,
        fatal: boolean,
        say: (others: string, key: string) => string,
    ) => {
        const groups = grouped(among, ({ facts }) => keyOf(facts)).filter(([key, all]) => key && all.length > 1);
        return groups.flatMap(([key, group]) => {
            for (const subject of group) {
                const others = group.filter((other) => other !== subject).map(({ name }) => name);
                found.push(verdict(subject, fatal, say(some(others), key)));
            }
            return group;
        });
    };
    const same = compare(
        subjects,
        identityOf,
        true,
        (others) => `is the same machine as ${others}: correct the address or ssh.host of one`,
    );
    const rest = subjects.filter((subject) => !same.includes(subject));
    compare(
        rest,
        ({ hostname }) => hostname.toLowerCase(),
        false,
        (others, name) => `shares the host name ${name} with ${others}: give each its own, with hostnamectl`,
    );
    compare(
        rest,
        ({ machineId }) => machineId,
        false,
        (others) =>
            `shares its machine ID with ${others}, and systemd derives MAC addresses and DHCP leases from it: ` +
            "empty /etc/machine-id and reboot",
    );
    return found;
}
