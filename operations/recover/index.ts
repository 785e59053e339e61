// Rebuilds a lost quorum of etcd around one surviving controller.
import { type Access, accessOf, namesWithRole } from "../../core/access";
import { certificateFingerprint } from "../../core/node/record";
import { pkiFileNames } from "../../core/pki/names";
import { readCertificates } from "../../core/pki/x509";
import { InvalidInputError } from "../../core/problems";
import type { ClusterDescription } from "../../core/settings/types";
import { resolveSettings } from "../../core/validate";
import { Cluster } from "../apply/cluster";
import { openAssets } from "../assets";
import { defaultAssetDir } from "../defaults";
import { Fleet, type FleetOptions } from "../ssh/fleet";
import { linesOf } from "../ssh/output";
import type { Reach } from "./lease";
import { recoverScript, survey } from "./survey";

export type { Reach };

export interface RecoverPlan {
    clusterName: string;
    from: string;
    /** How far the survivor's data reaches. Unset if its etcd does not answer. */
    reach?: Reach;
    /** The other controllers. An `empty` one was logged in to and has no data. Of a `silent` one nothing answers. */
    lost: { name: string; found: "empty" | "silent" }[];
    /** The machines from which the lost ones' ports were tried. */
    witnesses: string[];
}

export interface RecoverResult extends RecoverPlan {
    /** The folder on the survivor that holds its data as it was. */
    copy: string;
}

export interface RecoverOptions extends FleetOptions {
    /** The controller that has survived. */
    from: string;
    /** The folder that `apply`, `up` or a program writes. Default: `assets`. */
    assetDir?: string;
    /** In the folder's place. No key is needed, since the survivor uses its own. */
    description?: ClusterDescription;
    /** Called before anything changes. If it rejects, nothing does. */
    approve?: (plan: RecoverPlan) => void | Promise<void>;
    /** Called as each step on the survivor starts. */
    onStep?: (title: string) => void;
}

function clusterOf({ description, assetDir }: RecoverOptions): { access: Access; authorities?: string[] } {
    if (description && assetDir !== undefined) {
        throw new InvalidInputError([{ path: "assetDir", message: "is not read beside a description. Give one." }]);
    }
    if (description) return { access: accessOf(resolveSettings(description)) };
    const assets = openAssets(assetDir ?? defaultAssetDir);
    const bundle = readCertificates(assets.read(`tls/${pkiFileNames.clusterBundle}`));
    return { access: assets.access, authorities: bundle.map((each) => certificateFingerprint(each.toString())) };
}

function checkChoice(access: Access, from: string): void {
    const controllers = namesWithRole(access, "controller");
    const refuse = (path: string, message: string) => new InvalidInputError([{ path, message }]);
    if (!access.etcd) throw refuse("etcd", "is external, so its quorum is not ours to rebuild.");
    if (controllers.length === 0) throw refuse("nodes", "has no controller, so there is no machine to reach.");
    if (!controllers.includes(from)) throw refuse("from", `is no controller. Choose from ${controllers.join(", ")}.`);
}

async function rebuild(cluster: Cluster, { from, onStep }: RecoverOptions): Promise<string> {
    const stepLine = /^\d\d:\d\d:\d\d (.*)/;
    function onLine(line: string): void {
        const title = stepLine.exec(line)?.[1];
        if (title) onStep?.(title);
    }
    const connection = await cluster.connect(from);
    const outcome = await connection.script(recoverScript(cluster, from, "recover_quorum"), { onLine });
    const [copy] = linesOf(outcome.stdout, "copy");
    if (outcome.status === 0 && copy) return copy;
    const reason = outcome.stderr.trim() || `exit status ${outcome.status}`;
    throw new Error(`The recovery on ${from} did not finish: ${reason}\nMend the cause, and run recover again.`);
}

/**
 * Makes one controller's etcd a cluster of its own, and starts its control plane. `applyCluster` then grows it again.
 * Rejects with an `InvalidInputError`, before it changes anything, unless the other controllers are gone.
 */
export async function recoverCluster(options: RecoverOptions): Promise<RecoverResult> {
    const { from, approve } = options;
    const { access, authorities } = clusterOf(options);
    checkChoice(access, from);
    return Fleet.use(options, async (fleet) => {
        const cluster = new Cluster(access, fleet);
        const { survivor, others, witnesses } = await survey(cluster, from, authorities);
        const lost = others.map(({ name, state }) => ({
            name,
            found: typeof state === "string" ? ("silent" as const) : ("empty" as const),
        }));
        const plan = { clusterName: access.clusterName, from, reach: survivor.reach, lost, witnesses };
        const asked = Date.now();
        await approve?.(plan);
        // A machine may have come back while a person thought it over.
        if (Date.now() - asked > 10_000) await survey(cluster, from, authorities);
        return { ...plan, copy: await rebuild(cluster, options) };
    });
}
