// Our pods' commands and our shell, unedited, between network namespaces with IPv6. No kubelet runs, and so no pod.
import assert from "node:assert/strict";
import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { after, before, describe, it } from "node:test";
import { parse, parseAllDocuments } from "yaml";
import { accessOf } from "../../../core/access";
import { bootFileRenderer } from "../../../core/boot";
import { formatProblem } from "../../../core/problems";
import { shellQuote } from "../../../core/shell";
import { hostPort, httpsUrl } from "../../../core/topology";
import { preflight } from "../../../operations/preflight";
import { unpackRelease } from "../../core/node/support";
import { assetFolderOf } from "../../support/asset-folder";
import { commandFile } from "../../support/command";
import { eventually } from "../../support/control-plane";
import { startNamespaceMachines } from "../../support/namespace-machines";
import { etcdVersions, skipWithout, tool } from "../../support/tools";
import { findUpstream } from "../../support/upstream";

const hosts = { c1: 11, c2: 12, c3: 13, w1: 21 };
const ranges = {
    4: { address: (name) => `192.0.2.${hosts[name]}`, pods: "10.2.0.0/16", services: "10.3.0.0/24", api: "10.3.0.1" },
    6: {
        address: (name) => `2001:db8::${hosts[name]}`,
        pods: "fd00:2::/56",
        services: "fd00:3::/112",
        api: "fd00:3::1",
    },
};
const needs = ["root", "unshare", "nsenter", "ip", "nft", "curl", "haproxy", "kube-apiserver", "kube-proxy"];

