import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { describe, it } from "node:test";
import { parseAllDocuments } from "yaml";
import { everything, minimal, sampleSecrets, standard } from "../support/clusters";
import { refused, runCommand, succeeded } from "../support/command";
import { scratchFolder } from "../support/folders";

function run(args, ...descriptions) {
    const cwd = scratchFolder();
    const files = descriptions.map((description, index) => {
        fs.writeFileSync(path.join(cwd, `${index}.json`), JSON.stringify(description));
        return `${index}.json`;
    });
    return runCommand([...args, ...files], { cwd, env: { PATH: "" } });
}

function assertNoSecret(text) {
    for (const secret of [...Object.values(sampleSecrets), "PRIVATE KEY"]) assert.ok(!text.includes(secret), secret);
}

describe("check", () => {
    it("accepts the example without a warning", async () => {
        const result = succeeded(await run(["check", path.resolve(__dirname, "../../examples/cluster.yaml")]));
        assert.equal(
            result.stdout,
            "example is valid: Kubernetes 1.36.2, 3 controllers, 0 workers, 1 pool, 0 warnings.\n",
        );
        assert.equal(result.stderr, "");
    });

    it("warns, and still passes", async () => {
        assert.match(succeeded(await run(["check"], minimal)).stderr, /^warning: kubernetesVersion: /m);
    });

    it("prints merged settings as JSON, with defaults and without secrets", async () => {
        const { stdout } = succeeded(await run(["check", "--json"], everything, { networkMtu: 1400 }));
        const { settings, errors } = JSON.parse(stdout);
        assert.deepEqual([settings.networkMtu, settings.apiServer.bindPort, errors], [1400, 6443, []]);
        assertNoSecret(stdout);
    });

    it("lists every problem at once, as text and as JSON", async () => {
        const bad = { ...standard, podCidr: "10.2.0.0/33", networkMtu: -1 };
        refused(await run(["check"], bad), /2 problems in the input/);
        const { status, stdout } = await run(["check", "--json"], bad);
        assert.equal(status, 1);
        assert.deepEqual(
            JSON.parse(stdout)
                .errors.map(({ path }) => path)
                .sort(),
            ["networkMtu", "podCidr"],
        );
    });

    it("reports a missing file in its JSON too", async () => {
        const { status, stdout } = await run(["check", "--json", "absent.yaml"]);
        assert.equal(status, 1);
        assert.match(JSON.stringify(JSON.parse(stdout).errors), /absent.yaml/);
    });

    it("looks inside the keys that the user brings", async () => {
        const key = "-----BEGIN PRIVATE KEY-----\nAAAA\n-----END PRIVATE KEY-----\n";
        const input = { ...standard, pki: { existing: { serviceAccountKey: key } } };
        refused(await run(["check"], input), /pki.existing.serviceAccountKey/);
    });
});

describe("manifests", () => {
    it("prints one stream of objects, static pods included, without a secret", async () => {
        const { stdout } = succeeded(await run(["manifests"], everything));
        const objects = parseAllDocuments(stdout).map((document) => document.toJS());
        for (const object of objects) assert.ok(object.apiVersion && object.kind && object.metadata.name);
        const names = objects.map(({ kind, metadata }) => `${kind}/${metadata.name}`);
        for (const name of ["Pod/kube-apiserver", "Pod/etcd", "Deployment/coredns"])
            assert.ok(names.includes(name), name);
        assertNoSecret(stdout);
    });

    it("prints nothing for bad input", async () => {
        assert.equal(refused(await run(["manifests"], { ...standard, cni: "weave" }), /cni: /).stdout, "");
    });
});

describe("files", () => {
    it("prints a machine's files as text and as JSON, without a secret", async () => {
        const { stdout } = succeeded(await run(["files", "--node", "cp-1"], everything));
        const files = JSON.parse(succeeded(await run(["files", "--json", "--node", "cp-1"], everything)).stdout);
        assert.match(files["/etc/kubernetes/manifests/kube-apiserver.yaml"], /--etcd-servers=/);
        for (const [file, content] of Object.entries(files))
            assert.ok(stdout.includes(`==> ${file} <==\n${content}`), file);
        assertNoSecret(stdout);
    });

    it("prints a pool's", async () => {
        const { stdout } = succeeded(await run(["files", "--pool", "general"], standard));
        assert.match(stdout, /==> .*kubelet\.service <==/);
        assert.doesNotMatch(stdout, /kube-apiserver\.yaml/);
    });

    it("prints nothing unless one machine of the cluster is named", async () => {
        for (const [flags, reason] of [
            [[], /--node NAME or --pool NAME/],
            [["--node", "cp-1", "--pool", "general"], /cannot be used with/],
            [["--node", "cp-1", "--node", "cp-2"], /one machine at a time/],
            [["--node", "cp1"], /Did you mean cp-1\?/],
        ]) {
            assert.equal(refused(await run(["files", ...flags], standard), reason).stdout, "");
        }
    });
});
