// From machines that have only SSH to a cluster and back, with the command alone.
import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { after, before, describe, it } from "node:test";
import { Lab, type Outcome, until } from "./harness";
import { Operator, skipWithoutOperator } from "./operator";

const controllers = ["c1", "c2", "c3"];
const machines = [...controllers, "w1"];

/** Gives all that the command said. */
function exited(wanted: number, { status, stdout, stderr }: Outcome): string {
    assert.equal(status, wanted, stdout + stderr);
    return stdout + stderr;
}

describe("four machines that have only SSH", { skip: skipWithoutOperator() }, () => {
    let lab: Lab;
    let operator: Operator;
    const step = (name: string, work: () => Promise<void>) => it(name, () => lab.logging(work));
    const plan = () => operator.attempt("plan", "cluster.yaml");
    const apply = () => operator.run("apply", "cluster.yaml", "--yes");
    const nodeNames = async () =>
        (await operator.kubectl("get", "nodes", "-oname")).replaceAll("node/", "").split("\n");

    /** Which processes of the cluster run on each of these machines. */
    function processes(names: string[]): Promise<string[]> {
        const programs = "containerd|kubelet|etcd|kube-(apiserver|controller-manager|scheduler|proxy)|haproxy|coredns";
        const list = `pgrep -af '^(\\S*/)?(${programs})( |$)' | cut -d' ' -f1,2
            systemctl show -p InvocationID cluster-bootstrap-reconciler`;
        return Promise.all(names.map((name) => lab.node(name).run(list)));
    }

    before(async () => {
        lab = await Lab.create();
        operator = await lab.logging(() => Operator.create(lab, machines));
    });
    after(() => lab.destroy());

    step("init describes three controllers and a worker", async () => {
        const { nodes } = await operator.init(machines);
        assert.deepEqual(
            Object.entries(nodes).map(([name, { role, address }]) => [name, role, address]),
            machines.map((name) => [name, controllers.includes(name) ? "controller" : "worker", lab.address(name)]),
        );
    });

    step("plan has changes for every machine, and makes none", async () => {
        const said = exited(2, await plan());
        for (const name of machines) {
            assert.match(said, new RegExp(`\\b${name}\\b`));
            await lab.node(name).run("test ! -e /etc/kubernetes -a ! -e /var/lib/cluster-bootstrap");
        }
        assert.deepEqual([lab.stateDir, lab.assetDir].filter(existsSync), []);
    });

    step("apply founds a cluster that passes verify", async () => {
        await apply();
        assert.deepEqual(await nodeNames(), machines);
        await operator.run("verify");
    });

    step("plan then has nothing to do, and a second apply restarts nothing", async () => {
        const earlier = await processes(machines);
        assert.match(earlier[0], /kube-apiserver/);
        exited(0, await plan());
        await apply();
        assert.deepEqual(await processes(machines), earlier);
    });

    step("an apply with nothing to do leaves another run's lock alone", async () => {
        const lease = {
            ...{ apiVersion: "coordination.k8s.io/v1", kind: "Lease", spec: { holderIdentity: "another" } },
            metadata: { name: "cluster-bootstrap-apply", namespace: "kube-system" },
        };
        const input = JSON.stringify(lease);
        await lab.kubectl(["create", "-f-"], { input });
        assert.match(await apply(), /Nothing to do/);
        assert.equal(await lab.kubectl(["get", "-f-", "-ojsonpath={..holderIdentity}"], { input }), "another");
        await lab.kubectl(["delete", "-f-"], { input });
    });

    step("an edited file and a stopped kubelet are shown, and repaired", async () => {
        const file = "/etc/kubernetes/kubelet.yaml";
        const [edited, stopped] = [lab.node("c2"), lab.node("w1")];
        const [content, others] = [await edited.run(["cat", file]), await processes(["c1", "c3"])];
        await edited.run(`echo '# mine' >>${file}`);
        await stopped.run("systemctl stop kubelet");

        const said = exited(2, await plan());
        assert.ok(said.includes(file), said);
        assert.match(said, /\bw1\b[^]*\bkubelet(?!\.yaml)/);
        assert.notEqual(await edited.run(["cat", file]), content);

        await apply();
        assert.equal(await edited.run(["cat", file]), content);
        await stopped.run("systemctl is-active kubelet");
        assert.deepEqual(await processes(["c1", "c3"]), others);
        await lab.waitForNodes(machines);
        exited(0, await plan());
    });

    step("kubeconfig gives a person their name, and only the rights of their group", async () => {
        const file = operator.file("ada.kubeconfig");
        writeFileSync(file, await operator.run("kubeconfig", "--user", "ada", "--group", "readers"));
        const asAda = (...args: string[]) => lab.attemptInHub(["kubectl", `--kubeconfig=${file}`, ...args]);
        assert.equal(exited(0, await asAda("auth", "whoami", "-ojsonpath={.status.userInfo.username}")), "ada");
        assert.match(exited(1, await asAda("get", "pods")), /Forbidden/);
        await operator.kubectl("create", "clusterrolebinding", "readers", "--clusterrole=view", "--group=readers");
        await until("the group's rights", async () => (await asAda("get", "pods")).status === 0);
    });

    step("reset refuses two controllers of three", async () => {
        const earlier = await processes(machines);
        assert.match(exited(1, await operator.attempt("reset", "c2", "c3", "--yes")), /quorum/);
        assert.deepEqual(await processes(machines), earlier);
        assert.deepEqual(await nodeNames(), machines);
    });

    step("reset takes a worker out, and leaves no key or unit on it", async () => {
        const worker = lab.node("w1");
        const token = await worker.run("sed -n 's/^ *token: *//p' /etc/kubernetes/bootstrap-kubelet.conf");
        const places =
            "/etc/kubernetes /var/lib/kubelet /var/lib/cluster-bootstrap /run/cluster-bootstrap* /root /home /tmp";
        const search = `grep -rlsF -e 'PRIVATE KEY' -f - ${places} || true`;
        const keys = () => worker.run(search, { input: token.replace(/["']/g, "") });
        assert.match(await keys(), /bootstrap-kubelet\.conf[^]*kubelet-client-/);

        await operator.run("reset", "w1", "--yes");
        assert.equal(await keys(), "");
        assert.equal(await worker.run("find /etc/systemd/system -name 'kubelet*' -o -name 'cluster-bootstrap*'"), "");
        assert.equal((await worker.attempt("pgrep -x 'kubelet|kube-proxy|haproxy'")).status, 1);
        assert.deepEqual(await nodeNames(), controllers);
    });
});
