// host.files, trustedCas, packages and hooks, and staticPods: what is refused, rendered and shown.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import fc from "fast-check";
import { parse, stringify } from "yaml";
import { publicManifests } from "../../core/assets";
import { summarizeChanges } from "../../core/changes/summary";
import { nodeDescriber, restartMarks } from "../../core/node/describe";
import { noRoots } from "../../core/pki/plan";
import { standIns, withStandIns } from "../../core/pki/stand-ins";
import { machineFiles } from "../../core/report/machine-files";
import { maskSettings } from "../../core/settings";
import { nodeMachine } from "../../core/settings/machine";
import { maskConfig } from "../../core/settings/mask-config";
import { checkArguments, checkPartial, resolveSettings, unknownValue } from "../../core/validate";
import { opensslCa } from "../support/certificates";
import { standard } from "../support/clusters";
import { cluster, releaseAt, unpackRelease } from "./node/support";

const base = { ...standard, cni: "none" };
const container = { name: "a", image: "example.com/a:1" };
const pod = (spec = {}, metadata = {}) =>
    stringify({ apiVersion: "v1", kind: "Pod", metadata, spec: { containers: [container], ...spec } });
const withFile = (path, file = {}, more = {}) => ({ host: { files: { [path]: { content: "a", ...file } } }, ...more });
const withPod = (manifest, name = "own") => ({ staticPods: { [name]: { manifest } } });
const webhook = (path) => ({
    apiServer: { authorizationModes: ["Node", "RBAC", "Webhook"] },
    kubeApiserverExtraFlags: [`--authorization-webhook-config-file=${path}`],
});

function described(changes, name = "cp-1") {
    const settings = resolveSettings({ ...base, ...changes });
    const secrets = withStandIns(settings, { roots: noRoots(), leaves: {} }, standIns[0]);
    return nodeDescriber(settings, secrets)(nodeMachine(settings, name));
}

function summary(before, after, name = "cp-1") {
    const marks = (changes) => {
        const node = described(changes, name);
        return { [name]: { files: `${node.variables.DIGEST}`, restarts: restartMarks(node) } };
    };
    return summarizeChanges(marks(before), marks(after))?.split(": ").at(-1);
}

const podOf = (node, name) => parse(node.pods.find(({ path }) => path.endsWith(`/${name}.yaml`)).content);

