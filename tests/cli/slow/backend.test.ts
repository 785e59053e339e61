// `--backend` with the real engine and a real S3 server.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import { after, before, describe, it } from "node:test";
import { Project, refused, succeeded } from "../../support/command";
import { contentsOf, scratchFolder } from "../../support/folders";
import { change, gates, processesOf, rootsOf, startHeld, until } from "../../support/held-update";
import { awsVariables, freePorts, listening, s3Url, startS3 } from "../../support/s3";
import { skipWithout } from "../../support/tools";

const shared = { ...awsVariables, PULUMI_CONFIG_PASSPHRASE: "the passphrase of the team" };
const locksOf = (folder) => `${folder}/.pulumi/locks/organization/cluster-bootstrap/cluster/`;

class Computer extends Project {
    env: Record<string, string | undefined> = { ...shared };

    start(args, options: { env?: object } = {}) {
        return super.start(args, { ...options, env: { ...this.env, ...options.env } });
    }

    upTo = (url, env = {}) => this.run(["up", "cluster.yaml", "--yes", "--backend", url], { env });
    previewAt = (url, env = {}) => this.run(["preview", "cluster.yaml", "--backend", url], { env });

    clone() {
        const clone = new Computer();
        fs.cpSync(this.dir, clone.dir, { recursive: true });
        clone.env = { ...this.env };
        return clone;
    }
}

