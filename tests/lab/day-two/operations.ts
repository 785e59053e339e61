// Each operation follows its runbook under traffic, and then checks what it was for.
import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { scriptIn } from "../../support/rendered";
import { checkWorkload, merge, until, webPod } from "../harness";
import { assertRefused } from "../mistakes/support";
import type { Site } from "./site";

const kubeletCertificate = "/var/lib/kubelet/pki/kubelet-client-current.pem";
const token = (file) => / token: (\S+)/.exec(scriptIn(file))[1];

/** The status of a request from the hub with only these credentials. */
function statusWith({ lab }: Site, ...credentials) {
    const trust = ["--cacert", `${lab.assetDir}/tls/ca-bundle.crt`];
    return lab.runInHub([
        "curl",
        "-so",
        "/dev/null",
        "-w",
        "%{http_code}",
        ...trust,
        ...credentials,
        `${lab.server}/api`,
    ]);
}

const bearer = (value) => ["-H", `Authorization: Bearer ${value}`];

async function assertUpRefuses(site: Site, changes, reason) {
    const before = site.lab.asset("nodes/cp-1/install.sh");
    const outcome = await site.lab.attemptUp(merge(site.description, changes));
    assert.notEqual(outcome.status, 0);
    assert.match(outcome.stdout + outcome.stderr, reason);
    assert.ok(site.lab.asset("nodes/cp-1/install.sh") === before);
}

/** Checks the date that the reconciler gave a node's token, and moves it into the past. */
async function expireToken({ lab }: Site, name) {
    const value = token(lab.asset(`nodes/${name}/install.sh`));
    const secret = ["-n", "kube-system", `secret/bootstrap-token-${value.split(".")[0]}`];
    const { metadata, data } = JSON.parse(await lab.kubectl(["get", ...secret, "-o", "json"]));
    assert.equal(Date.parse(atob(data.expiration)) - Date.parse(metadata.creationTimestamp), 2 * 3600_000);
    await lab.kubectl(["patch", ...secret, "-p", '{"stringData":{"expiration":"2020-01-01T00:00:00Z"}}']);
    return value;
}

/** The serial numbers of the leaves in the asset folder, on the controllers' disks, and in their TLS handshakes. */
async function leafSerials({ lab }: Site) {
    const serials = {};
    const add = (place, pem) => {
        const { ca, serialNumber } = new X509Certificate(pem);
        if (!ca) serials[place] = serialNumber;
    };
    const files = readdirSync(`${lab.assetDir}/tls`).filter((file) => file.endsWith(".crt"));
    for (const file of files) add(`assets ${file}`, lab.asset(`tls/${file}`));
    for (const name of ["cp-1", "cp-2", "cp-3"]) {
        const node = lab.node(name);
        const onDisk = await node.run("cd /etc/kubernetes/pki && tail -vn+1 *.crt");
        for (const [, file, pem] of onDisk.matchAll(/==> (\S+) <==\n([^]*?END CERTIFICATE-----)/g)) {
            add(`${name} ${file}`, pem);
        }
        for (const [port, leaf] of Object.entries({ 6443: "apiserver", 2379: "etcd-server", 2380: "etcd-peer" })) {
            const handshake = `openssl s_client -connect ${node.address}:${port} </dev/null 2>/dev/null || true`;
            add(`${name}:${port} ${leaf}-${name}.crt`, await node.run(handshake));
        }
    }
    return serials;
}

export async function renew(site: Site, roll = () => site.measure("Renewal", () => site.follow("Renew certificates"))) {
    const { lab } = site;
    const [ca, before] = [lab.asset("tls/ca.crt"), await leafSerials(site)];
    await roll();
    assert.equal(lab.asset("tls/ca.crt"), ca);
    const after = await leafSerials(site);
    assert.deepEqual(Object.keys(after), Object.keys(before));
    for (const [place, serial] of Object.entries(after)) {
        assert.notEqual(serial, before[place], place);
        assert.equal(serial, after[`assets ${place.split(" ")[1]}`], place);
    }
    await site.assertSettled("cp-1");
}

