// Names what typing and pasting leave in a value. Each text completes "It …", and quotes at most one character.

const invisible =
    /(?<!\p{Extended_Pictographic}\uFE0F?)\p{Default_Ignorable_Code_Point}|(?![\t\n\r])[\p{Cc}\p{Zl}\p{Zp}]/u;
const oddSpace = /(?! )\p{Zs}/u;

const oddCharacters: [pattern: RegExp, what: string, remedy: string][] = [
    [/[\u2018-\u201F\u00AB\u00BB\u00B4\u2032\u2033]/, "a typographic quote", "type a straight one, or none"],
    [/[\u2010-\u2015\u2212]/, "a typographic dash", 'type "-", or "--" before a flag'],
    [oddSpace, "a no-break or wide space", "type a plain one, or none"],
    [invisible, "an invisible character", "type the text again"],
    [/[\uFF01-\uFF5E\u3001\u3002]/, "a full-width character", "type the plain one"],
    [/\u2026/, "an ellipsis", "copy the whole text"],
    [
        /(?<=[A-Za-z])[\p{sc=Cyrillic}\p{sc=Greek}]|[\p{sc=Cyrillic}\p{sc=Greek}](?=[A-Za-z])/u,
        "a Cyrillic or Greek letter among Latin ones",
        "type the word again",
    ],
];

const beyondAscii = /[^\t\n\r -~]/u;

export function codePointOf(character: string): string {
    return `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
}

/** A character that looks like another, or like nothing. */
export function oddCharacter(text: string): string | undefined {
    if (!beyondAscii.test(text)) return undefined;
    for (const [pattern, what, remedy] of oddCharacters) {
        const [found] = pattern.exec(text) ?? [];
        if (found) return `holds ${what} (${codePointOf(found)}): ${remedy}`;
    }
    return undefined;
}

/** Prose may have typographic marks, so in a document they count only where a key, a value or a flag begins. */
function oddCharacterInDocument(text: string): string | undefined {
    if (!beyondAscii.test(text)) return undefined;
    const opening = /(?:^|[:=[{-]) *[\u2018\u201C\u201D\u201E]|^ *[\u2013\u2014] |[ "'][\u2013\u2014][a-z-]/;
    const lines = text.replace(/^\uFEFF/, "").split("\n");
    for (const [index, line] of lines.entries()) {
        const [found] = invisible.exec(line) ?? oddSpace.exec(line) ?? opening.exec(line) ?? [];
        if (found && !/^ *#/.test(line)) return oddCharacter(found)?.replace(":", ` in its line ${index + 1}:`);
    }
    return undefined;
}

function placeholder(text: string): string | undefined {
    const found = /\$\{[\w.:-]+\}|\{\{[^{}]+\}\}|^\$[A-Z][A-Z_]+$|(?<!\?P?)<[A-Za-z][\w -]*>/.test(text);
    return found ? "holds a placeholder, which nothing fills in: write the value out" : undefined;
}

const edges = {
    blank: "starts or ends with a space or a line break: remove that",
    quote: "has quotes as part of its text: remove them",
    comma: "ends with a comma or a semicolon: remove that",
};

/** What is probably not meant in a text that passed. `code` is another program's, with quotes and placeholders of its own. */
export function slipInAccepted(text: string, code: boolean): string | undefined {
    if (text.trim().includes("\n")) return oddCharacterInDocument(text);
    const odd = oddCharacter(text);
    if (odd || code) return odd;
    if (text !== text.trim()) return edges.blank;
    if (/^["'`]|^[^"'`]*["'`]$/.test(text)) return edges.quote;
    return /[,;]$/.test(text) ? edges.comma : placeholder(text);
}

const digitFor: Record<string, string> = { l: "1", i: "1", o: "0" };

