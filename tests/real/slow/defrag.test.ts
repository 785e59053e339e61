// The controllers' shell against three real members of etcd on loopback. The lab has the turn, which needs an API.
import assert from "node:assert/strict";
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { after, before, describe, it } from "node:test";
import { type VisitModule, visitScript } from "../../../core/boot/visit";
import { pkiFiles } from "../../../core/pki/files";
import { assignments } from "../../../core/shell";
import { clusterOf, eventually, freePort, run } from "../../support/control-plane";
import { scratchFolder, writeFiles } from "../../support/folders";
import { etcdReleases, skipWithout, tool } from "../../support/tools";

const quota = 16 * 1024 ** 2;
const modules: VisitModule[] = [
    "common.sh",
    "steps.sh",
    "api.sh",
    "etcd.sh",
    "etcd-space.sh",
    "with-defrag.sh",
    "observe.sh",
    "full-etcd.sh",
];

for (const version of etcdReleases) {
    describe(`etcd ${version}`, { skip: skipWithout(`etcd@${version}`) }, () => {
        const root = scratchFolder();
        const pki = `${root}/pki`;
        const members: { name: string; peer: string; client: string; child?: ChildProcess }[] = [];
        type Member = (typeof members)[number];

        function start(member: Member) {
            const flags = {
                name: member.name,
                "data-dir": `${root}/${member.name}/data`,
                "quota-backend-bytes": quota,
                "initial-cluster": members.map(({ name, peer }) => `${name}=${peer}`).join(","),
                ...{ "listen-peer-urls": member.peer, "initial-advertise-peer-urls": member.peer },
                ...{ "listen-client-urls": member.client, "advertise-client-urls": member.client },
                ...{ "election-timeout": 3000, "client-cert-auth": true },
            };
            const tls = ["", "peer-"].flatMap((side) => [
                `--${side}cert-file=${pki}/etcd-server-cp-1.crt`,
                `--${side}key-file=${pki}/etcd-server-cp-1.key`,
                `--${side}trusted-ca-file=${pki}/etcd-ca-bundle.crt`,
            ]);
            const args = [...Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`), ...tls];
            member.child = spawn(tool("etcd", version), args, { stdio: "ignore" });
        }

        function shell({ name, peer, client }: Member, lines: string) {
            const variables = {
                ...{ WORK: `${root}/${name}`, RELEASE: `${root}/${name}/current`, PKI: pki, NAME: "cp-1", TIMEOUT: 30 },
                ...{ PEER: peer, OWN_ETCD: client, ETCD_PORT: new URL(client).port, ETCD_DATA: `${root}/${name}/data` },
                MEMBERS: members.map((it) => `${it.name} ${it.peer} ${it.client}`).join("\n"),
                QUOTA: quota,
            };
            writeFiles(root, { [`${name}/current/release.env`]: assignments(variables) });
            return run("bash", ["-s"], visitScript(modules, variables, "eval", lines));
        }

        const healthy = () =>
            eventually("health", () => Promise.all(members.map((it) => shell(it, 'etcd_curl "$OWN_ETCD/health"'))), 60);
        const why = async (member: Member) => (await shell(member, "set -e; why_not_defragment")).trim();
        /** `key` is shell, and may use $i. */
        const write = (count: number, key: string, bytes = 500_000) =>
            shell(
                members[0]!,
                `value=$(head -c ${bytes} /dev/urandom | base64 -w0); for i in $(seq ${count}); do
                    etcd_post "$OWN_ETCD/v3/kv/put" @- <<<"{\\"key\\":\\"$(base64 <<<${key})\\",\\"value\\":\\"$value\\"}" >/dev/null || exit${bytes > 100_000 ? "; sleep 0.15" : ""}
                done`,
            );
        const roles = () => Promise.all(members.map(async (it) => (await shell(it, "report_full_etcd")).trim()));

        before(async () => {
            const { settings, secrets } = await clusterOf();
            const files = pkiFiles(settings, secrets);
            // A member checks its peer's address, and only this leaf names loopback.
            for (const end of ["crt", "key"]) files[`etcd-peer-cp-1.${end}`] = files[`etcd-server-cp-1.${end}`]!;
            for (const name of ["a", "b", "c"]) {
                members.push({
                    name,
                    peer: `https://127.0.0.1:${await freePort()}`,
                    client: `https://127.0.0.1:${await freePort()}`,
                });
                writeFiles(`${root}/${name}/current/files${pki}`, files);
                writeFiles(root, { [`${name}/current/run`]: "" });
            }
            writeFiles(pki, files);
            members.forEach(start);
            await healthy();
        });
        after(() => members.forEach(({ child }) => child?.kill("SIGKILL")));

        it("is left alone while its file is in use", async () => {
            await write(16, "same");
            for (const member of members) assert.match(await why(member), /^it uses (8|9|10|11) MiB of/);
            assert.deepEqual(await roles(), ["", "", ""]);
        });

        it("is not defragmented while a member is down, or the disk lacks room", async () => {
            await shell(members[0]!, "compact_history");
            await write(2, "other");
            const [first, second, last] = members as [Member, Member, Member];
            last.child!.kill("SIGTERM");
            await once(last.child!, "exit");
            // The leader may name a follower that goes first.
            const verdicts = () => Promise.all([first, second].map(why));
            await eventually("the verdict", async () => (await verdicts()).includes("c is not healthy"), 30);
            assert.ok(!(await verdicts()).includes(""));
            start(last);
            await healthy();
            await assert.rejects(shell(first, "df() { echo 4096; }; defragment_own_member"), /Make room there/);
        });

        it("is defragmented on the followers, and then on the leader", async () => {
            const spaces = await Promise.all(members.map((it) => shell(it, 'space_of "$OWN_ETCD"')));
            const leader = members[spaces.findIndex((space) => space.endsWith(" 1\n"))]!;
            for (const member of [...members.filter((it) => it !== leader), leader]) {
                if (member !== leader) assert.match(await why(leader), new RegExp(`leader, and . goes first`));
                assert.equal(await why(member), "");
                assert.match(await shell(member, "defragment_own_member"), /from \d+ MiB to [12] MiB/);
                assert.match(await why(member), /^it uses/);
            }
        });

        it("takes writes again after its history has filled it", async () => {
            await assert.rejects(write(60, "same"), /429/);
            assert.deepEqual((await roles()).sort(), ["full follower", "full follower", "full leader"]);
            for (const member of members) await shell(member, "shrink_member");
            await shell(members[0]!, "disarm_alarms");
            await healthy();
            await write(1, "same");
            assert.deepEqual(await roles(), ["", "", ""]);
        });

        it("asks for a larger quota when live data has filled it", async () => {
            // Large values leave gaps, which would be room enough.
            await write(21, "large-$i");
            await shell(members[0]!, "compact_history");
            for (const member of members) await shell(member, "defragment_own_member");
            await assert.rejects(write(400, "small-$i", 40_000), /429/);
            await assert.rejects(
                shell(members[0]!, "shrink_member"),
                /even without its history.*--quota-backend-bytes/,
            );
        });
    });
}
