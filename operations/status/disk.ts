import fs from "node:fs";
import { parseAllDocuments } from "yaml";
import { readCertificates } from "../../core/pki/x509";
import { compareNames } from "../../core/topology";

export function readIfThere(file: string): string | undefined {
    return fs.existsSync(file) ? fs.readFileSync(file, "utf8") : undefined;
}

/** Without hidden ones, such as the copy of an asset that was edited. */
export function namesIn(folder: string): string[] {
    const names = fs.existsSync(folder) && fs.statSync(folder).isDirectory() ? fs.readdirSync(folder) : [];
    return names.filter((name) => !name.startsWith(".")).sort(compareNames);
}

/** Each document of a file. The parser's own errors quote the text, which may hold a key. */
export function readYaml<T>(file: string): (T | null)[] {
    return parseAllDocuments(readIfThere(file) ?? "", { logLevel: "silent" }).map((document) => {
        if (document.errors.length > 0) throw new Error(`${file} is not valid YAML.`);
        return document.toJS() as T | null;
    });
}

/** None, if the file is missing or damaged. */
export function certificatesIn(file: string) {
    try {
        return readCertificates(fs.readFileSync(file, "utf8"));
    } catch {
        return [];
    }
}
