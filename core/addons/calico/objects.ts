import { isMap } from "../../data";
import type { KubernetesObject } from "../../manifest";
import type { Settings } from "../../settings/types";
import { envelope } from "../kubernetes-shapes";
import { departures, record, type Remark } from "../shapes";
import { apiVersionOf, calicoKinds, type CalicoKind } from "./kinds";
import { usesBgp } from "./network";

function needsBgp({ kind, spec }: KubernetesObject): boolean {
    if (kind === "IPPool") return isMap(spec) && (spec.ipipMode === "Always" || spec.ipipMode === "CrossSubnet");
    return kind === "BGPPeer";
}

function calicoKindOf({ kind, apiVersion }: KubernetesObject): CalicoKind | undefined {
    return calicoKinds.find((known) => known.kind === kind && apiVersionOf(known) === apiVersion);
}

/** To Calico a key without a value, such as a bare `source:`, is unset, but server-side apply holds it to its type. */
export function withoutCalicoNulls(object: KubernetesObject): KubernetesObject {
    if (!calicoKindOf(object)) return object;
    return JSON.parse(JSON.stringify(object, (_, value: unknown) => value ?? undefined)) as KubernetesObject;
}

/** What is wrong with a user's object of one of Calico's kinds. */
export function* calicoRemarks(settings: Settings, object: KubernetesObject): Generator<Remark> {
    const known = calicoKindOf(object);
    if (!known) return;
    for (const remark of departures(record(...envelope, [known.spec, "spec"]), object)) {
        // The user's own definitions have the last word.
        yield settings.calico.crds ? { ...remark, refused: false } : remark;
    }
    if (needsBgp(object) && !usesBgp(settings)) {
        const message =
            'it needs BGP, which Calico does not run with VXLAN; set networkEncapsulation to "ipip" or "none"';
        yield { refused: false, message };
    }
}
