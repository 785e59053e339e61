import type { Problem } from "../problems";
import { isSupportedEtcd, kubernetesRelease, minorOf } from "../releases/versions";
import { wholeNumber } from "../validate/plain-options";
import type { PlannerOptions } from "./types";

/** What is wrong with the options whatever the cluster. */
export function checkOptions({ workersAtOnce, only, via = [] }: PlannerOptions): Problem[] {
    const isRelease = (version: string) =>
        /^\d+\.\d+\.\d+$/.test(version) && (kubernetesRelease(version) || isSupportedEtcd(version));
    const repeated = via.filter((version, at) => via.slice(0, at).some((other) => minorOf(other) === minorOf(version)));
    return [
        ...wholeNumber("workersAtOnce", workersAtOnce, 1),
        ...(only?.length === 0 ? [{ path: "only", message: "is empty: name a node or a pool, or leave it out" }] : []),
        ...via
            .filter((version) => !isRelease(version))
            .map((version) => ({
                path: "via",
                message: `${version} is no supported release of Kubernetes or etcd: write one like 1.33.4`,
            })),
        ...repeated
            .filter(isRelease)
            .map((version) => ({ path: "via", message: `has two releases of ${minorOf(version)}: keep one` })),
    ];
}
