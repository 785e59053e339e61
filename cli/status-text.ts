import type { Expiry } from "../operations/status/judge/expiry";
import type { Check, exitCodes } from "../operations/status/judge/levels";

/** What `--json` prints. */
export interface Report {
    status: keyof typeof exitCodes;
    certificates: ({ name: string } & Expiry)[];
    checks: Check[];
}

const shown = 10;

/** Kubelets write the annotations that are quoted here, so nothing that a terminal would obey gets through. */
const printable = (text: string) => text.replace(/\p{Cc}/gu, " ");

export function describe({ status, certificates, checks }: Report): string {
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
