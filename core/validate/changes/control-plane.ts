import { listItems } from "../../static-pod/flags";
import { controllersOf, hostPort } from "../../topology";
import { type Fact, type Facts, type FlagArgument, flagOr, missingFrom } from "./fact";

const api = "kubeApiserverExtraFlags";
const manager = "controllerManager.extraFlags";

/** The API server reads `registry`, `/registry` and `/registry/` alike. */
const cleanPrefix = (prefix: string) => `/${prefix.split("/").filter(Boolean).join("/")}`;

/** Flags for which there is no argument, and whose every change needs care. */
function watchedFlags(argument: FlagArgument, names: string[], warning: string): Facts {
    const factOf = (name: string): Fact => ({
        arguments: [argument],
        read: ({ flags }) => {
            const values = flags[argument].get(name);
            return values ? { value: values.join(","), from: [argument, `--${name}`] } : "";
        },
        warning: () => warning,
    });
    return Object.fromEntries(names.map((name) => [`${argument} ${name}`, factOf(name)]));
}

const membersIn = (text: string) => new Map(listItems(text).map((item) => item.split("=") as [string, string]));

function membershipWarning(before: string, after: string): string | false {
    const [old, next] = [membersIn(before), membersIn(after)];
    const hosts = new Set(next.values());
    // A member that only etcdServers implies has its host for a name, and may get a real one.
    const moved = [...old]
        .filter(([name, host]) => (next.has(name) ? next.get(name) !== host : hosts.has(host) && name !== host))
        .map(([name]) => name);
    if (moved.length > 0) {
        return (
            `A running member of etcd keeps its name and address, so the script will refuse on ${moved.join(", ")}: ` +
            "keep them, or replace one machine at a time, so that the others keep their quorum"
        );
    }
    const kept = [...old.values()].filter((host) => hosts.has(host));
    return (
        next.size > 0 &&
        old.size > 0 &&
        kept.length * 2 <= old.size &&
        `Only ${kept.length} of etcd's ${old.size} members stay, which is no quorum: keep the others running until a ` +
            "script has removed them, and remove one at a time"
    );
}

const storeFacts: Facts = {
    etcdPrefix: {
        arguments: ["etcd.prefix", api],
        read(sources) {
            const prefix = flagOr(sources, api, "etcd-prefix", sources.settings.etcd.prefix);
            return { ...prefix, value: cleanPrefix(prefix.value) };
        },
        refusal: () => "the API server would find an empty cluster",
        presumed: ({ etcd }) => cleanPrefix(etcd.prefix),
    },
    etcdPrefixOnNodes: {
        arguments: ["etcd.prefix"],
        read: ({ settings }) => settings.etcd.prefix,
        warning: () => "A running controller compares this very text, so its script will refuse: keep the earlier one",
    },
    etcdEndpoints: {
        arguments: ["etcd.endpoints", api],
        read: (sources) => flagOr(sources, api, "etcd-servers", sources.settings.etcd.endpoints.join(",")),
        warning: (before, after) =>
            missingFrom(after, before).length === listItems(before).length &&
            "No endpoint stays. Unless these are members of the same etcd, the API server will find another cluster or none",
    },
    etcdMembers: {
        arguments: ["nodes", "etcdServers"],
        read: ({ settings }) =>
            controllersOf(settings)
                .flatMap(({ name, etcdHost, declared }) =>
                    etcdHost ? [`${declared ? name : etcdHost}=${etcdHost}`] : [],
                )
                .join(","),
        warning: membershipWarning,
    },
    etcdClientPort: {
        arguments: ["etcd.clientPort"],
        read: ({ settings: { etcd } }) => (etcd.mode === "stacked" ? etcd.clientPort : ""),
        warning: (before, after) =>
            before !== "" &&
            after !== "" &&
            "Until every controller has run its script, they dial each other at the wrong port: add or remove none meanwhile",
    },
    ...watchedFlags(api, ["etcd-servers-overrides"], "The objects of those resources stay behind in the earlier etcd"),
    ...watchedFlags(
        api,
        ["encryption-provider-config"],
        "Secrets become unreadable unless the new configuration lists the keys that wrote them",
    ),
    ...watchedFlags(
        "etcd.extraFlags",
        ["wal-dir"],
        "etcd does not move its log, and fails without it: stop each member and move the folder first",
    ),
    ...watchedFlags(
        "etcd.extraFlags",
        ["listen-peer-urls", "listen-client-urls"],
        "The members and the API servers go on dialling the earlier addresses: keep listening there",
    ),
};

const foreignTrust =
    "Certificates and tokens that the cluster holds are refused unless the new file trusts their signer, and " +
    "pki.rotation does not reach a file of your own";

