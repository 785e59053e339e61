import type { Problem } from "../core/problems";
import type { ClusterDescription } from "../core/settings/types";
import { refuse } from "./data";
import { readPaths } from "./inputs";
import { load } from "./load";
import { combine, type Reading, type TracedReading } from "./source";
import { readText } from "./text";
import { parseYaml } from "./yaml";

export type { Reading, TracedReading };

export interface ReadOptions {
    /** The Airship site, where the inputs hold several. */
    site?: string;
}

const plain = ({ args, warnings }: Reading): Reading => ({ args, warnings });

/**
 * Reads files and folders in any format that the command takes, and merges them, the later winning.
 * Like every reader, it throws an `InvalidInputError` that lists all the problems.
 */
export function readInputs(paths: string[], options: ReadOptions = {}): Promise<TracedReading> {
    return readPaths(paths, options.site);
}

/** Reads `.tfvars` and `.tfvars.json` files. */
export async function readTerraform(paths: string | string[]): Promise<Reading> {
    return plain(
        await readPaths([paths].flat(), undefined, {
            format: "terraform",
            message: "It does not hold Terraform variables.",
        }),
    );
}

/** Renders Airship documents from files, patches, site folders and repositories, which are pooled. */
export async function readAirship(paths: string | string[], options: ReadOptions = {}): Promise<Reading> {
    return plain(
        await readPaths([paths].flat(), options.site, {
            format: "airship",
            message: "It holds something other than Airship documents.",
        }),
    );
}

/** Reads the Kubernetes taskserv's records, one for each node, as Nickel or as the JSON, YAML or TOML that it exports. */
export async function readTaskserv(paths: string | string[]): Promise<Reading> {
    return plain(
        await readPaths([paths].flat(), undefined, {
            format: "taskserv",
            message: "It is not a record of the Kubernetes taskserv.",
        }),
    );
}

/** Writes a KubernetesNetwork document and its address book, and warns of the arguments that they cannot hold. */
export function writeAirship(args: Partial<ClusterDescription>): { text: string; warnings: Problem[] } {
    return load.airshipWriter().writeAirship(args);
}

export interface LoadPkiOptions {
    /** The etcd CA's private key as PEM, where the folder lacks it, as Typhoon's does. */
    etcdCaKeyFile?: string;
    /** The old API server's EncryptionConfiguration, if it had one. */
    encryptionConfigFile?: string;
}

export interface LoadedPki {
    /** The value for `pki.existing`. It holds private keys. */
    existing: NonNullable<NonNullable<ClusterDescription["pki"]>["existing"]>;
    warnings: Problem[];
}

/** Loads the roots of trust from kubeadm's `pki` folder, or the asset folder of Lokomotive, Typhoon or this package. */
export function loadExistingPki(
    folder: string,
    { etcdCaKeyFile, encryptionConfigFile }: LoadPkiOptions = {},
): LoadedPki {
    const found =
        load.layouts().findKeyFolder(folder) ??
        refuse(folder, "There is no ca.crt in it, nor under tls/ or pki/. Check the path.");
    const sources = [
        load.keys().keySource(found, etcdCaKeyFile ? [{ file: etcdCaKeyFile, text: readText(etcdCaKeyFile) }] : []),
    ];
    if (encryptionConfigFile) {
        const [document] = parseYaml(readText(encryptionConfigFile), encryptionConfigFile);
        sources.push(
            load
                .encryption()
                .encryptionSource(
                    document ?? refuse(encryptionConfigFile, "It is empty. Leave it out."),
                    encryptionConfigFile,
                ),
        );
    }
    const { args, warnings } = combine(sources);
    return { existing: args.pki?.existing ?? {}, warnings };
}