describe("a host file", () => {
    it("arrives byte for byte, in every form of boot file", async () => {
        const pieces = fc.constantFrom(
            ..."\n \r \t EOF EOF_ \\ $( ` ' # é \u0001 \u007f \u0085 \u2028 \ufeff 😀".split(" "),
            " ",
        );
        const texts = [
            ...[
                "",
                "\n",
                "a",
                "a\n\n\n",
                "a\r\nb\r\n",
                "EOF\nEOF_\n",
                "EOF",
                "  # a\n\n  b \n",
                "a\\",
                "DIGEST=mine\n",
            ],
            ...[`-----BEGIN A-----\n${"a".repeat(64)}\n${"b".repeat(64)}`, `-----BEGIN\n${"a".repeat(64)}\nb\n`],
            ...fc.sample(fc.string({ unit: pieces }), { seed: 13, numRuns: 40 }),
        ];
        const paths = [
            "/srv/a b/it's",
            '/srv/$HOME/`a`"',
            "/srv/a\\x2db.mount",
            "/srv/é/*",
            "/srv/-a",
            "/a",
            "/srv/ <<'EOF' $& $1",
        ];
        const files = Object.fromEntries(
            texts.map((content, at) => [paths[at] ?? `/srv/${at}`, { content, mode: "640" }]),
        );
        const { node } = await cluster({ host: { files } }, base);
        for (const bootFile of [node("cp-1"), node("worker-1")].flatMap((it) => [
            it.installScript,
            it.cloudInit,
            it.ignition,
        ])) {
            const release = releaseAt(unpackRelease(bootFile));
            for (const [path, { content }] of Object.entries(files)) {
                assert.deepEqual(release[`files${path}`], { mode: 0o640, content }, path);
            }
            assert.doesNotMatch(bootFile, /^DIGEST=mine/m);
        }
    });

    it("is mounted into the pod whose flag names it, and into no other", () => {
        const changes = withFile("/etc/hook.yaml", {}, webhook("/etc/hook.yaml"));
        const [node, mount] = [
            described(changes),
            { name: "host-file-1", hostPath: { path: "/etc/hook.yaml", type: "File" } },
        ];
        assert.deepEqual(podOf(node, "kube-apiserver").spec.volumes.at(-1), mount);
        assert.doesNotMatch(JSON.stringify(podOf(node, "kube-scheduler")), /hook\.yaml/);
        assert.deepEqual(checkArguments({ ...base, ...changes }).warnings, checkArguments(base).warnings);
        const edited = withFile("/etc/hook.yaml", { content: "b" }, webhook("/etc/hook.yaml"));
        assert.equal(summary(changes, edited), "restarts kube-apiserver");
        assert.equal(summary(changes, edited, "worker-1"), "restarts nothing");
    });

    it("may take the place of a configuration of ours that a flag replaces", () => {
        const path = "/etc/kubernetes/audit-policy.yaml";
        const { files } = described(withFile(path, {}, { kubeApiserverExtraFlags: [`--audit-policy-file=${path}`] }));
        assert.deepEqual(
            files.filter((file) => file.path === path).map(({ content }) => content),
            ["a"],
        );
    });

    it("restarts what it names when it comes, changes and goes", () => {
        const restart = ["etcd", "kubelet.service", "runtime", "own", "chronyd.service"];
        const [none, a, b] = [{}, withFile("/etc/a", { restart }), withFile("/etc/a", { restart, content: "a\n" })].map(
            (changes) => ({ ...changes, ...withPod(pod()) }),
        );
        for (const [before, after] of [
            [none, a],
            [a, b],
            [b, none],
        ]) {
            assert.equal(summary(before, after), "restarts chronyd.service, containerd, etcd, kubelet, own");
        }
    });

    it("reaches only the machines of its roles", () => {
        const changes = withFile("/etc/a", { roles: ["worker"] });
        assert.equal(summary({}, changes), undefined);
        assert.equal(machineFiles({ ...base, ...changes }, { node: "worker-1" })["/etc/a"], "a");
    });
});

describe("trusted CAs", () => {
    it("are one file a certificate, and restart what dials out", () => {
        const bundle = `\ufeff# Ours\n${opensslCa("a").cert}${opensslCa("b").cert}`.replaceAll("\n", "\r\n").trim();
        const changes = { host: { trustedCas: { corp: bundle } } };
        const node = described(changes);
        const files = node.files.filter(({ path }) => path.startsWith("/etc/kubernetes/trusted-cas/corp-"));
        assert.equal(files.length, 2);
        for (const { content } of files)
            assert.match(content, /^-----BEGIN CERTIFICATE-----\n[^-\r]+-----END CERTIFICATE-----\n$/);
        assert.equal(summary({}, changes), "restarts containerd, kube-apiserver, kube-controller-manager");
    });
});

describe("a static pod", () => {
    it("has its images pulled, but for one that is never pulled", () => {
        const initContainers = [
            { name: "b", image: "example.com/b:1" },
            { name: "c", image: "local", imagePullPolicy: "Never" },
        ];
        const images = `${described(withPod(pod({ initContainers })), "worker-1").variables.IMAGES}`.split(" ");
        assert.deepEqual(images.slice(-2), ["example.com/b:1", "example.com/a:1"]);
        assert.ok(!images.includes("local"));
    });

    it("is read as people save it", () => {
        const saved = `\ufeff---\r\n${pod().trim().replaceAll("\n", "\r\n")}`;
        assert.equal(summary(withPod(pod()), withPod(saved)), undefined);
    });
});

