// From a KMS plugin in a static pod to our own key and back, with `apply`, and the mistakes that would lose Secrets.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, before, describe, it } from "node:test";
import { encryptersIn, pluginPod, pluginProgram } from "../../support/kms";
import { Lab, succeeded } from "../harness";
import { busyboxImage } from "../harness/images";
import { Operator, skipWithoutOperator } from "../operator";
import { applyAsPlanned } from "../planned";

const controllers = ["c1", "c2"];
const kms = { name: "vault", endpoint: "unix:///run/kms/socket" };
const plain = "not-for-etcd";

/** No image has Node, so the pod runs the one that the test puts on the machine, with the machine's libraries. */
const libraries = "/usr/lib/x86_64-linux-gnu";
const node = [`${libraries}/ld-linux-x86-64.so.2`, "--library-path", libraries, "/opt/kms/node"];
const folders = Object.entries({ libraries, program: "/opt/kms" });
const pod = pluginPod(
    kms,
    {
        image: busyboxImage,
        command: [...node, "/opt/kms/plugin.js", "/run/kms/socket", "passphrase"],
        volumeMounts: [...folders, ["socket", "/run/kms"]].map(([name, mountPath]) => ({ name, mountPath })),
    },
    folders.map(([name, path]) => ({ name, hostPath: { path } })),
);

describe("two controllers and a KMS plugin", { skip: skipWithoutOperator() }, () => {
    let lab: Lab;
    let operator: Operator;
    let scriptWithoutKms: string;
    const written: string[] = [];
    const step = (name: string, work: () => Promise<void>) => it(name, () => lab.logging(work));
    const scriptOf = (name: string) => lab.asset(`nodes/${name}/install.sh`);
    const agent = (lines: string) =>
        lab.node("c1").run(["bash", "/var/lib/cluster-bootstrap/current/run", "eval", `set_up_shell; ${lines}`]);

    async function write(name: string) {
        await operator.kubectl("create", "secret", "generic", name, `--from-literal=a=${plain}`);
        written.push(name);
    }

    async function assertAllUnder(encrypter: string) {
        const [key, end] = ["/registry/secrets/", "/registry/secrets0"].map((it) => Buffer.from(it).toString("base64"));
        const stored = await agent(`etcd_post "$OWN_ETCD/v3/kv/range" '${JSON.stringify({ key, range_end: end })}'`);
        assert.deepEqual(encryptersIn(stored, plain), [encrypter]);
        for (const name of controllers) {
            const server = `--server=https://${lab.address(name)}:6443`;
            const { items } = JSON.parse(await operator.kubectl(server, "get", "secrets", "-ojson"));
            assert.deepEqual(
                items.map(({ metadata, data }) => [metadata.name, atob(data.a)]),
                written.map((secret) => [secret, plain]),
            );
        }
    }

    before(async () => {
        lab = await Lab.create();
        await lab.logging(async () => {
            operator = await Operator.create(lab, controllers);
            for (const name of controllers) {
                await lab.node(name).write("/opt/kms/node", readFileSync(process.execPath), "755");
                await lab.node(name).write("/opt/kms/plugin.js", readFileSync(pluginProgram));
                await lab.node(name).run([...node, "-e", "require('node:http2')"]);
            }
        });
    });
    after(() => lab.destroy());

    step("one founds the cluster under the plugin, and the other joins it", async () => {
        const description = lab.describe(controllers, [], {
            ssh: { user: "ops" },
            host: { startupTimeoutSeconds: 150 },
            etcd: { founders: ["c1"] },
            apiServer: { kms },
            staticPods: { kms: pod },
        });
        lab.writeDescription(description);
        await operator.supplyImages(description);
        await operator.run("apply", "cluster.yaml", "--yes");
        await write("first");
        await write("second");
        await assertAllUnder("kms:v2:vault");
    });

    step("a backup from under the plugin is restored", async () => {
        await agent("(pack_snapshot) >/root/backup.tar");
        await lab.node("c2").write("/root/backup.tar", await lab.node("c1").read("/root/backup.tar"));
        await operator.kubectl("delete", "secret", "first");
        await lab.install(controllers, { args: ["--restore", "/root/backup.tar"] });
        await assertAllUnder("kms:v2:vault");
    });

    step("the plugin's pod cannot leave together with kms", async () => {
        await operator.edit({ apiServer: { kms: undefined }, staticPods: undefined });
        const { status, stdout, stderr } = await operator.attempt("apply", "cluster.yaml", "--yes");
        assert.equal(status, 1);
        assert.match(stdout + stderr, /staticPods\.kms: serves the KMS plugin vault/);
    });

    step("apply moves the Secrets back", async () => {
        await operator.edit({ staticPods: { kms: pod } });
        assert.equal((await applyAsPlanned(operator)).stages.length, 3);
        await assertAllUnder("secretbox:v1:generation-1");
    });

    step("the backup is then refused, and --rollback takes one phase back", async () => {
        const { status, stdout } = await lab.node("c1").install(scriptOf("c1"), ["--restore", "/root/backup.tar"]);
        assert.equal(status, 2);
        assert.match(stdout, /need the KMS plugin vault at unix:\/\/\/run\/kms\/socket/);

        succeeded("the rollback", await lab.node("c1").install(scriptOf("c1"), ["--rollback"]));
        assert.match(await agent('cat "$WORK/record"'), / kms=own,vault@/);
    });

    step("the pod can then go, and every Secret is there", async () => {
        await operator.edit({ staticPods: undefined });
        await operator.run("apply", "cluster.yaml", "--yes");
        await lab
            .node("c1")
            .run("! grep -rqs kms /etc/kubernetes/manifests /etc/kubernetes/pki/encryption-config.yaml");
        await assertAllUnder("secretbox:v1:generation-1");
    });

    step("up refuses the leap, and apply takes its three steps", async () => {
        scriptWithoutKms = scriptOf("c1");
        await operator.edit({ apiServer: { kms }, staticPods: { kms: pod } });
        const { status, stderr } = await operator.attempt("up", "cluster.yaml", "--yes");
        assert.equal(status, 1);
        assert.match(stderr, /would leave Secrets unreadable[^]*phase: "read"/);

        const applied = await operator.attempt("apply", "cluster.yaml", "--yes");
        assert.match(succeeded("apply", applied) + applied.stderr, /Stage 3 of 3: Secrets all stored with KMS/);
        await write("third");
        await assertAllUnder("kms:v2:vault");
    });

    step("the node refuses its script from before the plugin, even as an older one", async () => {
        const { status, stdout } = await lab.node("c1").install(scriptWithoutKms, ["--allow-older"]);
        assert.equal(status, 2);
        assert.match(stdout, /going from vault@\/run\/kms\/socket to own would leave Secrets unreadable/);
    });
});
