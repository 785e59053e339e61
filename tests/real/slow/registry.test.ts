// Real registries on loopback, with TLS under their own CA: one with a password, and one with a token server.
import assert from "node:assert/strict";
import { type ChildProcess, spawn } from "node:child_process";
import { createHash, sign, X509Certificate } from "node:crypto";
import { once } from "node:events";
import { symlinkSync } from "node:fs";
import https from "node:https";
import path from "node:path";
import { after, before, describe, it } from "node:test";
import { visitScript } from "../../../core/boot/visit";
import { runtimePart } from "../../../core/node/runtime";
import { listArtifacts } from "../../../core/report/artifacts";
import { resolveSettings } from "../../../core/validate";
import { verifyArtifacts } from "../../../operations/artifacts";
import { judgeSources, sourceVariables } from "../../../operations/preflight/sources";
import { readPage } from "../../package/support/markdown";
import { opensslCa } from "../../support/certificates";
import { commandFile, runCommand } from "../../support/command";
import { eventually, freePort, run } from "../../support/control-plane";
import { scratchFolder, writeFiles } from "../../support/folders";
import { pushCommand, registryCommand, registryKeys, registryLogin as login } from "../../support/registry";
import { skipWithout, tool } from "../../support/tools";

const basic = (user: string, password: string) => `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`;
const start = ([program, ...args]: string[]) => run(program, args);
const keyNames = [
    "kube_apiserver",
    "kube_controller_manager",
    "kube_scheduler",
    "kube_proxy",
    "etcd",
    "coredns",
    "pause",
];

/** An OCI layout with one index, of an empty image for each architecture. Gives the index's digest. */
function writeImage(folder: string, architectures: string[]): string {
    const store = (type: string, value: object) => {
        const text = JSON.stringify(value);
        const sum = createHash("sha256").update(text).digest("hex");
        writeFiles(folder, { [`blobs/sha256/${sum}`]: text });
        return { mediaType: `application/vnd.oci.image.${type}.v1+json`, digest: `sha256:${sum}`, size: text.length };
    };
    const document = (type: string, more: object) =>
        store(type, { schemaVersion: 2, mediaType: `application/vnd.oci.image.${type}.v1+json`, ...more });
    const manifests = architectures.map((architecture) => {
        const platform = { os: "linux", architecture };
        const config = store("config", { ...platform, rootfs: { type: "layers", diff_ids: [] } });
        return { ...document("manifest", { config, layers: [] }), platform };
    });
    const index = document("index", { manifests });
    writeFiles(folder, {
        "index.json": JSON.stringify({ schemaVersion: 2, manifests: [index] }),
        "oci-layout": '{"imageLayoutVersion":"1.0.0"}',
    });
    return index.digest;
}