describe("the checks", () => {
    const env = (valueFrom) => ({ containers: [{ ...container, env: [{ name: "A", valueFrom }] }] });
    const onPool = (changes) => ({ pools: { general: changes } });
    const refused = [
        [withFile("/etc/kubernetes/kubelet.yaml"), /clashes with our file \/etc\/kubernetes\/kubelet.yaml/],
        [withFile("/etc/containerd"), /clashes with our file \/etc\/containerd\//],
        [withFile("/etc/containerd/config.toml/a"), /clashes with our file/],
        [withFile("/etc/kubernetes/admin.conf"), /clashes with our file/],
        [withFile("/etc/kubernetes/bootstrap-kubelet.conf"), /clashes with our file/],
        [withFile("/usr/local/bin/kubelet", {}, { paths: { binaries: "/usr/local/bin" } }), /clashes with our file/],
        [withFile("/etc/kubernetes/manifests/a.yaml"), /give a pod in staticPods/],
        [withFile("/var/lib/cluster-bootstrap/a"), /not for your files/],
        [withFile("/etc/systemd/system/cluster-bootstrap-watch.service"), /our units/],
        [withFile(`/etc/${"é".repeat(126)}`), /250 bytes/],
        [withFile("etc/a"), /absolute path/],
        [{ host: { files: { "/etc/a": { content: "" }, "/etc/a/b": { content: "" } } } }, /also the folder of/],
        [
            { host: { files: { "/etc/hosts": { content: "" } }, hostsEntries: [{ ip: "192.0.2.1", names: ["a"] }] } },
            /clashes/,
        ],
        [withFile("/etc/a", { content: "a\0" }), /NUL/],
        [withFile("/etc/a", { content: "\ud800" }), /surrogate/],
        [withFile("/etc/a", { mode: 420 }), /put it in quotes/],
        [withFile("/etc/a", { mode: "0200" }), /let the owner read/],
        [withFile("/etc/a", { restart: ["kube-apisever"] }), /did you mean "kube-apiserver"/],
        [withFile("/etc/a", { restart: ["chronyd"] }), /with its ending/],
        [withFile("/etc/a", { restart: ["reboot.target"] }), /must be a pod/],
        [withFile("/etc/a", { restart: ["etcd"], roles: ["worker"] }), /runs on no machine/],
        [onPool(withFile("/etc/a", { restart: ["etcd"] })), /runs on no machine/],
        [onPool(withFile("/etc/containerd/config.toml")), /pools.general.*clashes/],
        [withFile("/etc/a", { roles: ["worker"] }, webhook("/etc/a")), /lacks "controller"/],
        [{ host: { packages: ["sudo-"] } }, /name of a package/],
        [
            { host: { trustedCas: { a: "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----" } } },
            /no certificate/,
        ],
        [withPod(pod(), "etcd"), /one of our programs/],
        [withPod(pod({}, { name: "kube-apiserver" })), /our pod kube-apiserver/],
        [{ staticPods: { a: { manifest: pod() }, b: { manifest: pod({}, { name: "a" }) } } }, /repeats staticPods.a/],
        [withPod("./pod.yaml"), /one object of kind Pod/],
        [withPod(`${pod()}---\n${pod()}`), /one object of kind Pod/],
        [withPod("a: [b"), /line/],
        [withPod(pod({ containers: [] })), /needs a container/],
        [withPod(pod({ containers: [container, container] })), /name of its own/],
        [withPod(pod({ containers: [{ name: "a", image: "a b" }] })), /needs an image/],
        [
            withPod(pod({ containers: [{ ...container, volumeMounts: [{ name: "a", mountPath: "/a" }] }] })),
            /spec.volumes/,
        ],
        [withPod(pod({ hostNetwork: "true" })), /true or false/],
        [withPod(pod(env({ secretKeyRef: { name: "a", key: "a" } }))), /secretKeyRef needs the API/],
        [withPod(pod({ serviceAccountName: "a" })), /needs the API/],
    ];
    const warned = [
        [withFile("/run/a"), /a reboot empties/],
        [withFile("/etc/a", { roles: [] }), /no machine gets/],
        [withPod(pod({ hostnetwork: true })), /did you mean hostNetwork/],
        [
            {
                host: { files: { "/etc/a": { content: "ca: /etc/b.crt" }, "/etc/b.crt": { content: "" } } },
                ...webhook("/etc/a"),
            },
            /b.crt: is named in \/etc\/a, but kube-apiserver does not see it/,
        ],
    ];
    const lines = (problems) => problems.map(({ path, message }) => `${path}: ${message}`);

    it("refuse each mistake once", () => {
        for (const [changes, message] of refused) {
            const errors = lines(checkArguments({ ...base, ...changes }).errors);
            assert.equal(errors.length, 1, `${message}: ${errors.join("\n")}`);
            assert.match(errors[0], message);
        }
    });

    it("warn of what is probably not meant", () => {
        for (const [changes, message] of warned) {
            const { errors, warnings } = checkArguments({ ...base, ...changes });
            assert.deepEqual(errors, []);
            assert.match(lines(warnings).join("\n"), message);
        }
    });

    it("let a pool have a file at a path that only controllers use", () => {
        assert.deepEqual(checkArguments({ ...base, ...onPool(withFile("/etc/kubernetes/admin.conf")) }).errors, []);
    });

    it("pass texts that are not known yet", () => {
        const host = {
            files: { "/etc/a": { content: unknownValue, restart: ["own"] } },
            trustedCas: { a: unknownValue },
            hooks: { afterInstall: unknownValue },
        };
        assert.deepEqual(checkPartial({ ...base, host, ...withPod(unknownValue) }).errors, []);
    });
});

describe("masking", () => {
    it("hides credentials in the usual languages", () => {
        const texts = [
            ...["password: hunter2", "  token: 'a hunter2'\r\n", "DB_PASSWORD=hunter2", 'export API_KEY="hunter2"'],
            ...['{"user": "a", "auth": "hunter2"}', "machine a login b password hunter2", "client-key-data: hunter2"],
            ...[
                "secret: |\n  a\n\n  hunter2\nb: c",
                "token:\n  hunter2",
                'password = """\nhunter2\n"""',
                "# password: hunter2",
            ],
            ...[
                "node.session.auth.password = hunter2",
                "url: https://a:hunter2@example.com",
                "<password>hunter2</password>",
            ],
            ...[
                "- name: A_TOKEN\n  value: hunter2",
                "run --token hunter2",
                "H: Bearer hunter2hunter",
                "x9Fk2hunter2Lq8Zp3Wm7Tv1,a",
            ],
            "-----BEGIN PGP PRIVATE KEY BLOCK-----\n\nhunter2",
            "-----BEGIN EC PRIVATE KEY-----\nhunter2\n-----END EC PRIVATE KEY-----",
        ];
        assert.deepEqual(
            texts.map(maskConfig).filter((text) => text.includes("hunter2")),
            [],
        );
    });

    it("leaves the rest as it is", () => {
        const texts = [
            ...[
                "tokenFile: /etc/a\r\n",
                "useToken: true",
                "# The token is read from a file.\n",
                "secrets:\n  name: a\n",
            ],
            ...["net.ipv4.conf.all.rp_filter = 2", `image: a@sha256:${"1a".repeat(32)}`, opensslCa("a").cert],
        ];
        assert.deepEqual(texts.map(maskConfig), texts);
    });

    const env = [
        { name: "VAULT_TOKEN", value: "hunter2" },
        { name: "VAULT_ADDR", value: "https://example.com" },
    ];
    const secretive = {
        ...base,
        host: {
            files: {
                "/etc/open": { content: "plain: words\ntoken: hunter2" },
                "/etc/closed": { content: "hunter2", mode: "0640" },
            },
            hooks: { beforeInstall: "login hunter2" },
        },
        pools: { general: withFile("/etc/closed", { content: "hunter2 of the pool" }) },
        ...withPod(
            `# token: hunter2\n${pod({ containers: [{ ...container, env, args: ["--token=hunter2", "--password", "hunter2"] }] })}`,
        ),
    };

    it("shows in files only what others may read, also where a pool replaces the text alone", () => {
        for (const which of [{ node: "cp-1" }, { pool: "general" }]) {
            const files = machineFiles(secretive, which);
            assert.doesNotMatch(JSON.stringify(files), /hunter2/);
            assert.equal(files["/etc/open"], "plain: words\ntoken: ***");
            assert.equal(
                parse(files["/etc/kubernetes/manifests/own.yaml"]).spec.containers[0].env[1].value,
                "https://example.com",
            );
        }
    });

    it("keeps all of a file out of the settings, and files and pods out of the public manifests", () => {
        const settings = resolveSettings(secretive);
        assert.doesNotMatch(JSON.stringify(maskSettings(settings)), /hunter2|plain: words/);
        assert.doesNotMatch(JSON.stringify(publicManifests(settings)), /hunter2|plain: words|VAULT/);
    });
});
