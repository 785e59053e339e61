import * as pulumi from "@pulumi/pulumi";
import { publicConfigFiles, publicManifests, renderAssets } from "../core/assets";
import { bootFileAssets, bootFileRenderer, checkBootFileSizes } from "../core/boot";
import type { NodeRole } from "../core/arguments";
import { roleMark } from "../core/changes/marks";
import { aboveFolder, type ByRole, type MarkedRevision, nodeRoles } from "../core/changes/revisions";
import type { Revisions } from "../core/node/revisions";
import { leafNames } from "../core/pki/names";
import type { FolderRecord } from "../storage/asset-copy";
import { readAssetRecord } from "../storage/asset-folder";
import { createRevisions } from "./revisions";
import { throwawaySecrets } from "../core/pki/issue";
import { hasAllRoots, type PartialKeys, secretsOf } from "../core/pki/plan";
import { keyWarnings, someNames } from "../core/pki/report";
import { certificateTable } from "../core/pki/table";
import type { Secrets } from "../core/pki/types";
import { formatProblem, type Problem } from "../core/problems";
import type { Settings } from "../core/settings";
import { type Arguments, isWorkerAddress, type Reading, withKnownRoots } from "./arguments";
import { checkFolderMove, checkFolderRoots, checkFolderTransition, writeAssetCopy } from "../storage/asset-copy";
import { once, outputOf } from "./outputs";
import { refusal } from "../core/problems";
import { createParts } from "./parts";
import { createPki } from "./pki";
import { issuerInput } from "./pki/issuer";

/** What a value is derived from. By default, from every argument and every key. */
export interface Needs {
    /** The only leaves that it reads. */
    leaves?: string[];
    /** The only workers whose addresses it reads. */
    workers?: string[];
    /** The only role whose revision it reads. */
    role?: NodeRole;
}

const inventoryPath = "manifests/reconciler/inventory.yaml";

type Renderer = ReturnType<typeof bootFileRenderer>;

/**
 * Turns plain functions into Outputs. Each is unknown in a preview only if what it needs is, and resolves only after
 * every guard has passed. `derive` must not return undefined, which stands for unknown.
 */
export interface Deployment {
    /** The settings with placeholders for Outputs. It decides which resources exist, and nothing else. */
    shape: Settings;
    /** The arguments with every Output that this run knows. It does not wait for the keys. */
    reading: Promise<Reading>;
    /** Not secret. The settings are not masked, so `derive` must leave their secrets out. */
    fromSettings<T>(derive: (settings: Settings) => T, needs?: Needs): pulumi.Output<T>;
    /** Secret. */
    fromSecrets<T>(derive: (settings: Settings, secrets: Secrets) => T, needs?: Needs): pulumi.Output<T>;
    /** Secret. */
    fromBootFiles<T>(derive: (renderer: Renderer) => T, needs?: Needs): pulumi.Output<T>;
    manifests(): pulumi.Output<Record<string, string>>;
    assets(): pulumi.Output<Record<string, string>>;
}

/** All that one run knows once the arguments and the keys have resolved. */
function knowledgeOf(reading: Reading, keys: PartialKeys, manifests: () => Record<string, string>) {
    const { settings, unknown } = reading;
    const unknownPaths = new Set(unknown);
    const clusterKnown = unknown.every((path) => isWorkerAddress(settings, path));
    const pending = certificateTable(settings).flatMap(({ name }) => (Object.hasOwn(keys.leaves, name) ? [] : [name]));
    const secrets = hasAllRoots(keys, settings.pki.rotation) ? secretsOf(settings, keys) : undefined;
    const settingsKnown = ({ workers }: Needs) =>
        workers
            ? clusterKnown && !workers.some((name) => unknownPaths.has(`nodes.${name}.address`))
            : unknown.length === 0;
    return {
        settings,
        pending,
        settingsKnown,
        secretsFor({ leaves }: Needs) {
            const issued = leaves ? !leaves.some((name) => pending.includes(name)) : pending.length === 0;
            return issued ? secrets : undefined;
        },
        manifests,
        assets: once(() => secrets && renderAssets(settings, secrets, manifests())),
        secrets,
    };
}

async function checkSizes(reading: Reading, secrets: Secrets | undefined, revisions: Revisions): Promise<void> {
    if (reading.settings.bootFiles.maxBytes === undefined) return;
    // Where a preview lacks keys, throwaway ones of the same kind have the same size.
    const settings = withKnownRoots(reading);
    const problems = checkBootFileSizes(settings, secrets ?? (await throwawaySecrets(settings, new Date())), revisions);
    if (problems.length > 0) throw refusal(problems);
}

function* concat<T>(...parts: Iterable<T>[]): Iterable<T> {
    for (const part of parts) yield* part;
}

