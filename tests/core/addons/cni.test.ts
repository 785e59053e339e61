import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { gzipSync } from "node:zlib";
import { compactCrds } from "../../../core/addons/calico/crds";
import { cniFault } from "../../../core/releases/addons";
import { toYamlStream } from "../../../core/manifest";
import { addonsOf } from "../../support/addons";
import { cilium, dualStack, ipv6, minimal, standard } from "../../support/clusters";

const blockedMetadataCidrs = ["169.254.169.254/32", "fd00:ec2::254/128"];

describe("Calico", () => {
    for (const [name, sample, changes, mtu] of [
        ["IPIP", standard, {}, 1480],
        ["VXLAN", standard, { networkEncapsulation: "vxlan" }, 1450],
        ["WireGuard, which does not add to the tunnel", standard, { encryptPodTraffic: true, networkMtu: 1450 }, 1390],
        ["VXLAN over IPv6", ipv6, {}, 1430],
        ["WireGuard on both families", dualStack, { encryptPodTraffic: true }, 1420],
    ] as const) {
        it(`takes the overhead of ${name} off the MTU`, () => {
            const { get, env } = addonsOf(changes, sample);
            assert.equal(JSON.parse(get("ConfigMap", "calico-config").data.cni_network_config).plugins[0].mtu, mtu);
            const mtus = Object.entries(env("calico-node")).filter(([key]) => key.includes("MTU"));
            assert.deepEqual(new Set(mtus.map(([, value]) => value)), new Set([String(mtu)]));
        });
    }

    it("runs and probes BGP only for IPIP", () => {
        const seen = (networkEncapsulation: "ipip" | "vxlan") => {
            const { get, env, template } = addonsOf({ networkEncapsulation });
            const { ipipMode, vxlanMode } = get("IPPool", "default-ipv4-ippool").spec;
            const probe = template("calico-node").spec.containers[0].readinessProbe.exec.command;
            return [ipipMode, vxlanMode, env("calico-node").CALICO_NETWORKING_BACKEND, probe.includes("-bird-ready")];
        };
        assert.deepEqual(seen("ipip"), ["Always", "Never", "bird", true]);
        assert.deepEqual(seen("vxlan"), ["Never", "Always", "vxlan", false]);
    });

    it("leaves it to the pools which tunnels Felix opens", () => {
        for (const networkEncapsulation of ["ipip", "vxlan"] as const) {
            const { env, get } = addonsOf({ networkEncapsulation });
            const names = [
                ...Object.keys(env("calico-node")),
                ...Object.keys(get("FelixConfiguration", "default").spec),
            ];
            assert.doesNotMatch(names.join(), /(ipinip|ipip|vxlan)enabled/i);
        }
    });

    it("configures the version of CNI that its release does", () => {
        const configured = (cniVersion: string) =>
            JSON.parse(addonsOf({ cniVersion }).get("ConfigMap", "calico-config").data.cni_network_config).cniVersion;
        assert.deepEqual(["3.32.1", "3.32.2", "3.32.10"].map(configured), ["0.3.1", "1.0.0", "1.0.0"]);
    });

    it("has definitions that prune at no level, and that are written as they are", () => {
        const written = addonsOf().objects.filter(({ kind }) => kind === "CustomResourceDefinition");
        assert.deepEqual(written, compactCrds());
        let levels = 0;
        JSON.stringify(written, (_, schema) => {
            if (schema?.type === "object" && !schema.additionalProperties) {
                assert.equal(schema["x-kubernetes-preserve-unknown-fields"], true);
                levels++;
            }
            return schema;
        });
        assert.ok(levels > 200, `${levels}`);
    });

    it("has a pool, addresses and WireGuard for each family", () => {
        const changes = { encryptPodTraffic: true, nodeCidrMaskSizeIpv4: 26 };
        const seen = (sample: typeof standard) => {
            const { objects, get } = addonsOf(sample === ipv6 ? { encryptPodTraffic: true } : changes, sample);
            const { ipam } = JSON.parse(get("ConfigMap", "calico-config").data.cni_network_config).plugins[0];
            return [
                objects.filter(({ kind }) => kind === "IPPool").map(({ spec }) => `${spec.cidr} ${spec.blockSize}`),
                [ipam.assign_ipv4, ipam.assign_ipv6],
                get("FelixConfiguration", "default").spec,
            ];
        };
        assert.deepEqual(seen(standard), [["10.2.0.0/16 26"], ["true", "false"], { wireguardEnabled: true }]);
        assert.deepEqual(seen(ipv6), [["fd00:2::/56 122"], ["false", "true"], { wireguardEnabledV6: true }]);
        assert.deepEqual(seen(dualStack), [
            ["10.2.0.0/16 26", "fd00:2::/56 122"],
            ["true", "true"],
            { wireguardEnabled: true, wireguardEnabledV6: true },
        ]);
    });

    it("follows the kubelet's address when every node has one", () => {
        const method = (changes: object, sample = standard) => {
            const env = addonsOf(changes, sample).env("calico-node");
            return [env.IP_AUTODETECTION_METHOD, env.IP6_AUTODETECTION_METHOD];
        };
        assert.deepEqual(method({ pools: {} }), ["kubernetes-internal-ip", undefined]);
        assert.deepEqual(method({}, minimal), ["first-found", undefined]);
        const reach = { networkIpAutodetectionMethod: "can-reach=10.0.1.1" };
        assert.deepEqual(method(reach, dualStack), ["can-reach=10.0.1.1", "first-found"]);
    });

    it("keeps the kubelet from expanding a detection method", () => {
        const { env } = addonsOf({ networkIpAutodetectionMethod: "interface=eth0$,$(NODENAME)" });
        assert.equal(env("calico-node").IP_AUTODETECTION_METHOD, "interface=eth0$$,$$(NODENAME)");
    });

    it("tells unset failsafe ports from an empty list", () => {
        const ports = (changes: object) =>
            addonsOf(changes).get("FelixConfiguration", "default").spec.failsafeInboundHostPorts;
        assert.equal(ports({}), undefined);
        assert.deepEqual(ports({ failsafeInboundHostPorts: [] }), []);
        assert.deepEqual(ports({ failsafeInboundHostPorts: [{ protocol: "TCP", port: 22 }] }), [
            { protocol: "tcp", port: 22 },
        ]);
    });

    it("reports its usage only when asked", () => {
        assert.equal(addonsOf().env("calico-node").FELIX_USAGEREPORTINGENABLED, "false");
        assert.equal(addonsOf({ enableReporting: true }).env("calico-node").FELIX_USAGEREPORTINGENABLED, "true");
    });

    it("denies metadata in a tier that passes all else on to users' policies", () => {
        assert.equal(addonsOf().find("Tier", "metadata"), undefined);
        const { get } = addonsOf({ blockedMetadataCidrs, metadataExemptNamespaces: ["kube-system", "csi"] });
        const { tier, selector, egress } = get("GlobalNetworkPolicy", "block-metadata-access").spec;
        assert.deepEqual(get("Tier", tier).spec, { order: 100, defaultAction: "Pass" });
        assert.equal(
            selector,
            "has(projectcalico.org/namespace) && projectcalico.org/namespace not in {'kube-system', 'csi'}",
        );
        assert.deepEqual(
            egress,
            blockedMetadataCidrs.map((net) => ({ action: "Deny", destination: { nets: [net] } })),
        );
    });

    it("takes the user's CRDs in place of ours", () => {
        const own = compactCrds().map((crd) => ({ ...crd, metadata: { ...crd.metadata, labels: { from: "user" } } }));
        const { objects } = addonsOf({ calico: { crds: toYamlStream(own) } });
        assert.deepEqual(
            objects.filter(({ kind }) => kind === "CustomResourceDefinition"),
            own,
        );
    });
});

