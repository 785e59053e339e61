import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { parse } from "yaml";
import { addonManifests } from "../../../core/addons";
import { identityOf } from "../../../core/addons/identity";
import { cniImages } from "../../../core/releases/addons";
import { managedByLabel, toYamlStream } from "../../../core/manifest";
import { checkArguments } from "../../../core/validate";
import { addonsOf } from "../../support/addons";
import { cilium, dualStack, everything, ipv6, minimal, samples, settingsOf, withWorkers } from "../../support/clusters";
import { assertGolden } from "../../support/golden";

const withCilium = { cni: "cilium", cniVersion: "1.20.0" } as const;

describe("golden files", () => {
    const blocked = { blockedMetadataCidrs: ["169.254.169.254/32"], metadataExemptNamespaces: ["kube-system"] };
    // The variants leave out the files that no argument changes.
    const fixed = /\/(crds|rbac|admins|kubelet-client|controllers)\.yaml$/;
    const calico = { cniVersion: "3.32.4" };
    const cases = {
        // Each definition is one long line, which no one could review here.
        standard: addonsOf(calico).manifests.filter(({ path }) => !path.endsWith("/crds.yaml")),
        everything: addonsOf(calico, everything).manifests.filter(({ path }) => !fixed.test(path)),
        ipv6: addonsOf(calico, ipv6).manifests.filter(({ path }) => !fixed.test(path)),
        "dual-stack": addonsOf(calico, dualStack).manifests.filter(({ path }) => /config|network|service/.test(path)),
        cilium: addonsOf({ ...blocked, cniVersion: "1.20.5" }, cilium).manifests.filter(({ path }) =>
            path.includes("cilium"),
        ),
    };
    for (const [name, manifests] of Object.entries(cases)) {
        it(name, () => {
            const text = manifests.map(({ path, objects }) => `# ${path}\n${toYamlStream(objects)}`).join("---\n");
            assertGolden(`${__dirname}/golden/${name}.yaml`, text);
        });
    }
});

describe("every add-on", () => {
    for (const [name, sample] of Object.entries(samples)) {
        it(`is whole in the sample ${name}`, () => {
            const changes = { runtime: { pullPolicy: "Never" as const } };
            const settings = settingsOf(changes, sample);
            const { objects, get } = addonsOf(changes, sample);
            assert.equal(new Set(objects.map(identityOf)).size, objects.length);
            assert.doesNotMatch(JSON.stringify(objects), /BEGIN|-authority-data|undefined/);
            for (const { metadata, spec } of objects.filter((object) => object.spec?.template)) {
                const pod = spec.template.spec;
                assert.equal(metadata.namespace, "kube-system");
                assert.deepEqual({ ...metadata.labels, ...managedByLabel }, metadata.labels);
                get("ServiceAccount", pod.serviceAccountName);
                const mounted = new Set();
                for (const container of [...(pod.initContainers ?? []), ...pod.containers]) {
                    assert.equal(container.imagePullPolicy, "Never");
                    assert.ok(Object.values(settings.containerImages).includes(container.image));
                    for (const mount of container.volumeMounts ?? []) mounted.add(mount.name);
                }
                assert.deepEqual(mounted, new Set(pod.volumes?.map((volume: { name: string }) => volume.name)));
                for (const { configMap } of pod.volumes ?? []) if (configMap) get("ConfigMap", configMap.name);
            }
        });
    }

    it("is the same whatever the number of workers", () => {
        const render = (workers: number) => addonManifests(settingsOf({}, withWorkers(workers)));
        assert.deepEqual(render(300), render(1));
    });

    it("gives the administrators' binding a file of its own", () => {
        const file = addonsOf().manifests.find(({ path }) => path === "manifests/rbac/admins.yaml");
        assert.deepEqual(file?.objects.map(identityOf), [
            "ClusterRoleBinding.rbac.authorization.k8s.io/cluster-bootstrap:admins",
        ]);
    });

    it("replaces a workload's pods when, and only when, its configuration changes", () => {
        const rolled = (changes: object, base = samples.standard) => {
            const [before, after] = [addonsOf({}, base), addonsOf(changes, base)];
            const names = before.objects.filter((object) => object.spec?.template).map(({ metadata }) => metadata.name);
            return names.filter(
                (name) => JSON.stringify(before.template(name)) !== JSON.stringify(after.template(name)),
            );
        };
        assert.deepEqual(rolled({ dns: { upstreamServers: ["10.0.0.2"] } }), ["coredns"]);
        assert.deepEqual(rolled({ kubeProxy: { mode: "nftables" } }), ["kube-proxy"]);
        assert.deepEqual(rolled({ networkMtu: 9000 }), ["calico-node"]);
        assert.deepEqual(rolled({ networkMtu: 9000 }, cilium), ["cilium", "cilium-operator"]);
        assert.deepEqual(rolled({ clusterName: "other" }), []);
    });
});

