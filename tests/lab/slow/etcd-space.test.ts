// An etcd with a quota of 32 MiB: its defragmentation, and the ways out of a full one.
import assert from "node:assert/strict";
import { pki, work } from "../mistakes/support";
import { controllers, onAll, quota, suite } from "./unattended";

suite("a cluster's etcd", (site, step) => {
    const inRelease = (name: string, lines: string) =>
        site.lab.node(name).run(`bash ${work}/current/run eval '${lines}'`);
    const spaceOf = async (name: string) => (await inRelease(name, 'space_of "$OWN_ETCD"')).split(" ").map(Number);
    /** `key` is shell, and may use $i. */
    const write = (count: number, key: string, bytes = 500_000) =>
        inRelease(
            "c1",
            `value=$(head -c ${bytes} /dev/urandom | base64 -w0); for i in $(seq ${count}); do
                etcd_post "$OWN_ETCD/v3/kv/put" @- <<<"{\\"key\\":\\"$(base64 <<<${key})\\",\\"value\\":\\"$value\\"}" >/dev/null || exit
            done`,
        );
    const tick = (name: string) => site.lab.node(name).run("systemctl start cluster-bootstrap-defrag.service");
    const takesWrites = (name: string) => site.lab.kubectl(["create", "configmap", name]);

    step("is defragmented by the timer's service, the leader last", async () => {
        const { lab } = site;
        await lab.install(controllers);
        await onAll(lab, "systemctl is-active cluster-bootstrap-defrag.timer");
        await write(24, "same");
        await inRelease(
            "c1",
            `etcd_post "$OWN_ETCD/v3/kv/compaction" "{\\"physical\\":true,\\"revision\\":$(json_field "$(etcd_post "$OWN_ETCD/v3/maintenance/status" {})" revision)}"`,
        );
        await write(2, "other");
        const spaces = await Promise.all(controllers.map(spaceOf));
        const leader = controllers[spaces.findIndex((space) => space[3] === 1)]!;
        const isSmall = async (name: string) => (await spaceOf(name))[0]! < 8 * 1024 ** 2;
        await tick(leader);
        assert.equal(await isSmall(leader), false);
        const followers = controllers.filter((name) => name !== leader);
        const turn = ["-n", "kube-system", "configmap", "cluster-bootstrap-turn"];
        await lab.kubectl(["create", ...turn, `--from-literal=holder=${leader}`, "--from-literal=until=9999999999"]);
        await tick(followers[0]!);
        assert.equal(await isSmall(followers[0]!), false);
        await lab.kubectl(["delete", ...turn]);
        for (const name of [...followers, leader]) {
            await tick(name);
            assert.equal(await isSmall(name), true, name);
        }
        await assert.rejects(lab.kubectl(["get", ...turn]), /NotFound/);
    });

    step("is freed by apply when its history has filled it", async () => {
        await assert.rejects(write(200, "same"), /429/);
        await assert.rejects(takesWrites("history"), /database space exceeded/);
        assert.match(await site.operator.run("apply", "cluster.yaml", "--yes"), /Make room in etcd/);
        await takesWrites("history");
    });

    step("gets a larger quota from apply when live data has filled it", async () => {
        const { operator } = site;
        // Large values leave gaps, which would be room enough.
        await write(40, "large-$i");
        for (const name of controllers) await inRelease(name, "defragment_own_member");
        await assert.rejects(write(600, "small-$i", 40_000), /429/);
        const { status, stdout, stderr } = await operator.attempt("apply", "cluster.yaml", "--yes");
        assert.equal(status, 1);
        assert.match(stdout + stderr, /larger --quota-backend-bytes/);
        await operator.edit({ etcd: quota(128), pki: { selfRenewal: false } });
        await operator.run("apply", "cluster.yaml", "--yes");
        await takesWrites("live");
        assert.match(await operator.run("plan", "cluster.yaml"), /Nothing to do/);
        await onAll(site.lab, `test ! -e ${pki}/etcd-ca.key && ! systemctl is-active cluster-bootstrap-renewal`);
    });
});
