import * as args from "../../arguments";
import { controllersOf } from "../../topology";
import { isCalendarExpression } from "../calendar";
import { field, flag, group, list, oneOf, options, outputList, section, text, whole, withStandIn } from "../fields";
import * as net from "../network-values";
import { harmless, refused, restart, warning } from "../traits";
import * as value from "../values";
import { kmsFields } from "./kms";
import { serviceHost } from "./network";

const extraFlags = field(list(value.extraFlag), { default: [] });
const apiServers = restart("The API servers.");
const nextBackup = harmless("It applies to the next backup.");

const credentials = options({
    caCert: field(value.certificate, { output: true, change: apiServers }),
    clientCert: field(value.certificate, { output: true, change: apiServers }),
    clientKey: field(value.privateKey, { output: true, change: apiServers }),
    caFile: field(value.givenFile, { change: apiServers }),
    certFile: field(value.givenFile, { change: apiServers }),
    keyFile: field(value.givenFile, { change: apiServers }),
});

const calendarExpression = text("public", {
    expected: 'a systemd calendar expression, such as "hourly" or "Mon..Fri *-*-* 02:30"',
    pattern: /^[A-Za-z0-9*][A-Za-z0-9 *,./:~_+-]{0,199}$/,
    test: isCalendarExpression,
});

const backup = group(
    {
        recipient: field(value.ageRecipient, {
            output: true,
            change: harmless("Earlier backups still need the earlier private key."),
        }),
    },
    {
        schedule: field(calendarExpression, { default: "daily", change: nextBackup }),
        keep: field(whole(1, 100000), { default: 7, change: nextBackup }),
        directory: field(value.path, { default: "/var/backups/cluster-bootstrap", change: nextBackup }),
        hook: field(outputList(value.argument("command")), { default: [], change: nextBackup }),
    },
);

export const etcd = section({
    mode: field(oneOf(args.EtcdMode), {
        default: ({ settings }) => (settings.etcd.endpoints.length > 0 ? "external" : "stacked"),
        change: refused("The cluster's data would stay behind."),
    }),
    version: field(value.release("3.6.8", "(-\\d{1,2})?"), {
        default: ({ settings, releases }) => releases.etcd(settings.kubernetesVersion),
        idle: ["externalEtcd"],
        change: refused("A skipped minor. A lower minor warns. Its default follows `kubernetesVersion`."),
    }),
    founders: field(list(value.nodeName), {
        default: ({ settings }) => controllersOf(settings).map(({ name }) => name),
        idle: ["externalEtcd"],
        change: warning("If it gains a name. By default it has every controller."),
    }),
    endpoints: field(outputList(net.etcdUrl), {
        default: [],
        idle: ["stackedEtcd"],
        change: warning("If no endpoint stays. Otherwise the API servers restart."),
    }),
    credentials: field(credentials, { idle: ["stackedEtcd", "etcdWithoutTls"] }),
    prefix: field(value.etcdPrefix, {
        default: "/registry",
        change: refused("The API server would find an empty cluster."),
    }),
    clientPort: field(value.port, {
        default: 2379,
        idle: ["externalEtcd"],
        change: warning("Controllers disagree until all have run their script."),
    }),
    localProxyPort: field(value.port, { change: restart("The API servers and their balancer.") }),
    extraFlags: field(extraFlags, {
        idle: ["externalEtcd"],
        change: warning("Flags that move the log, the listeners or trust. Others restart etcd."),
    }),
    backup: field(backup, { idle: ["externalEtcd", "noControllers"] }),
});

const identities = warning("Tokens, or the names that RBAC binds, stop matching.");

const oidc = group(
    {
        issuerUrl: field(net.issuerUrl, { output: true, change: identities }),
        clientId: field(value.line("public"), { output: true, change: identities }),
    },
    {
        usernameClaim: field(value.line("public"), { default: "sub", change: identities }),
        usernamePrefix: field(value.lineOrEmpty("public"), { default: "oidc:", change: identities }),
        groupsClaim: field(value.line("public"), { change: identities }),
        groupsPrefix: field(value.lineOrEmpty("public"), {
            default: "oidc:",
            idle: ["noGroupsClaim"],
            change: identities,
        }),
        caCert: field(value.certificate, { output: true, change: apiServers }),
    },
);

const authorizer = oneOf<string>(["Node", "RBAC", "Webhook", "ABAC", "AlwaysAllow", "AlwaysDeny"]);

const interfaceName = text("public", {
    expected: 'the name of one network interface, such as "eth1" or "bond0.100"',
    pattern: /^[A-Za-z0-9_][A-Za-z0-9_.-]{0,14}$/,
});

export const apiServer = section({
    bindPort: field(value.port, { default: 6443, change: warning("Load balancers and nodes dial the earlier port.") }),
    localProxyPort: field(value.port, { change: warning("The add-ons move before the workers do.") }),
    virtualIp: field(net.address, { output: true, change: warning("Whoever dials the earlier address is cut off.") }),
    virtualIpInterface: field(interfaceName, {
        idle: ["noVirtualIp", "noControllers"],
        change: restart("keepalived."),
    }),
    virtualIpRouterId: field(whole(1, 255), {
        idle: ["noVirtualIp", "noControllers"],
        change: restart("keepalived. Two controllers hold the address until all have run their script."),
    }),
    serviceIp: field(net.serviceAddress, {
        default: ({ settings }) => serviceHost(settings.serviceCidr, 1),
        change: refused("It must be the first host of `serviceCidr`."),
    }),
    authorizationModes: field(list(withStandIn(authorizer, "RBAC")), {
        default: ["Node", "RBAC"],
        change: warning("If an authorizer goes."),
    }),
    serviceAccountIssuers: field(outputList(value.line("public")), {
        default: ({ settings }) => [`https://kubernetes.default.svc.${settings.clusterDomainSuffix}`],
        change: warning("If the issuer that signed goes."),
    }),
    auditPolicy: field(value.yamlText("public"), { change: apiServers }),
    oidc,
    ...kmsFields,
    publicDiscovery: field(flag, { default: false, change: apiServers }),
});

export const controllerManager = section({
    extraFlags: field(extraFlags, {
        change: refused(
            "A `--cluster-cidr` that leaves out part of `podCidr`. Flags for other ranges or trust warn; others restart.",
        ),
    }),
});

export const scheduler = section({ extraFlags: field(extraFlags, { change: restart("The schedulers.") }) });
