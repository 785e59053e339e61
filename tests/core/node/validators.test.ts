// The programs that read boot files accept ours, also when users' values are full of syntax.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import { describe, it } from "node:test";
import { parse } from "yaml";
import { parseToml } from "../../../core/toml";
import { everything, externalEtcd, ipv6, standard } from "../../support/clusters";
import { scratchFolder } from "../../support/folders";
import { releaseIn, scriptIn, writtenFiles } from "../../support/rendered";
import { skipWithout, tool } from "../../support/tools";
import { agentFolder, cluster, filesOf, releaseAt, runInRelease, runProgram, unpackRelease } from "./support";

const awkward = `a b'c"d$e%f\`g\\h$(i)`;
const hook = ["printf", "%s|", `${awkward}\nEOF\nsecond line`];
const checksum = "0".repeat(64);

const cases = {
    standard: [{}, standard],
    everything: [{}, everything],
    packed: [{ bootFiles: { gzip: true, addons: false }, apiServer: { localProxyPort: 7443 } }, ipv6],
    "CRI-O from dnf, without TLS bootstrap": [
        {
            runtime: { cri: "crio", registryMirrors: { "docker.io": ["http://mirror.example.com/hub"] } },
            install: { runtime: "dnf" },
            enableTlsBootstrap: false,
            pools: {},
        },
        externalEtcd,
    ],
    awkward: [
        {
            paths: {
                work: `/var/lib/${awkward}`,
                certificates: `/etc/${awkward}`,
                log: `/var/log/${awkward}`,
                binaries: `/opt/${awkward}`,
            },
            nodes: {
                "cp-1": { role: "controller", address: "cp-1.example.com" },
                "worker-1": {
                    role: "worker",
                    address: "worker-1.example.com",
                    taints: [{ key: "a/b", effect: "NoExecute" }],
                },
            },
            apiServer: { localProxyPort: 7443 },
            etcd: { localProxyPort: 7379, backup: { ...everything.etcd.backup, directory: `/srv/${awkward}`, hook } },
            proxy: { url: "http://user:p$a'ss%40(x);@proxy.example.com:3128" },
            host: { adminUser: "operator" },
            install: {
                runtime: "apt",
                repository: { url: "http://u:p$'@apt.example.com/debian", suite: "stable" },
                checksums: { "youki-amd64": checksum },
            },
            runtime: {
                enabled: ["crun", "runc", "youki"],
                registryMirrors: { "docker.io": ["https://mirror.example.com/v2/hub"] },
                extraConfig: `[plugins."io.containerd.grpc.v1.cri".cni]\nconf_template = ${JSON.stringify(`${awkward}\nEOF`)}`,
            },
            extraManifests: {
                note: JSON.stringify({
                    apiVersion: "v1",
                    kind: "ConfigMap",
                    metadata: { name: "note" },
                    data: { text: `${awkward}\nEOF\n` },
                }),
            },
        },
        standard,
    ],
};

function written(name, content) {
    const file = path.join(scratchFolder(), name);
    writeFileSync(file, content);
    return file;
}

function assertAccepted(program, args, options?) {
    const { status, output } = runProgram(tool(program), args, options);
    assert.equal(status, 0, output);
    return output;
}

const skip = skipWithout("cloud-init", "ignition-validate", "systemd-analyze", "shellcheck", "haproxy", "containerd");

