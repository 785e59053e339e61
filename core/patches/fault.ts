import { printableKey } from "../settings/mask";

/** Why a patch cannot be applied, and the remedy. It names fields and never a value, which may be a secret. */
export class PatchFault extends Error {}

/** A field's place in an object, such as `spec.containers[0].env`. */
export function fieldPath(parent: string, key: string | number): string {
    return typeof key === "number" ? `${parent}[${key}]` : `${parent}${parent && "."}${printableKey(key)}`;
}
