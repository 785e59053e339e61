import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { Resolver } from "node:dns/promises";
import { once } from "node:events";
import fs from "node:fs";
import { after, before, describe, it } from "node:test";
import { parse } from "yaml";
import { parseObjects } from "../../../core/addons/parse";
import { servedKinds } from "../../../core/addons/served";
import { type KubernetesObject, toYamlStream } from "../../../core/manifest";
import type { Settings } from "../../../core/settings";
import { addonsOf } from "../../support/addons";
import { cilium, dualStack, everything, ipv6, standard } from "../../support/clusters";
import {
    clusterOf,
    type ControlPlane,
    eventually,
    freePort,
    run,
    startControlPlane,
} from "../../support/control-plane";
import { calicoObject, refusedManifests, soundManifests } from "../../support/extra-manifests";
import { scratchFolder, writeFiles } from "../../support/folders";
import { kubernetesVersions, skipWithout, tool } from "../../support/tools";
import { isMap, mergeConfig } from "../../../core/data";
import { refusedByKubeProxy } from "../../support/networks";

const blocked = { blockedMetadataCidrs: ["169.254.169.254/32"], metadataExemptNamespaces: ["kube-system"] };
const withCilium = { cni: "cilium", cniVersion: "1.20.0", encryptPodTraffic: true } as const;

const storedObjects = [
    ["felixconfigurations", "FelixConfiguration", "{later: {a: [1]}, routeTableRanges: [{min: 1, max: 9, later: x}]}"],
    ["bgppeers", "BGPPeer", "{asNumber: '1.10', keepaliveTime: 1m30.5s}"],
    ["bgpconfigurations", "BGPConfiguration", "{asNumber: 4200000000, nodeMeshMaxRestartTime: 500µs}"],
    ["ipamblocks", "IPAMBlock", "{allocations: [0, null], attributes: [{handle_id: a, secondary: {node: a}}]}"],
    ["globalnetworkpolicies", "GlobalNetworkPolicy", "{ingress: [{action: allow, source: {ports: [1, a], later: 1}}]}"],
    ["ippools", "IPPool", "{cidr: 10.9.0.0/16}\nstatus: {conditions: [{type: Allocatable}]}"],
    ["globalnetworksets", "GlobalNetworkSet", "{nets: 10.0.0.0/8}"],
].map(([path, kind, spec]) => ({ path: path!, text: calicoObject(kind!, spec!, "stored") }));

