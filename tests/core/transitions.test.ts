import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { checkTransition, clusterRecord } from "../../core/settings/transitions";
import {
    dualStack,
    everything,
    externalEtcd,
    sampleSecrets,
    settingsOf,
    standard,
    withWorkers,
} from "../support/clusters";

// The earlier record has been through Pulumi's state.
const go = (from, to) =>
    checkTransition(JSON.parse(JSON.stringify(clusterRecord(settingsOf(from)))), clusterRecord(settingsOf(to)));
const version = (kubernetesVersion, etcd) => ({ kubernetesVersion, etcd: { version: etcd } });
const pem = (kind) => `-----BEGIN ${kind}-----\n-----END ${kind}-----\n`;
const ca = { cert: pem("CERTIFICATE"), key: pem("PRIVATE KEY") };
const existing = {
    clusterCa: ca,
    etcdCa: ca,
    serviceAccountKey: ca.key,
    encryptionKeys: [{ name: "a", secret: "AAAA" }],
};
const alone = { nodes: { "cp-1": standard.nodes["cp-1"] } };

describe("an update", () => {
    for (const [kind, path, message, from, to] of [
        ["errors", "kubernetesVersion", /to 1\.35 first/, version("1.34.3"), version("1.36.2")],
        ["errors", "kubernetesVersion", /cannot go back/, version("1.36.2", "3.6.8"), version("1.35.9", "3.6.8")],
        ["errors", "kubernetesVersion", /keep 1\.36\.10/, version("1.36.10"), version("1.36.9")],
        ["errors", "etcd.version", /to 3\.6 first/, version("1.36.2", "3.5.24"), version("1.36.2", "3.7.0")],
        ["errors", "etcd.version", /follows kubernetesVersion/, version("1.36.2", "3.6.17"), version("1.36.2")],
        ["errors", "serviceCidr", /keep 10\.3\.0\.0\/24/, {}, { serviceCidr: "10.4.0.0/24" }],
        ["errors", "serviceCidr", /cannot change/, dualStack, { ...dualStack, serviceCidr: "10.3.0.0/24" }],
        [
            "errors",
            "serviceCidr",
            /cannot change/,
            dualStack,
            { ...dualStack, serviceCidr: "fd00:3::/112,10.3.0.0/24" },
        ],
        ["errors", "dns.serviceIp", /keep 10\.3\.0\.10/, {}, { dns: { serviceIp: "10.3.0.53" } }],
        ["errors", "clusterDomainSuffix", /keep cluster\.local/, {}, { clusterDomainSuffix: "k8s.internal" }],
        ["errors", "etcd.prefix", /keep "\/registry"/, {}, { etcd: { prefix: "/other" } }],
        ["errors", "etcd.mode", /keep "stacked"/, {}, externalEtcd],
        [
            "errors",
            "pki.issuer",
            /for etcdCa:/,
            {},
            { pki: { issuer: "builtin", existing: { ...existing, etcdCa: null } } },
        ],
        ["warnings", "podCidr", /was 10\.2\.0\.0\/16/, {}, { podCidr: "10.8.0.0/16" }],
        ["warnings", "cni", /was "calico"/, {}, { cni: "none" }],
        ["warnings", "etcd.founders", /cp-2, cp-3.*\["cp-1"\]/, alone, {}],
        ["warnings", "etcd.version", /set it to 3\.5\.32 /, version("1.33.0"), version("1.34.0")],
        ["warnings", "etcd.version", /set it to 3\.6\.11 /, version("1.36.2"), version("1.37.0")],
        [
            "warnings",
            "apiServer.serviceAccountIssuers",
            /later entry/,
            {},
            { apiServer: { serviceAccountIssuers: ["https://a"] } },
        ],
    ]) {
        it(`gives ${kind} for ${path} ${message}`, () => {
            const findings = go(from, to);
            assert.deepEqual(
                [...findings.errors, ...findings.warnings].map((problem) => problem.path),
                [path],
            );
            assert.match(findings[kind][0].message, message);
        });
    }

    it("may upgrade a minor, grow, add a family of Services and move keys to the other issuer", () => {
        for (const [from, to] of [
            [{}, {}],
            ...[32, 34, 35].map((minor) => [version(`1.${minor}.9`), version(`1.${minor + 1}.0`)]),
            [version("1.33.9", "3.5.32"), version("1.34.0")],
            [version("1.36.9", "3.6.11"), version("1.37.0")],
            [alone, { etcd: { founders: ["cp-1"] } }],
            [{ ...dualStack, serviceCidr: "10.3.0.0/24" }, dualStack],
            [
                { pki: { rotation: { clusterCa: { generation: 3, phase: "drop" } } } },
                { pki: { issuer: "builtin", existing } },
            ],
        ]) {
            assert.deepEqual(go(from, to), { errors: [], warnings: [] });
        }
    });

    it("moves a rotation one phase on, or one back while the old key lives", () => {
        const steps = ["1 drop", "2 trust", "2 sign", "2 drop", "3 trust"];
        const allowed = {
            "1 drop": ["1 drop", "2 trust"],
            "2 trust": ["1 drop", "2 trust", "2 sign"],
            "2 sign": ["2 trust", "2 sign", "2 drop"],
            "2 drop": ["2 drop", "3 trust"],
            "3 trust": ["2 drop", "3 trust"],
        };
        for (const root of Object.keys(settingsOf().pki.rotation)) {
            const at = (step) => ({
                pki: { rotation: { [root]: { generation: parseInt(step), phase: step.slice(2) } } },
            });
            for (const from of steps) {
                assert.deepEqual(
                    steps.filter((to) => go(at(from), at(to)).errors.length === 0),
                    allowed[from],
                    `${root} ${from}`,
                );
            }
            assert.match(go({}, at("2 drop")).errors[0].message, /go to generation 2, phase "trust"/);
        }
    });

    it("is refused after a newer release's", () => {
        const record = clusterRecord(settingsOf());
        assert.match(checkTransition({ formatVersion: 2 }, record).errors[0].message, /upgrade the package/);
    });
});

it("the record holds no secret and no worker", () => {
    const text = JSON.stringify(clusterRecord(settingsOf({ pki: { existing } }, everything)));
    for (const secret of [...Object.values(sampleSecrets), "PRIVATE KEY"]) assert.ok(!text.includes(secret));
    assert.deepEqual(clusterRecord(settingsOf(withWorkers(500))), clusterRecord(settingsOf(withWorkers(1))));
});
