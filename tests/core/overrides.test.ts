// Settings by pool and node.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { parse } from "yaml";
import { accessOf, accessTo } from "../../core/access";
import { publicManifests, renderAssets } from "../../core/assets";
import { bootFileAssets, checkBootFileSizes } from "../../core/boot";
import { markerOf } from "../../core/changes/marks";
import { availableFrom } from "../../core/deployment/available";
import { issuerInput } from "../../core/deployment/issuer-input";
import { roleMarks } from "../../core/deployment/stored-marks";
import { issueSecrets } from "../../core/pki/issue";
import { noRoots } from "../../core/pki/plan";
import { firewallOpenings } from "../../core/report/firewall";
import { machineFiles } from "../../core/report/machine-files";
import { nodeSection } from "../../core/report/nodes";
import { maskSettings } from "../../core/settings";
import { distinctSettings, machineSettings } from "../../core/settings/machine";
import { isInSection } from "../../core/settings/schema/overrides";
import { parseToml } from "../../core/toml";
import { checkArguments, checkPartial, resolveSettings, unknownValue } from "../../core/validate";
import { clusterRecord } from "../../core/validate/transitions";
import { writeProgram } from "../../formats/program";
import { commonExamples } from "../support/argument-examples";
import { minimal } from "../support/clusters";
import { changed } from "../support/descriptions";
import { objectsOf } from "../support/rendered";
import { updates } from "./validate/changes/examples";

const base = {
    ...minimal,
    cni: "none",
    podCidr: "10.64.0.0/10",
    etcdServers: [],
    nodes: { cp: { role: "controller", address: "10.0.1.11" }, w: { role: "worker" } },
    pools: { general: {}, gpu: {} },
};
const described = (changes, start = base) =>
    Object.entries(changes).reduce((result, [path, value]) => changed(result, path.split("."), value), start);
const settingsWith = (changes, start = base) => resolveSettings(described(changes, start));
const secrets = issueSecrets(resolveSettings(base), new Date());
const gpu = { kind: "pool", name: "gpu" } as const;
const nvidia = { nvidia: { binary: "/usr/bin/nvidia-container-runtime" } };

const usual = new Set(checkArguments(base).warnings.map(({ path }) => path));
function problems(changes, start = base) {
    const { errors, warnings } = checkArguments(described(changes, start));
    const text = (list) => list.map(({ path, message }) => `${path}: ${message}`);
    return { errors: text(errors), warnings: text(warnings.filter(({ path }) => !usual.has(path))) };
}
function assertOnly(found, pattern) {
    assert.equal(found.length, 1, found.join("\n"));
    assert.match(found[0], pattern);
}

function withWorkers(count, own) {
    const workers = Array.from({ length: count }, (_, at) => [`w-${at}`, { role: "worker", ...own(at) }]);
    return { ...base, nodes: { ...base.nodes, ...Object.fromEntries(workers) } };
}

