// A backup that cannot be taken or opened shows only when it is needed.
import { bech32 } from "bech32";
import { calendarDoubt, calendarFault } from "../../settings/calendar";
import type { Rule } from "./rule";

/** The fields of an SSH public key, each of which follows its length. Unset if they do not add up. */
function sshFields(blob: Buffer): Buffer[] | undefined {
    const fields: Buffer[] = [];
    let at = 0;
    while (at + 4 <= blob.length) {
        const end = at + 4 + blob.readUInt32BE(at);
        fields.push(blob.subarray(at + 4, end));
        at = end;
    }
    return at === blob.length ? fields : undefined;
}

function recipientFault(recipient: string): string | undefined {
    const again = "so age would refuse it and no backup would be made: copy it again";
    if (recipient.startsWith("age1")) {
        const words = bech32.decodeUnsafe(recipient)?.words;
        return words && bech32.fromWordsUnsafe(words) ? undefined : `has a wrong checksum, ${again}`;
    }
    const [, encoded = ""] = recipient.split(" ");
    const blob = Buffer.from(encoded, "base64");
    const [name, ...numbers] = sshFields(blob) ?? [];
    const type = String(name);
    const key = numbers.at(-1) ?? Buffer.alloc(0);
    const isWhole = type === "ssh-rsa" ? numbers.length === 2 : type === "ssh-ed25519" && key.length === 32;
    if (!isWhole || blob.toString("base64") !== encoded) return `is not a whole key, ${again}`;
    const bytes = key.length - Number(key[0] === 0);
    return type === "ssh-rsa" && bytes < 256 ? "is too short for age: give an RSA key of 2048 bits or more" : undefined;
}

const backup: Rule = ({ etcd }, review) => {
    if (!etcd.backup) return;
    const { recipient, schedule, hook } = etcd.backup;
    const [keyFault, timeFault, doubt] = [recipientFault(recipient), calendarFault(schedule), calendarDoubt(schedule)];
    if (keyFault) review.error("etcd.backup.recipient", keyFault);
    if (timeFault) review.error("etcd.backup.schedule", timeFault);
    else if (doubt) review.warn("etcd.backup.schedule", doubt);

    const [program, ...words] = hook;
    if (program === "") review.error("etcd.backup.hook[0]", "is empty: name a program");
    else if (program !== undefined && /\s/.test(program)) {
        review.warn("etcd.backup.hook[0]", "is taken whole as a program's name: make each word an item of the list");
    } else if (program !== undefined && /^[^/].*\//.test(program)) {
        review.warn("etcd.backup.hook[0]", 'is looked for from "/", where the timer runs it: give an absolute path');
    } else if (words.some((word) => ["|", "&&", ">", ">>"].includes(word))) {
        review.warn("etcd.backup.hook", 'has a shell\'s operator, but no shell runs it: start it with "sh", "-c"');
    }
};

export const backupRules = [backup];
