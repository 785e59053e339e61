import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { checkArguments } from "../../core/validate";
import { opensslCa } from "../support/certificates";
import { cilium, dualStack, everything, externalEtcd, ipv6, minimal, standard, withWorkers } from "../support/clusters";

const pinned = { ...minimal, kubernetesVersion: "1.36.2", cniVersion: "3.32.4" };
const noCni = { ...standard, cni: "none", cniVersion: undefined };
const node = (name, fields) => ({ nodes: { ...standard.nodes, [name]: { role: "worker", ...fields } } });
const external = (fields) => ({ etcd: { ...externalEtcd.etcd, ...fields } });
const backup = (fields) => ({ etcd: { backup: { recipient: everything.etcd.backup.recipient, ...fields } } });
const oidc = (fields) => ({
    apiServer: { oidc: { issuerUrl: "https://login.example.com", clientId: "a", ...fields } },
});
const pem = (kind) => `-----BEGIN ${kind}-----\nAAAA\n-----END ${kind}-----\n`;
const token = { tokenId: "abcdef", tokenSecret: "0123456789abcdef" };
const files = { caFile: "/etc/etcd/ca.crt", certFile: "/etc/etcd/a.crt", keyFile: "/etc/etcd/a.key" };

// Each row is one mistake: the only path that is reported, what the message says, the change, and what it changes.
const refused = [
    ["clusterName", /names a file/, { clusterName: "a: b" }],
    ["clusterName", /names a file/, { clusterName: "a\nb" }],
    ["clusterName", /names a file/, { clusterName: "../a" }],
    ["clusterName", /required/, { clusterName: null }],
    ["apiServers", /is empty/, { apiServers: [] }],
    ["apiServers", /a list/, { apiServers: "api.example.com" }],
    ["apiServers[0]", /without scheme or port/, { apiServers: ["https://api.example.com"] }],
    ["apiServers[1]", /without scheme or port/, { apiServers: ["a", "api.example.com:6443"] }],
    ["apiServers[0]", /one machine/, { apiServers: ["0.0.0.0"] }],
    ["apiServers[0]", /inside serviceCidr/, { apiServers: ["10.3.0.1"] }],
    ["apiServersExternal[0]", /wildcard/, { apiServersExternal: ["*.example.com"] }],
    ["apiServersIps[0]", /an IP address/, { apiServersIps: ["example.com"] }],
    ["externalApiserverPort", /1 to 65535/, { externalApiserverPort: 70000 }],
    ["externalApiserverPort", /without quotes/, { externalApiserverPort: "443" }],
    ["certsValidityPeriodHours", /from 1 to/, { certsValidityPeriodHours: -1 }],
    ["networkMtu", /from 576/, { networkMtu: 100 }],
    ["networkMtu", /from 576/, { networkMtu: NaN }],
    ["networkEncapsulation", /"ipip", "vxlan"/, { networkEncapsulation: "gre" }],
    ["networkEncapsulation", /use "vxlan"/, { networkEncapsulation: "ipip" }, dualStack],
    ["networkIpAutodetectionMethod", /can-reach/, { networkIpAutodetectionMethod: "eth0" }],
    ["cloudProvider", /"external"/, { cloudProvider: "aws" }],
    ["clusterDomainSuffix", /DNS name/, { clusterDomainSuffix: "cluster.local." }],
    ["enableAggregation", /true or false/, { enableAggregation: "yes" }],
    ["bootstrapTokens[0].tokenId", /put it in quotes/, { bootstrapTokens: [{ ...token, tokenId: 12345 }] }],
    ["bootstrapTokens[0].tokenSecret", /sixteen/, { bootstrapTokens: [{ ...token, tokenSecret: "short" }] }],
    ["bootstrapTokens[1].tokenId", /repeats bootstrapTokens\[0\]/, { bootstrapTokens: [token, token] }],
    ...["icmp", "sctp", "SCTP"].map((protocol) => [
        "failsafeInboundHostPorts[0].protocol",
        /"tcp" or "udp"/,
        { failsafeInboundHostPorts: [{ protocol, port: 1 }] },
    ]),
    ["kubeApiserverExtraFlags[0]", /whole flag/, { kubeApiserverExtraFlags: ["--v 2"] }],

    ["ssh.user", /account's name/, { ssh: { user: "-oProxyCommand=a" } }],
    ["ssh.port", /1 to 65535/, { ssh: { port: 0 } }],
    ...["-J", "a b", "a,b", "a:70000", "2001:db8::1"].map((bastion) => [
        "ssh.bastion",
        /jump host/,
        { ssh: { bastion } },
    ]),
    ...["-F", "ops@a", "a:22"].map((host) => [
        "nodes.a.ssh.host",
        /without a user or a port/,
        node("a", { ssh: { host } }),
    ]),

    ["podCidr", /CIDR notation/, { podCidr: "pods" }],
    ["podCidr", /CIDR notation/, { podCidr: "010.2.0.0/16" }],
    ["podCidr", /host bits.*10\.2\.0\.0\/16/, { podCidr: "10.2.3.4/16" }],
    ["podCidr", /one family/, { podCidr: "10.2.0.0/16,10.4.0.0/16" }],
    ["podCidr", /reserved 127/, { podCidr: "127.2.0.0/16" }],
    ["podCidr", /overlaps nodeCidrs\[1\]/, { nodeCidrs: ["10.0.1.0/24", "10.2.128.0/20"] }],
    ["podCidr", /smaller than one node's share/, { podCidr: "10.2.0.0/25" }],
    ["podCidr", /smaller than one node's share/, { podCidr: "fd00:2::/80" }, ipv6],
    ["podCidr", /use a \/48/, { podCidr: "fd02::/40" }, ipv6],
    ["podCidr", /only 256 of the nodes, which are 303/, { podCidr: "10.2.0.0/16" }, withWorkers(300)],
    ["serviceCidr", /overlaps podCidr/, { podCidr: "10.64.0.0/10", serviceCidr: "10.96.0.0/12" }],
    ["serviceCidr", /no room.*\/28/, { serviceCidr: "10.3.0.0/29" }],
    ["serviceCidr", /\/108/, { serviceCidr: "fd00:3::/64" }, ipv6],
    ["serviceCidr", /podCidr has none/, { serviceCidr: dualStack.serviceCidr }],
    ["apiServer.serviceIp", /must be 10\.3\.0\.1,/, { apiServer: { serviceIp: "10.3.0.2" } }],
    ...["10.4.0.10", "10.3.0.1", "10.3.0.255"].map((serviceIp) => [
        "dns.serviceIp",
        /10\.3\.0\.2 to 10\.3\.0\.254/,
        { dns: { serviceIp } },
    ]),
    ["dns.upstreamServers[0]", /loopback/, { dns: { upstreamServers: ["127.0.0.53"] } }],
    ["dns.upstreamServers[0]", /loopback/, { dns: { upstreamServers: ["[::1]:53"] } }],
    ["dns.upstreamServers[0]", /own address/, { dns: { upstreamServers: ["10.3.0.10:53"] } }],
    ["blockedMetadataCidrs[0]", /"\/32"/, { blockedMetadataCidrs: ["192.0.2.1"] }],
    [
        "host.disableIpv6",
        /podCidr has an IPv6/,
        {
            host: { disableIpv6: true },
            podCidr: dualStack.podCidr,
            pools: undefined,
            nodes: undefined,
            etcdServers: ["a"],
        },
    ],
    ["kubeProxy.enabled", /nothing would serve/, { kubeProxy: { enabled: false } }],

    ["kubernetesVersion", /1\.32 to 1\.37/, { kubernetesVersion: "1.19.4" }],
    ["kubernetesVersion", /whole release/, { kubernetesVersion: "1.36" }],
    ["cniVersion", /release of 3\.32/, { cniVersion: "3.16.4" }],
    ["cni", /"calico", "cilium", "none"/, { cni: "cillium" }, cilium],
    ["etcd.version", /3\.4 to 3\.7/, { etcd: { version: "3.3.27" } }],
    [
        "containerImages.kube_proxy",
        /remove this image and set kubernetesVersion/,
        { containerImages: { kube_proxy: "k8s.gcr.io/kube-proxy:v1.19.4" } },
    ],
    ["containerImages.calico", /cniVersion 3\.32\.4/, { containerImages: { calico: "calico/node:v3.31.0" } }],
    ["containerImages.etcd", /etcd.version 3\.6\.8/, { containerImages: { etcd: "quay.io/coreos/etcd:v3.5.16" } }],
    ["containerImages.kubeProxy", /"kube_proxy"/, { containerImages: { kubeProxy: "a/b" } }],
    ["containerImages.constructor", /the keys here/, { containerImages: { constructor: "a/b" } }],
    ["containerImages.pause", /image reference/, { containerImages: { pause: "https://a/b" } }],
    ["imageRegistry", /without a scheme/, { imageRegistry: "https://registry.example.com" }],
    ["imageRegistry", /a registry/, { imageRegistry: "mirror" }],

    ["nodes.Worker_3", /lower-case DNS name/, node("Worker_3", {})],
    ["nodes.a.role", /"controller", "worker"/, node("a", { role: "master" })],
    ["nodes.cp-3.address", /required for a controller/, node("cp-3", { role: "controller" })],
    ["nodes.cp-3.address", /family of the first range/, node("cp-3", { role: "controller", address: "fd00:1::3" })],
    ["nodes.a.address", /repeats nodes.cp-1.address/, node("a", { address: "10.0.1.11" })],
    [
        "nodes.a.address",
        /repeats nodes.cp-1/,
        { nodes: { ...ipv6.nodes, a: { role: "worker", address: "FD00:1:0::11" } } },
        ipv6,
    ],
    ["nodes.a.address", /inside podCidr/, node("a", { address: "10.2.0.9" })],
    ["nodes.a.address", /with a comma/, node("a", { address: "10.0.1.8,10.0.1.9" })],
    ["nodes.a.address", /disableIpv6/, { ...node("a", { address: "fd00::9" }), host: { disableIpv6: true } }],
    ["nodes.a.roles[0]", /at most 63/, node("a", { roles: ["a/b"] })],
    ["nodes.a.labels.a b", /Kubernetes key/, node("a", { labels: { "a b": "c" } })],
    ["nodes.a.labels.a", /at most 63/, node("a", { labels: { a: "b,c=d" } })],
    ["nodes.a.labels.kubernetes.io/os", /set by the kubelet/, node("a", { labels: { "kubernetes.io/os": "linux" } })],
    ["nodes.a.taints[0].effect", /"NoSchedule"/, node("a", { taints: [{ key: "a", effect: "noschedule" }] })],
    [
        "pools.a.taints[1]",
        /repeats/,
        { pools: { a: { taints: ["b", "c"].map((value) => ({ key: "a", value, effect: "NoExecute" })) } } },
    ],
    ["pools.a.b", /lower-case letters/, { pools: { "a.b": {} } }],
    ["pools", /enableTlsBootstrap/, { enableTlsBootstrap: false }],
    ["runtime.enabled", /add "runc"/, { runtime: { default: "runc", enabled: ["crun"] }, install: { runtime: "apt" } }],
    [
        "runtime.registryMirrors.docker.io[0]",
        /user or a password/,
        { runtime: { registryMirrors: { "docker.io": ["https://a:b@c"] } } },
    ],

    ["etcdServers", /no members/, { etcdServers: [] }, pinned],
    ["etcdServers", /lists 1.*nodes has 3/, { etcdServers: ["a"] }],
    ["etcdServers[2]", /repeats/, { etcdServers: ["a", "b", "A"] }],
    ["etcd.founders[0]", /one of cp-1, cp-2, cp-3/, { etcd: { founders: ["worker-1"] } }],
    ["etcd.endpoints", /required/, { etcd: { mode: "external" } }],
    ["etcd.endpoints", /mixes/, external({ endpoints: ["http://a:2379", "https://b:2379"] })],
    ["etcd.endpoints[0]", /URL/, external({ endpoints: ["a:2379"] })],
    ["etcd.credentials.keyFile", /required with certFile/, external({ credentials: { certFile: files.certFile } })],
    ["etcd.credentials.caFile", /one of them/, external({ credentials: { ...files, caCert: opensslCa("etcd").cert } })],
    [
        "etcd.credentials.caCert",
        /private key/,
        external({ credentials: { caCert: pem("CERTIFICATE") + pem("PRIVATE KEY") } }),
    ],
    ["etcd.backup.recipient", /a public key/, backup({ recipient: `AGE-SECRET-KEY-1${"Q".repeat(58)}` })],
    ["etcd.backup.schedule", /calendar/, backup({ schedule: "0 2 * * *" })],
    ["etcd.backup.directory", /inside \/var\/lib\/etcd/, backup({ directory: "/var/lib/etcd/backups" })],

    ["apiServer.bindPort", /taken by the kubelet/, { apiServer: { bindPort: 10250 } }],
    ["apiServer.bindPort", /taken by etcd.clientPort/, { apiServer: { bindPort: 2379 } }],
    ["apiServer.localProxyPort", /taken by apiServer.bindPort/, { apiServer: { localProxyPort: 6443 } }],
    ["etcd.clientPort", /taken by etcd /, { etcd: { clientPort: 2380 } }],
    ["apiServer.serviceAccountIssuers", /is empty/, { apiServer: { serviceAccountIssuers: [] } }],
    ["apiServer.oidc.issuerUrl", /https URL/, oidc({ issuerUrl: "http://login.example.com" })],
    [
        "apiServer.oidc.issuerUrl",
        /each issuer once/,
        oidc({ issuerUrl: "https://kubernetes.default.svc.cluster.local" }),
    ],
    ["apiServer.oidc.usernamePrefix", /system:/, oidc({ usernamePrefix: "system:" })],

    ["certsValidityPeriodHours", /outlive/, { certsValidityPeriodHours: 100000 }],
    ["pki.caValidityHours", /outlive/, { pki: { caValidityHours: 100 } }],
    ["pki.earlyRenewalHours", /whole life/, { pki: { earlyRenewalHours: 8760 } }],
    [
        "pki.rotation.etcdCa",
        /generation 2 and "trust"/,
        { pki: { rotation: { etcdCa: { generation: 1, phase: "trust" } } } },
    ],
    ["pki.existing.serviceAccountKey", /not its path/, { pki: { existing: { serviceAccountKey: "/etc/sa.key" } } }],

    ...["pki", "/", "/a/../b", "/a//b", "/a\nb", "/a\0"].map((work) => [
        "paths.work",
        /absolute path/,
        { paths: { work } },
    ]),
    ["paths.certificates", /folder of its own/, { paths: { certificates: "/etc" } }],
    ["paths.certificates", /repeats paths.work/, { paths: { certificates: "/var/lib/cluster-bootstrap" } }],
    ["paths.log", /name a file/, { paths: { log: "/var/lib" } }],
    ["host.sysctls.swappiness", /kernel setting/, { host: { sysctls: { swappiness: "1" } } }],
    ["host.sysctls.vm.swappiness", /one line/, { host: { sysctls: { "vm.swappiness": "1\nkernel.a=1" } } }],
    ["host.kernelModules[0]", /kernel module/, { host: { kernelModules: ["-r"] } }],
    ["host.ntpServers[0]", /DNS name/, { host: { ntpServers: ["a iburst"] } }],
    ["host.adminUser", /account/, { host: { adminUser: "a;b" } }],
    ["host.hostsEntries[0].names", /is empty/, { host: { hostsEntries: [{ ip: "10.0.0.1", names: [] }] } }],
    ...["proxy:3128", 'http://a"b@c', "http://a:1/b@c", "http://a:b#c@d", "http://a%zz@b"].map((url) => [
        "proxy.url",
        /Percent-encode/,
        { proxy: { url } },
    ]),
    ["proxy.noProxy[0]", /one name/, { proxy: { url: "http://a", noProxy: ["a,b"] } }],

    // One each from the checks of the control plane, the add-ons and the nodes.
    ["apiServer.auditPolicy", /Policy/, { apiServer: { auditPolicy: "a: b" } }],
    ["extraManifests.a", /./, { extraManifests: { a: "[" } }],
    ["runtime.extraConfig", /TOML/, { runtime: { extraConfig: "[" } }],
];

const warned = [
    ["kubernetesVersion", /pin/, { kubernetesVersion: undefined }],
    ["cniVersion", /is not set.*pin cniVersion to 3\.32\.4/, { cniVersion: undefined }],
    ["cniVersion", /^calico 3\.32\.1 .*3\.32\.4$/, { cniVersion: "3.32.1" }],
    ["cniVersion", /^cilium 1\.20\.0 .*1\.20\.5$/, { cni: "cilium", cniVersion: "1.20.0" }],
    ["ignoreX509CnCheck", /Common Name/, { ignoreX509CnCheck: true }],
    ["containerImages.pod_checkpointer", /static pods/, { containerImages: { pod_checkpointer: "a/b" } }],
    ["containerImages.flexvol_driver_image", /FlexVolume/, { containerImages: { flexvol_driver_image: "a/b" } }],
    ["containerImages.cilium", /does not run/, { containerImages: { cilium: "a/b" } }],
    ["containerImages.kube_proxy", /1\.35\.1.*1\.36\.2/, { containerImages: { kube_proxy: "a/b:v1.35.1" } }],
    ["containerArch", /no effect/, { containerArch: "arm64" }],
    ["networkEncapsulation", /Calico's/, { networkEncapsulation: "ipip" }, cilium],
    ["networkIpAutodetectionMethod", /Calico's/, { networkIpAutodetectionMethod: "interface=eth0" }, cilium],
    ["enableReporting", /Calico's/, { enableReporting: true }, cilium],
    ["failsafeInboundHostPorts", /Calico's/, { failsafeInboundHostPorts: [] }, cilium],
    ["encryptPodTraffic", /"none"/, { encryptPodTraffic: true }, noCni],
    ["cniVersion", /"none"/, { cniVersion: "1.2.3" }, noCni],
    ["kubeProxy.enabled", /your own/, { kubeProxy: { enabled: false } }, noCni],
    ["kubeProxy.mode", /enabled is false/, { kubeProxy: { enabled: false, mode: "nftables" } }, cilium],
    ["metadataExemptNamespaces", /is empty/, { metadataExemptNamespaces: ["a"] }],
    ["blockedMetadataCidrs[0]", /inside the cluster/, { blockedMetadataCidrs: ["10.2.0.0/24"] }],
    ["nodeCidrMaskSizeIpv6", /no IPv6/, { nodeCidrMaskSizeIpv6: 120 }],
    ["nodeCidrs", /nodes.worker-1.address and 1 more/, { nodeCidrs: ["10.0.1.0/28"] }],
    ["proxy.noProxy", /proxy.url/, { proxy: { url: "", noProxy: ["a"] } }],
    ["bootstrapTokens", /enableTlsBootstrap/, { enableTlsBootstrap: false, bootstrapTokens: [token] }, pinned],
    [
        "nodes.a.b.tokenGeneration",
        /enableTlsBootstrap/,
        { ...node("a.b", { tokenGeneration: 2 }), pools: {}, enableTlsBootstrap: false },
    ],
    ["nodes.a.roles", /only labels/, node("a", { roles: ["control-plane"] })],
    ["nodes", /4 etcd members/, node("cp-4", { role: "controller", address: "10.0.1.14" })],
    ["etcdServers", /2 etcd members/, { etcdServers: ["a", "b"] }, pinned],
    ["etcd.backup", /external/, external(backup({}).etcd)],
    ["etcd.endpoints", /stacked/, external({ mode: "stacked" })],
    ["etcd.endpoints", /anyone on the network/, external({ endpoints: ["http://a:2379"] })],
    ["pki.earlyRenewalHours", /only 760 hours old/, { pki: { earlyRenewalHours: 8000 } }],
    [
        "pki.rotation.frontProxyCa",
        /enableAggregation/,
        { pki: { rotation: { frontProxyCa: { generation: 2, phase: "trust" } } } },
    ],
    ["apiServers[0]", /loopback/, { apiServers: ["localhost"] }],
    ["apiServer.localProxyPort", /NodePorts/, { apiServer: { localProxyPort: 30443 } }],
    ["externalApiserverPort", /listens on 6443/, { apiServers: ["10.0.1.11"], externalApiserverPort: 443 }],
    ["apiServer.oidc.usernamePrefix", /any name/, oidc({ usernamePrefix: "" })],
    ["host.ntpServers", /no nodes or pools/, { host: { ntpServers: ["a"] } }, pinned],
    ["install.repository", /"apt"/, { install: { repository: { url: "https://a/b" } } }],
];

const accepted = [
    { etcd: { founders: [] } },
    { serviceCidr: "10.3.0.0/29", dns: { serviceIp: "10.3.0.2" } },
    { apiServersExternal: ["example.com", "*.example.com"] },
    { paths: { work: `/srv/it's 100% $HOME/` } },
    { kubernetesVersion: "v1.36.2", etcd: { version: "3.6.8-1" } },
    {
        containerImages: {
            coredns: "coredns/coredns:coredns-",
            pause: `localhost:5000/pause@sha256:${"a".repeat(64)}`,
        },
    },
    { ignoreX509CnCheck: false, bootstrapTokens: [], containerArch: "amd64" },
    node("constructor", {}),
    external({ credentials: files }),
];

for (const [kind, rows] of Object.entries({ errors: refused, warnings: warned })) {
    describe(kind, () => {
        for (const [path, message, change, base = standard] of rows) {
            it(`${path} ${message}`, () => {
                const result = checkArguments({ ...base, ...change });
                if (kind === "warnings") assert.deepEqual(result.errors, []);
                assert.equal(result.settings === undefined, kind === "errors");
                assert.deepEqual(
                    result[kind].map((problem) => problem.path),
                    [path],
                    JSON.stringify(result[kind]),
                );
                assert.match(result[kind][0].message, message);
            });
        }
    });
}

it("accepts unusual but sound arguments without a word", () => {
    for (const change of accepted) {
        const { errors, warnings } = checkArguments({ ...standard, ...change });
        assert.deepEqual([...errors, ...warnings], [], JSON.stringify(change));
    }
});
