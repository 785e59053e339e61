import { beginAgain, checkFacts } from "./changes/facts";
import { checkKms } from "./changes/kms";
import { checkMachineFacts } from "./changes/machines";
import type { ClusterRecord } from "./changes/record";
import { checkSteps } from "./changes/steps";
import type { Findings } from "../problems";
import { splitFamilies } from "../topology";
import { Review } from "./review";

export { type ClusterRecord, clusterRecord, nextRecord } from "./changes/record";

function checkIssuer(review: Review, before: ClusterRecord["pki"], after: ClusterRecord["pki"]): void {
    if (before.issuer === after.issuer || after.issued.length === 0) return;
    review.error(
        "pki.issuer",
        `the keys are kept by "${before.issuer}", and "${after.issuer}" would make new ones for ${after.issued.join(", ")}: ` +
            `keep "${before.issuer}", or give the present keys in pki.existing`,
    );
}

function checkFounders(review: Review, before: string[], after: string[]): void {
    const added = after.filter((name) => !before.includes(name));
    if (added.length === 0) return;
    const kept = before.filter((name) => after.includes(name));
    review.warn(
        "etcd.founders",
        `now also has ${added.join(", ")}, and founders that cannot reach the running members would found a second cluster: ` +
            `set it to ${JSON.stringify(kept)}, so that new controllers only join`,
    );
}

/** What every record has, and no running cluster can change. */
function checkIdentity(review: Review, before: ClusterRecord, after: ClusterRecord): void {
    const refuse = (path: string, reason: string, value: string) =>
        review.error(path, `cannot change, because ${reason}: keep ${value}. ${beginAgain}`);
    const [[first, second], services] = [splitFamilies(before.serviceCidr), splitFamilies(after.serviceCidr)];
    const losesSecond = second !== undefined && second !== services[1];
    const addedLater = !before.facts || before.past?.unsettled.includes("serviceCidr");
    if (first !== services[0] || (losesSecond && !addedLater)) {
        refuse(
            "serviceCidr",
            "Services keep their addresses, and only a second family can be added",
            before.serviceCidr,
        );
    } else if (before.dnsServiceIp !== after.dnsServiceIp) {
        refuse("dns.serviceIp", "the Service and running pods keep the address", before.dnsServiceIp);
    } else if (losesSecond) {
        review.warn("serviceCidr", `loses ${second}. If a node has run with it, its script will refuse: put it back`);
    }
    if (before.clusterDomainSuffix !== after.clusterDomainSuffix) {
        refuse("clusterDomainSuffix", "running pods and their certificates use it", before.clusterDomainSuffix);
    }
    if (before.etcd.mode !== after.etcd.mode) {
        refuse("etcd.mode", "the cluster's data would stay behind", `"${before.etcd.mode}"`);
    } else if (!before.facts?.etcdPrefix && before.etcd.prefix !== after.etcd.prefix) {
        refuse("etcd.prefix", "the API server would find an empty cluster", `"${before.etcd.prefix}"`);
    }
}

/** The problems of a change to what must stay as it is, whatever the versions and rotations do. */
export function checkLasting(before: ClusterRecord, after: ClusterRecord): Findings {
    const review = new Review();
    checkIdentity(review, before, after);
    const { errors, warnings } = checkFacts(before, after);
    // Defaults follow the values above, so a warning beside their refusal would be a second report of one mistake.
    review.add({ errors, warnings: review.errors.length === 0 ? warnings : [] });
    return { errors: review.errors, warnings: review.warnings };
}

/** Whether a running cluster can go from one description to the next. `docs/changes.md` has the outcomes. */
export function checkTransition(before: ClusterRecord, after: ClusterRecord): Findings {
    const review = new Review();
    if (before.formatVersion > after.formatVersion) {
        review.error("", "This cluster was last updated by a newer release of cluster-bootstrap: upgrade the package.");
    } else {
        review.add(checkLasting(before, after));
        review.add({ errors: [], warnings: checkMachineFacts(before, after) });
        if (before.etcd.mode === after.etcd.mode) checkFounders(review, before.etcd.founders, after.etcd.founders);
        checkIssuer(review, before.pki, after.pki);
        review.add(checkSteps(before, after));
        review.add(checkKms(before, after));
    }
    return { errors: review.errors, warnings: review.warnings };
}
