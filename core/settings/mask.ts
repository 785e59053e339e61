import { codePointOf } from "./slips";

// Secrets inside free text. Which arguments are secret is for the schema to say: see secrets.ts.

/** What a secret becomes. It is valid as the user of a URL. */
export const masked = "***";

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

/** A whole flag, such as `--vault-token=…`, may hold a credential of another program. */
export function maskFlag(flag: string): string {
    const name = credentialFlag.exec(flag)?.[1];
    return name ? name + masked : maskText(flag);
}

/** It is put before a patch that came as a secret Output. People write `# secret` themselves. */
export const secretOutputMark = "# secret Output\n";

export function maskToml(toml: string): string {
    return maskText(toml.replace(tomlCredential, `$1"${masked}"`));
}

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
