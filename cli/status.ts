import { messageOf } from "../operations/words";
import { say } from "./terminal";
import { clusterChecks } from "../operations/status";
import { certificateExpiries } from "../operations/status/certificates";
import { exitCodes, verdict, worst, type Check } from "../operations/status/judge/levels";
import { describe, type Report } from "./status-text";

export interface StatusOptions {
    assetDir: string;
    kubeconfig?: string;
    offline?: boolean;
    json?: boolean;
    timeout: string;
    warnDays?: string;
    criticalDays?: string;
}

function amount(flag: string, text: string | undefined, least: number, most: number): number | undefined {
    if (text === undefined) return undefined;
    if (/^\d+(\.\d+)?$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new Error(`${flag} takes a number from ${least} to ${most}.`);
}

/** Never throws: what stops it from looking is a check with the status `unknown`. */
export async function statusReport(options: StatusOptions, now: Date): Promise<Report> {
    let certificates: Report["certificates"] = [];
    let checks: Check[] = [];
    try {
        const seconds = amount("--timeout", options.timeout, 0.1, 3600) ?? 0;
        const warnDays = amount("--warn-days", options.warnDays, 0, 36500);
        const criticalDays = amount("--critical-days", options.criticalDays, 0, 36500);
        const thresholds = { now, warnDays, criticalDays };
        certificates = certificateExpiries(options.assetDir, thresholds);
        if (!options.offline) checks = await clusterChecks(options, seconds, thresholds);
    } catch (error) {
        checks = [verdict("input", "unknown", messageOf(error))];
    }
    return { status: worst([...certificates, ...checks].map(({ status }) => status)), certificates, checks };
}

export async function status(options: StatusOptions): Promise<void> {
    const report = await statusReport(options, new Date());
    say(options.json ? JSON.stringify(report, null, 2) : describe(report));
    process.exitCode = exitCodes[report.status];
}
