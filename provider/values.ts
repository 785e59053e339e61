// How the engine marks values on the wire.
const signatureKey = "4dabf18193072939515e22adb298388d";
const secretSignature = "1b47061264138c4ac30d75fd1eb44270";
export const unknownMark = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";

export type Maybe<T> = T | typeof unknownMark;
export type Secret<T> = T | { [signatureKey]: typeof secretSignature; value: T };

export const isUnknown = (value: unknown): value is typeof unknownMark => value === unknownMark;

export const secret = <T>(value: T): Secret<T> => ({ [signatureKey]: secretSignature, value });

export function reveal<T extends string>(value: Secret<T>): T {
    return typeof value === "object" ? value.value : value;
}
