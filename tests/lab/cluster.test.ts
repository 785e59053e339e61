import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import path from "node:path";
import { after, before, describe, it } from "node:test";
import { controllerChecks, failures, nodeChecks } from "./cis/checks";
import { gatherFacts } from "./cis/facts";
import { asKubelet, requestNodeCertificate } from "./credentials";
import { busyboxImage, checkWorkload, Lab, skipWithoutLab, until, webPod } from "./harness";
import { impatient } from "./mistakes/support";
import { bootStandardCluster, controllers, workers } from "./standard";

describe("three controllers and two workers", { skip: skipWithoutLab() }, () => {
    let lab: Lab;
    const step = (name: string, work: () => Promise<void>) => it(name, () => lab.logging(work));
    const everyNode = [...controllers, ...workers];

    before(async () => {
        lab = await Lab.create();
        await lab.logging(() => bootStandardCluster(lab));
    });
    after(() => lab.destroy());

    step("turn Ready with their roles, labels and taints", async () => {
        const row = async (name) => {
            const { metadata, spec, status } = JSON.parse(await lab.kubectl(["get", "node", name, "-o=json"]));
            return {
                ready: status.conditions.find(({ type }) => type === "Ready").status,
                roles: Object.keys(metadata.labels).flatMap((key) => key.split("node-role.kubernetes.io/").slice(1)),
                taints: (spec.taints ?? []).map(({ key }) => key),
                tier: metadata.labels.tier,
                pool: metadata.labels["node-restriction.kubernetes.io/pool"],
            };
        };
        const plain = { ready: "True", taints: [], tier: undefined, pool: undefined };
        const controller = { ...plain, roles: ["control-plane"], taints: ["node-role.kubernetes.io/control-plane"] };
        const expected = [
            ...controllers.map(() => controller),
            { ...plain, roles: ["ingress"], tier: "front" },
            { ...plain, roles: ["batch"], pool: "spot" },
        ];
        await until("roles", async () => (assert.deepEqual(await Promise.all(everyNode.map(row)), expected), true));
    });

    step("a pod uses DNS, a Service and a pod on another node, and serves logs and exec", () =>
        checkWorkload(lab, "w1", "spot-a"),
    );

    step("kubelets serve certificates from the cluster's CA, each for its own address only", async () => {
        const dial = (...args) =>
            lab.attemptInHub(["curl", "-sS", "--cacert", path.join(lab.assetDir, "tls/ca-bundle.crt"), ...args]);
        for (const { address } of lab.nodes) {
            await until(address, async () => (await dial(`https://${address}:10250/pods`)).stdout === "Unauthorized");
        }
        const [own, other] = [lab.address("w1"), lab.address("spot-a")];
        const posing = await dial("--connect-to", `${other}:10250:${own}:10250`, `https://${other}:10250/pods`);
        assert.match(posing.stderr, /no alternative certificate subject name/);
    });

    step("a node's token earns its own name and no other", async () => {
        const ask = (name) => requestNodeCertificate(lab, lab.node("w1"), name);
        const verdicts = await Promise.all(["w1", "c1", "spot-a", "unknown"].map(ask));
        assert.deepEqual(verdicts, ["issued", "denied", "denied", "denied"]);
    });

    step("a pool's token earns a free name once, and never one that is taken", async () => {
        const ask = (name) => requestNodeCertificate(lab, lab.node("spot-a"), name);
        const verdicts = await Promise.all(["spot-b", "c1", "w1", "spot-a"].map(ask));
        assert.deepEqual(verdicts, ["issued", "denied", "denied", "denied"]);
        assert.equal(await ask("spot-b"), "denied");
    });

    step("a worker cannot read another node's Secrets", async () => {
        await lab.kubectl(["create", "secret", "generic", "private", "--from-literal=key=value"]);
        const volumes = [{ name: "private", secret: { secretName: "private" } }];
        await lab.apply(webPod("default", "holder", { nodeName: "spot-a", volumes }));
        const read = (name) => asKubelet(lab.node(name), "get", "secret", "private");
        await until("the pod's own node to read it", async () => (await read("spot-a")).status === 0);
        assert.match((await read("w1")).stderr, /Forbidden/);
        assert.match((await asKubelet(lab.node("w1"), "get", "secrets", "-A")).stderr, /Forbidden/);
        const byToken = "kubectl --kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf get secret private";
        assert.match((await lab.node("w1").attempt(byToken)).stderr, /Forbidden/);
    });

    step("a worker cannot delete a node or give itself a role", async () => {
        const attempts = [
            ...["c1", "spot-a", "w1"].map((name) => ["delete", "node", name]),
            ["label", "node", "w1", "node-role.kubernetes.io/control-plane="],
        ];
        for (const args of attempts) assert.match((await asKubelet(lab.node("w1"), ...args)).stderr, /Forbidden/);
    });

    step("a worker cannot reach etcd, and holds no key but its own", async () => {
        const url = (port) => `https://${lab.address("c1")}:${port}/version`;
        const pki = "/etc/kubernetes/pki";
        const asApiServer = `curl -sSfk --cert ${pki}/etcd-client.crt --key ${pki}/etcd-client.key ${url(2379)}`;
        assert.match(await lab.node("c2").run(asApiServer), /etcdserver/);

        const worker = lab.node("w1");
        for (const port of [2379, 2380]) {
            for (const identity of ["", "--cert /var/lib/kubelet/pki/kubelet-client-current.pem"]) {
                const { stdout, stderr } = await worker.attempt(`curl -sSfk ${identity} ${url(port)}`);
                assert.equal(stdout, "");
                assert.match(stderr, /^curl: \((16|35|52|55|56)\)/, "the handshake is refused");
            }
        }
        assert.equal((await worker.attempt(`curl -s http://${lab.address("c1")}:2381/metrics`)).status, 7);
        const keys = await worker.run(
            "grep -rl 'PRIVATE KEY' /etc/kubernetes /var/lib/{cluster-bootstrap,kubelet/pki}",
        );
        for (const file of keys.split("\n")) assert.match(file, /^\/var\/lib\/kubelet\/pki\/kubelet-(client|server)-/);
    });

    step("nobody without credentials gets more than the API's health", async () => {
        const get = (url) => lab.runInHub(["curl", "-sk", "-o/dev/null", "-w%{http_code}", `${lab.server}${url}`]);
        assert.deepEqual(await Promise.all(["/livez", "/version", "/api"].map(get)), ["200", "401", "401"]);
    });

    step("the CIS checks that fail are exactly the exceptions in docs/cis.md", async () => {
        const page = readFileSync(path.join(__dirname, "../../docs/cis.md"), "utf8");
        const exceptions = page.split(/^## /m).find((section) => section.startsWith("Exceptions")) ?? "";
        const failed = new Set();
        for (const node of lab.nodes) {
            const checks = controllers.includes(node.name) ? { ...controllerChecks, ...nodeChecks } : nodeChecks;
            for (const number of await failures(checks, await gatherFacts(lab, node))) failed.add(number);
        }
        assert.deepEqual([...failed].sort(), exceptions.match(/(?<=^\| )[\d.]+/gm)?.sort());
    });

    step("status finds every check in order", async () => {
        await until("status", async () => {
            const { status, stdout } = await lab.cli(["status", lab.assetDir, "--json"]);
            const found = JSON.parse(stdout).checks.map(({ name, status }) => `${name} ${status}`);
            const expected = ["api", "etcd", "control-plane", "nodes", "dns", "files", "addons"].map(
                (name) => `${name} ok`,
            );
            assert.deepEqual([status, found.sort()], [0, expected.sort()], stdout);
            return true;
        });
    });

    step("running the scripts again restarts nothing", async () => {
        const programs = "containerd|kubelet|etcd|kube-(apiserver|controller-manager|scheduler|proxy)|haproxy|coredns";
        const running = `pgrep -af '^(\\S*/)?(${programs})( |$)' | cut -d' ' -f1,2
            systemctl show -p InvocationID cluster-bootstrap-reconciler`;
        const snapshot = () => Promise.all(lab.nodes.map((node) => node.run(running)));
        const earlier = await snapshot();
        assert.match(earlier[0], /kube-apiserver/);
        await Promise.all([lab.install([...controllers, "w1"]), lab.install(["spot-a"], { pool: "spot" })]);
        await checkWorkload(lab, "spot-a", "c1");
        assert.deepEqual(await snapshot(), earlier);
    });

    step("a script fails on an add-on that does not come up, and reports its files only once it does", async () => {
        const patch = (initContainers) => {
            const change = JSON.stringify({ spec: { template: { spec: { initContainers } } } });
            return lab.kubectl(["-n", "kube-system", "patch", "daemonset/kube-proxy", "--type=merge", "-p", change]);
        };
        const applying = () =>
            lab.kubectl(["get", "node/c1", "-o=jsonpath={.metadata.annotations.cluster-bootstrap/applying}"]);
        await patch([{ name: "broken", image: busyboxImage, command: ["false"] }]);
        const { status, stdout } = await lab.node("c1").install(impatient(lab.asset("nodes/c1/install.sh"), 10));
        assert.equal(status, 1, stdout);
        assert.match(stdout, /the add-ons to roll out.*\nunready DaemonSet\/kube-proxy kube-proxy-/);
        assert.notEqual(await applying(), "");

        await patch(null);
        await lab.install(["c1"]);
        assert.equal(await applying(), "");
    });

    step("other nodes leave an API server whose etcd is down", async () => {
        const connections = (node, to) =>
            node.run(`ss -Htnp state established dst ${to.address}:6443 | grep -c haproxy || true`);
        const worker = lab.node("w1");
        const api = (node) => node.run("pgrep -x kube-apiserver");
        const sick = lab.node("c2");
        const server = await api(sick);
        // As a kubelet's do, these connections last. The balancer spreads them over the controllers.
        await worker.write("/root/admin.conf", lab.asset("auth/kubeconfig"));
        await worker.run(`for _ in 1 2 3 4 5 6; do
            systemd-run -q --slice=watchers kubectl --kubeconfig=/root/admin.conf -s https://127.0.0.1:7443 get --raw '/api/v1/namespaces?watch=1'
        done`);
        const watchers = async () => Number(await worker.run("pgrep -cx kubectl || true"));
        await until(
            "connections to it",
            async () => (await connections(worker, sick)) >= 2 && (await watchers()) === 6,
        );

        await sick.run("mv /etc/kubernetes/manifests/etcd.yaml /root/");
        try {
            await until("its etcd to stop", async () => (await sick.attempt("pgrep -x etcd")).status === 1);
            await until("its connections to end", async () => (await watchers()) < 6, { seconds: 20 });
            assert.equal(await api(sick), server);
            const renewals = async () => {
                const names = everyNode.map((name) => `lease/${name}`);
                const times = "-o=jsonpath={.items[*].spec.renewTime}";
                return (await lab.kubectl(["-n", "kube-node-lease", "get", ...names, times])).split(" ");
            };
            const earlier = await renewals();
            const allRenewed = async () => (await renewals()).every((time, index) => time !== earlier[index]);
            await until("every kubelet to renew its lease", allRenewed, { seconds: 30 });
        } finally {
            await worker.run("systemctl stop watchers.slice");
            await sick.run("mv /root/etcd.yaml /etc/kubernetes/manifests/");
        }
        await until("its API server", () =>
            lab.kubectl([`--server=https://${sick.address}:6443`, "get", "--raw=/readyz"]),
        );
    });

    step("the API outlives a controller's power cut, and the controller rejoins", async () => {
        const lease = [
            "-n",
            "kube-system",
            "get",
            "lease/kube-controller-manager",
            "-o=jsonpath={.spec.holderIdentity}",
        ];
        const leader = lab.node((await lab.kubectl(lease)).split("_")[0]);
        const worker = lab.node("w1");
        await worker.write("/root/admin.conf", lab.asset("auth/kubeconfig"));
        const balanced = "kubectl --kubeconfig=/root/admin.conf --server=https://127.0.0.1:7443 --request-timeout=15s";
        const write = (name) => worker.run(`${balanced} create configmap ${name}`);

        await leader.powerOff();
        let tries = 0;
        await until("a write through the balancer", () => write(`first-${tries++}`), { seconds: 60 });
        // More than one round of the balancer's backends. Giving the dead one up ends the connection that waits for it.
        const failed = [];
        for (let count = 0; count < 6; count++) {
            await write(`while-off-${count}`).catch((error) => (failed.push(error), write(`while-off-${count}`)));
        }
        assert.ok(failed.length <= 1, failed.join("\n"));
        await checkWorkload(lab, "w1", "spot-a");

        await leader.powerOn();
        const own = `--server=https://${leader.address}:6443`;
        await until("its API server", () => lab.kubectl([own, "get", "configmap", "while-off-5"]));
        await until("its etcd member", () => leader.run("curl -sSf http://127.0.0.1:2381/readyz"));
        await checkWorkload(lab, leader.name, "w1");
        await lab.waitForNodes(everyNode);
    });
});
