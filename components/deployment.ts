import * as pulumi from "@pulumi/pulumi";
import type { NodeRole } from "../core/arguments";
import { type Artifacts, publicArtifacts, wantedArtifacts } from "../core/artifacts";
import { publicManifests } from "../core/assets";
import type { BootFileRenderer } from "../core/boot";
import { once } from "../core/data";
import { type CheckedArguments, isUnder } from "../core/deployment/arguments";
import { availableFrom, type Needs } from "../core/deployment/available";
import { issuerInput } from "../core/deployment/issuer-input";
import { groupTexts } from "../core/deployment/manifest-groups";
import { leavesNotice } from "../core/deployment/notices";
import { Rendering } from "../core/deployment/rendering";
import { roleMarks } from "../core/deployment/stored-marks";
import type { PartialKeys } from "../core/pki/plan";
import { keyWarnings } from "../core/pki/report";
import type { Secrets } from "../core/pki/types";
import type { Settings } from "../core/settings";
import { ClusterFolder } from "../storage/cluster-folder";
import type { Arguments } from "./arguments";
import { inform, warningLog } from "./log";
import { outputOf } from "./outputs";
import { createPki } from "./pki";
import { createMachines, createManifestGroups } from "./previews";
import { createRevisions } from "./revisions";

/**
 * Turns plain functions into Outputs. Each is unknown in a preview only if what it needs is, and resolves only after
 * every guard has passed. `derive` must not return undefined, which stands for unknown.
 */
export interface Deployment {
    /** The settings with placeholders for Outputs. It decides which resources exist, and nothing else. */
    shape: Settings;
    /** The arguments with every Output that this run knows. It does not wait for the keys. */
    resolvedArguments: Promise<CheckedArguments>;
    /** The keys that this run has. A preview lacks those that an update would make. */
    keys(): Promise<PartialKeys>;
    /** Not secret. The settings are not masked, so `derive` must leave their secrets out. */
    fromSettings<T>(derive: (settings: Settings) => T, needs?: Needs): pulumi.Output<T>;
    /** Secret. */
    fromSecrets<T>(derive: (settings: Settings, secrets: Secrets) => T, needs?: Needs): pulumi.Output<T>;
    /** Not secret. Of the arguments it reads only `paths`, and it gives undefined where a key that it needs is missing. */
    fromPublicKeys<T>(
        paths: string[],
        derive: (settings: Settings, keys: PartialKeys) => T | undefined,
    ): pulumi.Output<T>;
    /** Secret. */
    fromBootFiles<T>(role: NodeRole, derive: (renderer: BootFileRenderer) => T, needs: Needs): pulumi.Output<T>;
    artifacts(): pulumi.Output<Artifacts>;
    manifests(): pulumi.Output<Record<string, string>>;
    assets(): pulumi.Output<Record<string, string>>;
}

/** A run has three stages: arguments, keys, files. Each stage's children wait for the guards of the one before. */
function createChildren(name: string, args: Arguments, parent: pulumi.Resource) {
    const shape = args.first.settings;
    const warn = warningLog(parent);
    warn(args.first.warnings);

    const withArguments = args.resolve().then((resolved) => {
        const [input, folder] = [issuerInput(resolved), ClusterFolder.of(resolved)];
        warn(resolved.warnings);
        warn(folder?.checkArguments(resolved, input));
        const manifests = once(() => publicManifests(resolved.settings));
        createManifestGroups(name, shape, groupTexts(resolved, manifests), parent);
        return { resolved, input, folder, manifests };
    });
    const input = withArguments.then((stage) => stage.input);
    const issued = createPki(name, shape, input, parent);

    const withKeys = Promise.all([withArguments, issued.keys]).then(([stage, keys]) => {
        const available = availableFrom(stage.resolved, keys);
        stage.folder?.checkKeys(available);
        return { ...stage, available, marks: roleMarks(available) };
    });
    const marks = withKeys.then((stage) => stage.marks);
    const revisions = createRevisions(name, shape, marks, parent);

    const rendered = Promise.all([withKeys, revisions]).then(async ([stage, numbers]) => {
        const { available, folder } = stage;
        const raised = folder?.raiseRevisions(numbers, stage.marks) ?? numbers;
        const rendering = new Rendering(available, stage.manifests, raised, new Date());
        await rendering.refuseLargeBootFiles();
        warn(keyWarnings(available.settings, available.keys, new Date()));
        inform(parent, leavesNotice(available));
        if (!pulumi.runtime.isDryRun()) warn(folder?.write(rendering));
        inform(createMachines(name, shape, available, parent), folder?.changes(available));
        return rendering;
    });

    return { resolved: withArguments.then((stage) => stage.resolved), keyResources: issued.resources, rendered };
}

/** Creates a cluster's children, and gives the way to its Outputs. */
export function deploy(name: string, args: Arguments, parent: pulumi.Resource): Deployment {
    const { resolved, keyResources, rendered } = createChildren(name, args, parent);
    const urns = (resources: pulumi.Resource[]) => resources.map(({ urn }) => urn);
    const afterArguments = pulumi.output(resolved.then(({ dependencies }) => urns(dependencies)));
    const afterKeys = pulumi.all([afterArguments, urns(keyResources)]);

    function open<T>(needs: Needs, derive: (rendering: Rendering) => T): pulumi.Output<T> {
        const value = outputOf(rendered.then((it) => (it.available.hasSettings(needs) ? derive(it) : undefined)));
        return afterArguments.apply(() => value);
    }
    function secret<T>(derive: (rendering: Rendering) => T | undefined): pulumi.Output<T> {
        const value = rendered.then(derive);
        return pulumi.secret(afterKeys.apply(() => outputOf(value))) as pulumi.Output<T>;
    }
    return {
        shape: args.first.settings,
        resolvedArguments: resolved,
        keys: async () => (await rendered).available.keys,
        fromSettings: (derive, needs = {}) => open(needs, ({ available }) => derive(available.settings)),
        fromSecrets: (derive, needs = {}) =>
            secret(({ available }) => {
                const secrets = available.secretsFor(needs);
                return secrets && derive(available.settings, secrets);
            }),
        fromPublicKeys(paths, derive) {
            const value = rendered.then(({ available: { settings, keys, unknown } }) =>
                unknown.some((path) => paths.some((read) => isUnder(path, read))) ? undefined : derive(settings, keys),
            );
            return pulumi.all(urns(keyResources)).apply(() => outputOf(value));
        },
        fromBootFiles: (role, derive, needs) =>
            secret((rendering) => {
                const renderer = rendering.bootFiles(role, needs);
                return renderer && derive(renderer);
            }),
        artifacts: () =>
            open({ workers: [] }, ({ available }) =>
                publicArtifacts(wantedArtifacts(available.settings, available.givenImages)),
            ),
        manifests: () => open({ inventory: true }, (rendering) => rendering.manifests()),
        assets: () => secret((rendering) => rendering.assets()),
    };
}