describe("releases", () => {
    it("refuses a minor whose objects we do not render", () => {
        assert.equal(cniImages("calico", "3.32.4")?.calico_cni, "quay.io/calico/cni:v3.32.4");
        for (const version of ["3.31.7", "3.33.1", "3.32", "1.20.0"])
            assert.equal(cniImages("calico", version), undefined);
        const { errors } = checkArguments({ ...minimal, ...withCilium, cniVersion: "1.19.6" });
        assert.deepEqual(
            errors.map(({ path }) => path),
            ["cniVersion"],
        );
    });
});

describe("CoreDNS", () => {
    it("serves the cluster's domain and forwards the rest", () => {
        const corefile = (changes: object) => addonsOf(changes).get("ConfigMap", "coredns").data.Corefile;
        assert.match(corefile({}), /forward \. \/etc\/resolv\.conf /);
        assert.match(corefile({ clusterDomainSuffix: "k8s.test" }), /kubernetes k8s\.test in-addr/);
        const upstreamServers = ["10.0.0.2", "[fd00::2]:5353"];
        assert.match(corefile({ dns: { upstreamServers } }), /forward \. 10\.0\.0\.2 \[fd00::2\]:5353 /);
    });

    it("insists on separate nodes only where there is one for each replica", () => {
        const spread = (sample: typeof minimal) => {
            const { spec } = addonsOf({}, sample).get("Deployment", "coredns");
            return [spec.replicas, Object.keys(spec.template.spec.affinity.podAntiAffinity)[0]?.split("During")[0]];
        };
        assert.deepEqual(spread(samples.standard), [3, "required"]);
        assert.deepEqual(spread(ipv6), [2, "preferred"]);
        assert.deepEqual(spread(minimal), [2, "preferred"]);
        assert.deepEqual(spread({ ...minimal, etcdServers: ["a.example.com", "b.example.com"] }), [2, "required"]);
    });

    it("tolerates the controllers' own taints, and not the workers'", () => {
        const taints = (key: string) => [{ key, effect: "NoSchedule" as const }];
        const { tolerations } = addonsOf({
            nodes: {
                "cp-1": { role: "controller", address: "10.0.1.11", taints: taints("admin") },
                gpu: { role: "worker", taints: taints("gpu") },
            },
        }).template("coredns").spec;
        const keys = tolerations.map(({ key }: { key: string }) => key);
        assert.deepEqual([keys.includes("admin"), keys.includes("gpu")], [true, false]);
    });
});

describe("kube-proxy", () => {
    it("dials the node's own balancer, while other pods get the API's name", () => {
        const { get } = addonsOf({ apiServer: { localProxyPort: 7443 } });
        const server = (name: string) => parse(get("ConfigMap", name).data.kubeconfig).clusters[0].cluster.server;
        assert.equal(server("kube-proxy"), "https://127.0.0.1:7443");
        assert.equal(server("kubeconfig-in-cluster"), "https://api.example.com:6443");
    });

    it("mounts no folder under /usr that a distribution may lack", () => {
        const { template, env } = addonsOf({ trustedCertsDir: "/usr/share/pki" });
        assert.deepEqual(template("kube-proxy").spec.volumes[1].hostPath, { path: "/usr/share", type: "Directory" });
        assert.equal(env("kube-proxy").SSL_CERT_DIR, "/host/usr/share/pki");
    });
});

describe("etcd's metrics", () => {
    it("exist only with etcdEndpoints", () => {
        assert.equal(addonsOf().find("Service", "etcd"), undefined);
        const { get } = addonsOf({ etcdEndpoints: ["10.0.1.11"] });
        assert.equal(get("Service", "etcd").spec.clusterIP, "None");
        assert.deepEqual(get("Endpoints", "etcd").subsets, [
            { addresses: [{ ip: "10.0.1.11" }], ports: [{ name: "http-metrics", port: 2381, protocol: "TCP" }] },
        ]);
    });
});
