import { abridged, InvalidInputError, type Findings, type Problem } from "../core/problems";
import { checkArguments } from "../core/validate";
import type { ClusterDescription, Settings } from "../core/settings/types";
import { readInputs } from "../formats";
import { warn } from "./terminal";

export interface InputOptions {
    site?: string;
}

export interface StackOptions extends InputOptions {
    state: string;
    backend?: string;
    assetDir?: string;
    yes?: boolean;
}

export interface Description {
    args: ClusterDescription;
    settings: Settings;
    /** The warnings as the component words them, without their place in a file. */
    repeated: Problem[];
}

/** Reads and checks the inputs. The description is there only if there are no errors. */
export async function examineInputs(paths: string[], options: InputOptions): Promise<Findings & Partial<Description>> {
    let read: Awaited<ReturnType<typeof readInputs>>;
    try {
        read = await readInputs(paths, { site: options.site });
    } catch (error) {
        if (error instanceof InvalidInputError) return { errors: abridged(error.problems), warnings: [] };
        throw error;
    }
    const { settings, errors, warnings } = checkArguments(read.args);
    if (settings && Object.keys(settings.pki.existing).length > 0) {
        /* eslint-disable-next-line @typescript-eslint/no-require-imports -- the X.509 code is slow to load */
        const keys = require("../core/validate/existing-keys") as typeof import("../core/validate/existing-keys");
        const found = keys.checkExistingPki(settings, new Date());
        errors.push(...found.errors);
        warnings.push(...found.warnings);
    }
    const findings = {
        errors: abridged(errors).map(read.explain),
        warnings: [...abridged(read.warnings), ...abridged(warnings).map(read.explain)],
    };
    return errors.length > 0
        ? findings
        : { ...findings, settings, args: read.args as ClusterDescription, repeated: warnings };
}

/** For a command that can do without a description. */
export async function loadOptionalInputs(paths: string[], options: InputOptions): Promise<Description | undefined> {
    if (paths.length > 0) return loadInputs(paths, options);
    if (options.site !== undefined) throw new Error("--site picks a site of an input. Give the input too.");
    return undefined;
}

/** The checked description. Prints the warnings, and throws the errors as one. */
export async function loadInputs(paths: string[], options: InputOptions): Promise<Description & Findings> {
    const { args, settings, errors, warnings, repeated = [] } = await examineInputs(paths, options);
    warn(warnings);
    if (!args || !settings) throw new InvalidInputError(errors);
    return { args, settings, errors, warnings, repeated };
}
