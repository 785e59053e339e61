// The command runs in a network of its own. Its one machine is a folder with a real release, and careless logs.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { before, describe, it } from "node:test";
import { bootFileAssets, bootFileRenderer } from "../../core/boot";
import { writeAssetCopy } from "../../storage/asset-copy";
import { unpackRelease } from "../core/node/support";
import { filesInArchive, leaksIn, secretsInAssets } from "../support/archive";
import { commandFile } from "../support/command";
import { clusterOf, loopbackCluster } from "../support/control-plane";
import { modeOf, scratchFolder, writeFiles } from "../support/folders";
import { scriptIn } from "../support/rendered";
import { noExtraAuthorities, skipWithout, tool } from "../support/tools";

/** None has a name or a look that gives it away. */
const given = {
    registry: 'p@ss "w0rd"/%',
    shortest: "hunter",
    proxy: "ot@er/bi#c",
    mirror: "maplegravel",
    file: "quietwalrusmarble",
    publicFile: "saffronladder",
    hook: "amberfoxlantern",
    backupHook: "velvetcranepuddle",
    command: "ivorymoosekettle",
    flag: "copperheronmitten",
    pod: "linenbadgerspoon",
    manifest: "russetlarkbutton",
};
const chart = "mossyottercandle";
const unknown = {
    "fetched by a hook": "nobodyknowsthisone",
    "a token": "abcdef.0123456789abcdef",
    "a JWT": "eyJhbGciOiJSUzI1NiJ9.eyJzdWIiOiJhIn0.c2lnbmF0dXJl",
    named: "tealwombat",
    "in a URL": "pinkgecko",
    "a workload's": "greyllama",
};