describe(
    "the add-ons on a real API server",
    { skip: skipWithout("etcd", "kube-apiserver", "kubectl", "coredns") },
    () => {
        let plane: ControlPlane;
        let settings: Settings;
        const apply = (objects: KubernetesObject[], ...flags: string[]) =>
            plane.kubectl(["apply", "--server-side", "--validate=strict", "--warnings-as-errors", ...flags, "-f-"], {
                input: toYamlStream(objects),
            });
        const calico = (path: string, body?: object) => plane.api(`/apis/crd.projectcalico.org/v1/${path}`, body);
        const objectOf = (text: string) => parseObjects(text).objects[0]!;
        /** By collection, what was stored under definitions without types. */
        const stored = new Map();

        before(async () => {
            const { podCidr, serviceCidr } = dualStack;
            const nodes = { "cp-1": { role: "controller" as const, address: "192.0.2.11,2001:db8::11" } };
            const cluster = await clusterOf({ podCidr, serviceCidr, nodes });
            settings = cluster.settings;
            plane = await startControlPlane(cluster.assets, ["etcd", "kube-apiserver"]);
            await eventually("kube-system", () => plane.api("/api/v1/namespaces/kube-system"));
            await apply(
                parseObjects(fs.readFileSync(`${__dirname}/../fixtures/untyped-calico-crds.yaml`, "utf8")).objects,
            );
            await plane.kubectl(["wait", "--for=condition=Established", "crd", "--all"]);
            for (const { path, text } of storedObjects) stored.set(path, await calico(path, objectOf(text)));

            const all = [...addonsOf().objects, ...addonsOf({}, cilium).objects];
            await apply(all.filter(({ kind }) => kind === "CustomResourceDefinition" || kind === "Namespace"));
            await plane.kubectl(["wait", "--for=condition=Established", "crd", "--all"]);
            const mistyped = objectOf(calicoObject("Tier", "{order: first}"));
            await eventually("the types", () => calico("tiers?dryRun=All", mistyped).then(() => false, Boolean));
        });
        after(() => plane?.stop());

        const variants = {
            Calico: addonsOf(),
            "Calico with everything": addonsOf({ serviceCidr: undefined }, everything),
            "Calico on IPv6": addonsOf(blocked, ipv6),
            "Calico on both families": addonsOf({}, dualStack),
            "Cilium in place of kube-proxy": addonsOf({}, cilium),
            "Cilium on IPv6": addonsOf(withCilium, ipv6),
            "Cilium on both families": addonsOf(withCilium, dualStack),
        };
        for (const [name, { objects }] of Object.entries(variants)) {
            it(`accepts ${name} under strict validation, with no warning`, async () => {
                // Endpoints draw a warning of their own, and are tested below.
                const sent = objects.filter(({ kind }) => kind !== "Endpoints");
                assert.equal((await apply(sent, "--dry-run=server")).trim().split("\n").length, sent.length);
            });
        }

        it("would refuse a misspelled field", async () => {
            const { get } = addonsOf();
            const daemonSet = get("DaemonSet", "calico-node");
            daemonSet.spec.template.spec.hostNetwrok = true;
            await assert.rejects(apply([daemonSet], "--dry-run=server"), /hostNetwrok/);
            // As controllers apply.
            await assert.rejects(apply([daemonSet], "--dry-run=server", "--validate=false"), /hostNetwrok/);
        });

        it("accepts etcd's Endpoints", async () => {
            const input = toYamlStream([
                addonsOf({ etcdEndpoints: ["10.0.1.11", "fd00:1::11"] }).get("Endpoints", "etcd"),
            ]);
            assert.match(
                await plane.kubectl(["apply", "--server-side", "--validate=strict", "-f-"], { input }),
                /etcd/,
            );
        });

        it("gives Calico's objects the defaults that it relies on, and keeps their other fields", async () => {
            const { objects } = addonsOf({ ...blocked, failsafeInboundHostPorts: [] });
            await apply(objects.filter(({ apiVersion }) => apiVersion.startsWith("crd.projectcalico.org/")));
            const pool = await calico("ippools/default-ipv4-ippool");
            assert.deepEqual([pool.spec.assignmentMode, pool.spec.ipipMode], ["Automatic", "Always"]);
            const felix = await calico("felixconfigurations/default");
            assert.deepEqual([felix.spec.nftablesMode, felix.spec.failsafeInboundHostPorts], ["Auto", []]);
            assert.equal((await calico("tiers/metadata")).spec.defaultAction, "Pass");

            const made = async (path: string, kind: string, spec: object) =>
                (await calico(path, { apiVersion: "crd.projectcalico.org/v1", kind, metadata: { name: "own" }, spec }))
                    .spec;
            assert.deepEqual(await made("tiers", "Tier", { order: 5 }), { order: 5, defaultAction: "Deny" });
            assert.deepEqual(await made("namespaces/default/networkpolicies", "NetworkPolicy", {}), {
                tier: "default",
            });
            const controllers = { loadBalancer: {}, node: { syncLabels: "Enabled" } };
            assert.deepEqual(
                await made("kubecontrollersconfigurations", "KubeControllersConfiguration", { controllers }),
                {
                    healthChecks: "Enabled",
                    controllers: { ...controllers, loadBalancer: { assignIPs: "AllServices" } },
                },
            );
            await assert.rejects(made("ippools", "IPPool", { cidr: "nonsense" }), /must be of type cidr/);
            await assert.rejects(
                apply([addonsOf({ podCidr: "10.4.0.0/16" }).get("IPPool", "default-ipv4-ippool")]),
                /is fixed/,
            );
        });

        it("keeps whole what was stored under definitions without types, and lets it be changed", async () => {
            const headers = { "content-type": "application/merge-patch+json" };
            const patch = (path: string, body: object) =>
                plane.api(`/apis/crd.projectcalico.org/v1/${path}/stored`, body, { method: "PATCH", headers });
            assert.equal(stored.size, storedObjects.length);
            for (const [path, before] of stored) {
                assert.deepEqual(await calico(`${path}/stored`), before);
                const { spec, status } = await patch(path, { metadata: { labels: { written: "again" } } });
                assert.deepEqual([spec, status], [before.spec, before.status]);
            }
            await apply([objectOf(calicoObject("FelixConfiguration", "{bpfEnabled: false}", "stored"))]);
            assert.deepEqual((await calico("felixconfigurations/stored")).spec, {
                ...stored.get("felixconfigurations").spec,
                bpfEnabled: false,
            });
            // A value that was stored with the wrong type stands in the way of an apply, but a patch mends it.
            const set = objectOf(calicoObject("GlobalNetworkSet", "{}", "stored"));
            await assert.rejects(apply([set]), /\.spec\.nets/);
            const mended = { nets: ["10.0.0.0/8"] };
            assert.deepEqual((await patch("globalnetworksets", { spec: mended })).spec, mended);
        });

        it("keeps a field of Calico's that we do not know", async () => {
            await apply([objectOf(calicoObject("GlobalNetworkPolicy", "{egress: [{source: {later: [1]}}]}", "later"))]);
            assert.deepEqual((await calico("globalnetworkpolicies/later")).spec.egress, [{ source: { later: [1] } }]);
        });

        it("refuses each extra manifest that we refuse", async () => {
            // As controllers apply.
            const flags = ["apply", "--server-side", "--validate=false", "--dry-run=server", "-f-"];
            for (const [input] of refusedManifests) {
                const cause = /no matches for kind|is invalid|failed to create typed patch/;
                await assert.rejects(plane.kubectl(flags, { input }), cause, input);
            }
        });

        it("takes each extra manifest that we pass without a word", async () => {
            const { manifests } = addonsOf({ extraManifests: { own: soundManifests.join("---\n") } });
            const { objects } = manifests.find(({ path }) => path.includes("/extra/"))!;
            assert.equal((await apply(objects, "--dry-run=server")).trim().split("\n").length, soundManifests.length);
        });

        it("serves the very kinds that we expect of it", async () => {
            const table = await plane.kubectl(["api-resources", "--verbs=patch", "--no-headers"]);
            const served = table
                .trim()
                .split("\n")
                .map((line) => line.split(/\s+/).slice(-3));
            const expected = servedKinds(settings, addonsOf().objects).filter(({ awaits }) => !awaits);
            assert.deepEqual(
                served.map(([apiVersion, , kind]) => `${kind} ${apiVersion}`).sort(),
                expected.map(({ kind, group, versions }) => `${kind} ${group}${group && "/"}${versions[0]}`).sort(),
            );
        });

        it("reads an extra manifest as we do", async () => {
            const input = `apiVersion: crd.projectcalico.org/v1\nkind: NetworkSet\nmetadata: {name: own}
spec: {a: 0644, b: yes, c: Off, d: 1_000, e: 12:30, f: e2, g: 2026-01-02, h: 0x1F, i: 1e3, j: ~, k: "y", l: 0o17,
  m: &m {a: 1, on: 2}, o: {a: 0, <<: *m}, p: {<<: [{a: 3}, *m], b: 4}}`;
            const theirs = await plane.kubectl(["create", "--dry-run=client", "-ojson", "-f-"], { input });
            assert.deepEqual(parseObjects(input).objects[0]?.spec, JSON.parse(theirs).spec);
        });

        it("lets the real CoreDNS, with its own rights, answer for Services and stub domains, and forward the rest", async (t) => {
            const [port, health, ready, metrics, upstream, stub] = await Promise.all([1, 2, 3, 4, 5, 6].map(freePort));
            // Two of the stub domains hold names of the cluster.
            const stubDomains = Object.fromEntries(
                ["corp.example", "test", "10.in-addr.arpa"].map((domain) => [domain, ["192.0.2.54"]]),
            );
            const dns = { upstreamServers: ["192.0.2.53:5353"], stubDomains };
            const { manifests, get } = addonsOf({ dns, clusterDomainSuffix: "k8s.test" }, dualStack);
            await apply(manifests.filter(({ path }) => path.includes("/coredns/")).flatMap(({ objects }) => objects));
            const token = (await plane.kubectl(["create", "token", "coredns", "-nkube-system"])).trim();
            const config = parse(fs.readFileSync(plane.kubeconfig(), "utf8"));
            config.users[0].user = { token };

            // Only addresses, and where the credentials are, differ from a pod's. Two more blocks play the resolvers.
            const folder = scratchFolder();
            const corefile = get("ConfigMap", "coredns")
                .data.Corefile.replaceAll(":53 {", `:${port} {\nbind 127.0.0.1`)
                .replace(":8080", `127.0.0.1:${health}`)
                .replace(":8181", `127.0.0.1:${ready}`)
                .replaceAll("192.0.2.54", `127.0.0.1:${stub}`)
                .replaceAll(":9153", `127.0.0.1:${metrics}`)
                .replace(dns.upstreamServers[0], `127.0.0.1:${upstream}`)
                .replaceAll("pods insecure", `$&\nkubeconfig ${folder}/kubeconfig ${config["current-context"]}`);
            const outside = `.:${upstream} {\nbind 127.0.0.1\nhosts /dev/null {\n192.0.2.80 outside.example\n}\n}\n`;
            const company = `.:${stub} {\nbind 127.0.0.1\nhosts /dev/null {\n10.9.0.1 wiki.corp.example\n10.9.0.2 wiki.test\n}\n}\n`;
            writeFiles(folder, { Corefile: corefile + outside + company, kubeconfig: JSON.stringify(config) });
            const child = spawn(tool("coredns"), ["-conf", `${folder}/Corefile`], { stdio: "ignore" });
            const exited = once(child, "exit");
            t.after(() => (child.kill("SIGKILL"), exited));

            await eventually(
                "CoreDNS to be ready",
                async () => (await fetch(`http://127.0.0.1:${ready}/ready`)).ok,
                60,
            );
            assert.ok((await fetch(`http://127.0.0.1:${health}/health`)).ok);
            const resolver = new Resolver();
            resolver.setServers([`127.0.0.1:${port}`]);
            const first = await eventually(
                "an answer",
                () => resolver.resolve4("kube-dns.kube-system.svc.k8s.test"),
                30,
            );
            assert.deepEqual(first, ["10.3.0.10"]);
            assert.match((await resolver.resolve6("kube-dns.kube-system.svc.k8s.test"))[0]!, /^fd00:3::/);
            assert.deepEqual(await resolver.resolve4("outside.example"), ["192.0.2.80"]);
            assert.deepEqual(await resolver.resolve4("wiki.corp.example"), ["10.9.0.1"]);
            assert.deepEqual(await resolver.resolve4("wiki.test"), ["10.9.0.2"]);
            assert.deepEqual(await resolver.resolvePtr("1.0.9.10.in-addr.arpa"), ["wiki.corp.example"]);
            assert.deepEqual(await resolver.resolvePtr("10.0.3.10.in-addr.arpa"), [
                "kube-dns.kube-system.svc.k8s.test",
            ]);
        });
    },
);

