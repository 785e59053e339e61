import { when } from "../../data";
import { fixedPortOwners, movablePorts } from "../../ports";
import { controllersOf } from "../../topology";
import { indexed, refuseRepeats, type Rule } from "./rule";

const apiNames: Rule = ({ apiServers, apiServersExternal }, review) => {
    if (apiServers.length === 0)
        review.error("apiServers", "is empty: give the name or address at which nodes reach the API");
    if (apiServersExternal[0]?.startsWith("*")) {
        review.error(
            "apiServersExternal[0]",
            "goes into the administrator's kubeconfig, so it cannot be a wildcard: put a real name first",
        );
    }
};

const stackedEtcd: Rule = (settings, review) => {
    const { etcd, etcdServers } = settings;
    if (etcd.mode !== "stacked" || !review.knows("etcd.mode", "etcd.endpoints")) return;
    refuseRepeats(review, indexed("etcdServers", etcdServers), "each member needs a name of its own");
    refuseRepeats(review, indexed("etcd.founders", etcd.founders), "list each founder once");
    if (!review.knowsNodeRoles || review.isReplaced("etcdServers")) return;

    const controllers = controllersOf(settings);
    const count = controllers.length;
    if (count === 0) {
        review.error(
            "etcdServers",
            "etcd has no members: add a controller to nodes, list the members here, or set etcd.endpoints for an external etcd",
        );
        return;
    }
    if (etcdServers.length > 0 && etcdServers.length !== count) {
        review.error(
            "etcdServers",
            `lists ${etcdServers.length}, but each controller runs one member, and nodes has ${count}: list one for each, or none`,
        );
    }
    if (count % 2 === 0) {
        review.warn(
            controllers[0]?.declared ? "nodes" : "etcdServers",
            `${count} etcd members survive no more failures than ${count - 1}: run an odd number, except while you replace one`,
        );
    }
    const names = controllers.map(({ name }) => name);
    for (const [path, founder] of indexed("etcd.founders", etcd.founders)) {
        if (!names.includes(founder))
            review.error(path, `is no controller: remove it, or name one of ${names.join(", ")}`);
    }
};

const externalEtcd: Rule = ({ etcd: { mode, endpoints, credentials = {} } }, review) => {
    if (mode !== "external" || !review.knows("etcd.mode")) return;
    if (endpoints.length === 0) {
        review.error(
            "etcd.endpoints",
            'is required for an external etcd: list its URLs, such as "https://etcd-1.example.com:2379"',
        );
    }
    refuseRepeats(review, indexed("etcd.endpoints", endpoints), "list each member once");
    const plain = endpoints.filter((url) => url.startsWith("http:")).length;
    if (plain > 0 && review.knows("etcd.endpoints")) {
        if (plain < endpoints.length)
            review.error("etcd.endpoints", "mixes http and https, and the API server takes one: use https for all");
        else
            review.warn(
                "etcd.endpoints",
                "uses http, so anyone on the network can read and change the cluster's data: use https",
            );
    }

    const forms = [
        ["caCert", "caFile"],
        ["clientCert", "certFile"],
        ["clientKey", "keyFile"],
    ] as const;
    for (const [pem, file] of forms) {
        if (credentials[pem] !== undefined && credentials[file] !== undefined) {
            review.error(`etcd.credentials.${file}`, `stands in place of ${pem}: give one of them`);
        }
    }
    for (const [one, other] of [
        ["clientCert", "clientKey"],
        ["certFile", "keyFile"],
    ] as const) {
        if ((credentials[one] === undefined) === (credentials[other] === undefined)) continue;
        const [present, absent] = credentials[one] === undefined ? [other, one] : [one, other];
        review.error(`etcd.credentials.${absent}`, `is required with ${present}: give both`);
    }
};

const portClashes: Rule = (settings, review, given) => {
    const owners = fixedPortOwners(settings);
    const defaults = [
        ...when(!given.apiServer?.bindPort, "apiServer.bindPort"),
        ...when(!given.etcd?.clientPort, "etcd.clientPort"),
    ];
    // The defaults come first, so that a clash is reported on the port that the user set.
    const movable = Object.entries(movablePorts(settings));
    movable.sort(([a], [b]) => Number(defaults.includes(b)) - Number(defaults.includes(a)));
    for (const [path, port] of movable) {
        if (port === undefined || !review.knows(path)) continue;
        const owner = owners.get(port);
        if (owner) review.error(path, `${port} is taken by ${owner} on the same machines: choose another port`);
        else owners.set(port, path);
        if (port >= 30000 && port <= 32767) {
            review.warn(
                path,
                `${port} is in the range of NodePorts, so a Service could take it over: choose one below 30000`,
            );
        }
    }
};

const dialledPort: Rule = (settings, review) => {
    const { apiServers, externalApiserverPort, apiServer } = settings;
    if (externalApiserverPort === apiServer.bindPort || !review.knows("apiServers", "apiServer.bindPort")) return;
    const controller = controllersOf(settings).find(
        ({ declared, addresses }) => declared && addresses.includes(apiServers[0] ?? ""),
    );
    if (controller) {
        review.warn(
            "externalApiserverPort",
            `nodes will dial ${controller.name} on ${externalApiserverPort}, but it listens on ${apiServer.bindPort}: forward the port, or set apiServer.bindPort`,
        );
    }
};

const identities: Rule = ({ apiServer: { serviceAccountIssuers, oidc } }, review) => {
    const path = "apiServer.serviceAccountIssuers";
    if (serviceAccountIssuers.length === 0) review.error(path, "is empty: list an issuer, or leave it out");
    const issuers = indexed(path, serviceAccountIssuers);
    for (const [at, issuer] of issuers) {
        if (issuer.includes(":") && !URL.canParse(issuer))
            review.error(at, 'has a ":", so it must be a URL: correct it');
    }
    if (oidc) issuers.push(["apiServer.oidc.issuerUrl", oidc.issuerUrl]);
    refuseRepeats(review, issuers, "the API server takes each issuer once");

    for (const key of ["usernamePrefix", "groupsPrefix"] as const) {
        const prefix = oidc?.[key];
        if (prefix === undefined || (key === "groupsPrefix" && oidc?.groupsClaim === undefined)) continue;
        if (prefix.startsWith("system:")) {
            review.error(
                `apiServer.oidc.${key}`,
                'starts with "system:", which belongs to Kubernetes: use another, such as "oidc:"',
            );
        } else if (prefix === "") {
            review.warn(
                `apiServer.oidc.${key}`,
                'is empty, so the provider can claim any name of the cluster\'s own: use one such as "oidc:"',
            );
        }
    }
};

export const controlPlaneRules = [apiNames, stackedEtcd, externalEtcd, portClashes, dialledPort, identities];
