import * as pulumi from "@pulumi/pulumi";
import { noRoots, type PartialKeys, pkiPlan } from "../../core/pki/plan";
import { outputOf, valueOf } from "../outputs";
import type { Issuer } from "./issuer";
import { types } from "../types";

class Keys extends pulumi.CustomResource {
    /** The keys as JSON. In a preview, those that the update keeps. */
    declare readonly store: pulumi.Output<string>;

    constructor(name: string, inputs: pulumi.Inputs, opts: pulumi.CustomResourceOptions) {
        super(types.keys, name, { ...inputs, store: undefined }, { ...opts, additionalSecretOutputs: ["store"] });
    }
}

/** One resource of the package's own plugin holds every key. */
export const builtinIssuer: Issuer = (name, shape, input, parent) => {
    const resource = new Keys(
        name,
        {
            formatVersion: 1,
            policy: { ...pkiPlan(shape), leaves: undefined },
            certificates: input.then(({ rows }) =>
                Object.fromEntries(Object.entries(rows).map(([leaf, row]) => [leaf, row ?? outputOf(undefined)])),
            ),
            existing: pulumi.secret(
                outputOf(
                    input.then(({ existing, existingKnown }) => (existingKnown ? JSON.stringify(existing) : undefined)),
                ),
            ),
            record: outputOf(input.then(({ record }) => record)),
        },
        { parent, protect: shape.pki.protect },
    );
    const keys = valueOf(resource.store).then((store): PartialKeys =>
        store ? JSON.parse(store) : { roots: noRoots(), leaves: {} },
    );
    return { keys, resources: [resource] };
};
