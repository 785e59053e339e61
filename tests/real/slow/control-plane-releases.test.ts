import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { flagLifetimes } from "../../../core/releases/removed-flags";
import { isAtLeast } from "../../../core/releases/versions";
import { clusterOf, ControlPlane, eventually, freePort, run, startControlPlane } from "../../support/control-plane";
import { writeFiles } from "../../support/folders";
import { etcdVersions, kubernetesVersions, skipWithout, tool } from "../../support/tools";

const skip = skipWithout(
    ...kubernetesVersions.map((v) => `kube-apiserver@${v}`),
    ...etcdVersions.map((v) => `etcd@${v}`),
);

describe("the real programs of each release", { skip }, () => {
    const everyFlag = { cloudProvider: "external", enableAggregation: true, kubelet: { servingCertificates: true } };
    const cases = [
        {
            kubernetes: "1.32.3",
            etcd: "3.4.16",
            address: "2001:db8::11",
            pods: "fd00:2::/56",
            services: "fd00:3::/112",
            shares: ["fd00:2::/64"],
        },
        {
            kubernetes: "1.33.4",
            etcd: "3.5.16",
            address: "cp-1.example.com",
            pods: "10.2.0.0/16,fd00:2::/56",
            services: "10.3.0.0/24,fd00:3::/112",
            shares: ["10.2.0.0/24", "fd00:2::/64"],
        },
    ];
    for (const { kubernetes, etcd, address, pods, services, shares } of cases) {
        it(`run Kubernetes ${kubernetes} on etcd ${etcd}, with the ranges ${pods}`, async (t) => {
            const { assets } = await clusterOf({
                ...everyFlag,
                kubernetesVersion: kubernetes,
                etcd: { version: etcd },
                podCidr: pods,
                serviceCidr: services,
                nodes: { "cp-1": { role: "controller", address } },
            });
            const plane = await startControlPlane(assets);
            t.after(() => plane.stop());
            assert.equal((await plane.api("/version")).gitVersion.split(/[-+]/)[0], `v${kubernetes}`);
            assert.equal((await plane.request("/version")).status, 401);
            await plane.api("/api/v1/nodes", { metadata: { name: "cp-1" } }, plane.leaf("node-cp-1"));
            const given = await eventually(
                "the node's ranges",
                async () => (await plane.api("/api/v1/nodes/cp-1")).spec.podCIDRs,
            );
            assert.deepEqual(given, shares);
            for (const name of ["kube-apiserver", "kube-controller-manager", "kube-scheduler"]) {
                const deprecated = plane.log(name).match(/^Flag --\S+ has been deprecated/gm) ?? [];
                assert.deepEqual(
                    deprecated.filter((line) => !line.includes("--cloud-provider")),
                    [],
                    name,
                );
            }
        });
    }

    it("lack exactly the flags that the checks refuse for them", async () => {
        for (const [program, lifetimes] of Object.entries(flagLifetimes)) {
            const versions = program === "etcd" ? etcdVersions : [kubernetesVersions[0], kubernetesVersions.at(-1)!];
            for (const version of versions) {
                for (const { names, from, since } of lifetimes) {
                    const refused = Boolean(
                        (from && isAtLeast(version, from)) || (since && !isAtLeast(version, since)),
                    );
                    for (const name of names.filter((name) => !name.includes("*"))) {
                        // The unknown flag at the end keeps the program from starting.
                        const said = await run(tool(program, version), [`--${name}=1`, "--zz"]).catch(String);
                        const unknown = new RegExp(`(unknown flag|not defined): --?${name}$`, "m").test(said);
                        assert.equal(unknown, refused, `${program} ${version} --${name}`);
                    }
                }
            }
        }
    });
});

describe("a real API server", { skip }, () => {
    it("uses an external etcd, with its CA as PEM and the client's pair as files", async (t) => {
        const store = await startControlPlane((await clusterOf()).assets, ["etcd"]);
        const plane = new ControlPlane();
        t.after(() => Promise.all([store.stop(), plane.stop()]));
        const { cert = "", key = "" } = store.leaf("etcd-client");
        const credentials = {
            caCert: store.assets["tls/etcd-ca.crt"],
            certFile: "/srv/etcd/c.pem",
            keyFile: "/srv/etcd/k.pem",
        };
        const { assets } = await clusterOf({
            etcd: { endpoints: [`https://etcd.example.com:${store.port(2379)}`], credentials, prefix: "/tenant" },
            // Flags that cannot stand beside our authentication file. Nothing listens at the issuer.
            kubeApiserverExtraFlags: [
                `--oidc-issuer-url=https://127.0.0.1:${await freePort()}`,
                "--oidc-client-id=k8s",
            ],
        });
        writeFiles(plane.path("/srv/etcd"), { "c.pem": cert, "k.pem": key });
        await (await plane.install(assets)).start("kube-apiserver");
        assert.match(await store.etcdctl(["get", "/tenant/namespaces/", "--prefix", "--keys-only"]), /kube-system/);
        assert.equal((await plane.request("/api/v1/namespaces")).status, 403);
    });

    it("starts with --anonymous-auth=false, and its probes still pass", async (t) => {
        const { assets } = await clusterOf({ kubeApiserverExtraFlags: ["--anonymous-auth=false"] });
        const plane = await startControlPlane(assets, ["etcd", "kube-apiserver"]);
        t.after(() => plane.stop());
        assert.equal((await plane.request("/livez")).status, 401);
    });
});
