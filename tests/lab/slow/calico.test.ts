// The real Calico on one controller and one worker, from our manifests as they are. See docs/lab.md for its images.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { after, before, describe, it } from "node:test";
import { tool } from "../../support/tools";
import { skipWithoutUpstream, upstream } from "../../support/upstream";
import { busyboxImage, checkWorkload, hubAddress, Lab, merge, skipWithoutLab, until, webPod } from "../harness";
import { suppliedImages } from "../harness/archives";
import { place, writeFiles } from "../harness/cache";
import { Operator } from "../operator";
import { describePair, pair } from "./pair";

/** The hub lets it pass, and none of the lab's static routes leads into it. */
const podCidr = "10.244.128.0/17";
const inPodCidr = /\b10\.244\.(12[89]|1[3-9]\d|2\d\d)\./;
/** A second address of the hub's stands for a cloud's metadata service. */
const metadataAddress = "10.77.0.254";
const linkMtu = 1400;
/** The second is on Calico's own list, which ours replaces. */
const [failsafePort, otherPort] = [8022, 5473];
const [nodesAs, routerAs] = [64512, 64500];

const calicoArguments = () => ({
    cni: "calico" as const,
    cniVersion: upstream("calico", "3.32").version,
    podCidr,
    networkEncapsulation: "vxlan" as const,
    networkMtu: linkMtu,
    blockedMetadataCidrs: [`${metadataAddress}/32`],
    metadataExemptNamespaces: ["cloud"],
    failsafeInboundHostPorts: [22, 10250, failsafePort].map((port) => ({ protocol: "TCP", port })),
    host: { startupTimeoutSeconds: 150 },
    ssh: { user: "ops" },
});

const routerConfiguration = (nodes: string[]) => `router id ${hubAddress};
protocol device {}
protocol kernel { ipv4 { export all; }; }
template bgp node { local ${hubAddress} as ${routerAs}; passive; ipv4 { import all; export none; }; }
${nodes.map((address) => `protocol bgp from node { neighbor ${address} as ${nodesAs}; }`).join("\n")}
`;

/** With no token, a rotation leaves it running. */
const pod = (namespace: string, name: string, nodeName: string, spec = {}) =>
    webPod(namespace, name, { nodeName, automountServiceAccountToken: false, ...spec });

const running = (script: string) => ({
    containers: [{ name: "main", image: busyboxImage, command: ["sh", "-c", script] }],
});

const policy = (name: string, app: string, spec: object) => ({
    apiVersion: "networking.k8s.io/v1",
    kind: "NetworkPolicy",
    metadata: { name, namespace: "shop" },
    spec: { podSelector: { matchLabels: { app } }, ...spec },
});

const skip = skipWithoutUpstream("calico@3.32") || skipWithoutLab("ssh", "ssh-keygen", "busybox", "curl", "bird");

