import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { bootFileRenderer } from "../../../core/boot";
import { appliedManifests } from "../../../core/node/applied";
import { nodeManifests } from "../../../core/joining/manifests";
import { restorePod } from "../../../core/node/restore-pod";
import { nodeToken, poolToken, sharedToken, tokenHolders, tokenId } from "../../../core/joining/tokens";
import { checkArguments } from "../../../core/validate";
import { parseToml } from "../../../core/toml";
import { controllersOf } from "../../../core/topology";
import { everything, settingsOf, standard, withWorkers } from "../../support/clusters";
import { podsIn, scriptIn, variablesIn } from "../../support/rendered";
import { cluster, filesOf } from "./support";

describe("a worker's boot files", () => {
    it("hold its own token, and no other secret", async () => {
        const { settings, secrets, node } = await cluster();
        const { tokenSeed } = secrets;
        const text = Object.values(node("worker-1")).map(scriptIn).join("");
        assert.ok(text.includes(nodeToken(settings, tokenSeed, "worker-1")));
        const others = [
            nodeToken(settings, tokenSeed, "worker-2"),
            poolToken(settings, tokenSeed, "general"),
            sharedToken(settings, tokenSeed),
        ];
        for (const secret of [...others, tokenSeed, secrets.encryptionKey.active.secret, "PRIVATE KEY"])
            assert.ok(!text.includes(secret));
    });

    it("hold only its own key without TLS bootstrap", async () => {
        const { secrets, node } = await cluster({ enableTlsBootstrap: false, pools: {} });
        const keys = Object.values(filesOf(node("worker-1"))).filter((text) => text.includes("PRIVATE KEY"));
        assert.deepEqual(keys, [secrets.leaves["node-worker-1"].key]);
    });

    it("do not change with the number of workers", async () => {
        const { secrets, node } = await cluster({}, withWorkers(2));
        assert.deepEqual(
            bootFileRenderer(settingsOf({}, withWorkers(400)), secrets).node("worker-2"),
            node("worker-2"),
        );
    });

    it("set labels and taints, and leave to the reconciler those that a kubelet refuses", async () => {
        const worker = {
            role: "worker",
            roles: ["gpu"],
            labels: { tier: "a", "topology.k8s.io/rack": "r1" },
            taints: [{ key: "gpu", value: "yes", effect: "NoSchedule" }],
        };
        const { settings, node } = await cluster({ nodes: { ...standard.nodes, gpu: worker } });
        const unit = filesOf(node("gpu"))["/etc/systemd/system/kubelet.service"];
        assert.match(unit, / --node-labels=tier=a --register-with-taints=gpu=yes:NoSchedule\n/);
        const { lines } = nodeManifests(settings).find(({ path }) => path.endsWith("inventory.yaml")).objects[0].data;
        assert.match(
            lines,
            /^profile \w+ node-role.kubernetes.io\/gpu=,tier=a,topology.k8s.io\/rack=r1 gpu=yes:NoSchedule$/m,
        );
    });

    it("name the time to wait for, and the time servers", async () => {
        const { node } = await cluster({ host: { ntpServers: ["ntp.example.com"] } });
        const variables = variablesIn(node("worker-1").installScript);
        assert.ok(Math.abs(Number(/^NOT_BEFORE=(\d+)$/m.exec(variables)[1]) - Date.now() / 1000) < 3600);
        assert.match(variables, /^CHRONY='server ntp.example.com iburst'$/m);
    });

    it("download from the mirror, against a pinned sum where there is one", async () => {
        const sum = "ab".repeat(32);
        const { node } = await cluster({
            install: {
                mirror: "https://mirror.example.com/all",
                checksums: { "kubelet-arm64": sum },
                versions: { runc: "1.3.0" },
            },
        });
        const variables = variablesIn(node("worker-1").installScript);
        assert.match(variables, /^MIRROR=https:\/\/mirror.example.com\/all\/$/m);
        assert.ok(variables.includes(`dl.k8s.io/release/v1.36.2/bin/linux/@ARCH/kubelet =${sum}\n`));
        assert.ok(variables.includes("/runc/releases/download/v1.3.0/runc.@ARCH runc.sha256sum\n"));
    });
});

