import type { Result } from "./site";

export const tableHead = [
    "| Operation | Seconds | Requests | Failed after one retry | Longest gap (s) | Acknowledged writes lost |",
    "| --- | --: | --: | --: | --: | --: |",
].join("\n");

export function tableRow({ operation, seconds, requests, failures, longestGapSeconds, lost }: Result) {
    return `| ${[operation, seconds.toFixed(0), requests, failures.length, longestGapSeconds.toFixed(1), lost].join(" | ")} |`;
}

/** A restore has an outage by its nature. Nothing else may fail a request, and nothing may lose a write. */
export function misses({ operation, failures, lost }: Result) {
    const failed = operation.startsWith("Restore") ? [] : failures;
    return [...failed.map((why) => `${operation}: ${why}`), ...(lost > 0 ? [`${operation}: ${lost} writes lost`] : [])];
}
