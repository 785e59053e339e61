// Two pools with settings of their own, whose members are named by a command, as in a cloud.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { Lab, succeeded, until, webPod } from "../harness";
import { Operator, skipWithoutOperator } from "../operator";

/** Each machine's host name, its pool, and the name that it joins with. */
const members = [
    { host: "m1", pool: "general", name: "ip-m1.lab.internal" },
    { host: "m2", pool: "gpu", name: "ip-m2.lab.internal" },
];
const [general, gpu] = members;

/** runc, but it leaves a trace of each call. */
const tracer = '#!/bin/sh\necho "$@" >>/run/tracer.log\nexec runc "$@"\n';

const settings = {
    kubelet: {
        servingCertificates: true,
        // As saved on Windows, with a service that does not answer at first.
        nodeNameCommand: '[ -e /run/asked ] || { touch /run/asked; exit 7; }\r\necho "IP-$(uname -n).lab.internal"\r\n',
        providerIdCommand: 'echo "lab:///zone-a/i-$(uname -n)"',
    },
    pools: {
        general: {
            kubelet: { extraConfig: "maxPods: 30" },
            runtime: { handlers: { fast: { binary: "/opt/fast" } } },
        },
        gpu: {
            kubelet: { extraConfig: "maxPods: 40", extraFlags: ["--v=3"] },
            runtime: { handlers: { traced: { binary: "/opt/tracer" } } },
        },
    },
};

describe("pools with their own settings", { skip: skipWithoutOperator() }, () => {
    let lab: Lab;
    let operator: Operator;
    const step = (name: string, work: () => Promise<void>) => it(name, () => lab.logging(work));
    const read = (object: string, path: string) => operator.kubectl("get", object, `-ojsonpath={${path}}`);
    const hasRoomFor = (name: string, pods: number) =>
        until(
            `${pods} pods on ${name}`,
            async () => (await read(`node/${name}`, ".status.capacity.pods")) === `${pods}`,
        );
    const kubeletOf = (host: string) => lab.node(host).run("systemctl show -pInvocationID kubelet");
    const nodeNames = async () => (await operator.kubectl("get", "nodes", "-oname")).split("\n");

    before(async () => {
        lab = await Lab.create();
        operator = await lab.logging(() => Operator.create(lab, ["c1"]));
    });
    after(() => lab.destroy());

    step("members join by the commands' names and provider IDs, each with its pool's maxPods", async () => {
        await operator.init(["c1"]);
        await operator.edit(settings);
        await operator.run("apply", "cluster.yaml", "--yes");
        await Promise.all(
            members.map(async ({ host, pool }) => {
                await operator.addMachine(host);
                await lab.install([host], { pool });
            }),
        );
        await lab.waitForNodes(members.map(({ name }) => name));
        assert.deepEqual(await nodeNames(), ["node/c1", `node/${general.name}`, `node/${gpu.name}`]);
        for (const { host, name } of [{ host: "c1", name: "c1" }, ...members]) {
            assert.equal(await read(`node/${name}`, ".spec.providerID"), `lab:///zone-a/i-${host}`);
        }
        await Promise.all([hasRoomFor("c1", 110), hasRoomFor(general.name, 30), hasRoomFor(gpu.name, 40)]);
        assert.match(await lab.node(gpu.host).run("pgrep -ax kubelet"), / --v=3 /);
        assert.doesNotMatch(await lab.node(general.host).run("pgrep -ax kubelet"), /--v=3/);
    });

    step("a RuntimeClass sends its pod to the pool that has it, whose kubelet serves logs by our CA", async () => {
        await lab.node(gpu.host).run(`cat >/opt/tracer <<'END'\n${tracer}END\nchmod 755 /opt/tracer`);
        await lab.node(general.host).run('ln -s "$(command -v runc)" /opt/fast');
        await until("the service account", () => operator.kubectl("get", "serviceaccount", "default"));
        await lab.apply(...["fast", "traced"].map((name) => webPod("default", name, { runtimeClassName: name })));
        await operator.kubectl("wait", "--for=condition=Ready", "pod/fast", "pod/traced", "--timeout=180s");
        assert.equal(await read("pod/fast", ".spec.nodeName"), general.name);
        assert.equal(await read("pod/traced", ".spec.nodeName"), gpu.name);
        assert.match(await lab.node(gpu.host).run("cat /run/tracer.log"), / create /);
        await lab.node(general.host).run("! grep traced /etc/containerd/config.toml");

        await lab.node("c1").run("grep -q kubelet-certificate-authority /etc/kubernetes/manifests/kube-apiserver.yaml");
        for (const pod of ["fast", "traced"]) {
            assert.equal(await until("the pod's log", () => operator.kubectl("logs", pod)), `${pod} started`);
        }
        const serving = "openssl x509 -noout -ext subjectAltName -in /var/lib/kubelet/pki/kubelet-server-current.pem";
        assert.ok((await lab.node(gpu.host).run(serving)).includes(`DNS:${gpu.name}`));
    });

    step("apply updates one pool through a Job, and leaves the other machines alone", async () => {
        const untouched = () => Promise.all([kubeletOf("c1"), kubeletOf(general.host)]);
        const [earlier, script] = [await untouched(), lab.asset("pools/general/install.sh")];
        await operator.edit({ pools: { gpu: { kubelet: { extraConfig: "maxPods: 50" } } } });
        await operator.run("apply", "cluster.yaml", "--yes");
        await hasRoomFor(gpu.name, 50);
        assert.deepEqual(await untouched(), earlier);
        assert.ok(lab.asset("pools/general/install.sh") === script, "the other pool's script has changed");
        succeeded("plan", await operator.attempt("plan", "cluster.yaml"));
        await until("a good status", () => operator.run("status"), { seconds: 60 });
    });

    step("a member rolls back under its name, and status names it as behind", async () => {
        await lab.install([gpu.host], { pool: "gpu", args: ["--rollback"] });
        await hasRoomFor(gpu.name, 40);
        const { stdout } = await operator.attempt("status");
        assert.ok(stdout.includes(gpu.name) && !stdout.includes(general.name), stdout);
    });

    step("a member refuses files that would rename it", async () => {
        const earlier = await kubeletOf(general.host);
        await operator.edit({ kubelet: { nodeNameCommand: undefined } });
        await operator.run("up", "cluster.yaml", "--yes");
        const { status, stdout, stderr } = await lab.node(general.host).install(lab.asset("pools/general/install.sh"));
        assert.equal(status, 2, stdout + stderr);
        assert.match(
            stdout + stderr,
            /This is ip-m1\.lab\.internal, and without kubelet\.nodeNameCommand it would be m1/,
        );
        assert.equal(await kubeletOf(general.host), earlier);
    });

    step("reset takes a member out by its Node's name", async () => {
        await operator.kubectl("delete", "pod", "fast", "traced");
        await operator.run("reset", gpu.name, "--yes");
        assert.deepEqual(await nodeNames(), ["node/c1", `node/${general.name}`]);
        await lab.node(gpu.host).run("test ! -e /etc/kubernetes -a ! -e /var/lib/cluster-bootstrap/node-name.sh");
    });
});
