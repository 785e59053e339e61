// A diff that can be shown. The new text comes masked. The old one is a machine's own, and nothing says what in it is secret.
import { createTwoFilesPatch } from "diff";
import { masked, maskFlag } from "../settings/mask";

const wordsOf = (text: string) => text.match(/\w+/g) ?? [];

/** Our serialiser quotes every text that looks like a number, so a plain one is no secret. */
const plainValue = /^\s*(- )?[\w.-]+: (-?\d+(\.\d+)?|true|false|(\d+(ms|s|m|h))+)$/;
const flagName = /^\s*- "?(--[\w.-]+=)/;
const image = /^\s*image: [\w./:-]+(@sha256:\w+)?$/;

/** Of an old line, only what the masked new text shows to be public. */
function maskOld(line: string, shown: string[], vocabulary: Set<string>): string {
    if (plainValue.test(line) || image.test(line)) return line;
    const [start = "", flag] = flagName.exec(line) ?? [];
    const isPublicFlag = flag !== undefined && shown.some((it) => it.includes(flag) && !it.includes(masked));
    if (isPublicFlag) return start.slice(0, -flag.length) + maskFlag(line.slice(start.length - flag.length));
    return start + line.slice(start.length).replace(/\w+/g, (word) => (vocabulary.has(word) ? word : masked));
}

/** Lines that are alike but for what is masked count as equal. */
function isSameButMasked(old: string, shown: string): boolean {
    const parts = shown.replaceAll('"', "").split(masked);
    const text = old.replaceAll('"', "");
    return parts.length > 1 && parts[0] !== "" && text.startsWith(parts[0] ?? "") && text.endsWith(parts.at(-1) ?? "");
}

/** A unified diff, or a line that says that the difference is secret. */
export function maskedDiff(path: string, old: string, maskedNew: string): string {
    const shown = maskedNew.split("\n");
    const [known, vocabulary] = [new Set(shown), new Set(wordsOf(maskedNew))];
    const withMasks = shown.filter((line) => line.includes(masked));
    const before = old
        .replace(/-----BEGIN [^]*?-----END [A-Z ]+-----(\n *-----BEGIN [^]*?-----END [A-Z ]+-----)*/g, masked)
        .split("\n")
        .map((line) =>
            known.has(line)
                ? line
                : (withMasks.find((it) => isSameButMasked(line, it)) ?? maskOld(line, shown, vocabulary)),
        )
        .join("\n");
    return shownDiff(path, before, maskedNew);
}

/** As `maskedDiff`, where both texts are masked already. */
export function shownDiff(path: string, before: string, maskedNew: string): string {
    if (before === maskedNew) return `${path}: only its mode, or what is masked, changes\n`;
    return createTwoFilesPatch(path, path, before, maskedNew, undefined, undefined, { context: 2 }).replace(
        /^(Index: .*\n)?=+\n/,
        "",
    );
}
