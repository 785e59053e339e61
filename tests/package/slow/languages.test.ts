// The examples in other languages, by the commands in their READMEs. Only a release of Pulumi has their hosts.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { before, describe, it } from "node:test";
import { onPath } from "../../../scripts/tools/locate";
import { verifyLeaves } from "../../support/certificates";
import { repository } from "../../support/engine";
import { contentsOf, scratchFolder } from "../../support/folders";
import { scriptIn } from "../../support/rendered";
import { skipWithoutUpstream } from "../../support/upstream";
import { codeUnder } from "../support/markdown";
import { pulumiEnvironment, sh } from "../support/shell";

const password = "a-password-of-the-test";

/** `unknown` edits the program so that the worker's address comes from a resource that does not exist yet. */
const languages = {
    python: {
        needs: "python3",
        file: "__main__.py",
        unknown: (text) =>
            text
                .replace(
                    "cluster = ",
                    `other = ClusterBootstrap("other", cluster_name="other", api_servers=["192.0.2.99"],
                        etcd_servers=["192.0.2.99"], pki={"issuer": Issuer.BUILTIN})\n$&`,
                )
                .replace('"192.0.2.21"', 'other.ca_cert.apply(lambda _: "192.0.2.22")'),
    },
    go: {
        needs: "go",
        file: "main.go",
        unknown: (text) =>
            text
                .replace(
                    "cluster, err :=",
                    `other, _ := bootstrap.NewClusterBootstrap(ctx, "other", &bootstrap.ClusterBootstrapArgs{
                        ClusterName: pulumi.String("other"),
                        ApiServers: pulumi.ToStringArray([]string{"192.0.2.99"}),
                        EtcdServers: []pulumi.StringInput{pulumi.String("192.0.2.99")},
                        Pki: &bootstrap.PkiArgsArgs{Issuer: &issuer},
                    })\n$&`,
                )
                .replace(
                    'pulumi.String("192.0.2.21")',
                    'other.CaCert.ApplyT(func(string) string { return "192.0.2.22" }).(pulumi.StringOutput)',
                ),
    },
    yaml: {
        needs: "node",
        file: "Pulumi.yaml",
        unknown: (text) =>
            text
                .replace(
                    "resources:\n",
                    `variables:
  address: { "fn::select": [1, { "fn::split": ["|", "\${other.caCert}|192.0.2.22"] }] }
$&  other:
    type: cluster-bootstrap:ClusterBootstrap
    properties: { clusterName: other, apiServers: [192.0.2.99], etcdServers: [192.0.2.99], pki: { issuer: builtin } }\n`,
                )
                .replace("192.0.2.21", '"${address}"'),
    },
};

for (const [name, { needs, file, unknown }] of Object.entries(languages)) {
    const skip = skipWithoutUpstream("pulumi") || (onPath(needs).length === 0 && `${needs} is not on PATH`);

    describe(`the ${name} example`, { skip }, () => {
        let cwd, env, printed;
        const run = (script) => sh(`exec 2>&1\n${script}`, { cwd, env });
        const assets = () => contentsOf(path.join(cwd, "assets"));
        const edit = (change) =>
            fs.writeFileSync(path.join(cwd, file), change(fs.readFileSync(path.join(cwd, file), "utf8")));

        before(async () => {
            const clone = scratchFolder();
            fs.symlinkSync(path.join(repository, "provider"), path.join(clone, "provider"));
            cwd = path.join(clone, "examples", name);
            const filter = (entry) => !/\/(sdks|venv|assets|Pulumi\.\w+\.yaml)$/.test(entry);
            fs.cpSync(path.join(repository, "examples", name), cwd, { recursive: true, filter });
            env = { ...pulumiEnvironment(), REGISTRY_PASSWORD: password };
            printed = await run(codeUnder(`examples/${name}/README.md`, "Running it"));
        });

        it("writes the cluster's files, and exports them", async () => {
            assert.doesNotMatch(printed, /^\s*warning: (?!using pulumi-language)/m);
            verifyLeaves(contentsOf(path.join(cwd, "assets/tls")));
            assert.ok(scriptIn(assets()["nodes/worker-1/install.sh"]).includes(password));
            const outputs = JSON.parse(await sh("pulumi stack output --json --show-secrets", { cwd, env }));
            assert.deepEqual(outputs, {
                server: "https://192.0.2.11:6443",
                kubeconfig: assets()["auth/kubeconfig"],
                workerUserData: assets()["nodes/worker-1/cloud-init.yaml"],
            });
        });

        it("shows and stores no secret", async () => {
            const shown = printed + (await run("pulumi stack export"));
            assert.match(printed, /kubeconfig *: \[secret\]/);
            assert.doesNotMatch(shown, new RegExp(`${password}|PRIVATE KEY|client-key-data|#cloud-config`));
        });

        it("changes nothing in a second update with a refresh", async () => {
            const earlier = assets();
            await run("pulumi up --yes --skip-preview --refresh --expect-no-changes");
            assert.deepEqual(assets(), earlier);
        });

        it("previews with an address that is not known yet", async () => {
            edit(unknown);
            const preview = await run("pulumi preview --diff");
            assert.match(preview, /single workers or pools: .* => \[unknown\]/);
            assert.ok(!preview.includes(password));
            await run("pulumi up --yes --skip-preview");
            assert.match(scriptIn(assets()["nodes/worker-1/install.sh"]), /192\.0\.2\.22/);
        });

        it("says why it refuses a change", async () => {
            edit((text) => text.replace("10.96.0.0/16", "10.97.0.0/16"));
            const refusal = await run("if pulumi preview; then exit 1; fi");
            assert.match(refusal, /serviceCidr: cannot change/);
        });
    });
}
