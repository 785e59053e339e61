// Whether each node runs the folder's files, and what to do about one that does not.
import { someNames } from "../../../core/pki/report";
import type { ApiServer, Node, Script, Wanted } from "../types";
import { verdict, type Check } from "./levels";
import { differences, revisionDifference, waitsFor, type Difference } from "./records";

export interface Cluster {
    nodes: Node[];
    apiServers: ApiServer[];
    /** The members of etcd that the folder does not have. */
    unlistedMembers: string[];
    now: Date;
}

/** A node beside the folder's script for it. */
interface Standing {
    node: Node;
    script?: Script;
    differences: Difference[];
    /** Where there is one, it alone tells the order. */
    revision?: Difference;
}

/** What the whole cluster says about the folder. */
interface Evidence {
    /** The nodes that are newer than it. */
    newer: string[];
    /** The Nodes and members that it lacks. A controller's script deletes those that its last run listed. */
    unlisted: string[];
    /** The nodes that a script may have to wait for. */
    pending: Node[];
    now: Date;
}

const refresh = 'run "up" with the current description and state';

/** A member of a pool has the pool's name in its record, before it has the label. */
function scriptFor({ nodes, pools }: Wanted, { name, pool, record }: Node): Script | undefined {
    return nodes.get(name) ?? pools.get(pool ?? (record?.name === name ? "" : (record?.name ?? "")));
}

/** A record does not change with a renewal, but the certificate that a controller serves does. */
function renewal({ controllers }: Wanted, apiServers: ApiServer[], name: string): Difference[] {
    const rendered = controllers.find((controller) => controller.name === name)?.certificate;
    const served = apiServers.find((server) => server.name === name)?.served;
    if (!rendered || !served || served.distrust || served.validFrom === rendered.validFrom) return [];
    return Date.parse(served.validFrom) > Date.parse(rendered.validFrom)
        ? [{ order: "newer", what: "its certificate was issued after the folder's" }]
        : [{ order: "older", what: "its certificate was issued before the folder's" }];
}

/** All controllers' scripts have one revision, so even a controller that the folder lacks has a place in the order. */
function controllerRevision({ nodes, controllers }: Wanted, { record }: Node): Difference | undefined {
    const script = nodes.get(controllers[0]?.name ?? "");
    return record?.role === "controller" && script?.digest ? revisionDifference(record, script.record) : undefined;
}

function standingOf(wanted: Wanted, apiServers: ApiServer[], node: Node): Standing {
    const script = scriptFor(wanted, node);
    if (!script) return { node, differences: [], revision: controllerRevision(wanted, node) };
    if (!script.digest) return { node, script, differences: [] };
    // A node whose own files did not change in a later revision still shows that the folder is old.
    const revision = node.record && revisionDifference(node.record, script.record);
    if (node.files === undefined || node.files === script.digest) return { node, script, differences: [], revision };
    const recorded = node.record ? differences(node.record, script.record, wanted.rotation) : [];
    const issued = node.record?.selfRenewal ? [] : renewal(wanted, apiServers, node.name);
    return { node, script, differences: [...recorded, ...issued], revision };
}

const having = (all: Difference[], order: Difference["order"]) => all.filter((it) => it.order === order);

/** What shows the node to be newer, or older, than the folder. */
function signsOf({ differences, revision }: Standing, order: Difference["order"]): Difference[] {
    return revision && revision.order !== order ? [] : having([...differences, ...(revision ? [revision] : [])], order);
}

const listOf = (all: Difference[]) => `(${all.map(({ what }) => what).join("; ")})`;

/** Why this script must not be advised, whatever its own node is like. */
function danger(script: Script, { newer, unlisted, now }: Evidence): string | undefined {
    if (newer.length > 0) return `Do not run the folder's script: the folder is older than ${someNames(newer)}`;
    if (script.notAfter && script.notAfter <= now) {
        return `A certificate in the folder's script has expired, so it refuses; ${refresh}`;
    }
    if (script.record.role !== "controller" || unlisted.length === 0) return undefined;
    return (
        `The folder lacks ${someNames(unlisted)}, which this script may delete from the cluster. ` +
        `Do not run it unless you are removing just that; otherwise ${refresh}`
    );
}

