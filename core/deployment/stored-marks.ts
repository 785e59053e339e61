// The marks that Pulumi's state holds in the clear. Their number does not grow with the workers.
import { createHmac } from "node:crypto";
import { anyWorker, type MachineMarks, mapMarks } from "../changes/marks";
import type { ByRole } from "../changes/revisions";
import { isMap } from "../data";
import { leafNames } from "../pki/names";
import { nodeMachine } from "../settings/machine";
import type { Settings } from "../settings/types";
import type { Available } from "./available";

/** Undefined where a preview does not know it. */
type Mark = string | undefined;

/** Files hold passwords, which a plain digest would let a reader of the state guess. This one needs the token seed. */
function keyed({ keys: { tokenSeed } }: Available, ...parts: unknown[]): Mark {
    if (tokenSeed === undefined || parts.includes(undefined)) return undefined;
    const hash = createHmac("sha256", tokenSeed).update(`mark/${JSON.stringify(parts)}`);
    return hash.digest("hex").slice(0, 16);
}

const nodesOf = ({ nodes }: Settings, role: string) =>
    Object.keys(nodes)
        .filter((name) => nodes[name]?.role === role)
        .sort();

const hasWorkers = (settings: Settings) =>
    nodesOf(settings, "worker").length > 0 || Object.keys(settings.pools).length > 0;

/** A controller's inventory has every worker's address. */
function controllerMarks(available: Available, name: string): MachineMarks<Mark> | undefined {
    const marks = available.marker?.(nodeMachine(available.settings, name));
    return marks && { ...marks, files: available.hasSettings({ inventory: true }) ? marks.files : undefined };
}

/** Each changes with any controller's files, or with what all workers share. A role's revision rises when it does. */
export function roleMarks(available: Available): ByRole<string> {
    const { settings, marker, keys } = available;
    if (!marker || keys.tokenSeed === undefined) return {};
    const controllers = nodesOf(settings, "controller").map((name) => controllerMarks(available, name)?.files);
    const ownForms = nodesOf(settings, "controller").flatMap((name) => {
        const { bootFiles } = settings.nodes[name] ?? {};
        return bootFiles ? JSON.stringify([name, bootFiles], inOrder) : [];
    });
    const workers = hasWorkers(settings) ? [marker(anyWorker).files] : [];
    const { gzip, addons } = settings.bootFiles;
    return {
        controller: keyed(available, "controller", gzip, addons, ...controllers, ...ownForms),
        worker: keyed(available, "worker", gzip, ...workers),
    };
}

function ownSettingsMark(available: Available): Mark {
    const { settings, keys } = available;
    if (!available.hasSettings({})) return undefined;
    const workers = nodesOf(settings, "worker");
    const leaves = settings.enableTlsBootstrap ? [] : workers.map((name) => keys.leaves[leafNames.node(name)]?.cert);
    if (leaves.includes(undefined)) return undefined;
    const own = [workers.map((name) => [name, settings.nodes[name]]), settings.pools, leaves];
    return keyed(available, JSON.stringify(own, inOrder));
}

/** So that reordering a map in the description changes nothing. */
function inOrder(_: string, value: unknown): unknown {
    return isMap(value) ? Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)) : value;
}

export type ShownMarks = Mark | MachineMarks<Mark>;

/** The marks for a preview to show, by the title under which it does. The titles follow from the shape alone. */
export function shownMarks(shape: Settings): Record<string, (available: Available) => ShownMarks> {
    const shown = (marksOf: (available: Available) => MachineMarks<Mark> | undefined) => (available: Available) => {
        const marks = available.keys.tokenSeed === undefined ? undefined : marksOf(available);
        return marks && mapMarks(marks, (mark) => keyed(available, mark));
    };
    const controllers = nodesOf(shape, "controller").map((name) => [
        `controller ${name}`,
        shown((available) => controllerMarks(available, name)),
    ]);
    const workers = {
        "all workers and pools": shown(({ marker }) => marker?.(anyWorker)),
        "single workers or pools": ownSettingsMark,
    };
    return { ...Object.fromEntries(controllers), ...(hasWorkers(shape) && workers) };
}
