import assert from "node:assert/strict";
import path from "node:path";
import { it } from "node:test";
import { stringify } from "yaml";
import { readInputs } from "../../../formats";
import { clusterOf, eventually, run, startControlPlane } from "../../support/control-plane";
import { contentsOf, scratchFolder, writeFiles } from "../../support/folders";
import { kubeadmPods, kubeadmAssetsOf } from "../../support/kubeadm";
import { etcdVersions, kubernetesVersions, skipWithout, tool } from "../../support/tools";

const programs = ["etcd", "kube-apiserver"];
const issuer = "https://old-issuer.example.com";

it("adopts a cluster that the real kubeadm made", { skip: skipWithout("etcd", "kubeadm") }, async (t) => {
    const old = scratchFolder();
    const config = path.join(scratchFolder(), "kubeadm.yaml");
    const apiVersion = "kubeadm.k8s.io/v1beta4";
    const documents = [
        {
            apiVersion,
            kind: "InitConfiguration",
            localAPIEndpoint: { advertiseAddress: "192.0.2.11" },
            nodeRegistration: { name: "cp-1", criSocket: "unix:///none" },
        },
        {
            apiVersion,
            kind: "ClusterConfiguration",
            kubernetesVersion: `v${kubernetesVersions[0]}`,
            controlPlaneEndpoint: "api.example.com",
            certificatesDir: `${old}/pki`,
            etcd: { local: { imageTag: `${etcdVersions[0]}-0` } },
            apiServer: { extraArgs: [{ name: "service-account-issuer", value: issuer }] },
        },
    ];
    writeFiles(path.dirname(config), { "kubeadm.yaml": documents.map((item) => stringify(item)).join("---\n") });
    await run(tool("kubeadm"), ["init", "phase", "certs", "all", `--config=${config}`]);
    for (const name of ["admin", "super-admin"]) {
        await run(tool("kubeadm"), [
            "init",
            "phase",
            "kubeconfig",
            name,
            `--config=${config}`,
            `--kubeconfig-dir=${old}`,
        ]);
    }
    const pods = await kubeadmPods(config);
    const { "admin.conf": oldAdmin = "", "super-admin.conf": oldSuperAdmin = "" } = contentsOf(old);

    // The old cluster, on kubeadm's own pods. The binding is the one that kubeadm init makes.
    const plane = await startControlPlane(kubeadmAssetsOf(old, pods), programs);
    t.after(() => plane.stop());
    const binding = ["kubeadm:cluster-admins", "--clusterrole=cluster-admin", "--group=kubeadm:cluster-admins"];
    await plane.kubectl(["create", "clusterrolebinding", ...binding], { as: oldSuperAdmin });
    const asOldAdmin = (command: string) =>
        plane.kubectl(["-n", "kube-system", ...command.split(" ")], { as: oldAdmin });
    await eventually("the binding", () => asOldAdmin("create serviceaccount veteran"));
    await asOldAdmin("create secret generic heirloom --from-literal=k=kept");
    const token = (await asOldAdmin("create token veteran")).trim();
    await plane.stop();

    writeFiles(`${old}/manifests`, pods);
    const { args, warnings } = await readInputs([old]);
    assert.ok(
        warnings.some(({ message }) => message.includes(issuer)),
        "the loader names the issuer to keep",
    );
    const serviceAccountIssuers = ["https://kubernetes.default.svc.cluster.local", issuer];
    const { assets } = await clusterOf({ ...args, serviceCidr: "10.96.0.0/12", apiServer: { serviceAccountIssuers } });
    assert.notEqual(assets["tls/apiserver-cp-1.crt"], contentsOf(old)["pki/apiserver.crt"]);
    await (await plane.install(assets)).start(...programs);

    assert.equal(await asOldAdmin("get secret heirloom -o jsonpath={.data.k}"), btoa("kept"));
    const review = await plane.request("/apis/authentication.k8s.io/v1/selfsubjectreviews", { token, body: {} });
    assert.equal(JSON.parse(review.text).status.userInfo?.username, "system:serviceaccount:kube-system:veteran");
    await plane.apply("manifests/rbac/");
    await eventually("our administrator's rights", () =>
        plane.kubectl(["get", "nodes", "-o", "json"], { as: "auth/kubeconfig" }),
    );
});
