import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";

function* filesUnder(root: string, relative: string): Generator<string> {
    if (!fs.statSync(path.join(root, relative)).isDirectory()) return yield relative;
    for (const name of fs.readdirSync(path.join(root, relative)).sort()) {
        if (name !== ".git") yield* filesUnder(root, path.posix.join(relative, name));
    }
}

/** Of a chart's folder or archive, wherever it lies. Unset if there is no chart at that path. */
export function localChartDigest(chart: string): string | undefined {
    const stats = fs.existsSync(chart) && fs.statSync(chart);
    if (!stats || (stats.isDirectory() && !fs.existsSync(path.join(chart, "Chart.yaml")))) return undefined;
    const hash = createHash("sha256");
    for (const file of filesUnder(chart, "")) {
        const content = fs.readFileSync(path.join(chart, file));
        hash.update(`${file}\0${content.length}\0`).update(content);
    }
    return hash.digest("hex").slice(0, 32);
}

export const missingChart = (chart: string) =>
    `is no chart: ${path.resolve(chart)} is neither a folder with a Chart.yaml nor an archive. A relative path starts at the working folder.`;
