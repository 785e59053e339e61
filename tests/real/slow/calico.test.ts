// The real Calico and kube-proxy on two nodes that are network namespaces, from our manifests as they are.
// docs/lab.md says how to get the images.
import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { after, before, describe, it } from "node:test";
import { renderAssets } from "../../../core/assets";
import { existingRoots } from "../../../core/pki/existing";
import { issueKeys } from "../../../core/pki/issue";
import { pkiPlan, secretsOf } from "../../../core/pki/plan";
import { rotationAt } from "../../../core/pki/rotation";
import type { ClusterDescription, Settings } from "../../../core/settings";
import { resolveSettings } from "../../../core/validate";
import { suppliedImages } from "../../lab/harness/archives";
import { attempt, run, succeeded, until } from "../../lab/harness/process";
import { busyboxImage, unpackImage, type Unpacked } from "../../stand-ins/containers";
import { hubAddress, inNetwork, startNetworkNodes } from "../../stand-ins/network-nodes";
import { allPrograms, ControlPlane, loopbackCluster } from "../../support/control-plane";
import { scratchFolder, writeFiles } from "../../support/folders";
import { skipWithout, tool } from "../../support/tools";
import { skipWithoutUpstream, upstream } from "../../support/upstream";

const agent = path.resolve(__dirname, "../../../agent");
const addresses = { c1: "192.0.2.11", w1: "192.0.2.12" };
/** A second address of the hub's stands for a cloud's metadata service. */
const metadataAddress = "192.0.2.254";
const inPodCidr = /\b10\.244\./;
const linkMtu = 1400;
/** The second is on Calico's own list, which ours replaces. */
const [failsafePort, otherPort] = [8022, 5473];
const [nodesAs, routerAs] = [64512, 64500];
const readingTheCa = allPrograms.filter((name) => name !== "etcd");

function firstDescription(): ClusterDescription {
    const alone = "--leader-elect=false";
    return {
        ...loopbackCluster,
        nodes: { c1: { role: "controller", address: addresses.c1 }, w1: { role: "worker", address: addresses.w1 } },
        apiServer: { localProxyPort: 7443 },
        // No kubelet renews a lease.
        controllerManager: { extraFlags: [alone, "--controllers=*,-node-lifecycle-controller"] },
        scheduler: { extraFlags: [alone] },
        // The kernel's limit is this computer's.
        kubeProxy: { conntrackMaxPerCore: 0 },
        cni: "calico",
        cniVersion: upstream("calico", "3.32").version,
        podCidr: "10.244.0.0/16",
        networkEncapsulation: "vxlan",
        networkMtu: linkMtu,
        blockedMetadataCidrs: [`${metadataAddress}/32`],
        metadataExemptNamespaces: ["cloud"],
        failsafeInboundHostPorts: [{ protocol: "TCP", port: failsafePort }],
    };
}

/** kube-proxy, and the nodes themselves, borrow iptables and nft from calico/node. */
async function imagesFor({ containerImages, kubernetesVersion }: Settings) {
    const supplied = await suppliedImages();
    const images = new Map<string, Unpacked>([["busybox", await busyboxImage()]]);
    for (const name of ["calico", "calico_cni", "calico_controllers"].map((key) => containerImages[key]!)) {
        const found = supplied.find((image) => image.name === name) ?? assert.fail(`No archive holds ${name}.`);
        images.set(name, await unpackImage(found.archive));
    }
    const [system, top] = [images.get(containerImages.calico!)!, scratchFolder()];
    await run(["install", "-D", tool("kube-proxy", kubernetesVersion), `${top}/usr/local/bin/kube-proxy`]);
    images.set(containerImages.kube_proxy!, { ...system, root: `${top}:${system.root}` });
    return { images, system };
}

