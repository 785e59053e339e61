import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { describe, it } from "node:test";
import fc from "fast-check";
import { InvalidInputError } from "../../core/problems";
import { maskSettings } from "../../core/settings";
import { checkArguments, checkPartial, resolveSettings, unknownValue } from "../../core/validate";
import { isCalendarExpression } from "../../core/settings/calendar";
import { argumentSchema } from "../../core/settings/schema";
import { traitsByPattern } from "../../core/settings/traits";
import { everything, minimal, sampleSecrets, settingsOf, standard, withWorkers } from "../support/clusters";
import { changed, placesIn } from "../support/descriptions";
import { skipWithout, tool } from "../support/tools";

const pem = (kind, body) => `-----BEGIN ${kind}-----\n${body}\n-----END ${kind}-----\n`;
const paths = (problems) => problems.map(({ path }) => path).sort();
const secrets = {
    ...sampleSecrets,
    key: "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC",
    aes: Buffer.alloc(32, "k3y").toString("base64"),
};
const key = pem("PRIVATE KEY", secrets.key);
const withKeys = {
    ...everything,
    pki: {
        existing: {
            clusterCa: { cert: pem("CERTIFICATE", "AAAA"), key },
            serviceAccountKey: key,
            encryptionKeys: [{ name: "old", secret: secrets.aes }],
        },
    },
};

describe("one error", () => {
    it("lists wrong values, unknown keys and clashes together", () => {
        const input = {
            ...standard,
            networkMtu: "big",
            serviceCidr: "10.2.0.0/24",
            apiserver: {},
            etcd: { founders: [1, "cp-9"] },
        };
        assert.throws(
            () => resolveSettings(input),
            (error) => {
                assert.ok(error instanceof InvalidInputError);
                assert.deepEqual(paths(error.problems), [
                    "apiserver",
                    "etcd.founders[0]",
                    "etcd.founders[1]",
                    "networkMtu",
                    "serviceCidr",
                ]);
                assert.match(error.message, /^5 problems/);
                return true;
            },
        );
    });

    it("reports a wrong value once, wherever it is", () => {
        for (const place of placesIn(withKeys)) {
            const { errors } = checkArguments(changed(withKeys, place.keys, () => {}));
            assert.deepEqual(paths(errors), [place.path]);
        }
    });

    it("suggests the key that was meant", () => {
        for (const [change, meant] of [
            [{ pod_cidr: "" }, "podCidr"],
            [{ ignore_x509_cn_check: true }, "ignoreX509CnCheck"],
            [{ kubernetsVersoin: "" }, "kubernetesVersion"],
            [{ bindPort: 1 }, "apiServer.bindPort"],
            [{ etcd: { servers: [] } }, "etcdServers"],
            [{ bootstrapTokens: [{ token_id: "", tokenSecret: sampleSecrets.token }] }, "tokenId"],
        ]) {
            const { errors } = checkArguments({ ...minimal, ...change });
            assert.deepEqual(
                errors.map(({ message }) => message),
                [`unknown key: did you mean "${meant}"?`],
            );
        }
    });

    it("refuses keys that would reach a prototype", () => {
        const hostile = JSON.parse('{"__proto__": {"role": "worker"}}');
        const { errors } = checkArguments({ ...minimal, ...hostile, constructor: 1, nodes: hostile, dns: hostile });
        assert.deepEqual(paths(errors), ["__proto__", "constructor", "dns.__proto__", "nodes.__proto__"]);
        assert.equal({}.role, undefined);
    });

    it("comes for any input, a cyclic one too", () => {
        const cyclic = { ...minimal };
        cyclic.nodes = cyclic.apiServers = cyclic;
        for (const input of [cyclic, undefined, null, [], "a", new Map()])
            assert.notDeepEqual(checkArguments(input).errors, []);
        const anywhere = fc.constantFrom(...placesIn(withKeys));
        const survives = ({ keys }, value) => {
            const { settings, errors } = checkArguments(changed(withKeys, keys, value));
            assert.equal(settings === undefined, errors.length > 0);
        };
        fc.assert(fc.property(anywhere, fc.anything({ maxDepth: 2, withBigInt: true }), survives), {
            seed: 2,
            numRuns: 400,
        });
    });

    it("echoes no secret, wherever it was pasted, as a value or as a key", () => {
        const pasted = [
            [`abcdef.${secrets.token}`, secrets.token],
            [secrets.token, secrets.token],
            [key, secrets.key],
            [secrets.aes, secrets.aes],
            [everything.proxy.url, secrets.proxyPassword],
        ];
        for (const { keys, path, value } of [{ keys: [], path: "", value: withKeys }, ...placesIn(withKeys)]) {
            for (const [text, secret] of pasted) {
                const isMapping = typeof value === "object" && !Array.isArray(value);
                const { errors, warnings } = checkArguments(
                    changed(withKeys, keys, isMapping ? { ...value, [text]: 1 } : text),
                );
                assert.ok(!JSON.stringify([errors, warnings]).includes(secret), path);
            }
        }
    });
});

