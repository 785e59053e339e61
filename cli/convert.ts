import { toYaml } from "../core/manifest";
import { abridged, InvalidInputError, type Problem } from "../core/problems";
import { checkArguments } from "../core/validate";
import type { ClusterDescription } from "../core/settings/types";
import { readInputs, writeAirship, type TracedReading } from "../formats";
import { pathText, valueAt, type Data } from "../formats/data";
import { secretPaths, writeProgram, type ProgramOptions } from "../formats/program";
import type { InputOptions } from "./input";
import { shellWord } from "../operations/words";
import { warn } from "./terminal";

type Arguments = Partial<ClusterDescription>;

export interface ConvertOptions extends InputOptions {
    to: "ts" | "yaml" | "airship";
}

/** A network document alone is worth converting, so these stand in while the rest is checked. */
const standIns = { clusterName: "unnamed", apiServers: ["api.unnamed.invalid"], etcdServers: ["etcd.unnamed.invalid"] };

function missingFrom(args: Arguments): ProgramOptions["missing"] {
    const hasEtcd =
        args.etcdServers ??
        args.etcd?.endpoints ??
        (args.etcd?.mode === "external" || Object.values(args.nodes ?? {}).some((node) => node?.role === "controller"));
    return [
        ...(["clusterName", "apiServers"] as const).filter((key) => args[key] === undefined),
        ...(hasEtcd ? [] : (["etcdServers"] as const)),
    ];
}

/** Keys that have files of their own stay there. Their certificates remain, so the result is refused without them. */
function writeYaml(args: Arguments, fileOf: ProgramOptions["fileOf"]): { text: string; warnings: Problem[] } {
    const printed = structuredClone(args);
    const warnings = secretPaths(args).map((path): Problem => {
        const file = fileOf(pathText(path));
        if (!file)
            return { path: pathText(path), message: "This secret is printed in the clear. Keep the output private." };
        delete (valueAt(printed, path.slice(0, -1)) as Data)[String(path.at(-1))];
        return {
            path: pathText(path),
            message: `This secret is not printed. It stays in ${file}, so keep giving the keys as inputs.`,
        };
    });
    return { text: toYaml(printed), warnings };
}

/** The arguments with both versions pinned, once they have passed the check. */
function pinned({ args, explain }: TracedReading, missing: ProgramOptions["missing"]): Arguments {
    const complete = { ...args, ...Object.fromEntries(missing.map((key) => [key, standIns[key]])) };
    const { settings, errors } = checkArguments(complete);
    if (!settings) throw new InvalidInputError(abridged(errors).map(explain));
    const { kubernetesVersion, cniVersion } = settings;
    const versions = { kubernetesVersion, ...(settings.cni !== "none" && { cniVersion }) };
    const { warnings } = checkArguments({ ...complete, ...versions });
    warn(abridged(warnings.filter(({ path }) => !missing.some((key) => path.startsWith(key)))).map(explain));
    const { clusterName, apiServers } = args;
    return { ...(clusterName && { clusterName }), ...(apiServers && { apiServers }), ...versions, ...args };
}

export async function convert(inputs: string[], { site, to }: ConvertOptions): Promise<void> {
    const reading = await readInputs(inputs, { site });
    warn(abridged(reading.warnings));
    const missing = missingFrom(reading.args);
    const args = pinned(reading, missing);
    const fileOf = (argument: string) => {
        const origin = reading.originOf(argument);
        // A value inside a document has a line too.
        return origin && argument.startsWith("pki.existing.") && !/:\d+$/.test(origin) && !origin.endsWith(".ncl")
            ? shellWord(origin)
            : undefined;
    };
    const writers = {
        ts: () => writeProgram(args, { missing, fileOf }),
        yaml: () => writeYaml(args, fileOf),
        airship: () => writeAirship(reading.args),
    };
    const { text, warnings } = writers[to]();
    if (to !== "airship") {
        const remedy = to === "ts" ? "The program takes it from the stack's configuration." : "Add it to the result.";
        warn(
            missing.map((path) => ({
                path,
                message: `No input gives it${path === "etcdServers" ? ", nor a controller in nodes" : ""}. ${remedy}`,
            })),
        );
    }
    if (to === "ts" && Object.keys(args.charts ?? {}).length > 0) {
        warn([{ path: "charts", message: "A program installs them only through ClusterAddons: add one." }]);
    }
    warn(warnings);
    process.stdout.write(text);
}
