// Credentials in a file whose language we do not know. They are told by their names and their looks.
import { isDeepStrictEqual } from "node:util";
import { isMap } from "../data";
import { readKubernetesYaml } from "../kubernetes-yaml";
import { toYaml, toYamlStream } from "../manifest";
import { masked, maskText } from "./mask";

const credentialName =
    /passw|passphrase|secret|token|credential|authorization$|(api|access|private|account|client|license)[_.-]?key|key-?data|(^|[_.-])(_?auth|pass|pwd|pin|psk|key)$/i;
const isCredential = (name: string) => credentialName.test(name);

/** A switch, or the place of the credential. */
const isHarmless = (name: string, value: string) =>
    /^["']?(true|false|)["']?,?\s*$/i.test(value) || (/^["']?\/\S*\s*$/.test(value) && /(file|path|dir)$/i.test(name));

const certificate = /(-----BEGIN CERTIFICATE-----[A-Za-z0-9+/=\s]*-----END CERTIFICATE-----)/;
/** Also PGP's, and one that is cut short. */
const privateBlock = /(-----BEGIN [A-Z0-9 ]{0,20}PRIVATE[A-Z ]{0,20}-----)[^]*?(?=-----END |$)/g;
const assignment = /(?<![\w.-])([\w.-]+)(["']?[ \t]*[:=>][ \t]*|[ \t]+)/g;
const indentOf = (line: string) => line.search(/\S|$/);

/** Long, and with more changes between letters and digits than a word or a path has. */
function maskRandomWords(text: string): string {
    const isRandom = (word: string) => (word.match(/\d[a-z]|[a-z][A-Z]|\d[A-Z]/g) ?? []).length >= word.length / 8;
    return text
        .replace(/(?<!sha256:|[\w+=])[\w+=]{20,}/g, (word) => (/\d/.test(word) && isRandom(word) ? masked : word))
        .replace(/\b(Bearer|Basic) +[\w.+/=~-]{8,}/g, `$1 ${masked}`);
}

/** The line up to a credential's value, and that value, which goes on to the end of the line. */
function splitAtCredential(line: string): [start: string, value: string] | undefined {
    for (const { 0: start, 1: name = "", 2: sign = "", index } of line.matchAll(assignment)) {
        const value = line.slice(index + start.length);
        // In a comment, a blank only parts words.
        if (!isCredential(name) || (sign.trim() === "" && /^\s*#/.test(line))) continue;
        if (value.trim() === "" || !isHarmless(name, value)) return [line.slice(0, index + start.length), value];
    }
    return undefined;
}

function maskLines(text: string): string {
    /** Set while a credential's value goes on: what to show of a line, or nothing once it has ended. */
    let within: ((line: string) => string | undefined) | undefined;
    const blank = (line: string) => line.replace(/\S[^\r]*/, masked);
    const lines = text.split("\n").map((line, at, all) => {
        const inner = within?.(line);
        if (inner !== undefined) return inner;
        within = undefined;
        const named = /\bname["']?: *["']?([\w.-]+)/.exec(all[at - 1] ?? "")?.[1] ?? "";
        const pair = isCredential(named) ? /^(\s*"?value"?: *)([^]*)/.exec(line)?.slice(1) : undefined;
        const [start, value = ""] = pair ?? splitAtCredential(line) ?? [];
        if (start === undefined) return line;
        const [quotes] = /^("""|''')(?![^]*\1)/.exec(value) ?? [];
        const isDeeper = (next: string) => next.trim() === "" || indentOf(next) > indentOf(line);
        if (quotes) {
            within = (next) => {
                if (next.includes(quotes)) within = undefined;
                return blank(next);
            };
        } else {
            // Below a bare key there may be a map, whose own keys say what is secret.
            const opensMap = (next: string) => value.trim() === "" && /^[\s-]*[\w."-]+:(\s|$)/.test(next);
            within = (next) => (isDeeper(next) && !opensMap(next) ? blank(next) : undefined);
        }
        return start + blank(value);
    });
    return lines.join("\n");
}

export function maskConfig(text: string): string {
    return maskText(text.replace(privateBlock, `$1\n${masked}\n`))
        .split(certificate)
        .map((part, at) => (at % 2 === 1 ? part : maskRandomWords(maskLines(part))))
        .join("");
}

/** What `files` and a plan show of a host file. */
export function shownFile(content: string, mode: string): string {
    return parseInt(mode, 8) & 0o004 ? maskConfig(content) : `${masked}\n`;
}

function maskInPod(value: unknown, key = ""): unknown {
    if (Array.isArray(value)) {
        const followsFlag = (at: number) => /^--?[\w.-]+$/.test(`${value[at - 1]}`) && isCredential(value[at - 1]);
        const isValue = (item: unknown) => typeof item === "string" && !item.startsWith("-");
        return value.map((item, at) => (followsFlag(at) && isValue(item) ? masked : maskInPod(item, key)));
    }
    if (isMap(value)) {
        const isSecret = (name: string, item: unknown) =>
            name === "value" &&
            typeof item === "string" &&
            isCredential(`${value.name}`) &&
            !isHarmless(`${value.name}`, item);
        return Object.fromEntries(
            Object.entries(value).map(([name, item]) => [name, isSecret(name, item) ? masked : maskInPod(item, name)]),
        );
    }
    return typeof value === "string" && !/^(name|namespace|image|path|mountPath)$/.test(key)
        ? maskConfig(value)
        : value;
}

/** It stays a Pod, from which files can be rendered. Its comments stay only if they have nothing to hide. */
export function maskPod(manifest: string): string {
    const { documents, faults } = readKubernetesYaml(manifest);
    if (faults.length > 0 || documents.length > 1) return masked;
    const pod = documents[0]?.value;
    if (pod === undefined) return maskConfig(manifest);
    const shown = maskInPod(pod);
    return isDeepStrictEqual(shown, pod) && maskConfig(manifest) === manifest ? manifest : toYaml(shown);
}

/** One that is not marked as a secret stays a patch, and its text stays as it is if it has nothing to hide. */
export function maskPatch(patch: string): string {
    const { documents, faults } = readKubernetesYaml(patch);
    if (faults.length > 0 || /^\s*#[ \t]*secret\b/i.test(patch)) return masked;
    const given = documents.map(({ value }) => value);
    const shown = given.map((value) => maskInPod(value));
    const comments = (patch.match(/(?<!\S)#.*/g) ?? []).join("\n");
    return isDeepStrictEqual(shown, given) && maskConfig(comments) === comments ? patch : toYamlStream(shown);
}
