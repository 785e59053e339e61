// The releases that no package holds. See docs/lab.md for where they go.
import assert from "node:assert/strict";
import { symlinkSync, writeFileSync } from "node:fs";
import { after, before, describe, it } from "node:test";
import { tool } from "../../support/tools";
import { upstream } from "../../support/upstream";
import { busyboxImage, checkWorkload, Lab, type LabRegistry, merge, mirrorUpstream, mirrorVersions } from "../harness";
import { registryTools, serveMirror, serveRegistry, skipWithoutLab, until, webPod, withLab } from "../harness";
import { run } from "../harness/process";
import { memberNames, pki, work } from "../mistakes/support";
import { Operator } from "../operator";
import { planOf, withoutLoss } from "../planned";
import { pair } from "./pair";

const skipWithout = (...more: string[]) => skipWithoutLab("ssh", "ssh-keygen", ...registryTools, ...more);

/** Plain machines that download every program, pull our images with a password, and the tests' own through a mirror. */
async function plainSite(lab: Lab, controllers: string[], workers: string[], changes: object) {
    const [mirror, registry] = [await serveMirror(lab), await serveRegistry(lab)];
    const site = merge(registry.arguments, {
        ssh: { user: "ops" },
        host: { startupTimeoutSeconds: 120 },
        install: { kubernetes: "binaries", runtime: "binaries", versions: mirrorVersions, mirror: mirror.url },
        runtime: { registryMirrors: { "lab.invalid": [`https://${registry.host}/v2/lab`] } },
    });
    const description = merge(lab.describe(controllers, workers, site), changes);
    const operator = await Operator.create(lab, [...controllers, ...workers], {}, { bare: true });
    lab.writeDescription(description);
    await lab.expect(description);
    await registry.fill(description);
    await registry.push(description, busyboxImage, `${registry.host}/lab/busybox:1`);
    return { operator, mirror, registry };
}

const runtimesOf = async (lab: Lab) =>
    (await lab.kubectl(["get", "nodes", "-ojsonpath={..containerRuntimeVersion}"])).split(" ");

/**
 * With cgroup v1, systemd moves some pause processes out of their group in `devices`, where runc looks for them. Then
 * containerd 2 takes a sandbox of 1.6 for empty, and its pod starts anew. This puts them back.
 */
const mendSandboxes = `[Service]
ExecStartPre=-/bin/bash -c 'cd /sys/fs/cgroup/pids; for group in $$(find kubepods.slice -name "*.scope"); do \\
    mkdir -p ../devices/$$group; xargs -rn1 <$$group/cgroup.procs >../devices/$$group/cgroup.procs; done'
`;

const needs = ["containerd@2", "etcd@3.5.32", "etcd@3.6", "age", "age-keygen"];

