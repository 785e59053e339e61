import { createHmac } from "node:crypto";
import type { NodeRole } from "../arguments";
import { nodeDescriber } from "../node/describe";
import { leafNames } from "../pki/names";
import type { Secrets } from "../pki/types";
import { type Machine, machinesOf } from "../settings/machine";
import type { Settings } from "../settings/types";

/** A digest that may be public. Files hold passwords, so without the seed a plain digest would let one guess them. */
export function publicMark(seed: string, ...parts: unknown[]): string {
    return createHmac("sha256", seed)
        .update(`mark/${JSON.stringify(parts)}`)
        .digest("hex")
        .slice(0, 16);
}

/** A worker with nothing of its own, so that its files are what all workers share. No real one can have its name. */
export const anyWorker: Machine = {
    kind: "pool",
    name: "*",
    role: "worker",
    addresses: [],
    labels: {},
    roles: [],
    taints: [],
};

/** Without TLS bootstrap, the shared kubelet's leaf stands for the workers' own: what renews them all renews it too. */
export function withAnyWorker(secrets: Secrets): Secrets {
    const shared = secrets.leaves[leafNames.sharedKubelet];
    return shared ? { ...secrets, leaves: { ...secrets.leaves, [leafNames.node(anyWorker.name)]: shared } } : secrets;
}

/** Changes with any controller's files, or with what all workers share. A role's revision rises when it does. */
export function roleMark(settings: Settings, secrets: Secrets, role: NodeRole): string {
    const machines = machinesOf(settings).filter((machine) => machine.role === role);
    const described = role === "worker" && machines.length > 0 ? [anyWorker] : machines;
    const describe = nodeDescriber(settings, withAnyWorker(secrets));
    const digests = described.map((machine) => describe(machine).variables.DIGEST);
    const { gzip, addons } = settings.bootFiles;
    return publicMark(secrets.tokenSeed, role, digests, gzip, role === "controller" && addons);
}