describe("a machine's settings", () => {
    it("merge maps at every depth, and replace lists and single values", () => {
        const { host } = machineSettings(
            settingsWith({
                host: {
                    sysctls: { "vm.a": "1", "vm.b": "1" },
                    kernelModules: ["ip_vs"],
                    startupTimeoutSeconds: 60,
                    files: { "/etc/a": { content: "a", mode: "0600" } },
                },
                "pools.gpu.host": {
                    sysctls: { "vm.b": "2" },
                    kernelModules: ["nvidia"],
                    files: { "/etc/a": { content: "own" }, "/etc/b": { content: "b" } },
                },
            }),
            gpu,
        );
        assert.deepEqual(host.sysctls, { "vm.a": "1", "vm.b": "2" });
        assert.deepEqual([host.kernelModules, host.startupTimeoutSeconds], [["nvidia"], 60]);
        const files = Object.values(host.files).map(({ content, mode, roles }) => [content, mode, roles.length]);
        assert.deepEqual(files, [
            ["own", "0600", 2],
            ["b", "0644", 2],
        ]);
    });

    it("merge the two extraConfig texts as the maps that they hold", () => {
        const description = described({
            "kubelet.extraConfig": "maxPods: 50\nsystemReserved: {cpu: '1', memory: 1Gi}\nmemoryThrottlingFactor: 0.5",
            "pools.gpu.kubelet.extraConfig": "\uFEFFmaxPods: 20\r\nsystemReserved: {memory: 2Gi}",
            "runtime.extraConfig": "oom_score = -5\n[debug]\nlevel = 'info'\nuid = 1",
            "pools.gpu.runtime.extraConfig": "[debug]\r\nlevel = 'debug'",
        });
        const files = machineFiles(description, { pool: "gpu" });
        const { maxPods, systemReserved, memoryThrottlingFactor } = parse(files["/etc/kubernetes/kubelet.yaml"]);
        assert.deepEqual([maxPods, systemReserved, memoryThrottlingFactor], [20, { cpu: "1", memory: "2Gi" }, 0.5]);
        assert.match(files["/etc/containerd/config.toml"], /^oom_score = -5$/m);
        assert.deepEqual({ ...parseToml(files["/etc/containerd/config.toml"]).debug }, { level: "debug", uid: 1 });
    });

    it("give it the files that the cluster's key would, and reach no other machine", async () => {
        const keys = await secrets;
        const rendered = (changes) => Object.fromEntries(bootFileAssets(settingsWith(changes), keys));
        const clusterOnly = /servingCertificates|pullPolicy|addons|adminUser/;
        const tried = Object.entries(commonExamples).filter(([path]) => isInSection(path) && !clusterOnly.test(path));
        assert.ok(tried.length > 12);
        const plain = rendered({});
        for (const [path, [value, context]] of tried) {
            const before = context ? rendered(context) : plain;
            const [own, all] = [`pools.gpu.${path}`, path].map((at) => {
                const parent = path.split(".").slice(0, 3).join(".");
                // An entry's required keys have to be given again.
                const entry = context?.[parent] && at !== path ? { [`pools.gpu.${parent}`]: context[parent] } : {};
                return rendered({ ...context, ...entry, [at]: value });
            });
            for (const file of Object.keys(own)) {
                assert.ok(own[file] === (file.startsWith("pools/gpu/") ? all : before)[file], `${path} in ${file}`);
            }
        }
    });

    it("raise a revision only where they are a controller's", () => {
        const marksOf = (changes) => {
            const args = { settings: settingsWith(changes), warnings: [], unknown: [] };
            return roleMarks({
                ...availableFrom(args, { roots: noRoots(), leaves: {}, tokenSeed: "seed" }),
                marker: markerOf(args.settings, { roots: noRoots(), leaves: {} }, true),
            });
        };
        const plain = marksOf({});
        assert.ok(plain.controller && plain.worker);
        assert.deepEqual(marksOf({ "pools.gpu.host.ntpServers": ["a"], "nodes.w.bootFiles.gzip": true }), plain);
        for (const own of [{ "nodes.cp.host.ntpServers": ["a"] }, { "nodes.cp.bootFiles.gzip": true }]) {
            assert.notEqual(marksOf(own).controller, plain.controller);
            assert.equal(marksOf(own).worker, plain.worker);
        }
    });

    it("are one object for all machines that set the same", () => {
        const settings = resolveSettings(withWorkers(200, (at) => ({ host: { sysctls: { "vm.a": `${at % 2}` } } })));
        assert.equal(distinctSettings(settings).length, 3);
        assert.equal(machineSettings(machineSettings(settings, { kind: "node", name: "w-0" }), gpu), settings);
    });

    it("are masked as the cluster's are", () => {
        const secret = "s3cret-in-a-pool";
        const description = described({
            "pools.gpu.kubelet": {
                providerIdCommand: `echo ${secret}`,
                extraFlags: [`--storage-driver-password=${secret}`],
            },
            "pools.gpu.runtime.registries": { "a.example.com": { username: "a", password: secret } },
            "pools.gpu.host.hooks": { afterInstall: secret },
        });
        const settings = resolveSettings(description);
        const shown = [
            maskSettings(settings),
            machineFiles(description, { pool: "gpu" }),
            clusterRecord(settings),
            nodeSection(settings),
        ];
        const program = writeProgram(description, { missing: [], fileOf: () => undefined }).text;
        assert.match(program, /providerIdCommand: config\.requireSecret/);
        assert.doesNotMatch(JSON.stringify([shown, program]), new RegExp(secret));
    });

    it("decide its size limit, its access, and the firewall's openings", async () => {
        const settings = settingsWith({
            "pools.gpu": {
                bootFiles: { maxBytes: 100 },
                host: { ntpServers: ["time.example.com"], startupTimeoutSeconds: 900 },
            },
            "nodes.w.runtime.cri": "crio",
        });
        assert.deepEqual(
            checkBootFileSizes(settings, await secrets).map(({ path }) => path),
            ["pools.gpu"],
        );
        const access = JSON.parse(JSON.stringify(accessOf(settings)));
        assert.deepEqual(
            ["w", "cp"].map((node) => accessTo(access, { node }).cri),
            ["crio", "containerd"],
        );
        assert.deepEqual(
            ["gpu", "general"].map((pool) => accessTo(access, { pool }).timeoutSeconds),
            [900, 600],
        );
        assert.ok(firewallOpenings(settings).some(({ to }) => to === "time.example.com"));
    });

    it("reach kubeadm as flags and a patch, and never as the cluster's configuration", async () => {
        const own = { extraConfig: "maxPods: 20", extraFlags: ["--v=3"] };
        const settings = settingsWith({ "kubeadm.enabled": true, "pools.gpu.kubelet": own, "nodes.cp.kubelet": own });
        const assets = renderAssets(settings, await issueSecrets(settings, new Date(), await secrets));
        for (const folder of ["pools/gpu", "cp"]) {
            const [node, ...cluster] = objectsOf(assets[`kubeadm/${folder}/kubeadm.yaml`]);
            assert.deepEqual(node.nodeRegistration.kubeletExtraArgs.at(-1), { name: "v", value: "3" });
            assert.equal(node.patches.directory, "/etc/kubernetes/patches");
            assert.equal(assets[`kubeadm/${folder}/patches/kubeletconfiguration+merge.yaml`], "maxPods: 20\n");
            assert.doesNotMatch(JSON.stringify(cluster), /maxPods/);
        }
        assert.doesNotMatch(assets["kubeadm/pools/general/kubeadm.yaml"], /patches/);
    });

    it("hide only its own files from a preview that does not know them", () => {
        const path = "pools.gpu.kubelet.providerIdCommand";
        const { shape: settings, errors } = checkPartial(described({ [path]: unknownValue }));
        assert.deepEqual(errors, []);
        const args = { settings, warnings: [], unknown: [path] };
        const { hasSettings } = availableFrom(args, { roots: noRoots(), leaves: {} });
        const needs = [
            { workers: [], pools: ["gpu"] },
            {},
            { workers: ["w"], pools: ["general"] },
            { inventory: true },
        ];
        assert.deepEqual(needs.map(hasSettings), [false, false, true, true]);
        assert.deepEqual(updates(clusterRecord(settingsWith({})), issuerInput(args).record).warnings, []);

        const ofController = { ...args, unknown: ["nodes.cp.kubelet.providerIdCommand"] };
        assert.ok(Object.values(issuerInput(ofController).rows).every(Boolean));
    });
});

