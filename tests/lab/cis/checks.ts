// Sections 1 to 4 of the CIS Kubernetes Benchmark 1.12, by number. docs/cis.md lists the ones that do not pass.
import { parse } from "yaml";
import type { Facts } from "./facts";

type Check = (facts: Facts) => boolean | Promise<boolean>;
type Files = string | RegExp;

const atMost =
    (mode: number, files: Files): Check =>
    (facts) =>
        facts.files(files).every((file) => (file.mode & ~mode) === 0);
const ownedBy =
    (owner: string, files: Files): Check =>
    (facts) =>
        facts.files(files).every((file) => file.owner === owner);

/** Two checks with consecutive numbers: the mode, and that root owns it. */
function guarded(section: string, first: number, files: Files, mode = 0o600): Record<string, Check> {
    return { [`${section}.${first}`]: atMost(mode, files), [`${section}.${first + 1}`]: ownedBy("root:root", files) };
}

function program(name: string) {
    const test =
        (flag: string, passes: (value: string | undefined) => boolean): Check =>
        (facts) =>
            passes(facts.flags(name)[flag]);
    return {
        test,
        sets:
            (...flags: string[]): Check =>
            (facts) =>
                flags.every((flag) => facts.flags(name)[flag]),
        is: (flag: string, wanted: string | undefined) => test(flag, (value) => value === wanted),
        atLeast: (flag: string, least: number) => test(flag, (value) => Number(value) >= least),
        lists: (flag: string, item: string) => test(flag, (value = "") => value.split(",").includes(item)),
        omits: (flag: string, item: string) => test(flag, (value = "") => !value.split(",").includes(item)),
    };
}

const api = program("kube-apiserver");
const manager = program("kube-controller-manager");
const scheduler = program("kube-scheduler");
const etcd = program("etcd");

const strongCipher =
    /^TLS_(ECDHE_(ECDSA|RSA)_WITH_)?(AES_128_GCM_SHA256|AES_256_GCM_SHA384|CHACHA20_POLY1305(_SHA256)?)$/;
const fileOf = (facts: Facts, name: string, flag: string) => facts.node.run(["cat", facts.flags(name)[flag] ?? ""]);

const secretsAreEncrypted: Check = async (facts) => {
    const { resources } = parse(await fileOf(facts, "kube-apiserver", "encryption-provider-config")) as {
        resources: { resources: string[]; providers: object[] }[];
    };
    const writer = resources.find((entry) => entry.resources.includes("secrets"))?.providers[0] ?? {};
    return ["aescbc", "kms", "secretbox"].some((provider) => provider in writer);
};

const etcdHasItsOwnCa: Check = async (facts) => {
    const certificates = async (name: string, flag: string) =>
        (await fileOf(facts, name, flag)).match(/-----BEGIN[^]*?-----END/g) ?? ([] as string[]);
    const clients = await certificates("kube-apiserver", "client-ca-file");
    const own = await certificates("etcd", "trusted-ca-file");
    return own.length > 0 && !own.some((certificate) => clients.includes(certificate));
};

/** Access to Secrets is logged, and their content never is. */
const auditsSecrets: Check = async (facts) => {
    const log = facts.flags("kube-apiserver")["audit-log-path"] ?? "";
    const { stdout } = await facts.node.attempt(["grep", "-F", '"resource":"secrets"', log]);
    return stdout !== "" && !/"(request|response)Object"/.test(stdout);
};