const routerConfiguration = `router id ${hubAddress};
protocol device {}
protocol kernel { ipv4 { export all; }; }
template bgp node { local ${hubAddress} as ${routerAs}; passive; ipv4 { import all; export none; }; }
protocol bgp from node { neighbor ${addresses.c1} as ${nodesAs}; }
protocol bgp from node { neighbor ${addresses.w1} as ${nodesAs}; }
`;

const serving = (word: string, ...ports: number[]) =>
    `echo ${word} >/tmp/index.html; ${ports.map((port) => `httpd -f -p ${port} -h /tmp &`).join(" ")} wait`;

const skip =
    skipWithoutUpstream("calico@3.32") ||
    skipWithout("root", "unshare", "ip", "pgrep", "busybox", "bird", "kubectl", "kube-proxy", ...allPrograms);

describe("Calico", { skip }, () => {
    const plane = new ControlPlane();
    let network: Awaited<ReturnType<typeof startNetworkNodes>>;
    let description: ClusterDescription, keys, server: string, service: string;

    const kubectl = (...args: string[]) => plane.kubectl(args).then((output) => output.trim());
    const create = (object: object) =>
        plane.kubectl(["create", "--validate=false", "-f-"], { input: JSON.stringify(object) });
    const soon = (what: string, probe: () => Promise<unknown>) => until(what, probe, { seconds: 240 });
    const onNode = (name: string, script: string) => network.node(name).host.run(["bash", "-ec", script]);
    const onBoth = (script: string) => Promise.all(Object.keys(addresses).map((name) => onNode(name, script)));
    const inPod = (name: string, script: string) => network.container(name).run(["sh", "-c", script]);
    const podLog = (name: string) => fs.readFileSync(`${network.logs}/${name}.main.log`, "utf8").trim().split("\n");

    /** Waits until `host` gives this answer to a pod or the hub. It is "nothing" where the packets are dropped. */
    const gets = (from: string, host: string, answer: string) =>
        soon(`${from} to get ${answer} from ${host}`, async () => {
            const script = `timeout 5 wget -qO- http://${host} || echo nothing`;
            const container = from === "hub" ? network.hub : network.container(from);
            assert.equal(await container.run(["/busybox", "sh", "-c", script]), answer);
            return true;
        });

    async function render(changes: Partial<ClusterDescription>): Promise<Settings> {
        description = { ...description, ...changes };
        const settings = resolveSettings(description);
        const request = { plan: pkiPlan(settings), existing: existingRoots(settings), now: new Date(), previous: keys };
        keys = await issueKeys(request);
        await plane.install(renderAssets(settings, secretsOf(settings, keys)));
        return settings;
    }

    const excused = new Set<string>();
    function refusals(): string[] {
        const files = [
            ...fs.readdirSync(network.logs).map((name) => path.join(network.logs, name)),
            ...Object.keys(addresses).map((name) => `${network.node(name).disk}/var/log/calico/cni/cni.log`),
        ];
        return files
            .flatMap((file) => fs.readFileSync(file, "utf8").split("\n"))
            .filter((line) => /is forbidden|is invalid|unknown field/.test(line) && !excused.has(line));
    }

    /** As a kubelet does, it starts a program again that has given up on a busy machine. */
    async function startPrograms(...names: string[]): Promise<void> {
        for (const name of names) {
            let child = plane.launch(name);
            const isReady = () => {
                if (child.exitCode !== null) child = plane.launch(name);
                return plane.probe(name, "readinessProbe");
            };
            await until(name, isReady, { seconds: 600, everyMs: 2000 });
        }
    }

    /** Runs a controller's own functions. */
    async function asController(lines: string): Promise<void> {
        const script = `set -euo pipefail; for module in "$AGENT"/{common,rotation,workloads}.sh; do . "$module"; done
            kube() { "$KUBECTL" --cache-dir "$WORK/cache" "$@"; }
            sleep() { command sleep 5; }
            ${lines}`;
        const KUBECONFIG = plane.kubeconfig("auth/kubeconfig-break-glass");
        const env = { AGENT: agent, KUBECTL: tool("kubectl"), KUBECONFIG, WORK: plane.root, TIMEOUT: "400" };
        succeeded(lines, await attempt(["bash", "-c", script], { env, timeoutSeconds: 1500 }));
    }

    async function applyAddons(): Promise<void> {
        const input = Object.entries(plane.assets)
            .flatMap(([name, text]) => (/^manifests\/(calico|kube-proxy)\//.test(name) ? [text] : []))
            .join("\n---\n");
        // The definitions take a moment to be served.
        await soon("the add-ons to apply", () =>
            plane.kubectl(["apply", "--server-side", "--force-conflicts", "-f-"], { input }),
        );
        await asController("await_addons");
    }

    async function startPod(
        name: string,
        nodeName: string,
        { namespace = "shop", script = serving(name, 8080), ...more } = {},
    ) {
        const containers = [{ name: "main", image: "busybox", command: ["sh", "-c", script] }];
        const spec = { nodeName, containers, automountServiceAccountToken: false, ...more };
        const pods = `/api/v1/namespaces/${namespace}/pods`;
        await soon(`the pod ${name}`, () => plane.api(pods, { metadata: { name, labels: { app: name } }, spec }));
        return (await soon(
            `${name} to start`,
            async () => (await plane.api(`${pods}/${name}`)).status.podIP,
        )) as string;
    }

    async function withPolicy(app: string, spec: object, work: () => Promise<void>): Promise<void> {
        const policies = "/apis/networking.k8s.io/v1/namespaces/shop/networkpolicies";
        await plane.api(policies, {
            metadata: { name: app },
            spec: { podSelector: { matchLabels: { app } }, ...spec },
        });
        await work().finally(() => plane.api(`${policies}/${app}`, undefined, { method: "DELETE" }));
    }

    const keepingLogs = (work: () => Promise<void>) =>
        work().catch((error) => {
            const folder = fs.mkdtempSync(path.join(os.tmpdir(), "calico-logs-"));
            if (network) fs.cpSync(network.logs, folder, { recursive: true });
            console.error(`The pods' logs are in ${folder}`);
            throw error;
        });
    const step = (name: string, work: (note: (text: string) => void) => Promise<void>) =>
        it(name, (test) => keepingLogs(() => work((text) => test.diagnostic(text))));

    async function boot(): Promise<void> {
        const settings = await render(firstDescription());
        const images = await imagesFor(settings);
        await startPrograms(...allPrograms);
        network = await startNetworkNodes(plane, { settings, ...images, mtu: linkMtu });
        await network.hub.run(["ip", "address", "add", `${metadataAddress}/24`, "dev", "br0"]);
        network.hub.start(["/busybox", "sh", "-c", serving("hub", 80)], `${network.logs}/hub.log`);
        await applyAddons();
        for (const name of ["shop", "cloud"]) await plane.api("/api/v1/namespaces", { metadata: { name } });
        const spec = { selector: { app: "server" }, ports: [{ port: 80, targetPort: 8080 }] };
        service = (await plane.api("/api/v1/namespaces/shop/services", { metadata: { name: "server" }, spec })).spec
            .clusterIP;
        [server] = await Promise.all([
            startPod("server", "c1"),
            startPod("client", "w1"),
            startPod("stranger", "w1"),
            startPod("driver", "w1", { namespace: "cloud" }),
        ]);
    }

    before(() => keepingLogs(boot));
    after(async () => {
        await network?.stop();
        await plane.stop();
    });

    step("carries pods and Services between nodes through VXLAN", async () => {
        assert.match(server, inPodCidr);
        for (const host of [`${server}:8080`, service]) await gets("client", host, "server");
        assert.match(await onNode("w1", `ip route get ${server}`), / dev vxlan\.calico /);
        await onBoth("iptables-save | grep -c cali-");
    });

    step("gives pods the largest MTU that the link carries in one piece", async () => {
        const mtu = Number(await inPod("client", "cat /sys/class/net/eth0/mtu"));
        assert.equal(mtu, linkMtu - 50);
        assert.deepEqual(await onBoth("cat /sys/class/net/vxlan.calico/mtu"), [`${mtu}`, `${mtu}`]);
        async function fragments(): Promise<number> {
            const lines = (await onNode("w1", "grep ^Ip: /proc/net/snmp")).split("\n");
            const [names, values] = lines.map((line) => line.split(" "));
            return Number(values![names!.indexOf("FragCreates")]);
        }
        await inPod("client", `ping -c 1 -W 30 -s ${mtu - 28} ${server}`);
        assert.equal(await fragments(), 0);
        await onNode("w1", `/busybox ping -c 1 -W 30 -s ${linkMtu - 27} ${addresses.c1}`);
        assert.equal(await fragments(), 2, "One byte too many is counted.");
    });

    async function checkPolicy(): Promise<void> {
        await gets("stranger", service, "server");
        await withPolicy(
            "server",
            { ingress: [{ from: [{ podSelector: { matchLabels: { app: "client" } } }] }] },
            async () => {
                await gets("stranger", service, "nothing");
                await gets("client", service, "server");
            },
        );
        await gets("stranger", service, "server");
    }
    step("enforces a NetworkPolicy", checkPolicy);

    async function checkMetadata(): Promise<void> {
        await gets("driver", metadataAddress, "hub");
        await gets("stranger", hubAddress, "hub");
        await gets("stranger", metadataAddress, "nothing");
        const to = [metadataAddress, server].map((address) => ({ ipBlock: { cidr: `${address}/32` } }));
        await withPolicy("stranger", { policyTypes: ["Egress"], egress: [{ to }] }, async () => {
            await gets("stranger", hubAddress, "nothing");
            await gets("stranger", `${server}:8080`, "server");
            await gets("stranger", metadataAddress, "nothing");
        });
    }
    step("blocks the metadata address outside the exempt namespace, whatever a NetworkPolicy allows", checkMetadata);

    step("keeps only the failsafe ports open on a host endpoint", async () => {
        await startPod("host", "w1", { hostNetwork: true, script: serving("host", failsafePort, otherPort) });
        await gets("hub", `${addresses.w1}:${otherPort}`, "host");
        const spec = { node: "w1", interfaceName: "eth0", expectedIPs: [addresses.w1] };
        await create({ apiVersion: "crd.projectcalico.org/v1", kind: "HostEndpoint", metadata: { name: "w1" }, spec });
        try {
            await gets("hub", `${addresses.w1}:${otherPort}`, "nothing");
            await gets("hub", `${addresses.w1}:${failsafePort}`, "host");
            await gets("client", service, "server");
        } finally {
            await kubectl("delete", "hostendpoint", "w1");
        }
        await gets("hub", `${addresses.w1}:${otherPort}`, "host");
    });

    step("loses no connection between pods while the CA and the service-account key are rotated", async (note) => {
        const script = `while :; do timeout 30 wget -qO- http://${service} || echo failed; sleep 0.2; done`;
        await startPod("traffic", "w1", { script });
        await soon("the first answer", async () => podLog("traffic").includes("server"));
        const [ca, skipped, started] = [plane.assets["tls/ca.crt"], podLog("traffic").length, Date.now()];
        for (const position of [1, 2, 3]) {
            // As a controller's script does: before the new CA signs, and before the old key is dropped.
            if (position > 1) await asController(`RECORD=clusterCa=${position} restart_addons`);
            assert.deepEqual(refusals(), []);
            await plane.stop(...readingTheCa);
            await render({
                pki: { rotation: { clusterCa: rotationAt(position), serviceAccountKey: rotationAt(position) } },
            });
            await startPrograms(...readingTheCa);
            // An API server that has not read its roles yet refuses everybody.
            for (const line of refusals()) excused.add(line);
            const published = () => plane.api("/api/v1/namespaces/kube-system/configmaps/kube-root-ca.crt");
            const bundle = fs.readFileSync(plane.path(plane.flag("kube-controller-manager", "root-ca-file")), "utf8");
            await soon("the CAs to be published", async () => (await published()).data["ca.crt"] === bundle);
        }
        const during = podLog("traffic").slice(skipped);
        note(`${during.length} connections in ${Math.round((Date.now() - started) / 1000)} s`);
        await kubectl("-nshop", "delete", "pod/traffic");
        assert.notEqual(plane.assets["tls/ca.crt"], ca);
        assert.deepEqual([...new Set(during)], ["server"]);
        // A new pod needs the CNI plugin's credentials, and a new policy needs Felix's.
        await gets("client", `${await startPod("later", "c1")}:8080`, "later");
        await checkPolicy();
    });

    step("moves to a BGP mesh without a tunnel, to nftables and to the MTU that it detects", async () => {
        await render({
            networkEncapsulation: "none",
            networkMtu: 0,
            kubeProxy: { ...description.kubeProxy, mode: "nftables" },
        });
        await applyAddons();
        const route = () => onNode("w1", `ip route show match ${server} proto bird`);
        await soon("the mesh's route", async () => (await route()).includes(`via ${addresses.c1} dev eth0`));
        await soon("Felix to use nftables", () => onBoth("nft list table ip calico | grep -c cali-"));
        await soon("Felix to leave iptables", () => onBoth("! iptables-save | grep cali-"));
        await checkPolicy();
        await checkMetadata();
        await startPod("wider", "w1");
        assert.equal(await inPod("wider", "cat /sys/class/net/eth0/mtu"), `${linkMtu}`);
    });

    step("tells a router of the pods", async (note) => {
        const folder = scratchFolder();
        writeFiles(folder, { "bird.conf": routerConfiguration });
        // Among the hub's processes, it ends with the hub.
        const router = [
            `--pid=/proc/${network.hub.pid}/ns/pid`,
            tool("bird"),
            "-d",
            "-c",
            "bird.conf",
            "-s",
            "bird.ctl",
        ];
        void attempt(inNetwork(network.hub, ...router), { cwd: folder });
        note((await attempt([tool("bird"), "--version"])).stderr.trim());
        await gets("hub", `${server}:8080`, "nothing");
        await render({ calico: { bgp: { asNumber: nodesAs, peers: [{ address: hubAddress, asNumber: routerAs }] } } });
        await applyAddons();
        await gets("hub", `${server}:8080`, "server");
        assert.match(await network.hub.run(["ip", "route", "show", "match", server, "proto", "bird"]), inPodCidr);
    });

    step("takes back the addresses of a node that is deleted, on which a reset leaves no route or rule", async () => {
        const owners = () => kubectl("get", "blockaffinities", "-o=jsonpath={.items[*].spec.node}");
        assert.equal(await owners(), "c1 w1");
        await kubectl("delete", "node", "w1");
        await kubectl("delete", "pods", "-A", "--field-selector=spec.nodeName=w1", "--force");
        await soon("its pods to end", async () => network.podNames("w1").length === 0);
        const left = async () =>
            (await onNode("w1", "ip route; ip address; nft list ruleset"))
                .split("\n")
                .filter((line) => line.includes("cali") || inPodCidr.test(line));
        assert.notDeepEqual(await left(), []);
        const modules = ["reset.sh", "visits/leave.sh"].map((name) => fs.readFileSync(`${agent}/${name}`, "utf8"));
        await onNode("w1", `${modules.join("")}remove_network; remove_calico_network`);
        assert.deepEqual(await left(), []);
        await soon("the controllers to release its block", async () => (await owners()) === "c1");
    });

    step("was refused nothing by our roles or our definitions", async () => {
        assert.deepEqual(refusals(), []);
    });
});
