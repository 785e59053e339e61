// The real programs judge our tables and verdicts. Each run ends while it reads its input, and serves nothing.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { describe, it } from "node:test";
import { toYaml } from "../../core/manifest";
import { kubeletConfiguration } from "../../core/kubelet/configuration";
import { runtimePart } from "../../core/node/runtime";
import { flagTables } from "../../core/validate/pass-through/flag-tables";
import { kubeletFields } from "../../core/validate/pass-through/kubelet-fields";
import * as names from "../../core/validate/pass-through/name-tables";
import { entriesOf, existsIn, type Table } from "../../core/validate/pass-through/table";
import { checkArguments } from "../../core/validate";
import { opensslCa } from "../support/certificates";
import { everything, settingsOf, standard } from "../support/clusters";
import { freePort } from "../support/control-plane";
import { scratchFolder } from "../support/folders";
import { etcdReleases, kubernetesVersions, skipWithout, tool } from "../support/tools";

function run(program: string, args: string[], input = "") {
    const { status, stdout, stderr } = spawnSync(program, args, { encoding: "utf8", input, timeout: 120_000 });
    return { status, output: stdout + stderr };
}

function written(content: string): string {
    const file = path.join(scratchFolder(), "file");
    writeFileSync(file, content);
    return file;
}

const present = (version: string, ...tables: Table[]) =>
    [...entriesOf(...tables)].filter(([, entry]) => existsIn(entry, version));
const namesIn = (version: string, words: string) => present(version, { any: words }).map(([name]) => name);
const findings = (changes: object) => checkArguments({ ...standard, kubernetesVersion: "1.34.3", ...changes });
const weRefuse = (changes: object) => findings(changes).errors.length > 0;

const samples = { switch: true, int32: 3, int64: 3, unsigned: 3, number: 0.5, duration: "3s", quantity: "1Mi" };

/** Flags whose text has a form of its own, which the program checks as it reads it. */
const flagSamples = [
    [/-urls$|^cors$/, "http://127.0.0.1:1"],
    [/^(allow-metric-labels|oidc-required-claim)$/, "a,b=c"],
    [/^tls-sni-cert-key$/, "a,b"],
    [/^(initial-cluster-state)$/, "new"],
    [/^(discovery-fallback)$/, "exit"],
    [/^proxy$/, "off"],
    [/^v2-deprecation$/, "write-only"],
] as const;

function everyFlag(program: keyof typeof flagTables, version: string): string[] {
    return present(version, ...flagTables[program]).map(([name, { holds }]) => {
        const special = flagSamples.find(([pattern]) => pattern.test(name))?.[1];
        return `--${name}=${special ?? { ...samples, address: "127.0.0.1" }[holds as string] ?? ""}`;
    });
}

const helpKinds = { "": "switch", int: "int64", Level: "int32", float: "number", float32: "number", ip: "address" };

for (const version of kubernetesVersions) {
    describe(`Kubernetes ${version}`, { skip: skipWithout(`kube-apiserver@${version}`, `kubelet@${version}`) }, () => {
        for (const program of ["kube-apiserver", "kube-controller-manager", "kube-scheduler"] as const) {
            it(`has the flags that we list for ${program}, and shows no others`, () => {
                const { status, output } = run(tool(program, version), [...everyFlag(program, version), "--help"]);
                assert.equal(status, 0, output.slice(-500));
                const ours = new Map(present(version, ...flagTables[program]));
                const shown = [
                    ...output.matchAll(/^ {2,6}(?:-\w, )?--(?!help|version)([\w-]+)(?: (\S+))?(?: {2}|$)/gm),
                ];
                assert.ok(shown.length > 40);
                for (const [, name, type = ""] of shown) {
                    assert.equal(ours.get(name)?.holds, helpKinds[type] ?? (type in samples ? type : "text"), name);
                }
                const listed = (pattern: RegExp) => pattern.exec(output)![1].split(/,\s+/).sort();
                const gates = [...output.matchAll(/kube:(\w+)=true\|false/g)].map(([, gate]) => gate);
                const known = new Set(namesIn(version, names.kubernetesGates));
                assert.deepEqual([gates.length > 100, gates.filter((gate) => !known.has(gate))], [true, []]);
                if (program === "kube-apiserver") {
                    const plugins = listed(/list of admission plugins: ([^.]*)/);
                    assert.deepEqual(namesIn(version, names.admissionPlugins).sort(), plugins);
                } else if (program === "kube-controller-manager") {
                    const controllers = namesIn(version, names.controllerNames);
                    assert.deepEqual(
                        listed(/All controllers: (.*)/).filter((name) => !controllers.includes(name)),
                        [],
                    );
                }
            });
        }

        it("has a kubelet that knows every field and gate that we list", () => {
            const sample = (table: Table) =>
                Object.fromEntries(
                    present(version, table).map(([name, { holds, wrappers }]) => {
                        const value = typeof holds === "string" ? (samples[holds] ?? "1") : sample(holds);
                        return [
                            name,
                            wrappers.reduceRight((inner, it) => (it === "[]" ? [inner] : { a: inner }), value),
                        ];
                    }),
                );
            const off = namesIn(version, names.gatesLockedOff);
            const gates = namesIn(version, names.kubernetesGates).map((gate) => [gate, !off.includes(gate)]);
            const all = sample(kubeletFields);
            const { apiVersion, kind } = kubeletConfiguration(settingsOf());
            const output = askKubelet(version, {
                ...all,
                apiVersion,
                kind,
                logging: undefined,
                featureGates: Object.fromEntries(gates),
            });
            assert.match(output, /Runonce mode/);
            assert.doesNotMatch(output, /strict decoding|unknown field|unrecognized feature/);
        });
    });
}

