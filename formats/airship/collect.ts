import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { Problem } from "../../core/problems";
import { Errors, isMap, refuse } from "../data";
import { isAirshipDocument } from "../detect";
import { inMiB, limits } from "../limits";
import { onDisk, readText } from "../text";
import { parseYaml, type YamlDocument } from "../yaml";
import { countMarks, tooManyMarks } from "../yaml-syntax";
import { keyOf, schemas, textAt, titleOf, toDocument, type AirshipDocument } from "./document";

/** A file that has been parsed, or a folder, which has no `documents` yet. */
export interface AirshipInput {
    path: string;
    documents?: YamlDocument[];
    warnings?: Problem[];
}

const definitionIn = (folder: string) => join(folder, "site-definition.yaml");
const isFolder = (path: string) =>
    onDisk(path, () => statSync(path, { throwIfNoEntry: false }))?.isDirectory() ?? false;
const namesIn = (folder: string) => (isFolder(folder) ? onDisk(folder, () => readdirSync(folder)).sort() : []);
const isRepository = (folder: string) => ["global", "type"].some((name) => isFolder(join(folder, name)));

/** The folders of the sites that a folder is, or holds, by name. */
function sitesIn(folder: string): [string, string][] {
    if (existsSync(definitionIn(folder))) return [[basename(resolve(folder)), folder]];
    const folders = namesIn(join(folder, "site")).map((name): [string, string] => [name, join(folder, "site", name)]);
    return folders.filter(([, site]) => existsSync(definitionIn(site)));
}

interface Site {
    name: string;
    type?: string;
    /** Where the type is named. */
    place: string;
}

function chooseSite(folders: string[], wanted: string | undefined): Site | undefined {
    const sites = new Map(folders.flatMap(sitesIn));
    const names = [...sites.keys()];
    if (wanted === undefined && names.length > 1)
        refuse(folders.join(", "), `There are several sites. Choose one with --site: ${names.join(", ")}.`);
    const name = wanted ?? names[0];
    if (name === undefined || names.length === 0) return undefined;
    const file = definitionIn(
        sites.get(name) ?? refuse("--site", `There is no site ${name}. Choose from: ${names.join(", ")}.`),
    );
    const [definition] = parseYaml(readText(file), file);
    return {
        name,
        type: definition && textAt(definition, "data", "site_type"),
        place: definition?.place(["data", "site_type"]) ?? file,
    };
}

function warnOfMissingType({ type, place }: Site, folders: string[], warnings: Problem[]): void {
    const types = folders.flatMap((folder) =>
        namesIn(join(existsSync(definitionIn(folder)) ? join(folder, "..", "..") : folder, "type")),
    );
    if (types.length === 0 || (type !== undefined && types.includes(type))) return;
    const message = `site_type names no folder under type/, so none of those is read. There are: ${types.join(", ")}.`;
    warnings.push({ path: place, message });
}

/** The folders to read. In a repository they are Pegleg's three: the other sites' documents would clash. */
function rootsOf(folder: string, site: Site | undefined): string[] {
    if (!site) return [folder];
    const shared = (repository: string) => [
        join(repository, "global"),
        ...(site.type ? [join(repository, "type", site.type)] : []),
    ];
    if (existsSync(definitionIn(folder))) {
        if (basename(resolve(folder)) !== site.name) return [];
        return basename(dirname(resolve(folder))) === "site" ? [...shared(join(folder, "..", "..")), folder] : [folder];
    }
    return isRepository(folder) || sitesIn(folder).length > 0
        ? [...shared(folder), join(folder, "site", site.name)]
        : [folder];
}

/** Lists files within the limits for a folder. A link is followed once. */
class Walker {
    private readonly seen = new Set<string>();
    private entries = 0;
    private bytes = 0;
    private marksLeft: number = limits.folderMarks;

    /** Counts a text that is to be parsed. */
    admit(text: string, folder: string): void {
        this.marksLeft -= countMarks(text, this.marksLeft);
        if (this.marksLeft < 0) refuse(folder, tooManyMarks(limits.folderMarks, "folders"));
    }

    /** Whether this is the first time that the file or folder comes up, under any name. */
    isNew(path: string): boolean {
        const real = existsSync(path) ? onDisk(path, () => realpathSync(path)) : path;
        return !this.seen.has(real) && Boolean(this.seen.add(real));
    }