describe("containerd 2 and etcd 3.6", { skip: skipWithout(...needs) }, () => {
    const controllers = ["c1", "c2", "c3"];
    let lab: Lab, operator: Operator, registry: LabRegistry, containerd: string, etcd: string;
    let hasFailed = false;

    function step(name, body) {
        it(name, async (test) => {
            assert.ok(!hasFailed, "An earlier step has failed.");
            hasFailed = true;
            await lab.logging(() => body(test));
            hasFailed = false;
        });
    }

    const apply = () => operator.run("apply", "cluster.yaml", "--yes");
    const write = (name: string) => operator.kubectl("create", "secret", "generic", name, "--from-literal=a=b");
    const etcdOn = async (name: string) => {
        const tls = `--cacert ${pki}/etcd-ca-bundle.crt --cert ${pki}/etcd-maintenance.crt --key ${pki}/etcd-maintenance.key`;
        return JSON.parse(await lab.node(name).run(`curl -sSf ${tls} https://127.0.0.1:2379/version`));
    };
    const isOnNewEtcd = async (name: string) => {
        assert.deepEqual(await etcdOn(name), { etcdserver: etcd, etcdcluster: "3.6.0", storage: "3.6.0" });
        return true;
    };

    before(async () => {
        lab = await Lab.create({ etcd: "3.5.32" });
        await lab.logging(async () => {
            const key = `${lab.folder}/backup.key`;
            await run([tool("age-keygen"), "-o", key]);
            const backup = { recipient: await run([tool("age-keygen"), "-y", key]) };
            const nodes = Object.fromEntries(controllers.map((name) => [name, { taints: [] }]));
            const site = await plainSite(lab, controllers, ["w1"], { nodes, etcd: { backup } });
            ({ operator, registry } = site);
            symlinkSync(tool("age"), operator.file("hub/bin/age"));
            [containerd, etcd] = [
                await mirrorUpstream(site.mirror, "containerd", "2"),
                upstream("etcd", "3.6").version,
            ];
            await apply();
        });
    });
    after(() => lab.destroy());

    step("one apply moves to both from 1.6 and 3.5 under traffic, and a pod runs on", async (test) => {
        await lab.apply(webPod("default", "old", { nodeName: "c2" }));
        await operator.kubectl("wait", "--for=condition=Ready", "pod/old", "--timeout=60s");
        const server = () => lab.node("c2").run("pgrep -x httpd");
        const earlier = await server();
        assert.equal((await etcdOn("c1")).etcdserver, "3.5.32");
        assert.match((await runtimesOf(lab)).join(), /^(containerd:\/\/1\.6\.[^,]*,?){4}$/);
        await write("before-upgrade");
        writeFileSync(
            operator.file("old.tar.age"),
            await lab.node("c1").read(await lab.node("c1").run(`${work}/backup.sh`)),
        );

        for (const node of lab.nodes) {
            await node.write("/etc/systemd/system/containerd.service.d/lab.conf", mendSandboxes, "644");
        }
        await operator.edit({ etcd: { version: etcd }, install: { versions: { containerd } } });
        await registry.fill(operator.description);
        test.diagnostic(await withoutLoss(operator, "w1", "upgrade", apply));

        for (const name of controllers) await until(`etcd 3.6 on ${name}`, () => isOnNewEtcd(name), { seconds: 30 });
        const wanted = `containerd://${containerd}`;
        await until(wanted, async () => (await runtimesOf(lab)).every((it) => it === wanted), { seconds: 30 });
        assert.equal(await server(), earlier);
        // Its shim is still 1.6's.
        assert.equal(await operator.kubectl("exec", "old", "--", "hostname"), "old");
        await operator.kubectl("delete", "pod/old", "--timeout=30s");
        await until("the old pod to end", async () => (await lab.node("c2").attempt("pgrep -x httpd")).status === 1, {
            seconds: 30,
        });
        assert.deepEqual((await planOf(operator)).stages, []);
    });

    step("a controller with an empty disk boots on both, and joins", async () => {
        await operator.wipe("c3");
        await apply();
        assert.deepEqual(await memberNames(lab.node("c3")), controllers);
        await checkWorkload(lab, "c3", "c1");
        assert.ok(registry.pulls().some((line) => line.startsWith("200 GET /v2/lab/busybox/blobs/")));
        await operator.run("verify");
        await operator.run("status");
    });

    const restore = async (file: string) => {
        await operator.run("restore", file, "--identity", "backup.key", "--yes");
        const secrets = await until("the API", () => operator.kubectl("get", "secrets", "-l!lab", "-oname"), {
            seconds: 60,
        });
        for (const name of controllers) await until(`etcd 3.6 on ${name}`, () => isOnNewEtcd(name), { seconds: 30 });
        return secrets.replaceAll("secret/", "").split("\n");
    };

    step("a backup of 3.6 is restored, and so is one of 3.5", async () => {
        await write("kept");
        writeFileSync(
            operator.file("new.tar.age"),
            await lab.node("c3").read(await lab.node("c3").run(`${work}/backup.sh`)),
        );
        await write("lost");
        assert.deepEqual(await restore("new.tar.age"), ["before-upgrade", "kept"]);
        assert.deepEqual(await restore("old.tar.age"), ["before-upgrade"]);
    });

    step("a reset leaves no container and no mount", async () => {
        // The older backup has brought it back.
        await operator.kubectl("delete", "pod/old", "--now");
        await operator.run("reset", "c2", "--yes");
        await lab.node("c2").run("! pgrep -a 'containerd|etcd|kube' && ! grep -E 'k8s.io|kubelet' /proc/mounts");
        assert.deepEqual(await memberNames(lab.node("c1")), ["c1", "c3"]);
    });
});