describe("a problem in a machine's settings", () => {
    for (const [path, value, pattern] of [
        ["pools.gpu.kubelet.servingCertificates", true, /whole cluster.*top-level kubelet\.servingCertificates/],
        ["nodes.w.runtime.pullPolicy", "Always", /whole cluster/],
        ["nodes.cp.bootFiles.addons", false, /whole cluster/],
        ["pools.gpu.kubelet.extraConfig", "clusterDomain: a.b", /whole cluster/],
        ["pools.gpu.kubelet.extraConfig", "maxPods: many", /maxPods/],
        ["pools.gpu.runtime.extraConfig", "a = 1\nb =", /Line 2 is not valid TOML/],
        ["pools.gpu.runtime.handlers", { runc: { binary: "/a" } }, /also in runtime\.enabled/],
        ["pools.gpu.runtime.handlers", { a: { binary: "nvidia" } }, /absolute path/],
        ["pools.gpu.host.sysctl", {}, /did you mean "sysctls"/],
        ["nodes.cp.kubelet.nodeNameCommand", "hostname -f", /make that key the name/],
        ["pools.gpu.kubelet.providerIdCommand", " \n", /not empty/],
        ["pools.gpu.kubelet.extraFlags", ["--hostname-override=a"], /nodeNameCommand/],
        ["pools.gpu.kubelet.extraFlags", ["--provider-id=a"], /same on several machines/],
        ["pools.gpu.kubelet.extraFlags", ["--v=high"], /--v must be/],
        ["nodes.cp.kubelet.extraFlags", ["--node-ip=10.0.1.5"], /clashes with nodes\.cp\.address/],
    ]) {
        it(`is an error at its path: ${path} ${JSON.stringify(value)}`, () => {
            const cluster = { "runtime.extraConfig": "\n\n\noom_score = 1", "kubelet.extraConfig": "maxPods: 5" };
            const { errors } = problems({ ...cluster, [path]: value });
            assertOnly(errors, pattern);
            assert.ok(errors[0].startsWith(path), errors[0]);
        });
    }

    it("is found where it comes only from the merge, and names the machine where its remedy is elsewhere", () => {
        assertOnly(
            problems({ "pools.gpu.runtime.default": "crun" }).errors,
            /^pools\.gpu\.runtime\.enabled: lacks the default/,
        );
        const crun = { "pools.gpu.runtime.enabled": ["runc", "crun"] };
        assertOnly(problems(crun).errors, /^pools\.gpu: with its own settings, install\.checksums\.crun-amd64: /);
        assert.deepEqual(problems({ ...crun, "install.checksums": { "crun-amd64": "a".repeat(64) } }), {
            errors: [],
            warnings: [],
        });
    });

    it("is the cluster's alone where the machine only inherits it", () => {
        const changes = { "kubelet.extraConfig": "maxPods: many", "pools.gpu.kubelet.extraConfig": "podsPerCore: 2" };
        assertOnly(problems(changes).errors, /^kubelet\.extraConfig/);
    });

    it("is reported once for all machines that have it", () => {
        const { warnings } = problems(
            {},
            withWorkers(1000, () => ({ host: { adminUser: "ops" } })),
        );
        assertOnly(warnings, /^nodes\.w-0\.host\.adminUser: has no effect.*The same holds for w-1, .* more/);
    });

    it("is not made up by looking at one machine alone", () => {
        const changes = {
            "joining.tokenLifetimeHours": 2,
            "nodes.cp.host.adminUser": "ops",
            "kubelet.nodeNameCommand": "hostname",
        };
        assert.deepEqual(problems({ ...changes, "pools.gpu.kubelet.extraFlags": ["--node-ip=::"] }), {
            errors: [],
            warnings: [],
        });
    });

    it("is that one DaemonSet cannot have its flags", () => {
        const selfHosted = { disableSelfHostedKubelet: false, "kubelet.extraFlags": ["--vmodule=$(a)=1"] };
        assertOnly(problems({ ...selfHosted, "nodes.w.kubelet.extraFlags": [] }).errors, /one DaemonSet/);
        assert.match(
            publicManifests(settingsWith(selfHosted))["manifests/kubelet/daemonset.yaml"],
            /--vmodule=\$\$\(a\)=1/,
        );
    });
});

