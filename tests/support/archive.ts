import { execFileSync } from "node:child_process";
import { contentsOf, scratchFolder } from "./folders";

/** The files of a support archive, by their paths in its one folder. */
export function filesInArchive(archive: string): Record<string, string> {
    const folder = scratchFolder();
    execFileSync("tar", ["-xzf", archive, "-C", folder, "--strip-components=1"]);
    return contentsOf(folder);
}

/** Every line of a private key, every encryption key and every token's secret in an asset folder. */
export function secretsInAssets(assetDir: string): string[] {
    const found = Object.entries(contentsOf(assetDir)).flatMap(([name, text]) =>
        name.endsWith(".key")
            ? text.split("\n").filter((line) => line.length >= 16 && !line.startsWith("-----"))
            : [...text.matchAll(/^ *(?:secret|token-secret|client-key-data): "?([\w+/=]{16,})/gm)].map(([, it]) => it),
    );
    return [...new Set(found)];
}

/** "FILE: SECRET" for each one that stands anywhere, as it is, in base64 or as in a URL. */
export function leaksIn(files: Record<string, string>, secrets: string[]): string[] {
    const forms = (secret: string) => [secret, btoa(secret).replace(/=+$/, ""), encodeURIComponent(secret)];
    return Object.entries(files).flatMap(([name, text]) =>
        secrets.filter((secret) => forms(secret).some((form) => text.includes(form))).map((it) => `${name}: ${it}`),
    );
}
