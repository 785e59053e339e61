// The report, from a description and what else there is: an asset folder's certificates, and a plan.
import fs from "node:fs";
import path from "node:path";
import type { Plan } from "../core/planner/types";
import { InvalidInputError, type Problem } from "../core/problems";
import { renderReport } from "../core/report";
import type { IssuedCertificates } from "../core/report/certificates";
import { checkedPlan } from "../core/report/plan-input";
import type { ClusterDescription, Settings } from "../core/settings/types";
import { checkArguments } from "../core/validate";

export interface ReportClusterOptions {
    /** The arguments of `ClusterBootstrap`, as plain values. */
    description: ClusterDescription;
    /** The folder that holds the cluster's assets, for the certificates' real dates. */
    assetDir?: string;
    /** What `planCluster` gave for this description. */
    plan?: Plan;
}

/** Reads only certificates, never a key. */
function certificatesIn(assetDir: string, clusterName: string): IssuedCertificates {
    if (!fs.existsSync(path.join(assetDir, "auth", `${clusterName}-config`))) {
        throw new Error(
            `${assetDir} holds no assets of "${clusterName}". Give --asset-dir the folder that "up" wrote for it.`,
        );
    }
    return (name) => {
        const file = path.join(assetDir, "tls", `${name}.crt`);
        return fs.existsSync(file) ? fs.readFileSync(file, "utf8") : undefined;
    };
}

export function reportPage(
    settings: Settings,
    warnings: Problem[],
    { assetDir, plan }: { assetDir?: string; plan?: unknown },
): string {
    return renderReport(settings, {
        now: new Date(),
        warnings,
        issued: assetDir === undefined ? undefined : certificatesIn(assetDir, settings.clusterName),
        plan: plan === undefined ? undefined : checkedPlan(plan, settings),
    });
}

/** One HTML page that pictures the cluster, and holds no secret. Throws `InvalidInputError` for a bad description or plan. */
export function reportCluster(options: ReportClusterOptions): string {
    const { settings, errors, warnings } = checkArguments(options.description);
    if (!settings) throw new InvalidInputError(errors);
    return reportPage(settings, warnings, options);
}
