// examples/rack on plain Debian machines, which get every program, package and image from the site's own servers.
import assert from "node:assert/strict";
import { generateKeyPairSync, sign } from "node:crypto";
import { readFileSync, symlinkSync } from "node:fs";
import path from "node:path";
import { after, before, describe, it } from "node:test";
import { parse } from "yaml";
import { opensslCa } from "../support/certificates";
import { tool } from "../support/tools";
import { holdersOf, hubAddress, Lab, merge, mirrorVersions, registryTools, serveMirror } from "./harness";
import { servePackages, serveRegistry, skipWithoutLab, until, virtualIp } from "./harness";
import { place, writeFiles } from "./harness/cache";
import { Operator } from "./operator";

const controllers = ["cp-1", "cp-2", "cp-3"];
const storage = "storage-1";
const servers = ["registry", "files", "login", "policy"].map((name) => `${name}.example.com`);
const stubServer = "10.77.0.53";
const zone = (name: string, address: string, line: string) => `${name} {\nbind ${address}\nhosts {\n${line}\n}\n}\n`;
const provider = generateKeyPairSync("rsa", { modulusLength: 2048 });

function tokenOf(sub: string, groups: string[]): string {
    const claims = { iss: "https://login.example.com", aud: "rack", sub, groups, exp: Date.now() / 1000 + 3600 };
    const signed = [{ alg: "RS256" }, claims]
        .map((it) => Buffer.from(JSON.stringify(it)).toString("base64url"))
        .join(".");
    return `${signed}.${sign("sha256", Buffer.from(signed), provider.privateKey).toString("base64url")}`;
}

/** Starts the company's servers in the hub, all under one CA. */
async function serveCompany(lab: Lab) {
    const ca = opensslCa("Company CA");
    const names = [`IP:${hubAddress}`, ...servers.map((name) => `DNS:${name}`)];
    const keys = { caCert: ca.cert, ...opensslCa("server", { signer: ca, extensions: [`subjectAltName=${names}`] }) };
    const folder = path.join(lab.folder, "hub/company");
    writeFiles(folder, {
        "tls.crt": keys.cert,
        "tls.key": keys.key,
        "keys.json": JSON.stringify({ keys: [provider.publicKey.export({ format: "jwk" })] }),
        Corefile:
            zone(".", hubAddress, `${hubAddress} ${servers.join(" ")}`) +
            zone("corp.example", stubServer, "10.77.0.99 wiki.corp.example"),
    });
    await lab.runInHub([tool("ip"), "address", "add", `${stubServer}/24`, "dev", "br0"]);
    lab.serve("dns", [tool("coredns"), "-conf", `${folder}/Corefile`]);
    const log = lab.serve("company", [process.execPath, path.join(__dirname, "company.js"), hubAddress, folder]);
    await until("the company's server", async () => readFileSync(log, "utf8").includes("listening"));
    return { folder, ca: ca.cert, registry: await serveRegistry(lab, { keys }) };
}

/** The example with the lab's addresses, secrets and releases, on four of its machines, and without its CNI. */
function rackIn(lab: Lab, { ca, registry }: Awaited<ReturnType<typeof serveCompany>>) {
    const text = readFileSync(path.join(__dirname, "../../examples/rack/cluster.yaml"), "utf8");
    const { cni, podCidr, kubernetesVersion, etcd, runtime, kubelet, kubeProxy, host } = lab.describe(controllers, [
        storage,
    ]);
    const { username, password } = registry.login;
    const chart = path.join(__dirname, "../real/fixtures/charts/sample");
    return merge(parse(text.replaceAll("192.0.2.", "10.77.0.")), {
        ...{ cni, cniVersion: undefined, networkEncapsulation: undefined, calico: undefined },
        ...{ podCidr, kubernetesVersion, etcd, kubelet, kubeProxy },
        runtime: { ...runtime, registries: { "registry.example.com:5000": { username, password } } },
        install: { versions: mirrorVersions },
        host: { ...host, trustedCas: { company: ca } },
        "x-storage": undefined,
        nodes: { "storage-2": undefined, "worker-1": undefined },
        // The example has none, and `apply` installs one nowhere else in the lab.
        charts: { sample: { chart, values: "word: rack" } },
    });
}