describe("a controller's boot files", () => {
    it("hold the cluster's CA key, but not the other CAs' or another controller's keys", async () => {
        const { secrets, node } = await cluster({}, everything);
        const { installScript } = node("cp-1");
        assert.ok(installScript.includes(secrets.clusterCa.active.key));
        const foreign = Object.entries(secrets.leaves).filter(([name]) => /cp-[23]/.test(name));
        assert.equal(foreign.length, 8);
        for (const { key } of [
            secrets.etcdCa.active,
            secrets.frontProxyCa.active,
            ...foreign.map(([, leaf]) => leaf),
        ]) {
            assert.ok(!installScript.includes(key));
        }
    });

    it("change no static pod for a new worker", async () => {
        const { secrets, node } = await cluster({}, withWorkers(2));
        const pods = podsIn(node("cp-1").installScript);
        assert.equal(Object.keys(pods).length, 4);
        const grown = bootFileRenderer(settingsOf({}, withWorkers(3)), secrets);
        assert.deepEqual(podsIn(grown.node("cp-1").installScript), pods);
    });

    it("ask the API server for its health even without anonymous access", async () => {
        const { node } = await cluster({ kubeApiserverExtraFlags: ["--anonymous-auth=false"] });
        assert.match(node("cp-1").installScript, /^kube-apiserver https:\/\/127.0.0.1:6443\/readyz$/m);
    });

    it("restore with a program that etcd's image has", async () => {
        const restorer = (version, changes = {}) => {
            const settings = settingsOf({ etcd: { version }, ...changes });
            const [{ image, command }] = restorePod(settings, controllersOf(settings)[0]).spec.initContainers;
            return `${image} ${command[0]}`;
        };
        assert.equal(restorer("3.5.16"), "registry.k8s.io/etcd:3.5.16-0 etcdctl");
        assert.equal(restorer("3.6.4"), "registry.k8s.io/etcd:3.6.5-0 etcdutl");
        assert.equal(restorer("3.6.8"), "registry.k8s.io/etcd:3.6.8-0 etcdutl");
        const containerImages = { etcd: "quay.io/coreos/etcd:v3.6.4" };
        assert.equal(restorer("3.6.4", { containerImages }), "quay.io/coreos/etcd:v3.6.4 etcdutl");
    });

    it("leave stock auto-approval out, since the reconciler approves", () => {
        const paths = (manifests) => manifests.map(({ path }) => path);
        assert.ok(paths(nodeManifests(settingsOf())).includes("manifests/joining/auto-approve.yaml"));
        assert.ok(!paths(appliedManifests(settingsOf(), "seed")).includes("manifests/joining/auto-approve.yaml"));
    });
});

describe("join tokens", () => {
    it("keep their derivation, which is a stored format", () => {
        assert.equal(nodeToken(settingsOf(), "seed", "worker-1"), "o0lvbv.z5yq7h4mk7ggcu2g");
        assert.equal(poolToken(settingsOf(), "seed", "general"), "wwh31y.hckute4blm27vb2p");
    });

    it("change one by one, or all together", () => {
        const tokens = (changes) =>
            ["worker-1", "worker-2"].map((name) => nodeToken(settingsOf(changes), "seed", name));
        const [first, second] = tokens({});
        const one = tokens({ nodes: { ...standard.nodes, "worker-1": { role: "worker", tokenGeneration: 2 } } });
        assert.deepEqual([one[0] === first, one[1] === second], [false, true]);
        assert.deepEqual(
            tokens({ joining: { tokenGeneration: 2 } }).filter((token) => [first, second].includes(token)),
            [],
        );
    });

    it("are refused when two share an id", () => {
        const id = tokenId(tokenHolders(settingsOf()).find(({ path }) => path.includes("worker-2")));
        const { errors } = checkArguments({
            ...standard,
            bootstrapTokens: [{ tokenId: id, tokenSecret: "a".repeat(16) }],
        });
        assert.deepEqual(
            errors.map(({ path }) => path),
            ["nodes.worker-2.tokenGeneration"],
        );
    });
});

describe("CRI-O", () => {
    const config = async (changes, file) => {
        const text = filesOf((await cluster(changes)).node("worker-1"))[file];
        return text && parseToml(text);
    };

    it("from its archive looks short image names up at docker.io, as its packages do", async () => {
        const file = "/etc/containers/registries.conf.d/50-kubernetes.conf";
        const runtime = { cri: "crio" };
        assert.deepEqual((await config({ runtime }, file))["unqualified-search-registries"], ["docker.io"]);
        assert.equal(await config({ runtime, install: { runtime: "apt" } }, file), undefined);
    });

    it("with cgroupfs leaves no built-in handler in systemd's slice", async () => {
        const runtime = { cri: "crio", cgroupDriver: "cgroupfs" };
        const { runtimes } = (await config({ runtime }, "/etc/crio/crio.conf.d/50-kubernetes.conf")).crio.runtime;
        assert.deepEqual([runtimes.runc.monitor_cgroup, runtimes.crun.monitor_cgroup], ["pod", "pod"]);
    });
});

it("warns of a self-hosted kubelet whose default image may not exist", () => {
    const warns = (changes) =>
        checkArguments({ ...standard, disableSelfHostedKubelet: false, ...changes }).warnings.some(({ message }) =>
            /not known to exist/.test(message),
        );
    assert.ok(warns({ kubernetesVersion: "1.35.0" }));
    assert.ok(!warns({ kubernetesVersion: "1.36.2" }));
    assert.ok(!warns({ kubernetesVersion: "1.35.0", containerImages: { kubelet_image: "example.com/k:v1.35.0" } }));
});

it("lists every problem with a node's settings", () => {
    const { errors, warnings } = checkArguments({
        ...standard,
        runtime: { enabled: ["crun"], extraConfig: "a = 1\npassword = hunter2" },
        kubelet: { extraConfig: "- a list" },
        install: { versions: { youki: "0.5.0" }, checksums: { kubelet: "0".repeat(64) } },
    });
    assert.deepEqual(errors.map(({ path }) => path).sort(), [
        "install.checksums.crun-amd64",
        "kubelet.extraConfig",
        "runtime.extraConfig",
    ]);
    assert.ok(!JSON.stringify(errors).includes("hunter2"));
    assert.deepEqual(warnings.map(({ path }) => path).sort(), ["install.checksums.kubelet", "install.versions.youki"]);
});
