import * as pulumi from "@pulumi/pulumi";
import { addonManifests } from "../../core/addons";
import { handoverIn } from "../../core/addons/cilium/handover";
import { type ManagedObject, managedObjects } from "../../core/node/managed";
import { unknownKeys, wholeNumber } from "../../core/validate/plain-options";
import { type ClusterHandle, deploymentBehind } from "../cluster-handle";
import { refusal } from "../../core/problems";
import { types } from "../types";
import { createReleases } from "./charts";
import { handOver, keepPlaceholders } from "./handover";
import { objectInputs } from "./inputs";
import { objectNamer } from "./naming";
import { kubernetesSdk, typedClassOf } from "./sdk";
import { type Condition, waitFor } from "./wait";

/** The add-ons of a running cluster. */
export interface ClusterAddonsArgs {
    /** The `ClusterBootstrap` whose manifests and tokens to keep current. */
    cluster: ClusterHandle;
    /** How long an update waits for the API. With `0` it does not ask. Default: `900`. */
    timeoutSeconds?: number;
}

const apiIsUp: Condition = {
    what: "the API",
    remedy:
        "Make ClusterAddons depend on the controllers, and see their scripts' log. " +
        "A 403 means that manifests/rbac/admins.yaml has not been applied.",
    paths: ["/readyz", "/api/v1/namespaces/kube-system"],
};

function kindIsServed({ object: { apiVersion, kind } }: ManagedObject): Condition {
    return {
        what: `the kind ${kind}`,
        remedy: "Add its definition to extraManifests, or see why the operator that defines it does not run.",
        paths: [`/apis/${apiVersion}`],
        holding: `"kind":"${kind}"`,
    };
}

async function createObjects(
    name: string,
    { cluster, timeoutSeconds = 900 }: ClusterAddonsArgs,
    parent: ClusterAddons,
) {
    const deployment = deploymentBehind(cluster);
    const args = await deployment.resolvedArguments;
    const sdk = kubernetesSdk();

    /** The kubeconfig, once these resources are in place and the API meets a condition. */
    const after = (urns: pulumi.Input<string>[], condition: Condition) =>
        pulumi.all([cluster.kubeconfig, urns]).apply(async ([kubeconfig]) => {
            await waitFor(kubeconfig, condition, timeoutSeconds, parent);
            return kubeconfig;
        });

    // The component's URN follows its `dependsOn`. As an Output it would make the provider wait for its own objects.
    const started = new Promise<string>((resolve) => parent.urn.apply(resolve));
    const handover = handoverIn(args.settings, addonManifests(args.settings));
    const ready = after([started], apiIsUp).apply(async (kubeconfig) => {
        await handOver(kubeconfig, handover, parent);
        return kubeconfig;
    });
    const provider = new sdk.Provider(
        `${name}-kubernetes`,
        {
            // The provider decides only once whether the API is reachable.
            kubeconfig: pulumi.secret(ready),
            // While this stays the same, no new certificate, CA or address replaces the provider and its objects.
            clusterIdentifier: "cluster-bootstrap",
            enableServerSideApply: true,
            upsertExistingObjects: true,
            enablePatchForce: true,
            enableConfigMapMutable: true,
            enableSecretMutable: true,
        },
        { parent },
    );

    keepPlaceholders(name, handover, { parent, provider, deletedWith: provider });
    createReleases(name, args, { parent, provider, deletedWith: provider });

    const all = managedObjects(args.settings);
    const namingOf = objectNamer(all);
    const inputsOf = objectInputs(deployment, args);
    const created = new Map<string | undefined, pulumi.Resource>();
    function create(managed: ManagedObject, dependsOn?: pulumi.Input<pulumi.Resource[]>) {
        const Resource = typedClassOf(managed.object) ?? sdk.apiextensions.CustomResource;
        const naming = namingOf(managed);
        const resource = new Resource(`${name}-${naming.name}`, inputsOf(managed), {
            parent,
            provider,
            aliases: naming.earlier.map((alias) => ({ ...alias, name: `${name}-${alias.name}` })),
            dependsOn: dependsOn ?? [managed.namespace, managed.crd].flatMap((identity) => created.get(identity) ?? []),
            // An object that leaves the cluster's description is deleted. When the provider goes too, as in a destroy,
            // Pulumi only forgets it, and so needs no API.
            deletedWith: provider,
            retainOnDelete: managed.isDefinition || naming.unrecognisable,
        });
        created.set(managed.identity, resource);
    }

    const isDefinedLater = (managed: ManagedObject) => !managed.crd && !typedClassOf(managed.object);
    all.filter((managed) => !isDefinedLater(managed)).forEach((managed) => create(managed));

    // An operator, such as Cilium's, defines these kinds once it runs.
    const operators = all.flatMap(({ identity, object }) =>
        ["Deployment", "Namespace"].includes(object.kind) ? (created.get(identity) ?? []) : [],
    );
    for (const managed of all.filter(isDefinedLater)) {
        create(
            managed,
            after(
                operators.map(({ urn }) => urn),
                kindIsServed(managed),
            ).apply(() => operators),
        );
    }
}

// Not a field, because Pulumi makes every field an output.
const children = new WeakMap<ClusterAddons, Promise<void>>();

/** Keeps a running cluster's add-ons, join tokens and charts current, as one Kubernetes resource each. */
export class ClusterAddons extends pulumi.ComponentResource {
    constructor(name: string, args: ClusterAddonsArgs, opts?: pulumi.ComponentResourceOptions) {
        deploymentBehind(args.cluster);
        const problems = [
            ...unknownKeys(args, ["cluster", "timeoutSeconds"]),
            ...wholeNumber("timeoutSeconds", args.timeoutSeconds, 0),
        ];
        if (problems.length > 0) throw refusal(problems);
        super(types.addons, name, {}, opts);
        children.set(
            this,
            createObjects(name, args, this).then(() => this.registerOutputs({})),
        );
    }

    /** Which objects exist can follow from Outputs. Pulumi awaits this before it lists a component's children. */
    protected override async initialize(): Promise<void> {
        // The base class calls this before the constructor's own body has run.
        await Promise.resolve();
        await children.get(this);
    }
}
