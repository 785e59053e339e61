import { type VerifyCheck, verifyCluster } from "../operations/verify";
import { onInterruption } from "./interruption";
import { pointToManual, say } from "./terminal";

export interface VerifyFlags {
    assetDir: string;
    kubeconfig?: string;
    timeout: string;
    json?: boolean;
}

/** One broken node fails many connections alike. */
const mostShown = 12;

function describe({ name, status, message, problems, remedy }: VerifyCheck): string {
    const more = problems.length > mostShown ? [`${problems.length - mostShown} more are in --json.`] : [];
    const details = [...problems.slice(0, mostShown), ...more, ...(remedy ? [remedy] : [])];
    return [`${status.padEnd(8)} ${name.padEnd(12)} ${message}`, ...details.map((line) => `    ${line}`)].join("\n");
}

export async function verify({ assetDir, kubeconfig, timeout, json }: VerifyFlags): Promise<void> {
    const controller = new AbortController();
    onInterruption(controller, "Removing the namespace.");
    const report = await verifyCluster({
        assetDir,
        kubeconfig,
        timeoutSeconds: Number(timeout),
        signal: controller.signal,
        onCheck: json ? undefined : (check) => say(describe(check)),
    });
    if (json) say(JSON.stringify(report, null, 2));
    if (!report.ok) pointToManual(report.checks.map(describe).join("\n"));
    process.exitCode = report.ok ? 0 : 1;
}
