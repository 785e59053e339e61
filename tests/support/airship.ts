import fs from "node:fs";
import path from "node:path";
import { toYamlStream } from "../../core/manifest";

export interface DocumentOptions {
    layer?: string;
    abstract?: boolean;
    replacement?: boolean;
    labels?: object;
    parent?: object;
    /** Each is a method and a path, such as `merge .dns`. */
    actions?: string[];
    substitutions?: object[];
}

export function airshipDocument(schema: string, name: string, data: unknown, options: DocumentOptions = {}) {
    const { layer = "site", abstract = false, replacement, labels, parent, substitutions } = options;
    const actions = (options.actions ?? (parent && ["merge ."]))?.map((action) => {
        const [method, path] = action.split(" ");
        return { method, path };
    });
    const layeringDefinition = { abstract, layer, parentSelector: parent, actions };
    const metadata = {
        schema: "metadata/Document/v1",
        name,
        replacement,
        labels,
        layeringDefinition,
        storagePolicy: "cleartext",
        substitutions,
    };
    return { schema, metadata, data };
}

export const layeringPolicy = {
    schema: "deckhand/LayeringPolicy/v1",
    metadata: { schema: "metadata/Control/v1", name: "layering-policy" },
    data: { layerOrder: ["global", "type", "site"] },
};

export const networkData = {
    dns: { cluster_domain: "cluster.local", service_ip: "10.80.0.10" },
    kubernetes: {
        service_ip: "10.80.0.1",
        pod_cidr: "10.64.0.0/16",
        service_cidr: "10.80.0.0/20",
        apiserver_port: 6443,
        haproxy_port: 6553,
    },
};

/**
 * Writes a repository whose one site is a valid cluster. Scale 1 is like a site of Treasuremap: 400 documents in
 * about 1 MB. Every document is layered, and the network depends on them all through one chain of substitutions,
 * so that nothing is left unrendered. The pod range that comes out is `networkData`'s.
 */
export function writeAirshipRepository(folder: string, scale = 1): void {
    const write = (name: string, ...documents: unknown[]) => {
        fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
        fs.writeFileSync(path.join(folder, name), toYamlStream(documents));
    };
    const schema = "armada/Chart/v1";
    const rangeOf = (index: number, path: string) => ({
        src: { schema, name: `chart-${index}`, path: ".range" },
        dest: { path },
    });
    const charts = Math.max(1, Math.round(200 * scale));
    for (let index = 0; index < charts; index++) {
        const [name, labels] = [`chart-${index}`, { chart: `chart-${index}`, tier: "global" }];
        const image = (line: number) => [
            `part_${line}`,
            { image: `registry.example.com/${name}/part-${line}:v1.2.3`, replicas: line },
        ];
        const values = Object.fromEntries(Array.from({ length: 50 }, (_, line) => image(line)));
        write(
            `global/charts/${index % 50}/${name}.yaml`,
            airshipDocument(
                schema,
                name,
                { range: networkData.kubernetes.pod_cidr, values },
                { layer: "global", labels },
            ),
        );
        const substitutions = index > 0 ? [rangeOf(index - 1, ".range")] : undefined;
        write(
            `site/large/charts/${name}.yaml`,
            airshipDocument(
                schema,
                name,
                { values: { part_0: { replicas: 3 } } },
                { replacement: true, parent: labels, substitutions },
            ),
        );
    }
    const unset = { ...networkData, kubernetes: { ...networkData.kubernetes, pod_cidr: "unset" } };
    const substitutions = [rangeOf(charts - 1, ".kubernetes.pod_cidr")];
    write("global/layering-policy.yaml", layeringPolicy);
    write(
        "type/rack/network.yaml",
        airshipDocument("promenade/KubernetesNetwork/v1", "kubernetes-network", unset, {
            layer: "type",
            substitutions,
        }),
    );
    write(
        "site/large/site-definition.yaml",
        airshipDocument("pegleg/SiteDefinition/v1", "large", { site_type: "rack" }),
    );
    write(
        "site/large/addresses.yaml",
        airshipDocument("pegleg/CommonAddresses/v1", "common-addresses", {
            genesis: { hostname: "cp-1", ip: "10.0.1.10" },
        }),
    );
}