/** Creates a cluster's children, runs its guards, and keeps the asset folder current. */
export function deploy(name: string, args: Arguments, parent: pulumi.Resource): Deployment {
    const shape = args.first.settings;
    const said = new Set<string>();
    function warn(problems: Problem[]) {
        for (const text of problems.map(formatProblem)) {
            if (!said.has(text)) void pulumi.log.warn(text, parent);
            said.add(text);
        }
    }
    warn(args.first.warnings);

    const checked = args.resolve().then((reading) => {
        const { settings, unknown } = reading;
        const input = issuerInput(reading);
        const folder = unknown.includes("assetDir") ? undefined : settings.assetDir;
        warn(reading.warnings);
        if (folder !== undefined && input.record) warn(checkFolderTransition(folder, settings, input.record));
        if (folder !== undefined) checkFolderMove(folder, settings, input.existing);
        return { reading, input, folder, manifests: once(() => publicManifests(settings)) };
    });

    const issued = createPki(
        name,
        shape,
        checked.then(({ input }) => input),
        parent,
    );
    const shownFiles = checked.then(({ reading: { settings, unknown }, manifests }) => {
        if (!unknown.every((path) => isWorkerAddress(settings, path))) return undefined;
        const files = { ...manifests(), ...publicConfigFiles(settings) };
        return unknown.length > 0 && inventoryPath in files ? { ...files, [inventoryPath]: undefined } : files;
    });
    createParts(name, shape, shownFiles, parent);

    const admitted = Promise.all([checked, issued.keys]).then(([{ reading, folder, manifests }, keys]) => {
        const known = knowledgeOf(reading, keys, manifests);
        if (folder !== undefined) checkFolderRoots(folder, reading.settings, keys);
        const marks: ByRole<string> = {};
        for (const role of nodeRoles) {
            const needs = role === "worker" ? { leaves: [leafNames.sharedKubelet], workers: [] } : {};
            const secrets = known.settingsKnown(needs) && known.secretsFor(needs);
            if (secrets) marks[role] = roleMark(reading.settings, secrets, role);
        }
        return { reading, folder, keys, known, marks };
    });
    const counted = createRevisions(
        name,
        shape,
        admitted.then(({ marks }) => marks),
        parent,
    );

    const ready = Promise.all([admitted, counted]).then(async ([{ reading, folder, keys, known, marks }, numbers]) => {
        const { settings } = reading;
        const secrets = known.secretsFor({});
        const recorded = folder === undefined ? undefined : readAssetRecord<FolderRecord>(folder)?.revisions;
        const marked: ByRole<MarkedRevision> = {};
        for (const role of nodeRoles) {
            const [mark, number] = [marks[role], numbers[role]];
            if (mark && number) marked[role] = aboveFolder({ mark, number }, recorded?.[role]);
        }
        const revisions = {
            controller: marked.controller?.number ?? Date.now(),
            worker: marked.worker?.number ?? Date.now(),
        };
        await checkSizes(reading, secrets, revisions);
        warn(keyWarnings(settings, keys, new Date()));
        if (known.pending.length > 0 && keys.tokenSeed !== undefined) {
            void pulumi.log.info(`Certificates to be issued: ${someNames(known.pending)}`, parent);
        }
        if (folder !== undefined && secrets && known.settingsKnown({}) && !pulumi.runtime.isDryRun()) {
            const files = concat(Object.entries(known.assets() ?? {}), bootFileAssets(settings, secrets, revisions));
            warn(writeAssetCopy(folder, settings, keys, files, { revisions: marked }));
        }
        return {
            ...known,
            marked,
            renderer: once(() => known.secrets && bootFileRenderer(settings, known.secrets, revisions)),
        };
    });

    const urns = (resources: pulumi.Resource[]) => resources.map(({ urn }) => urn);
    const afterArguments = pulumi.output(checked.then(({ reading }) => urns(reading.dependencies)));
    const afterKeys = pulumi.all([afterArguments, urns(issued.resources)]);
    type Knowledge = Awaited<typeof ready>;

    function open<T>(needs: Needs, derive: (known: Knowledge) => T): pulumi.Output<T> {
        const value = outputOf(ready.then((known) => (known.settingsKnown(needs) ? derive(known) : undefined)));
        return afterArguments.apply(() => value);
    }
    function secret<T>(needs: Needs, derive: (known: Knowledge, secrets: Secrets) => T | undefined): pulumi.Output<T> {
        const value = ready.then((known) => {
            const secrets = known.settingsKnown(needs) ? known.secretsFor(needs) : undefined;
            return secrets && derive(known, secrets);
        });
        return pulumi.secret(afterKeys.apply(() => outputOf(value))) as pulumi.Output<T>;
    }
    return {
        shape,
        reading: checked.then(({ reading }) => reading),
        fromSettings: (derive, needs = {}) => open(needs, ({ settings }) => derive(settings)),
        fromSecrets: (derive, needs = {}) => secret(needs, ({ settings }, secrets) => derive(settings, secrets)),
        fromBootFiles: (derive, needs = {}) =>
            secret(needs, (known) => {
                const roles = needs.role ? [needs.role] : nodeRoles;
                const renderer = roles.every((role) => known.marked[role]) ? known.renderer() : undefined;
                return renderer && derive(renderer);
            }),
        manifests: () => open({}, (known) => known.manifests()),
        assets: () => secret({}, (known) => known.assets()),
    };
}

const deployments = new WeakMap<pulumi.Resource, Deployment>();

/** Lets the package's other components reach a cluster's settings and keys, which are no part of its public API. */
export function shareDeployment(cluster: pulumi.Resource, deployment: Deployment): void {
    deployments.set(cluster, deployment);
}

export function deploymentOf(cluster: pulumi.Resource): Deployment {
    const deployment = deployments.get(cluster);
    if (deployment) return deployment;
    const message = "must be a ClusterBootstrap that the same TypeScript or JavaScript program has created.";
    throw refusal([{ path: "cluster", message }]);
}