/** Each is named only if undoing it makes the value right. */
const repairs: [repair: (text: string) => string, cause: string][] = [
    [(text) => text.trim(), edges.blank],
    [(text) => text.replace(/^["'`]|["'`]$/g, ""), edges.quote],
    [(text) => text.replace(/[,;]$/, ""), edges.comma],
    [(text) => text.replace(/\.(?=$|[:/,])/, ""), "has a dot too many at the end of a name or number: remove that"],
    [(text) => text.replace(/\.\.+/, "."), "has two dots in a row: remove one"],
    [(text) => text.replace(/\b0+(?=\d)/g, ""), "has a leading zero, which some programs read as octal: remove that"],
    [
        (text) => text.replace(/\b(?:[\dlio]*\d[\dlio]*|[lio])\b/gi, (run) => digitsOf(run)),
        "has a letter in the place of a digit, such as l for 1 or O for 0",
    ],
    [(text) => text.replace(/(?<=\d),(?=\d)/, "."), "has a comma in the place of a dot"],
    [(text) => text.toLowerCase(), "has capitals: write it in lower case"],
    [(text) => text.replace(/#.*/, ""), 'holds a "#": a comment needs a space before it'],
];

function digitsOf(run: string): string {
    return run.replace(/\D/g, (letter) => digitFor[letter.toLowerCase()] ?? letter);
}

/** Why a text was refused, where its reader may not see that. */
export function slipInRefused(text: string, accepts: (text: string) => boolean): string | undefined {
    if (text.trim().includes("\n")) return oddCharacterInDocument(text);
    const plain = oddCharacter(text) ?? placeholder(text);
    if (plain || text.length > 1000) return plain;
    const [foreign] = beyondAscii.exec(text) ?? [];
    if (foreign) return `holds a character that is not ASCII (${codePointOf(foreign)})`;
    const repaired = repairs.find(([repair]) => repair(text) !== text && accepts(repair(text)));
    if (repaired) return repaired[1];
    const parts = text.split(/ +- +|[\s,;]+/).filter(Boolean);
    return parts.length > 1 && parts.every(accepts)
        ? "holds a space or a comma: if these are several items of a list, give each its own dash, or commas in brackets"
        : undefined;
}

/** Why a text stands where a mapping or a list should. */
export function slipInStructure(text: string): string | undefined {
    if (/^[\w./-]+:[^\s/]/.test(text)) return "is read as one text, because a colon lacks the space after it";
    if (/^-[^\s-]/.test(text)) return "is read as one text, because a dash lacks the space after it";
    if (/^[\w./-]+ *=/.test(text)) return 'is read as one text: a key takes ": " after it, not "="';
    return oddCharacter(text);
}

/** Why a text is no number. */
export function slipInNumber(text: string): string | undefined {
    if (/^[-+]?0\d+$/.test(text)) return "has a leading zero, which some programs read as octal: remove that";
    if (/^0[xob][\da-f]+$/i.test(text)) return "is not decimal: write it in decimal digits";
    if (/^\d{1,3}([,_' .]\d{3})+$/.test(text)) return "has a separator: write the digits alone";
    if (/^\/\d+$/.test(text)) return "starts with a slash: write the number alone";
    if (/^\d+ *[-+*/:] *\d/.test(text)) return "is a range or a sum: write one number";
    if (/^\d[\d.]* ?[a-z%]/i.test(text) && !/^[\dlio]+$/i.test(text))
        return "has a unit: convert it if need be, and write the number alone";
    return undefined;
}

/** A valid name that was meant as an IPv4 address, such as `192.0.2.2l` or `192.0.2.11-13`, alone or with a port. */
export function mistypedAddress(text: string): string | undefined {
    for (const name of text.split(/[^\w.-]+/)) {
        const labels = name.split(".");
        const count = (pattern: RegExp) => labels.filter((label) => pattern.test(label)).length;
        const numbers = count(/^\d+$/);
        if (numbers === labels.length || numbers < 2) continue;
        if ((labels.length === 4 && numbers === 3) || count(/^[\dlio]{1,3}$/i) === labels.length)
            return "looks like an IP address with a slip, such as l for 1 or O for 0, and is taken for a DNS name: check it";
    }
    return undefined;
}

export function withCause(message: string, cause: string | undefined): string {
    return cause ? `${message}${/[.?]$/.test(message) ? "" : "."} It ${cause}` : message;
}
