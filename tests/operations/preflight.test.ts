import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { accessOf } from "../../core/access";
import type { ClusterDescription } from "../../core/settings";
import { findingsOf, judgeFacts, preflight } from "../../operations/preflight";
import { type Facts, parseFacts } from "../../operations/preflight/facts";
import { judgeProbes, type ProbeResult, probesOf } from "../../operations/preflight/ports";
import { imagePlaces, judgeSources, sourceVariables } from "../../operations/preflight/sources";
import type { Subject, Verdict } from "../../operations/preflight/subject";
import type { Connection } from "../../operations/ssh/connection";
import { settingsOf, withWorkers } from "../support/clusters";
import { factsOf } from "../support/machine-facts";

type Arguments = Partial<ClusterDescription>;
type Changes = Partial<Facts> & { state?: Subject["state"] };

const standard = settingsOf();

/** The sample's machines, all bare and sound but for the changes. */
function subjectsOf(changes: Record<string, Changes> = {}, settings = standard): Subject[] {
    return Object.entries(settings.nodes).map(([name, { role, address = "" }]) => {
        const { state = "bare", ...more } = changes[name] ?? {};
        const facts = factsOf(name, address, more);
        return { name, role, state, changes: true, addresses: [address], steps: [settings], facts };
    });
}

function expect(verdicts: Verdict[], ...patterns: RegExp[]) {
    const lines = verdicts.map(({ name, fatal, message }) => `${fatal ? "error" : "warning"} ${name} ${message}`);
    assert.equal(lines.length, patterns.length, lines.join("\n"));
    patterns.forEach((pattern, index) => assert.match(lines[index]!, pattern));
    for (const line of lines) assert.match(line, /: \w+/, "it gives no remedy");
}

