import type { KubernetesObject } from "../manifest";
import { nearest } from "../settings/suggest";
import type { Settings } from "../settings/types";
import { calicoGroup } from "./calico/kinds";
import { groupOf } from "./identity";
import { servedKinds, versionOf, type ServedKind } from "./served";
import type { Remark } from "./shapes";

const waits = "or every controller's script waits for it and fails";

function apiVersions({ group, versions }: ServedKind): string {
    return versions.map((version) => (group ? `${group}/${version}` : version)).join(" or ") || "a served version";
}

/** The cluster as its manifests leave it. Others may add to it, so what it lacks is seldom a certain fault. */
export class Destination {
    private readonly byKind = new Map<string, ServedKind[]>();
    private readonly kindsByGroup = new Map<string, string[]>();
    private readonly namespaces = new Set(["default", "kube-system", "kube-public", "kube-node-lease"]);
    /** The names of APIServices, such as `v1beta1.metrics.k8s.io`. */
    private readonly aggregated = new Set<string>();

    /** Unless `objects` are `complete`, what they lack may be in the rest. */
    constructor(
        settings: Settings,
        objects: KubernetesObject[],
        private readonly complete: boolean,
    ) {
        const add = <T>(map: Map<string, T[]>, key: string, item: T) =>
            map.get(key)?.push(item) ?? map.set(key, [item]);
        for (const served of servedKinds(settings, objects)) {
            add(this.byKind, served.kind, served);
            add(this.kindsByGroup, served.group, served.kind);
        }
        for (const { kind, metadata } of objects) {
            if (kind === "Namespace") this.namespaces.add(metadata.name);
            if (kind === "APIService") this.aggregated.add(metadata.name);
        }
    }

    /** Why the object's kind may not be served. */
    kindRemark(object: KubernetesObject): Remark | undefined {
        const { apiVersion, kind } = object;
        const [group, version] = [groupOf(object), versionOf(apiVersion)];
        if (this.aggregated.has(`${version}.${group}`)) return undefined;
        const remark = (refused: boolean, rest: string) => ({ refused, message: `${kind} of ${apiVersion} ${rest}` });
        const namesakes = this.byKind.get(kind) ?? [];

        const served = namesakes.find((other) => other.group === group);
        if (served?.awaits) {
            return remark(
                false,
                `is not stable before Kubernetes ${served.awaits}; upgrade or turn its beta on, ${waits}`,
            );
        }
        if (served?.versions.includes(version)) return undefined;
        if (served) return remark(served.certain, `is not served; use apiVersion ${apiVersions(served)}`);
        if (group === "projectcalico.org" && namesakes.some((other) => other.group === calicoGroup)) {
            const remedy = `use apiVersion ${calicoGroup}/v1, ${waits}`;
            return remark(false, `is for calicoctl and Calico's own API server, which we do not install; ${remedy}`);
        }

        // A CRD's group has a dot, so none can add to a group without one.
        const closed = !group.includes(".");
        if (closed && kind === "PodSecurityPolicy") {
            return remark(true, "was removed in Kubernetes 1.25; label namespaces for Pod Security admission instead");
        }
        const [namesake] = namesakes;
        if (closed && namesake) return remark(true, `is not served; use apiVersion ${apiVersions(namesake)}`);
        const meant = nearest(kind, this.kindsByGroup.get(group) ?? []);
        if (meant) return remark(closed, `is no kind that we know; did you mean ${meant}?`);
        const moved = namesakes.find((other) => nearest(group, [other.group]));
        if (moved) return remark(false, `is no kind that we know; did you mean apiVersion ${apiVersions(moved)}?`);
        if (!this.complete) return undefined;
        return remark(
            false,
            `has no CustomResourceDefinition in the manifests; add it or install it beforehand, ${waits}`,
        );
    }

    namespaceRemark({ metadata: { namespace } }: KubernetesObject): Remark | undefined {
        if (!namespace || !this.complete || this.namespaces.has(namespace)) return undefined;
        const message = `the namespace ${namespace} is in no manifest; add a Namespace or create it beforehand, ${waits}`;
        return { refused: false, message };
    }
}
