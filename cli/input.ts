import { InvalidInputError, type Findings } from "../core/problems";
import { checkArguments } from "../core/settings";
import type { ClusterDescription, Settings } from "../core/settings/types";
import { readInputs } from "../formats";
import { warn } from "./terminal";

export interface InputOptions {
    site?: string;
}

export interface Description {
    args: ClusterDescription;
    settings: Settings;
}

/** Reads and checks the inputs. The description is there only if there are no errors. */
export async function examineInputs(paths: string[], options: InputOptions): Promise<Findings & Partial<Description>> {
    let read: Awaited<ReturnType<typeof readInputs>>;
    try {
        read = await readInputs(paths, { site: options.site });
    } catch (error) {
        if (error instanceof InvalidInputError) return { errors: error.problems, warnings: [] };
        throw error;
    }
    const { settings, errors, warnings } = checkArguments(read.args);
    warnings.unshift(...read.warnings);
    if (settings && bringsKeys(settings)) {
        /* eslint-disable-next-line @typescript-eslint/no-require-imports -- the X.509 code is slow to load */
        const { checkExistingPki } = require("../core/pki/check") as typeof import("../core/pki/check");
        const found = checkExistingPki(settings, new Date());
        errors.push(...found.errors);
        warnings.push(...found.warnings);
    }
    return errors.length > 0
        ? { errors, warnings }
        : { errors, warnings, settings, args: read.args as ClusterDescription };
}

function bringsKeys({ pki, etcd, apiServer }: Settings): boolean {
    return Object.keys(pki.existing).length > 0 || etcd.credentials !== undefined || apiServer.oidc !== undefined;
}

/** The checked description. Prints the warnings, and throws the errors as one. */
export async function loadInputs(paths: string[], options: InputOptions): Promise<Description & Findings> {
    const { args, settings, errors, warnings } = await examineInputs(paths, options);
    warn(warnings);
    if (!args || !settings) throw new InvalidInputError(errors);
    return { args, settings, errors, warnings };
}