export const controllerChecks: Record<string, Check> = {
    ...guarded("1.1", 1, "/etc/kubernetes/manifests/kube-apiserver.yaml"),
    ...guarded("1.1", 3, "/etc/kubernetes/manifests/kube-controller-manager.yaml"),
    ...guarded("1.1", 5, "/etc/kubernetes/manifests/kube-scheduler.yaml"),
    ...guarded("1.1", 7, "/etc/kubernetes/manifests/etcd.yaml"),
    "1.1.11": atMost(0o700, "/var/lib/etcd"),
    "1.1.12": ownedBy("etcd:etcd", "/var/lib/etcd"),
    ...guarded("1.1", 13, /^\/etc\/kubernetes\/(admin|break-glass)\.conf$/),
    ...guarded("1.1", 15, "/etc/kubernetes/scheduler.conf"),
    ...guarded("1.1", 17, "/etc/kubernetes/controller-manager.conf"),
    "1.1.19": ownedBy("root:root", /^\/etc\/kubernetes\/pki/),
    "1.1.20": atMost(0o644, /\/pki\/.*\.crt$/),
    "1.1.21": atMost(0o600, /\/pki\/.*\.(key|pem|yaml)$/),

    "1.2.1": api.is("anonymous-auth", "false"),
    "1.2.2": api.is("token-auth-file", undefined),
    "1.2.3": api.lists("enable-admission-plugins", "DenyServiceExternalIPs"),
    "1.2.4": api.sets("kubelet-client-certificate", "kubelet-client-key"),
    "1.2.5": api.sets("kubelet-certificate-authority"),
    "1.2.6": api.omits("authorization-mode", "AlwaysAllow"),
    "1.2.7": api.lists("authorization-mode", "Node"),
    "1.2.8": api.lists("authorization-mode", "RBAC"),
    "1.2.9": api.lists("enable-admission-plugins", "EventRateLimit"),
    "1.2.10": api.omits("enable-admission-plugins", "AlwaysAdmit"),
    "1.2.11": api.lists("enable-admission-plugins", "AlwaysPullImages"),
    "1.2.12": api.omits("disable-admission-plugins", "ServiceAccount"),
    "1.2.13": api.omits("disable-admission-plugins", "NamespaceLifecycle"),
    "1.2.14": api.lists("enable-admission-plugins", "NodeRestriction"),
    "1.2.15": api.is("profiling", "false"),
    "1.2.16": api.sets("audit-log-path"),
    "1.2.17": api.atLeast("audit-log-maxage", 30),
    "1.2.18": api.atLeast("audit-log-maxbackup", 10),
    "1.2.19": api.atLeast("audit-log-maxsize", 100),
    // The default is a minute.
    "1.2.20": api.is("request-timeout", undefined),
    "1.2.21": api.omits("service-account-lookup", "false"),
    "1.2.22": api.sets("service-account-key-file"),
    "1.2.23": api.sets("etcd-certfile", "etcd-keyfile"),
    "1.2.24": api.sets("tls-cert-file", "tls-private-key-file"),
    "1.2.25": api.sets("client-ca-file"),
    "1.2.26": api.sets("etcd-cafile"),
    "1.2.27": api.sets("encryption-provider-config"),
    "1.2.28": secretsAreEncrypted,
    "1.2.29": api.test("tls-cipher-suites", (value = "") => value.split(",").every((name) => strongCipher.test(name))),
    "1.2.30": api.is("service-account-extend-token-expiration", "false"),

    "1.3.1": manager.atLeast("terminated-pod-gc-threshold", 1),
    "1.3.2": manager.is("profiling", "false"),
    "1.3.3": manager.is("use-service-account-credentials", "true"),
    "1.3.4": manager.sets("service-account-private-key-file"),
    "1.3.5": manager.sets("root-ca-file"),
    "1.3.6": manager.omits("feature-gates", "RotateKubeletServerCertificate=false"),
    "1.3.7": manager.is("bind-address", "127.0.0.1"),
    "1.4.1": scheduler.is("profiling", "false"),
    "1.4.2": scheduler.is("bind-address", "127.0.0.1"),

    "2.1": etcd.sets("cert-file", "key-file"),
    "2.2": etcd.is("client-cert-auth", "true"),
    "2.3": etcd.omits("auto-tls", "true"),
    "2.4": etcd.sets("peer-cert-file", "peer-key-file"),
    "2.5": etcd.is("peer-client-cert-auth", "true"),
    "2.6": etcd.omits("peer-auto-tls", "true"),
    "2.7": etcdHasItsOwnCa,

    "3.2.1": api.sets("audit-policy-file"),
    "3.2.2": auditsSecrets,
};

export const nodeChecks: Record<string, Check> = {
    ...guarded("4.1", 1, "/etc/systemd/system/kubelet.service"),
    ...guarded("4.1", 5, /^\/etc\/kubernetes\/(bootstrap-)?kubelet\.conf$/),
    ...guarded("4.1", 7, "/etc/kubernetes/pki/ca-bundle.crt", 0o644),
    ...guarded("4.1", 9, "/etc/kubernetes/kubelet.yaml"),

    "4.2.1": ({ kubelet }) => kubelet.authentication.anonymous.enabled === false,
    "4.2.2": ({ kubelet }) => kubelet.authorization.mode === "Webhook",
    "4.2.3": ({ kubelet }) => Boolean(kubelet.authentication.x509.clientCAFile),
    "4.2.4": ({ kubelet }) => !kubelet.readOnlyPort,
    "4.2.5": ({ kubelet }) => kubelet.streamingConnectionIdleTimeout !== "0s",
    "4.2.6": ({ kubelet }) => kubelet.makeIPTablesUtilChains === true,
    "4.2.7": program("kubelet").is("hostname-override", undefined),
    "4.2.8": ({ kubelet }) => Number(kubelet.eventRecordQPS) >= 5,
    "4.2.9": ({ kubelet }) => kubelet.serverTLSBootstrap === true,
    "4.2.10": ({ kubelet }) => kubelet.rotateCertificates === true,
    "4.2.11": ({ kubelet }) =>
        kubelet.serverTLSBootstrap === true && kubelet.featureGates?.RotateKubeletServerCertificate !== false,
    // TLS 1.3 has only strong ciphers.
    "4.2.12": ({ kubelet }) => kubelet.tlsMinVersion === "VersionTLS13",
    "4.2.13": ({ kubelet }) => Number(kubelet.podPidsLimit) > 0,
    "4.2.14": ({ kubelet }) => kubelet.seccompDefault === true,
    "4.3.1": async ({ node }) =>
        /^\S+\s+\d+\s+\d+\s+127\.0\.0\.1:10249 [^\n]*$/.test(await node.run("ss -Hltn sport 10249")),
};

/** The numbers of the checks that fail. */
export async function failures(checks: Record<string, Check>, facts: Facts): Promise<string[]> {
    const failed: string[] = [];
    for (const [number, check] of Object.entries(checks)) if (!(await check(facts))) failed.push(number);
    return failed;
}
