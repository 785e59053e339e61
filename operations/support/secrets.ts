// Takes secrets out of logs: those that are known by their value, and others by their looks.
import { isIP } from "node:net";
import { unescape } from "node:querystring";
import { isMap } from "../../core/data";
import { masked, maskText } from "../../core/settings/mask";
import { maskConfig } from "../../core/settings/mask-config";
import { bootstrapToken, maskSettings, remover } from "../../core/settings/secrets";
import type { Settings } from "../../core/settings/types";

/** A shorter word would match everywhere. */
const shortest = 6;

const splitters = [/[^\r\n]+/g, /(?<=^[^:=\n]*[:=]).+/gm, /\S+/g, /[^\s"'`=:@,;/?&(){}<>[\]]+/g, /[\p{L}\p{N}]+/gu];

/** The values behind the escapes of TOML, JSON, YAML and URLs. */
function unescaped(text: string): string[] {
    const each = (pattern: RegExp, read: (inner: string) => string) =>
        [...text.matchAll(pattern)].map(([, inner = ""]) => read(inner));
    return [
        ...each(/"((?:[^"\\\n]|\\.)*)"/g, (inner) => inner.replace(/\\(["\\])/g, "$1")),
        ...each(/'((?:[^'\n]|'')*)'/g, (inner) => inner.replaceAll("''", "'")),
        ...each(/:\/\/[^\s/:@]*:([^\s/]+)@/g, (inner) => unescape(inner)),
    ];
}

/** Nobody can tell which part of a text is the secret, or how much of it a program quotes. */
function piecesOf(text: string): string[] {
    return [...splitters.flatMap((splitter) => text.match(splitter) ?? []), ...unescaped(text)]
        .map((piece) => piece.trim())
        .filter((piece) => piece.length >= shortest);
}

/** As it stands in a URL, in JSON, and at each of the three places that it can have within base64. */
function spellings(piece: string): string[] {
    const bytes = Buffer.from(piece);
    const inBase64 = [0, 1, 2].map((skipped) => {
        const rest = bytes.subarray(skipped);
        return rest.subarray(0, rest.length - (rest.length % 3)).toString("base64");
    });
    const escaped = [encodeURIComponent(bytes.toString()), JSON.stringify(piece).slice(1, -1)];
    return [piece, ...escaped, ...inBase64.filter((text) => text.length >= 8)];
}

const privateBlock = /(-----BEGIN [A-Z0-9 ]{0,20}PRIVATE[A-Z ]{0,20}-----)[^]{0,12000}?(?=-----END )/g;
const namedValue =
    /((?:passw(?:or)?d|passphrase|secret|token|credentials?|authorization|signature|\bsig|(?:api|access|secret)[_-]?key)\\?["']?(?:=|: ?)\[?)(\\"[^\n]*?\\"|"[^"\n]*"|'[^'\n]*'|(?:(?:Bearer|Basic) )?[^\s&"',]+)/gi;
const knownForms = /\beyJ[\w-]{8,}\.[\w-]+\.[\w-]*|AGE-SECRET-KEY-1\w+|(?<=\b(?:Bearer|Basic) )[\w.+/=~-]{16,}/g;
/** The kubelet quotes the whole of a container that it cannot start, whoever's it is. */
const environmentValue = /(?<=EnvVar\{Name:[^,\n]{0,200},Value:)[^\n]+?(?=,ValueFrom:)/g;

/** Containers' IDs and digests have one case, and paths and names few changes of it. */
function looksLikeKey(word: string): boolean {
    return /\d/.test(word) && (word.match(/[a-z\d][A-Z]/g) ?? []).length >= word.length / 8;
}

function maskByLooks(text: string): string {
    return maskText(text.replace(privateBlock, `$1${masked}`))
        .replace(knownForms, masked)
        .replace(environmentValue, masked)
        .replace(bootstrapToken, masked)
        .replace(namedValue, (all, name: string, value: string) => (/^(true|false)$/.test(value) ? all : name + masked))
        .replace(/[A-Za-z0-9+/]{32,}={0,2}/g, (word) => (looksLikeKey(word) ? masked : word));
}

export class KnownSecrets {
    private readonly pieces = new Set<string>();
    private readonly configs = new Set<string>();
    private readonly publicTexts = new Set<string>();

    /** Any part of it may be a secret, as in a hook. */
    addSecret(text: string): void {
        for (const piece of piecesOf(text)) this.pieces.add(piece);
    }

    /** What a mask has taken out of a text. */
    addHidden(text: string, shown: string): void {
        if (text === shown) return;
        const left = new Map<string, number>();
        for (const piece of piecesOf(shown)) left.set(piece, (left.get(piece) ?? 0) + 1);
        for (const piece of piecesOf(text)) {
            const count = left.get(piece) ?? 0;
            if (count === 0) this.pieces.add(piece);
            else left.set(piece, count - 1);
        }
    }

    /** A configuration or a manifest, which may have credentials in it. */
    addConfig(text: string): void {
        if (this.configs.has(text)) return;
        this.configs.add(text);
        for (const document of text.split(/^---$/m)) {
            // A join token's other fields are what a log says about the node that used it.
            if (!/^kind: Secret$/m.test(document) || /^type: bootstrap\.kubernetes\.io\/token$/m.test(document)) {
                this.addHidden(document, maskConfig(document));
                continue;
            }
            for (const [values] of document.matchAll(/(?<=^(?:data|stringData):).*(\n( .*)?)*/gm)) {
                this.addSecret(values);
                for (const [word] of values.matchAll(/(?<=: )[\w+/]+=*$/gm))
                    this.addSecret(`${Buffer.from(word, "base64")}`);
            }
        }
    }

    addSettings(settings: Settings): void {
        const compare = (value: unknown, shown: unknown): void => {
            if (typeof value === "string") this.addHidden(value, `${shown}`);
            else if (isMap(value) || Array.isArray(value)) {
                for (const [key, item] of Object.entries(value)) compare(item, (shown as Record<string, unknown>)[key]);
            }
        };
        compare(settings, maskSettings(settings));
    }

    /** A word in it stays, even if a hook has it too: without "kubelet" or a machine's name, no log makes sense. */
    addPublic(text: string): void {
        this.publicTexts.add(text.toLowerCase());
    }

    scrubber(): (text: string) => string {
        const common = [...this.publicTexts].join("\n");
        const secrets = [...this.pieces].filter((piece) => !isIP(piece) && !common.includes(piece.toLowerCase()));
        const remove = remover(new Set(secrets.flatMap(spellings)), shortest);
        // Masked first, a known word could be the "token" or the "PRIVATE" by which an unknown secret is found.
        return (text) => remove(maskByLooks(text));
    }
}
