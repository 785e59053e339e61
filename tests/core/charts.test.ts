import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { parse } from "yaml";
import { chartReleases } from "../../core/addons/charts";
import { ciliumValues, cniValuesText } from "../../core/addons/cilium/values";
import { chartLabel, networkLabel, planCharts, withCharts } from "../../core/planner/charts";
import { stepOf } from "../../core/planner/steps";
import { planText } from "../../core/planner/text";
import { checkArguments, checkPartial, unknownValue } from "../../core/validate";
import { dualStack, settingsOf, standard } from "../support/clusters";
import { scratchFolder } from "../support/folders";
import { cluster, filesOf, runShell } from "./node/support";

const remote = { chart: "a", repository: "https://charts.example.com", version: "1.0.0" };
const cilium = { cni: "cilium", cniVersion: "1.20.5", networkEncapsulation: undefined };
const handedOver = { ...cilium, cniInstall: "helm" };
const upstream = { chart: "cilium", repository: "https://helm.cilium.io" };
const text = (problems) => problems.map(({ path, message }) => `${path}: ${message}`).join("\n");

describe("the checks of charts", () => {
    const one = (chart) => ({ charts: { a: chart } });
    const refused: [object, RegExp][] = [
        [one({ chart: "stable/a" }), /^charts\.a\.chart: names no source/],
        [one({ chart: "~/a" }), /^charts\.a\.chart: names no source/],
        [one({ ...remote, chart: "stable/a" }), /^charts\.a\.chart: must be the chart's name alone/],
        [one({ ...remote, chart: "--post-renderer=a" }), /^charts\.a\.chart: must be the chart's name alone/],
        [one({ chart: "oci://a.example.com/a:1.0.0" }), /^charts\.a\.chart: .* put the tag in version/],
        [one({ chart: "oci://me:hunter2@a.example.com/a" }), /^charts\.a\.chart: .* credentials in runtime/],
        [one({ ...remote, chart: "./a" }), /^charts\.a\.repository: cannot go with/],
        [one({ ...remote, version: undefined }), /^charts\.a\.version: is missing/],
        [one({ ...remote, version: "^1.0.0" }), /^charts\.a\.version: must be one exact version/],
        [one({ ...remote, values: "hunter2.yaml" }), /^charts\.a\.values: line 1 is not a YAML map/],
        [one({ ...remote, values: "a: 1\nb: [hunter2" }), /^charts\.a\.values: line \d is not valid YAML/],
        [{ charts: { ["a".repeat(54)]: remote } }, /: has a name that Helm refuses/],
        [{ cniInstall: "helm" }, /^cniInstall: cannot be helm for Calico.* migration/],
        [{ ...cilium, charts: { cilium: remote } }, /^charts\.cilium: would fight/],
        [{ ...handedOver, charts: { cilium: { ...upstream, namespace: "a" } } }, /^charts\.cilium\.namespace: must be/],
    ];
    for (const [changes, expected] of refused) {
        it(`refuse with one error: ${expected.source}`, () => {
            const { errors } = checkArguments({ ...standard, ...changes });
            assert.equal(errors.length, 1, text(errors));
            assert.match(text(errors), expected);
            assert.doesNotMatch(text(errors), /hunter2/);
        });
    }

    it("wait for Outputs", () => {
        const charts = { a: { ...remote, repository: unknownValue, values: unknownValue } };
        assert.deepEqual(checkPartial({ ...standard, charts }).errors, []);
    });

    it("warn of what does not reach a Cilium that Helm has", () => {
        const warnings = (changes) => text(checkArguments({ ...standard, ...handedOver, ...changes }).warnings);
        const charts = { cilium: { ...upstream, version: "1.21.0" } };
        assert.doesNotMatch(warnings({ charts }), /charts/);
        assert.match(
            warnings({ charts, imageRegistry: "a.example.com" }),
            /charts\.cilium\.version: is not cniVersion/,
        );
        const patched = (name) => ({
            patches: [{ target: { kind: "DaemonSet", name }, patch: "spec: {minReadySeconds: 5}" }],
        });
        assert.match(warnings(patched("cilium")), /patches\[0\]\.patch: lasts only until Helm/);
        assert.equal(warnings(patched("cilium")).match(/patches\[0\]/g).length, 1);
        assert.doesNotMatch(warnings(patched("kube-proxy")), /patches/);
    });
});

describe("a chart's release", () => {
    it("takes a URL's credentials before the registry's, and sends those of a registry only by TLS", () => {
        const sourceOf = (repository) => {
            const runtime = { registries: { "charts.example.com": { username: "robot", password: "second" } } };
            const [release] = chartReleases(settingsOf({ runtime, charts: { a: { ...remote, repository } } }));
            return [release.repository, release.login.password];
        };
        assert.deepEqual(sourceOf("https://me:a%2Fb@charts.example.com/x/"), ["https://charts.example.com/x", "a/b"]);
        assert.deepEqual(sourceOf("https://charts.example.com"), ["https://charts.example.com", "second"]);
        assert.deepEqual(sourceOf("http://charts.example.com"), ["http://charts.example.com", undefined]);
    });

    it("gets cniValues and cniVersion only if it takes Cilium over", () => {
        const charts = { cilium: { ...upstream, values: "operator: { replicas: 5 }" } };
        const [{ version, values }] = chartReleases(settingsOf({ ...handedOver, charts }));
        const ours = ciliumValues(settingsOf(handedOver));
        assert.equal(version, "1.20.5");
        assert.deepEqual(values, { ...ours, operator: { ...(ours.operator as object), replicas: 5 } });
        assert.deepEqual(chartReleases(settingsOf({ cni: "none", charts: { cilium: remote } }))[0].values, {});
    });
});

describe("cniValues", () => {
    const valuesOf = (changes, base = standard) => parse(cniValuesText(settingsOf({ ...cilium, ...changes }, base)));

    it("follows the network's arguments", () => {
        const changes = { networkMtu: 9000, encryptPodTraffic: true, kubeProxy: { enabled: false } };
        const values = valuesOf({ ...changes, imageRegistry: "a.example.com" }, dualStack);
        const [ipv4, ipv6] = dualStack.podCidr.split(",");
        const { clusterPoolIPv4PodCIDRList, clusterPoolIPv6PodCIDRList } = values.ipam.operator;
        assert.deepEqual([clusterPoolIPv4PodCIDRList, clusterPoolIPv6PodCIDRList], [[ipv4], [ipv6]]);
        assert.deepEqual([values.MTU, values.kubeProxyReplacement, values.encryption.type], [9000, true, "wireguard"]);
        assert.match(values.operator.image.override, /^a\.example\.com\/.*operator-generic:v1\.20\.5$/);
    });

    it("follows native routing, a detected MTU and cilium.config", () => {
        const values = valuesOf({ networkEncapsulation: "none", networkMtu: 0, cilium: { config: { debug: "true" } } });
        assert.deepEqual([values.routingMode, values.ipv4NativeRoutingCIDR, values.MTU], ["native", "10.2.0.0/16", 0]);
        assert.deepEqual(values.extraConfig, { debug: "true" });
    });

    it("leaves upstream's images to the chart, and is empty for Calico", () => {
        assert.equal(valuesOf({}).image.override, undefined);
        assert.equal(cniValuesText(settingsOf()), "");
    });
});

describe("charts in a plan", () => {
    const settings = settingsOf({ charts: { a: { ...remote, values: "word: hunter2" }, b: remote } });
    const wanted = chartReleases(settings).map((release) => ({ ...release, digest: "d" }));
    const installed = (name, more = {}) => ({
        ...{ name, namespace: "kube-system", revision: 1, status: "deployed", labels: { [chartLabel]: "d" } },
        ...{ version: "0.9.0", values: {}, ageSeconds: 0, ...more },
    });
    const network = installed("cilium", { labels: { [chartLabel]: "d", [networkLabel]: "true" } });
    const { waves } = planCharts(
        wanted,
        [installed("a"), installed("old"), installed("x", { labels: {} }), network],
        60,
    );
    const goal = stepOf(settings);
    const empty = { stages: [], isPartial: false, isProvisional: false, problems: [], warnings: [] };

    it("are shown without their values", () => {
        const plan = withCharts(empty, waves, goal, false);
        assert.deepEqual(planText(plan).split(/\n */), [
            "Bring the charts to the description",
            "1. Uninstall old with Helm",
            "uninstalls version 0.9.0 from kube-system",
            "2. Install or upgrade a, b with Helm",
            "a: upgrades version 0.9.0 in kube-system to a 1.0.0: the chart differs, the values differ",
            "b: installs a 1.0.0 in kube-system",
        ]);
        assert.doesNotMatch(JSON.stringify(plan), /hunter2/);
    });

    it("come after the last stage's machines, and are left by a run for only some", () => {
        const stage = { title: "", step: goal, waves: [{ title: "Join", actions: [] }] };
        const plan = { ...empty, stages: [stage, stage] };
        assert.deepEqual(withCharts(plan, waves, goal, false).stages, [
            stage,
            { ...stage, waves: [...stage.waves, ...waves] },
        ]);
        assert.deepEqual(withCharts(plan, waves, goal, true), { ...plan, isPartial: true });
        assert.deepEqual(withCharts({ ...plan, isPartial: true }, waves, goal, false).stages, plan.stages);
        assert.deepEqual(withCharts(plan, [], goal, true), plan);
    });
});

describe("a controller of a cluster with charts", () => {
    const charts = { a: { ...remote, values: "word: hunter2" } };
    const ofCharts = async (changes) => {
        const { node } = await cluster(changes);
        assert.doesNotMatch(node("cp-1").installScript, /hunter2/);
        return node("cp-1").installScript.match(/(?<=agent\/)with-(charts|handover)\.sh(?= <<)/g);
    };

    it("gets a module only where it has a part in them", async () => {
        assert.equal(await ofCharts({ charts }), null);
        assert.equal(await ofCharts({ ...cilium, cloudProvider: "external" }), null);
        assert.deepEqual(await ofCharts({ charts, cloudProvider: "external" }), ["with-charts.sh"]);
        assert.deepEqual(await ofCharts({ charts, cni: "none" }), ["with-charts.sh"]);
        assert.deepEqual(await ofCharts(handedOver), ["with-handover.sh"]);
    });

    it("neither applies nor lists a Cilium that is handed over, but for the metadata policy", async () => {
        const { node, settings } = await cluster({ ...handedOver, blockedMetadataCidrs: ["192.0.2.1/32"] });
        const files = JSON.stringify(
            Object.entries(filesOf(node("cp-1"))).filter(([path]) => /addons\/(objects|definitions|list)/.test(path)),
        );
        assert.ok(files.includes(`${settings.paths.work}/addons/list`));
        assert.match(files, /block-metadata-access/);
        assert.doesNotMatch(files, /cilium-(operator|config|secrets)/);
    });

    it("waits for DNS and the add-ons only once its Node has a network and is initialised", () => {
        const waits = (node: object, mark = "awaits-charts") => {
            const lines = `set -euo pipefail; mkdir -p "$RELEASE/files$WORK/addons"; touch "$RELEASE/files$WORK/addons/${mark}"
                say() { :; }; own_node() { echo "$NODE"; }; check_dns() { echo dns; }; await_addons() { echo addons; }
                list() { at_end_charts; step a await_addons; step b check_dns; }; run_steps list`;
            const variables = {
                WORK: scratchFolder(),
                RELEASE: scratchFolder(),
                TIMEOUT: 1,
                NAME: "a",
                NODE: JSON.stringify(node),
            };
            const { status, output } = runShell(lines, variables);
            assert.equal(status, 0, output);
            return /^addons\ndns$/m.test(output);
        };
        const tainted = { spec: { taints: [{ key: "node.cloudprovider.kubernetes.io/uninitialized" }] } };
        const offline = {
            status: { conditions: [{ message: "container runtime network not ready: NetworkReady=false" }] },
        };
        assert.deepEqual(
            [waits(tainted), waits(offline), waits({}), waits(tainted, "other")],
            [false, false, true, true],
        );
    });
});
