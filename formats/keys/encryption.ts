import { EncryptionProvider } from "../../core/arguments";
import type { Problem } from "../../core/problems";
import { isMap, refuse, textOf, valueAt, wholeFile, within, type Data, type Located } from "../data";
import { Translation, type Source } from "../source";

const listAt = (from: Located, key: string): Located[] => {
    const list = valueAt(from.value, [key]);
    return Array.isArray(list) ? list.map((_, index) => within(from, key, index)) : [];
};

/** The keys of an API server's EncryptionConfiguration, the one that writes Secrets first. */
export function encryptionKeysIn(document: Located, warnings: Problem[]): Data[] {
    const covered = (rule: Located) => listAt(rule, "resources").map(({ value }) => textOf(value));
    const coversSecrets = (rule: Located) => covered(rule).some((name) => ["secrets", "*.", "*.*"].includes(name));
    const rules = listAt(document, "resources");
    const others = rules.find((rule) => covered(rule).some((name) => name !== "secrets"));
    if (others) {
        refuse(
            others.place(),
            "Only Secrets are encrypted here, so the other resources of this rule would become unreadable. " +
                "Decrypt them on the old cluster first, and take them out of this file.",
        );
    }
    const keys: Data[] = [];
    for (const entry of rules
        .filter(coversSecrets)
        .slice(0, 1)
        .flatMap((rule) => listAt(rule, "providers"))) {
        const [provider = ""] = isMap(entry.value) ? Object.keys(entry.value) : [];
        if (provider === "identity") {
            if (keys.length === 0)
                warnings.push({
                    path: entry.place(),
                    message: "Secrets were written in the clear. They will be encrypted.",
                });
            continue;
        }
        if (!Object.values<string>(EncryptionProvider).includes(provider)) {
            refuse(
                entry.place(),
                "Only secretbox, aescbc and aesgcm keys can be taken over. Move the Secrets to one of those first.",
            );
        }
        for (const { value } of listAt(within(entry, provider), "keys")) {
            keys.push({ name: valueAt(value, ["name"]), secret: valueAt(value, ["secret"]), provider });
        }
    }
    if (keys.length === 0) refuse(document.place(), "It holds no key that encrypts Secrets. Leave this file out.");
    return keys;
}

export function encryptionSource(document: Located, file: string): Source {
    const warnings: Problem[] = [];
    const args = new Translation(file);
    args.set("pki.existing.encryptionKeys", wholeFile(file), encryptionKeysIn(document, warnings));
    return { args, warnings };
}