/** Runs `work` beside a Node whose machine is dead, and checks that it replaced kube-proxy's pods on all others. */
async function besideDeadNode({ lab }: Site, work) {
    const conditions = [{ type: "Ready", status: "Unknown", reason: "NodeStatusUnknown" }];
    const metadata = { name: "dead", labels: { "kubernetes.io/os": "linux" } };
    const status = { conditions, capacity: { cpu: "2", memory: "2Gi", pods: "10" } };
    await lab.kubectl(["create", "-f", "-"], {
        input: JSON.stringify({ apiVersion: "v1", kind: "Node", metadata, status }),
    });
    const proxies = async (on) => {
        const { items } = JSON.parse(
            await lab.kubectl(["-n", "kube-system", "get", "pods", `--field-selector=${on}`, "-o=json"]),
        );
        return items.map((pod) => pod.metadata.name).filter((name) => name.startsWith("kube-proxy-"));
    };
    await until("kube-proxy's pod on the dead node", async () => (await proxies("spec.nodeName=dead")).length === 1);
    const before = await proxies("spec.nodeName!=dead");
    await work();
    const after = await proxies("spec.nodeName!=dead");
    assert.equal((await proxies("spec.nodeName=dead")).length, 1);
    assert.deepEqual([after.length, after.filter((name) => before.includes(name))], [before.length, []]);
    await lab.kubectl(["delete", "node/dead"]);
}

const authorities = ["clusterCa", "etcdCa", "frontProxyCa"];
const inPhase = (phase) => ({
    pki: { rotation: Object.fromEntries(authorities.map((root) => [root, { generation: 2, phase }])) },
});

function keepOldAdmin(site: Site) {
    writeFileSync(site.file("old-admin.pem"), site.lab.asset("tls/admin.crt") + site.lab.asset("tls/admin.key"));
    return () => statusWith(site, "--cert", site.file("old-admin.pem"));
}

async function assertSigning(site: Site, expiredToken) {
    const ca = new X509Certificate(site.lab.asset("tls/ca.crt"));
    assert.ok(new X509Certificate(await site.lab.node("worker-1").read(kubeletCertificate)).verify(ca.publicKey));
    assert.equal(await statusWith(site, ...bearer(expiredToken)), "401");
    await site.assertSettled("worker-1");
}

export async function rotateAuthorities(site: Site) {
    const oldAdmin = keepOldAdmin(site);
    const expired = await expireToken(site, "worker-1");
    await besideDeadNode(site, () =>
        site.measure("CAs: trust and sign, beside a dead node", () => site.follow("Stop at a phase")),
    );
    await assertSigning(site, expired);
    assert.equal(await oldAdmin(), "200");

    site.description = merge(site.description, { pki: { rotation: undefined } });
    await site.measure("CAs: drop the old", () => site.follow("Rotate the CAs"));
    assert.equal(await oldAdmin(), "401");
    await checkWorkload(site.lab, "worker-1", "cp-1");
}

/** A renewal and the CAs' rotation with `up` and the scripts alone, which are killed and given in the wrong order. */
export async function rotateByHand(site: Site) {
    const { lab } = site;
    const oldAdmin = keepOldAdmin(site);
    const first = lab.asset("nodes/worker-1/install.sh");
    await assertUpRefuses(site, inPhase("sign"), /pki\.rotation\.clusterCa/);

    // Between two files, and after a restart that is not yet noted.
    site.interrupt("cp-1", "activate_release mv 6", "update_kubelet mark_fresh 1");
    const trust = merge(inPhase("trust"), { pki: { renewTrigger: "1" } });
    await renew(site, () => site.measure("Renewal, and CAs: trust both", () => site.changeByHand(trust)));
    const workerState = () =>
        lab.kubectl(["get", "node/worker-1", "-o=jsonpath={.metadata.annotations.cluster-bootstrap/record}"]);
    const trusting = await workerState();

    const expired = await expireToken(site, "worker-1");
    // Between two pods, and with the old certificate removed and no new one yet.
    site.interrupt("cp-2", "start_api start_pod 1");
    site.interrupt("worker-1", "move_to_new_ca restart_kubelet 1");
    await site.measure("CAs: sign with the new", () => site.changeByHand(inPhase("sign")));
    await assertSigning(site, expired);
    assert.equal(await oldAdmin(), "200");
    await assertRefused(lab.node("worker-1"), first, /These files are older/);
    await assertRefused(lab.node("worker-1"), first, /clusterCa: these files skip a rotation phase/, ["--allow-older"]);

    // A controller does not drop the old CA while a node says that it is a phase behind.
    const report = (record) =>
        lab.kubectl(["annotate", "--overwrite", "node/worker-1", `cluster-bootstrap/record=${record}`]);
    const signing = await workerState();
    await lab.up(merge(site.description, inPhase("drop")));
    await report(trusting);
    const script = lab.asset("nodes/cp-1/install.sh");
    await assertRefused(lab.node("cp-1"), script, /worker-1 has not finished the previous phase/);
    await report(signing);

    await site.measure("CAs: drop the old", () => site.changeByHand(inPhase("drop")));
    assert.equal(await oldAdmin(), "401");
}

