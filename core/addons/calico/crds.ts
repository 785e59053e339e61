import type { KubernetesObject } from "../../manifest";
import { record, schemaOf, type Row } from "../shapes";
import { apiVersionOf, calicoKinds, type CalicoKind } from "./kinds";

function define(definition: CalicoKind): KubernetesObject {
    const { kind, annotations, namespaced, spec, status, statusIsSubresource } = definition;
    const [group, version] = apiVersionOf(definition).split("/");
    const singular = kind.toLowerCase();
    const plural = singular.endsWith("s") ? `${singular}es` : `${singular.replace(/y$/, "ie")}s`;
    const statusRows: Row[] = status ? [[status, "status"]] : [];
    return {
        apiVersion: "apiextensions.k8s.io/v1",
        kind: "CustomResourceDefinition",
        metadata: { name: `${plural}.${group}`, ...(annotations && { annotations }) },
        spec: {
            group,
            names: { kind, plural },
            scope: namespaced ? "Namespaced" : "Cluster",
            versions: [
                {
                    name: version,
                    served: true,
                    storage: true,
                    ...(statusIsSubresource && { subresources: { status: {} } }),
                    schema: { openAPIV3Schema: schemaOf(record([spec, "spec"], ...statusRows)) },
                },
            ],
        },
    };
}

/** Upstream's definitions are 300 KiB, too much for user data. These have their types and defaults, and prune nothing. */
export function compactCrds(): KubernetesObject[] {
    return calicoKinds.map(define);
}
