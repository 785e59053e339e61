// The values that Calico decodes itself. It reads all objects of a kind as one list, so one value that does not decode
// hides them all. The limits are those of its decoders, and no narrower.
import { integerOrText, text, type Shape } from "../shapes";

export const duration: Shape = {
    ...text,
    pattern: String.raw`^[-+]?(0|([\d.]+([num\xb5]?s|m|h))+)$`,
    expects: "a duration with its unit, such as 90s or 1h30m",
};

export const portRange: Shape = {
    ...integerOrText,
    maximum: 65535,
    pattern: String.raw`^(\d+:\d+|[\w.-]+)$`,
    expects: 'one port, its name, or a range such as "8000:8080"',
};

export const byteOrName: Shape = { ...integerOrText, maximum: 255, expects: "a name, or a number from 0 to 255" };

/** Upstream's definitions take only a number, but Calico also reads text, so a stored object may hold that. */
export const asNumber: Shape = {
    ...integerOrText,
    maximum: 2 ** 32 - 1,
    pattern: String.raw`^\d+(\.\d+)?$`,
    expects: "an AS number, such as 64512",
};

/** Calico leaves defaulting to the API server, so a definition without its defaults would change its behaviour. */
export function withDefault(value: string | number, shape: Shape = text): Shape {
    return { ...shape, keywords: { default: value } };
}
