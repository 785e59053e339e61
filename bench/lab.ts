// The rows that operate whole clusters. They need root.
import { skipWithoutLab, withLab } from "../tests/lab/harness";
import { bootKubeadm, operateKubeadm } from "./kubeadm-cluster";
import { amountRow, inTurn, ratioRow, type Row } from "./measure";
import { bootOurs, operateOurs } from "./own-cluster";
import { older } from "./site";

export async function labRows(): Promise<Row[]> {
    const obstacle = skipWithoutLab("kubeadm", "ssh", "ssh-keygen");
    if (obstacle) return [{ measure: "Operations", result: `not measured: ${obstacle}` }];
    const options = { kubernetes: older };
    const theirs = await withLab(operateKubeadm, options);
    const { idle, unchanged, ...ours } = await withLab(operateOurs, options);
    const more = await inTurn(2, {
        theirs: () => withLab(bootKubeadm, options),
        ours: async () => (await withLab(bootOurs, options)).boot,
    });
    const boots = { ours: [ours.boot, ...more.ours], theirs: [theirs.boot, ...more.theirs] };
    const baseline = "a login and `up`";
    return [
        ratioRow("`apply`, bare machines to cluster DNS", boots.ours, "kubeadm and its joins", boots.theirs, 0.75),
        ratioRow("A minor upgrade", [ours.upgrade], "kubeadm", [theirs.upgrade], 0.5),
        ratioRow("Renewing every leaf", [ours.renewal], "kubeadm, with restarts", [theirs.renewal], 0.25),
        ratioRow("Rotating the cluster's CA", [ours.rotation], "our upgrade", [ours.upgrade], 2),
        ratioRow("`plan` with nothing to do", unchanged.plan, baseline, unchanged.baseline, 1.5),
        ratioRow("`apply` with nothing to do", unchanged.apply, baseline, unchanged.baseline, 1.5),
        amountRow("The idle reconciler in a minute, four Nodes", idle.reconciler, "kubelet", idle.kubelet, "s", 0.25),
    ];
}