    *yamlFiles(folder: string): Generator<string> {
        if (!this.isNew(folder)) return;
        for (const name of namesIn(folder).filter((name) => !name.startsWith(".") && name !== "node_modules")) {
            const path = join(folder, name);
            if (++this.entries > limits.folderEntries)
                refuse(folder, `There are more than ${limits.folderEntries} files, which is the limit.`);
            const stats = existsSync(path) ? onDisk(path, () => statSync(path)) : undefined;
            if (stats?.isDirectory()) yield* this.yamlFiles(path);
            else if (stats?.isFile() && /\.ya?ml$/.test(name) && this.isNew(path)) {
                this.bytes += stats.size;
                if (this.bytes > limits.folderBytes)
                    refuse(folder, `There is more than ${inMiB(limits.folderBytes)} of YAML, which is the limit.`);
                yield path;
            }
        }
    }
}

/** Pegleg passes over what is no document. One that only just fails to be one was meant to count. */
function isDocumentOrWarn({ value, place }: YamlDocument, warnings: Problem[]): boolean {
    if (isAirshipDocument(value)) return true;
    if (isMap(value) && "data" in value && ("schema" in value || textAt({ value, place }, "metadata", "schema"))) {
        const message =
            "This document has no effect, as it lacks a top-level `schema` or `metadata`. Check those keys.";
        warnings.push({ path: place(), message });
    }
    return false;
}

function documentsIn(folder: string, site: Site | undefined, walker: Walker, warnings: Problem[]): YamlDocument[] {
    const errors = new Errors();
    const files = rootsOf(folder, site).flatMap((root) => [...walker.yamlFiles(root)]);
    // All texts are counted before any is parsed, so that too many are refused quickly.
    const texts = files.flatMap((file) => {
        const text = errors.attempt(() => readText(file));
        // Folders also hold templates and settings of other tools, which need not even be YAML.
        if (!text?.includes("schema")) return [];
        if (site && file.endsWith(".yml")) {
            warnings.push({
                path: file,
                message: "Pegleg reads only *.yaml, so this file is left out. Rename it to use it.",
            });
            return [];
        }
        walker.admit(text, folder);
        return [{ file, text }];
    });
    const documents = texts
        .flatMap(({ file, text }) => errors.attempt(() => parseYaml(text, file)) ?? [])
        .filter((document) => isDocumentOrWarn(document, warnings));
    errors.throwIfAny();
    return documents;
}

/** A document of a later input takes the place of the one with its schema, layer and name. */
function laterWinning(documents: AirshipDocument[], warnings: Problem[]): AirshipDocument[] {
    const identity = (document: AirshipDocument) => `${keyOf(document)}\n${document.layer}`;
    const last = new Map(documents.map((document) => [identity(document), document]));
    return documents.filter((document) => {
        const winner = last.get(identity(document)) ?? document;
        if (winner.input === document.input) return true;
        warnings.push({
            path: winner.source.place(),
            message: `${titleOf(winner)} takes the place of the one at ${document.source.place()}.`,
        });
        return false;
    });
}

/** Pools the documents of all inputs, for one site. */
export function collectDocuments(
    inputs: AirshipInput[],
    wanted: string | undefined,
    warnings: Problem[],
): AirshipDocument[] {
    const folders = inputs.filter(({ documents }) => !documents).map(({ path }) => path);
    const site = chooseSite(folders, wanted);
    if (site) warnOfMissingType(site, folders, warnings);
    const errors = new Errors();
    const walker = new Walker();
    for (const { path, documents } of inputs) if (documents) walker.isNew(path);
    const documents = inputs.flatMap((input, index) => {
        warnings.push(...(input.warnings ?? []));
        const found = input.documents ?? errors.attempt(() => documentsIn(input.path, site, walker, warnings));
        if (found?.length === 0 && inputs.length === 1) {
            errors.add(
                input.path,
                "This folder holds neither Airship documents nor a cluster's keys. For other formats, name the files.",
            );
        } else if (found?.length === 0) {
            warnings.push({
                path: input.path,
                message: "This folder adds no Airship document and no key. For other formats, name the files.",
            });
        }
        return (found ?? []).flatMap((source) => errors.attempt(() => toDocument(source, index)) ?? []);
    });
    errors.throwIfAny();
    const named = documents.some(({ schema, name }) => schema === schemas.site && name === wanted);
    if (wanted !== undefined && !site && !named)
        refuse("--site", `No input defines the site ${wanted}. Leave --site out.`);
    return laterWinning(documents, warnings);
}