for (const [title, [changes, base]] of Object.entries(cases)) {
    describe(`boot files: ${title}`, { skip }, () => {
        const made = cluster(changes, base);
        const eachMachine = (check) => async () => {
            const { node, pool, settings } = await made;
            const pools = title === "standard" ? [pool("general")] : [];
            for (const boot of [node("cp-1"), node("worker-1"), ...pools])
                check(boot, writtenFiles(boot.installScript), settings);
        };

        it(
            "pass cloud-init's schema and ignition-validate, and hold the same script",
            eachMachine((boot) => {
                assertAccepted("cloud-init", ["schema", "--config-file", written("user-data", boot.cloudInit)]);
                // The schema lets an unknown top-level key pass.
                assert.deepEqual(Object.keys(parse(boot.cloudInit)), ["write_files", "runcmd"]);
                assert.equal(assertAccepted("ignition-validate", [written("config.ign", boot.ignition)]), "");
                assert.equal(scriptIn(boot.cloudInit), scriptIn(boot.ignition));
            }),
        );

        it(
            "pass shellcheck and systemd-analyze",
            eachMachine((boot) => {
                const [first] = JSON.parse(boot.ignition).systemd.units;
                const files = {
                    ...Object.fromEntries(
                        Object.entries(releaseIn(boot.installScript)).map(([name, { content }]) => [name, content]),
                    ),
                    [`units/${first.name}`]: first.contents,
                };
                const named = (pattern) => Object.keys(files).filter((file) => pattern.test(file));
                const scripts = [
                    ...new Set([boot.installScript, scriptIn(boot.installScript), scriptIn(boot.ignition)]),
                    ...named(/^files\/.*\.sh$/).map((file) => files[file]),
                ];
                // Packing drops the comment that excuses the one file which a script sources.
                assertAccepted("shellcheck", ["-eSC1091", ...scripts.map((text) => written("script.sh", text))]);
                const folder = scratchFolder();
                const units = named(/\.(service|timer)$/).map((file) => {
                    writeFileSync(path.join(folder, path.basename(file)), files[file]);
                    return `./${path.basename(file)}`;
                });
                assert.equal(
                    assertAccepted("systemd-analyze", ["verify", "--recursive-errors=no", ...units], { cwd: folder }),
                    "",
                );
            }),
        );

        it(
            "have scripts from which bash unpacks each file byte for byte, with its mode",
            eachMachine((boot) => {
                for (const text of [boot.installScript, boot.cloudInit])
                    assert.deepEqual(releaseAt(unpackRelease(text)), releaseIn(text));
            }),
        );

        if (title === "packed") return;

        it(
            "configure HAProxy and the runtime",
            eachMachine((_, files, settings) => {
                const balancer = files["/etc/kubernetes/haproxy/haproxy.cfg"];
                assert.equal(balancer !== undefined, settings.apiServer.localProxyPort !== undefined);
                // Without a network of its own it would look the controllers' names up.
                const offline = ["--net", "--map-root-user", tool("haproxy"), "-c", "-f"];
                if (balancer) assertAccepted("unshare", [...offline, written("haproxy.cfg", balancer)]);
                if (settings.runtime.cri === "crio") {
                    const { crio } = parseToml(files["/etc/crio/crio.conf.d/50-kubernetes.conf"]);
                    assert.equal(crio.image.pause_image, settings.containerImages.pause);
                    const { registry } = parseToml(files["/etc/containers/registries.conf.d/50-kubernetes.conf"]);
                    assert.equal(
                        JSON.stringify(registry),
                        '[{"location":"docker.io","mirror":[{"location":"mirror.example.com/hub","insecure":true}]}]',
                    );
                    return;
                }
                const config = written("config.toml", files["/etc/containerd/config.toml"]);
                const cri = parseToml(assertAccepted("containerd", ["--config", config, "config", "dump"])).plugins[
                    "io.containerd.grpc.v1.cri"
                ];
                assert.equal(cri.sandbox_image, settings.containerImages.pause);
                assert.equal(cri.containerd.default_runtime_name, settings.runtime.default);
                assert.deepEqual(Object.keys(cri.containerd.runtimes).sort(), [...settings.runtime.enabled].sort());
                if (title === "awkward") assert.equal(cri.cni.conf_template, `${awkward}\nEOF`);
            }),
        );
    });
}

it("the agent and its visits pass shellcheck", { skip }, () => {
    const files = readdirSync(agentFolder, { recursive: true }).filter(
        (name) => !path.basename(name).startsWith(".") && statSync(path.join(agentFolder, name)).isFile(),
    );
    assert.ok(files.includes("run"));
    assertAccepted("shellcheck", files, { cwd: agentFolder });
});

it("users' text reaches bash as it was written", async () => {
    const { node } = await cluster(...cases.awkward);
    const files = filesOf(node("cp-1"));
    const printed = runInRelease(unpackRelease(node("cp-1").installScript), '"${HOOK[@]}" "$BACKUPS" "$PKI"');
    assert.equal(printed.output, `${hook[2]}|/srv/${awkward}|/etc/${awkward}|`);

    const proxy = written("proxy.env", files["/etc/kubernetes/proxy.env"]);
    const url = new URL(runProgram("bash", ["-c", '. "$0"; echo "$HTTPS_PROXY"', proxy]).output);
    assert.equal(decodeURIComponent(url.password), "p$a'ss@(x);");
    assert.match(
        readFileSync(proxy, "utf8"),
        /NO_PROXY='.*10\.2\.0\.0\/16,10\.3\.0\.0\/24,cp-1\.example\.com,api\.example\.com,\.svc,\.cluster\.local'/,
    );
});
