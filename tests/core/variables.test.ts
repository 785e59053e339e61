import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import { describe, it } from "node:test";
import { renderAssets } from "../../core/assets";
import { kubeletConfiguration } from "../../core/kubelet/configuration";
import { issueSecrets } from "../../core/pki/issue";
import { checkArguments, resolveSettings } from "../../core/validate";
import { declaredArguments, splitDoc } from "../../scripts/generate/declarations";
import { minimal } from "../support/clusters";
import { flagsOf, objectsOf } from "../support/rendered";

const now = new Date("2026-01-01T00:00:00Z");
const issued = issueSecrets(resolveSettings(minimal), now);

async function render(changes) {
    const settings = resolveSettings({ ...minimal, ...changes });
    const assets = renderAssets(settings, await issueSecrets(settings, now, await issued));
    const objects = (folder) =>
        Object.entries(assets).flatMap(([path, text]) =>
            path.startsWith(folder) && !path.endsWith("crds.yaml") ? objectsOf(text) : [],
        );
    const object = (addon, kind, name) =>
        objects(`manifests/${addon}/`).find((found) => found.kind === kind && (!name || found.metadata.name === name));
    const pod = (name) => objects(`static-manifests/controller-1/${name}.yaml`)[0];
    const certificate = (name) => new X509Certificate(assets[`tls/${name}.crt`]);
    const kubeconfig = (name) => objectsOf(assets[`auth/${name}`])[0];
    const container = (addon, kind) => object(addon, kind)?.spec.template.spec.containers[0];
    return {
        assets,
        object,
        pod,
        certificate,
        kubeconfig,
        container,
        kubelet: kubeletConfiguration(settings),
        flags: (name) => flagsOf(pod(name)),
        api: certificate("apiserver-controller-1"),
        server: (name) => kubeconfig(name).clusters[0].cluster.server,
        felix: (name) => container("calico", "DaemonSet").env.find((entry) => entry.name === name)?.value,
        podMtu: () => object("calico", "ConfigMap").data.veth_mtu,
        proxy: () => objectsOf(object("kube-proxy", "ConfigMap").data["config.yaml"])[0],
    };
}