describe("settings", () => {
    it("treat null as unset, and leave the input alone", () => {
        const input = {
            ...minimal,
            podCidr: null,
            failsafeInboundHostPorts: null,
            etcd: { prefix: null },
            containerImages: { pause: null },
        };
        const before = structuredClone(input);
        assert.deepEqual(resolveSettings(input), resolveSettings(minimal));
        assert.deepEqual(input, before);
    });

    it("spell each value one way", () => {
        const settings = settingsOf(
            {
                kubernetesVersion: "v1.35.0",
                apiServers: ["API.example.com", "FD00:0::1"],
                podCidr: "10.2.0.0/16, FD00:02::/56",
                trustedCertsDir: "/etc/ssl/",
            },
            minimal,
        );
        assert.equal(settings.kubernetesVersion, "1.35.0");
        assert.deepEqual(settings.apiServers, ["api.example.com", "fd00::1"]);
        assert.equal(settings.podCidr, "10.2.0.0/16,fd00:2::/56");
        assert.equal(settings.trustedCertsDir, "/etc/ssl");
    });

    it("list exactly the images that run, on the mirror", () => {
        const { containerImages } = settingsOf({
            imageRegistry: "mirror.example.com:5000/k8s/",
            cni: "none",
            kubeProxy: { enabled: false },
            containerImages: {
                coredns: "coredns/coredns:1.14.2",
                pause: "pause",
                etcd: "mirror.example.com:5000/k8s/etcd:own",
            },
        });
        assert.deepEqual(containerImages, {
            kube_apiserver: "mirror.example.com:5000/k8s/kube-apiserver:v1.36.2",
            kube_controller_manager: "mirror.example.com:5000/k8s/kube-controller-manager:v1.36.2",
            kube_scheduler: "mirror.example.com:5000/k8s/kube-scheduler:v1.36.2",
            coredns: "mirror.example.com:5000/k8s/coredns/coredns:1.14.2",
            etcd: "mirror.example.com:5000/k8s/etcd:own",
            pause: "mirror.example.com:5000/k8s/library/pause",
        });
    });

    it("take 5,000 workers, and find one clash among them", () => {
        const large = withWorkers(5000);
        assert.equal(Object.keys(resolveSettings(large).nodes).length, 5003);
        large.nodes["worker-5000"].address = large.nodes["worker-1"].address;
        assert.deepEqual(paths(checkArguments(large).errors), ["nodes.worker-5000.address"]);
    });
});

