import type { KubernetesObject } from "../manifest";
import type { Settings } from "../settings/types";
import { apiNames, controllersOf } from "../topology";
import { shortDigest } from "../digest";
import { type Machine, machinesOf, taintText } from "../settings/machine";
import { handlerLabeller } from "./runtime-classes";

export const reconcilerNamespace = "cluster-bootstrap";

/** Labels and taints, as one line that many machines can share. */
function profile(machine: Machine, handlerLabels: Record<string, string>): string {
    const labels = {
        ...machine.labels,
        ...handlerLabels,
        ...Object.fromEntries(machine.roles.map((role) => [`node-role.kubernetes.io/${role}`, ""])),
        ...(machine.kind === "pool" && { "node-restriction.kubernetes.io/pool": machine.name }),
    };
    const pairs = Object.entries(labels).map(([key, value]) => `${key}=${value}`);
    return [pairs.sort(), machine.taints.map(taintText)].map((items) => items.join(",") || "-").join(" ");
}

/**
 * What the reconciler knows of the cluster. It lives in the cluster, so all controllers act on the same version.
 * Each line is a kind and its fields; see agent/reconciler.sh.
 */
export function inventory(settings: Settings): KubernetesObject {
    const profiles = new Map<string, string>();
    const handlerLabels = handlerLabeller(settings);
    const machines = machinesOf(settings).map((machine) => {
        const text = profile(machine, handlerLabels(machine));
        if (!profiles.has(text)) profiles.set(text, shortDigest(text));
        return [machine.kind, machine.name, profiles.get(text), ...machine.addresses].join(" ");
    });
    // A kubelet's serving certificate comes from the cluster's CA, so one for these would pose as the API.
    const reserved = new Set([
        ...apiNames(settings),
        ...controllersOf(settings).flatMap((controller) => controller.etcdHost ?? []),
        settings.apiServer.serviceIp,
        ...["kubernetes", "kubernetes.default", "localhost", "127.0.0.1", "::1"],
    ]);
    const lines = [
        ...[...reserved].map((name) => `reserved ${name}`),
        ...[...profiles].map(([text, id]) => `profile ${id} ${text}`),
        ...machines,
    ];
    return {
        apiVersion: "v1",
        kind: "ConfigMap",
        metadata: { name: "inventory", namespace: reconcilerNamespace },
        data: { lines: `${lines.join("\n")}\n` },
    };
}
