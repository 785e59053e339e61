import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createPrivateKey, X509Certificate } from "node:crypto";
import { writeFileSync } from "node:fs";
import { isIP } from "node:net";
import { join } from "node:path";
import { it } from "node:test";
import fc from "fast-check";
import { parse as parseToml } from "smol-toml";
import { publicManifests, renderAssets } from "../../core/assets";
import { urlHost } from "../../core/network/addresses";
import { bootFileRenderer } from "../../core/boot";
import { issueSecrets } from "../../core/pki/issue";
import { authorityNames } from "../../core/pki/names";
import { certificateInfos } from "../../core/pki/report";
import { certificateTable } from "../../core/pki/table";
import { renderReport } from "../../core/report";
import { maskSettings } from "../../core/settings";
import { checkArguments } from "../../core/validate";
import { clusterRecord } from "../../core/validate/transitions";
import { controllersOf } from "../../core/topology";
import { arbitraryCluster } from "../support/arbitrary-clusters";
import { sampleSecrets } from "../support/clusters";
import { scratchFolder } from "../support/folders";
import { flagsOf, objectsOf, podsIn, scriptIn, writtenFiles } from "../support/rendered";

// For a longer search: CLUSTER_SEED=2 CLUSTER_RUNS=500
const search = {
    seed: Number(process.env.CLUSTER_SEED ?? 1),
    numRuns: Number(process.env.CLUSTER_RUNS ?? 12),
    endOnFailure: true,
};
const folder = scratchFolder();
const isYaml = (path) => /\.yaml$|^auth\/|^(config\/|\/etc\/kubernetes\/)[^.]*(?<!resolv)\.conf$/.test(path);

const parsed = new Map();
function objects(text) {
    if (!parsed.has(text)) parsed.set(text, objectsOf(text));
    return parsed.get(text);
}

function filesOnNode(script) {
    const pods = Object.entries(podsIn(script)).map(([name, text]) => [`/etc/kubernetes/manifests/${name}`, text]);
    return { ...writtenFiles(script), ...Object.fromEntries(pods) };
}

function everythingParses(assets, machines) {
    for (const [path, text] of [assets, ...machines.map(({ files }) => files)].flatMap(Object.entries)) {
        // The joined add-ons repeat the assets.
        if (isYaml(path) && !path.includes("/addons/"))
            assert.ok(
                objects(text).every((object) => typeof object === "object"),
                path,
            );
        if (/\.toml$|crio\.conf\.d/.test(path)) parseToml(text);
    }
    for (const { installScript, ignition } of machines) {
        assert.equal(JSON.parse(ignition).ignition.version, "3.3.0");
        for (const input of new Set([installScript, scriptIn(installScript), scriptIn(ignition)]))
            execFileSync("bash", ["-n"], { input });
    }
}

function chainsVerify(settings, assets) {
    const table = certificateTable(settings);
    for (const [root, name] of Object.entries(authorityNames)) {
        const leaves = table.filter(({ authority }) => authority === root).map((row) => row.name);
        if (leaves.length === 0) continue;
        // An external etcd's own CA takes the place of our bundle.
        writeFileSync(join(folder, "trusted"), assets[`tls/${name}-bundle.crt`] ?? assets[`tls/${name}.crt`]);
        for (const leaf of leaves) {
            writeFileSync(join(folder, leaf), assets[`tls/${leaf}.crt`]);
            assert.ok(
                new X509Certificate(assets[`tls/${leaf}.crt`]).checkPrivateKey(
                    createPrivateKey(assets[`tls/${leaf}.key`]),
                ),
                leaf,
            );
        }
        execFileSync("openssl", ["verify", "-x509_strict", "-CAfile", "trusted", ...leaves], { cwd: folder });
    }
}

/** Every string in plain data. */
const stringsIn = (value) => (typeof value === "string" ? [value] : Object.values(value ?? {}).flatMap(stringsIn));

/** A unit's words, with systemd's quoting undone. */
function unitWords(unit) {
    const lines = unit.match(/^(ExecStart|EnvironmentFile)=.*/gm) ?? [];
    return lines
        .flatMap((line) => line.replace(/^\w+=/, "").match(/"(\\.|[^"\\])*"|\S+/g))
        .map((word) =>
            word
                .replace(/^"(.*)"$/, "$1")
                .replace(/\\(.)|([%$])\2/g, "$1$2")
                .replace(/^--[\w-]+=/, ""),
        );
}

function namedFilesExist({ paths }, { name, files }) {
    // The node's script and its kubelet make these.
    const madeOnTheNode = [
        "resolv.conf",
        "node-ip.env",
        "manifests",
        ...("/etc/kubernetes/bootstrap-kubelet.conf" in files ? ["kubelet.conf"] : []),
    ];
    const ours = (path) =>
        ["/etc/kubernetes", paths.certificates, paths.work].some((parent) => path.startsWith(`${parent}/`));
    let named = 0;
    function exists(path, where) {
        if (!ours(path) || madeOnTheNode.some((file) => path === `/etc/kubernetes/${file}`)) return;
        // The agent of the release that runs.
        if (path === `${paths.work}/current/run`) return;
        assert.ok(path in files, `${name}: ${where} names ${path}`);
        named++;
    }
    for (const [path, text] of Object.entries(files)) {
        if (path.endsWith(".service")) for (const word of unitWords(text)) exists(word, path);
        if (!isYaml(path) || path.includes("/addons/")) continue;
        const [object] = objects(text);
        if (object.kind !== "Pod") {
            for (const word of stringsIn(object)) exists(word, path);
            continue;
        }
        const { command = [], args = [], volumeMounts } = object.spec.containers[0];
        for (const file of [...Object.values(flagsOf(object)), ...command, ...args].filter(ours)) {
            exists(file, path);
            assert.ok(
                volumeMounts.some(({ mountPath }) => file.startsWith(`${mountPath}/`)),
                `${name}: ${path} does not mount ${file}`,
            );
        }
    }
    assert.ok(named >= 4, `${name} names only ${named} files`);
}

