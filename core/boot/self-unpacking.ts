// An install.sh that runs a compressed one.
import type { NodeDescription } from "../node/part";
import { assignments, shebang } from "../shell";

/** What EC2 takes as user data. */
const userDataLimit = 16384;

/** Eight characters from "!" on for each 13 hexadecimal digits: 8% less than base64. gzip ignores the zeros that fill up. */
function base91(data: Buffer): string {
    const hex = Buffer.concat([data], Math.ceil(data.length / 13) * 13).toString("hex");
    return hex.replace(/.{13}/g, (digits) => {
        const codes: number[] = [];
        for (let rest = parseInt(digits, 16); codes.length < 8; rest = Math.floor(rest / 91))
            codes.unshift(33 + (rest % 91));
        return String.fromCharCode(...codes);
    });
}

const fromBase91 = String.raw`base91() {
printf %b "$(tr -d '\n' | od -An -vtu1 -w8 | while read -r l; do
n=0
for c in $l; do ((n=n*91+c-33)); done
printf %013x $n
done | sed 's/../\\x&/g')"
}
`;

/** `status` reads these three variables, so they stay readable. */
export function selfUnpacking({ variables }: NodeDescription, gzip: Buffer): string {
    const { DIGEST = "", RECORD = "", NOT_AFTER = "" } = variables;
    const head = `${shebang}\n# shellcheck disable=SC2034\n${assignments({ DIGEST, RECORD, NOT_AFTER })}\n`;
    const unpack = (decoder: string, text: string) =>
        `script=$(${decoder} <<'EOF' | gzip -d\n${text.replace(/.{1,4000}/g, "$&\n")}EOF\n) || exit 1\neval "$script"\n`;
    const usual = head + unpack("base64 -d", gzip.toString("base64"));
    if (usual.length <= userDataLimit || gzip.length > userDataLimit) return usual;
    const dense = head + fromBase91 + unpack("base91", base91(gzip));
    return dense.length <= userDataLimit ? dense : usual;
}
