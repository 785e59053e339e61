import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { parse } from "yaml";
import { controlPlaneFiles, staticPods } from "../../../core/control-plane";
import { toYamlStream } from "../../../core/manifest";
import { pkiFiles } from "../../../core/pki/files";
import { issueSecrets } from "../../../core/pki/issue";
import { controllersOf } from "../../../core/topology";
import { kubernetesMinors } from "../../../core/releases/versions";
import { dualStack, ipv6, minimal, samples, settingsOf, standard } from "../../support/clusters";
import { assertGolden } from "../../support/golden";
import { podOf } from "./pods";

const api = "kube-apiserver";
const manager = "kube-controller-manager";
const scheduler = "kube-scheduler";

function filesOf(settings = settingsOf()) {
    const files = controlPlaneFiles(settings, controllersOf(settings)[0]!);
    return Object.fromEntries(Object.entries(files).map(([path, text]) => [path.split("/").at(-1), parse(text)]));
}

describe("static pods", () => {
    for (const [name, sample] of Object.entries({ ipv4: standard, ipv6, "dual-stack": dualStack })) {
        it(`match the golden file for ${name}`, () => {
            const settings = settingsOf({}, sample);
            const pods = staticPods(settings, controllersOf(settings)[0]!).map(({ pod }) => pod);
            assertGolden(`${__dirname}/golden/${name}.yaml`, toYamlStream(pods));
        });
    }

    it("read the files in the golden file", () => {
        assertGolden(`${__dirname}/golden/files.yaml`, toYamlStream([filesOf(settingsOf({}, samples.everything))]));
    });

    for (const [name, sample] of Object.entries(samples)) {
        it(`name only files that are delivered, listed and mounted, in ${name}`, async () => {
            const settings = settingsOf({ paths: { certificates: "/srv/keys" } }, sample);
            const keys = Object.keys(pkiFiles(settings, await issueSecrets(settings, new Date())));
            controllersOf(settings).forEach((controller, index) => {
                const config = controlPlaneFiles(settings, controller);
                const delivered = [...keys.map((file) => `/srv/keys/${file}`), ...Object.keys(config)];
                for (const { name } of staticPods(settings, controller)) {
                    const { args, files, container } = podOf(settings, name, index);
                    const paths = (text = "") => text.match(/\/(srv\/keys|etc\/kubernetes)\/\S+/g) ?? [];
                    const direct = paths(args.join(" "));
                    const named = new Set([...direct, ...direct.flatMap((file) => paths(config[file]))]);
                    assert.deepEqual(files.toSorted(), [...named].sort());
                    for (const file of files) {
                        assert.ok(delivered.includes(file), `${file} is not delivered`);
                        const holds = (mount: { mountPath: string }) => file.startsWith(`${mount.mountPath}/`);
                        assert.equal(container.volumeMounts.find(holds)?.readOnly, true, file);
                    }
                }
            });
        });
    }

    it("keep the signing certificate apart from what is trusted", () => {
        const pod = podOf(settingsOf(), manager);
        assert.equal(pod.flag("cluster-signing-cert-file"), "/etc/kubernetes/pki/ca.crt");
        assert.equal(pod.flag("root-ca-file"), "/etc/kubernetes/pki/ca-chain.crt");
        assert.equal(podOf(settingsOf(), api).flag("client-ca-file"), "/etc/kubernetes/pki/ca-bundle.crt");
    });

    it("verify kubelets only when they have serving certificates", () => {
        assert.equal(podOf(settingsOf(), api).flag("kubelet-certificate-authority"), undefined);
        const serving = settingsOf({ kubelet: { servingCertificates: true } });
        assert.equal(podOf(serving, api).flag("kubelet-certificate-authority"), "/etc/kubernetes/pki/ca-bundle.crt");
    });

    it("follow the switches for aggregation, tokens, ports, lifetimes and pulling", () => {
        assert.equal(podOf(settingsOf(), api).flag("requestheader-client-ca-file"), undefined);
        const settings = settingsOf({
            enableAggregation: true,
            enableTlsBootstrap: false,
            pools: {},
            certsValidityPeriodHours: 2400,
            nodeCidrMaskSizeIpv4: 26,
            apiServer: { bindPort: 443 },
            runtime: { pullPolicy: "Never" },
        });
        const pod = podOf(settings, api);
        assert.equal(pod.flag("requestheader-allowed-names"), "front-proxy-client");
        assert.equal(pod.flag("enable-bootstrap-token-auth"), "false");
        assert.equal(pod.flag("secure-port"), "443");
        assert.equal(pod.container.readinessProbe.httpGet.port, 443);
        assert.equal(pod.container.imagePullPolicy, "Never");
        assert.equal(filesOf(settings)["scheduler.conf"].clusters[0].cluster.server, "https://127.0.0.1:443");
        assert.equal(podOf(settings, manager).flag("cluster-signing-duration"), "2400h");
        assert.equal(podOf(settings, manager).flag("node-cidr-mask-size-ipv4"), "26");
    });

    it("give each minor its own cloud flag and authentication API", () => {
        const rendered = kubernetesMinors.map((minor) => {
            const settings = settingsOf({ kubernetesVersion: `${minor}.1`, cloudProvider: "external" });
            assert.equal(podOf(settings, manager).flag("cloud-provider"), "external");
            const { apiVersion } = filesOf(settings)["authentication-config.yaml"];
            return `${minor} ${podOf(settings, api).flag("cloud-provider") ?? "-"} ${apiVersion.split("/")[1]}`;
        });
        assert.deepEqual(rendered, [
            "1.32 external v1beta1",
            "1.33 - v1beta1",
            "1.34 - v1",
            "1.35 - v1",
            "1.36 - v1",
            "1.37 - v1",
        ]);
    });

    it("advertise an address of the first service range's family, and never a name", () => {
        const v6First = { podCidr: "fd00:2::/56,10.2.0.0/16", serviceCidr: "fd00:3::/112,10.3.0.0/24" };
        const nodes = { "cp-1": { role: "controller", address: "fd00:1::11,10.0.1.11" } } as const;
        assert.equal(podOf(settingsOf({ ...v6First, nodes }), api).flag("advertise-address"), "fd00:1::11");
        assert.equal(podOf(settingsOf({}, minimal), api).flag("advertise-address"), undefined);
        const named = podOf(settingsOf({ nodes: { "cp-1": { role: "controller", address: "cp.example.com" } } }), api);
        assert.equal(named.flag("advertise-address"), "$(NODE_IP)");
        assert.deepEqual(named.container.env.at(-1).valueFrom, { fieldRef: { fieldPath: "status.hostIP" } });
    });

    it("never ask the runtime to create trustedCertsDir on a read-only /usr", () => {
        for (const [trustedCertsDir, path, type] of [
            ["/usr/share/ca-certificates", "/usr/share", "Directory"],
            ["/usr/local/share/ca-certificates", "/usr/local", "Directory"],
            ["/usr/shared", "/usr", "Directory"],
            ["/etc/pki/tls/certs", "/etc/pki/tls/certs", "DirectoryOrCreate"],
        ]) {
            for (const program of [api, manager]) {
                const { spec, container, env } = podOf(settingsOf({ trustedCertsDir }), program);
                assert.deepEqual(spec.volumes.at(-1).hostPath, { path, type });
                assert.equal(container.volumeMounts.at(-1).mountPath, `/host${path}`);
                assert.equal(env.SSL_CERT_DIR, `/host${trustedCertsDir}`);
            }
        }
    });

    it("send nothing inside the cluster through the proxy", () => {
        const proxy = { url: "http://proxy.example.com:3128" };
        const direct = (changes: object) => podOf(settingsOf({ proxy, ...changes }), api).env.NO_PROXY.split(",");
        for (const entry of ["10.2.0.0/16", "10.3.0.0/24", ".svc", ".cluster.local", "10.0.1.21", "worker-2"]) {
            assert.ok(direct({}).includes(entry), entry);
        }
        const ranged = direct({ nodeCidrs: ["10.0.1.0/24"] });
        assert.ok(ranged.includes("10.0.1.0/24") && !ranged.includes("10.0.1.21"));
        for (const program of [api, manager, scheduler]) {
            assert.equal(podOf(settingsOf({ proxy }), program).env.HTTPS_PROXY, proxy.url);
            assert.equal(podOf(settingsOf(), program).env.HTTPS_PROXY, undefined);
        }
        assert.deepEqual(podOf(settingsOf({ proxy }), "etcd").env, {});
    });

    it("keep the kubelet from expanding a user's text", () => {
        const pod = podOf(
            settingsOf({
                proxy: { url: "http://user:a$(HOME)$$b@proxy.example.com:3128" },
                kubeApiserverExtraFlags: ["--external-hostname=$(HTTP_PROXY)"],
            }),
            api,
        );
        assert.equal(pod.flag("external-hostname"), "$$(HTTP_PROXY)");
        assert.equal(pod.env.HTTP_PROXY, "http://user:a$$(HOME)$$$$b@proxy.example.com:3128");
    });
});

