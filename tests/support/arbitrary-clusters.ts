import fc from "fast-check";
import { kubernetesMinors } from "../../core/releases/versions";
import { everything, externalEtcd, sampleSecrets } from "./clusters";

const oneOf = fc.constantFrom;
const maybe = <T>(arbitrary: fc.Arbitrary<T>) => fc.oneof(fc.constant(undefined), arbitrary);
const sometimes = <T>(value: T) => oneOf(undefined, value);

/** Words that YAML, shells, systemd or the kubelet would read as something else. */
const awkwardWord = oneOf("on", "no", "null", "012345", "1e3", "0x1f", "1_000", "plain");
const awkwardFolder = (name: string, separator = ",") =>
    maybe(oneOf(`/srv/${name}`, `/srv/it's a "${name}"`, `/srv/100%n $(HOME) ${name}`, `/srv/é${separator} #${name}`));

const step = maybe(fc.record({ generation: fc.integer({ min: 2, max: 3 }), phase: oneOf("trust", "sign", "drop") }));
const marks = fc.record({
    roles: fc.uniqueArray(awkwardWord, { maxLength: 2 }),
    labels: fc.dictionary(awkwardWord, awkwardWord, { maxKeys: 2 }),
    taints: maybe(
        fc.array(fc.record({ key: awkwardWord, value: maybe(awkwardWord), effect: oneOf("NoSchedule", "NoExecute") }), {
            maxLength: 1,
        }),
    ),
});

const ranges = {
    4: { pod: "10.64.0.0/12", service: "10.96.0.0/16", host: (index: number) => `10.0.1.${index}` },
    6: { pod: "fd00:2::/56", service: "fd00:3::/112", host: (index: number) => `fd00:1::${index}` },
};

/** The choices that other arguments have to fit. */
const layouts = fc.record({
    families: oneOf<(4 | 6)[]>([4], [6], [4, 6], [6, 4]),
    controllers: oneOf(0, 1, 1, 2, 3),
    addressedByName: fc.boolean(),
    etcd: oneOf("stacked", "stacked", "named", "external"),
    cni: oneOf("calico", "cilium", "none"),
    tlsBootstrap: oneOf(true, true, false),
});

/** Valid descriptions. Their secrets are `sampleSecrets`. */
export const arbitraryCluster = layouts.chain(({ families, controllers, addressedByName, etcd, cni, tlsBootstrap }) => {
    const each = (pick: (family: (typeof ranges)[4]) => string) =>
        families.map((family) => pick(ranges[family])).join(",");
    const address = (index: number) => (addressedByName ? `m${index}.example.com` : each(({ host }) => host(index)));
    const node = (role: string, at: fc.Arbitrary<string | undefined>) =>
        fc.tuple(marks, at).map(([more, address]) => ({ role, address, ...more }));
    const members = Array.from({ length: controllers || 3 }, (_, index) => index + 1);
    const nodes = Object.fromEntries([
        ...members.slice(0, controllers).map((index) => [`cp-${index}`, node("controller", oneOf(address(index)))]),
        ["on", maybe(node("worker", sometimes(address(21))))],
        ["w.example.com", maybe(node("worker", sometimes(address(22))))],
    ]);
    const store =
        etcd === "external"
            ? {
                  endpoints: oneOf(externalEtcd.etcd?.endpoints),
                  credentials: oneOf(
                      undefined,
                      { caFile: "/etc/etcd/ca.crt" },
                      { caFile: "/etc/etcd/ca.crt", certFile: "/etc/etcd/a.crt", keyFile: "/etc/etcd/a.key" },
                  ),
              }
            : {
                  version: maybe(oneOf("3.4.37", "3.5.24", "3.6.8", "3.7.0")),
                  founders: controllers > 0 ? sometimes(["cp-1"]) : oneOf(undefined),
                  clientPort: sometimes(12379),
                  backup: sometimes(everything.etcd?.backup),
              };
    return fc.record({
        clusterName: awkwardWord,
        apiServers: fc.shuffledSubarray(["api.example.com", "192.0.2.1", "2001:db8::1"], { minLength: 1 }),
        apiServersExternal: sometimes(["k8s.example.org", "*.example.org"]),
        etcdServers: oneOf(
            etcd === "named" || (etcd === "stacked" && controllers === 0)
                ? members.map((index) => `e${index}.example.com`)
                : [],
        ),
        etcdEndpoints: sometimes([ranges[4].host(1)]),
        podCidr: oneOf(each(({ pod }) => pod)),
        serviceCidr: oneOf(each(({ service }) => service)),
        clusterDomainSuffix: sometimes("k8s.internal"),
        kubernetesVersion: oneOf(...kubernetesMinors.map((minor) => `${minor}.1`)),
        cni: oneOf(cni),
        encryptPodTraffic: fc.boolean(),
        blockedMetadataCidrs: sometimes(["192.0.2.254/32", "2001:db8::254/128"]),
        cloudProvider: sometimes("external"),
        enableAggregation: fc.boolean(),
        externalApiserverPort: sometimes(443),
        disableSelfHostedKubelet: fc.boolean(),
        enableTlsBootstrap: oneOf(tlsBootstrap),
        bootstrapTokens: sometimes(everything.bootstrapTokens),
        imageRegistry: sometimes("registry.example.com:5000/mirror"),
        trustedCertsDir: awkwardFolder("cas"),
        nodes: fc.record(nodes),
        pools: tlsBootstrap ? maybe(fc.record({ "012345": marks })) : oneOf(undefined),
        pki: fc.record({
            rotation: fc.record({ clusterCa: step, etcdCa: step, frontProxyCa: step, encryptionKey: step }),
        }),
        etcd: fc.record({ ...store, localProxyPort: sometimes(7379) } as Record<string, fc.Arbitrary<unknown>>),
        apiServer: fc.record({
            bindPort: sometimes(8443),
            localProxyPort: sometimes(7443),
            oidc: maybe(fc.record({ issuerUrl: oneOf("https://login.example.com"), clientId: awkwardWord })),
        }),
        proxy: fc.record({
            url: sometimes(`http://user:${sampleSecrets.proxyPassword}$(A)%20'@proxy.example.com:3128`),
        }),
        kubeProxy: fc.record({
            enabled: cni === "calico" ? oneOf(true) : fc.boolean(),
            mode: oneOf("iptables", "nftables"),
        }),
        runtime: fc.record({
            cri: oneOf("containerd", "crio"),
            registryMirrors: sometimes({ "docker.io": ["https://mirror.example.com"] }),
        }),
        kubelet: fc.record({ servingCertificates: fc.boolean() }),
        install: fc.record({ runtime: oneOf("binaries", "apt", "dnf", "image") }),
        paths: fc.record({
            certificates: awkwardFolder("pki"),
            work: awkwardFolder("work", ":"),
            binaries: awkwardFolder("bin"),
        }),
        kubeadm: fc.record({ enabled: fc.boolean() }),
    });
});