/** Each takes the rendering of a change and checks it. Each must fail when that variable is left out. */
const variables = {
    clusterName: [
        { clusterName: "yes" },
        ({ kubeconfig, assets }) => {
            const { clusters, users, contexts } = kubeconfig("kubeconfig");
            assert.deepEqual(
                [clusters[0].name, users[0].name, contexts[0].name],
                ["yes-cluster", "yes-user", "yes-context"],
            );
            assert.equal(assets["auth/yes-config"], assets["auth/kubeconfig"]);
        },
    ],
    apiServers: [
        { apiServers: ["a.example.com", "192.0.2.7"] },
        ({ api, server, object }) => {
            assert.ok(api.checkHost("a.example.com") && api.checkIP("192.0.2.7"));
            assert.equal(server("kubeconfig-kubelet"), "https://a.example.com:6443");
            assert.match(object("rbac", "ConfigMap", "kubeconfig-in-cluster").data.kubeconfig, /a\.example\.com:6443/);
        },
    ],
    apiServersExternal: [
        { apiServersExternal: ["a.example.org", "b.example.org"] },
        ({ api, server }) => {
            assert.ok(api.checkHost("a.example.org") && api.checkHost("b.example.org"));
            assert.deepEqual(
                [server("kubeconfig"), server("kubeconfig-kubelet")],
                ["https://a.example.org:6443", "https://api.example.com:6443"],
            );
        },
    ],
    apiServersIps: [
        { apiServersIps: ["192.0.2.7", "2001:db8::7"] },
        ({ api }) => assert.ok(api.checkIP("192.0.2.7") && api.checkIP("2001:db8::7")),
    ],
    etcdServers: [
        { etcdServers: ["a", "b", "192.0.2.7"] },
        ({ flags, certificate }) => {
            assert.equal(
                flags("kube-apiserver")["etcd-servers"],
                "https://a:2379,https://b:2379,https://192.0.2.7:2379",
            );
            assert.ok(
                certificate("etcd-server-controller-2").checkHost("b") &&
                    certificate("etcd-peer-controller-3").checkIP("192.0.2.7"),
            );
            assert.equal(flags("etcd")["initial-cluster-state"], "new");
        },
    ],
    etcdEndpoints: [
        { etcdEndpoints: ["192.0.2.7"] },
        ({ object }) => {
            const ports = [{ name: "http-metrics", port: 2381, protocol: "TCP" }];
            assert.deepEqual(object("etcd-metrics", "Endpoints", "etcd")?.subsets, [
                { addresses: [{ ip: "192.0.2.7" }], ports },
            ]);
            assert.equal(object("etcd-metrics", "Service", "etcd").spec.clusterIP, "None");
        },
    ],
    cloudProvider: [
        { cloudProvider: "external" },
        ({ flags }) => assert.equal(flags("kube-controller-manager")["cloud-provider"], "external"),
    ],
    networkMtu: [{ networkMtu: 9000 }, ({ podMtu }) => assert.equal(podMtu(), "8980")],
    networkEncapsulation: [
        { networkEncapsulation: "vxlan" },
        ({ object, podMtu }) => {
            const { vxlanMode, ipipMode } = object("calico", "IPPool").spec;
            assert.deepEqual([vxlanMode, ipipMode, podMtu()], ["Always", "Never", "1450"]);
        },
    ],
    networkIpAutodetectionMethod: [
        { networkIpAutodetectionMethod: "interface=eth.*" },
        ({ felix }) => assert.equal(felix("IP_AUTODETECTION_METHOD"), "interface=eth.*"),
    ],
    podCidr: [
        { podCidr: "10.8.0.0/14" },
        ({ flags, object, proxy }) => {
            assert.equal(flags("kube-controller-manager")["cluster-cidr"], "10.8.0.0/14");
            assert.equal(object("calico", "IPPool").spec.cidr, "10.8.0.0/14");
            assert.equal(proxy().clusterCIDR, "10.8.0.0/14");
        },
    ],
    serviceCidr: [
        { serviceCidr: "10.96.0.0/12" },
        ({ flags, api, object, kubelet }) => {
            for (const name of ["kube-apiserver", "kube-controller-manager"])
                assert.equal(flags(name)["service-cluster-ip-range"], "10.96.0.0/12");
            assert.ok(api.checkIP("10.96.0.1"));
            assert.deepEqual(
                [object("coredns", "Service").spec.clusterIP, ...kubelet.clusterDNS],
                ["10.96.0.10", "10.96.0.10"],
            );
        },
    ],
    clusterDomainSuffix: [
        { clusterDomainSuffix: "k8s.internal" },
        ({ api, object, kubelet }) => {
            assert.ok(api.checkHost("kubernetes.default.svc.k8s.internal"));
            assert.match(object("coredns", "ConfigMap").data.Corefile, /kubernetes k8s\.internal /);
            assert.equal(kubelet.clusterDomain, "k8s.internal");
        },
    ],
    containerArch: [
        {
            containerArch: "arm64",
            disableSelfHostedKubelet: false,
            containerImages: { coredns: "a/coredns:coredns-", kubelet_image: "a/kubelet:v1.36.2" },
        },
        ({ container }) => {
            assert.equal(container("coredns", "Deployment").image, "a/coredns:coredns-arm64");
            assert.equal(container("kubelet", "DaemonSet").image, "a/kubelet:v1.36.2-arm64");
        },
    ],
    containerImages: [
        { containerImages: { kube_proxy: "a/proxy:own", kube_scheduler: "a/scheduler:own" } },
        ({ container, pod }) => {
            assert.equal(container("kube-proxy", "DaemonSet").image, "a/proxy:own");
            assert.equal(pod("kube-scheduler").spec.containers[0].image, "a/scheduler:own");
            assert.equal(pod("kube-apiserver").spec.containers[0].image, "registry.k8s.io/kube-apiserver:v1.36.2");
        },
    ],
    enableReporting: [
        { enableReporting: true },
        ({ felix }) => assert.equal(felix("FELIX_USAGEREPORTINGENABLED"), "true"),
    ],
    trustedCertsDir: [
        { trustedCertsDir: "/etc/pki/tls/certs" },
        ({ pod, object }) => {
            for (const { spec } of [
                pod("kube-apiserver"),
                pod("kube-controller-manager"),
                object("kube-proxy", "DaemonSet").spec.template,
            ]) {
                assert.ok(spec.volumes.some(({ hostPath }) => hostPath?.path === "/etc/pki/tls/certs"));
            }
        },
    ],
    certsValidityPeriodHours: [
        { certsValidityPeriodHours: 48 },
        ({ api, certificate }) => {
            for (const leaf of [api, certificate("admin")])
                assert.deepEqual(new Date(leaf.validTo), new Date("2026-01-03T00:00:00Z"));
            assert.equal(new Date(certificate("ca").validTo).getUTCFullYear(), 2035);
        },
    ],
    enableAggregation: [
        { enableAggregation: true },
        ({ flags, certificate }) => {
            assert.equal(flags("kube-apiserver")["requestheader-username-headers"], "X-Remote-User");
            assert.equal(
                certificate("front-proxy-client").subject,
                `CN=${flags("kube-apiserver")["requestheader-allowed-names"]}`,
            );
            assert.ok(certificate("front-proxy-client").verify(certificate("front-proxy-ca").publicKey));
        },
    ],
    externalApiserverPort: [
        { externalApiserverPort: 443 },
        ({ server, flags }) => {
            for (const name of ["kubeconfig", "kubeconfig-kubelet"])
                assert.equal(server(name), "https://api.example.com:443");
            assert.equal(flags("kube-apiserver")["secure-port"], "6443");
        },
    ],
    disableSelfHostedKubelet: [
        { disableSelfHostedKubelet: false },
        ({ container }) => assert.equal(container("kubelet", "DaemonSet")?.securityContext.privileged, true),
    ],
    kubeApiserverExtraFlags: [
        { kubeApiserverExtraFlags: ["--event-ttl=2h", "--audit-log-maxage=7"] },
        ({ flags, assets }) => {
            assert.equal(flags("kube-apiserver")["event-ttl"], "2h");
            assert.deepEqual(
                assets["static-manifests/controller-1/kube-apiserver.yaml"].match(/--audit-log-maxage=\d+/g),
                ["--audit-log-maxage=7"],
            );
        },
    ],
    ignoreX509CnCheck: [
        { ignoreX509CnCheck: true },
        ({ assets }, changes) => {
            assert.ok(
                checkArguments({ ...minimal, ...changes }).warnings.some(({ path }) => path === "ignoreX509CnCheck"),
            );
            assert.doesNotMatch(assets["static-manifests/controller-1/kube-apiserver.yaml"], /GODEBUG/);
        },
    ],
    blockedMetadataCidrs: [
        { blockedMetadataCidrs: ["192.0.2.7/32"] },
        ({ object }) => {
            assert.deepEqual(object("calico", "GlobalNetworkPolicy")?.spec.egress, [
                { action: "Deny", destination: { nets: ["192.0.2.7/32"] } },
            ]);
        },
    ],
    bootstrapTokens: [
        { bootstrapTokens: [{ tokenId: "012345", tokenSecret: "1234567890123456" }] },
        ({ object }) => {
            const { type, stringData } = object("joining", "Secret", "bootstrap-token-012345") ?? {};
            assert.equal(type, "bootstrap.kubernetes.io/token");
            assert.deepEqual([stringData["token-id"], stringData["token-secret"]], ["012345", "1234567890123456"]);
        },
    ],
    enableTlsBootstrap: [
        { enableTlsBootstrap: false },
        ({ flags, object, kubeconfig }) => {
            assert.equal(flags("kube-apiserver")["enable-bootstrap-token-auth"], "false");
            assert.equal(object("joining", "Secret"), undefined);
            const { user } = kubeconfig("kubeconfig-kubelet").users[0];
            assert.match(
                new X509Certificate(Buffer.from(user["client-certificate-data"], "base64")).subject,
                /O=system:nodes/,
            );
        },
    ],
    failsafeInboundHostPorts: [
        { failsafeInboundHostPorts: [{ protocol: "TCP", port: 22 }] },
        async ({ object }) => {
            const ports = (found) => found("calico", "FelixConfiguration").spec.failsafeInboundHostPorts;
            assert.deepEqual(ports(object), [{ protocol: "tcp", port: 22 }]);
            assert.deepEqual(ports((await render({ failsafeInboundHostPorts: [] })).object), []);
            assert.equal(ports((await render({ failsafeInboundHostPorts: null })).object), undefined);
        },
    ],
    encryptPodTraffic: [
        { encryptPodTraffic: true },
        ({ object, podMtu }) => {
            assert.deepEqual([object("calico", "FelixConfiguration").spec.wireguardEnabled, podMtu()], [true, "1440"]);
        },
    ],
};

describe("the Terraform module's variables", () => {
    it("are all here, but for assetDir, which the asset folder's tests cover", () => {
        const named = declaredArguments().filter(({ path, doc }) => !path.includes(".") && splitDoc(doc).terraform);
        assert.deepEqual([...Object.keys(variables), "assetDir"].sort(), named.map(({ path }) => path).sort());
    });

    const untouched = render({});
    for (const [name, [changes, check]] of Object.entries(variables)) {
        it(name, async () => {
            await check(await render(changes), changes);
            const rest = Object.fromEntries(Object.entries(changes).filter(([key]) => key !== name));
            const without = await (Object.keys(rest).length > 0 ? render(rest) : untouched);
            await assert.rejects(async () => check(without, rest), assert.AssertionError);
        });
    }
});