describe("preflight of one machine", () => {
    const v1 = { cgroups: { version: 1 as const, controllers: ["cpu", "memory"] } };
    const disk = (freeMiB: number, sizeMiB = 20_000) => ({ disks: [{ mount: "/var", sizeMiB, freeMiB }] });
    const listener = (port: number, address = "*", program = "x") => ({ listeners: [{ address, port, program }] });
    const lacks = (...missingPrograms: string[]) => ({ missingPrograms });
    const image: Arguments = { install: { kubernetes: "image", runtime: "image" } };
    const crio: Arguments = { runtime: { cri: "crio" } };
    const etcdData = { paths: ["/var/lib/etcd/member"] };
    const own = (more: object) => ({ addresses: [{ ...factsOf("", "10.0.1.11").addresses[0]!, ...more }] });
    const backup = {
        etcd: { backup: { recipient: "age1ql3z7hjy54pw3hyww5ayyfg7zqgvc7w3j2elw8zmrj2kg5sfn9aqmcac8p" } },
    };
    const resolved = { "api.example.com": ["10.0.1.10"] };

    const cases: [title: string, machine: string, changes: Changes, expected?: RegExp, args?: Arguments][] = [
        ["a sound machine", "cp-1", {}],
        ["another architecture", "cp-1", { cpu: "riscv64" }, /^error cp-1 .*riscv64/],
        ["arm64", "cp-1", { cpu: "aarch64" }],
        ["another kernel", "cp-1", { kernel: "FreeBSD" }, /^error .*FreeBSD/],
        ["no systemd", "cp-1", { hasSystemd: false }, /^error .*systemd/],
        ["an old bash", "cp-1", { bashMajor: 4 }, /^error .*bash 4/],
        ["firewalld", "cp-1", { activeUnits: ["firewalld"] }, /^warning .*firewalld/],
        ["no curl and tar", "cp-1", lacks("curl", "tar"), /^error cp-1 lacks curl, tar: add/],
        ["no tar, and no archive", "cp-1", lacks("tar"), undefined, image],
        ["a worker without openssl or kubectl", "worker-1", lacks("openssl", "kubectl"), undefined, image],
        ["no kubelet, which is downloaded", "cp-1", lacks("kubelet", "containerd")],
        ["no kubelet in the image", "cp-1", lacks("kubelet"), /^error .*install\.kubernetes/, image],
        ["another kubelet in the image", "cp-1", { kubeletVersion: "1.35.0" }, /^warning .*1\.35\.0/, image],
        ["no dnf", "cp-1", lacks("dnf"), /^error .*install\.runtime/, { install: { runtime: "dnf" } }],
        ["no age, but apt", "cp-1", lacks("age", "dnf"), undefined, backup],
        ["no way to age", "cp-1", lacks("age", "dnf", "apt-get"), /^error .*age/, backup],
        [
            "CRI-O without a firewall's program",
            "cp-1",
            lacks("iptables", "nft"),
            /^warning .*CRI-O does not start/,
            crio,
        ],
        ["CRI-O with nft", "cp-1", lacks("iptables"), undefined, crio],
        ["containerd without either", "cp-1", lacks("iptables", "nft")],
        ["a read-only /usr", "cp-1", { canWriteBinaries: false }, /^error .*paths\.binaries/],
        ["a read-only /usr, and no download", "cp-1", { canWriteBinaries: false }, undefined, image],
        ["no br_netfilter", "cp-1", { missingModules: ["br_netfilter"] }, /^error .*br_netfilter/],
        ["no wireguard", "cp-1", { missingModules: ["wireguard"] }, /^warning .*wireguard/],
        ["cgroup v1 under 1.36", "cp-1", v1, /^error .*cgroup v1/],
        ["cgroup v1 under 1.34", "cp-1", v1, undefined, { kubernetesVersion: "1.34.3" }],
        ["cgroup v1, allowed", "cp-1", v1, undefined, { kubelet: { extraConfig: "failCgroupV1: false" } }],
        ["no memory controller", "cp-1", { cgroups: { version: 2, controllers: ["cpu"] } }, /^error .*memory contr/],
        ["little memory", "cp-1", { memoryMiB: 1000 }, /^warning .*1700 MiB/],
        ["as much on a worker", "worker-1", { memoryMiB: 1000 }],
        ["hardly any memory", "cp-1", { memoryMiB: 400 }, /^error .*400 MiB/],
        ["a full disk", "cp-1", disk(100), /^error .*100 MiB free on \/var/],
        ["a full disk under a running node", "cp-1", { ...disk(100), state: "running" }, /^warning .*100 MiB/],
        ["a large disk that is nearly full", "cp-1", disk(9000, 100_000), /^warning .*evicts/],
        ["the API's port in use", "cp-1", listener(6443), /^error cp-1 x listens on TCP 6443.*apiServer\.bindPort/],
        ["that port on a worker", "worker-1", listener(6443)],
        ["that port on another address", "cp-1", listener(6443, "10.0.1.10"), /^warning .*6443/],
        ["that port after a first try", "cp-1", { ...listener(6443), ...etcdData, state: "begun" }],
        ["an idle kubelet of the image", "cp-1", listener(10250, "*", "kubelet")],
        ["BGP in use", "worker-1", listener(179), /^error .*Calico/],
        ["BGP in use beside VXLAN", "worker-1", listener(179), undefined, { networkEncapsulation: "vxlan" }],
        ["etcd's data", "cp-1", etcdData, /^error .*another cluster's \/var\/lib\/etcd\/member/],
        ["etcd's data on a worker", "worker-1", etcdData],
        ["k3s", "worker-1", { activeUnits: ["k3s-agent"] }, /^error .*k3s-agent/],
        ["another network plugin", "cp-1", { paths: ["/etc/cni/net.d/10-flannel.conflist"] }, /^warning .*flannel/],
        ["one's own plugin", "cp-1", { paths: ["/etc/cni/net.d/1.conf"] }, undefined, { cni: "none" }],
        ["another address", "cp-1", own({ address: "10.0.1.99" }), /^error .*not have the address 10\.0\.1\.11/],
        ["a smaller MTU", "cp-1", own({ mtu: 1450 }), /^warning .*1450.*networkMtu/],
        [
            "a network around the pods'",
            "cp-1",
            own({ network: "10.0.0.0/14" }),
            /^warning .*overlaps podCidr/,
            { serviceCidr: "10.96.0.0/16" },
        ],
        ["an API that DNS lacks", "cp-1", { resolved: {} }, /^warning .*resolve api\.example\.com/],
    ];
    for (const [title, machine, changes, expected, args] of cases) {
        it(`${expected ? "reports" : "passes"} ${title}`, () => {
            const subjects = subjectsOf({ [machine]: { resolved, ...changes } }, args && settingsOf(args));
            expect(judgeFacts(subjects.filter(({ name }) => name === machine)), ...(expected ? [expected] : []));
        });
    }

    it("judges every step, and an address that is a name", () => {
        const subject = subjectsOf({ "cp-1": { ...v1, resolved: { ...resolved, me: ["127.0.1.1"] } } })[0]!;
        const steps = ["1.34.3", "1.35.1", "1.36.2"].map((kubernetesVersion) => settingsOf({ kubernetesVersion }));
        expect(
            judgeFacts([{ ...subject, steps, addresses: ["me"] }]),
            /^error .*kubelet 1\.35\.1/,
            /^error .*loopback/,
        );
    });
});

describe("preflight of machines together", () => {
    const byAddress = { apiServers: ["10.0.1.11"] };
    const judged = (changes: Record<string, Changes>, args: Arguments = {}) =>
        judgeFacts(subjectsOf(changes, settingsOf({ ...byAddress, ...args })));
    const clock = (least: number, most = least + 0.2) => ({ clock: { least, most } });

    it("blames the clock that differs, and never a slow link", () => {
        expect(judged({ "cp-2": clock(-20, 20) }));
        expect(judged({ "cp-2": clock(5) }), /^warning cp-2 its clock is 5 s ahead of/);
        expect(judged({ "cp-2": clock(-900) }), /^error cp-2 its clock is 900 s behind/);
        expect(judged({ "cp-2": clock(-900) }, { host: { ntpServers: ["ntp.example.com"] } }), /^warning cp-2/);
        const all = Object.fromEntries(Object.keys(standard.nodes).map((name) => [name, clock(-900)]));
        expect(judged(all), /^error \S+ its clock is 900 s behind this computer's/);
    });

    it("finds equal names and IDs, and one machine under two names", () => {
        expect(judged({ "cp-2": { hostname: "CP-1" } }), /^warning cp-1 .*name cp-1 with cp-2/, /^warning cp-2 /);
        expect(judged({ "cp-1": { machineId: "a" }, "cp-3": { machineId: "a" } }), /cp-1 .*ID with cp-3/, /cp-3 /);
        expect(judged({ "cp-1": { machineId: "" }, "cp-3": { machineId: "" } }));
        const twice = judged({ "worker-2": factsOf("worker-1", "10.0.1.21") });
        expect(twice, /not have the address/, /^error worker-1 is the same machine as worker-2/, /^error worker-2 /);
    });

    it("tries the ports of the firewall's table, from those who need them", () => {
        const pairs = probesOf(subjectsOf()).map(({ from, to, port }) => `${from.name} ${to.name} ${port}`);
        const needed = ["worker-1 cp-1 6443", "cp-1 worker-2 10250", "cp-2 cp-3 2380", "worker-1 worker-2 179"];
        for (const pair of needed) assert.ok(pairs.includes(pair), pair);
        for (const pair of ["worker-1 cp-1 2379", "worker-1 cp-1 10250", "cp-1 cp-1 2380"])
            assert.ok(!pairs.includes(pair), pair);
        assert.deepEqual(probesOf(subjectsOf().map((subject) => ({ ...subject, changes: false }))), []);
        const large = probesOf(subjectsOf({}, settingsOf({}, withWorkers(100))));
        assert.ok(large.length > 100 && large.length < 100 * 25, `${large.length}`);
    });

    it("takes a refusal for an open way unless we listened, and stops only for a machine that joins", () => {
        const probe = (result: ProbeResult["result"], listened: boolean, changes = {}) =>
            judgeProbes(
                probesOf(subjectsOf(changes))
                    .filter(({ from, to, port }) => from.name === "worker-1" && to.name === "cp-1" && port === 6443)
                    .map((each) => ({ ...each, result, listened })),
            );
        const running = { state: "running" };
        expect(probe("open", true));
        expect(probe("refused", false));
        expect(probe("refused", true), /^error cp-1 TCP 6443 .* rejected from worker-1/);
        expect(probe("unknown", true), /^warning cp-1 /);
        expect(probe("silent", false, { "cp-1": running }), /^error worker-1 cp-1's TCP 6443/);
        expect(probe("unreachable", false, { "cp-1": running, "worker-1": running }), /^warning cp-1 .*no route/);
    });

    it("stops for nothing on a machine that the plan leaves alone", () => {
        const verdicts = ["b", "a"].map((name) => ({ name, fatal: true, message: "m" }));
        const machines = ["a", "b"].map((name) => ({ name, changes: name === "b" }));
        const [a, b] = ["nodes.a", "nodes.b"].map((path) => [{ path, message: "m" }]);
        assert.deepEqual(findingsOf(verdicts, machines), { errors: b, warnings: a });
    });

    it("asks each machine for what its own settings need", async () => {
        const own = { role: "worker" as const, host: { kernelModules: ["nvidia_uvm"] } };
        const settings = {
            ...standard,
            nodes: { ...standard.nodes, "worker-1": { ...standard.nodes["worker-1"]!, ...own } },
        };
        const asked = new Map<string, string>();
        const machines = ["cp-1", "worker-1"].map((name) => {
            const script = async (text: string) => (asked.set(name, text), { status: 255, stdout: "", stderr: "" });
            return { name, state: "bare" as const, changes: true, connection: { script } as unknown as Connection };
        });
        await preflight({ access: accessOf(settings), steps: [settings], machines });
        assert.deepEqual(
            machines.map(({ name }) => asked.get(name)!.includes("nvidia_uvm")),
            [false, true],
        );
    });

    it("reports a machine that stops answering", async () => {
        const script = async () => ({ status: 255, stdout: "time 1\n", stderr: "Broken pipe\n" });
        const machine = {
            name: "cp-1",
            state: "bare" as const,
            changes: true,
            connection: { script } as unknown as Connection,
        };
        const { errors } = await preflight({ access: accessOf(standard), steps: [], machines: [machine] });
        assert.match(errors[0]!.message, /could not be looked at \(Broken pipe\)/);
    });
});

describe("preflight of downloads and images", () => {
    const judged = (lines: string[], args: Arguments = {}) =>
        judgeSources(subjectsOf()[0]!, settingsOf(args), lines.join("\n"));

    it("refuses only what is certain", () => {
        expect(judged(["download a 200 0", "download b 206 0", "absent i", "image i 404 0", "image i 200 0"]));
        expect(judged(["download a 404 0", "download b 404 0"]), /^error cp-1 cannot download a, b \(HTTP 404\)/);
        expect(judged(["download a 503 0", "download b 000 28"]), /^warning .*503/, /^warning .*in time/);
        expect(judged(["download a 000 6"]), /^error .*does not resolve/);
        const host = { hostsEntries: [{ ip: "10.0.0.1", names: ["dl.k8s.io"] }] };
        expect(judged(["download a 000 6"], { host }), /^warning /);
        expect(judged(["absent i", "image i 404 0", "image i 404 0"]), /^error cp-1 finds no image i/);
        expect(
            judged(["absent i", "image i 401 0", "absent j", "image j 000 7"]),
            /^warning .*401/,
            /^warning .*no conn/,
        );
        expect(judged(["absent i"], { runtime: { pullPolicy: "Never" } }), /^warning .*Never/);
    });

    it("asks where the runtime would", () => {
        const registryMirrors = { "docker.io": ["https://m.example.com", "https://m.example.com/v2/hub"] };
        const urls = (cri: "containerd" | "crio") =>
            imagePlaces("haproxy:3", settingsOf({ runtime: { cri, registryMirrors } })).urls;
        const [path, upstream] = ["library/haproxy/manifests/3", "https://registry-1.docker.io/v2"];
        const places = ["https://m.example.com/v2", "https://m.example.com/v2/hub"].map((url) => `${url}/${path}`);
        assert.deepEqual(urls("crio"), [...places, `${upstream}/${path}`]);
        assert.deepEqual(urls("containerd"), [...places.map((url) => `${url}?ns=docker.io`), `${upstream}/${path}`]);
        assert.deepEqual(imagePlaces("r.example.com:5000/a/b:1@sha256:ab", standard), {
            stored: "sha256:ab",
            urls: ["https://r.example.com:5000/v2/a/b/manifests/sha256:ab"],
        });
    });

    it("looks for a static pod's image, and not for one that a patch has replaced", () => {
        const containers = "containers: [{name: coredns, image: quay.io/own/other:1}]";
        const settings = settingsOf({
            patches: [
                { target: { kind: "Deployment", name: "coredns" }, patch: `spec: {template: {spec: {${containers}}}}` },
            ],
            staticPods: {
                own: {
                    manifest: "{apiVersion: v1, kind: Pod, spec: {containers: [{name: a, image: quay.io/own/pod:1}]}}",
                },
            },
        });
        const text = `${sourceVariables({ ...subjectsOf().at(-1)!, steps: [settings] }, settings).IMAGES}`;
        assert.match(text, /quay\.io\/own\/pod:1/);
        assert.doesNotMatch(text, /coredns/);
    });

    it("looks for every step's, and on a worker for no controller's", () => {
        const steps = [settingsOf({ kubernetesVersion: "1.35.1" }), standard];
        const text = JSON.stringify(sourceVariables({ ...subjectsOf().at(-1)!, steps }, standard));
        for (const part of ["v1.35.1/bin", "v1.36.2/bin", "kube-proxy:v1.35.1", "calico/node"])
            assert.ok(text.includes(part), part);
        assert.doesNotMatch(text, /kubectl|kube-apiserver|etcd/);
    });
});

it("reads what ip and ss print, among a login's own words", () => {
    const lines = [
        "Welcome!",
        "time 110.5",
        "link 5: eth0.7@eth0: <BROADCAST,UP> mtu 1450 qdisc noqueue",
        "address 5: eth0.7    inet 10.0.1.5/32 scope global dynamic eth0.7\\       valid_lft 1sec",
        "address 5: eth0.7    inet6 fd00::5/64 scope global temporary dynamic",
        "route default via 10.0.0.1 dev eth0.7 proto dhcp",
        "route 10.0.0.1 dev eth0.7 scope link",
        "route unreachable 172.16.0.0/12",
        "resolver nameserver fe80::1%eth0",
        "resolver nameserver 10.0.0.2",
        'listener LISTEN 0 4096 127.0.0.53%lo:53 0.0.0.0:* users:(("systemd-resolve",pid=1,fd=2))',
        "listener LISTEN 0 128 [::]:22 [::]:*",
    ];
    const { clock, addresses, routes, defaultDevices, resolvers, listeners } = parseFacts(lines.join("\n"), 100, 101);
    assert.deepEqual(clock, { least: 9.5, most: 10.5 });
    assert.deepEqual(addresses, [{ address: "10.0.1.5", network: "10.0.1.5/32", device: "eth0.7", mtu: 1450 }]);
    assert.deepEqual([routes, defaultDevices, resolvers], [["10.0.0.1/32", "172.16.0.0/12"], ["eth0.7"], ["10.0.0.2"]]);
    assert.deepEqual(listeners, [
        { address: "127.0.0.53", port: 53, program: "systemd-resolve" },
        { address: "::", port: 22, program: undefined },
    ]);
});
