// Adds to a plan what changes in each file. A machine's first change is compared with the files that it has.
import { nodePaths } from "../../core/layout";
import { maskedDiff, shownDiff } from "../../core/planner/diff";
import type { Plan } from "../../core/planner/types";
import type { Destination } from "../../core/planner/wanted";
import { maskedFiles, shownHostFiles } from "../../core/report/machine-files";
import { shownFile } from "../../core/settings/mask-config";
import type { Cluster } from "./cluster";

/** Keys and certificates are all mask, and stay on the machine. */
const isShown = (text: string | undefined): text is string => text !== undefined && !/^(\*\*\*\s*)+$/.test(text);

/** What a machine has at a host file's path, masked by the mode that it has there. */
async function shownOn(cluster: Cluster, machine: string, path: string): Promise<string> {
    const read = ["sh", "-c", 'stat -Lc %a "$0" && cat "$0"', path];
    const [mode = "", text = ""] = (await (await cluster.connect(machine)).run(read)).stdout.split(/\n([^]*)/);
    return mode === "" ? "" : shownFile(text, mode);
}

export async function addDiffs(cluster: Cluster, wanted: Destination, { stages }: Plan): Promise<void> {
    const latest = new Map<string, Record<string, string>>();
    for (const { step, waves } of stages) {
        for (const action of waves.flatMap(({ actions }) => actions)) {
            if (!("drift" in action)) continue;
            const { machine, pool, kind, writes = [], restarts = [] } = action;
            const [{ settings }, which] = [wanted.at(step), pool === undefined ? { node: machine } : { pool }];
            const [files, hostFiles] = [maskedFiles(settings, which), shownHostFiles(settings, which)];
            const earlier = latest.get(machine);
            latest.set(machine, files);
            if (kind === "found" || kind === "join" || (pool !== undefined && !earlier)) continue;
            const diffs: string[] = [];
            for (const path of new Set([
                ...writes,
                ...restarts.map((name) => `${nodePaths.staticPods}/${name}.yaml`),
            ])) {
                const text = files[path];
                if (!isShown(text)) continue;
                if (path in hostFiles) {
                    const old = earlier ? (earlier[path] ?? "") : await shownOn(cluster, machine, path);
                    diffs.push(shownDiff(path, old, text));
                    continue;
                }
                const old = earlier
                    ? (earlier[path] ?? "")
                    : (await (await cluster.connect(machine)).run(["cat", path])).stdout;
                diffs.push(maskedDiff(path, asRendered(old), text));
            }
            action.diff = diffs.join("");
        }
    }
}

/** A controller fills these in by itself. */
const asRendered = (text: string) =>
    text.replace(
        /(--initial-cluster(?:-(state|token))?=)[^"\n]*/g,
        (_, flag: string, part = "cluster") => `${flag}@${part.toUpperCase()}@`,
    );
