import assert from "node:assert/strict";
import path from "node:path";
import { describe, it } from "node:test";
import { parse, parseAllDocuments, stringify } from "yaml";
import { renderKubeconfig } from "../../../core/kubeconfig";
import type { ClusterDescription } from "../../../core/settings";
import { dualStack, everything, externalEtcd, ipv6, minimal, standard } from "../../support/clusters";
import { clusterOf, run, startControlPlane } from "../../support/control-plane";
import { contentsOf, scratchFolder, writeFiles } from "../../support/folders";
import { kubeadmAssetsOf, kubeadmPods } from "../../support/kubeadm";
import { kubernetesVersions, skipWithout, tool } from "../../support/tools";

const skip = skipWithout("etcd", ...kubernetesVersions.map((version) => `kubeadm@${version}`));
const skipPhases = ["preflight", "addon/kube-proxy", "control-plane-join/mark-control-plane"];

/** Writes each machine's folder. Certificates go where the configuration says, which is the first controller's. */
async function render(changes: Partial<ClusterDescription>, kubernetesVersion: string = kubernetesVersions[0]) {
    const dir = scratchFolder();
    const { assets } = await clusterOf({
        cni: "calico",
        ...changes,
        kubernetesVersion,
        paths: { certificates: `${dir}/kubeadm/cp-1/pki` },
        kubeadm: { enabled: true, skipPhases },
    });
    writeFiles(dir, assets);
    const configs = Object.keys(assets).filter((name) => name.endsWith("/kubeadm.yaml"));
    const documents = (node: string) =>
        parseAllDocuments(assets[`kubeadm/${node}/kubeadm.yaml`]!).map((item) => item.toJS());
    const kubeadm = (...args: string[]) => run(tool("kubeadm", kubernetesVersion), args);
    return { dir, first: `${dir}/kubeadm/cp-1`, assets, configs, documents, kubeadm };
}

