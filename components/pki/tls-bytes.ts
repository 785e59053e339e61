// The `random` plugin makes a RandomBytes' value its id, and Pulumi stores and prints ids in the clear. So the bytes
// are mixed with a secret of the program's, which the resource keeps in `keepers` from the update that made it.
import { createHmac, randomBytes } from "node:crypto";
import * as pulumi from "@pulumi/pulumi";
import { RandomBytes } from "@pulumi/random";
import { formatProblem, type Problem } from "../../core/problems";
import { outputOf, valueOf } from "../outputs";

/**
 * The length tells a resource of the first release, whose bytes clusters use as they are. Its lack of `keepers` cannot:
 * the SDK fills a missing output with this run's input.
 */
const lengths = { unmixed: 32, mixed: 48 };

const inTheClear = "in the clear, as the id of a resource that an earlier release made";

export const exposedSeed: Problem = {
    path: "pki.issuer",
    message: `Pulumi's state holds the seed of the join tokens ${inTheClear}. Replace it: see "Secrets in ids" in docs/pki.md.`,
};

export const exposedEncryptionKey: Problem = {
    path: "pki.rotation.encryptionKey",
    message: `Pulumi's state holds the key that encrypts Secrets ${inTheClear}. Rotate it: see "Secrets in ids" in docs/pki.md.`,
};

export interface SecretBytes {
    resource: pulumi.Resource;
    /** 32 bytes. Undefined where a preview does not know them. */
    value: Promise<Buffer | undefined>;
}

/** The resource waits for `after`. `whenExposed` is the warning for one whose value is its id. */
export function secretBytes(
    name: string,
    after: Promise<unknown>,
    opts: pulumi.CustomResourceOptions,
    whenExposed?: Problem,
): SecretBytes {
    // A saved plan would hold the update to a preview's value.
    const drawn = pulumi.runtime.isDryRun() ? undefined : { mixedWith: randomBytes(32).toString("hex") };
    const resource = new RandomBytes(
        name,
        { length: after.then(() => lengths.mixed), keepers: pulumi.secret(outputOf(drawn)) },
        { ...opts, ignoreChanges: ["length", "keepers"], additionalSecretOutputs: ["keepers"] },
    );
    async function value() {
        const [base64, id] = await Promise.all([valueOf(resource.base64), valueOf(resource.id)]);
        if (!base64) return undefined;
        const bytes = Buffer.from(base64, "base64");
        if (bytes.length === lengths.mixed) {
            const mixedWith = (await valueOf(resource.keepers))?.mixedWith;
            return mixedWith ? createHmac("sha256", mixedWith).update(bytes).digest() : undefined;
        }
        if (id === base64 && whenExposed) void pulumi.log.warn(formatProblem(whenExposed), resource);
        return bytes;
    }
    return { resource, value: value() };
}
