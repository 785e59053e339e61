import assert from "node:assert/strict";
import { parseAllDocuments } from "yaml";
import { addonManifests } from "../../core/addons";
import { toYamlStream } from "../../core/manifest";
import type { ClusterDescription } from "../../core/settings";
import { settingsOf, standard } from "./clusters";

/** A sample's add-ons, read back from their YAML. */
export function addonsOf(changes: Partial<ClusterDescription> = {}, base = standard) {
    const manifests = addonManifests(settingsOf(changes, base));
    const objects = parseAllDocuments(toYamlStream(manifests.flatMap((file) => file.objects))).map((one) => one.toJS());
    const find = (kind: string, name: string) =>
        objects.find((object) => object.kind === kind && object.metadata.name === name);
    const get = (kind: string, name: string) => find(kind, name) ?? assert.fail(`No ${kind} ${name}.`);
    const template = (name: string) => (find("DaemonSet", name) ?? get("Deployment", name)).spec.template;
    /** The variables of a workload's main container, with those from a ConfigMap looked up. */
    const env = (name: string) =>
        Object.fromEntries(
            template(name).spec.containers[0].env.map((item: (typeof objects)[number]) => {
                const from = item.valueFrom?.configMapKeyRef;
                return [item.name, from ? get("ConfigMap", from.name).data[from.key] : item.value];
            }),
        );
    return { manifests, objects, find, get, template, env };
}
