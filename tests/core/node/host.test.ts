// What the node script does for the machine around Kubernetes, in namespaces of its own where that takes root.
import assert from "node:assert/strict";
import path from "node:path";
import { describe, it } from "node:test";
import { dualStack, standard } from "../../support/clusters";
import { scratchFolder } from "../../support/folders";
import { releaseIn, variablesIn } from "../../support/rendered";
import { skipWithout, tool } from "../../support/tools";
import { cluster, filesOf, runInRelease, runShell, runShellApart, unpackRelease } from "./support";

const skip = skipWithout("unshare", "ip", "dig");
const worker = async (changes, base = standard) => (await cluster(changes, base)).node("worker-1");

describe("the DNS check", { skip }, () => {
    /** It knows one name, and swallows the first three questions, as pods on dead machines would. */
    const server = `let count = 0;
        const socket = require("dgram").createSocket("udp4").bind(53, "127.0.0.1", () => console.log("up"));
        socket.on("message", (question, { port, address }) => {
            if (++count <= 3) return;
            const reply = Buffer.from(question.subarray(0, question.indexOf(0, 12) + 5));
            const known = reply.includes("known");
            reply.set([0x81, known ? 0x80 : 0x83, 0, 1, 0, Number(known), 0, 0, 0, 0], 2);
            const record = known ? [0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 5, 0, 4, 192, 0, 2, 1] : [];
            socket.send(Buffer.concat([reply, Buffer.from(record)]), port, address);
        });`;
    const check = (setUp) =>
        runShellApart(
            `${setUp}; read -r _ < <('${process.execPath}' -e '${server}' 2>/dev/null)
            for name in known.example absent.example; do dns_answers $name A && echo yes || echo no; done`,
            { DNS_IP: "127.0.0.1" },
        ).output;

    it("outlasts silence, and believes a refusal, with bash alone", () => {
        assert.equal(check("command() { return 1; }"), "yes\nno\n");
    });

    it("does the same with dig, where bash may have no sockets", () => {
        assert.equal(check(`PATH=${path.dirname(tool("dig"))}:$PATH; ask_with_bash() { return 2; }`), "yes\nno\n");
    });
});

describe("a machine", { skip }, () => {
    it("keeps the default route that a router advertises when it starts to forward, and listens to no pod", () => {
        const { output } = runShellApart(`mkdir /etc/sysctl.d
            ip link add up.link type veth peer name pod; ip link set up.link up; ip link set pod up
            ip -6 route add default via fe80::1 dev up.link proto ra
            keep_router_advertisements; keep_router_advertisements
            cat /etc/sysctl.d/*; sysctl -n net/ipv6/conf/{up.link,pod}/accept_ra`);
        assert.equal(output, "-net/ipv6/conf/up.link/accept_ra = 2\n2\n1\n");
    });

    it("that is known by name gives its kubelet an address in each of the cluster's families", () => {
        const resolved = (hosts, FAMILIES) =>
            runShellApart(
                `ip link add eth0 type veth peer name eth1; ip link set eth0 up
                ip address add 192.0.2.9/24 dev eth0; ip address add 2001:db8::9/64 dev eth0 nodad
                echo 'hosts: files' >/etc/nsswitch.conf; printf '%s node\n' ${hosts} >/etc/hosts
                resolve_address; cat /etc/kubernetes/node-ip.env`,
                { ADDRESS: "node", FAMILIES, TIMEOUT: 0 },
            ).output;
        assert.equal(resolved("192.0.2.9 2001:db8::9", ["4", "6"]), "NODE_IP=192.0.2.9,2001:db8::9\n");
        assert.equal(resolved("192.0.2.9 2001:db8::9", ["6", "4"]), "NODE_IP=2001:db8::9,192.0.2.9\n");
        assert.equal(resolved("192.0.2.9 2001:db8::9", ["4"]), "NODE_IP=192.0.2.9\n");
        assert.match(resolved("192.0.2.9", ["4", "6"]), /Warning: node has no IPv6 address.*\nNODE_IP=192.0.2.9\n$/);
    });

    it("has its hosts entries in cloud-init's templates too, until they leave the arguments", () => {
        const { output } = runShellApart(
            `mkdir -p /etc/cloud/templates; cd /etc; echo own | tee hosts >cloud/templates/hosts.debian.tmpl
            set_hosts; grep -rh registry .; clear_blocks; cat hosts cloud/templates/*`,
            { HOSTS: "192.0.2.7 registry", UNUSED_BLOCKS: "/etc/hosts /etc/cloud/templates/hosts.*.tmpl" },
        );
        assert.equal(output, "192.0.2.7 registry\n192.0.2.7 registry\nown\nown\n");
    });
});

