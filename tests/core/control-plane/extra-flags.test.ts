import assert from "node:assert/strict";
import { describe, it } from "node:test";
import fc from "fast-check";
import { controlPlaneFiles } from "../../../core/control-plane";
import { checkArguments, checkPartial, unknownValue } from "../../../core/validate";
import { controllersOf } from "../../../core/topology";
import { settingsOf, standard } from "../../support/clusters";
import { podOf } from "./pods";

const withFlags = (...kubeApiserverExtraFlags: string[]) => settingsOf({ kubeApiserverExtraFlags });
const api = (...flags: string[]) => podOf(withFlags(...flags), "kube-apiserver");

describe("an extra flag", () => {
    it("replaces ours, in any spelling", () => {
        const { flag } = api("--audit-log-maxage=7", "--tls_min_version=VersionTLS13", "--profiling", "--v=1", "--v=2");
        assert.deepEqual(["audit-log-maxage", "tls-min-version", "profiling", "v"].map(flag), [
            "7",
            "VersionTLS13",
            "true",
            "2",
        ]);
    });

    it("is never given twice, whichever of ours it repeats", () => {
        const ours = api().args;
        const property = fc.property(
            fc.array(fc.constantFrom(...ours.filter((arg) => !arg.startsWith("--admission-"))), { maxLength: 20 }),
            (extra) => {
                assert.deepEqual(api(...extra).args.toSorted(), ours.toSorted());
            },
        );
        fc.assert(property, { seed: 1, numRuns: 30 });
    });

    it("adds admission plugins to ours, and can disable ours", () => {
        const { flag } = api(
            "--enable-admission-plugins=AlwaysPullImages",
            "--disable-admission-plugins=DenyServiceExternalIPs",
        );
        assert.equal(flag("enable-admission-plugins"), "NodeRestriction,EventRateLimit,AlwaysPullImages");
    });

    it("merges feature gates key by key", () => {
        const extraFlags = ["--feature-gates=A=true,B=true", "--feature-gates=A=false"];
        const { flag } = podOf(settingsOf({ etcd: { extraFlags } }), "etcd");
        assert.equal(flag("feature-gates"), "InitialCorruptCheck=true,A=false,B=true");
    });

    it("repeats where the program wants that, and keeps the key that verifies our tokens", () => {
        const { all } = api(
            "--service-account-issuer=https://a.example.com",
            "--service-account-issuer=https://b.example.com",
            "--service-account-key-file=/etc/kubernetes/old.pub",
        );
        assert.deepEqual(all("service-account-issuer"), ["https://a.example.com", "https://b.example.com"]);
        assert.deepEqual(all("service-account-key-file"), [
            "/etc/kubernetes/pki/service-account.pub",
            "/etc/kubernetes/old.pub",
        ]);
    });

    it("takes away those of ours that the program refuses beside it", () => {
        assert.equal(api("--authorization-config=/etc/kubernetes/a.yaml").flag("authorization-mode"), undefined);
        assert.equal(api("--service-account-signing-endpoint=@signer").flag("service-account-key-file"), undefined);
        const own = api("--admission-control-config-file=/etc/kubernetes/a.yaml");
        assert.equal(own.flag("enable-admission-plugins"), "NodeRestriction,DenyServiceExternalIPs");
        assert.ok(!own.files.some((file) => file.includes("admission") || file.endsWith("/a.yaml")));
        const settings = settingsOf({
            etcd: { extraFlags: ["--tls-min-version=TLS1.3"] },
            controllerManager: { extraFlags: ["--node-cidr-mask-size=25"] },
        });
        assert.equal(podOf(settings, "etcd").flag("cipher-suites"), undefined);
        assert.equal(podOf(settings, "kube-controller-manager").flag("node-cidr-mask-size-ipv4"), undefined);
    });

    it("does not leave an unread file behind", () => {
        const settings = withFlags("--oidc-issuer-url=https://login.example.com", "--oidc-client-id=k");
        const files = Object.keys(controlPlaneFiles(settings, controllersOf(settings)[0]!));
        assert.deepEqual(
            files.filter((file) => file.includes("authentication")),
            [],
        );
    });

    it("keeps us from overwriting the file that it names", () => {
        const settings = withFlags("--audit-policy-file=/etc/kubernetes/audit-policy.yaml");
        assert.equal(
            controlPlaneFiles(settings, controllersOf(settings)[0]!)["/etc/kubernetes/audit-policy.yaml"],
            undefined,
        );
    });

    it("moves the probes and mounts with it", () => {
        const settings = settingsOf({ scheduler: { extraFlags: ["--secure-port=11259", "--bind-address=0.0.0.0"] } });
        const { host, port } = podOf(settings, "kube-scheduler").container.livenessProbe.httpGet;
        assert.deepEqual([host, port], ["127.0.0.1", 11259]);
        assert.equal(api("--audit-log-path=/data/audit/api.log").spec.volumes[0].hostPath.path, "/data/audit");
        assert.ok(
            api("--audit-log-path=-").container.volumeMounts.every((mount: { readOnly: boolean }) => mount.readOnly),
        );
    });
});

