import { type KubernetesObject, toYamlStream } from "../manifest";
import { clusterSettings } from "../settings/machine";
import type { Settings } from "../settings/types";
import { controllersOf } from "../topology";
import { appliedManifests } from "./applied";
import { chartFiles } from "./charts";
import { type NodeFile, privateFile } from "./files";

const adminsPath = "manifests/rbac/admins.yaml";

/** Others depend on these, so they are applied first. Deleting one deletes all that it holds, so none is removed. */
function isDefinition({ kind }: KubernetesObject): boolean {
    return kind === "CustomResourceDefinition" || kind === "Namespace";
}

/** As `kubectl delete` takes it, followed by its namespace. */
function reference({ apiVersion, kind, metadata }: KubernetesObject): string {
    const group = apiVersion.includes("/") ? `.${apiVersion.split("/")[0]}` : "";
    return [`${kind.toLowerCase()}${group}/${metadata.name}`, ...(metadata.namespace ? [metadata.namespace] : [])].join(
        " ",
    );
}

/** What every controller applies, and the list by which it later finds what has left the cluster's description. */
export function addonFiles(settings: Settings, seed: string): NodeFile[] {
    const manifests = appliedManifests(clusterSettings(settings), seed);
    const all = manifests.flatMap(({ objects }) => objects);
    const objects = all.filter((object) => !isDefinition(object));
    const members = controllersOf(settings).filter(({ etcdHost }) => etcdHost !== undefined);
    const list = [
        ...objects.map(reference),
        ...Object.keys(settings.nodes)
            .map((name) => `node/${name}`)
            .sort(),
        ...members.map(({ name }) => `member/${name}`),
    ];
    const file = (name: string, content: string) => privateFile(`${settings.paths.work}/addons/${name}`, content);
    const addons = [
        file("definitions.yaml", toYamlStream(all.filter(isDefinition))),
        file("objects.yaml", toYamlStream(objects)),
        file("list", list.join("\n")),
        ...chartFiles(clusterSettings(settings)),
    ];
    return [
        file("admins.yaml", toYamlStream(manifests.find(({ path }) => path === adminsPath)?.objects ?? [])),
        ...addons.map((it) => ({ ...it, scriptOnly: !settings.bootFiles.addons })),
    ];
}
