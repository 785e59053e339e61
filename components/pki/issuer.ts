import type * as pulumi from "@pulumi/pulumi";
import { type ExistingRoots, existingRoots, isSupplied } from "../../core/pki/existing";
import { type PartialKeys, pkiPlan } from "../../core/pki/plan";
import type { CertificateRow } from "../../core/pki/table";
import { roots } from "../../core/pki/types";
import type { Settings } from "../../core/settings";
import { type ClusterRecord, clusterRecord } from "../../core/validate/transitions";
import { isUnder, isWorkerAddress, type Reading, withKnownRoots } from "../arguments";

/** The part of an issuer's input that may come from Outputs. What a preview does not know is missing. */
export interface IssuerInput {
    rows: Record<string, CertificateRow | undefined>;
    existing: ExistingRoots;
    /** Whether `existing` has every supplied root. */
    existingKnown: boolean;
    record?: ClusterRecord;
}

export interface Issued {
    keys: Promise<PartialKeys>;
    /** What the users of the keys depend on. */
    resources: pulumi.Resource[];
}

/** Creates the resources that hold the keys. `shape` decides which, and none is touched if `input` is refused. */
export type Issuer = (name: string, shape: Settings, input: Promise<IssuerInput>, parent: pulumi.Resource) => Issued;

const hostArguments = ["apiServers", "apiServersExternal", "apiServersIps", "etcdServers", "serviceCidr", "nodes"];

export function issuerInput(reading: Reading): IssuerInput {
    const { settings } = reading;
    const unknown = reading.unknown.filter((path) => !isWorkerAddress(settings, path));
    const hostsKnown = !unknown.some((path) => hostArguments.some((argument) => isUnder(path, argument)));
    const rows = Object.values(pkiPlan(settings).leaves).map((row) => [
        row.name,
        hostsKnown || !row.usages.includes("server") ? row : undefined,
    ]);
    const existing = existingRoots(withKnownRoots(reading));
    const isKnown = (argument: string) => !unknown.some((path) => isUnder(path, argument));
    return {
        rows: Object.fromEntries(rows),
        existing,
        existingKnown: roots.every((root) => !isSupplied(settings, root) || root in existing),
        record: unknown.some((path) => /^(serviceCidr|podCidr|apiServer\.serviceAccountIssuers)/.test(path))
            ? undefined
            : clusterRecord(settings, isKnown),
    };
}