describe("Calico", { skip }, () => {
    let lab: Lab, operator: Operator, server: string, service: string;
    const refusals = new Set<string>();

    const kubectl = (namespace: string, ...args: string[]) => lab.kubectl(["-n", namespace, ...args]);
    const onBoth = (command: string) => Promise.all(pair.map((name) => lab.node(name).run(command)));
    const apply = (...flags: string[]) => operator.run("apply", "cluster.yaml", "--yes", ...flags);
    const soon = (what: string, probe: () => Promise<unknown>) => until(what, probe, { seconds: 40, everyMs: 500 });

    /** `name` is NAMESPACE/POD. */
    function inPod(name: string, script: string): Promise<string> {
        const [namespace = "", pod = ""] = name.split("/");
        return kubectl(namespace, "exec", pod, "--", "sh", "-c", script);
    }

    /** Waits until `host` gives this answer to the pod, which is "nothing" where the packets are dropped. */
    const gets = (name: string, host: string, answer: string) =>
        soon(`${name} to get ${answer} from ${host}`, async () => {
            assert.equal(await inPod(name, `timeout 2 wget -qO- http://${host} || echo nothing`), answer);
            return true;
        });

    const hubGets = (host: string, answer: string) =>
        soon(`the hub to get ${answer} from ${host}`, async () => {
            assert.equal(await lab.runInHub(`${tool("curl")} -sm2 http://${host} || echo nothing`), answer);
            return true;
        });

    async function start(...pods: ReturnType<typeof pod>[]): Promise<void> {
        await lab.apply(...pods);
        for (const { metadata } of pods) {
            await kubectl(metadata.namespace, "wait", "--for=condition=Ready", `pod/${metadata.name}`, "--timeout=60s");
        }
    }

    /** A pod's log goes with it, so this follows every step. */
    async function noteRefusals(): Promise<void> {
        const logs = "/var/log/pods/kube-system_calico-*/*/*.log /var/log/calico/cni/cni.log";
        for (const lines of await onBoth(`grep -hsE 'is forbidden|unknown field' ${logs} || true`)) {
            for (const line of lines.split("\n").filter(Boolean)) refusals.add(line);
        }
    }

    /** Beside the lab's own logs. */
    async function saveNetwork(): Promise<void> {
        const folder = await lab.saveLogs();
        const script = `exec 2>&1; ip address; ip route; iptables-nft-save -c; iptables-legacy-save -c; nft list ruleset
            tail -v -n 1000 /var/log/pods/kube-system_calico-*/*/*.log /var/log/calico/cni/cni.log`;
        for (const node of lab.nodes) {
            const { stdout } = await node.attempt(["bash", "-c", script]);
            writeFileSync(place(folder, `${node.name}-calico-${Date.now()}.log`), stdout);
        }
        await lab.attemptInHub(["sh", "-c", 'cp "$1"/hub/*.log "$2"', "-", lab.folder, folder]);
    }

    const logging = (work: () => Promise<void>) =>
        lab.logging(() =>
            work().catch(async (error: unknown) => {
                await saveNetwork();
                throw error;
            }),
        );

    const step = (name: string, work: (note: (text: string) => void) => Promise<void>) =>
        it(name, (test) => logging(() => work((text) => test.diagnostic(text)).finally(noteRefusals)));

    async function boot(): Promise<void> {
        operator = await Operator.create(lab, pair, calicoArguments());
        const supplied = (await suppliedImages()).map(({ name }) => name);
        for (const [key, name] of Object.entries(lab.settings.containerImages)) {
            assert.ok(!key.startsWith("calico") || supplied.includes(name), `No archive holds ${name}.`);
        }
        await onBoth(`rm /etc/cni/net.d/10-bridge.conflist; ip link set eth0 mtu ${linkMtu}`);
        await lab.runInHub([tool("ip"), "address", "add", `${metadataAddress}/24`, "dev", "br0"]);
        writeFiles(lab.folder, { "hub/web/index.html": "hub" });
        lab.serve("web", [tool("busybox"), "httpd", "-f", "-p", "80", "-h", path.join(lab.folder, "hub/web")]);

        lab.writeDescription(merge(describePair(lab), calicoArguments()));
        await apply();
        for (const namespace of ["shop", "cloud"]) {
            await lab.kubectl(["create", "namespace", namespace]);
            await soon("a service account", () => kubectl(namespace, "get", "serviceaccount", "default"));
        }
        await kubectl("shop", "create", "service", "clusterip", "server", "--tcp=80:8080");
        await start(
            pod("shop", "server", "c1"),
            pod("shop", "client", "w1"),
            pod("shop", "stranger", "w1"),
            pod("cloud", "driver", "w1"),
        );
        server = await kubectl("shop", "get", "pod/server", "-o=jsonpath={.status.podIP}");
        service = await kubectl("shop", "get", "service/server", "-o=jsonpath={.spec.clusterIP}");
    }

    before(async () => {
        lab = await Lab.create();
        await logging(boot);
    });
    after(() => lab.destroy());

    step("carries pods, Services and DNS between nodes through VXLAN", async () => {
        assert.match(server, inPodCidr);
        for (const host of [`${server}:8080`, service, "server"]) await gets("shop/client", host, "server");
        assert.match(await lab.node("w1").run(`ip route get ${server}`), / dev vxlan\.calico /);
        await operator.run("verify");
        await operator.run("plan", "cluster.yaml");
    });

    step("gives pods the largest MTU that the link carries in one piece", async () => {
        const mtu = Number(await inPod("shop/client", "cat /sys/class/net/eth0/mtu"));
        assert.equal(mtu, linkMtu - 50);
        assert.deepEqual(await onBoth("cat /sys/class/net/vxlan.calico/mtu"), [`${mtu}`, `${mtu}`]);
        const fragments = () => onBoth("nstat -asz IpFragCreates | awk '/Frag/ { print $2 }'");
        const earlier = await fragments();
        await inPod("shop/client", `ping -c 1 -W 5 -s ${mtu - 28} ${server}`);
        assert.deepEqual(await fragments(), earlier);
        await lab.node("w1").run(["bash", "-c", `head -c ${linkMtu} /dev/zero >/dev/udp/${hubAddress}/9`]);
        assert.notDeepEqual(await fragments(), earlier, "A packet that is too large would have been counted.");
    });

    async function checkPolicy(): Promise<void> {
        await gets("shop/stranger", service, "server");
        const from = [{ podSelector: { matchLabels: { app: "client" } } }];
        await lab.apply(policy("only-client", "server", { ingress: [{ from }] }));
        await gets("shop/stranger", service, "nothing");
        await gets("shop/client", service, "server");
        await kubectl("shop", "delete", "networkpolicy", "only-client");
        await gets("shop/stranger", service, "server");
    }
    step("enforces a NetworkPolicy", checkPolicy);

    async function checkMetadata(): Promise<void> {
        await gets("cloud/driver", metadataAddress, "hub");
        await gets("shop/client", hubAddress, "hub");
        await gets("shop/client", metadataAddress, "nothing");
    }
    step(
        "blocks the metadata address but for the exempt namespace, and leaves the rest to NetworkPolicies",
        async () => {
            await checkMetadata();
            const egress = [
                { to: [metadataAddress, server].map((address) => ({ ipBlock: { cidr: `${address}/32` } })) },
            ];
            await lab.apply(policy("wants-metadata", "stranger", { policyTypes: ["Egress"], egress }));
            await gets("shop/stranger", hubAddress, "nothing");
            await gets("shop/stranger", `${server}:8080`, "server");
            await gets("shop/stranger", metadataAddress, "nothing");
            await kubectl("shop", "delete", "networkpolicy", "wants-metadata");
        },
    );

    step("keeps only the failsafe ports open on a host endpoint", async () => {
        const listen = `echo host >/tmp/index.html; httpd -p ${failsafePort} -h /tmp; exec httpd -f -p ${otherPort} -h /tmp`;
        await start(pod("shop", "host", "w1", { hostNetwork: true, ...running(listen) }));
        const address = lab.address("w1");
        await hubGets(`${address}:${otherPort}`, "host");
        await lab.apply({
            apiVersion: "crd.projectcalico.org/v1",
            kind: "HostEndpoint",
            metadata: { name: "w1" },
            spec: { node: "w1", interfaceName: "eth0", expectedIPs: [address] },
        });
        try {
            await hubGets(`${address}:${otherPort}`, "nothing");
            await hubGets(`${address}:${failsafePort}`, "host");
            await gets("shop/client", service, "server");
        } finally {
            await lab.kubectl(["delete", "hostendpoint", "w1"]);
        }
        await hubGets(`${address}:${otherPort}`, "host");
    });

    step("loses no connection between pods while the CA and the service-account key are rotated", async (note) => {
        const loop = `while :; do timeout 5 wget -qO- http://${service} || echo "failed at $(date +%T)"; sleep 0.2; done`;
        await start(pod("shop", "traffic", "w1", running(loop)));
        const calicoPods = async () =>
            (await kubectl("kube-system", "get", "pods", "-oname")).split("\n").filter((it) => it.includes("calico"));
        const answers = async () => (await kubectl("shop", "logs", "traffic")).split("\n");
        await soon("the first answer", async () => (await answers()).includes("server"));
        const [ca, pods, { length: skipped }] = [lab.asset("tls/ca.crt"), await calicoPods(), await answers()];
        const started = Date.now();

        await operator.edit({
            pki: { rotation: { clusterCa: { generation: 2 }, serviceAccountKey: { generation: 2 } } },
        });
        await apply("--restart-workloads");
        const [seconds, during] = [(Date.now() - started) / 1000, (await answers()).slice(skipped)];
        await kubectl("shop", "delete", "pod/traffic");
        note(`${during.length} connections in ${seconds.toFixed(0)} s`);
        assert.notEqual(lab.asset("tls/ca.crt"), ca);
        assert.deepEqual(
            (await calicoPods()).filter((name) => pods.includes(name)),
            [],
        );
        assert.deepEqual([...new Set(during)], ["server"]);
        assert.ok(during.length > seconds);
        // New pods need the CNI plugin's credentials on both nodes, and a new policy needs Felix's.
        await checkWorkload(lab, "w1", "c1");
        await checkPolicy();
    });

    step("moves to a BGP mesh without a tunnel, to nftables and to the MTU that it detects", async () => {
        await operator.edit({ networkEncapsulation: "none", networkMtu: 0, kubeProxy: { mode: "nftables" } });
        await apply();
        const route = () => lab.node("w1").run(`ip route show match ${server} proto bird`);
        await soon("the mesh's route", async () => (await route()).includes(`via ${lab.address("c1")} dev eth0`));
        await soon("Felix to use nftables", () => onBoth("nft list table ip calico | grep -c cali-"));
        await soon("Felix to leave iptables", () => onBoth("! { iptables-save; iptables-legacy-save; } | grep cali-"));
        await checkPolicy();
        await checkMetadata();
        await start(pod("shop", "late", "w1"));
        assert.equal(await inPod("shop/late", "cat /sys/class/net/eth0/mtu"), `${linkMtu}`);
    });

    step("tells a router of the pods", async () => {
        writeFiles(lab.folder, { "hub/bird.conf": routerConfiguration(pair.map((name) => lab.address(name))) });
        // A socket's path must be short.
        const folder = operator.file("hub");
        lab.serve("bird", ["env", "-C", folder, tool("bird"), "-d", "-c", "bird.conf", "-s", "bird.ctl"]);
        await hubGets(`${server}:8080`, "nothing");
        const peers = [{ address: hubAddress, asNumber: routerAs }];
        await operator.edit({ calico: { bgp: { asNumber: nodesAs, peers } } });
        await apply();
        await hubGets(`${server}:8080`, "server");
        assert.match(await lab.runInHub([tool("ip"), "route", "show", "match", server, "proto", "bird"]), inPodCidr);
    });

    step("leaves no route or rule on a machine that is reset, and takes its addresses back", async () => {
        const owners = () => lab.kubectl(["get", "blockaffinities", "-o=jsonpath={.items[*].spec.node}"]);
        assert.match(await owners(), /w1/);
        await kubectl("shop", "delete", "pods", "--field-selector=spec.nodeName=w1");
        await kubectl("cloud", "delete", "pods", "--all");
        await operator.run("reset", "w1", "--yes");
        const left = await lab.node("w1").run("ip route; ip address; nft list ruleset; iptables-legacy-save");
        assert.deepEqual(
            left.split("\n").filter((line) => line.includes("cali") || inPodCidr.test(line)),
            [],
        );
        await soon("the controllers to release its block", async () => (await owners()) === "c1");
    });

    it("was refused nothing by the API server", () => assert.deepEqual([...refusals], []));
});
