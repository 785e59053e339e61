import { serialize } from "node:v8";
import { stringify, type ScalarTag } from "yaml";
import { isMap } from "./data";
import { kubernetesScalars } from "./kubernetes-yaml";
import { coreTag } from "./yaml-events";

export interface ObjectMeta {
    name: string;
    namespace?: string;
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
}

export interface KubernetesObject {
    apiVersion: string;
    kind: string;
    metadata: ObjectMeta;
    [field: string]: unknown;
}

/** One file of objects. `path` is relative to the asset folder, such as `manifests/coredns/deployment.yaml`. */
export interface Manifest {
    path: string;
    objects: KubernetesObject[];
}

/** Every add-on workload carries this label, so that a rotation can restart them. */
export const managedByLabel = { "app.kubernetes.io/managed-by": "cluster-bootstrap" };

/** Text that Go would read as one of these is quoted. */
const customTags = kubernetesScalars.map(({ kind, test, resolve }): ScalarTag => ({
    tag: coreTag(kind),
    default: true,
    test,
    resolve,
}));

/** Most documents are needed more than once: for the assets, and again for each controller's boot files. */
const written = new Map<string, string>();
const writtenLimit = 1000;

/** The one YAML serialiser. Its output means the same in YAML 1.1, 1.2 and Go, and has no anchors or folded lines. */
export function toYaml(value: unknown): string {
    // A schema is deep, so indentation would double its size in user data. JSON in plain ASCII is YAML too.
    if (isMap(value) && value.kind === "CustomResourceDefinition" && value.spec !== undefined) {
        const { spec, ...rest } = value;
        const json = JSON.stringify(spec);
        if (/^[ -~]*$/.test(json)) return `${toYaml(rest)}spec: ${json}\n`;
    }
    const key = serialize(value).toString("latin1");
    const text =
        written.get(key) ??
        stringify(value, {
            compat: "yaml-1.1",
            customTags,
            aliasDuplicateObjects: false,
            lineWidth: 0,
            indentSeq: false,
        });
    if (written.size >= writtenLimit) written.clear();
    written.set(key, text);
    return text;
}

export function toYamlStream(documents: unknown[]): string {
    return documents.map(toYaml).join("---\n");
}
