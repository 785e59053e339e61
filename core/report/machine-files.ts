import { nodeDescriber } from "../node/describe";
import { publicKeyPem } from "../pki/keys";
import { noRoots } from "../pki/plan";
import { someNames } from "../pki/report";
import { type StandIn, standIns, withStandIns } from "../pki/stand-ins";
import { InvalidInputError } from "../problems";
import { type ClusterDescription, maskSettings, type Settings } from "../settings";
import { type Machine, machineSettings, nodeMachine, poolMachine } from "../settings/machine";
import { masked, printableKey } from "../settings/mask";
import { shownFile } from "../settings/mask-config";
import { nearest } from "../settings/suggest";
import { hostFilesOf } from "../static-pod/host-files";
import { resolveSettings } from "../validate";

/** One of a description's `nodes` or `pools`, by its name. */
export type MachineName = { node: string } | { pool: string };

function remedyFor(settings: Settings, kind: Machine["kind"], name: string): string {
    const otherKind = kind === "node" ? "pool" : "node";
    if (Object.hasOwn(settings[`${otherKind}s`], name)) return `It is a ${otherKind}.`;
    const names = Object.keys(settings[`${kind}s`]).sort();
    const guess = nearest(name, names);
    if (guess) return `Did you mean ${guess}?`;
    return names.length > 0 ? `Choose one of ${someNames(names)}.` : `The description has no "${kind}s".`;
}

function findMachine(settings: Settings, which: MachineName): Machine {
    const given: Partial<Record<Machine["kind"], unknown>> = which ?? {};
    const kind = given.node === undefined ? "pool" : "node";
    const name = given[kind];
    if (typeof name !== "string" || (kind === "node" && given.pool !== undefined)) {
        throw new InvalidInputError([{ path: "", message: "Name one machine: either a node or a pool." }]);
    }
    if (Object.hasOwn(settings[`${kind}s`], name)) return (kind === "node" ? nodeMachine : poolMachine)(settings, name);
    const message = `The cluster has no ${kind} named ${printableKey(name)}. ${remedyFor(settings, kind, name)}`;
    throw new InvalidInputError([{ path: kind, message }]);
}

function filesWith(settings: Settings, machine: Machine, standIn: StandIn): Map<string, string> {
    const secrets = withStandIns(settings, { roots: noRoots(), leaves: {} }, standIn);
    const { files, pods } = nodeDescriber(settings, secrets)(machine);
    const publicKey = publicKeyPem(standIn.pem);
    const hide = (text: string) => text.replaceAll(standIn.pem, `${masked}\n`).replaceAll(publicKey, `${masked}\n`);
    return new Map([...files, ...pods].map(({ path, content }) => [path, hide(content)]));
}

/** Masks the words that differ: tokens, and the digests and dates of keys. */
function maskDifferences(line: string, other = ""): string {
    if (line === other) return line;
    const [words, others] = [line.split(/(\w+)/), other.split(/(\w+)/)];
    const shown = words.map((word, at) => (word === others[at] ? word : masked)).join("");
    // A value that starts with a star is an alias in YAML.
    return shown.replace(/(?<=: )\*\S*$/, '"$&"');
}

/** The settings mask a host file whole, since they cannot know who reads them. Here its text is what was asked for. */
export function shownHostFiles(settings: Settings, which: MachineName): Record<string, string> {
    const machine = findMachine(settings, which);
    const files = hostFilesOf(machineSettings(settings, machine), machine.role);
    return Object.fromEntries(files.map(({ path, content, mode }) => [path, shownFile(content, mode)]));
}

export function maskedFiles(settings: Settings, which: MachineName): Record<string, string> {
    const shown = maskSettings(settings);
    const machine = findMachine(shown, which);
    const [files, others] = [filesWith(shown, machine, standIns[0]), filesWith(shown, machine, standIns[1])];
    const entries = [...files].map(([path, content]): [string, string] => {
        const otherLines = others.get(path)?.split("\n");
        const lines = content.split("\n").map((line, at) => maskDifferences(line, otherLines?.[at]));
        return [path, lines.join("\n")];
    });
    const all = { ...Object.fromEntries(entries), ...shownHostFiles(settings, which) };
    return Object.fromEntries(Object.entries(all).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/**
 * The files that a machine is given, by their paths on it. Every secret, key and certificate is `***`, so it needs no
 * state and gives the same on each run. Throws one `InvalidInputError` for a bad description or name.
 */
export function machineFiles(description: ClusterDescription, machine: MachineName): Record<string, string> {
    return maskedFiles(resolveSettings(description), machine);
}
