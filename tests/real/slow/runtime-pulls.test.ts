// Each runtime reads our files unedited and pulls from real registries, in namespaces that have no way out.
import assert from "node:assert/strict";
import { type ChildProcess, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { after, before, describe, it, type TestContext } from "node:test";
import { runtimePart } from "../../../core/node/runtime";
import { resolveSettings } from "../../../core/validate";
import { eventually, loopbackCluster, run } from "../../support/control-plane";
import { criClient } from "../../support/cri";
import { scratchFolder, writeFiles } from "../../support/folders";
import { pushCommand, registryCommand, registryKeys, registryLogin } from "../../support/registry";
import { skipWithout, tool } from "../../support/tools";

/** The first asks for a password, and stands for Docker Hub too. */
const hosts = { closed: "closed.invalid", open: "open.invalid:5000", plain: "plain.invalid:5001" };
const names = ["closed.invalid", "registry-1.docker.io", "open.invalid", "plain.invalid"];
/** Of those names. Both runtimes would take any certificate from loopback. */
const address = "192.0.2.1";

/** An OCI layout with an image of one empty layer. */
function writeImage(folder: string): void {
    const store = (type: string, text: string) => {
        const sum = createHash("sha256").update(text).digest("hex");
        writeFiles(folder, { [`blobs/sha256/${sum}`]: text });
        return { mediaType: `application/vnd.oci.image.${type}`, digest: `sha256:${sum}`, size: text.length };
    };
    const layer = store("layer.v1.tar", "\0".repeat(1024));
    const platform = { os: "linux", architecture: process.arch === "x64" ? "amd64" : process.arch };
    const rootfs = { type: "layers", diff_ids: [layer.digest] };
    const config = store("config.v1+json", JSON.stringify({ ...platform, rootfs, config: { Entrypoint: ["/none"] } }));
    const manifest = store("manifest.v1+json", JSON.stringify({ schemaVersion: 2, config, layers: [layer] }));
    writeFiles(folder, {
        "index.json": JSON.stringify({ schemaVersion: 2, manifests: [manifest] }),
        "oci-layout": '{"imageLayoutVersion":"1.0.0"}',
    });
}

/** With the files in $1/etc over /etc, and with state that ends with it. */
const machine = `
    mkdir "$1/run" "$1/work"
    mount -t overlay -o "lowerdir=/etc,upperdir=$1/etc,workdir=$1/work" overlay /etc
    mount --bind "$1/run" /run
    for folder in /var/lib /var/log /opt; do mount -t tmpfs tmpfs $folder; done
    exec "$2" >"$1/log" 2>&1`;

const needs = ["root", "unshare", "nsenter", "ip", "docker-registry", "skopeo", "openssl", "curl"];

describe("pulls", { skip: skipWithout(...needs) }, () => {
    const [folder, children] = [scratchFolder(), [] as ChildProcess[]];
    let keys: ReturnType<typeof registryKeys>;

    const inNetwork = (command: string[]) => [`--net=/proc/${children[0].pid}/ns/net`, ...command];
    const start = (command: string[]) => spawn(tool("nsenter"), inNetwork(command), { stdio: "ignore" });
    const finish = (command: string[]) => run(tool("nsenter"), inNetwork(command));

    before(async () => {
        const hold = `${tool("ip")} link set lo up && ${tool("ip")} address add ${address}/32 dev lo && echo && exec cat`;
        children.push(spawn(tool("unshare"), ["--net", "sh", "-c", hold]));
        await once(children[0].stdout!, "data");
        keys = registryKeys("127.0.0.1", ...names);
        writeImage(`${folder}/image`);
        const storage = { filesystem: { rootdirectory: `${folder}/data` } };
        const open = { storage, auth: undefined };
        for (const [port, config] of [
            [443, { storage }],
            [5000, open],
            [5001, { ...open, http: { addr: ":5001" } }],
        ] as const) {
            children.push(start(registryCommand(`${folder}/${port}`, `:${port}`, keys, config)));
            await eventually("a registry", () => finish(["bash", "-c", `: </dev/tcp/127.0.0.1/${port} && echo`]));
        }
        for (const name of ["library/app:1", "copies/team/app:1", "pause:1"]) {
            await finish(pushCommand(`${folder}/443`, `oci:${folder}/image`, `127.0.0.1:443/${name}`));
        }
    });
    after(() => children.forEach((child) => child.kill("SIGKILL")));

    for (const need of ["containerd", "containerd@2", "crio@1.34"]) {
        const [cri, version] = need.split("@");

        async function startRuntime(t: TestContext, runtime: object, more: object = {}) {
            const root = scratchFolder();
            const { files } = runtimePart(
                resolveSettings({ ...loopbackCluster, runtime: { ...runtime, cri }, ...more }),
            );
            writeFiles(root, {
                ...Object.fromEntries(files.map(({ path, content }) => [path, content])),
                "etc/hosts": `127.0.0.1 localhost\n${address} ${names.join(" ")}\n`,
            });
            const unshare = [tool("unshare"), "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"];
            // CRI-O looks for its helpers, a runtime and a firewall when it starts.
            const program = tool(cri, version);
            const search = cri === "crio" ? [tool("crun"), tool("nft"), program].map((file) => dirname(file)) : [];
            const path = `PATH=${[...search, process.env.PATH].join(":")}`;
            const child = start([...unshare, "env", path, "sh", "-ec", machine, "-", root, program]);
            t.after(() => child.kill("SIGKILL") && once(child, "exit"));
            const client = criClient(`${root}/run/${cri}/${cri}.sock`);
            await eventually("the runtime", client.images, 30).catch((error) =>
                assert.fail(`${error.cause}\n${readFileSync(`${root}/log`, "utf8").slice(-3000)}`),
            );
            return client;
        }

        describe(
            `by ${need.replace("@", " ")}`,
            { skip: skipWithout(need, ...(cri === "crio" ? ["crun", "nft"] : [])) },
            () => {
                const trust = () => ({ caCert: keys.caCert });
                const login = () => ({ ...registryLogin, ...trust() });

                it("fail without a registry's CA or its password", async (t) => {
                    const { pull } = await startRuntime(t, { registries: { [hosts.closed]: trust() } });
                    await assert.rejects(pull(`${hosts.open}/library/app:1`), /unknown authority/);
                    await assert.rejects(
                        pull(`${hosts.closed}/library/app:1`),
                        /no basic auth credentials|401|authentication required/,
                    );
                });

                // containerd 2 pulls through its transfer service, unless any registry has a password.
                it("use CAs and mirrors, where no registry has a password", async (t) => {
                    const { pull } = await startRuntime(t, {
                        registries: { [hosts.open]: trust() },
                        registryMirrors: {
                            "docker.io": [`https://${hosts.open}`],
                            "path.invalid": ["https://down.invalid", `https://${hosts.open}/v2/copies`],
                            "http.invalid": [`http://${hosts.plain}`],
                        },
                    });
                    for (const image of [
                        `${hosts.open}/library/app`,
                        "app",
                        "path.invalid/team/app",
                        "http.invalid/pause",
                    ]) {
                        assert.match(await pull(`${image}:1`), /sha256:/);
                    }
                });

                it("give a password to a registry, to Docker Hub and to a mirror", async (t) => {
                    const { pull } = await startRuntime(t, {
                        registries: { [hosts.closed]: login(), "docker.io": login() },
                        registryMirrors: { "path.invalid": [`https://${hosts.closed}/v2/copies`] },
                    });
                    for (const image of [`${hosts.closed}/library/app`, "app", "path.invalid/team/app"]) {
                        assert.match(await pull(`${image}:1`), /sha256:/);
                    }
                });

                // CRI-O would need systemd for a pod.
                if (cri === "crio") return;
                for (const [host, entry] of [
                    [hosts.closed, login],
                    [hosts.open, trust],
                ] as const) {
                    it(`get our pause image from ${host}, and hand it to our default runtime`, async (t) => {
                        const { images, runPod } = await startRuntime(
                            t,
                            { registries: { [host]: entry() }, default: "youki" },
                            { containerImages: { pause: `${host}/pause:1` }, install: { runtime: "image" } },
                        );
                        // It is not on PATH, so nothing runs.
                        await assert.rejects(runPod("a"), /"youki": executable file not found/);
                        assert.ok((await images()).includes(`${host}/pause:1`));
                    });
                }
            },
        );
    }
});
