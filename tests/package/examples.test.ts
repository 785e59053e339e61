// Each example runs from a copy of its folder, by the commands in its README.
import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { X509Certificate } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { describe, it } from "node:test";
import { parse } from "yaml";
import { repository } from "../support/engine";
import { contentsOf, modeOf, scratchFolder, writeFiles } from "../support/folders";
import { scriptIn } from "../support/rendered";
import { isSlowRun, share } from "../support/repetitions";
import { noExtraAuthorities, skipWithout } from "../support/tools";
import { readPage } from "./support/markdown";
import { devProgram, linkPackage, pulumiEnvironment, sh } from "./support/shell";

const examples = path.join(repository, "examples");
const programs = fs.readdirSync(examples).filter((name) => fs.existsSync(path.join(examples, name, "Pulumi.yaml")));
/** slow/languages.test.ts runs these. */
const otherLanguages = ["go", "python", "yaml"];
const names = programs.filter((name) => !otherLanguages.includes(name));

/** Leaves out what running the example in place has left. */
function copyExample(name, parent) {
    const filter = (file) => !/\/(node_modules|assets|terraform-assets|Pulumi\.\w+\.yaml)$/.test(file);
    fs.cpSync(path.join(examples, name), path.join(parent, name), { recursive: true, filter });
    return path.join(parent, name);
}

const mockedUp = `pulumi() {
    [ "$1" = up ] || { command pulumi "$@"; return; }
    command pulumi config --json --show-secrets | node --require tsx/cjs "${__dirname}/support/on-mocks.js"
}`;

/** `prepare` is a script that makes the files which the README asks its reader for. */
async function runExample(name, { prepare = "", mocks = false, stack = true }) {
    const cwd = linkPackage(copyExample(name, scratchFolder()));
    const env = {
        ...pulumiEnvironment(),
        ...noExtraAuthorities,
        HOME: cwd,
        // One test below checks the types of all.
        PULUMI_NODEJS_TRANSPILE_ONLY: "true",
        // A preview would run each program a second time.
        PULUMI_SKIP_PREVIEW: "true",
    };
    await sh(`${prepare}\n${stack ? "pulumi stack init dev" : ""}`, { cwd, env });
    const commands = readPage(`examples/${name}/README.md`).blocks.map(({ text }) => text);
    const stdout = await sh([mocks ? mockedUp : "", ...commands].join("\n"), { cwd, env });
    // The engine also warns when its language host is the stand-in.
    const warnings = stdout.match(/^\s*warning: (?!using pulumi-language-nodejs).*/gm) ?? [];
    const read = (file) => fs.readFileSync(path.join(cwd, file), "utf8");
    const ofType = (type) => JSON.parse(read("mocked.json")).filter((resource) => resource.type.endsWith(type));
    return { cwd, stdout, warnings: [...new Set(warnings.map((line) => line.trim()))], read, ofType };
}

const revealed = (input) => input.value ?? input;

/** With the key in the user data, and the command that a machine runs. */
function openPayload(stub, payload) {
    const [, passphrase] = /PASSPHRASE=(\w+)/.exec(stub);
    const decrypt = `openssl enc -d -aes-256-ctr -pbkdf2 -iter 1 -nosalt -a -pass pass:${passphrase} | gzip -d`;
    return execSync(decrypt, { input: payload, encoding: "utf8" });
}

const key = "-newkey rsa:2048 -nodes";
const makeCa = (file) => `openssl req -x509 ${key} -days 3650 -subj /CN=${path.basename(file)} \
    -addext keyUsage=critical,keyCertSign,digitalSignature -keyout ${file}.key -out ${file}.crt`;