/**
 * CRI-O has no setting for what a node lacks: three capabilities, one of which lowering an OOM score takes, and the
 * hugetlb controller, whose empty folder misleads it.
 */
const crunForSandbox = `#!/bin/bash
for word; do
    case \${last:-} in --bundle) file=$word/config.json ;; --process) file=$word ;; esac
    last=$word
done
[ -z "\${file:-}" ] || sed -zi -E 's/("oomScoreAdj": *)-[0-9]+/\\10/; s/("hugepageLimits": *.)[^]]*/\\1/
    s/"CAP_SYS_(TIME|MODULE|RESOURCE)"/"CAP_KILL"/g' "$file"
exec /usr/local/bin/crun "$@"
`;

describe("CRI-O", { skip: skipWithout("crio@1.34", "machine@13") }, () => {
    it("runs a cluster with crun, keeps its pods through a restart, and is reset", () =>
        withLab(
            async (lab) => {
                const { operator, mirror } = await plainSite(lab, ["c1"], ["w1"], {
                    runtime: { cri: "crio", default: "crun", extraConfig: undefined },
                    install: {
                        versions: { containerd: undefined, runc: undefined, crio: upstream("cri-o", "1.34").version },
                    },
                });
                const version = await mirrorUpstream(mirror, "cri-o", "1.34");
                for (const node of lab.nodes) {
                    await node.write("/opt/lab/crun", crunForSandbox, "755");
                    const path = "/opt/lab:/usr/local/bin:/usr/sbin:/usr/bin";
                    await node.write(
                        "/etc/systemd/system/crio.service.d/lab.conf",
                        `[Service]\nEnvironment=PATH=${path}\n`,
                        "644",
                    );
                }
                await operator.run("apply", "cluster.yaml", "--yes");
                assert.deepEqual(
                    await runtimesOf(lab),
                    pair.map(() => `cri-o://${version}`),
                );
                await checkWorkload(lab, "w1", "c1");
                await operator.run("verify");

                const [controller, worker] = lab.nodes.toSorted((a, b) => a.name.localeCompare(b.name));
                assert.match(await controller.run("/usr/local/bin/crun --root /run/crun list"), / running /);
                const processes = () => controller.run("pgrep -x crio; pgrep -x etcd");
                const earlier = (await processes()).split("\n");
                await operator.edit({ runtime: { extraConfig: '[crio.runtime]\nlog_level = "warn"\n' } });
                await operator.run("apply", "cluster.yaml", "--yes");
                assert.deepEqual(
                    (await processes()).split("\n").map((id, at) => id === earlier[at]),
                    [false, true],
                );
                assert.deepEqual((await planOf(operator)).stages, []);

                const stored = (kind) => worker.run(`cat /var/lib/containers/storage/overlay-${kind}/*${kind}.json`);
                assert.match(await stored("containers"), /kube-proxy/);
                await operator.run("reset", "w1", "--yes");
                await worker.run(
                    "! pgrep -a 'crio|conmon|kube|haproxy' && ! grep -E 'overlay/|kubelet|/run/(net|ipc|uts)ns/' /proc/mounts",
                );
                assert.match(await stored("containers"), /^(\[\]\s*)+$/);
                assert.match(await stored("images"), /kube-proxy/);
            },
            { debian: "13" },
        ));
});