describe("Cilium", () => {
    const options = (changes: object, sample = cilium) =>
        addonsOf(changes, sample).get("ConfigMap", "cilium-config").data;

    it("gets the pod ranges and masks, never its own default pool", () => {
        const changes = { cni: "cilium", cniVersion: "1.20.0", nodeCidrMaskSizeIpv6: 68 };
        const pools = (sample: typeof cilium) =>
            Object.entries(options(changes, sample)).flatMap(([key, value]) =>
                /^(cluster-pool|enable-ipv|underlay)/.test(key) ? [value] : [],
            );
        assert.deepEqual(pools(dualStack), ["true", "true", "10.2.0.0/16", "24", "fd00:2::/56", "68"]);
        assert.deepEqual(pools(ipv6), ["false", "true", "fd00:2::/56", "68", "ipv6"]);
    });

    it("gets the machines' MTU unchanged, also with WireGuard", () => {
        const { mtu, "enable-wireguard": wireguard } = options({ networkMtu: 1450, encryptPodTraffic: true });
        assert.deepEqual([mtu, wireguard], ["1450", "true"]);
        assert.equal(options({})["enable-wireguard"], undefined);
    });

    it("replaces kube-proxy only when that is off, and never dials the API's Service", () => {
        assert.equal(options({ kubeProxy: {} })["kube-proxy-replacement"], "false");
        assert.equal(options({})["kube-proxy-replacement"], "true");
        const { find, template, env } = addonsOf({ apiServer: {} }, cilium);
        assert.equal(find("DaemonSet", "kube-proxy"), undefined);
        for (const name of ["cilium", "cilium-operator"]) {
            const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = env(name);
            assert.deepEqual([host, port], ["api.example.com", "6443"]);
        }
        assert.equal(template("cilium").spec.initContainers[0].env[0].value, "api.example.com");
    });

    it("denies metadata without turning default deny on", () => {
        const { get } = addonsOf({ blockedMetadataCidrs, metadataExemptNamespaces: ["csi"] }, cilium);
        const { spec } = get("CiliumClusterwideNetworkPolicy", "block-metadata-access");
        assert.deepEqual(spec.enableDefaultDeny, { egress: false, ingress: false });
        assert.deepEqual(spec.egressDeny, [{ toCIDR: blockedMetadataCidrs }]);
        assert.deepEqual(spec.endpointSelector.matchExpressions[1].values, ["csi"]);
    });

    it("leaves Envoy's protocol at the agent's default", () => {
        assert.equal(options({ cniVersion: "1.20.0" })["envoy-xds-mode"], undefined);
    });

    it("renders the same bytes every time, and no Secret", () => {
        const { objects } = addonsOf({}, cilium);
        assert.equal(toYamlStream(addonsOf({}, cilium).objects), toYamlStream(objects));
        assert.ok(!objects.some(({ kind }) => kind === "Secret"));
    });
});

