import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { parse } from "yaml";
import { ciliumValues } from "../../../core/addons/cilium/values";
import { firewallOpenings } from "../../../core/report/firewall";
import { maskSettings } from "../../../core/settings";
import { checkArguments, resolveSettings } from "../../../core/validate";
import { conform } from "../../../formats/conform";
import { secretPaths } from "../../../formats/program";
import { parseYaml } from "../../../formats/yaml";
import { addonsOf } from "../../support/addons";
import { dualStack, standard } from "../../support/clusters";
import { networks, refusedByKubeProxy, router, withCilium } from "../../support/networks";

function assertSaid(kind: "errors" | "warnings", cases) {
    const usual = new Set(checkArguments(standard).warnings.map(({ path }) => path));
    for (const [changes, expected] of cases) {
        const findings = checkArguments({ ...standard, ...changes });
        if (kind === "warnings") assert.deepEqual(findings.errors, []);
        const said = findings[kind]
            .filter(({ path }) => !usual.has(path))
            .map(({ path, message }) => `${path}: ${message}`);
        assert.equal(said.length, 1, `${expected}: ${said}`);
        assert.match(said[0], expected);
    }
}

const felix = (fields) => ({ calico: { felix: fields } });
const pool = (fields) => ({ calico: { ipPool: fields } });
const peers = (...addresses) => ({ calico: { bgp: { peers: addresses.map((address) => ({ ...router, address })) } } });
const cilium = (config) => ({ ...withCilium, cilium: { config } });
const stub = (domain, ...servers) => ({ dns: { stubDomains: { [domain]: servers } } });
const proxy = (extraConfig) => ({ kubeProxy: { extraConfig } });

