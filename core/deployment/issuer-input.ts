import { type ExistingRoots, existingRoots, isSupplied } from "../pki/existing";
import { pkiPlan } from "../pki/plan";
import type { CertificateRow } from "../pki/table";
import { roots } from "../pki/types";
import { type ClusterRecord, clusterRecord } from "../validate/transitions";
import { type CheckedArguments, isUnder, isWorkerAddress, unknownToAll, withKnownRoots } from "./arguments";
import { ownerOf } from "../settings/schema/overrides";

/** The part of an issuer's input that may come from Outputs. What a preview does not know is missing. */
export interface IssuerInput {
    rows: Record<string, CertificateRow | undefined>;
    existing: ExistingRoots;
    /** Whether `existing` has every supplied root. */
    existingKnown: boolean;
    record?: ClusterRecord;
}

const hostArguments = [
    "apiServers",
    "apiServersExternal",
    "apiServersIps",
    "apiServer.virtualIp",
    "etcdServers",
    "serviceCidr",
    "nodes",
];

/** A node's own settings are in no certificate. Its name may look like one of them. */
const namesHost = (path: string) =>
    hostArguments.some((argument) => isUnder(path, argument)) && (!ownerOf(path) || path.endsWith(".address"));

export function issuerInput(args: CheckedArguments): IssuerInput {
    const { settings } = args;
    const unknown = unknownToAll(args);
    const hostsKnown = !unknown.some(namesHost);
    const rows = Object.values(pkiPlan(settings).leaves).map((row) => [
        row.name,
        hostsKnown || !row.usages.includes("server") ? row : undefined,
    ]);
    const existing = existingRoots(withKnownRoots(args));
    const unknownParents = new Set(
        args.unknown
            .filter((path) => !isWorkerAddress(settings, path))
            .flatMap((path) => [path, ...Array.from(path.matchAll(/[.[]/g), ({ index }) => path.slice(0, index))]),
    );
    const isKnown = (argument: string) =>
        argument === "nodes"
            ? !unknown.some((path) => isUnder(path, argument) && namesHost(path))
            : !unknownParents.has(argument);
    return {
        rows: Object.fromEntries(rows),
        existing,
        existingKnown: roots.every((root) => !isSupplied(settings, root) || root in existing),
        record: unknown.some((path) => /^(serviceCidr|podCidr|apiServer\.serviceAccountIssuers)/.test(path))
            ? undefined
            : clusterRecord(settings, isKnown),
    };
}