it("warns of a firewall and of automatic reboots, and of nothing else", () => {
    const warnings = (active) =>
        runShell(`set -e; systemctl() { [[ $3 == ${active} ]]; }; warn_of_services`).stdout.match(/(?<=Warning: )\w+/g);
    assert.deepEqual(warnings("*"), ["firewalld", "locksmithd", "zincati"]);
    assert.deepEqual(warnings("zincati"), ["zincati"]);
    assert.equal(warnings("none"), null);
});

it("labels what it has downloaded where SELinux is on", () => {
    const labelled = (status) =>
        runShell(`set -e; selinuxenabled() { return ${status}; }; restorecon() { echo "$*"; }; install_release`, {
            WORK: scratchFolder(),
            RELEASE: scratchFolder(),
            BIN: "/usr/bin",
        }).output;
    assert.deepEqual([labelled(0), labelled(1)], ["-iR /usr/bin/ /opt/cni/bin\n", ""]);
});

it("does not ask dnf for a runc that the runtime's package has brought", () => {
    const { output } = runShell(
        'set -e; dnf() { echo "$3"; }; rpm() { [ "$4" = runc ]; }; is_stale() { :; }; mark_fresh() { :; }; dnf_packages',
        { PACKAGES: "containerd runc containernetworking-plugins" },
    );
    assert.equal(output, "containerd\ncontainernetworking-plugins\n");
});

describe("a worker's files", () => {
    it("leave dnf its own variables, and no others", async () => {
        const url = "https://u:$arch@rpm.example.com/$releasever/$basearch/$archive/";
        const files = filesOf(await worker({ install: { runtime: "dnf", repository: { url } } }));
        assert.equal(
            /^baseurl=(.*)/m.exec(files["/etc/yum.repos.d/cluster-bootstrap.repo"])[1],
            "https://u:%24arch@rpm.example.com/$releasever/$basearch/%24archive/",
        );
    });

    it("keep NetworkManager off the CNI's interfaces", async () => {
        const file = async (cni) =>
            filesOf(await worker({ cni, cniVersion: undefined }))["/etc/NetworkManager/conf.d/kubernetes.conf"];
        assert.match(await file("calico"), /^unmanaged-devices\+=interface-name:cali\*;/m);
        assert.match(await file("cilium"), /;interface-name:lxc\*$/m);
        assert.equal(await file("none"), undefined);
    });

    it("follow the kubelet's own settings", async () => {
        const health = async (extraConfig) =>
            /^KUBELET_HEALTH=(.*)/m.exec(variablesIn((await worker({ kubelet: { extraConfig } })).installScript))[1];
        assert.equal(await health("healthzPort: 10300"), "127.0.0.1:10300");
        assert.equal(await health('healthzBindAddress: "::1"'), "'[::1]:10248'");
        await assert.rejects(health("healthzPort: 0"), /turns off the check that the node's script waits for/);
        const files = filesOf(await worker({ kubelet: { extraConfig: "protectKernelDefaults: true" } }));
        assert.match(files["/etc/sysctl.d/90-kubernetes.conf"], /^kernel.panic_on_oops = 1$/m);
    });

    it("see to router advertisements before forwarding, and to both families", async () => {
        const nodes = { ...dualStack.nodes, "worker-1": { role: "worker", address: "worker-1.example.com" } };
        const { installScript } = await worker({ nodes }, dualStack);
        const steps =
            "warn_of_services reload_network_manager keep_router_advertisements set_kernel link_resolver resolve_address";
        const stubs = steps.replace(/\w+/g, "$&() { echo $&; };");
        const { output } = runInRelease(unpackRelease(installScript), `${stubs} set_up_host`);
        assert.match(output, /^keep_router_advertisements\nset_kernel\n[^]*^resolve_address$/m);
        assert.ok("agent/ipv6.sh" in releaseIn(installScript));
        assert.match(variablesIn(installScript), /^FAMILIES=\(4 6\)$/m);
    });
});
