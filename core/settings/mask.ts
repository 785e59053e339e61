import type { Problem } from "../problems";
import { codePointOf } from "./slips";
import type { ClusterDescription, Settings } from "./types";

/** What a secret becomes. It is valid as the user of a URL. */
export const masked = "***";

const secretKeys = new Set(["tokenSecret", "clientKey", "secret", "hook"]);
/** Maps whose keys the user chooses, so that a key called `secret` means nothing. */
const freeMaps = new Set(["nodes", "pools", "extraManifests", "containerImages", "host", "runtime", "install"]);

const urlCredentials = /(?<=:\/\/)[^\s/?#"<>]+(?=@)/g;
const privateKeyBody = /(?<=-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----)(?:[^-]|-(?!----))+(?=-----END)/g;
const tomlCredential =
    /(\b(?:password|auth|identitytoken|token|secret|authorization)["']?[ \t]*=[ \t]*\[?[ \t]*)("""[^]*?"""|'''[^]*?'''|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')/gi;
const credentialFlag =
    /^(--(?:[\w.]+-)*(?:password|passwd|passphrase|secret|token|credentials?|(?:api|access|secret)-?key)=)(?!(?:true|false|simple)?$)/i;

/** Masks the credentials of URLs and the bodies of private keys, and leaves the rest of the text alone. */
export function maskText(text: string): string {
    return text.replace(urlCredentials, masked).replace(privateKeyBody, masked);
}

function maskString(text: string, path: string[]): string {
    const [top = "", key = ""] = [path[0], path.at(-1)];
    if (secretKeys.has(key) && !freeMaps.has(top)) return masked;
    if (path[1] === "existing" && (key === "key" || key === "serviceAccountKey")) return masked;
    if (key === "extraFlags" || key === "kubeApiserverExtraFlags") {
        const name = credentialFlag.exec(text)?.[1];
        if (name) return name + masked;
    }
    if (top === "runtime" && key === "extraConfig") return maskText(text.replace(tomlCredential, `$1"${masked}"`));
    return maskText(text);
}

/** Copies plain data with each string changed. `path` holds the keys that lead to it, without indexes. */
function mapStrings<T>(value: T, change: (text: string, path: string[]) => string, path: string[] = []): T {
    if (typeof value === "string") return change(value, path) as T;
    if (Array.isArray(value)) return value.map((item: unknown) => mapStrings(item, change, path)) as T;
    if (typeof value !== "object" || value === null) return value;
    const entries = Object.entries(value).map(([key, item]) => [key, mapStrings(item, change, [...path, key])]);
    return Object.fromEntries(entries) as T;
}

/** A copy that is safe to show, and from which the public manifests can still be rendered. */
export function maskSettings<T extends Settings | Partial<ClusterDescription>>(settings: T): T {
    return mapStrings(settings, maskString);
}

const bootstrapToken = /(?<![a-z0-9])[a-z0-9]{6}\.[a-z0-9]{16}(?![A-Za-z0-9-])/g;

/** A long run with digits amid letters, or one of a token secret's very form, is no word that a person typed. */
function looksRandom(text: string): boolean {
    return text
        .split(/[\s._:=-]/)
        .some((run) => run.length >= 12 && (/\d.*[a-z].*\d/i.test(run) || /^[a-z0-9]{16}$/.test(run)));
}

/**
 * A refused key as an error may show it, with the code of each character that is not ASCII. What could be a pasted
 * secret is hidden, also where a forgotten space has joined the value to its key.
 */
export function printableKey(key: string): string {
    const hidden = `(a key of ${key.length} characters)`;
    const [, name = "", sign = "", value = ""] = /^([^:=]*)([:=]?)(.*)$/s.exec(key) ?? [];
    const ascii = name.replace(/[^ -~]/gu, "");
    if (name === "" || name.length > 80 || !/^[\w ./*$"'-]*$/.test(ascii) || looksRandom(ascii)) return hidden;
    if (name.length - ascii.length > 4) return hidden;
    const shown = name.replace(/[^ -~]/gu, (character) => `<${codePointOf(character)}>`);
    const harmless =
        /^[a-z0-9.:-]{0,40}$/.test(value) && !looksRandom(value) && !/secret|key|token|pass|auth|hook/i.test(name);
    return shown + sign + (harmless || value === "" ? value : "…");
}

/** The last line of defence: takes tokens, credentials and the description's own secrets out of problems. */
export function problemScrubber(description: ClusterDescription): (problem: Problem) => Problem {
    const secrets = new Set<string>();
    mapStrings(description, (text, path) => {
        // A hook's words are mostly ordinary ones, which messages may need.
        if (text.length >= 16 && path.at(-1) !== "hook" && maskString(text, path) === masked) secrets.add(text);
        return text;
    });
    const scrub = (text: string) =>
        maskText(text)
            .replace(bootstrapToken, masked)
            .replace(/[A-Za-z0-9+/]{16,}={0,2}/g, (word) => (secrets.has(word) ? masked : word));
    return ({ path, message }) => ({ path: scrub(path), message: scrub(message) });
}