describe("a change of a machine's settings", () => {
    const warningsOf = (...steps) =>
        updates(...steps.map((changes) => clusterRecord(settingsWith(changes)))).warnings.map(({ path }) => path);
    const crio = { runtime: { cri: "crio" } };

    it("warns at its path, both ways", () => {
        for (const owner of ["pools.gpu", "nodes.cp", "nodes.w"]) {
            const own = { [`${owner}.runtime.cri`]: "crio" };
            assert.deepEqual(warningsOf({}, own), [`${owner}.runtime.cri`]);
            assert.deepEqual(warningsOf(own, {}), [`${owner}.runtime.cri`]);
            assert.deepEqual(warningsOf(own, own), []);
        }
        assert.deepEqual(warningsOf({ "pools.gpu.runtime.handlers": nvidia }, {}), ["pools.gpu.runtime.handlers"]);
    });

    it("is none for a new pool, a pool that goes, or one more worker of a kind", () => {
        assert.deepEqual(warningsOf({}, { "pools.more": crio }), []);
        assert.deepEqual(warningsOf({ "pools.more": crio }, {}), []);
        const one = { "nodes.w": { role: "worker", ...crio } };
        assert.deepEqual(warningsOf(one, { ...one, "nodes.a": { role: "worker", ...crio } }), []);
    });

    it("is judged from a record that does not grow with the workers", () => {
        const sizeWith = (count) => {
            const own = (at) => ({ ...crio, host: { sysctls: { "vm.a": `${at}` } } });
            return JSON.stringify(clusterRecord(resolveSettings(withWorkers(count, own)))).length;
        };
        assert.equal(sizeWith(200), sizeWith(1));
    });
});

