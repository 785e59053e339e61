import type { Addon, Objects } from "../types";
import type { Explain } from "./failures";
import { verdict, verdictOn, warning, type Check, type Fault } from "./levels";

/** Pods keep their network without a CNI's operator, and nodes have a kubelet of their own. */
const isVital = ({ part, kind }: Addon) => part === "coredns" || (kind === "DaemonSet" && part !== "kubelet");

function faultOf({ addon, seen }: Objects["addons"][number], explain: Explain): Fault | undefined {
    const name = `${addon.kind} ${addon.name}`;
    if ("failure" in seen) return { level: "unknown", text: `${name}: cannot be read: ${explain(seen.failure)}` };
    const level = isVital(addon) ? "critical" : "warning";
    if (!seen.value) return { level, text: `${name}: is in manifests/${addon.part}, but not in the cluster` };
    if (addon.kind === "Service") return undefined;
    const { ready, desired } = seen.value;
    if (ready === 0) return { level, text: `${name}: has no ready pod` };
    return ready < desired ? warning(`${name}: ${ready} of ${desired} pods ready`) : undefined;
}

export function judgeAddons(addons: Objects["addons"], explain: Explain): Check {
    if (addons.length === 0) return verdict("addons", "skipped", "the folder has no manifests");
    const faults = addons.flatMap((addon) => faultOf(addon, explain) ?? []);
    return verdictOn("addons", `${addons.length - faults.length} of ${addons.length} in order`, faults);
}
