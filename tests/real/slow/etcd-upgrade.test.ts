// One member and an API server on loopback, from our pods, our backup's shell and our restore pod's command.
import assert from "node:assert/strict";
import { mkdirSync, renameSync, rmSync } from "node:fs";
import { it } from "node:test";
import { renderAssets } from "../../../core/assets";
import { visitScript } from "../../../core/boot/visit";
import { restorePod } from "../../../core/node/restore-pod";
import { controllersOf } from "../../../core/topology";
import { resolveSettings } from "../../../core/validate";
import { clusterOf, eventually, loopbackCluster, run, startControlPlane } from "../../support/control-plane";
import { writeFiles } from "../../support/folders";
import { skipWithout, tool } from "../../support/tools";
import { upstream } from "../../support/upstream";

const skip = skipWithout("etcd@3.5.32", "etcd@3.6", "kube-apiserver", "curl");

it("etcd 3.6 takes over the data of 3.5, and restores a backup of each", { skip }, async (t) => {
    const { assets, secrets } = await clusterOf({ etcd: { version: "3.5.32" } });
    const plane = await startControlPlane(assets, ["etcd", "kube-apiserver"]);
    t.after(() => plane.stop());
    const { version } = upstream("etcd", "3.6");
    const settings = resolveSettings({ ...loopbackCluster, etcd: { version } });

    const secretsPath = "/api/v1/namespaces/default/secrets";
    const write = (name: string) => eventually("a write", () => plane.api(secretsPath, { metadata: { name } }));
    const names = async () =>
        (await eventually("a list", () => plane.api(secretsPath))).items.map((it) => it.metadata.name);
    const status = async () => JSON.parse(await plane.etcdctl(["endpoint", "status", "-wjson"]))[0].Status;

    async function backUp(name: string): Promise<void> {
        const [PKI, WORK] = [plane.path(settings.paths.certificates), plane.path(name)];
        writeFiles(WORK, { record: "" });
        const variables = { PKI, WORK, OWN_ETCD: `https://127.0.0.1:${plane.port(2379)}` };
        const lines = `RELEASE=$WORK; ln -s / $WORK/files; set -eo pipefail; (pack_snapshot) | tar -xC $WORK snapshot.db`;
        await run("bash", ["-s"], visitScript(["common.sh", "etcd.sh", "backup.sh"], variables, "eval", lines));
    }

    async function restore(name: string): Promise<void> {
        const [program, ...args] = restorePod(settings, controllersOf(settings)[0]).spec.initContainers[0].command;
        const local = (arg: string) =>
            arg
                .replace("/var/lib/etcd-restore", plane.path(name))
                .replace(/[\d.]+:2380/, `127.0.0.1:${plane.port(2380)}`);
        await run(tool(program, version), args.map(local));
        await plane.stop();
        const data = plane.path("/var/lib/etcd");
        rmSync(data, { recursive: true });
        mkdirSync(data, { mode: 0o700 });
        renameSync(plane.path(`${name}/data/member`), `${data}/member`);
        await plane.start("etcd", "kube-apiserver");
    }

    await write("a");
    await backUp("old");
    assert.equal((await status()).version, "3.5.32");
    await plane.terminate("etcd");
    await (await plane.install(renderAssets(settings, secrets))).start("etcd");
    assert.equal((await status()).version, version);
    await write("b");
    await backUp("new");
    await write("c");
    assert.deepEqual(await names(), ["a", "b", "c"]);

    await restore("new");
    assert.deepEqual(await names(), ["a", "b"]);
    assert.ok((await status()).header.revision > 1e9);
    await restore("old");
    assert.deepEqual(await names(), ["a"]);
});