describe("the control plane's checks", () => {
    const flags = (...kubeApiserverExtraFlags: string[]) => ({ kubeApiserverExtraFlags });
    const etcdFlag = (flag: string, version = "3.6.8") => ({ etcd: { version, extraFlags: [flag] } });
    const first = "kubeApiserverExtraFlags[0]";
    const oidc = { issuerUrl: "https://login.example.com", clientId: "k" };
    const proxy = { url: "http://proxy.example.com:3128" };
    const endpoints = ["https://etcd.example.com:2379"];
    const policy = (rules: string) => ({
        apiServer: { auditPolicy: `apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: ${rules}` },
    });
    const findings = (changes: object) => checkArguments({ ...standard, ...changes });
    const cases: ["errors" | "warnings", object, string, RegExp][] = [
        ["errors", flags("--insecure-port=0"), first, /gone from kube-apiserver/],
        ["errors", flags("--cloud-provider=external"), first, /Use cloudProvider/],
        ["errors", flags("--secure-port=443"), first, /apiServer.bindPort/],
        ["errors", flags("--bind-address=10.0.1.11"), first, /loopback/],
        ["errors", flags("--service-cluster-ip-range=10.9.0.0/24"), first, /serviceCidr/],
        ["errors", flags("--oidc-client-id=k"), "kubeApiserverExtraFlags", /need --oidc-issuer-url/],
        ["errors", { ...flags("--oidc-groups-claim=g"), apiServer: { oidc } }, first, /apiServer.oidc/],
        ["errors", { ...flags("--anonymous-auth=false"), apiServer: { localProxyPort: 7443 } }, first, /health checks/],
        ["errors", flags("--enable-admission-plugins=PodSecurityPolicy"), first, /removed/],
        ["errors", flags("--audit-log-path=/etc/audit.log"), first, /folder for logs/],
        ["errors", flags("--authorization-mode=Node"), "kubeApiserverExtraFlags", /RBAC/],
        ["warnings", { apiServer: { authorizationModes: ["RBAC"] } }, "apiServer.authorizationModes", /Node/],
        [
            "errors",
            { apiServer: { authorizationModes: ["Node", "RBAC", "Webhook"] } },
            "apiServer.authorizationModes",
            /webhook-config-file/,
        ],
        ["errors", policy("[]"), "apiServer.auditPolicy", /without rules/],
        ["errors", policy("[{level: None}, {level: All}]"), "apiServer.auditPolicy", /Rule 2/],
        [
            "errors",
            { kubernetesVersion: "1.37.0", controllerManager: { extraFlags: ["--concurrent-service-syncs=2"] } },
            "controllerManager.extraFlags[0]",
            /gone/,
        ],
        ["errors", { scheduler: { extraFlags: ["--secure-port=0"] } }, "scheduler.extraFlags[0]", /probed/],
        ["errors", etcdFlag("--name=one"), "etcd.extraFlags[0]", /same on every controller/],
        ["errors", etcdFlag("--data-dir=/data"), "etcd.extraFlags[0]", /Mount your disk/],
        ["errors", etcdFlag("--listen-metrics-urls=https://0.0.0.0:2381"), "etcd.extraFlags[0]", /http URL/],
        ["errors", etcdFlag("--experimental-memory-mlock", "3.7.0"), "etcd.extraFlags[0]", /Drop the prefix/],
        ["errors", etcdFlag("--feature-gates=A=true", "3.5.16"), "etcd.extraFlags[0]", /needs etcd 3.6/],
        ["errors", { etcd: { version: "3.4.3" } }, "etcd.version", /3.6.8/],
        [
            "errors",
            { etcd: { endpoints, credentials: { caFile: "/etc/ca.pem" } } },
            "etcd.credentials.caFile",
            /mounts/,
        ],
        ["errors", { kubeadm: { skipPhases: ["addon/flannel"] } }, "kubeadm.skipPhases[0]", /no phase/],
        ["warnings", flags("--v=1", "--v=2"), first, /last one wins/],
        ["warnings", flags("--anonymous-auth=false"), first, /401/],
        ["warnings", flags("--token-auth-file=/opt/tokens.csv"), first, /under \/etc\/kubernetes/],
        ["warnings", { etcd: { version: "3.5.1" } }, "etcd.version", /lose writes/],
        ["warnings", { etcd: { version: "3.4.16" } }, "etcd.version", /progress/],
        ["warnings", { kubernetesVersion: "1.32.3", etcd: { version: "3.7.0" } }, "etcd.version", /not tested/],
        ["warnings", { etcd: { endpoints, localProxyPort: 7379 } }, "etcd.localProxyPort", /127.0.0.1/],
        ["warnings", { proxy }, "nodeCidrs", /pool general/],
        ["warnings", { kubeadm: { enabled: true }, etcd: { clientPort: 4001 } }, "etcd.clientPort", /kubeadm/],
        [
            "warnings",
            { kubeadm: { enabled: true }, containerImages: { etcd: "example.com/store:3.6.8" } },
            "containerImages.etcd",
            /kubeadm/,
        ],
    ];
    for (const [kind, changes, path, message] of cases) {
        it(`${kind === "errors" ? "refuse" : "warn of"} ${JSON.stringify(changes)}`, () => {
            const found = findings(changes);
            const here = found[kind].filter((problem) => problem.path === path);
            assert.equal(here.length, 1, JSON.stringify(found[kind]));
            assert.match(here[0]!.message, message);
            if (kind === "warnings") assert.deepEqual(found.errors, []);
        });
    }

    it("have nothing to say of sound settings", () => {
        for (const changes of [
            { proxy, pools: {} },
            { proxy, nodeCidrs: ["10.0.1.0/24"] },
            { kubernetesVersion: "1.32.3", ...flags("--cloud-provider=external") },
            flags(
                "--audit-webhook-config-file=/etc/kubernetes/hook.conf",
                "--feature-gates=WatchList=true",
                "--feature-gates=kube:AllAlpha=false",
            ),
            {
                kubeadm: { skipPhases: ["addon/kube-proxy", "control-plane-join/etcd"] },
                imageRegistry: "example.com/k8s",
            },
        ]) {
            const { errors, warnings } = findings(changes);
            assert.deepEqual([...errors, ...warnings], []);
        }
    });

    it("miss nothing that an Output may still bring", () => {
        const { errors } = checkPartial({ ...standard, kubeApiserverExtraFlags: ["--oidc-client-id=k", unknownValue] });
        assert.deepEqual(errors, []);
    });

    it("never quote a flag's value", () => {
        const found = findings(flags("--basic-auth-file=hunter2", "--oidc-client-id=hunter2", "--secure-port=hunter2"));
        assert.equal(found.errors.length, 3);
        assert.doesNotMatch(JSON.stringify(found.errors), /hunter2/);
    });
});