for (const { title, families, etcd } of [
    { title: "IPv6 alone", families: [6], etcd: etcdVersions[0] },
    { title: "both families", families: [4, 6], etcd: findUpstream("etcd", "3.6")?.version ?? etcdVersions[0] },
]) {
    describe(`${title}, on etcd ${etcd}`, { skip: skipWithout(...needs, `etcd@${etcd}`) }, () => {
        const [children, logs, releases] = [[] as ChildProcess[], {}, {}];
        const own = families.map((family) => ranges[family]);
        const search = `PATH=${["kubectl", "nft"].map((name) => tool(name).replace(/[^/]*$/, "")).join(":")}:$PATH`;
        let network, cluster;
        process.on("exit", () => children.forEach((child) => child.kill("SIGKILL")));

        /** With the machine's release loaded. */
        async function shell(name: string, lines: string): Promise<string> {
            const script = `${search} bash ${releases[name]}/run eval ${shellQuote(`set -euo pipefail; ${lines}`)}`;
            const { status, stdout, stderr } = await network.machines[name].connection.script(script);
            assert.equal(status, 0, `${name}: ${lines}\n${stdout}${stderr}\n${JSON.stringify(logs, undefined, 1)}`);
            return stdout.trim();
        }

        function start(name: string, { command: [program, ...args], env = [] }, version?: string): void {
            const known = { NODE_IP: own[0].address(name), NODE_NAME: name };
            const expand = (word: string) => word.replace(/\$\((\w+)\)/g, (_, variable) => known[variable]);
            const variables = env.map((it) => `${it.name}=${it.value ?? known[it.name]}`);
            const child = network.machines[name].start(
                "sh",
                "-c",
                `${search} exec env "$@"`,
                "-",
                ...variables,
                tool(program, version),
                ...args.map(expand),
            );
            const key = `${program} on ${name}`;
            for (const stream of [child.stdout, child.stderr])
                stream.on("data", (text) => (logs[key] = `${logs[key] ?? ""}${text}`.slice(-1200)));
            children.push(child);
        }

        async function startPod(name: string, pod: string, version?: string): Promise<void> {
            const text = await shell(name, pod === "haproxy" ? 'cat "$RELEASE/pods/haproxy.yaml"' : `pod_text ${pod}`);
            start(name, parse(text).spec.containers[0], version);
        }

        const apply = (text: string) => shell("c1", `kube apply --server-side -f - <<<${shellQuote(text)}`);

        before(async () => {
            const names = Object.keys(hosts);
            const address = (name) => own.map((it) => it.address(name)).join();
            cluster = await assetFolderOf({
                apiServers: ["c1", "c2", "c3"].map(own[0].address),
                apiServer: { localProxyPort: 7443 },
                podCidr: own.map((it) => it.pods).join(),
                serviceCidr: own.map((it) => it.services).join(),
                etcd: { version: etcd, founders: ["c1"] },
                kubeProxy: { mode: "nftables", conntrackMaxPerCore: 0 },
                host: { startupTimeoutSeconds: 120 },
                // Preflight asks it for the images, and is refused at once.
                imageRegistry: "127.0.0.1:1",
                install: { kubernetes: "image", runtime: "image" },
                nodes: Object.fromEntries(
                    names.map((name) => [
                        name,
                        { role: name === "w1" ? "worker" : "controller", address: address(name) },
                    ]),
                ),
            });
            const { node } = bootFileRenderer(cluster.settings, cluster.secrets);
            network = await startNamespaceMachines(
                Object.fromEntries(names.map((name) => [name, ranges[4].address(name)])),
            );
            for (const name of names) {
                network.machines[name].run(`ip address add ${ranges[6].address(name)}/64 dev eth0 nodad
                    ${families.includes(4) ? "" : "ip -4 address flush dev eth0"}
                    ${families.map((family) => `ip -${family} route add default dev eth0`).join("\n")}
                    mkdir /run/upper /run/work
                    mount -t overlay overlay -o lowerdir=/etc,upperdir=/run/upper,workdir=/run/work /etc
                    mount -t tmpfs tmpfs /var/log`);
                if (name !== "c3") releases[name] = unpackRelease(node(name).installScript);
            }
        });
        after(async () => {
            await Promise.all(children.map((child) => child.kill("SIGKILL") && once(child, "exit")));
            network?.stop();
        });

        it("preflight finds nothing wrong with the network, until a port is closed", async () => {
            const machines = Object.keys(hosts).map((name) => ({
                name,
                connection: network.machines[name].connection,
                state: "bare" as const,
                changes: true,
            }));
            const { settings } = cluster;
            const findings = async () => {
                const { errors, warnings } = await preflight({
                    access: accessOf(settings),
                    steps: [settings],
                    machines,
                });
                return [...errors, ...warnings]
                    .map(formatProblem)
                    .filter((line) => /IP|TCP|2001:db8|192\.0\.2|overlap/.test(line));
            };
            assert.deepEqual(await findings(), []);
            const rule =
                "table inet closed { chain input { type filter hook input priority 0; tcp dport 2380 drop; }; }";
            await shell("c2", `nft ${shellQuote(rule)}`);
            const closed = await findings();
            await shell("c2", "nft delete table inet closed");
            assert.match(closed.join("\n"), /2380/);
        });

        it("one controller founds etcd, and another joins it and is promoted", async () => {
            for (const name of Object.keys(releases))
                await shell(
                    name,
                    'cp -r "$RELEASE/files/etc/kubernetes" /etc/; mkdir -p "$WORK"; [ ! -d "$RELEASE/files$WORK" ] || cp -rT "$RELEASE/files$WORK" "$WORK"',
                );
            for (const name of ["c1", "c2"]) {
                await shell(name, "find_place");
                await startPod(name, "etcd", etcd);
                await shell(name, "promote_etcd");
            }
            const members = (await shell("c2", 'members_at "$PEER" | cut -d" " -f2- | sort')).split("\n");
            assert.deepEqual(
                members,
                ["c1", "c2"].map((name) => `${name} ${httpsUrl(own[0].address(name), 2380)} yes no`),
            );
            assert.match(await shell("c2", 'echo >"$WORK/record"; (pack_snapshot) | tar -t'), /^snapshot\.db$/m);
        });

        it("another controller finds the API server, and status sees both members", async () => {
            await startPod("c1", "kube-apiserver");
            await shell("c1", "await_api; grant_admins");
            const found = await eventually("the API", () => shell("c2", 'find_api; echo "$server"'));
            assert.equal(found, httpsUrl(own[0].address("c1"), 6443));
            const status = `${process.execPath} ${commandFile} status --json --asset-dir ${cluster.assetDir} || true`;
            await eventually("status", async () => {
                const { checks } = JSON.parse(await shell("w1", status));
                const { message, failing } = checks.find(({ name }) => name === "etcd");
                assert.match(message, /2 of \d members healthy/);
                assert.deepEqual([...new Set(failing.map((line) => line.split(":")[0]))], ["c3"], `${failing}`);
                return true;
            });
        });

        it("kube-proxy reaches it through the balancer, and serves a Service in each family", async () => {
            const { assets } = cluster;
            await apply(assets["manifests/kube-proxy/rbac.yaml"]);
            const token = await shell("c1", "kube -n kube-system create token kube-proxy");
            const addresses = own.map((it) => ({ type: "InternalIP", address: it.address("w1") }));
            const ports = [{ port: 443, targetPort: 6443, nodePort: 30443 }];
            const items = [
                {
                    apiVersion: "v1",
                    kind: "Service",
                    metadata: { name: "both" },
                    spec: { type: "NodePort", ipFamilyPolicy: "PreferDualStack", ports },
                },
                ...families.map((family) => ({
                    apiVersion: "discovery.k8s.io/v1",
                    kind: "EndpointSlice",
                    metadata: { name: `both-${family}`, labels: { "kubernetes.io/service-name": "both" } },
                    addressType: `IPv${family}`,
                    endpoints: [{ addresses: [ranges[family].address("c1")] }],
                    ports: [{ name: "", port: 6443 }],
                })),
                { apiVersion: "v1", kind: "Node", metadata: { name: "w1" }, status: { addresses } },
            ];
            await shell(
                "c1",
                `kube create -f - <<<${shellQuote(JSON.stringify({ apiVersion: "v1", kind: "List", items }))}`,
            );

            const secrets = "/var/run/secrets/kubernetes.io/serviceaccount";
            const { data } = parse(assets["manifests/kube-proxy/config.yaml"]);
            const files = {
                ...Object.fromEntries(
                    Object.entries(data).map(([name, text]) => [`/var/lib/kube-proxy/${name}`, text]),
                ),
                [`${secrets}/token`]: token,
                [`${secrets}/ca.crt`]: assets["tls/ca-bundle.crt"],
            };
            for (const [file, text] of Object.entries(files))
                network.machines.w1.run(`mkdir -p $(dirname ${file}); cat >${file}`, text);
            assert.match(data.kubeconfig, /127\.0\.0\.1:7443/);
            await startPod("w1", "haproxy");
            start(
                "w1",
                parseAllDocuments(assets["manifests/kube-proxy/daemonset.yaml"])[0].toJS().spec.template.spec
                    .containers[0],
            );

            const ask = (name, host, ...flags) =>
                `curl -gsSf -m3 --cacert ${name === "w1" ? secrets : "$PKI"}/ca.crt ${flags.join(" ")} https://${host}/livez`;
            const answers = (name, host, ...flags) =>
                eventually(host, async () => (await shell(name, ask(name, host, ...flags))) === "ok");
            await answers("w1", hostPort(own[0].api, 443));
            const clusterIps = (await shell("c1", "kube get service/both -ojsonpath='{.spec.clusterIPs[*]}'")).split(
                " ",
            );
            assert.deepEqual(
                clusterIps.map((ip) => (ip.includes(":") ? 6 : 4)),
                families,
            );
            for (const ip of clusterIps) await answers("w1", hostPort(ip, 443), "-k");
            await shell(
                "w1",
                'sysctl -qw $(grep forward "$RELEASE/files/etc/sysctl.d/90-kubernetes.conf" | tr -d " ")',
            );
            for (const it of own) await answers("c2", hostPort(it.address("w1"), 30443), "-k");
        });
    });
}