describe("etcd's pod", () => {
    const etcd = (changes: object, controller = 0) => podOf(settingsOf(changes), "etcd", controller);

    it("takes its flags and probes from the release", () => {
        const rendered = ["3.4.16", "3.4.29", "3.5.10", "3.5.16", "3.6.8", "3.7.0"].map((version) => {
            const { flag, args, container } = etcd({ etcd: { version } });
            return [
                container.image.split(":")[1],
                args.filter((arg) => arg.startsWith("--experimental-")).length,
                flag("feature-gates") ?? "-",
                flag("logger") ?? "-",
                container.livenessProbe.httpGet?.path ?? "tcp",
                container.readinessProbe.httpGet.path,
            ].join(" ");
        });
        assert.deepEqual(rendered, [
            "v3.4.16 2 - zap tcp /health",
            "v3.4.29 2 - zap /livez /readyz",
            "3.5.10-0 2 - - tcp /health",
            "3.5.16-0 2 - - /livez /readyz",
            "3.6.8-0 0 InitialCorruptCheck=true - /livez /readyz",
            "3.7.0-0 0 InitialCorruptCheck=true - /livez /readyz",
        ]);
    });

    it("lets only founders found the cluster", () => {
        const changes = { etcd: { founders: ["cp-1"] } };
        assert.equal(etcd(changes).flag("initial-cluster"), "cp-1=https://10.0.1.11:2380");
        assert.equal(etcd(changes).flag("initial-cluster-state"), "new");
        assert.equal(etcd(changes, 2).flag("initial-cluster")?.split(",").length, 3);
        assert.equal(etcd(changes, 2).flag("initial-cluster-state"), "existing");
    });

    it("binds no name", () => {
        const { flag } = podOf(settingsOf({ etcd: { clientPort: 4001 } }, minimal), "etcd");
        assert.equal(flag("listen-client-urls"), "https://0.0.0.0:4001");
        assert.equal(flag("listen-peer-urls"), "https://0.0.0.0:2380");
        assert.equal(flag("advertise-client-urls"), "https://etcd-1.example.com:4001");
    });

    it("opens its metrics only for etcdEndpoints", () => {
        const urls = (etcdEndpoints: string[]) => etcd({ etcdEndpoints }).flag("listen-metrics-urls");
        assert.equal(urls([]), "http://127.0.0.1:2381");
        assert.equal(urls(["10.0.1.11", "10.0.1.12"]), "http://127.0.0.1:2381,http://10.0.1.11:2381");
        assert.equal(urls(["10.9.0.11"]), "http://0.0.0.0:2381");
    });
});

