// Stands in for pulumi-resource-kubernetes. It applies to a real API server, and follows the official provider's rules
// for reachability, replacement, adoption and field managers. It has no readiness checks and no refresh.
const https = require("node:https");
const { isDeepStrictEqual } = require("node:util");
const { version } = require("@pulumi/kubernetes/package.json");
const { parse } = require("yaml");
const { serveProvider, unknown } = require("../provider");
const { isRelease, releases } = require("./releases");

let config;
let agent;
let server = "";
let unreachable = "";

const helm = releases(() => config.kubeconfig);
const isOn = (option) => String(config[option]) === "true";

function request(method, path, body, type = "application/json") {
    return new Promise((resolve, reject) => {
        const options = { method, agent, headers: { "content-type": type } };
        const outgoing = https.request(server + path, options, async (response) => {
            const text = (await response.toArray()).join("");
            if (response.statusCode < 300) resolve(JSON.parse(text));
            else reject(Object.assign(new Error(`${method} ${path}: ${text}`), { status: response.statusCode }));
        });
        outgoing.on("error", reject).end(body && JSON.stringify(body));
    });
}

/** Like the official provider, it retries a kind that the API does not serve yet only a few times. */
async function collectionOf({ apiVersion, kind, metadata }, attempts = 5) {
    if (unreachable) throw new Error(`configured Kubernetes cluster is unreachable: ${unreachable}`);
    const root = `/${apiVersion.includes("/") ? "apis" : "api"}/${apiVersion}`;
    const { resources } = await request("GET", root).catch(() => ({ resources: [] }));
    const found = resources.find((resource) => resource.kind === kind && !resource.name.includes("/"));
    if (found)
        return `${root}${found.namespaced ? `/namespaces/${metadata.namespace ?? "default"}` : ""}/${found.name}`;
    if (attempts === 0) throw Object.assign(new Error(`no matches for kind ${kind}`), { status: 404 });
    await new Promise((resolve) => setTimeout(resolve, 500));
    return collectionOf({ apiVersion, kind, metadata }, attempts - 1);
}

const pathOf = async (object) => `${await collectionOf(object)}/${object.metadata.name}`;
const fieldManagerOf = ({ metadata }) =>
    metadata.annotations?.["pulumi.com/patchFieldManager"] ?? "pulumi-kubernetes-0";

async function apply(object) {
    const query = new URLSearchParams({
        fieldManager: fieldManagerOf(object),
        force: String(isOn("enablePatchForce")),
    });
    return request("PATCH", `${await pathOf(object)}?${query}`, object, "application/apply-patch+yaml");
}

function changedKeys(olds, news) {
    return Object.keys({ ...olds, ...news }).filter((key) => !isDeepStrictEqual(olds[key], news[key]));
}

serveProvider({
    version,
    async configure(given) {
        config = given;
        const { clusters, users } = parse(config.kubeconfig);
        const pem = (entry, field) => Buffer.from(entry[`${field}-data`], "base64");
        const [{ cluster }, { user }] = [clusters[0], users[0]];
        server = cluster.server;
        agent = new https.Agent({
            ca: pem(cluster, "certificate-authority"),
            cert: pem(user, "client-certificate"),
            key: pem(user, "client-key"),
            keepAlive: true,
        });
        await request("GET", "/api").catch((error) => (unreachable = error.message));
    },
    diffConfig(olds, news) {
        const changed = changedKeys(olds, news);
        if (changed.includes("clusterIdentifier")) return { changed, replaces: ["clusterIdentifier"] };
        const sameCluster = () => isDeepStrictEqual(parse(olds.kubeconfig).clusters, parse(news.kubeconfig).clusters);
        const stays = news.clusterIdentifier || (news.kubeconfig !== unknown && sameCluster());
        return { changed, replaces: stays ? [] : ["kubeconfig"] };
    },
    diff(olds, news) {
        const changed = changedKeys(olds, news);
        const fixed = [
            ...(isRelease(news) ? ["name", "namespace"] : ["roleRef"]),
            ...(news.kind === "ConfigMap" && !isOn("enableConfigMapMutable") ? ["data"] : []),
            ...(news.kind === "Secret" && !isOn("enableSecretMutable") ? ["data", "stringData"] : []),
            ...(news.kind === "Service" && olds.spec.clusterIP !== news.spec.clusterIP ? ["spec"] : []),
            ...(/^(DaemonSet|Deployment)$/.test(news.kind) && !isDeepStrictEqual(olds.spec.selector, news.spec.selector)
                ? ["spec"]
                : []),
        ];
        return { changed, replaces: changed.filter((key) => fixed.includes(key)), deleteFirst: !isRelease(news) };
    },
    async create(object) {
        if (isRelease(object)) return helm.create(object);
        return isOn("upsertExistingObjects") ? apply(object) : request("POST", await collectionOf(object), object);
    },
    // An update never makes an object that has gone, and replaces a CRD whole.
    async update(object) {
        if (isRelease(object)) return helm.update(object);
        const path = await pathOf(object);
        const { resourceVersion } = (await request("GET", path)).metadata;
        if (object.kind !== "CustomResourceDefinition") return apply(object);
        const whole = { ...object, metadata: { ...object.metadata, resourceVersion } };
        return request("PUT", `${path}?fieldManager=${fieldManagerOf(object)}`, whole);
    },
    // It deletes by the stored version and name, whichever resource applied the object last, and waits until it is gone.
    async delete(object) {
        if (isRelease(object)) return helm.delete(object);
        try {
            const path = await pathOf(object);
            await request("DELETE", `${path}?propagationPolicy=Foreground`);
            while (await request("GET", path)) await new Promise((resolve) => setTimeout(resolve, 200));
        } catch (error) {
            if (error.status !== 404) throw error;
        }
    },
});
