// A site without internet access: machines with no image on them, and servers that hold only what `artifacts` lists.
import assert from "node:assert/strict";
import { readFileSync, symlinkSync } from "node:fs";
import path from "node:path";
import { after, before, describe, it } from "node:test";
import { busyboxImage, checkWorkload, hubAddress, Lab, type LabRegistry, merge, mirrorVersions } from "../harness";
import { registryTools, serveMirror, serveRegistry, skipWithoutLab, webPod } from "../harness";
import { place } from "../harness/cache";
import { serveFolder } from "../harness/mirror";
import { Operator } from "../operator";

describe("a private registry", { skip: skipWithoutLab("ssh", "ssh-keygen", ...registryTools) }, () => {
    let lab: Lab;
    let operator: Operator;
    let registry: LabRegistry;
    const step = (name: string, work: () => Promise<void>) => it(name, () => lab.logging(work));
    const verifyMirror = () => operator.attempt("artifacts", "cluster.yaml", "--verify", "--arch", "amd64");
    const otherCa = "/etc/containerd/certs.d/other.invalid/kubernetes.crt";

    before(async () => {
        lab = await Lab.create();
        registry = await serveRegistry(lab);
        operator = await Operator.create(lab, ["c1"]);
        await operator.addMachine("w1", { bare: true });
        const changes = merge(registry.arguments, {
            ssh: { user: "ops" },
            install: {
                ...{ kubernetes: "binaries", runtime: "binaries", versions: mirrorVersions },
                mirror: `http://${hubAddress}:8090`,
            },
            // imageRegistry leaves the user's own manifests alone, so this image comes through a mirror.
            extraManifests: {
                own: JSON.stringify(
                    webPod("kube-system", "own", { nodeName: "c1", automountServiceAccountToken: false }),
                ),
            },
            runtime: {
                registryMirrors: { "lab.invalid": [`https://${registry.host}/v2/lab`] },
                registries: { "other.invalid": { caCert: registry.login.caCert } },
            },
        });
        await lab.expect(lab.describe(["c1"], ["w1"], changes));
        lab.writeDescription(lab.describe(["c1"], ["w1"], changes));
    });
    after(() => lab.destroy());

    step("artifacts --verify names all that is missing, until the list has been copied", async () => {
        const site = await serveFolder(lab, path.dirname(place(lab.folder, "hub/site/-")), hubAddress, 8090);
        const empty = await verifyMirror();
        const { images, downloads } = await registry.fill(operator.description);
        assert.equal(empty.status, 1);
        for (const { target } of [...images, ...downloads]) {
            assert.ok(empty.stdout.includes(`missing ${target}: not there`) !== target.includes("arm64"), target);
        }
        assert.ok(images.some(({ source, target }) => source === busyboxImage && target.startsWith(registry.host)));

        const upstream = await serveMirror(lab);
        for (const { source, target } of downloads.filter(({ source }) => !source.includes("arm64"))) {
            const from = path.join(upstream.folder, source.slice("https://".length));
            symlinkSync(from, place(site.folder, new URL(target).pathname));
        }
        const filled = await verifyMirror();
        assert.equal(filled.status, 0, filled.stdout + filled.stderr);
    });

    step("apply refuses a wrong password before it changes a machine", async () => {
        const withPassword = (password: string) => ({ runtime: { registries: { [registry.host]: { password } } } });
        await operator.edit(withPassword("not-the-password"));
        const { status, stdout, stderr } = await operator.attempt("apply", "cluster.yaml", "--yes");
        await operator.edit(withPassword(registry.login.password));
        assert.equal(status, 1);
        assert.match(stdout + stderr, /nodes\.w1.*cannot pull .*401 to the password/);
        await lab.node("w1").run("test ! -e /etc/kubernetes");
    });

    step("apply founds a cluster that pulls everything from it", async () => {
        for (const node of lab.nodes) await node.run("test ! -e /var/lib/containerd");
        // Beside a hosts.toml, containerd finds a registry's CA in another way. This mirror is down.
        await operator.edit({ runtime: { registryMirrors: { [registry.host]: [`https://${hubAddress}:1`] } } });
        const { status, stdout, stderr } = await operator.attempt("apply", "cluster.yaml", "--yes");
        assert.equal(status, 0, stdout + stderr);
        assert.doesNotMatch(stdout + stderr, /able to pull|is refused by/);
        await operator.run("verify");
        await checkWorkload(lab, "w1", "c1");
        for (const name of ["mirror/pause", "mirror/etcd", "mirror/library/haproxy", "lab/busybox"]) {
            const pulled = registry.pulls().some((line) => line.startsWith(`200 GET /v2/${name}/blobs/`));
            assert.ok(pulled, name);
        }
    });

    step("a new image is pulled beforehand, and a CA that leaves the description leaves the nodes", async () => {
        const scheduler = `registry.k8s.io/other-scheduler:v${lab.kubernetes}`;
        await lab.node("w1").run(["test", "-f", otherCa]);
        await operator.edit({
            containerImages: { kube_scheduler: scheduler },
            runtime: { registries: { "other.invalid": undefined }, registryMirrors: { [registry.host]: undefined } },
        });
        assert.match(
            (await verifyMirror()).stdout,
            /^missing \S+\/mirror\/other-scheduler\S+ not there.*\nMissing: 1 of/,
        );
        await registry.fill(operator.description);
        const runtimes = () => Promise.all(lab.nodes.map((node) => node.run("pgrep -x containerd")));
        const earlier = await runtimes();
        await operator.run("apply", "cluster.yaml", "--yes");
        assert.match(await lab.node("c1").run("cat /var/log/cluster-bootstrap.log"), /Pulling images\n\S+ /);
        assert.match(await lab.node("c1").run("ls /var/log/pods; journalctl -u containerd -o cat"), /Name:pull-\d+/);
        assert.deepEqual(await runtimes(), earlier);
        for (const node of lab.nodes) await node.run(["test", "!", "-e", otherCa]);
        const again = [`--image=${lab.settings.containerImages.pause}`, "--image-pull-policy=Always"];
        await operator.kubectl("run", "again", ...again);
        await operator.kubectl("wait", "--for=condition=Ready", "pod/again", "--timeout=60s");
        await operator.kubectl("delete", "pod/again", "--now");
    });

    step("no log holds the password, and a reset takes it away", async () => {
        const part = "#$HOME@";
        const worker = lab.node("w1");
        const logs = await worker.run("cat /var/log/cluster-bootstrap.log; journalctl --no-pager");
        assert.ok(registry.login.password.includes(part));
        assert.ok(!(logs + readFileSync(operator.logFile, "utf8")).includes(part));
        const holders = () =>
            worker.run("grep -rlsF -f - /etc /var/lib/cluster-bootstrap /tmp || true", { input: part });
        assert.match(await holders(), /\/etc\/containerd\/config\.toml/);
        await operator.run("reset", "w1", "--yes");
        assert.equal(await holders(), "");
    });
});
