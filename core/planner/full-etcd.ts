// An etcd that has reached its quota takes no writes, and every script writes. So this comes before all else.
import type { Step } from "./steps";
import type { Survey } from "./survey";
import type { Stage, Wave } from "./types";

/** Unset unless a member that has a leader reports the alarm. */
export function fullEtcdStage({ controllers }: Survey, step: Step): Stage | undefined {
    const members = controllers.flatMap(({ name, state }) => {
        const role = state.controller?.fullEtcd;
        return role ? [{ name, role }] : [];
    });
    const order = ["follower", "leader"].flatMap((role) => members.filter((it) => it.role === role));
    const last = order.at(-1);
    if (!last) return undefined;
    const waves: Wave[] = [
        ...order.map(({ name }) => ({
            title: `Compact and defragment etcd on ${name}`,
            actions: [{ kind: "defragment" as const, machine: name }],
        })),
        { title: "Clear etcd's alarm", actions: [{ kind: "disarm", machine: last.name }] },
    ];
    return { title: "Make room in etcd, which is full", step, waves };
}