describe(
    "the rack of the examples",
    { skip: skipWithoutLab("ssh", "ssh-keygen", "helm", "gpg", "dig", ...registryTools) },
    () => {
        let lab: Lab, operator: Operator, company: Awaited<ReturnType<typeof serveCompany>>;
        const step = (name: string, work: () => Promise<void>) => it(name, () => lab.logging(work));

        before(async () => {
            lab = await Lab.create();
            company = await serveCompany(lab);
            const rack = rackIn(lab, company);
            operator = await Operator.create(lab, Object.keys(rack.nodes), {}, { bare: true });
            symlinkSync(tool("helm"), operator.file("hub/bin/helm"));
            const packages = await servePackages(lab);
            for (const node of lab.nodes) {
                await node.write("/etc/apt/keyrings/site.asc", packages.signingKey, "644");
                await node.write(
                    "/etc/apt/sources.list",
                    `deb [signed-by=/etc/apt/keyrings/site.asc] ${packages.url} /\n`,
                    "644",
                );
            }
            await lab.expect(rack);
            lab.writeDescription(rack);
        });
        after(() => lab.destroy());

        step("boots from what artifacts lists, and passes verify", async () => {
            const { downloads } = await company.registry.fill(operator.description);
            const upstream = await serveMirror(lab);
            for (const { source, target } of downloads.filter(({ source }) => !source.includes("arm64"))) {
                const from = path.join(upstream.folder, source.slice("https://".length));
                symlinkSync(from, place(company.folder, `files${new URL(target).pathname}`));
            }
            await operator.run("apply", "cluster.yaml", "--yes");
            await operator.run("verify");
            await operator.run("plan", "cluster.yaml");
        });

        step("answers at the virtual IP, which is no node's address", async () => {
            assert.equal((await holdersOf(lab.nodes)).length, 1);
            const addresses = await lab.runInHub([
                "kubectl",
                "get",
                "nodes",
                "-ojsonpath={..addresses[?(@.type=='InternalIP')].address}",
            ]);
            assert.deepEqual(
                addresses.split(" "),
                [...controllers, storage].map((name) => lab.address(name)),
            );
            assert.match(lab.asset("auth/kubeconfig"), new RegExp(`server: https://${virtualIp}:6443`));
        });

        step("knows people by OIDC, and lets the webhook decide", async () => {
            const access = ["--kubeconfig=/dev/null", `--certificate-authority=${lab.assetDir}/tls/ca.crt`];
            const get = (kind: string, groups: string[]) =>
                lab.attemptKubectl([...access, `--token=${tokenOf("ada", groups)}`, "get", "--raw", `/api/v1/${kind}`]);
            await until("a reader to read pods", async () => (await get("pods", ["readers"])).status === 0);
            assert.match((await get("secrets", ["readers"])).stderr, /User "oidc:ada" cannot list/);
            assert.match((await get("pods", ["guests"])).stderr, /User "oidc:ada" cannot list/);
        });

        step("gives the storage node alone its package and its sysctls", async () => {
            const look = (name: string) =>
                lab.node(name).run("command -v iscsiadm || echo none; sysctl -n net.ipv4.tcp_rmem");
            assert.match(await look(storage), /\/iscsiadm\n4096\s262144\s16777216$/);
            assert.match(await look("cp-1"), /^none\n(?!4096\s262144)/);
        });

        step("runs the patched CoreDNS, which asks the company's server for its domain", async () => {
            const limits = "-ojsonpath={.items[0].spec.containers[0].resources.limits.memory}";
            assert.equal(await operator.kubectl("-nkube-system", "get", "pods", "-lk8s-app=kube-dns", limits), "512Mi");
            const pod = await operator.kubectl(
                "-nkube-system",
                "get",
                "pods",
                "-lk8s-app=kube-dns",
                "-ojsonpath={.items[0].status.podIP}",
            );
            assert.equal(await lab.runInHub([tool("dig"), "+short", `@${pod}`, "wiki.corp.example"]), "10.77.0.99");
        });

        step("has the chart", async () => {
            assert.equal(
                await operator.kubectl("-nkube-system", "get", "configmap/sample", "-ojsonpath={.data.word}"),
                "rack",
            );
        });
    },
);