it("gives each CNI's workloads a readiness probe, by which an update waits for them", () => {
    const workloads = [standard, cilium]
        .flatMap((sample) => addonsOf({}, sample).objects)
        .filter(({ metadata, spec }) => spec?.template && /^(calico|cilium)/.test(metadata.name));
    assert.equal(workloads.length, 4);
    for (const { metadata, spec } of workloads)
        assert.ok(spec.template.spec.containers[0].readinessProbe, metadata.name);
});

it("names a better release for those with known faults", () => {
    for (const version of ["3.32.0", "3.32.1"]) assert.match(cniFault("calico", version)!, /cniVersion to 3\.32\.4/);
    assert.match(cniFault("cilium", "1.20.0")!, /livelock.*cniVersion to 1\.20\.5/);
    assert.deepEqual(
        [cniFault("calico", "3.32.2"), cniFault("cilium", "1.20.1"), cniFault("none", "1.0.0")],
        [undefined, undefined, undefined],
    );
});

it("keeps the add-ons small in user data, plain and compressed", () => {
    for (const [sample, plainKib, packedKib] of [
        [standard, 100, 10],
        [cilium, 32, 6],
    ] as const) {
        const text = toYamlStream(addonsOf({}, sample).objects);
        assert.ok(text.length < plainKib * 1024, `${text.length}`);
        assert.ok(gzipSync(text).length < packedKib * 1024, `${gzipSync(text).length}`);
    }
});