describe("the way to etcd", () => {
    const endpoints = ["https://etcd.example.com:2379"];

    it("leads through the local balancer if there is one", () => {
        assert.equal(
            podOf(settingsOf({ etcd: { localProxyPort: 7379 } }), api).flag("etcd-servers"),
            "https://127.0.0.1:7379",
        );
    });

    it("has no pod, and no TLS over http, with an external one", () => {
        const settings = settingsOf({ etcd: { endpoints: ["http://10.0.2.1:2379"], prefix: "/one" } });
        assert.deepEqual(
            staticPods(settings, controllersOf(settings)[0]!).map(({ name }) => name),
            [api, manager, scheduler],
        );
        assert.deepEqual(
            podOf(settings, api).args.filter((arg) => arg.startsWith("--etcd-")),
            ["--etcd-prefix=/one", "--etcd-servers=http://10.0.2.1:2379"],
        );
    });

    it("mounts the folder of the controllers' own credentials once, and does not claim to deliver them", () => {
        const credentials = {
            caFile: "/etc/etcd/ca.pem",
            certFile: "/etc/etcd/c.pem",
            keyFile: "/etc/kubernetes/pki/k.pem",
        };
        const { flag, files, container } = podOf(settingsOf({ etcd: { endpoints, credentials } }), api);
        assert.deepEqual(
            ["cafile", "certfile", "keyfile"].map((name) => flag(`etcd-${name}`)),
            Object.values(credentials),
        );
        assert.deepEqual(
            files.filter((file) => /etcd|\.pem/.test(file)),
            [],
        );
        assert.deepEqual(
            container.volumeMounts.map((mount: { mountPath: string }) => mount.mountPath),
            ["/var/log/kubernetes/audit", "/etc/kubernetes", "/etc/kubernetes/pki", "/etc/etcd", "/host/usr/share"],
        );
    });
});
