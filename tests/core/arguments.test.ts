import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import Ajv from "ajv";
import { parse } from "yaml";
import { accessOf } from "../../core/access";
import { checkArguments, resolveSettings } from "../../core/validate";
import { argumentSchema } from "../../core/settings/schema";
import { traitsByPattern } from "../../core/settings/traits";
import { changesPage } from "../../scripts/generate/changes";
import {
    declaredArguments,
    declaredOutputs,
    literalDefault,
    root,
    saysSecret,
    secretArguments,
    splitDoc,
} from "../../scripts/generate/declarations";
import { clusterSchema } from "../../scripts/generate/json-schema";
import { referencePage } from "../../scripts/generate/reference";
import { dualStack, everything, minimal, samples, settingsOf, standard } from "../support/clusters";

const read = (file) => readFileSync(join(root, file), "utf8");
const declared = declaredArguments();
const documented = declared.filter(({ doc }) => doc !== undefined);
const patternsOf = (entries) => entries.map(({ pattern }) => pattern).sort();

describe("generated files", () => {
    it("are current", () => {
        assert.equal(read("cluster.schema.json"), clusterSchema(), "run `npm run generate`");
        assert.equal(read("docs/arguments.md"), referencePage(), "run `npm run generate`");
        assert.equal(read("docs/changes.md"), changesPage(), "run `npm run generate`");
    });

    it("have a description for every argument and output, and a default for every optional argument", () => {
        for (const { path, doc } of [...declared, ...declaredOutputs()]) assert.notEqual(doc, "", path);
        for (const { path, doc, optional } of documented)
            assert.equal(splitDoc(doc).fallback !== undefined, optional, path);
    });

    it("give 29 arguments their Terraform name", () => {
        const named = documented.filter(({ path, doc }) => !path.includes(".") && splitDoc(doc).terraform);
        assert.equal(named.length, 29);
        for (const { path, doc } of named) {
            assert.equal(
                splitDoc(doc).terraform,
                path.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`),
            );
        }
    });

    it("agree with the validation on where an Output may stand", () => {
        const outputs = [...traitsByPattern(argumentSchema)].filter(([, { output }]) => output);
        assert.deepEqual(patternsOf(declared.filter(({ late }) => late)), outputs.map(([pattern]) => pattern).sort());
    });

    it("agree with the masks on what is secret", () => {
        assert.deepEqual(patternsOf(documented.filter(({ doc }) => saysSecret(doc))), secretArguments().sort());
    });
});

describe("documented defaults", () => {
    const bare = resolveSettings(minimal);
    const pem = (kind) => `-----BEGIN ${kind}-----\n-----END ${kind}-----\n`;
    // Only what is required of each optional object, so that its other keys take their defaults.
    const nested = settingsOf({
        nodes: {
            a: { role: "worker", taints: [{ key: "k", effect: "NoSchedule" }] },
            b: { role: "controller", address: "b" },
        },
        pools: { a: { taints: [{ key: "k", effect: "NoSchedule" }] } },
        etcd: { backup: { recipient: everything.etcd.backup.recipient }, credentials: {} },
        apiServer: { oidc: { issuerUrl: "https://login.example.com", clientId: "a" } },
        pki: { existing: { encryptionKeys: [{ name: "a", secret: "AAAA" }] } },
        calico: { bgp: {} },
        charts: { a: { chart: "./chart" } },
        host: { files: { "/etc/a": { content: "" } } },
        staticPods: { a: { manifest: "{apiVersion: v1, kind: Pod, spec: {containers: [{name: a, image: a}]}}" } },
    });
    const valueAt = (settings, pattern) =>
        pattern
            .split(".")
            .reduce((value, key) => (key === "*" ? Object.values(value ?? {})[0] : value?.[key]), settings);
    const real = (pattern) =>
        /\*|(backup|bgp|oidc|credentials)\./.test(pattern) ? valueAt(nested, pattern) : valueAt(bare, pattern);
    const first = { generation: 1, phase: "drop" };
    const ssh = { user: "ops", port: 2222, bastion: "jump.example.com" };
    const logins = accessOf(settingsOf({ ssh, nodes: { ...standard.nodes, a: { role: "worker" } } })).nodes;

    /** Defaults that the comments give as a rule: pairs of what came out and what the rule says. */
    const rules = {
        "host.files.*.roles": [[real("host.files.*.roles"), ["controller", "worker"]]],
        "staticPods.*.roles": [[real("staticPods.*.roles"), ["controller", "worker"]]],
        networkEncapsulation: [
            [bare.networkEncapsulation, "ipip"],
            [resolveSettings(dualStack).networkEncapsulation, "vxlan"],
        ],
        networkIpAutodetectionMethod: [
            [settingsOf({ pools: {} }).networkIpAutodetectionMethod, "kubernetes-internal-ip"],
            ...[bare, nested, settingsOf()].map((settings) => [settings.networkIpAutodetectionMethod, "first-found"]),
        ],
        containerImages: [
            [
                settingsOf({ kubernetesVersion: "1.34.3" }).containerImages.kube_proxy,
                "registry.k8s.io/kube-proxy:v1.34.3",
            ],
            [settingsOf({ cniVersion: "3.32.4" }).containerImages.calico, "quay.io/calico/node:v3.32.4"],
        ],
        externalApiserverPort: [[settingsOf({ apiServer: { bindPort: 8443 } }).externalApiserverPort, 8443]],
        cniVersion: [
            [bare.cniVersion, "3.32.1"],
            [settingsOf({ cni: "cilium" }, minimal).cniVersion, "1.20.0"],
        ],
        "nodes.*.taints": [
            [nested.nodes.b.taints, [{ key: "node-role.kubernetes.io/control-plane", effect: "NoSchedule" }]],
            [settingsOf().nodes["worker-1"].taints, []],
        ],
        "nodes.*.ssh.host": [
            [logins["cp-1"].login.host, standard.nodes["cp-1"].address],
            [logins.a.login.host, "a"],
        ],
        ...Object.fromEntries(Object.keys(ssh).map((key) => [`nodes.*.ssh.${key}`, [[logins.a.login[key], ssh[key]]]])),
        "pools.*.taints": [[settingsOf().pools.general.taints, []]],
        proxy: [[bare.proxy, { noProxy: [] }]],
        "pki.issuer": [[bare.pki.issuer, "tls"]],
        "pki.caValidityHours": [[bare.pki.caValidityHours, 87600]],
        "pki.earlyRenewalHours": [
            [bare.pki.earlyRenewalHours, 720],
            [settingsOf({ certsValidityPeriodHours: 30 }).pki.earlyRenewalHours, 10],
        ],
        "pki.rotation": [[Object.keys(bare.pki.rotation).length, 5]],
        ...Object.fromEntries(
            Object.entries(bare.pki.rotation).map(([key, step]) => [`pki.rotation.${key}`, [[step, first]]]),
        ),
        "etcd.mode": [
            [bare.etcd.mode, "stacked"],
            [resolveSettings(samples.externalEtcd).etcd.mode, "external"],
        ],
        "etcd.version": [
            [bare.etcd.version, "3.6.8"],
            [settingsOf({ kubernetesVersion: "1.32.0" }).etcd.version, "3.5.16"],
        ],
        "etcd.founders": [
            [settingsOf().etcd.founders, ["cp-1", "cp-2", "cp-3"]],
            [bare.etcd.founders, ["controller-1"]],
        ],
        "apiServer.serviceIp": [[settingsOf({ serviceCidr: "10.96.0.0/12" }).apiServer.serviceIp, "10.96.0.1"]],
        "apiServer.authorizationModes": [[bare.apiServer.authorizationModes, ["Node", "RBAC"]]],
        "apiServer.serviceAccountIssuers": [
            [
                settingsOf({ clusterDomainSuffix: "a.b" }).apiServer.serviceAccountIssuers,
                ["https://kubernetes.default.svc.a.b"],
            ],
        ],
        "dns.serviceIp": [
            [bare.dns.serviceIp, "10.3.0.10"],
            [resolveSettings(samples.ipv6).dns.serviceIp, "fd00:3::a"],
        ],
        "dns.validationChecks": [
            [bare.dns.validationChecks, ["kubernetes.default.svc.cluster.local"]],
            [settingsOf({ cni: "none" }).dns.validationChecks, []],
        ],
        "runtime.default": [
            [bare.runtime.default, "runc"],
            [
                settingsOf({ runtime: { enabled: ["crun", "runc"] }, install: { runtime: "apt" } }).runtime.default,
                "crun",
            ],
        ],
        "runtime.enabled": [
            [settingsOf({ runtime: { default: "crun" }, install: { runtime: "apt" } }).runtime.enabled, ["crun"]],
        ],
        "kubeadm.enabled": [
            [bare.kubeadm.enabled, false],
            [settingsOf({ kubeadm: { skipPhases: ["preflight"] } }).kubeadm.enabled, true],
        ],
    };

    it("are the real ones", () => {
        for (const entry of documented.filter(({ optional, doc }) => optional && !doc.includes("see each key"))) {
            const { pattern } = entry;
            const literal = literalDefault(entry);
            if (literal !== undefined) assert.equal(real(pattern), literal, pattern);
            else if (rules[pattern])
                for (const [found, wanted] of rules[pattern]) assert.deepEqual(found, wanted, pattern);
            // Any other default is "none", or is the renderers' to fill in.
            else if (pattern !== "etcdServers")
                assert.match(JSON.stringify(real(pattern) ?? {}), /^(\{\}|\[\])$/, pattern);
        }
        assert.deepEqual(settingsOf().etcdServers, []);
    });

    it("can all be given, which changes nothing", () => {
        const existing = { clusterCa: { cert: pem("CERTIFICATE"), key: pem("PRIVATE KEY") } };
        for (const sample of [standard, dualStack, samples.cilium, { ...minimal, pki: { existing } }]) {
            const settings = resolveSettings(sample);
            assert.deepEqual(resolveSettings(settings), settings);
        }
    });
});

describe("cluster.schema.json in a JSON Schema validator", () => {
    const accepts = new Ajv({ allowUnionTypes: true }).compile(JSON.parse(read("cluster.schema.json")));

    it("accepts what we accept", () => {
        const nulls = { ...minimal, podCidr: null, cni: null, etcd: { backup: null }, pools: { general: null } };
        for (const sample of [...Object.values(samples), nulls, parse(read("examples/cluster.yaml"))]) {
            assert.deepEqual(checkArguments(sample).errors, []);
            assert.ok(accepts(sample), JSON.stringify(accepts.errors));
        }
    });

    it("refuses the wrong values that we refuse", () => {
        for (const change of [
            { clusterName: undefined },
            { clusterName: "a: b" },
            { pod_cidr: "10.2.0.0/16" },
            { podCidr: "pods" },
            { apiServers: "api.example.com" },
            { apiServers: ["https://api.example.com"] },
            { apiServers: [null] },
            { externalApiserverPort: 70000 },
            { networkMtu: 1450.5 },
            { cni: "flannel" },
            { kubernetesVersion: 1.36 },
            { bootstrapTokens: [{ tokenId: "ABCDEF", tokenSecret: "0123456789abcdef" }] },
            { nodes: { CP_1: { role: "controller", address: "10.0.1.11" } } },
            { nodes: { a: { address: "10.0.1.11" } } },
            { pools: { a: { labels: { "a b": "c" } } } },
            { paths: { work: "relative" } },
        ]) {
            const sample = { ...minimal, ...change };
            assert.notDeepEqual(checkArguments(sample).errors, [], JSON.stringify(change));
            assert.equal(accepts(sample), false, JSON.stringify(change));
        }
    });
});
