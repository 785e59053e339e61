// Carries out the actions of core/planner/full-etcd.ts.
import { accessTo } from "../../core/access";
import { type VisitModule, visitScript } from "../../core/boot/visit";
import type { SpaceAction } from "../../core/planner/types";
import type { Assets } from "../assets";
import { lastWords } from "../ssh/output";
import type { Cluster } from "./cluster";

const modules: VisitModule[] = ["common.sh", "api.sh", "etcd.sh", "etcd-space.sh", "full-etcd.sh"];
const defaultQuota = 2 * 1024 ** 3;

/** Gives the reason if it fails. */
export async function makeRoom(cluster: Cluster, assets: Assets, { kind, machine }: SpaceAction) {
    const [, quota] = /--quota-backend-bytes=(\d+)/.exec(assets.read(`static-manifests/${machine}/etcd.yaml`)) ?? [];
    const variables = {
        WORK: accessTo(cluster.access, { node: machine }).paths.work,
        QUOTA: Number(quota) || defaultQuota,
    };
    const script = visitScript(modules, variables, kind === "defragment" ? "shrink_member" : "disarm_alarms");
    const outcome = await (await cluster.connect(machine)).script(script);
    return outcome.status === 0 ? undefined : `${machine}: ${outcome.stderr.trim() || lastWords(outcome)}`;
}