export async function rotateKeys(site: Site) {
    const { lab } = site;
    const accountToken = () => lab.kubectl(["create", "token", "default"]);
    const old = await accountToken();
    assert.equal(await statusWith(site, ...bearer(old)), "200");
    // That no write is lost here shows that the Secrets were rewritten: only the new key is left to read them.
    const heading = "Rotate the service-account and encryption keys";
    await site.measure("Service-account and encryption keys: three phases", () => site.follow(heading));
    assert.equal(lab.asset("tls/encryption-config.yaml").match(/secret:/g).length, 1);
    assert.equal(await statusWith(site, ...bearer(old)), "401");
    assert.equal(await statusWith(site, ...bearer(await accountToken())), "200");
}

export async function rotateTokens(site: Site) {
    const current = () => bearer(token(site.lab.asset("nodes/worker-1/install.sh")));
    const old = current();
    const shared = bearer(token(site.lab.asset("auth/kubeconfig-kubelet")));
    assert.equal(await statusWith(site, ...shared), "200");
    await site.measure("Join tokens", () => site.follow("Rotate the join tokens"));
    assert.notDeepEqual(current(), old);
    assert.equal(await statusWith(site, ...current()), "200");
    await until("the old token to be refused", async () => (await statusWith(site, ...shared)) === "401", {
        seconds: 30,
    });
}

