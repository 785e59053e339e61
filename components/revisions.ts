import * as pulumi from "@pulumi/pulumi";
import * as tls from "@pulumi/tls";
import type { NodeRole } from "../core/arguments";
import { type ByRole, nodeRoles } from "../core/changes/revisions";
import { firstRevisions } from "../core/node/revisions";
import type { Settings } from "../core/settings";
import { outputOf, valueOf } from "./outputs";
import { types } from "./types";

/** Creates the resources that give a role a higher number whenever its mark changes. */
type Counter = (
    name: string,
    markOf: (role: NodeRole) => pulumi.Output<string>,
    opts: pulumi.CustomResourceOptions,
) => (role: NodeRole) => pulumi.Output<number>;

class Revisions extends pulumi.CustomResource {
    declare readonly controller: pulumi.Output<number>;
    declare readonly worker: pulumi.Output<number>;

    constructor(name: string, inputs: pulumi.Inputs, opts: pulumi.CustomResourceOptions) {
        super(types.revisions, name, { ...inputs, controller: undefined, worker: undefined }, opts);
    }
}

const builtinCounter: Counter = (name, markOf, opts) => {
    const inputs = { controllerFiles: markOf("controller"), workerFiles: markOf("worker") };
    const resource = new Revisions(name, inputs, opts);
    return (role) => resource[role];
};

const centuryHours = 876_000;

/**
 * The `tls` issuer runs without our plugin, and its providers cannot count. But a certificate that is named after the
 * mark is replaced with it, and the provider reports when, to a fraction of a second. Nothing trusts the certificate.
 */
const tlsCounter: Counter = (name, markOf, opts) => {
    const { privateKeyPem } = new tls.PrivateKey(name, { algorithm: "ECDSA", ecdsaCurve: "P256" }, opts);
    return (role) => {
        const subject = { commonName: markOf(role) };
        const inputs = { privateKeyPem, subject, allowedUses: [], validityPeriodHours: centuryHours };
        return new tls.SelfSignedCert(`${name}-${role}`, inputs, opts).validityStartTime.apply(Date.parse);
    };
};

/** Each role's revision. A preview lacks it where the role's files change. */
export async function createRevisions(
    name: string,
    shape: Settings,
    marks: Promise<ByRole<string>>,
    parent: pulumi.Resource,
): Promise<ByRole<number>> {
    const counter = shape.pki.issuer === "tls" ? tlsCounter : builtinCounter;
    // A run that is refused, such as for a change of issuer, must not leave the counter's resources behind.
    const admitted = await marks;
    const markOf = (role: NodeRole) => outputOf<string>(admitted[role]);
    // They hold no key, and some are replaced, so they do not inherit a `protect` from the component.
    const revisionOf = counter(`${name}-revisions`, markOf, { parent, protect: false });
    // A program's unit tests mock resources, and need not know these.
    const numbers = nodeRoles.map(async (role) => [
        role,
        await valueOf(revisionOf(role).apply((number) => number || firstRevisions[role])),
    ]);
    return Object.fromEntries(await Promise.all(numbers));
}
