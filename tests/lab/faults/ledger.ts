// What the client has seen of one cluster, and what that proves.

export interface Sighting {
    /** `cluster` is the UID of kube-system, and `etcd` the cluster ID of a member that has a leader. */
    type: "written" | "read" | "missed" | "cluster" | "etcd";
    value: string;
    server: string;
    /** When the request was sent. For a read, when its write was. */
    at: number;
}

export class Ledger {
    private readonly sightings: Sighting[] = [];
    /** From each restored snapshot to the end of its restore. */
    private readonly undone: { from: number; to: number }[] = [];

    add(sighting: Sighting): void {
        this.sightings.push(sighting);
    }

    noteRestore(from: number, to: number): void {
        this.undone.push({ from, to });
    }

    seen(type: Sighting["type"], since = 0): Sighting[] {
        return this.sightings.filter((it) => it.type === type && it.at >= since);
    }

    private standing(type: Sighting["type"]): Sighting[] {
        return this.seen(type).filter(({ at }) => !this.undone.some(({ from, to }) => from <= at && at <= to));
    }

    /** Call it before the cluster's Secrets are listed. */
    acknowledged(): string[] {
        return this.standing("written").map(({ value }) => value);
    }

    problems(): string[] {
        // A restore founds another etcd, and keeps kube-system.
        const restores = ({ at }: Sighting) => this.undone.filter(({ to }) => to < at).length;
        const etcds = this.standing("etcd");
        const groups = [
            this.seen("cluster"),
            ...[...new Set(etcds.map(restores))].map((count) => etcds.filter((it) => restores(it) === count)),
        ];
        const seconds = groups.flatMap(([first, ...rest]) => {
            const other = rest.find(({ value }) => value !== first.value);
            const where = ({ server, value }: Sighting) => `${value} at ${server}`;
            return other ? [`There was a second cluster: ${first.type} ${where(first)}, and ${where(other)}.`] : [];
        });
        const misses = this.standing("missed").map(
            ({ server, value }) => `${server} did not have the acknowledged write ${value}.`,
        );
        return [...seconds, ...new Set(misses)];
    }
}
