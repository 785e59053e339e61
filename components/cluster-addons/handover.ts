// Cilium's way out of ClusterAddons. agent/with-handover.sh hands it over in the same steps.
import * as pulumi from "@pulumi/pulumi";
import { parse } from "yaml";
import { clientWithin, jsonOf } from "../../api/client";
import { targetOf } from "../../api/kubeconfig";
import { bare, guardBindingPath, type Handover, networkRelease } from "../../core/addons/cilium/handover";
import { identityOf } from "../../core/addons/identity";
import type { KubernetesObject } from "../../core/manifest";
import { outputOf } from "../outputs";
import { typedClassOf } from "./sdk";

function pathOf({ apiVersion, kind, metadata: { name, namespace } }: KubernetesObject): string {
    const plural = `${kind.toLowerCase().replace(/y$/, "ie")}s`;
    return `/${apiVersion === "v1" ? "api" : "apis"}/${apiVersion}${namespace ? `/namespaces/${namespace}` : ""}/${plural}/${name}`;
}

/** It is no resource, because it must happen once for a cluster, and not once for each stack. A preview does nothing. */
export async function handOver(kubeconfig: string, { objects, guard }: Handover, by: pulumi.Resource): Promise<void> {
    if (guard.length === 0 || pulumi.runtime.isDryRun()) return;
    const target = targetOf(parse(kubeconfig), "The cluster's kubeconfig");
    async function send(method: string, path: string, body?: object) {
        const reply = await clientWithin(60)(target, path, body, method);
        const { status = 0, error } = reply.contact;
        const answer = jsonOf<{ message?: string; items?: unknown[] }>(reply);
        if (status >= 200 && status < 300) return answer;
        if (status === 404 && method === "GET") return undefined;
        const message = `Cannot hand Cilium over to Helm: ${error ?? answer?.message ?? status}. Mend that, and update again.`;
        throw new pulumi.ResourceError(message, by, true);
    }
    async function apply(manager: string, all: KubernetesObject[]) {
        for (const object of all) await send("PATCH", `${pathOf(object)}?fieldManager=${manager}&force=true`, object);
    }

    if (await send("GET", guardBindingPath)) return;
    const releases = `/api/v1/namespaces/kube-system/secrets?labelSelector=owner=helm,name=${networkRelease}`;
    if (!(await send("GET", releases))?.items?.length) {
        const ours =
            "fieldSelector=metadata.name=cilium-operator&labelSelector=app.kubernetes.io/managed-by=cluster-bootstrap";
        await send("DELETE", `/apis/apps/v1/namespaces/kube-system/deployments?${ours}`);
        await apply("cluster-bootstrap", objects);
        await apply("helm", objects);
        await apply("cluster-bootstrap", objects.map(bare));
    }
    await apply("cluster-bootstrap", guard);
}

/** These have other names after the handover, or are never deleted anyway. */
const needsNoPlaceholder = ["Role", "RoleBinding", "Namespace"];

/**
 * Pulumi deletes the object of a resource that leaves a program, and a program cannot tell what its state holds. So each
 * keeps a resource of the same name, which sets no field, never changes, and leaves the object when it goes.
 */
export function keepPlaceholders(name: string, { objects }: Handover, options: pulumi.CustomResourceOptions): void {
    const own = { "pulumi.com/patchFieldManager": "cluster-bootstrap-placeholder", "pulumi.com/skipAwait": "true" };
    // Otherwise a preview would try a new one on the API, before the handover has made its object.
    const annotations = pulumi.runtime.isDryRun() ? outputOf(undefined) : own;
    for (const object of objects) {
        const Resource = typedClassOf(object);
        if (!Resource || needsNoPlaceholder.includes(object.kind)) continue;
        // The SDK insists on a workload's `spec`, and on a binding's `roleRef`.
        const required = { spec: object.spec && {}, roleRef: object.roleRef };
        const inputs = { metadata: { ...bare(object).metadata, annotations }, ...required };
        const ignoreChanges = ["metadata", "data", "roleRef", "rules", "spec", "subjects"];
        new Resource(`${name}-${identityOf(object)}`, inputs, { ...options, ignoreChanges, retainOnDelete: true });
    }
}