describe("a state in a backend", { skip: skipWithout("pulumi", "weed", "curl"), concurrency: 3 }, () => {
    let s3: Awaited<ReturnType<typeof startS3>>;
    before(async () => (s3 = await startS3("team")));
    after(() => s3?.stop());

    it("serves a team from its first update to its end", async (t) => {
        const [ann, bob] = [new Computer(), new Computer()];
        const url = s3.url("prod");
        const file = "/prod/.pulumi/stacks/cluster-bootstrap/cluster.json";
        const first = succeeded(await ann.upTo(url));
        const firstState = await s3.request("GET", file);

        await t.test("says that the keys are new, and stores them only there, encrypted", () => {
            assert.match(first.stderr, /warning: s3:\/\/team\/prod\S* holds no keys, so "test" gets new ones/);
            assert.match(first.stdout, /State: +s3:\/\/team\/prod/);
            assert.deepEqual(Object.keys(contentsOf(ann.at(".cluster-bootstrap"))), ["backend.json", "stack.json"]);
            assert.match(firstState, /ciphertext/);
            assert.ok(!firstState.includes(ann.read("assets/tls/ca.key").split("\n")[1]));
        });

        await t.test("gives a computer with an empty folder the same bytes", async () => {
            assert.match(succeeded(await bob.upTo(url)).stdout, /^Resources: \d+ unchanged\./);
            assert.deepEqual(bob.assets(), ann.assets());
        });

        await t.test("refuses a forgotten or mistyped backend, another cluster and a wrong passphrase", async () => {
            const [withoutAssets, withoutNotes, other] = [ann.clone(), ann.clone(), new Computer()];
            fs.rmSync(withoutAssets.at("assets"), { recursive: true });
            fs.rmSync(withoutNotes.at(".cluster-bootstrap"), { recursive: true });
            refused(await withoutAssets.up(), /Add --backend 's3:\/\/team\/prod\?/);
            refused(await withoutAssets.upTo(s3.url("prdo")), /prdo\S* holds no keys[^]*Use --backend 's3:..team.prod/);
            refused(await withoutNotes.upTo(s3.url("prdo")), /holds a cluster's assets[^]*Check --backend/);
            other.describe({ clusterName: "staging" });
            refused(await other.upTo(url), /keys of the cluster "test", not "staging"[^]*another path/);
            refused(await other.previewAt(url, { PULUMI_CONFIG_PASSPHRASE: "wrong" }), /does not open the state in s3/);
            assert.deepEqual(await s3.list("prdo/.pulumi/stacks"), []);
            assert.deepEqual(withoutAssets.assets(), {});
        });

        await t.test(
            "refuses an update that another has overtaken, and then brings its older assets along",
            async () => {
                const late = startHeld(bob, gates.startingEngine, ["--backend", url]);
                await until(late.isHeld, "the update did not get to the engine");
                const next = { ...change, pki: { rotation: { clusterCa: { generation: 2, phase: "trust" } } } };
                ann.describe(next);
                succeeded(await ann.upTo(url).finally(late.release));
                refused(await late.done, /was updated meanwhile/);
                const { resources } = JSON.parse(await s3.request("GET", file)).checkpoint.latest;
                assert.equal(resources[0].outputs.record.pki.rotation.clusterCa.generation, 2);

                assert.notDeepEqual(bob.assets(), ann.assets());
                bob.describe(next);
                assert.match(succeeded(await bob.upTo(url)).stdout, /^Resources: \d+ unchanged\./);
                assert.deepEqual(bob.assets(), ann.assets());
            },
        );

        await t.test("leaves the assets alone when the bucket has gone back to an older state", async () => {
            await s3.request("PUT", file, firstState);
            bob.describe();
            refused(await bob.previewAt(url), /holds newer keys than this state/);
        });

        await t.test("is destroyed from one computer, and then cleared from the other", async () => {
            const destroy = ["destroy", "--yes", "--backend", url];
            assert.match(succeeded(await ann.run(destroy)).stderr, /encrypted copies of the keys/);
            assert.ok(!(await s3.list("prod/")).includes(file.slice(1)));
            refused(await bob.upTo(url), /holds no keys, though .* says that it held/);
            succeeded(await bob.run(destroy));
            for (const { dir } of [ann, bob]) assert.deepEqual(fs.readdirSync(dir), ["cluster.yaml"]);
        });
    });

    it("takes a state folder over", async (t) => {
        const ann = new Computer();
        ann.env.PULUMI_CONFIG_PASSPHRASE = undefined;
        succeeded(await ann.up());
        const [url, assets] = [s3.url("moved"), ann.assets()];
        ann.env.PULUMI_CONFIG_PASSPHRASE_FILE = ann.at(".cluster-bootstrap/passphrase");
        const copy = ann.clone();

        await t.test("only with its passphrase, and not in a preview", async () => {
            const earlier = contentsOf(ann.dir);
            refused(await ann.upTo(url, shared), /keeps its passphrase when it moves.*bootstrap\/passphrase/);
            const { stdout, stderr } = succeeded(await ann.previewAt(url));
            assert.match(stderr, /an update moves those in/);
            assert.match(stdout, /Resources: \d+ unchanged\./);
            assert.deepEqual(contentsOf(ann.dir), earlier);
            assert.deepEqual(await s3.list("moved/.pulumi/stacks"), []);
        });

        await t.test("without changing a key, and the folder is then refused", async () => {
            const { stdout, stderr } = succeeded(await ann.upTo(url));
            assert.match(stderr, /Moved the state to s3:\/\/team\/moved/);
            assert.match(stdout, /^Resources: \d+ unchanged\./);
            assert.deepEqual(ann.assets(), assets);
            assert.equal(ann.read(ann.checkpoint), copy.read(copy.checkpoint));
            refused(await ann.up(), /Add --backend/);
            refused(await ann.run(["destroy", "--yes"]), /Add --backend/);
        });

        await t.test("accepts a copy of the folder while it has the same keys, and refuses it afterwards", async () => {
            const stale = copy.clone();
            copy.describe(change);
            assert.doesNotMatch(succeeded(await copy.upTo(url)).stderr, /Moved/);
            assert.deepEqual(rootsOf(copy), rootsOf(ann));
            refused(await stale.upTo(url), /hold different keys/);
        });
    });

    it("explains the lock of a killed update, and lifts only its own", async () => {
        const [ann, bob] = [new Computer(), new Computer()];
        const url = s3.url("killed");
        const update = startHeld(ann, gates.staging, ["--backend", url]);
        await until(update.isHeld, "the update did not get to the assets");
        for (const pid of processesOf(ann)) process.kill(Number(pid), "SIGKILL");
        await update.done;
        const [lock] = await s3.list(locksOf("killed"));
        assert.ok(lock, "the kill left no lock");

        // The two computers have one host name.
        const { stderr } = refused(await bob.upTo(url), new RegExp(`is locked by \\S+ on ${os.hostname()} \\(process`));
        assert.deepEqual(await s3.list(locksOf("killed")), [lock]);
        assert.match(succeeded(await ann.upTo(url)).stderr, /Removed the lock of an interrupted update/);

        const holder = { pid: 4321, username: "carol", hostname: "laptop", timestamp: new Date() };
        await s3.request("PUT", `/${lock}`, JSON.stringify(holder));
        refused(await ann.upTo(url), /is locked by carol on laptop \(process 4321/);
        const env = { ...process.env, ...shared, PULUMI_HOME: bob.home, PULUMI_SKIP_UPDATE_CHECK: "true" };
        const remedy = /^ {2}(PULUMI_BACKEND_URL=.*)$/m.exec(stderr)[1];
        succeeded(spawnSync("sh", ["-c", remedy], { cwd: bob.dir, env, encoding: "utf8" }));
        assert.deepEqual(await s3.list(locksOf("killed")), []);
    });

    it("gives one error for a backend that cannot be used, and never a password", async () => {
        const ann = new Computer();
        const [closed] = await freePorts(1);
        const silent = await listening(net.createServer((socket) => socket.on("error", () => undefined).unref()));
        silent.server.unref();
        const fails = async (url, reason, env = {}) => {
            const { stdout, stderr } = refused(await ann.upTo(url, env), reason);
            assert.match(stderr, /^error: The backend \S+ cannot be used: .*\nCheck the URL, the network, and .*\n$/);
            assert.doesNotMatch(stdout + stderr, /hunter2/);
        };
        await Promise.all([
            fails(s3Url("team/prod", silent.port), /no answer in 20 seconds/),
            (async () => {
                await fails(s3Url("team/prod", closed), /connection refused/);
                await fails(s3.url("prod"), /403[^]*AWS_ACCESS_KEY_ID/, { AWS_SECRET_ACCESS_KEY: "hunter2" });
                await fails(s3Url("taem/prod", s3.port), /NoSuchBucket/);
                await fails(`${s3.url("prod")}&password=hunter2`, /password=\*\*\*/);
                await fails(`https://ann:hunter2@127.0.0.1:${closed}`, /PULUMI_ACCESS_TOKEN/);
            })(),
        ]);
        assert.deepEqual(fs.readdirSync(ann.dir), ["cluster.yaml"]);
    });

    it("keeps the state in a shared folder, named by a relative path", async () => {
        const [ann, mount] = [new Computer(), scratchFolder()];
        succeeded(await ann.upTo(`file://${path.relative(ann.dir, mount)}`));
        const { stdout } = succeeded(await new Computer().previewAt(`file://${mount}`));
        assert.match(stdout, /Resources: \d+ unchanged\./);
    });
});
