import type { Served } from "../../../api/client";
import { identities } from "../../../core/pki/names";
import type { Failure, Observed } from "../types";
import { expiryOf, type Thresholds } from "./expiry";
import { critical, type Fault } from "./levels";

export type Explain = (failure: Failure) => string;

/** Break-glass mends one 403 only: that of an administrator whose binding is missing. */
export function explainFailure({ status, error, reason }: Failure, user: Observed["user"]): string {
    if (status === undefined) return error ?? "no answer";
    if (reason === undefined) return `the answer (${status}) is not an API server's: check what stands in front of it`;
    if (status !== 403) return `the API server answered ${status}: ${reason}`;
    if (user?.groups.includes(identities.adminGroup) && reason.includes(`User "${user.name}" cannot`)) {
        return "the administrators have no rights. Apply manifests/rbac/admins.yaml with the break-glass kubeconfig";
    }
    return `${reason}. Grant this user that right, or use the folder's auth/kubeconfig`;
}

/** What is wrong with a certificate that `subject` serves. A renewal helps only once it has reached the server. */
export function servedFaults(subject: string, served: Served | undefined, thresholds: Thresholds): Fault[] {
    if (!served) return [];
    const { status, message } = expiryOf(served, thresholds);
    const dated = status === "ok" ? [] : [{ level: status, text: `${subject} ${message}` }];
    switch (served.distrust) {
        case undefined:
            return dated;
        case "CERT_HAS_EXPIRED":
        case "CERT_NOT_YET_VALID":
            return status === "critical"
                ? dated
                : [critical(`${subject} is from a CA that is expired or not valid yet`)];
        case "ERR_TLS_CERT_ALTNAME_INVALID":
            return [critical(`${subject} is for other names or addresses`), ...dated];
        default: {
            const cause = "another cluster's, or one from another phase of a rotation";
            return [
                critical(`${subject} is from a CA that is not trusted here (${served.issuer}): ${cause}`),
                ...dated,
            ];
        }
    }
}

/** The names of those that agree, such as `cp-1 | cp-2, cp-3`. Unset if all that have a `key` do. */
export function camps<T extends { name: string }>(all: T[], key: (one: T) => string | undefined): string | undefined {
    const keys = [...new Set(all.flatMap((one) => key(one) ?? []))];
    const camp = (shared: string) => all.flatMap((one) => (key(one) === shared ? [one.name] : [])).join(", ");
    return keys.length > 1 ? keys.map(camp).join(" | ") : undefined;
}
