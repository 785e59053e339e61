import { statSync } from "node:fs";
import { resolve } from "node:path";
import { InvalidInputError, type Problem } from "../core/problems";
import type { AirshipInput } from "./airship";
import { checkAssignments } from "./assignments";
import { Errors, refuse, type Data, type Located } from "./data";
import { besideRecords, contentOf, syntaxOf } from "./detect";
import { foreignText } from "./foreign";
import type { LooseKey } from "./keys";
import type { KeyFolder } from "./keys/layouts";
import { load } from "./load";
import { combine, type Source, type TracedReading } from "./source";
import { onDisk, readText } from "./text";
import { parseYaml, type YamlDocument } from "./yaml";

/** What a file or folder turned out to hold. Airship, taskserv and key parts are pooled before they are sources. */
type Part =
    | { format: "arguments" | "terraform" | "encryption"; source: Source }
    | { format: "airship"; input: AirshipInput }
    | { format: "taskserv"; records: Located<Data>[]; warnings: Problem[] }
    | { format: "keys"; folder: KeyFolder }
    | { format: "private key"; key: LooseKey };

export type Format = Part["format"];

function partsOfDocuments(documents: YamlDocument[], file: string): Part[] {
    if (documents.length === 0) refuse(file, "It is empty. Describe the cluster in it, or leave it out.");
    const errors = new Errors();
    const parts: Part[] = [];
    const airship: YamlDocument[] = [];
    for (const document of documents) {
        errors.attempt(() => {
            const content = contentOf(document, file);
            if (content.format === "airship") return void airship.push(document);
            if (document.doubts.length > 0) throw new InvalidInputError(document.doubts);
            const args = document as Located<Data>;
            const slipsAnd = (source: Source) => ({ ...source, warnings: [...document.slips, ...source.warnings] });
            if (content.format === "taskserv")
                parts.push({ ...content, warnings: [...document.slips, ...besideRecords(document, content.records)] });
            else if (content.format === "terraform")
                parts.push({ format: "terraform", source: slipsAnd(load.terraform().terraformSource(args)) });
            else if (content.format === "encryption")
                parts.push({ format: "encryption", source: slipsAnd(load.encryption().encryptionSource(args, file)) });
            else parts.push({ format: "arguments", source: { args, warnings: document.slips } });
        });
    }
    errors.throwIfAny();
    // Other documents in the stream, such as arguments, refine what the Airship ones say.
    return airship.length > 0 ? [{ format: "airship", input: { path: file, documents: airship } }, ...parts] : parts;
}

async function partsOfText(text: string, file: string): Promise<Part[]> {
    switch (syntaxOf(text, file)) {
        case "yaml":
            return partsOfDocuments(parseYaml(text, file), file);
        case "patch":
            return [{ format: "airship", input: load.patch().readPatch(text, file) }];
        case "private key":
            return [{ format: "private key", key: { file, text } }];
        case "nickel":
            return partsOfDocuments([await load.nickel().exportNickel(file)], file);
        case "assignments": {
            checkAssignments(text, file);
            const records = load.toml().recordsInToml(text, file);
            if (records) return [{ format: "taskserv", records, warnings: [] }];
            return [
                {
                    format: "terraform",
                    source: load.terraform().terraformSource(load.hcl().parseTfvars(text, file)),
                },
            ];
        }
    }
}

async function partsOfFile(file: string): Promise<Part[]> {
    const text = readText(file);
    try {
        return await partsOfText(text, file);
    } catch (error) {
        // A parser's complaint about some line does not help with a file of quite another kind.
        const foreign = error instanceof InvalidInputError && foreignText(text, file);
        throw foreign ? new InvalidInputError([foreign]) : error;
    }
}

function partsOfFolder(path: string): Part[] {
    const folder = load.layouts().findKeyFolder(path);
    return [folder ? { format: "keys", folder } : { format: "airship", input: { path } }];
}

/** Each pool stands where its last input does. */
function sourcesOf(parts: Part[], site: string | undefined): Source[] {
    const airship = parts.filter((part) => part.format === "airship");
    const taskserv = parts.filter((part) => part.format === "taskserv");
    const keys = parts.filter((part) => part.format === "private key").map((part) => part.key);
    const lastFolder = parts.findLast((part) => part.format === "keys");
    const errors = new Errors();
    if (site !== undefined && airship.length === 0)
        errors.add("--site", "No input is an Airship repository. Leave it out.");
    if (!lastFolder)
        for (const { file } of keys)
            errors.add(
                file,
                "A private key goes with the folder that holds its CA's certificate. Give that folder too.",
            );

    const sourceOf = (part: Part): Source | undefined => {
        if ("source" in part) return part.source;
        if (part.format === "keys") return load.keys().keySource(part.folder, part === lastFolder ? keys : []);
        if (part === airship.at(-1))
            return load.airship().airshipSource(
                airship.map(({ input }) => input),
                site,
            );
        if (part === taskserv.at(-1))
            return load.taskserv().taskservSource(
                taskserv.flatMap(({ records }) => records),
                taskserv.flatMap(({ warnings }) => warnings),
            );
        return undefined;
    };
    const sources = parts.flatMap((part) => errors.attempt(() => sourceOf(part)) ?? []);
    errors.throwIfAny();
    return sources;
}

/** Reads and merges files and folders. With `only`, anything in another format is an error with its message. */
export async function readPaths(
    paths: string[],
    site?: string,
    only?: { format: Format; message: string },
): Promise<TracedReading> {
    const errors = new Errors();
    const parts: Part[][] = [];
    const last = new Map(paths.map((path, index) => [resolve(path), index]));
    for (const path of paths.filter((path, index) => last.get(resolve(path)) === index)) {
        try {
            const found = onDisk(path, () => statSync(path)).isDirectory()
                ? partsOfFolder(path)
                : await partsOfFile(path);
            if (only && found.some(({ format }) => format !== only.format)) refuse(path, only.message);
            parts.push(found);
        } catch (error) {
            errors.keep(error);
        }
    }
    errors.throwIfAny();
    return combine(sourcesOf(parts.flat(), site));
}
