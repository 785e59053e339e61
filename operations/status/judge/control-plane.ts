import type { Lease, Objects, Pod, Seen, Wanted } from "../types";
import type { Explain } from "./failures";
import { critical, verdictOn, warning, type Check, type Fault } from "./levels";

const listed = <T>(seen: Seen<T[]>) => ("value" in seen ? seen.value : []);

/** A kubelet that is gone cannot take back its word that a pod is ready. */
export function readyPods({ pods, nodes }: Objects): Pod[] {
    const down = new Set(listed(nodes).flatMap(({ name, ready }) => (ready ? [] : [name])));
    return listed(pods).filter(({ ready, node = "" }) => ready && !down.has(node));
}

function leaseFaults(program: string, lease: Lease | undefined): Fault[] {
    if (!lease?.held) return [critical(`${program}: none is running, for none holds its lease`)];
    if (lease.ageSeconds <= lease.durationSeconds) return [];
    return [critical(`${program}: none is working, for its lease was last renewed ${lease.ageSeconds} s ago`)];
}

/** A manifest that is lost, or that the kubelet cannot read, leaves no pod that could be unready. */
function missingPods({ controllers }: Wanted, pods: Pod[], registered: Set<string>): string[] {
    return controllers
        .filter(({ name }) => registered.has(name))
        .flatMap(({ name, programs }) =>
            programs
                .filter((program) => !pods.some((pod) => pod.node === name && pod.program === program))
                .map((program) => `${program}-${name}`),
        );
}

/** The leases tell whether a scheduler and a controller manager work at all, and the pods whether each one does. */
export function judgeControlPlane(wanted: Wanted, objects: Objects, explain: Explain): Check {
    const unknown = (text: string): Fault[] => [{ level: "unknown", text }];
    const faults = objects.leases.flatMap(({ program, seen }) =>
        "value" in seen
            ? leaseFaults(program, seen.value)
            : unknown(`${program}: its lease cannot be read: ${explain(seen.failure)}`),
    );
    if ("failure" in objects.pods) {
        return verdictOn("control-plane", `pods cannot be listed: ${explain(objects.pods.failure)}`, faults, "unknown");
    }

    const pods = objects.pods.value;
    const ready = readyPods(objects);
    for (const { program, lease } of wanted.elections) {
        if (lease || ready.some((pod) => pod.program === program)) continue;
        const text = `${program}: has no ready pod, and runs without a lease that would tell more`;
        faults.push(...(pods.length > 0 ? [critical(text)] : unknown(text)));
    }
    if (pods.length === 0) return verdictOn("control-plane", "no kubelet reports a static pod", faults);

    const missing = missingPods(wanted, pods, new Set(listed(objects.nodes).map(({ name }) => name)));
    faults.push(
        ...pods.filter((pod) => !ready.includes(pod)).map(({ name }) => warning(`${name}: not ready`)),
        ...missing.map((name) => warning(`${name}: missing`)),
    );
    return verdictOn("control-plane", `${ready.length} of ${pods.length + missing.length} static pods ready`, faults);
}