/** `runOnce` fails the validation, which lists every other fault too. So this kubelet never runs. */
function askKubelet(version: string, config: object): string {
    const file = written(toYaml({ ...config, runOnce: true }));
    const { status, output } = run(tool("kubelet", version), [`--config=${file}`]);
    assert.ok(status, output);
    return output;
}

it("refuses what the kubelet refuses, and no more", { skip: skipWithout("kubelet@1.34") }, () => {
    const settings = settingsOf();
    for (const extraConfig of [
        "serializeImagePulls: no\nmaxParallelImagePulls: 0x5\nimageGCHighThresholdPercent: 81\nmaxPod: a\nport: 0",
        "shutdownGracePeriod: 1m30s\nshutdownGracePeriodCriticalPods: 90s\nlogging: { verbosity: 2, flushFrequency: 5s }",
        "maxPods: lots",
        "maxPods: 3000000000",
        "kubeReserved: { cpu: 1 }",
        "imageMaximumGCAge: 7d",
        "imageMaximumGCAge: 1m",
        "imageGCHighThresholdPercent: 80",
        "containerLogMaxFiles: 1",
        "serializeImagePulls: true\nmaxParallelImagePulls: 2",
        "cgroupsPerQOS: false",
        "featureGates: { NodeSwap: false }",
    ]) {
        const kubelet = { ...settings.kubelet, extraConfig };
        const output = askKubelet("1.34", kubeletConfiguration({ ...settings, kubelet }));
        const onlyOurs = /error: invalid configuration: runOnce[^[]*should not be set/.test(output);
        assert.equal(weRefuse({ kubelet: { extraConfig } }), !onlyOurs, `${extraConfig}\n${output.slice(0, 600)}`);
    }
});

it("refuses the audit policies that the API server refuses", { skip: skipWithout("kube-apiserver@1.34") }, async () => {
    const { cert, key } = opensslCa("a");
    const [certFile, keyFile] = [written(cert), written(key)];
    for (const rule of ["user: [a], omitManagedFields: on", "users: [no]", "resources: [{ group: apps/v1 }]"]) {
        const auditPolicy = `apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: [{ level: None, ${rule} }]`;
        const { output } = run(tool("kube-apiserver", "1.34"), [
            ...["--bind-address=127.0.0.1", "--advertise-address=192.0.2.1", `--secure-port=${await freePort()}`],
            ...[`--tls-cert-file=${certFile}`, `--tls-private-key-file=${keyFile}`, "--etcd-servers=unix:///absent"],
            ...[`--service-account-key-file=${certFile}`, `--service-account-signing-key-file=${keyFile}`],
            ...["--service-account-issuer=a", `--audit-policy-file=${written(auditPolicy)}`],
            // It reads this next, and stops.
            "--audit-webhook-config-file=/absent",
        ]);
        const expected = weRefuse({ apiServer: { auditPolicy } }) ? /loading audit policy/ : /audit webhook/;
        assert.match(/command failed.*/.exec(output)?.[0] ?? output, expected);
    }
});

for (const version of etcdReleases) {
    it(`lists the flags of etcd ${version}`, { skip: skipWithout(`etcd@${version}`) }, () => {
        const help = run(tool("etcd", version), ["--help"]).output;
        const shown = [...help.matchAll(/^ {2}--([\w-]+)/gm)].map(([, name]) => name);
        const ours = everyFlag("etcd", version).filter((flag) => shown.includes(/^--([^=]+)/.exec(flag)![1]));
        const { status, output } = run(tool("etcd", version), [...ours, "--version"]);
        assert.equal(status, 0, output.slice(0, 300));
        const known = new Map(present(version, ...flagTables.etcd));
        assert.deepEqual([shown.length > 60, shown.filter((name) => !known.has(name))], [true, []]);
    });
}

for (const version of [undefined, "2"]) {
    const need = version ? `containerd@${version}` : "containerd";
    describe(need.replace("@", " "), { skip: skipWithout(need) }, () => {
        const dump = (extraConfig: string) => {
            const settings = settingsOf();
            const [file] = runtimePart({ ...settings, runtime: { ...settings.runtime, extraConfig } }).files;
            return run(tool("containerd", version), ["--config", written(file.content), "config", "dump"]);
        };

        it("has no setting that we do not know", () => {
            // containerd 2 shows them in its newest format, whose servers are plugins, and says that it does.
            const extraConfig = dump("")
                .output.replace(/^time=.*/gm, "")
                .replace(/^version = \d/, "version = 2");
            const { errors, warnings } = findings({ runtime: { extraConfig } });
            const ofNewestFormat = /containerd\.server\.v1\.|is not merged with ours/;
            assert.deepEqual(
                [...errors, ...warnings.filter(({ message }) => !version || !ofNewestFormat.test(message))],
                [],
            );
        });

        it("reads what we accept, and not what we refuse", () => {
            for (const extraConfig of [
                '[plugins."io.containerd.gc.v1.scheduler"]\npause_threshold = 0.0\nmutation_threshold = 9007199254740993',
                '[plugins."io.containerd.gc.v1.scheduler"]\nstartup_delay = "1d"',
                '[plugins."io.containerd.grpc.v1.cri"]\nenable_selinux = "true"',
                // containerd 2 ignores it.
                ...(version ? [] : ["[plugins.io.containerd.grpc.v1.cri]\nenable_selinux = true"]),
                "oom_score = 1.0",
                'disabled_plugins = ["cri"]',
            ]) {
                assert.equal(weRefuse({ runtime: { extraConfig } }), dump(extraConfig).status !== 0, extraConfig);
            }
        });
    });
}

describe("a backup", () => {
    const { recipient } = everything.etcd.backup;

    it("has a recipient that age takes", { skip: skipWithout("age", "ssh-keygen") }, () => {
        const sshKey = (...kind: string[]) => {
            const file = path.join(scratchFolder(), "key");
            run(tool("ssh-keygen"), ["-q", "-N", "", "-f", file, "-t", ...kind]);
            return readFileSync(`${file}.pub`, "utf8").trim();
        };
        const [ed25519, rsa, short] = [sshKey("ed25519"), sshKey("rsa", "-b", "2048"), sshKey("rsa", "-b", "1024")];
        const damaged = [recipient.replace("ql3", "q3l"), ed25519.slice(0, 72), rsa.slice(0, 200), short];
        for (const key of [recipient, ed25519, rsa, ...damaged, ed25519.replace("ed25519", "rsa")]) {
            const refused = run(tool("age"), ["-a", "-r", key]).status !== 0;
            assert.equal(weRefuse({ etcd: { backup: { recipient: key } } }), refused, key);
        }
    });

    it("has a schedule that systemd fires on", { skip: skipWithout("systemd-analyze") }, () => {
        const zones = "UTC Europe/Berlin Europe/Berln Europe/berlin Asia/Kolkata Etc/GMT+3 America/Port-au-Prince";
        const days = ["*-02-29", "*-02-30", "*-04,06-31", "*-04,05-31", "Mon *-*~03 02:00"];
        for (const schedule of [...zones.split(" ").map((zone) => `daily ${zone}`), ...days]) {
            const fires = /Next elapse: (?!never)/.test(run(tool("systemd-analyze"), ["calendar", schedule]).output);
            assert.equal(weRefuse({ etcd: { backup: { recipient, schedule } } }), !fires, schedule);
        }
    });
});