describe("runtime.handlers", () => {
    it("are in containerd's and CRI-O's configuration", () => {
        const files = (cri) => machineFiles(described({ runtime: { cri, handlers: nvidia } }), { pool: "gpu" });
        const { plugins } = parseToml(files("containerd")["/etc/containerd/config.toml"]);
        const { options } = plugins["io.containerd.grpc.v1.cri"].containerd.runtimes.nvidia;
        assert.deepEqual({ ...options }, { BinaryName: nvidia.nvidia.binary, SystemdCgroup: true });
        const { crio } = parseToml(files("crio")["/etc/crio/crio.conf.d/50-kubernetes.conf"]);
        assert.equal(crio.runtime.runtimes.nvidia.runtime_path, nvidia.nvidia.binary);
    });

    it("get RuntimeClasses, which select machines only where some lack the handler", () => {
        const changes = { "runtime.handlers": { all: { binary: "/a" } }, "pools.gpu.runtime.handlers": nvidia };
        const manifests = publicManifests(settingsWith(changes));
        const label = "handler.node-restriction.kubernetes.io/nvidia";
        assert.deepEqual(
            objectsOf(manifests["manifests/runtime/classes.yaml"]).map(({ handler, scheduling }) => [
                handler,
                scheduling,
            ]),
            [
                ["runc", undefined],
                ["all", undefined],
                ["nvidia", { nodeSelector: { [label]: "true" } }],
            ],
        );
        const lines = objectsOf(manifests["manifests/reconciler/inventory.yaml"])[0].data.lines.split("\n");
        assertOnly(
            lines.filter((line) => line.includes(label)),
            /pool=gpu/,
        );
    });

    it("of one controller are in every controller's add-ons", () => {
        const description = described({
            "nodes.b": { role: "controller", address: "10.0.1.12", runtime: { handlers: nvidia } },
        });
        const [first, second] = ["cp", "b"].map(
            (node) => machineFiles(description, { node })["/var/lib/cluster-bootstrap/addons/objects.yaml"],
        );
        assert.equal(first, second);
        assert.match(first, /handler: nvidia/);
    });
});