describe("Calico", () => {
    it("peers without a tunnel, and leaves the MTU to Felix", () => {
        const { get, env } = addonsOf({}, networks.rack);
        assert.deepEqual(get("BGPConfiguration", "default").spec, {
            asNumber: 4200000000,
            nodeToNodeMeshEnabled: false,
        });
        assert.deepEqual(get("BGPPeer", "peer-192-0-2-1").spec, {
            peerIP: "192.0.2.1",
            asNumber: 64500,
            nodeSelector: 'rack == "a"',
        });
        const { ipipMode, vxlanMode, natOutgoing } = get("IPPool", "default-ipv4-ippool").spec;
        assert.deepEqual([ipipMode, vxlanMode, natOutgoing], ["Never", "Never", false]);
        assert.deepEqual(get("FelixConfiguration", "default").spec, {
            wireguardEnabled: false,
            ...networks.rack.calico.felix,
        });
        const variables = env("calico-node");
        assert.deepEqual([variables.CALICO_NETWORKING_BACKEND, variables.FELIX_VXLANMTU], ["bird", "0"]);
        assert.equal(variables.FELIX_DEFAULTENDPOINTTOHOSTACTION, undefined);
        assert.equal(JSON.parse(get("ConfigMap", "calico-config").data.cni_network_config).plugins[0].mtu, 0);
    });

    it("gives pods the whole MTU without a tunnel, and BGP a router ID without IPv4", () => {
        const { env, get } = addonsOf({ networkMtu: 1280 }, networks["IPv6 with peers"]);
        assert.deepEqual([env("calico-node").FELIX_VXLANMTUV6, env("calico-node").CALICO_ROUTER_ID], ["1280", "hash"]);
        assert.equal(get("IPPool", "default-ipv6-ippool").spec.vxlanMode, "Never");
    });

    it("refuses what upstream lacks, what another argument decides, and what cannot work", () => {
        const loop = {};
        loop.again = loop;
        assertSaid("errors", [
            [{ ...peers("192.0.2.1"), networkEncapsulation: "vxlan" }, /^calico.bgp.peers: needs BGP/],
            [{ ...dualStack, calico: { bgp: {} } }, /^calico.bgp: needs BGP/],
            [{ calico: { bgp: { mesh: false } } }, /^calico.bgp.mesh: .*no peer/],
            [{ calico: { bgp: { asNumber: 0 } } }, /asNumber: must be an AS number/],
            [peers("192.0.2.1", "192.0.2.1"), /peers\[1\].address: repeats/],
            [peers("10.2.0.1"), /lies in podCidr/],
            [peers("2001:db8::1"), /only in the families of podCidr/],
            [peers("127.0.0.1"), /give the router's/],
            [felix({ logSeverityScren: "Info" }), /did you mean logSeverityScreen/],
            [felix({ logSeverityScreen: "Warn" }), /must be one of Trace/],
            [felix({ routeRefreshInterval: 90 }), /^calico.felix.routeRefreshInterval: must be a duration/],
            [felix({ failsafeOutboundHostPorts: [{ prot: "tcp" }] }), /\[0\].prot is no field/],
            [felix({ vxlanMTU: 1400 }), /follows from networkMtu/],
            [felix({ vxlanPort: 70000 }), /must be a port/],
            [felix({ bpfLogFilters: loop }), /must be plain text/],
            [pool({ cidr: "10.9.0.0/16" }), /follows from podCidr/],
            [pool({ vxlanMode: "CrossSubnet" }), /contradicts networkEncapsulation/],
            [pool({ ipipMode: "Never" }), /contradicts networkEncapsulation/],
            [pool({ ipipMode: "crossSubnet" }), /one of Always, CrossSubnet, Never/],
            [pool({ disableBGPExport: true }), /learning each other's pods/],
            [pool({ allowedUses: ["Workload"] }), /must have Workload and Tunnel/],
            [{ networkMtu: 575 }, /or 0 to detect it/],
        ]);
        assertSaid("warnings", [
            [felix({ bpfEnabled: true }), /kubeProxy.enabled/],
            [pool({ disabled: true }), /without an address/],
            [{ ...withCilium, ...felix({ anything: 1 }) }, /^calico.felix: has no effect/],
        ]);
    });

    it("never takes the virtual IP for a node's address", () => {
        const vip = (method, more = {}) => ({
            apiServer: { virtualIp: "10.0.1.5", ...more },
            networkIpAutodetectionMethod: method,
        });
        const methodOf = (changes) => addonsOf(changes).env("calico-node").IP_AUTODETECTION_METHOD;
        const pools = { pools: { general: {} } };
        assert.deepEqual(
            [methodOf(pools), methodOf({ ...pools, ...vip() })],
            ["first-found", "kubernetes-internal-ip"],
        );
        const onEth0 = { virtualIpInterface: "eth0" };
        for (const method of ["can-reach=10.0.1.1", "cidr=10.0.1.8/29", "interface=eth1", "skip-interface=eth0"]) {
            assert.equal(methodOf(vip(method, onEth0)), method);
        }
        const unsafe = ["first-found", "can-reach=10.0.1.5", "cidr=10.0.1.0/24", "interface=eth.*", "skip-interface=a"];
        assertSaid("errors", [
            ...unsafe.map((method) => [vip(method, onEth0), /^networkIpAutodetectionMethod: lets Calico take/]),
            [vip("interface=eth1"), /set apiServer.virtualIpInterface/],
            [vip("can-reach=2001:db8::1"), /lets Calico take/],
        ]);
    });
});

it("a free-form value keeps its types through YAML, and is no secret", () => {
    const text = `calico:
  felix:
    {bpfEnabled: false, vxlanVNI: 7, iptablesMarkMask: 0xffff0000, bpfLogLevel: Off, logPrefix: null,
     routeTableRanges: [{min: 1, max: 9}], externalNodesList: [192.0.2.0/24]}
cilium: {config: {debug: true, cluster-id: 7}}`;
    const given = conform(parseYaml(text, "a.yaml")[0].value);
    const settings = resolveSettings({ ...standard, ...given });
    assert.deepEqual(settings.calico.felix, {
        bpfEnabled: false,
        vxlanVNI: 7,
        iptablesMarkMask: 0xffff0000,
        bpfLogLevel: "Off",
        routeTableRanges: [{ min: 1, max: 9 }],
        externalNodesList: ["192.0.2.0/24"],
    });
    assert.deepEqual(settings.cilium.config, { debug: "true", "cluster-id": "7" });
    assert.deepEqual(maskSettings(settings).calico, settings.calico);
    assert.deepEqual(secretPaths(given), []);
});

describe("Cilium", () => {
    it("routes natively, with the rights and the chart's values that its options need", () => {
        const description = networks["native Cilium"];
        const { get } = addonsOf({}, description);
        const { data } = get("ConfigMap", "cilium-config");
        assert.deepEqual(
            ["routing-mode", "tunnel-protocol", "auto-direct-node-routes", "mtu"].map((key) => data[key]),
            ["native", undefined, "true", "0"],
        );
        assert.equal([4, 6].map((family) => data[`ipv${family}-native-routing-cidr`]).join(), description.podCidr);
        assert.ok(get("ClusterRole", "cilium").rules.some(({ resources }) => resources.includes("leases")));
        assert.equal(get("Role", "cilium-bgp-control-plane-secrets").metadata.namespace, data["bgp-secrets-namespace"]);
        const { routingMode, extraConfig, l2announcements } = ciliumValues(resolveSettings(description));
        assert.deepEqual(
            [routingMode, extraConfig, l2announcements],
            ["native", description.cilium.config, { enabled: true }],
        );
    });

    it("refuses what another argument decides, and what cannot work", () => {
        assertSaid("errors", [
            [cilium({ "routing-mode": "native" }), /follows from networkEncapsulation/],
            [cilium({ "enable-bandwidth-manager": "yes" }), /must be one of "true", "false"/],
            [cilium({ "auto-direct-node-routes": "true" }), /cannot be used with a tunnel/],
            [cilium({ "enable-l2-announcements": "true" }), /kubeProxy.enabled/],
            [cilium({ "enable-gateway-api": "true" }), /only upstream's chart has/],
            [cilium({ "ipv4-native-routing-cidr": "fd00::/8" }), /must be an IPv4 range/],
            [cilium({ "--debug": "true" }), /without dashes/],
        ]);
        assertSaid("warnings", [
            [cilium({ "enable-bandwith-manager": "true" }), /did you mean enable-bandwidth-manager/],
            [{ cilium: { config: { debug: "true" } } }, /it is Cilium's/],
            [{ ...withCilium, networkEncapsulation: "ipip" }, /takes only "none"/],
        ]);
    });
});

it("the samples of networks draw no warning about these arguments", () => {
    for (const description of Object.values(networks)) {
        const { errors, warnings } = checkArguments(description);
        assert.deepEqual([...errors, ...warnings.filter(({ path }) => /^(calico|cilium|network|dns)/.test(path))], []);
    }
});

it("the firewall table follows peers, tunnels and ports", () => {
    const rows = (description) =>
        firewallOpenings(resolveSettings(description))
            .filter(({ purpose }) => /BGP|VXLAN|Geneve|IP-in-IP|encapsulation|upstream/.test(purpose))
            .map(({ from, to, port }) => `${from} > ${to}: ${port}`.replaceAll("all nodes", "all"));
    assert.deepEqual(rows(networks.rack), [
        "all > 192.0.2.1: TCP 179",
        "192.0.2.1 > all: TCP 179",
        "all, and pods in 10.2.0.0/16 > all, and pods in 10.2.0.0/16: any protocol",
        "all > 192.0.2.53: UDP and TCP 53",
    ]);
    assert.equal(rows({ ...standard, networkEncapsulation: "none" })[0], "all > all: TCP 179");
    const moved = { ...standard, networkEncapsulation: "vxlan", ...felix({ vxlanPort: 4790 }) };
    assert.deepEqual(rows(moved), ["all > all: UDP 4790"]);
    assert.deepEqual(rows({ ...standard, ...cilium({ "tunnel-protocol": "geneve" }) }), ["all > all: UDP 6081"]);
    assert.match(rows(networks["native Cilium"]).join("\n"), /^[^\n]*any protocol\nall > your BGP peers: TCP 179$/);
});

describe("cluster DNS", () => {
    it("insists on a node for each replica only where there is one, and keeps a lone one through a change", () => {
        const specOf = (replicas) => addonsOf({ dns: { replicas } }).get("Deployment", "coredns").spec;
        const insists = (spec) => /required/.test(JSON.stringify(spec.template.spec.affinity));
        assert.deepEqual(
            [1, 2, 9]
                .map(specOf)
                .map((spec) => [spec.replicas, insists(spec), spec.strategy.rollingUpdate.maxUnavailable]),
            [
                [1, false, 0],
                [2, true, 1],
                [9, false, 1],
            ],
        );
    });

    it("refuses a stub domain that cannot work", () => {
        assertSaid("errors", [
            [stub("cluster.local", "192.0.2.53"), /away from CoreDNS/],
            [stub("a.svc.cluster.local", "192.0.2.53"), /away from CoreDNS/],
            [stub("corp.example"), /has 0 servers/],
            [stub("corp.example", "10.3.0.10"), /ask itself/],
            [stub("corp.example", "ns.example"), /must be an IP address/],
            [stub("corp.example {", "192.0.2.53"), /the name must be a lower-case DNS name/],
        ]);
    });
});

describe("kubeProxy.extraConfig", () => {
    it("is merged over ours", () => {
        const { data } = addonsOf(proxy("\ufeffconntrack:\r\n  min: 7\r\n")).get("ConfigMap", "kube-proxy");
        assert.deepEqual(parse(data["config.yaml"]).conntrack, { maxPerCore: 32768, min: 7 });
    });

    it("is judged as kube-proxy would, and beside our arguments", () => {
        assertSaid("errors", [
            ...refusedByKubeProxy.map(([text, expected]) => [proxy(text), expected]),
            [proxy("mode: ipvs"), /has to agree with kubeProxy.mode/],
            [proxy("proxy.yaml"), /not a YAML map/],
        ]);
        assertSaid("warnings", [
            [proxy("metricBindAddress: 0.0.0.0"), /Did you mean metricsBindAddress/],
            [proxy("ipvs: {strictARP: true}"), /ipvs has no effect/],
        ]);
    });
});