function unfinished(applying: string, script: Script | undefined, evidence: Evidence): string {
    const fact = "its script is running, or was interrupted or failed: see its log";
    if (!script || script.digest !== applying) return `${fact} and run it again. That script is not this folder's`;
    const harm = danger(script, evidence);
    return harm ? `${fact}. ${harm}` : `${fact} and run it again`;
}

function refused(refusals: Difference[], surelyOlder: boolean): string {
    const remedy = `${[...new Set(refusals.map((it) => it.remedy))].join(" and ")}, or replace the machine`;
    if (refusals.every(({ order }) => order === "older")) {
        return `is too far behind ${listOf(refusals)}, so the folder's script refuses; ${remedy}`;
    }
    if (surelyOlder) return `runs old files, but the folder's script refuses it ${listOf(refusals)}; ${remedy}`;
    return (
        `the folder's script refuses it ${listOf(refusals)}, and which is newer cannot be known. ` +
        `If the folder is old, ${refresh}; if not, ${remedy}`
    );
}

/** Unset for a node that runs the folder's files. */
function advice(standing: Standing, evidence: Evidence): string | undefined {
    const { node, script, differences, revision } = standing;
    if (node.applying !== undefined) return unfinished(node.applying, script, evidence);
    if (!script) return "the folder has no script for it";
    if (!script.digest) return 'the folder\'s script for it is damaged: run "up" again';
    if (node.files === script.digest) return undefined;
    if (node.files === undefined) return "reports no files: its first run is under way or has failed; see its log";

    const [newer, older] = [signsOf(standing, "newer"), signsOf(standing, "older")];
    if (newer.length > 0)
        return `is newer than the folder ${listOf(newer)}. Do not run the folder's script; ${refresh}`;
    const refusals = differences.filter(({ remedy }) => remedy !== undefined);
    if (refusals.length > 0) return refused(refusals, revision !== undefined);

    const isOlder = revision !== undefined || (older.length > 0 && older.length === differences.length);
    const fact = isOlder ? `runs old files ${listOf(older)}` : "runs other files, and which are newer cannot be known";
    const harm = danger(script, evidence);
    if (harm) return `${fact}. ${harm}`;
    const first = evidence.pending.flatMap(({ name, record }) =>
        name !== node.name && node.record && record && waitsFor(node.record, script.record, record) ? [name] : [],
    );
    if (first.length > 0) return `${fact}. Its script fails until these have caught up: ${someNames(first)}`;
    return isOlder
        ? `${fact}; run its install.sh again`
        : `${fact}. If the folder is from the latest "up", run its install.sh`;
}

export function judgeFiles(wanted: Wanted, { nodes, apiServers, unlistedMembers, now }: Cluster): Check {
    const reports = ({ files, applying }: Node) => files !== undefined || applying !== undefined;
    if (!nodes.some(reports)) return verdict("files", "skipped", "no node was set up by a boot file");

    const standings = nodes.map((node) => standingOf(wanted, apiServers, node));
    const names = (chosen: Standing[]) => chosen.map(({ node }) => node.name);
    const newer = names(standings.filter((it) => signsOf(it, "newer").length > 0));
    const unlisted = [...new Set([...names(standings.filter(({ script }) => !script)), ...unlistedMembers])];
    const controllers = nodes.filter(({ record }) => record?.role === "controller");

    const ours = standings.filter(({ node, script }) => script || reports(node));
    const failing = ours.flatMap((standing) => {
        // A worker waits for controllers only, which keeps this linear in a large cluster.
        const pending = standing.script?.record.role === "controller" ? nodes : controllers;
        const text = advice(standing, { newer, unlisted, pending, now });
        return text ? [`${standing.node.name}: ${text}`] : [];
    });
    const message = `${ours.length - failing.length} of ${ours.length} nodes run the folder's files`;
    return verdict("files", failing.length > 0 ? "warning" : "ok", message, failing);
}
