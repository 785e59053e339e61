// One archive of all that helps to find out what is wrong with a cluster. Whatever cannot be had is a gap, not a failure.
import fs from "node:fs";
import path from "node:path";
import pLimit from "p-limit";
import { type Access, accessOf, type Login } from "../../core/access";
import { agentFiles, visitFiles } from "../../core/node/agent.generated";
import { InvalidInputError, type Problem } from "../../core/problems";
import { maskSettings } from "../../core/settings";
import { printableKey } from "../../core/settings/mask";
import type { ClusterDescription } from "../../core/settings/types";
import { checkArguments } from "../../core/validate";
import { readAssetRecord } from "../../storage/asset-folder";
import { planCluster } from "../apply";
import { openAssets } from "../assets";
import { defaultAssetDir } from "../defaults";
import { Fleet, type FleetOptions } from "../ssh/fleet";
import { messageOf } from "../words";
import { writeArchive } from "./archive";
import { addFolderSecrets, statusOf } from "./folder";
import { collectFrom, type MachineParts, unpack } from "./machine";
import { KnownSecrets } from "./secrets";

export interface SupportOptions {
    /** The arguments of `ClusterBootstrap`, as plain values. Without them, the asset folder says what should run. */
    description?: ClusterDescription;
    /** With `description`: the folder of Pulumi's state, or the URL of its backend, for the plan. */
    state?: string;
    backend?: string;
    /** Default: the description's `assetDir`, else `assets`. */
    assetDir?: string;
    /** The archive, which must not exist. Default: `support-CLUSTER-TIME.tar.gz`. */
    output?: string;
    /** The nodes to visit. Default: all. */
    only?: string[];
    /** Addresses by name: of further machines, such as a pool's members, or in place of a node's own. */
    hosts?: Record<string, string>;
    /** How many lines of each log, from its end. Default: 2000. */
    lines?: number;
    /** How long one machine may take. Default: 180. */
    timeoutSeconds?: number;
    /** Default: true. */
    plan?: boolean;
    /** How `ssh` is run. */
    ssh?: FleetOptions;
    onNote?(text: string): void;
}

export interface SupportResult {
    /** The archive's absolute path. */
    file: string;
    /** What it holds, within its one folder. */
    files: string[];
    /** What it lacks: a machine's share, `plan`, `status` or `assets`. */
    gaps: { what: string; reason: string }[];
}

const machinesAtOnce = 16;

function problemsOf({ only = [], hosts = {}, lines, timeoutSeconds }: SupportOptions, access: Access, file: string) {
    const problems: Problem[] = [];
    const complain = (path: string, message: string) => problems.push({ path, message });
    for (const [name, value, most] of [
        ["lines", lines, 100000],
        ["timeoutSeconds", timeoutSeconds, 3600],
    ] as const) {
        const isGood = value === undefined || (Number.isInteger(value) && value >= 1 && value <= most);
        if (!isGood) complain(name, `takes a whole number from 1 to ${most}`);
    }
    for (const name of only.filter((it) => !Object.hasOwn(access.nodes, it) && !Object.hasOwn(hosts, it))) {
        complain(
            "only",
            `${printableKey(name)} is not one of the nodes. Give a pool's member with its address, as a host`,
        );
    }
    for (const [name, address] of Object.entries(hosts)) {
        if (/^[a-z0-9][a-z0-9.-]{0,200}$/.test(name) && /^[^\s-]\S*$/.test(address)) continue;
        complain("hosts", `${printableKey(name)} needs a machine's name in lower case, and its address`);
    }
    if (fs.lstatSync(file, { throwIfNoEntry: false })) complain("output", `${file} exists. Name a new file`);
    try {
        fs.accessSync(path.dirname(file), fs.constants.W_OK);
    } catch {
        complain("output", `${path.dirname(file)} is no folder that you can write to`);
    }
    return problems;
}