describe("private registries", { skip: skipWithout("docker-registry", "skopeo", "openssl", "curl") }, () => {
    const [folder, children] = [scratchFolder(), [] as ChildProcess[]];
    const hosts = { password: "", token: "", files: "" };
    let keys: ReturnType<typeof registryKeys>;
    let server: https.Server;
    let digest: string;

    /** Signs tokens as the registry's specification has them, and is a mirror of downloads that lacks one file. */
    async function serveTokensAndFiles(signer: { cert: string; key: string }) {
        server = https.createServer(keys, ({ url = "", headers }, response) => {
            const { pathname, searchParams } = new URL(url, "https://localhost");
            if (pathname.startsWith("/files/")) {
                if (headers.authorization !== basic("robot", "f1le$")) return void response.writeHead(401).end();
                return void response.writeHead(302, { location: pathname.replace("files", "store") }).end();
            }
            if (pathname.startsWith("/store/")) return void response.writeHead(url.includes("arm64") ? 404 : 200).end();
            const known = headers.authorization === basic(login.username, login.password);
            if (headers.authorization && !known) return void response.writeHead(401).end();
            const access = searchParams.getAll("scope").map((scope) => {
                const [type, name, actions] = scope.split(":");
                return { type, name, actions: known ? actions.split(",") : [] };
            });
            const now = Math.floor(Date.now() / 1000);
            const parts = [
                { typ: "JWT", alg: "ES256", x5c: [new X509Certificate(signer.cert).raw.toString("base64")] },
                { iss: "tests", sub: "a", aud: searchParams.get("service"), nbf: now - 60, exp: now + 600, access },
            ];
            const text = parts.map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
            const signature = sign("sha256", Buffer.from(text), { key: signer.key, dsaEncoding: "ieee-p1363" });
            response.end(JSON.stringify({ token: `${text}.${signature.toString("base64url")}` }));
        });
        hosts.files = `127.0.0.1:${await freePort()}`;
        await once(server.listen(Number(hosts.files.split(":")[1]), "127.0.0.1"), "listening");
    }

    async function serveRegistry(kind: "password" | "token", config = {}) {
        hosts[kind] = `127.0.0.1:${await freePort()}`;
        const [program, ...args] = registryCommand(`${folder}/${kind}`, hosts[kind], keys, config);
        children.push(spawn(program, args, { stdio: "ignore" }));
        const trust = ["--cacert", `${folder}/${kind}/trust/ca.crt`];
        await eventually("the registry", () => run("curl", ["-sS", ...trust, `https://${hosts[kind]}/v2/`]));
    }

    const push = (kind: string, name: string, ...flags: string[]) =>
        start(pushCommand(`${folder}/${kind}`, `oci:${folder}/image`, `${hosts[kind]}/${name}`, ...flags));

    before(async () => {
        keys = registryKeys("127.0.0.1", "registry.invalid");
        const signer = opensslCa("Tokens");
        writeFiles(folder, { "signer.crt": signer.cert });
        await serveTokensAndFiles(signer);
        const token = { realm: `https://${hosts.files}/token`, service: "a registry", issuer: "tests" };
        await serveRegistry("password");
        await serveRegistry("token", { auth: { token: { ...token, rootcertbundle: `${folder}/signer.crt` } } });
        digest = writeImage(`${folder}/image`, ["amd64", "arm64"]);
        for (const kind of ["password", "token"]) {
            await push(kind, "both:1", "--all");
            await push(kind, "one:1", "--override-arch=amd64");
        }
    });
    after(() => {
        for (const child of children) child.kill();
        server.close();
    });

    /** Every image is `both:1` on this host, and nothing is downloaded. */
    const described = (host: string, entry: object = {}, images = {}, more = {}) => ({
        clusterName: "test",
        apiServers: ["192.0.2.11"],
        nodes: { c1: { role: "controller" as const, address: "192.0.2.11" } },
        cni: "none" as const,
        install: { kubernetes: "image" as const, runtime: "image" as const },
        paths: { work: `${folder}/work`, binaries: `${folder}/bin` },
        containerImages: { ...Object.fromEntries(keyNames.map((key) => [key, `${host}/both:1`])), ...images },
        runtime: { registries: { [host]: { ...login, caCert: keys.caCert, ...entry } } },
        ...more,
    });

    async function missing(description, architectures?) {
        const report = await verifyArtifacts({ description, architectures });
        assert.equal(report.ok, report.missing.length === 0);
        assert.doesNotMatch(JSON.stringify(report), /HOME|f1le/);
        return report.missing.map(({ target, reason }) => `${target.split("/").at(-1)}: ${reason}`).join("\n");
    }

    async function preflight(description, stored = "") {
        const settings = resolveSettings(description);
        const subject = { name: "c1", role: "controller", steps: [settings] };
        const scratch = scratchFolder();
        writeFiles(scratch, { records: stored });
        const own = { CONTAINERD_SOCKET: `${scratch}/none`, IMAGE_RECORDS: `${scratch}/records` };
        const variables = { ...sourceVariables(subject, settings), ...own };
        const script = visitScript(["common.sh", "downloads.sh", "sources.sh"], variables, "try_sources");
        const output = await run("bash", ["-s"], script, { TMPDIR: scratch });
        assert.equal((await run("ls", [scratch])).trim(), "records", "it leaves nothing behind");
        const verdicts = judgeSources(subject, settings, output);
        return verdicts.map(({ fatal, message }) => `${fatal ? "error" : "warning"} ${message}`).join("\n");
    }

    for (const kind of ["password", "token"] as const) {
        const absent = () => described(hosts[kind], {}, { etcd: `${hosts[kind]}/absent:1` });
        const wrong = () => described(hosts[kind], { password: "wrong" });
        const anonymous = () => described(hosts[kind], { username: undefined, password: undefined });
        const untrusted = (more = {}) => described(hosts[kind], { caCert: undefined }, {}, more);
        const trustedByHost = () => untrusted({ host: { trustedCas: { own: keys.caCert } } });

        it(`${kind}: verifyArtifacts names what is missing, and why`, async () => {
            assert.equal(await missing(described(hosts[kind]), ["amd64", "arm64"]), "");
            assert.equal(await missing(trustedByHost()), "");
            assert.equal(await missing(absent()), "absent:1: not there (HTTP 404)");
            assert.match(await missing(wrong()), /^both:1: the password .* is refused/);
            assert.match(await missing(anonymous()), /^both:1: .*takes a password/);
            assert.equal(await missing(untrusted()), "both:1: the server's certificate is not trusted");
            const partial = described(hosts[kind], {}, { etcd: `${hosts[kind]}/one:1` });
            assert.equal(await missing(partial, ["amd64"]), "");
            assert.equal(await missing(partial, ["amd64", "arm64"]), "one:1: not there for arm64");
        });

        it(`${kind}: preflight stops only for what is certain`, async () => {
            assert.equal(await preflight(described(hosts[kind])), "");
            assert.equal(await preflight(trustedByHost()), "");
            assert.match(await preflight(absent()), /^error finds no image \S+absent:1 .*$/);
            assert.match(await preflight(wrong()), /^error cannot pull \S+ \(HTTP 401 to the password\).*$/);
            assert.match(await preflight(wrong(), `${hosts[kind]}/both:1`), /^warning is refused by .*$/);
            assert.match(await preflight(anonymous()), /^warning .*\(HTTP 401\).*$/);
            assert.match(await preflight(untrusted()), /^warning .*not trusted.*$/);
        });

        it(`${kind}: skopeo pulls through a mirror with CRI-O's files, and not without`, async () => {
            const { runtime } = described(hosts[kind]);
            // The registry itself takes no connection.
            const registryMirrors = { "127.0.0.1:1": [`https://${hosts[kind]}`] };
            const inspect = async (registries) => {
                const settings = resolveSettings(
                    described(
                        "",
                        {},
                        {},
                        { containerImages: {}, runtime: { cri: "crio", registryMirrors, registries } },
                    ),
                );
                const home = scratchFolder();
                const files = runtimePart(settings).files.map(({ path, content }) => [
                    path.replace("/etc", ".config"),
                    content,
                ]);
                writeFiles(home, {
                    ".config/crio/auth.json": "{}",
                    ".config/containers/registries.conf": "",
                    ...Object.fromEntries(files),
                });
                const flags = ["inspect", "--raw", `--authfile=${home}/.config/crio/auth.json`];
                return run(tool("skopeo"), [...flags, "docker://127.0.0.1:1/both:1"], "", { HOME: home });
            };
            assert.equal(JSON.parse(await inspect(runtime.registries)).manifests.length, 2);
            await assert.rejects(inspect({ [hosts[kind]]: login }), /unknown authority/);
            await assert.rejects(
                inspect({ [hosts[kind]]: { caCert: keys.caCert } }),
                /unauthorized|authentication required|denied/,
            );
        });
    }

    it("both find a registry by its hosts entry", async () => {
        const host = { hostsEntries: [{ ip: "127.0.0.1", names: ["registry.invalid"] }] };
        const description = described(hosts.password.replace("127.0.0.1", "registry.invalid"), {}, {}, { host });
        assert.deepEqual([await missing(description), await preflight(description)], ["", ""]);
    });

    it("both ask for downloads with the mirror's password and host.trustedCas, through a redirect", async () => {
        const mirrored = (password: string, trustedCas: object = { own: keys.caCert }) => {
            const install = { runtime: "image", mirror: `https://robot:${password}@${hosts.files}/files` };
            return described(hosts.password, {}, {}, { install, host: { trustedCas } });
        };
        assert.equal(await missing(mirrored("f1le%24"), ["amd64"]), "");
        assert.match(await missing(mirrored("f1le%24")), /^(kube\S+: not there \(HTTP 404\)\n?){4}$/);
        assert.match(await missing(mirrored("wrong"), ["amd64"]), /^(kube\S+: .* install\.mirror \(HTTP 401\)\n?){4}$/);
        assert.match(await preflight(mirrored("f1le%24", {})), /^error cannot download .*not trusted/);
        if (process.arch === "x64") assert.equal(await preflight(mirrored("f1le%24")), "");
    });

    it("the manual's commands fill one registry from another, and then --verify passes", async () => {
        const cwd = scratchFolder();
        const images = { etcd: `${hosts.password}/both:1@${digest}` };
        const description = described(hosts.password, {}, images, { imageRegistry: `${hosts.token}/copy` });
        description.runtime = described(hosts.token).runtime;
        const auth = { auth: basic(login.username, login.password).slice("Basic ".length) };
        writeFiles(cwd, {
            "cluster.yaml": JSON.stringify(description),
            "auth.json": JSON.stringify({ auths: { [hosts.password]: auth, [hosts.token]: auth } }),
            ".config/containers/policy.json": '{"default":[{"type":"insecureAcceptAnything"}]}',
            ...Object.fromEntries(
                Object.values(hosts).map((host) => [`.config/containers/certs.d/${host}/ca.crt`, keys.caCert]),
            ),
        });
        symlinkSync(tool("skopeo"), path.join(cwd, "skopeo"));
        const listed = await runCommand(["artifacts", "cluster.yaml", "--json"], { cwd });
        assert.deepEqual(JSON.parse(listed.stdout), listArtifacts(description));
        const empty = await runCommand(["artifacts", "cluster.yaml", "--verify", "--json"], { cwd });
        assert.deepEqual([empty.status, JSON.parse(empty.stdout).missing.length], [1, 2]);

        const blocks = readPage("docs/no-internet.md").blocks.filter(({ heading }) =>
            /^(List|Copy|Check)$/.test(heading),
        );
        const script = [
            `cd ${cwd}; cluster-bootstrap() { node ${commandFile} "$@"; }`,
            ...blocks.map(({ text }) => text),
        ];
        const env = { HOME: cwd, REGISTRY_AUTH_FILE: `${cwd}/auth.json`, PATH: `${cwd}:${process.env.PATH}` };
        assert.match(
            await run("bash", ["-ec", script.join("\n")], "", env),
            /Nothing is missing of 2 images and 0 downloads/,
        );
    });
});
