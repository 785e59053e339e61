// Who encrypts Secrets: our own key, or a KMS plugin. A migration between two of them passes through the states
// "old", "old,new", "new,old" and "new", and neighbours can read each other's Secrets.
import type { ApiServerArgs, KmsArgs } from "../arguments";

export type KmsArguments = Pick<ApiServerArgs, "kms" | "kmsMigration">;

/**
 * The providers whose Secrets etcd may hold, with commas, the one that writes first. A plugin is `name@socket`. It is
 * unset for our own key alone. Records store it, and agent/with-kms.sh reads it.
 */
export type KmsState = string | undefined;

/** Stands for `pki`'s encryption key, in whatever generation. */
const ownKey = "own";

const scheme = "unix://";

export const socketOf = ({ endpoint }: KmsArgs) => endpoint.slice(scheme.length);

const providerOf = (plugin: KmsArgs | undefined) => (plugin ? `${plugin.name}@${socketOf(plugin)}` : ownKey);

function pluginOf(provider: string): KmsArgs | undefined {
    const at = provider.indexOf("@");
    return at < 0 ? undefined : { name: provider.slice(0, at), endpoint: scheme + provider.slice(at + 1) };
}

function providersIn(state: KmsState): [writer: string, reader?: string] {
    const [writer = ownKey, reader] = state?.split(",") ?? [];
    return reader === undefined ? [writer] : [writer, reader];
}

export const pluginsIn = (state: KmsState) => (state?.split(",") ?? []).flatMap((provider) => pluginOf(provider) ?? []);

function stateOf(writer: string, reader?: string): KmsState {
    if (reader !== undefined && reader !== writer) return `${writer},${reader}`;
    return writer === ownKey ? undefined : writer;
}

export function kmsState({ kms, kmsMigration }: KmsArguments): KmsState {
    const [to, from] = [providerOf(kms), providerOf(kmsMigration?.from)];
    if (!kmsMigration) return stateOf(to);
    return kmsMigration.phase === "read" ? stateOf(from, to) : stateOf(to, from);
}

/** The arguments of a state, as one would write them on the way to `goal`. */
export function kmsArguments(state: KmsState, goal: KmsState): KmsArguments {
    const [writer, reader] = providersIn(state);
    if (reader === undefined) return { kms: pluginOf(writer), kmsMigration: undefined };
    const [to, from] = reader === providersIn(goal)[0] ? [reader, writer] : [writer, reader];
    const plugin = pluginOf(from);
    const phase = to === writer ? "write" : "read";
    return { kms: pluginOf(to), kmsMigration: { phase, ...(plugin && { from: plugin }) } };
}

/** Whether API servers in these two states can run side by side. */
export function readEachOther(a: KmsState, b: KmsState): boolean {
    const [first, second] = [providersIn(a), providersIn(b)];
    return first.includes(second[0]) && second.includes(first[0]);
}

/** A migration to anywhere else is taken back before the one to the goal begins. */
export function nextKmsState(from: KmsState, goal: KmsState): KmsState {
    const [[writer, reader], [wanted]] = [providersIn(from), providersIn(goal)];
    if (from === goal) return goal;
    if (reader === undefined) return writer === wanted ? goal : stateOf(writer, wanted);
    return reader === wanted ? stateOf(wanted, writer) : stateOf(writer);
}

export function kmsDistance(from: KmsState, goal: KmsState): number {
    return from === goal ? 0 : 1 + kmsDistance(nextKmsState(from, goal), goal);
}

const wordsFor = (provider: string) =>
    provider === ownKey ? "the cluster's own key" : `KMS plugin ${pluginOf(provider)?.name}`;

/** Completes "Secrets …". */
export function describeKms(state: KmsState): string {
    const [writer, reader] = providersIn(state);
    return reader === undefined
        ? `all stored with ${wordsFor(writer)}`
        : `written with ${wordsFor(writer)}, and also read with ${wordsFor(reader)}`;
}

/** The providers of an EncryptionConfiguration. `own` always stay: they cost nothing, and make the way back shorter. */
export function withKmsProviders(own: object[], state: KmsState): object[] {
    const plugins = pluginsIn(state).map((plugin) => ({ kms: { apiVersion: "v2", ...plugin } }));
    return providersIn(state)[0] === ownKey ? [...own, ...plugins] : [...plugins, ...own];
}