export async function upgrade(site: Site) {
    const { lab } = site;
    const old = lab.asset("nodes/worker-1/install.sh");
    await assertUpRefuses(site, { kubernetesVersion: "1.35.0" }, /kubernetesVersion/);
    await assertUpRefuses(site, { serviceCidr: "10.4.0.0/24" }, /serviceCidr/);
    await lab.up(merge(site.description, { kubernetesVersion: "1.34.3" }));
    await assertRefused(lab.node("worker-1"), lab.asset("nodes/worker-1/install.sh"), /Upgrade the controllers first/);

    const { metadata, spec } = webPod("default", "tenant", {
        nodeSelector: { "kubernetes.io/hostname": "worker-1" },
        tolerations: [],
    });
    const { labels } = metadata;
    await lab.apply({
        apiVersion: "apps/v1",
        kind: "Deployment",
        metadata,
        spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
    });
    await lab.kubectl(["rollout", "status", "deployment/tenant"]);
    const tenants = async () => (await lab.kubectl(["get", "pods", "-l", "app=tenant", "-o", "name"])).split("\n");
    const before = await tenants();

    await site.measure("Upgrade from 1.33 to 1.34", () => site.follow("Upgrade Kubernetes"));
    await lab.kubectl(["rollout", "status", "deployment/tenant"]);
    assert.deepEqual(
        (await tenants()).filter((pod) => before.includes(pod)),
        [],
    );
    await until("every node to be upgraded and uncordoned", async () => {
        const { items } = JSON.parse(await lab.kubectl(["get", "nodes", "-o", "json"]));
        return items.every(
            ({ spec, status }) => !spec.unschedulable && status.nodeInfo.kubeletVersion.startsWith("v1.34"),
        );
    });
    assert.match(await lab.kubectl(["get", "--raw", "/version"]), /"minor": "34/);
    assert.match(await lab.kubectl(["-n", "kube-system", "get", "daemonset/kube-proxy", "-o=wide"]), /proxy:v1\.34/);
    assert.equal(readFileSync(site.file("runbooks.log"), "utf8").match(/add-ons stay as they are/g)?.length, 2);
    await assertRefused(lab.node("worker-1"), old, /kubernetes: minor 34 cannot become 33/, ["--allow-older"]);
}

export async function grow(site: Site) {
    await Promise.all([site.addMachine("cp-2"), site.addMachine("cp-3")]);
    await site.measure("One to three controllers", () => site.follow("Grow to three controllers"));
    assert.deepEqual(await site.etcdMembers(), ["cp-1", "cp-2", "cp-3"]);
    await site.lab.kubectl([
        "wait",
        "node/cp-3",
        "--for=jsonpath={.metadata.labels.node-role\\.kubernetes\\.io/control-plane}",
    ]);
}

async function nodeNames({ lab }: Site) {
    return (await lab.kubectl(["get", "nodes", "-o=jsonpath={.items[*].metadata.name}"])).split(" ");
}

export async function replaceMember(site: Site) {
    await site.addMachine("cp-4");
    await site.measure("A controller loses power and is replaced", async () => {
        await site.lab.node("cp-3").powerOff();
        await site.follow("Replace a controller");
    });
    assert.deepEqual(await site.etcdMembers(), ["cp-1", "cp-2", "cp-4"]);
    assert.ok(!(await nodeNames(site)).includes("cp-3"));
}

export async function rebuildFounder(site: Site) {
    await site.measure("The founder is rebuilt on an empty disk", async () => {
        await site.wipe("cp-1");
        await site.follow("Rebuild a machine");
    });
    assert.deepEqual(await site.etcdMembers(), ["cp-1", "cp-2", "cp-4"]);
}

export async function addAndRemoveWorker(site: Site) {
    const { lab } = site;
    const other = lab.asset("nodes/worker-1/install.sh");
    await site.addMachine("worker-2");
    await site.measure("A worker is added", () => site.follow("Add a worker"));
    assert.ok(lab.asset("nodes/worker-1/install.sh") === other);
    await lab.waitForNodes(["worker-2"]);
    const credentials = bearer(token(lab.asset("nodes/worker-2/install.sh")));
    await site.measure("A worker is drained and removed", () => site.follow("Remove a node"));
    await lab.node("worker-2").run("test ! -e /etc/kubernetes");
    assert.ok(!(await nodeNames(site)).includes("worker-2"));
    await until("its token to be refused", async () => (await statusWith(site, ...credentials)) === "401", {
        seconds: 30,
    });
}

export async function backUp(site: Site) {
    const node = site.lab.node("cp-1");
    site.backedUp = [...site.written];
    assert.equal(await node.run("systemctl is-active cluster-bootstrap-backup.timer"), "active");
    await node.run("for _ in 1 2; do systemctl start cluster-bootstrap-backup.service; sleep 1; done");
    await site.follow("Back up");
    assert.equal(await node.run("ls /var/backups/cluster-bootstrap | wc -l"), "2");
    assert.equal(await node.run("ls /root/etcd-*.tar.age | wc -l"), "3");
}

export async function restore(site: Site) {
    const controllers = await site.etcdMembers();
    const keptWrites = site.backedUp;
    const since = site.written.filter((name) => !keptWrites.includes(name));
    await site.measure("Restore after every controller's disk is wiped", async () => {
        await Promise.all(controllers.map((name) => site.wipe(name)));
        await site.follow("Restore");
        return { keptWrites };
    });
    const stored = await site.storedWrites();
    assert.deepEqual(
        since.filter((name) => stored.has(name)),
        [],
    );
    assert.deepEqual(await site.etcdMembers(), controllers);
    await site.assertSettled("cp-1");
    await checkWorkload(site.lab, "worker-1", "cp-1");
}