const trustFacts: Facts = {
    tokenIssuers: {
        arguments: ["apiServer.serviceAccountIssuers", api],
        read({ settings, flags }) {
            const given = flags[api].get("service-account-issuer");
            if (given) return { value: given.join(","), from: [api, "--service-account-issuer"] };
            return settings.apiServer.serviceAccountIssuers.join(",");
        },
        warning(before, after) {
            const [signer = ""] = listItems(before);
            return (
                !listItems(after).includes(signer) &&
                `Running pods' tokens will be refused: keep ${signer} as a later entry until they are renewed`
            );
        },
        presumed: ({ serviceAccountIssuers }) => serviceAccountIssuers.join(","),
    },
    ...watchedFlags(
        api,
        ["api-audiences"],
        "Running pods' tokens are refused unless it lists their audience, which is the first issuer by default",
    ),
    ...watchedFlags(
        api,
        ["client-ca-file", "tls-cert-file", "etcd-cafile", "etcd-certfile", "requestheader-client-ca-file"],
        foreignTrust,
    ),
    ...watchedFlags(api, ["service-account-signing-key-file", "service-account-signing-endpoint"], foreignTrust),
    ...watchedFlags(
        manager,
        ["cluster-signing-cert-file", "root-ca-file", "service-account-private-key-file"],
        foreignTrust,
    ),
    ...watchedFlags(
        "etcd.extraFlags",
        ["trusted-ca-file", "peer-trusted-ca-file", "cert-file", "peer-cert-file"],
        foreignTrust,
    ),
    authorizers: {
        arguments: ["apiServer.authorizationModes", api],
        read(sources) {
            const file = flagOr(sources, api, "authorization-config");
            const ours = sources.settings.apiServer.authorizationModes.join(",");
            return file.from ? file : flagOr(sources, api, "authorization-mode", ours);
        },
        warning: (before, after) =>
            missingFrom(after, before).length > 0 &&
            "Nodes and people lose what only the earlier authorizers granted: keep the break-glass kubeconfig at hand",
    },
    ...Object.fromEntries(
        (
            [
                ["issuerUrl", "issuer-url"],
                ["clientId", "client-id"],
                ["usernameClaim", "username-claim"],
                ["usernamePrefix", "username-prefix"],
                ["groupsClaim", "groups-claim"],
                ["groupsPrefix", "groups-prefix"],
            ] as const
        ).map(([key, flag]): [string, Fact] => [
            `oidc ${key}`,
            {
                arguments: [`apiServer.oidc.${key}`, api],
                read(sources) {
                    const ours = sources.settings.apiServer.oidc?.[key];
                    // An empty prefix is a value, unlike none at all.
                    return flagOr(sources, api, `oidc-${flag}`, ours === "" ? "-" : ours);
                },
                warning: (before, after) =>
                    before !== "" &&
                    (after !== "" || key === "issuerUrl" || key === "groupsClaim") &&
                    "People's tokens, or the names that RBAC binds, stop matching: update kubeconfigs and bindings first",
            },
        ]),
    ),
    aggregation: {
        arguments: ["enableAggregation"],
        read: ({ settings }) => settings.enableAggregation,
        warning: (_, after) =>
            after === "false" &&
            "Aggregated APIs such as metrics-server fail, and then no namespace can be deleted: remove their APIServices first",
    },
};

const endpointFacts: Facts = {
    apiNames: {
        arguments: ["apiServers", "apiServersExternal", "apiServersIps"],
        read: ({ settings: { apiServers, apiServersExternal, apiServersIps } }) =>
            [...new Set([...apiServers, ...apiServersExternal, ...apiServersIps])].sort().join(","),
        warning(before, after) {
            const lost = missingFrom(after, before).join(", ");
            return (
                lost !== "" &&
                `Nodes and kubeconfigs that dial ${lost} are cut off once the controllers have their new certificates: ` +
                    "keep it as a later entry until all of them have moved"
            );
        },
    },
    virtualIp: {
        arguments: ["apiServer.virtualIp"],
        read: ({ settings }) => settings.apiServer.virtualIp ?? "",
        warning: (before) =>
            before !== "" &&
            `Nodes and kubeconfigs that dial ${before} are cut off once the controllers have given it up: ` +
                "move them first, with another first entry of apiServers",
    },
    apiBindPort: {
        arguments: ["apiServer.bindPort"],
        read: ({ settings }) => settings.apiServer.bindPort,
        warning: () =>
            "Load balancers and nodes dial the earlier port, and lose each controller that moves: have them try both",
    },
    apiPort: {
        arguments: ["externalApiserverPort", "apiServer.bindPort"],
        read: ({ settings }) => settings.externalApiserverPort,
        warning: () =>
            "Nodes and kubeconfigs dial the earlier port until they get new files: keep it open meanwhile. " +
            "Unless it is set, it follows apiServer.bindPort",
    },
    nodeBalancer: {
        arguments: ["apiServer.localProxyPort"],
        read: ({ settings: { apiServer } }) =>
            apiServer.localProxyPort === undefined ? "" : hostPort("127.0.0.1", apiServer.localProxyPort),
        warning: () =>
            "kube-proxy and the network plugin move on all nodes at once, and lack the API on each until it has run its script",
    },
    ...watchedFlags(
        manager,
        ["service-cluster-ip-range"],
        "Services keep their addresses, and the API server its range: keep it equal to serviceCidr",
    ),
    ...watchedFlags(
        api,
        ["service-node-port-range"],
        "Services keep their node ports: make sure that the range still holds them, and that firewalls follow",
    ),
    ...watchedFlags(
        api,
        ["emulated-version"],
        "The API server acts as that release, so move it as you would kubernetesVersion: up, one minor at a time",
    ),
};

export const controlPlaneFacts: Facts = { ...storeFacts, ...trustFacts, ...endpointFacts };
