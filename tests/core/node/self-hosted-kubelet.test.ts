import assert from "node:assert/strict";
import { it } from "node:test";
import { selfHostedKubelet } from "../../../core/kubelet/self-hosted";
import { settingsOf } from "../../support/clusters";

it("the self-hosted kubelet sees the folders of an external etcd's credentials, each once", () => {
    const credentials = { caFile: "/etc/kubernetes/ca.crt", certFile: "/etc/etcd/a.crt", keyFile: "/etc/etcd/a.key" };
    const etcd = { endpoints: ["https://etcd.example.com:2379"], credentials };
    const { volumes } = selfHostedKubelet(settingsOf({ disableSelfHostedKubelet: false, etcd })).spec.template.spec;
    const folders = volumes
        .map(({ hostPath }) => hostPath.path)
        .filter((path) => /^\/etc\/(etcd|kubernetes)$/.test(path));
    assert.deepEqual(folders, ["/etc/kubernetes", "/etc/etcd"]);
});