describe(
    "the real kube-proxy",
    { skip: skipWithout(...kubernetesVersions.map((version) => `kube-proxy@${version}`)) },
    () => {
        const extraConfig = `{metricsBindAddress: "0.0.0.0:10249", nodePortAddresses: [primary], oomScoreAdj: -998,
            conntrack: {tcpBeLiberal: true}, iptables: {masqueradeAll: true, minSyncPeriod: 5s}}`;

        it("refuses what we refuse", async () => {
            const ours = parse(addonsOf().get("ConfigMap", "kube-proxy").data["config.yaml"]);
            for (const [text] of refusedByKubeProxy) {
                const folder = scratchFolder();
                writeFiles(folder, { in: JSON.stringify(mergeConfig(ours, parse(text))) });
                const flags = [`--config=${folder}/in`, `--write-config-to=${folder}/out`];
                await assert.rejects(run(tool("kube-proxy"), flags), /failed (validate|complete)/, text);
            }
        });

        for (const version of kubernetesVersions) {
            it(`${version} reads every setting of its configuration`, async () => {
                for (const [sample, kubeProxy] of [
                    [standard, { mode: "iptables", conntrackMaxPerCore: 0 }],
                    [dualStack, { mode: "nftables", conntrackMaxPerCore: 1000 }],
                    [ipv6, { mode: "nftables", conntrackMaxPerCore: 32768 }],
                    [standard, { extraConfig }],
                ] as const) {
                    const folder = scratchFolder();
                    const text = addonsOf({ kubeProxy }, sample).get("ConfigMap", "kube-proxy").data["config.yaml"];
                    writeFiles(folder, { in: text });
                    // With this flag it validates, writes what it understood and exits, without touching the kernel.
                    await run(tool("kube-proxy", version), [
                        `--config=${folder}/in`,
                        `--write-config-to=${folder}/out`,
                    ]);
                    const understood = parse(fs.readFileSync(`${folder}/out`, "utf8"));
                    for (const [key, value] of Object.entries(parse(text))) {
                        const nested = isMap(value) ? { ...understood[key], ...value } : value;
                        assert.deepEqual(understood[key], nested, key);
                    }
                }
            });
        }
    },
);
