import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { firewallOpenings } from "../../core/report/firewall";
import { cilium, dualStack, everything, externalEtcd, minimal, settingsOf, standard } from "../support/clusters";

const openings = (changes, base = standard) =>
    firewallOpenings(settingsOf(changes, base)).map(({ from, to, port }) => `${from} > ${to}: ${port}`);

describe("firewall openings", () => {
    const usual = openings({});

    it("of the usual cluster", () => {
        assert.deepEqual(usual, [
            "all nodes, administrators > controllers: TCP 6443",
            "controllers > all nodes: TCP 10250",
            "all nodes > api.example.com: TCP 6443",
            "administrators > api.example.com: TCP 6443",
            "controllers > controllers: TCP 2379",
            "controllers > controllers: TCP 2380",
            "all nodes > all nodes: TCP 179",
            "all nodes > all nodes: IP protocol 4",
            "clients > all nodes: TCP and UDP 30000-32767",
            "administrators > all nodes: TCP 22",
            "all nodes > registry.k8s.io: TCP 443",
            "all nodes > quay.io: TCP 443",
            "all nodes > dl.k8s.io: TCP 443",
            "all nodes > github.com: TCP 443",
            "all nodes > the machines' resolvers: UDP and TCP 53",
        ]);
    });

    for (const [name, changes, base, added, gone] of [
        ["Cilium", { encryptPodTraffic: true }, cilium, [/UDP 8472/, /UDP 51871/, /TCP 4240/], [/179/, /nodes > api/]],
        [
            "dual-stack WireGuard",
            { encryptPodTraffic: true },
            dualStack,
            [/UDP 4789/, /51820/, /51821/],
            [/protocol 4/],
        ],
        ["external etcd", {}, externalEtcd, [/controllers > etcd-3.example.com: TCP 2379/], [/2380/]],
        ["one member", {}, minimal, [], [/2379/, /2380/, /github/]],
        [
            "other ports",
            { apiServer: { bindPort: 8443 }, etcd: { clientPort: 12379 } },
            standard,
            [/8443/, /12379/],
            [/6443/, / 2379/],
        ],
        [
            "other NodePorts",
            { kubeApiserverExtraFlags: ["--service-node-port-range=20000-21000"] },
            standard,
            [/20000-21000/],
            [/30000/],
        ],
        [
            "other NodePorts, spelt with underscores",
            { kubeApiserverExtraFlags: ["--service_node_port_range=20000-21000"] },
            standard,
            [/20000-21000/],
            [/30000/],
        ],
        [
            "a registry on localhost",
            { imageRegistry: "localhost/m" },
            standard,
            [/localhost: TCP 443/],
            [/registry.k8s.io/],
        ],
        [
            "mirrors",
            { imageRegistry: "r.example.com:5000", install: { mirror: "http://m.example.com/a" } },
            standard,
            [/r.example.com: TCP 5000/, /m.example.com: TCP 80$/],
            [/k8s.io/],
        ],
        [
            "a proxy",
            {},
            everything,
            [/nodes > proxy.example.com: TCP 3128/, /k8s.example.org: TCP 443/, /UDP 123/, /2381/],
            [/^all nodes > github/],
        ],
    ]) {
        it(`follow ${name}`, () => {
            const found = openings(changes, base);
            const has = (lines, pattern) => lines.some((line) => pattern.test(line));
            for (const pattern of added) assert.ok(has(found, pattern) && !has(usual, pattern), `${pattern}`);
            for (const pattern of gone) assert.ok(!has(found, pattern) && has(usual, pattern), `${pattern}`);
        });
    }
});