function dialledNamesAreServed(settings, assets, machines) {
    const serves = (leaf, host) => {
        const certificate = new X509Certificate(assets[`tls/${leaf}.crt`]);
        assert.ok(
            isIP(host) ? certificate.checkIP(host) : certificate.checkHost(host, { subject: "never" }),
            `${leaf} lacks ${host}`,
        );
    };
    const text = [assets, ...machines.map(({ files }) => files)].flatMap(Object.values).join("\n");
    const apiHosts = new Set([
        ...Array.from(text.matchAll(/^ *server: "?(https:[^\s"]+)/gm), ([, url]) => urlHost(url)),
        ...Array.from(text.matchAll(/name: KUBERNETES_SERVICE_HOST\s+value: "?([^\s"]+)/g), ([, host]) => host),
        settings.apiServer.serviceIp,
        `kubernetes.default.svc.${settings.clusterDomainSuffix}`,
    ]);
    assert.ok(apiHosts.has(settings.apiServers[0]));
    const controllers = controllersOf(settings).map(({ name }) => name);
    const flags = (name, program) => flagsOf(objects(assets[`static-manifests/${name}/${program}.yaml`])[0]);
    for (const name of controllers) {
        // Only its own API server answers at a controller's address.
        const others = controllersOf(settings).flatMap((other) => (other.name === name ? [] : other.addresses));
        for (const host of apiHosts) if (!others.includes(host)) serves(`apiserver-${name}`, host);
        if (settings.etcd.mode === "external") continue;
        for (const [, peer, url] of flags(name, "etcd")["initial-cluster"].matchAll(/([^,=]+)=([^,]+)/g))
            serves(`etcd-peer-${peer}`, urlHost(url));
        for (const url of flags(name, "kube-apiserver")["etcd-servers"].split(",")) {
            const members = controllers.filter(
                (member) => urlHost(url) === "127.0.0.1" || flags(member, "etcd")["advertise-client-urls"] === url,
            );
            assert.ok(members.length > 0, `no member serves ${url}`);
            for (const member of members) serves(`etcd-server-${member}`, urlHost(url));
        }
    }
}

function secretsStayPrivate(settings, secrets, findings, assets, machines) {
    const keys = new Map(
        Object.entries(assets)
            .filter(([path]) => /^tls\/.*\.key$/.test(path))
            .map(([path, key]) => [path, key.split("\n")[2]]),
    );
    const tokens = objects(assets["manifests/joining/tokens.yaml"] ?? "").map(
        ({ stringData }) => stringData["token-secret"],
    );
    const encryption = [secrets.encryptionKey.active, ...secrets.encryptionKey.others].map(({ secret }) => secret);
    const shown = JSON.stringify([
        publicManifests(settings),
        maskSettings(settings),
        findings,
        clusterRecord(settings),
        certificateInfos(settings, secrets),
        renderReport(settings, { now: new Date(), issued: (name) => assets[`tls/${name}.crt`] }),
    ]);
    for (const secret of [
        ...keys.values(),
        ...tokens,
        ...encryption,
        secrets.tokenSeed,
        ...Object.values(sampleSecrets),
        "PRIVATE KEY",
    ]) {
        assert.ok(!shown.includes(secret), "a public output holds a secret");
    }
    for (const { name, installScript, cloudInit, ignition } of machines.filter(({ role }) => role !== "controller")) {
        const text = [installScript, cloudInit, ignition].map(scriptIn).join("\n");
        const held = [...keys].filter(([, line]) => text.includes(line)).map(([path]) => path);
        assert.deepEqual(held, settings.enableTlsBootstrap ? [] : [`tls/node-${name}.key`]);
        assert.equal(tokens.filter((token) => text.includes(token)).length, settings.enableTlsBootstrap ? 1 : 0);
    }
}

it("any valid description gives a cluster whose parts fit together", async () => {
    const holds = async (description) => {
        const { settings, errors, warnings } = checkArguments(description);
        assert.deepEqual(errors, []);
        const secrets = await issueSecrets(settings, new Date());
        const assets = renderAssets(settings, secrets);
        const renderer = bootFileRenderer(settings, secrets);
        const machines = [
            ...Object.entries(settings.nodes).map(([name, { role }]) => ({ name, role, ...renderer.node(name) })),
            ...Object.keys(settings.pools).map((name) => ({ name, ...renderer.pool(name) })),
        ].map((machine) => ({ ...machine, files: filesOnNode(machine.installScript) }));

        everythingParses(assets, machines);
        chainsVerify(settings, assets);
        for (const machine of machines) namedFilesExist(settings, machine);
        dialledNamesAreServed(settings, assets, machines);
        secretsStayPrivate(settings, secrets, warnings, assets, machines);
    };
    await fc.assert(fc.asyncProperty(arbitraryCluster, holds), search);
});
