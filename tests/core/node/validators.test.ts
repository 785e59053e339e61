// The programs that read boot files accept ours, also when users' values are full of syntax.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { describe, it } from "node:test";
import { gunzipSync } from "node:zlib";
import { parse } from "yaml";
import { parseToml } from "../../../core/toml";
import { everything, externalEtcd, ipv6, standard } from "../../support/clusters";
import { skipWithout, tool } from "../../support/tools";
import { cluster, filesOf, runProgram, scratch } from "./support";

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
    const file = path.join(scratch(), name);
    writeFileSync(file, content);
    return file;
}

function assertAccepted(program, args, options?) {
    const { status, output } = runProgram(tool(program), args, options);
    assert.equal(status, 0, output);
    return output;
}

function ignitionFiles(text) {
    const { storage, systemd } = JSON.parse(text);
    const decode = ({ source, compression }) => {
        const [kind, data] = [source.slice(0, source.indexOf(",")), source.slice(source.indexOf(",") + 1)];
        const bytes = kind.endsWith("base64") ? Buffer.from(data, "base64") : Buffer.from(decodeURIComponent(data));
        return (compression ? gunzipSync(bytes) : bytes).toString();
    };
    return Object.fromEntries([
        ...storage.files.map((file) => [file.path, decode(file.contents)]),
        ...systemd.units.map((unit) => [`/etc/systemd/system/${unit.name}`, unit.contents]),
    ]);
}

const skip = skipWithout("cloud-init", "ignition-validate", "systemd-analyze", "shellcheck", "haproxy", "containerd");

for (const [title, [changes, base]] of Object.entries(cases)) {
    describe(`boot files: ${title}`, { skip }, () => {
        const made = cluster(changes, base);
        const eachMachine = (check) => async () => {
            const { node, pool, settings } = await made;
            const pools = title === "standard" ? [pool("general")] : [];
            for (const boot of [node("cp-1"), node("worker-1"), ...pools])
                check(boot, ignitionFiles(boot.ignition), settings);
        };

        it(
            "pass cloud-init's schema and ignition-validate, and hold the same files",
            eachMachine((boot, files, settings) => {
                assertAccepted("cloud-init", ["schema", "--config-file", written("user-data", boot.cloudInit)]);
                // The schema lets an unknown top-level key pass.
                assert.deepEqual(Object.keys(parse(boot.cloudInit)), ["write_files", "runcmd"]);
                assert.equal(assertAccepted("ignition-validate", [written("config.ign", boot.ignition)]), "");
                if (!settings.bootFiles.gzip) assert.deepEqual(filesOf(boot), files);
            }),
        );

        it(
            "pass shellcheck and systemd-analyze",
            eachMachine((boot, files) => {
                const named = (pattern) => Object.keys(files).filter((file) => pattern.test(file));
                const scripts = named(/\.sh$/).map((file) => written(path.basename(file), files[file]));
                assertAccepted("shellcheck", [written("install.sh", boot.installScript), ...scripts]);
                const folder = scratch();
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

        if (title === "packed") return;

        it(
            "have a script that writes those files byte for byte",
            eachMachine((boot, files) => {
                const folder = scratch();
                // Everything but the last line only defines. The writer is replaced by one that stays in the folder.
                const definitions = boot.installScript.trimEnd().split("\n").slice(0, -1).join("\n");
                const writer =
                    'put_file() { printf "%s\\0" "$2" && cat && printf "\\0"; }; deliver_files; deliver_pods';
                const parts = runProgram("bash", [written("deliver.sh", `${definitions}\n${writer}`)], {
                    cwd: folder,
                }).stdout.split("\0");
                const delivered = Object.fromEntries(
                    parts.flatMap((part, at) => (at % 2 ? [[parts[at - 1], part]] : [])),
                );
                const firstBootOnly = /\/(boot\.(sh|env)|cluster-bootstrap\.service)$/;
                assert.deepEqual(
                    delivered,
                    Object.fromEntries(Object.entries(files).filter(([file]) => !firstBootOnly.test(file))),
                );
            }),
        );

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

it("users' text reaches bash as it was written", async () => {
    const { node } = await cluster(...cases.awkward);
    const files = filesOf(node("cp-1"));
    const backup = files[`/var/lib/${awkward}/backup.sh`].replace(/take_backup\n$/, "");
    const folder = scratch();
    const printed = runProgram("bash", ["-c", `${backup}\n"\${HOOK[@]}" "$BACKUPS" "$PKI"`], { cwd: folder });
    assert.equal(printed.output, `${hook[2]}|/srv/${awkward}|/etc/${awkward}|`);

    const proxy = written("proxy.env", files["/etc/kubernetes/proxy.env"]);
    const url = new URL(runProgram("bash", ["-c", '. "$0"; echo "$HTTPS_PROXY"', proxy]).output);
    assert.equal(decodeURIComponent(url.password), "p$a'ss@(x);");
    assert.match(
        readFileSync(proxy, "utf8"),
        /NO_PROXY='.*10\.2\.0\.0\/16,10\.3\.0\.0\/24,cp-1\.example\.com,api\.example\.com,\.svc,\.cluster\.local'/,
    );
});
