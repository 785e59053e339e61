// Each handler that any machine has gets a RuntimeClass. One that some machines lack sends its pods to the others.
import type { KubernetesObject } from "../manifest";
import { distinctSettings, type Machine, machineSettings } from "../settings/machine";
import type { Settings } from "../settings/types";

export function handlersOf({ runtime }: Settings): string[] {
    return [...new Set([...runtime.enabled, ...Object.keys(runtime.handlers).sort()])];
}

/** No kubelet can give itself a label of this domain, and so draw sandboxed pods to a machine that has no sandbox. */
const labelOf = (handler: string) => ({ [`handler.node-restriction.kubernetes.io/${handler}`]: "true" });

function survey(cluster: Settings): { all: string[]; isEverywhere: (handler: string) => boolean } {
    const lists = distinctSettings(cluster).map(handlersOf);
    const all = [...new Set(lists.flat())];
    const everywhere = new Set(all.filter((handler) => lists.every((list) => list.includes(handler))));
    return { all, isEverywhere: (handler) => everywhere.has(handler) };
}

export function runtimeClasses(cluster: Settings): KubernetesObject[] {
    const { all, isEverywhere } = survey(cluster);
    return all.map((name) => ({
        apiVersion: "node.k8s.io/v1",
        kind: "RuntimeClass",
        metadata: { name },
        handler: name,
        ...(!isEverywhere(name) && { scheduling: { nodeSelector: labelOf(name) } }),
    }));
}

/** Gives the labels by which those classes find a machine. */
export function handlerLabeller(cluster: Settings): (machine: Machine) => Record<string, string> {
    const { isEverywhere } = survey(cluster);
    return (machine) => {
        const selected = handlersOf(machineSettings(cluster, machine)).filter((name) => !isEverywhere(name));
        return Object.assign({}, ...selected.map(labelOf));
    };
}
