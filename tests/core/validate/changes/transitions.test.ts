import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { checkTransition, clusterRecord, nextRecord } from "../../../../core/validate/transitions";
import {
    dualStack,
    everything,
    externalEtcd,
    sampleSecrets,
    settingsOf,
    standard,
    withWorkers,
} from "../../../support/clusters";
import { recordOf, updates } from "./examples";

const go = (...descriptions) => updates(...descriptions.map(recordOf));
const version = (kubernetesVersion, etcd) => ({ kubernetesVersion, etcd: { version: etcd } });
const pem = (kind) => `-----BEGIN ${kind}-----\n-----END ${kind}-----\n`;
const ca = { cert: pem("CERTIFICATE"), key: pem("PRIVATE KEY") };
const existing = {
    clusterCa: ca,
    etcdCa: ca,
    serviceAccountKey: ca.key,
    encryptionKeys: [{ name: "a", secret: "AAAA" }],
};
const alone = { nodes: { "cp-1": standard.nodes["cp-1"] } };
const api = "kubeApiserverExtraFlags";
const manager = (flag) => ({ controllerManager: { extraFlags: [flag] } });
const apiImage = (tag) => ({ containerImages: { kube_apiserver: `registry.k8s.io/kube-apiserver:v${tag}` } });
const kubelet = (extraConfig) => ({ kubelet: { extraConfig } });
const staticCpus = (cpu) => kubelet(`cpuManagerPolicy: static\nkubeReserved: { cpu: "${cpu}" }`);
const staticMemory = "memoryManagerPolicy: Static\nreservedMemory: [{ numaNode: 0, limits: { memory: 100Mi } }]";
const without = (...names) =>
    Object.fromEntries(Object.entries(standard.nodes).filter(([name]) => !names.includes(name)));
const quiet = { errors: [], warnings: [] };