function loginsOf(
    { nodes, ssh }: Access,
    { only = Object.keys(nodes), hosts = {} }: SupportOptions,
): [string, Login][] {
    return [...new Set([...only, ...Object.keys(hosts)])].map((name) => {
        const login = Object.hasOwn(nodes, name) ? nodes[name]?.login : undefined;
        const host = Object.hasOwn(hosts, name) ? hosts[name] : login?.host;
        return [name, { ...(login ?? ssh), host: host ?? name }];
    });
}

/** Changes nothing in the cluster. Throws `InvalidInputError` for bad options, before it contacts anybody. */
export async function collectSupport(options: SupportOptions): Promise<SupportResult> {
    const { description, state, backend, ssh = {}, lines = 2000, timeoutSeconds = 180, onNote } = options;
    const { settings, errors = [] } = description ? checkArguments(description) : {};
    if (errors.length > 0) throw new InvalidInputError(errors);
    const assetDir = path.resolve(options.assetDir ?? settings?.assetDir ?? defaultAssetDir);
    const access = settings ? accessOf(settings) : openAssets(assetDir).access;
    const now = new Date();
    const folder = `support-${access.clusterName}-${now.toISOString().replace(/[-:]|\.\d+/g, "")}`;
    const file = path.resolve(options.output ?? `${folder}.tar.gz`);
    const problems = problemsOf(options, access, file);
    if (problems.length > 0) throw new InvalidInputError(problems);

    const gaps: SupportResult["gaps"] = [];
    async function attempt<T>(what: string, work: () => T | Promise<T>): Promise<T | undefined> {
        try {
            return await work();
        } catch (error) {
            gaps.push({ what, reason: messageOf(error) });
            return undefined;
        }
    }
    const secrets = new KnownSecrets();
    for (const text of [...Object.values({ ...agentFiles, ...visitFiles }), JSON.stringify(access)])
        secrets.addPublic(text);
    if (settings) secrets.addSettings(settings);
    await attempt("assets", () => addFolderSecrets(secrets, assetDir));

    const logins = loginsOf(access, options);
    onNote?.("Reading the machines.");
    const machines = new Map<string, MachineParts["parts"]>();
    const visitAll = Fleet.use(ssh, (fleet) => {
        const limit = pLimit(machinesAtOnce);
        async function visit(name: string, login: Login) {
            const connection = await fleet.connect(login);
            const { parts, gap } = await collectFrom(connection, name, access, secrets, { lines, timeoutSeconds });
            machines.set(name, parts);
            if (gap) throw new Error(gap);
        }
        return Promise.all(logins.map(([name, login]) => limit(() => attempt(name, () => visit(name, login)))));
    });
    const [status] = await Promise.all([attempt("status", () => statusOf(assetDir, now)), visitAll]);

    async function makePlan() {
        onNote?.("Making the plan.");
        const ofState =
            description && (await attempt("plan", () => planCluster({ description, state, backend, assetDir, ssh })));
        return ofState ?? attempt(description ? "the folder's plan" : "plan", () => planCluster({ assetDir, ssh }));
    }
    const plan = options.plan === false ? undefined : await makePlan();
    const record = await attempt("assets", () => readAssetRecord<object>(assetDir));

    const scrub = secrets.scrubber();
    const shownGaps = gaps.map(({ what, reason }) => ({ what, reason: scrub(reason) }));
    const summary = { cluster: access.clusterName, time: now, machines: logins.map(([name]) => name), gaps: shownGaps };
    function* contents(): Iterable<[string, string]> {
        const scrubbed = (_: string, value: unknown) => (typeof value === "string" ? scrub(value) : value);
        const data = { summary, status, plan, assets: record, description: settings && maskSettings(settings) };
        for (const [name, value] of Object.entries(data)) {
            if (value !== undefined) yield [`${name}.json`, `${JSON.stringify(value, scrubbed, 2)}\n`];
        }
        for (const [name, parts] of machines) {
            for (const [part, packed] of parts) yield [`machines/${name}/${part}`, scrub(unpack(packed))];
        }
    }
    return { file, files: await writeArchive(file, folder, contents()), gaps: shownGaps };
}
