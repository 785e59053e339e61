import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { formatProblem, InvalidInputError, type Problem } from "../../core/problems";
import { readInputs } from "../../formats";
import { scratchFolder, writeFiles as writeInto } from "./folders";

export const exampleInput = (name: string) => path.join(__dirname, "../../examples/inputs", name);

/** Other people's files, which are not part of this repository. */
export const sharedInput = (name: string) => path.join(__dirname, "../../../shared/inputs", name);

/** For a test's `skip` option. These cases are skipped under CI too, as a clone does not have the files. */
export const skipWithoutShared = !fs.existsSync(sharedInput("")) && "../shared/inputs is absent";

export type Files = Record<string, string | Buffer | object>;

/** Writes the files, objects as JSON, and returns their paths in order. */
export function writeFiles(files: Files, folder = scratchFolder()) {
    writeInto(folder, files);
    return Object.keys(files).map((name) => path.join(folder, name));
}

export const readFiles = (files: Files) => readInputs(writeFiles(files));

/** One line for each problem, without the scratch folder's name. */
export const linesOf = (problems: Problem[]) =>
    problems
        .map(formatProblem)
        .join("\n")
        .replace(/\S*cluster-bootstrap-test-\w+\//g, (prefix) => (prefix.startsWith("(") ? "(" : ""));

/** The problems of a reading that must be refused. */
export async function refusal(reading: Promise<unknown> | (() => unknown)) {
    try {
        await (typeof reading === "function" ? reading() : reading);
    } catch (error) {
        if (error instanceof InvalidInputError) return linesOf(error.problems);
        throw error;
    }
    return assert.fail("The input was accepted.");
}