describe("an update", () => {
    for (const [kind, path, message, from, to] of [
        ["errors", "kubernetesVersion", /to 1\.35 first/, version("1.34.3"), version("1.36.2")],
        ["warnings", "kubernetesVersion", /goes back/, version("1.36.2", "3.6.8"), version("1.35.9", "3.6.8")],
        ["errors", "etcd.version", /to 3\.6 first/, version("1.36.2", "3.5.24"), version("1.36.2", "3.7.0")],
        ["warnings", "etcd.version", /follows kubernetesVersion/, version("1.36.2", "3.7.0"), version("1.36.2")],
        ["errors", "serviceCidr", /keep 10\.3\.0\.0\/24/, {}, { serviceCidr: "10.4.0.0/24" }],
        ["errors", "serviceCidr", /cannot change/, dualStack, { ...dualStack, serviceCidr: "10.3.0.0/24" }],
        [
            "errors",
            "serviceCidr",
            /cannot change/,
            dualStack,
            { ...dualStack, serviceCidr: "fd00:3::/112,10.3.0.0/24" },
        ],
        ["errors", "dns.serviceIp", /keep 10\.3\.0\.10/, {}, { dns: { serviceIp: "10.3.0.53" } }],
        ["errors", "clusterDomainSuffix", /keep cluster\.local/, {}, { clusterDomainSuffix: "k8s.internal" }],
        ["errors", "etcd.prefix", /keep it "\/registry"/, {}, { etcd: { prefix: "/other" } }],
        ["errors", "etcd.mode", /keep "stacked"/, {}, { etcd: { endpoints: externalEtcd.etcd.endpoints } }],
        [
            "errors",
            "pki.issuer",
            /for etcdCa:/,
            {},
            { pki: { issuer: "builtin", existing: { ...existing, etcdCa: null } } },
        ],
        ["errors", "podCidr", /IPPool.*"10\.2\.0\.0\/16"/, {}, { podCidr: "10.8.0.0/16" }],
        ["warnings", "podCidr", /was "10\.2\.0\.0\/16"/, { cni: "none" }, { cni: "none", podCidr: "10.8.0.0/16" }],
        ["errors", "nodeCidrMaskSizeIpv4", /block size/, {}, { nodeCidrMaskSizeIpv4: 23 }],
        ["errors", api, /--etcd-prefix cannot change/, {}, { [api]: ["--etcd_prefix=/other"] }],
        ["errors", api, /--etcd-prefix.*keep it "\/a"/, { [api]: ["--etcd-prefix=/a"] }, {}],
        ["warnings", api, /--etcd-servers.*No endpoint stays/, {}, { [api]: ["--etcd-servers=https://a:2379"] }],
        [
            "warnings",
            api,
            /--service-account-issuer.*later entry/,
            {},
            { [api]: ["--service-account-issuer=https://a"] },
        ],
        [
            "warnings",
            api,
            /--encryption-provider-config/,
            {},
            { [api]: ["--encryption-provider-config=/etc/kubernetes/a"] },
        ],
        ["warnings", "controllerManager.extraFlags", /mask-size was "24"/, {}, manager("--node-cidr-mask-size=23")],
        ["warnings", "containerImages.kube_apiserver", /goes back.*No script/, {}, apiImage("1.35.0")],
        ["errors", "containerImages.kube_apiserver", /skip/, apiImage("1.34.3"), {}],
        ["warnings", "kubelet.extraConfig", /cpuManagerPolicy.*kubelet\/cpu_manager_state/, {}, staticCpus("500m")],
        ["warnings", "kubelet.extraConfig", /cpu_manager_state/, staticCpus("500m"), staticCpus("2")],
        ["warnings", "kubelet.extraConfig", /memoryManagerPolicy.*memory_manager_state/, kubelet(staticMemory), {}],
        ["warnings", "kubelet.extraConfig", /clusterDNS/, {}, kubelet("clusterDNS: [10.3.0.53]")],
        ["warnings", "nodes", /1 of etcd's 3 members stay.*quorum/, {}, alone],
        ["warnings", "networkIpAutodetectionMethod", /first-found.*follows pools/, { pools: null }, {}],
        ["warnings", "cni", /was "calico"/, {}, { cni: "none" }],
        ["warnings", "etcd.founders", /cp-2, cp-3.*\["cp-1"\]/, alone, {}],
        ["warnings", "etcd.version", /set it to 3\.5\.32 /, version("1.33.0"), version("1.34.0")],
        ["warnings", "etcd.version", /set it to 3\.6\.11 /, version("1.36.2"), version("1.37.0")],
        [
            "warnings",
            "apiServer.serviceAccountIssuers",
            /later entry/,
            {},
            { apiServer: { serviceAccountIssuers: ["https://a"] } },
        ],
    ]) {
        it(`gives ${kind} for ${path} ${message}`, () => {
            const findings = go(from, to);
            assert.deepEqual(
                [...findings.errors, ...findings.warnings].map((problem) => problem.path),
                [path],
            );
            assert.match(findings[kind][0].message, message);
        });
    }

    it("may upgrade a minor, grow, add a family of Services and move keys to the other issuer", () => {
        for (const [from, to] of [
            [{}, {}],
            ...[32, 34, 35].map((minor) => [version(`1.${minor}.9`), version(`1.${minor + 1}.0`)]),
            [version("1.33.9", "3.5.32"), version("1.34.0")],
            [version("1.36.9", "3.6.11"), version("1.37.0")],
            [alone, { etcd: { founders: ["cp-1"] } }],
            [{}, { nodes: without("worker-2") }],
            [{}, { nodes: without("cp-3") }],
            [
                {},
                {
                    etcd: { founders: ["cp-1"] },
                    nodes: { ...without("cp-3"), "cp-4": { role: "controller", address: "10.0.1.14" } },
                },
            ],
            [{ ...dualStack, serviceCidr: "10.3.0.0/24" }, dualStack],
            [
                { pki: { rotation: { clusterCa: { generation: 3, phase: "drop" } } } },
                { pki: { issuer: "builtin", existing } },
            ],
        ]) {
            assert.deepEqual(go(from, to), { errors: [], warnings: [] });
        }
    });

    it("says nothing where another spelling has the same effect", () => {
        for (const to of [
            { [api]: ["--etcd-prefix=registry/", "--authorization-mode=Node,RBAC", "--v=2"] },
            manager("--node-cidr-mask-size=24"),
            manager("--cluster-cidr=10.2.0.0/16"),
            kubelet("cpuManagerPolicy: none\nclusterDomain: cluster.local\nmaxPods: 200"),
            { containerImages: { kube_apiserver: "registry.example.com/apiserver:v1.36.2" } },
        ]) {
            assert.deepEqual(go({}, to), quiet);
        }
    });

    it("takes back a patch, a minor and a second family, and can return to them", () => {
        assert.deepEqual(go(version("1.34.3"), version("1.34.33"), version("1.34.3")), quiet);
        const minors = ["1.33.4", "1.34.3", "1.35.0", "1.33.4"].map((release) => version(release));
        assert.deepEqual(go(...minors.slice(0, 2), version("1.33.4", "3.5.32")).errors, []);
        assert.deepEqual(go(...minors).errors, []);
        assert.match(go(...minors, version("1.35.1")).warnings[0].message, /returns from 1\.33\.4/);
        assert.match(go(...minors, version("1.36.2")).errors[0].message, /cannot skip/);

        assert.deepEqual(go({}, apiImage("1.34.3"), {}).errors, []);

        const single = { nodes: dualStack.nodes };
        const other = { ...dualStack, podCidr: "10.2.0.0/16,fd00:7::/56", serviceCidr: "10.3.0.0/24,fd00:8::/112" };
        for (const last of [single, other]) {
            const { errors, warnings } = go(single, dualStack, dualStack, last);
            assert.deepEqual(errors, []);
            assert.match(warnings[0].message, /loses fd00:3::\/112/);
        }
    });

    it("takes a generation without a phase as its `drop`, which one update reaches only from `sign`", () => {
        const at = (step) => recordOf({ pki: { rotation: { clusterCa: { generation: 2, ...step } } } });
        assert.deepEqual(at({}), at({ phase: "drop" }));
        assert.match(updates(recordOf({}), at({})).errors[0].message, /trust/);
        assert.deepEqual(updates(recordOf({}), at({ phase: "trust" }), at({ phase: "sign" }), at({})).errors, []);
    });

    it("moves a rotation one phase on, or to any step whose keys are still held", () => {
        const steps = ["1 drop", "2 trust", "2 sign", "2 drop", "3 trust", "3 sign"];
        for (const root of Object.keys(settingsOf().pki.rotation)) {
            const records = steps.map((step) =>
                recordOf({ pki: { rotation: { [root]: { generation: parseInt(step), phase: step.slice(2) } } } }),
            );
            const allowedAfter = (...path) =>
                steps.filter((_, to) => updates(...[...path, to].map((at) => records[at])).errors.length === 0);
            assert.deepEqual(allowedAfter(0), steps.slice(0, 2));
            assert.deepEqual(allowedAfter(0, 1), steps.slice(0, 3));
            assert.deepEqual(allowedAfter(0, 1, 2, 3), steps.slice(0, 5));
            assert.deepEqual(allowedAfter(0, 1, 2, 3, 0), steps.slice(0, 4));
            assert.deepEqual(allowedAfter(0, 1, 2, 3, 4), steps.slice(3));
            assert.deepEqual(allowedAfter(0, 1, 2, 3, 4, 3), steps.slice(3, 5));
            assert.deepEqual(allowedAfter(3), steps.slice(3, 5));
            assert.match(updates(records[0], records[3]).errors[0].message, /go to generation 2, phase "trust"/);
            assert.match(updates(...records.slice(1, 4), records[2]).warnings[0].message, /trusts the dropped key/);
            assert.match(updates(...records.slice(1, 4), records[0]).warnings[0].message, /put that back/);
        }
    });

    it("compares only what a preview knows", () => {
        const settings = settingsOf({ apiServers: ["placeholder.example.com"], paths: { work: "/opt/cluster" } });
        const { warnings } = updates(
            recordOf({}),
            clusterRecord(settings, (argument) => argument !== "apiServers"),
        );
        assert.deepEqual(
            warnings.map(({ path }) => path),
            ["paths.work"],
        );
    });

    it("makes do with a record of the first release, and never wedges on what that left out", () => {
        const asReleased = (changes) => ({ ...recordOf(changes), facts: undefined, imageReleases: undefined });
        for (const same of [{}, everything, dualStack, externalEtcd, apiImage("1.34.3")]) {
            assert.deepEqual(checkTransition(asReleased(same), recordOf(same)), quiet);
        }
        for (const change of [
            { [api]: ["--etcd-prefix=/a"] },
            { nodeCidrMaskSizeIpv4: 23 },
            { podCidr: "10.8.0.0/16" },
        ]) {
            const after = recordOf(change);
            assert.deepEqual(checkTransition(asReleased(change), after).errors, []);
            const { errors, warnings } = checkTransition(asReleased({}), after);
            assert.deepEqual([errors, warnings.length], [[], 1]);
            assert.deepEqual(checkTransition(nextRecord(asReleased({}), after), recordOf({})).errors, []);
            assert.equal(checkTransition(nextRecord(asReleased({}), recordOf({})), after).errors.length, 1);
        }
        assert.equal(checkTransition(asReleased({}), recordOf({ etcd: { prefix: "/a" } })).errors.length, 1);
        const at = (phase) => ({ pki: { rotation: { etcdCa: { generation: 2, phase } } } });
        assert.match(checkTransition(asReleased(at("drop")), recordOf(at("sign"))).errors[0].message, /key is gone/);
    });

    it("is refused after a newer release's", () => {
        const record = clusterRecord(settingsOf());
        assert.match(checkTransition({ formatVersion: 2 }, record).errors[0].message, /upgrade the package/);
    });
});

it("the record holds no secret and no worker", () => {
    const text = JSON.stringify(clusterRecord(settingsOf({ pki: { existing } }, everything)));
    for (const secret of [...Object.values(sampleSecrets), "PRIVATE KEY"]) assert.ok(!text.includes(secret));
    assert.deepEqual(clusterRecord(settingsOf(withWorkers(500))), clusterRecord(settingsOf(withWorkers(1))));
});
