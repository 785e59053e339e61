// The cluster of `npm run lab`, which CI also tests: three controllers, a declared worker, and one from a pool.
import type { Lab } from "./harness";

export const controllers = ["c1", "c2", "c3"];
export const workers = ["w1", "spot-a"];

export const standardCluster = (lab: Lab) =>
    lab.describe(controllers, ["w1"], {
        nodes: { w1: { role: "worker", roles: ["ingress"], labels: { tier: "front" } } },
        pools: { spot: { roles: ["batch"] } },
        kubelet: { servingCertificates: true },
        dns: { validationChecks: ["kubernetes.default.svc.cluster.local"] },
    });

export async function bootStandardCluster(
    lab: Lab,
    description = standardCluster(lab),
    report: (done: string) => void = () => {},
): Promise<void> {
    await Promise.all([lab.addNodes([...controllers, ...workers]), lab.up(description)]);
    report("machines booted and assets rendered");
    // All at once, as user data would run.
    await Promise.all([lab.install([...controllers, "w1"]), lab.install(["spot-a"], { pool: "spot" })]);
    report("every install.sh finished");
    await lab.waitForNodes([...controllers, ...workers]);
    report("nodes Ready");
}