describe("masked settings", () => {
    it("hold no secret, and keep all else", () => {
        const settings = settingsOf(
            {
                kubeApiserverExtraFlags: [
                    "--vault-token=fl4g",
                    "--enable-bootstrap-token-auth=true",
                    "--token-auth-file=/a/b",
                ],
                install: { mirror: "https://t0ken@mirror.example.com/a" },
                runtime: { extraConfig: `[a.auth]\nusername = "me"\npassword = 't0ml'` },
                pools: { a: { labels: { secret: "public" } } },
                extraManifests: {
                    a: "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: 'redis://:r3dis@a'}}",
                },
            },
            withKeys,
        );
        const masked = maskSettings(settings);
        for (const secret of [...Object.values(secrets), "fl4g", "t0ken", "t0ml", "r3dis"]) {
            assert.ok(JSON.stringify(settings).includes(secret) && !JSON.stringify(masked).includes(secret), secret);
        }
        assert.equal(new URL(masked.proxy.url).host, "proxy.example.com:3128");
        assert.deepEqual(masked.kubeApiserverExtraFlags, [
            "--vault-token=***",
            ...settings.kubeApiserverExtraFlags.slice(1),
        ]);
        assert.equal(masked.bootstrapTokens[0].tokenId, "012345");
        assert.deepEqual(masked.pools, settings.pools);
        assert.deepEqual(maskSettings(settingsOf()), settingsOf());
    });
});

describe("arguments that are not known yet", () => {
    it("are accepted wherever an Output is, and refused elsewhere", () => {
        const known = paths(checkArguments(withKeys).warnings);
        const traits = traitsByPattern(argumentSchema);
        for (const { keys, path, pattern } of placesIn(withKeys)) {
            const { shape, errors, warnings } = checkPartial(changed(withKeys, keys, unknownValue));
            assert.deepEqual(paths(errors), traits.get(pattern)?.output ? [] : [path]);
            if (!shape) continue;
            assert.deepEqual(Object.keys(shape.nodes), Object.keys(standard.nodes));
            assert.deepEqual(
                paths(warnings).filter((at) => !known.includes(at)),
                [],
                path,
            );
        }
    });

    it("still decide which resources exist", () => {
        const { shape } = checkPartial({
            ...minimal,
            etcd: { endpoints: unknownValue },
            pki: { existing: { clusterCa: unknownValue } },
        });
        assert.equal(shape.etcd.mode, "external");
        assert.ok(shape.pki.existing.clusterCa);
    });

    it("hide no problem among the known ones", () => {
        const nodes = { a: { role: "controller", address: unknownValue }, b: { role: "worker", address: "10.3.0.7" } };
        const { errors } = checkPartial({
            ...standard,
            nodes,
            podCidr: unknownValue,
            apiServers: [unknownValue, "a b"],
        });
        assert.deepEqual(paths(errors), ["apiServers[1]", "nodes.b.address"]);
    });

    it("are not compared with a default in their place", () => {
        assert.deepEqual(checkPartial({ ...standard, podCidr: unknownValue, serviceCidr: "10.2.0.0/24" }).errors, []);
        assert.deepEqual(checkPartial({ ...withWorkers(300), podCidr: unknownValue }).errors, []);
    });
});

it("calendar expressions are judged as systemd judges them", { skip: skipWithout("systemd-analyze") }, () => {
    for (const expression of [
        ...[
            "daily",
            "weekly UTC",
            "Mon",
            "Sat,Sun 03:00",
            "Mon..Fri *-*-* 02:30",
            "*:0/15",
            "*-*-* 0/6:00:00",
            "*-02~03",
            "*-*-1,15 4:05",
        ],
        ...["12-25", "*:*:0/10", "Mon *-05~07/1", "02:00 Etc/UTC"],
        ...[
            "nightly",
            "0 2 * * *",
            "25:00",
            "*:61",
            "*-13-01",
            "*-*-32",
            "02",
            "02:00 Mon",
            "Mon..",
            "*:5..1",
            "*:0/0",
            "*:*/5",
            "*:0/60",
        ],
    ]) {
        const { status } = spawnSync(tool("systemd-analyze"), ["calendar", expression]);
        assert.equal(isCalendarExpression(expression), status === 0, expression);
    }
});