const runs = {
    async smallest() {
        const { cwd, read, warnings } = await runExample("smallest", {});
        assert.deepEqual(warnings, []);
        assert.equal(parse(read("kubeconfig")).clusters[0].cluster.server, "https://192.0.2.10:6443");
        assert.match(read("install.sh"), /^#!.*bash/);
        assert.equal(modeOf(path.join(cwd, "install.sh")), 0o600);
        await sh("bash -n install.sh", { cwd });
    },

    async "bare-metal"() {
        const nodes = ["cp-1", "cp-2", "cp-3", "worker-1", "worker-2"];
        const keys = [".ssh/id_ed25519", ...nodes].map((file) => `ssh-keygen -q -t ed25519 -N '' -f ${file}`);
        const prepare = ["mkdir .ssh", ...keys].join("\n");
        const { read, ofType } = await runExample("bare-metal", { prepare, mocks: true });
        const steps = ofType("remote:Command").filter(({ name }) => name.startsWith("rack-run-"));
        assert.deepEqual(
            steps.map(({ name }) => name),
            nodes.map((node) => `rack-run-${node}`),
        );
        for (const [at, { inputs }] of steps.entries()) {
            const { hostKey, privateKey } = revealed(inputs.connection);
            assert.equal(hostKey, read(`${nodes[at]}.pub`).trim());
            assert.equal(revealed(privateKey).trim(), read(".ssh/id_ed25519").trim());
            assert.match(revealed(inputs.stdin), /^#!.*bash/);
        }
        assert.ok(ofType(":ClusterAddons")[0].dependsOn.includes("rack-run-worker-2"));
        assert.ok(ofType(":DaemonSet").some(({ name }) => name.endsWith("/calico-node")));
    },

    async hetzner(t) {
        const { ofType } = await runExample("hetzner", { mocks: true });
        const servers = ofType(":Server");
        assert.equal(servers.length, 5);
        for (const { name, inputs, ignoreChanges } of servers) {
            const userData = inputs.userData.value;
            assert.match(userData, /^#cloud-config\n/, "the user data is a secret, and cloud-init's");
            assert.ok(Buffer.byteLength(userData) <= 32768);
            assert.deepEqual(ignoreChanges, ["userData"]);
            assert.match(inputs.networks[0].ip, /^10\.0\.1\.[12]\d$/);
            t.diagnostic(`${name}: ${Buffer.byteLength(userData)} bytes of user data`);
        }
        const kubeconfig = parse(revealed(ofType("providers:kubernetes")[0].inputs.kubeconfig));
        assert.equal(kubeconfig.clusters[0].cluster.server, "https://203.0.113.5:6443");
        assert.equal(ofType(":ConfigMap").find(({ name }) => name.endsWith("/cilium-config")).inputs.data.mtu, "1450");
        assert.match(JSON.stringify(ofType(":CiliumClusterwideNetworkPolicy")), /169\.254\.169\.254\/32/);
        assert.ok(!ofType(":DaemonSet").some(({ name }) => name.endsWith("/kube-proxy")));
    },

    async aws(t) {
        const { read, ofType, warnings } = await runExample("aws", { mocks: true });
        assert.deepEqual(warnings, []);
        const objects = new Map(ofType(":BucketObjectv2").map(({ inputs }) => [revealed(inputs.key), inputs.content]));
        const machines = [...ofType(":Instance"), ...ofType(":LaunchTemplate")];
        const scripts = {};
        for (const { name, type, inputs, dependsOn } of machines) {
            const userData = Buffer.from(inputs.userData.value, type.endsWith(":Instance") ? "utf8" : "base64");
            assert.ok(userData.length <= 16384);
            assert.ok(dependsOn.includes(`payload-${name}`));
            const stub = scriptIn(`${userData}`);
            const [, payload] = [...objects].find(([key]) => stub.includes(`payloads.s3.example.com/${key}`));
            scripts[name] = openPayload(stub, payload.value);
            t.diagnostic(`${name}: ${userData.length} bytes of user data`);
        }
        const controllers = [1, 2, 3].map((zone) => `ip-10-0-${zone}-10.eu-west-1.compute.internal`);
        const having = (pattern) =>
            Object.keys(scripts)
                .filter((name) => pattern.test(scripts[name]))
                .sort();
        assert.deepEqual(having(/aws:\/\/\/\$zone/), ["general", "gpu", ...controllers]);
        assert.deepEqual(having(/--key=arn:aws:mock:::secrets/), controllers);
        assert.deepEqual(having(/maxPods: 200/), ["general"]);
        assert.deepEqual(having(/maxPods: 30\b/), ["gpu"]);
        assert.deepEqual(having(/nvidia-container-runtime/), ["gpu"]);
        assert.ok(!read("mocked.json").includes("replace-this-password"));

        const { issuer, jwks_uri } = JSON.parse(objects.get(".well-known/openid-configuration"));
        assert.equal(issuer, ofType(":OpenIdConnectProvider")[0].inputs.url);
        assert.equal(JSON.parse(objects.get(jwks_uri.slice(issuer.length + 1))).keys[0].kty, "RSA");

        const releases = new Map(ofType(":Release").map(({ inputs }) => [inputs.name, revealed(inputs.values)]));
        assert.deepEqual([...releases.keys()].sort(), ["cilium", "cloud-controller", "ebs-csi"]);
        assert.equal(releases.get("cilium").hubble.relay.enabled, true);
        assert.equal(String(releases.get("cilium").kubeProxyReplacement), "true");
        assert.equal(releases.get("ebs-csi").controller.env[0].value, "arn:aws:mock:::ebs-csi-controller-sa");
    },

    async "external-etcd"() {
        const prepare = `${makeCa("etcd-ca")}
            openssl req ${key} -subj /CN=client -keyout etcd-client.key |
                openssl x509 -req -CA etcd-ca.crt -CAkey etcd-ca.key -days 365 -set_serial 2 -out etcd-client.crt`;
        const { cwd, read, warnings } = await runExample("external-etcd", { prepare });
        assert.deepEqual(warnings, []);
        const pods = contentsOf(path.join(cwd, "assets/static-manifests/cp-1"));
        assert.ok(!("etcd.yaml" in pods));
        assert.match(pods["kube-apiserver.yaml"], /--etcd-servers=https:\/\/etcd-1\.example\.com:2379,/);
        const [, certificate] = /--etcd-certfile=\/etc\/kubernetes\/pki\/([\w.-]+)/.exec(pods["kube-apiserver.yaml"]);
        assert.equal(read(`assets/tls/${certificate}`).trim(), read("etcd-client.crt").trim());
    },

    async "air-gapped-airship"() {
        const { cwd, stdout, read, warnings } = await runExample("air-gapped-airship", {});
        assert.deepEqual(warnings, []);
        assert.deepEqual(fs.readdirSync(path.join(cwd, "assets/nodes")), ["cp-1", "cp-2", "cp-3"]);
        const images = Object.values(JSON.parse(stdout.slice(stdout.lastIndexOf("\n{"))));
        assert.ok(images.length > 5);
        for (const image of images) assert.match(image, /^registry\.site\.example\.com\/kubernetes\//);
        const script = scriptIn(read("assets/pools/compute/install.sh"));
        for (const host of ["proxy", "files", "ntp"]) assert.ok(script.includes(`${host}.site.example.com`), host);
    },

    async "from-terraform"() {
        const prepare = [
            "mkdir -p terraform-assets/tls && cd terraform-assets/tls",
            ...["ca", "etcd-ca", "aggregation-ca"].map(makeCa),
            "openssl genrsa -out service-account.key 2048 && cd ../..",
        ];
        const { read, warnings } = await runExample("from-terraform", { prepare: prepare.join("\n") });
        assert.deepEqual(
            warnings.filter((warning) => !/service-account tokens/.test(warning)),
            [],
        );
        const { user } = parse(read("assets/auth/mercury-config")).users[0];
        const admin = new X509Certificate(Buffer.from(user["client-certificate-data"], "base64"));
        assert.ok(admin.verify(new X509Certificate(read("terraform-assets/tls/ca.crt")).publicKey));
        assert.equal(read("assets/tls/etcd-ca.crt"), read("terraform-assets/tls/etcd-ca.crt"));
    },

    async "automation-api"() {
        const { stdout, read } = await runExample("automation-api", { stack: false });
        const sites = ["north", "south", "west"];
        for (const site of sites) assert.ok(stdout.includes(`${site}: https://api.${site}.example.com:6443\n`), stdout);
        assert.equal(new Set(sites.map((site) => read(`assets/${site}/tls/ca.key`))).size, 3);
    },
};

describe("the examples", { concurrency: 2 }, () => {
    const skip = skipWithout("pulumi", "openssl", "ssh-keygen");
    for (const name of share(Object.keys(runs), (name) => ["smallest", "bare-metal", "aws"].includes(name)))
        it(`${name} runs`, { skip }, runs[name]);
    if (isSlowRun) return;

    it("all have a run, and a line in the index", () => {
        assert.deepEqual(Object.keys(runs).sort(), names);
        const { links } = readPage("examples/README.md");
        for (const name of programs) assert.ok(links.includes(`${name}/README.md`), name);
    });

    it("compile", async () => {
        const cwd = linkPackage(scratchFolder());
        const configs = names.map((name) =>
            fs.readFileSync(path.join(copyExample(name, cwd), "tsconfig.json"), "utf8"),
        );
        assert.equal(new Set(configs).size, 1, "one run of the compiler stands for all");
        await sh(`"${devProgram("tsc")}" --noEmit`, { cwd: writeFiles(cwd, { "tsconfig.json": configs[0] }) });
    });

    it("declare what they import", () => {
        for (const name of names) {
            const read = (file) => fs.readFileSync(path.join(examples, name, file), "utf8");
            const { dependencies } = JSON.parse(read("package.json"));
            const sources = fs.readdirSync(path.join(examples, name)).filter((file) => file.endsWith(".ts"));
            for (const [, used] of sources
                .map(read)
                .join("")
                .matchAll(/ from "((?:@\w+\/)?[^./"][^/"]*)/g)) {
                assert.ok(used in dependencies, `${name} imports ${used}`);
            }
        }
    });
});