describe("the real kubeadm", { skip }, () => {
    const named = { ...standard, nodes: { "cp-1": { role: "controller", address: "cp-1.example.com" } } } as const;
    const samples: [string, ClusterDescription, string][] = [
        ["every option", everything, "1.34.3"],
        ["external etcd", externalEtcd, "1.33.4"],
        ["dual-stack", dualStack, "1.32.3"],
        ["IPv6", ipv6, "1.34.3"],
        ["no TLS bootstrap", { ...dualStack, enableTlsBootstrap: false, pools: {} }, "1.34.3"],
        ["a controller known by name", named, "1.34.3"],
        ["no nodes", { ...minimal, nodes: {} }, "1.34.3"],
    ];
    for (const [name, sample, version] of samples) {
        it(`${version} validates each machine's configuration with ${name}`, async () => {
            const { dir, assets, configs, kubeadm } = await render(sample, version);
            assert.equal(configs.length, Object.keys({ ...sample.nodes, ...sample.pools }).length || 1);
            for (const config of configs) {
                // Without tokens it joins by a kubeconfig, which has to be where the configuration says.
                const folder = path.dirname(path.join(dir, config));
                writeFiles(dir, {
                    [config]: assets[config]!.replace("kubeConfigPath: /etc/kubernetes", `kubeConfigPath: ${folder}`),
                });
                assert.equal(await kubeadm("config", "validate", "--config", path.join(dir, config)), "ok\n", config);
            }
        });
    }

    it("gets init for the first founder, join for the rest, and only each command's own phases", async () => {
        const { documents, assets } = await render({ ...standard, etcd: { founders: ["cp-2"] } });
        const summary = (node: string) => {
            const [{ kind, controlPlane, skipPhases }] = documents(node);
            return [kind, Boolean(controlPlane), skipPhases];
        };
        assert.deepEqual(summary("cp-2"), ["InitConfiguration", false, [skipPhases[0], skipPhases[1]]]);
        assert.deepEqual(summary("cp-1"), ["JoinConfiguration", true, [skipPhases[0], skipPhases[2]]]);
        assert.deepEqual(summary("worker-1"), ["JoinConfiguration", false, [skipPhases[0], skipPhases[2]]]);
        const ofWorker = Object.keys(assets).filter((name) => name.startsWith("kubeadm/worker-1/"));
        assert.deepEqual(
            ofWorker.map((name) => path.basename(name)),
            ["kubeadm.yaml"],
        );
    });

    it("finds every certificate, and keeps all of ours when its own phases run", async () => {
        const { first, kubeadm } = await render(everything);
        const config = `--config=${first}/kubeadm.yaml`;
        const before = contentsOf(first);
        await kubeadm("init", "phase", "certs", "all", config);
        for (const name of ["admin", "super-admin", "controller-manager", "scheduler"]) {
            await kubeadm("init", "phase", "kubeconfig", name, config, `--kubeconfig-dir=${first}`);
        }
        assert.deepEqual(contentsOf(first), before);

        // It looks for the kubeconfigs under /etc/kubernetes only, so it runs in a root of its own.
        const root = scratchFolder();
        writeFiles(`${root}/etc/kubernetes`, before);
        writeFiles(`${root}${first}`, before);
        const rootfs = process.getuid?.() === 0 ? [`--rootfs=${root}`] : [];
        const report = JSON.parse(
            await kubeadm("certs", "check-expiration", config, "--kubeconfig=/none", "-o", "json", ...rootfs),
        );
        const entries = [...report.certificates, ...report.certificateAuthorities].filter(
            ({ name }) => rootfs.length > 0 || !name.endsWith(".conf"),
        );
        assert.equal(entries.length, rootfs.length > 0 ? 14 : 10);
        assert.deepEqual(
            entries.filter((entry) => entry.missing || entry.externallyManaged || entry.residualTime < 360 * 86400),
            [],
        );
    });

    it("writes static pods on which a control plane runs, and a worker's token can join it", async (t) => {
        const { first, assets, kubeadm } = await render({ cni: "none", etcd: { version: "3.5.16" } });
        const plane = await startControlPlane(kubeadmAssetsOf(first, await kubeadmPods(`${first}/kubeadm.yaml`)));
        t.after(() => plane.stop());

        const joining = [
            assets["manifests/joining/tokens.yaml"],
            assets["manifests/joining/rbac.yaml"],
            assets["kubeadm/cp-1/joining.yaml"],
        ];
        await plane.kubectl(["apply", "-f", "-"], { as: "config/cp-1/super-admin.conf", input: joining.join("---\n") });
        // This is how kubeadm init gives admin.conf its rights, and then stores what joining machines read.
        const binding = ["kubeadm:cluster-admins", "--clusterrole=cluster-admin", "--group=kubeadm:cluster-admins"];
        await plane.kubectl(["create", "clusterrolebinding", ...binding], { as: "config/cp-1/super-admin.conf" });
        const admin = `--kubeconfig=${plane.kubeconfig("config/cp-1/admin.conf")}`;
        for (const phase of ["upload-config all", "bootstrap-token"]) {
            await kubeadm("init", "phase", ...phase.split(" "), `--config=${first}/kubeadm.yaml`, admin);
        }

        // This phase finds the cluster, checks it against the CA's hash and reads its configuration with the token.
        const join = parse(assets["kubeadm/worker-1/kubeadm.yaml"]!);
        join.discovery.bootstrapToken.apiServerEndpoint = new URL(plane.server).host;
        Object.assign(join.nodeRegistration, { name: "localhost", criSocket: `unix://${plane.path("absent.sock")}` });
        writeFiles(plane.root, { "join.yaml": stringify({ ...join, skipPhases: [] }) });
        const said = await kubeadm(
            "join",
            "phase",
            "preflight",
            `--config=${plane.path("join.yaml")}`,
            "--ignore-preflight-errors=all",
        );
        assert.match(said, /Reading configuration from the "kubeadm-config" ConfigMap/);
        assert.equal((await plane.request("/api/v1/namespaces/kube-public/configmaps")).status, 401);

        const user = { token: join.discovery.tlsBootstrapToken };
        const as = renderKubeconfig({
            name: "worker",
            server: plane.server,
            ca: { data: assets["tls/ca.crt"]! },
            user,
        });
        assert.equal((await plane.request("/api", { token: join.discovery.bootstrapToken.token })).status, 401);
        for (const right of ["get nodes", "create csr", "create certificatesigningrequests --subresource=nodeclient"]) {
            assert.equal(await plane.kubectl(["auth", "can-i", ...right.split(" ")], { as }), "yes\n");
        }
        await assert.rejects(plane.kubectl(["get", "-n", "kube-system", "secrets"], { as }), /forbidden/);
    });
});
