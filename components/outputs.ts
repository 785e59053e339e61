// The one place that looks inside Outputs. `apply` is all or nothing: one unknown value would hide every file from a
// preview, and one secret would hide every manifest.
import * as pulumi from "@pulumi/pulumi";

interface OutputInternals<T> {
    isKnown: Promise<boolean>;
    promise(): Promise<T>;
    allResources(): Promise<Set<pulumi.Resource>>;
}

const inside = <T>(output: pulumi.Output<T>) => output as unknown as OutputInternals<T>;
const { unknown } = pulumi as unknown as { unknown: never };

/** An Output's value, or undefined where a preview does not know it. */
export async function valueOf<T>(output: pulumi.Output<T>): Promise<T | undefined> {
    const [known, value] = await Promise.all([inside(output).isKnown, inside(output).promise()]);
    return known ? value : undefined;
}

export const isKnown = (output: pulumi.Output<unknown>) => inside(output).isKnown;

export async function resourcesOf(output: pulumi.Output<unknown>): Promise<pulumi.Resource[]> {
    return [...(await inside(output).allResources())];
}

/** The reverse of `valueOf`: undefined becomes unknown. */
export function outputOf<T>(value: Promise<T | undefined> | T | undefined): pulumi.Output<T> {
    return pulumi.output(Promise.resolve(value).then((known) => known ?? unknown)) as pulumi.Output<T>;
}