describe("support", { skip: skipWithout("unshare", "ip") }, () => {
    const root = scratchFolder();
    const [assets, work, log] = ["assets", "work", "install.log"].map((name) => path.join(root, name));
    const pod = { name: "a", image: "a:1", env: [{ name: "DB_PASSWORD", value: given.pod }] };
    const description = {
        ...loopbackCluster,
        apiServers: ["127.0.0.1"],
        nodes: { "cp-1": { role: "controller", address: "192.0.2.11" }, "worker-1": { role: "worker" } },
        paths: { work, log },
        proxy: { url: `http://ops:${encodeURIComponent(given.proxy)}@proxy.example.com:3128` },
        install: { mirror: `https://ops:${given.mirror}@mirror.example.com` },
        bootFiles: { payloadUrl: "https://bucket.example.com/prod" },
        runtime: {
            registries: {
                "a.example.com": { username: "robot", password: given.registry },
                "b.example.com": { username: "robot", password: given.shortest },
            },
        },
        kubelet: { providerIdCommand: `ask ${given.command}` },
        kubeApiserverExtraFlags: [`--vault-token=${given.flag}`],
        etcd: {
            ...loopbackCluster.etcd,
            backup: {
                recipient: "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIHsKLqeplhpW+uObz5dvMgjz1OxfM/XXUB+VHtZ6isGN",
                hook: ["ship", given.backupHook],
            },
        },
        host: {
            files: {
                "/etc/own/private": { content: `login ops ${given.file}\r\n`, mode: "0600" },
                "/etc/own/public": { content: `<a b='${given.publicFile}'/>` },
            },
            hooks: { afterInstall: `systemctl restart kubelet && curl -u ops:${given.hook} https://own.example.com` },
        },
        staticPods: {
            own: { manifest: JSON.stringify({ apiVersion: "v1", kind: "Pod", spec: { containers: [pod] } }) },
        },
        extraManifests: {
            own: `{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {a: "${btoa(given.manifest)}"}}`,
        },
        charts: {
            own: { chart: "own", repository: "https://charts.example.com", version: "1.0.0", values: `a: ${chart}` },
        },
    };
    let known: string[];

    function support(args: string[], env = {}) {
        const folders = [
            path.join(root, "bin"),
            path.resolve(__dirname, "../stand-ins/loopback-ssh"),
            process.env.PATH,
        ];
        const apart = ["--map-root-user", "--net", "sh", "-c", `${tool("ip")} link set lo up && exec "$@"`, "-"];
        return spawnSync(tool("unshare"), [...apart, process.execPath, commandFile, "support", ...args], {
            cwd: root,
            encoding: "utf8",
            env: { ...process.env, ...noExtraAuthorities, PATH: folders.join(":"), SSH_LOG: "/dev/null", ...env },
        });
    }
    function archive(args: string[], env = {}) {
        const output = path.join(scratchFolder(), "out.tar.gz");
        const { status, stdout, stderr } = support([...args, "-o", output, "--json"], env);
        assert.equal(status, 0, stderr);
        const [result, files] = [JSON.parse(stdout), filesInArchive(output)];
        assert.deepEqual(result.files, Object.keys(files).sort());
        assert.equal(modeOf(output), 0o600);
        return { gaps: result.gaps, files: { ...files, stdout, stderr } };
    }

    before(async () => {
        const { settings, secrets, assets: rendered } = await clusterOf(description as never);
        const files = [...Object.entries(rendered), ...bootFileAssets(settings, secrets)];
        writeAssetCopy(assets, settings, secrets.store, files);
        const { installScript, cloudInit } = bootFileRenderer(settings, secrets).node("cp-1");
        fs.cpSync(unpackRelease(installScript), path.join(work, "releases/1-a.b"), { recursive: true });
        const payloadKey = /^PASSPHRASE=(\w{64})$/m.exec(scriptIn(cloudInit))![1];
        known = [...Object.values(given), payloadKey, ...secretsInAssets(assets)];

        const spelt = known.map(
            (it) => `said ${it} ${btoa(it)} ${encodeURIComponent(it)} ${JSON.stringify(it)} to kubelet`,
        );
        const stub = (lines: string) => `#!/bin/sh\n${lines}\n`;
        writeFiles(root, {
            "cluster.json": JSON.stringify(description),
            journal: `${spelt.join("\n")}\n`,
            "install.log": [
                "10:00:00 Running the hook afterInstall",
                `+ echo ${unknown["fetched by a hook"]}`,
                "The hook afterInstall failed with status 3.",
                `joined with ${unknown["a token"]} and ${unknown["a JWT"]}`,
                `err="login: password=\\"${unknown.named}\\"" at https://a:${unknown["in a URL"]}@b/`,
                `EnvVar{Name:DB,Value:${unknown["a workload's"]},ValueFrom:nil,}`,
                `container ${"0a1b".repeat(16)} on cp-1 at 192.0.2.11: systemctl restart kubelet`,
                "",
            ].join("\n"),
            "bin/journalctl": stub(`[ -z "$HANGS" ] || exec sleep 15\ncat ${root}/journal`),
            ...Object.fromEntries(["systemctl", "timedatectl"].map((name) => [`bin/${name}`, stub("exit 1")])),
        });
        for (const name of fs.readdirSync(path.join(root, "bin"))) fs.chmodSync(path.join(root, "bin", name), 0o755);
    });

    it("leaves no secret in logs that are full of them, given only the asset folder", () => {
        assert.ok(known.length > 60);
        const { files, gaps } = archive(["--no-plan"], { SSH_DOWN: "worker-1" });
        assert.deepEqual(leaksIn(files, [...known, ...Object.values(unknown)]), []);
        assert.equal(files["machines/cp-1/journal/kubelet.log"].match(/^said .* to kubelet$/gm)?.length, known.length);
        const shown = files["machines/cp-1/install.log"];
        assert.match(shown, /^The hook afterInstall failed with status 3\.$/m);
        assert.match(shown, /^container (0a1b){16} on cp-1 at 192\.0\.2\.11: systemctl restart kubelet$/m);
        assert.match(files["machines/cp-1/etcd.txt"], /Failed to connect/);
        assert.equal(JSON.parse(files["status.json"]).status, "critical");
        assert.match(
            JSON.stringify(gaps),
            /^\[\{"what":"worker-1","reason":"Cannot log in[^}]*No route to host[^}]*\}\]$/,
        );
        assert.deepEqual(JSON.parse(files["summary.json"]).gaps, gaps);
    });

    it("also knows a chart's values from the description, which it holds masked", () => {
        fs.appendFileSync(log, `helm said ${chart}\n`);
        const { files } = archive(["cluster.json", "--no-plan", "--only", "cp-1"]);
        assert.deepEqual(leaksIn(files, [...known, chart]), []);
        assert.match(files["machines/cp-1/install.log"], /^helm said \*\*\*$/m);
        assert.equal(JSON.parse(files["description.json"]).charts.own.version, "1.0.0");
        assert.deepEqual(JSON.parse(files["summary.json"]).machines, ["cp-1"]);
    });

    it("keeps what a machine sent before it hung, and visits one that is no node", () => {
        const args = ["--no-plan", "--only", "spot-1", "--host", "spot-1=member", "--timeout", "12", "--lines", "1"];
        const { files, gaps } = archive(args, { HANGS: "yes" });
        assert.match(JSON.stringify(gaps), /"spot-1".*Timed out after 12 s/);
        assert.equal(files["machines/spot-1/install.log"].trim().split("\n").length, 1);
        assert.match(files["machines/spot-1/releases.txt"], /^\$ ls /);
    });

    it("writes an archive when no machine answers", () => {
        const { files, gaps } = archive(["--ssh-command", "false"]);
        assert.deepEqual(gaps.map(({ what }) => what).sort(), ["cp-1", "worker-1"]);
        assert.match(files["plan.json"], /Cannot log in/);
    });

    it("lists every bad option at once, and replaces no file", () => {
        const { status, stderr } = support(["-o", "journal", "--only", "cp-9", "--lines", "all", "--host", "../a=b"]);
        assert.equal(status, 1);
        for (const said of [/journal exists/, /cp-9 is not one/, /lines: takes a whole/, /hosts: /])
            assert.match(stderr, said);
        assert.match(support(["--state", "elsewhere"]).stderr, /--state: needs a description/);
        assert.match(support(["--asset-dir", "bin"]).stderr, /holds no assets/);
    });
});
