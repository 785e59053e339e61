import path from "node:path";
import { messageOf, say } from "./terminal";
import { certificateExpiries, type Thresholds } from "./status/certificates";
import { getWithin, readKubeconfig } from "./status/client";
import { exitCodes, verdict, worst, type Check } from "./status/levels";
import { checkNodes, checkStaticPods, nodeChecks } from "./status/nodes";
import { checkApi, checkEtcd } from "./status/servers";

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

async function clusterChecks(options: StatusOptions, seconds: number, thresholds: Thresholds): Promise<Check[]> {
    const { assetDir, kubeconfig = path.join(assetDir, "auth", "kubeconfig") } = options;
    const get = getWithin(seconds);
    const api = readKubeconfig(kubeconfig);
    async function throughApi(): Promise<Check[]> {
        const { answers, ...check } = await checkApi(get, api, thresholds);
        const others = answers
            ? await Promise.all([checkStaticPods(get, api), checkNodes(get, api, assetDir)])
            : ["control-plane", ...nodeChecks].map((name) => verdict(name, "unknown", "needs the API"));
        return [check, ...others.flat()];
    }
    const [checks, etcd] = await Promise.all([throughApi(), checkEtcd(get, api, assetDir, thresholds)]);
    return checks.toSpliced(1, 0, etcd);
}

/** Never throws: what stops it from looking is a check with the status `unknown`. */
export async function statusReport(options: StatusOptions, now: Date) {
    let certificates: ReturnType<typeof certificateExpiries> = [];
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

const shown = 10;

/** Kubelets write the annotations that are quoted here, so nothing that a terminal would obey gets through. */
const printable = (text: string) => text.replace(/\p{Cc}/gu, " ");

function describe({ status, certificates, checks }: Awaited<ReturnType<typeof statusReport>>): string {
    const isBad = (entry: { status: string }) => entry.status !== "ok" && entry.status !== "skipped";
    const bad = [
        ...(certificates.some(isBad) ? ["certificates"] : []),
        ...checks.filter(isBad).map(({ name }) => name),
    ];
    const width = [...certificates, ...checks].reduce((widest, { name }) => Math.max(widest, name.length), 0);
    const row = (level: string, name: string, text: string) => `  ${level.padEnd(8)}  ${name.padEnd(width)}  ${text}`;
    const section = (heading: string, rows: string[]) => (rows.length > 0 ? ["", heading, ...rows] : []);
    return [
        // Monitoring shows the first line.
        `${status.toUpperCase()}${bad.length > 0 ? `: ${bad.join(", ")}` : ""}`,
        ...section(
            "Certificates",
            certificates.map(({ status, name, notAfter, message }) =>
                row(status, name, notAfter ? `${notAfter.slice(0, 10)}  ${message}` : message),
            ),
        ),
        ...section(
            "Cluster",
            checks.flatMap(({ status, name, message, failing }) => [
                row(status, name, message),
                ...failing.slice(0, shown).map((item) => row("", "", `- ${item}`)),
                ...(failing.length > shown ? [row("", "", `- and ${failing.length - shown} more: see --json`)] : []),
            ]),
        ),
    ]
        .map(printable)
        .join("\n");
}

export async function status(options: StatusOptions): Promise<void> {
    const report = await statusReport(options, new Date());
    say(options.json ? JSON.stringify(report, null, 2) : describe(report));
    process.exitCode = exitCodes[report.status];
}
