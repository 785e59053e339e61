import * as pulumi from "@pulumi/pulumi";
import type { ManagedObject } from "../../core/node/managed";
import { tokenManifests } from "../../core/joining/tokens";
import { type CheckedArguments, unknownToAll } from "../../core/deployment/arguments";
import type { Deployment } from "../deployment";
import { outputOf } from "../outputs";

/**
 * The fields that may hold a placeholder, as unknown values. The rest stays known: an unknown selector or role would
 * make a preview show a replacement that will not happen.
 */
function unknownFields({ path, object }: ManagedObject, { settings, unknown }: CheckedArguments): pulumi.Inputs {
    const affected = path.endsWith("/inventory.yaml")
        ? unknown.length > 0
        : !path.startsWith("manifests/extra/") && unknownToAll({ settings, unknown }).length > 0;
    if (!affected) return {};
    const value = outputOf(undefined);
    switch (object.kind) {
        case "ConfigMap":
            return { data: value };
        case "Endpoints":
            return { subsets: value };
        case "DaemonSet":
        case "Deployment":
            return { spec: { ...(object.spec as object), template: value } };
        case "IPPool":
        case "FelixConfiguration":
            return unknown.includes("podCidr") ? { spec: value } : {};
        case "Service":
            return unknown.includes("serviceCidr") ? { spec: value } : {};
        default:
            return {};
    }
}

/** Gives a function from an object to its resource's inputs. Only what holds a secret is hidden from a preview. */
export function objectInputs(
    deployment: Deployment,
    args: CheckedArguments,
): (managed: ManagedObject) => pulumi.Inputs {
    const tokenPaths = new Set(tokenManifests(args.settings, "").map(({ path }) => path));
    const tokens = deployment.fromSecrets(
        (settings, { tokenSeed }) => {
            const secrets = tokenManifests(settings, tokenSeed).flatMap(({ objects }) => objects);
            // An Output walks a plain value again on every `apply`, which would cost the square of the workers.
            const byName = new Map(secrets.map(({ metadata, stringData }) => [metadata.name, stringData]));
            return (name: string) => byName.get(name);
        },
        { leaves: [], workers: [] },
    );
    return (managed) => {
        const { apiVersion, kind, metadata, ...fields } = managed.object;
        if (tokenPaths.has(managed.path)) {
            return { ...managed.object, stringData: tokens.apply((dataOf) => dataOf(metadata.name)) };
        }
        // Exported manifests often carry one. The API server ignores it.
        delete fields.status;
        const known = Object.entries({ ...fields, ...unknownFields(managed, args) });
        const hide = <T>(value: T) => (managed.secret ? pulumi.secret(value) : value);
        return {
            apiVersion,
            kind,
            metadata: {
                ...metadata,
                ...(metadata.labels && { labels: hide(metadata.labels) }),
                annotations: hide(metadata.annotations),
            },
            ...Object.fromEntries(known.map(([name, value]) => [name, hide(value)])),
        };
    };
}
