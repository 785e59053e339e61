import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { officialPlugin, repository, TestStack } from "../../support/engine";
import { scriptIn, variablesIn, writtenFiles } from "../../support/rendered";
import { startSshMachines } from "../../support/ssh-machines";
import { skipWithout } from "../../support/tools";

const program = `
    const cluster = new library.ClusterBootstrap("test", input.cluster);
    if (input.rollout) new library.ClusterRollout("roll", { cluster, ...input.rollout });`;

const command = officialPlugin("command") ?? `${repository}/tests/stand-ins/command`;
const oneByOne = (...names: string[]) => names.flatMap((name) => [`+${name}`, `-${name}`]);

describe("ClusterRollout on the real engine, over SSH", { skip: skipWithout("pulumi", "ssh", "sshd") }, () => {
    const founders = ["c1", "c2", "c3"];
    const all = [...founders, "c0", "c4", "w1", "w2"];
    let machines: Awaited<ReturnType<typeof startSshMachines>>;
    let stack: TestStack;
    /** The stack's input. Each test goes on from the last. */
    const now = { nodes: [...founders, "w1", "w2"], key: 0, swappiness: "1", rebuilt: "", skip: [] as string[] };

    function input(changes: Partial<typeof now> = {}) {
        const { nodes, key, swappiness, rebuilt, skip } = Object.assign(now, changes);
        const each = (describe: (name: string) => object) => Object.fromEntries(nodes.map((n) => [n, describe(n)]));
        return {
            cluster: {
                clusterName: "test",
                apiServers: ["api.example.com"],
                cni: "none",
                pki: { issuer: "builtin", protect: false },
                host: { sysctls: { "vm.swappiness": swappiness } },
                nodes: each((name) => ({
                    role: name.startsWith("c") ? "controller" : "worker",
                    address: `192.0.2.${all.indexOf(name) + 1}`,
                })),
            },
            rollout: {
                skip,
                ssh: { user: machines.user, privateKey: machines.keys[key], sudo: false, dialErrorLimit: 0 },
                machines: each((name) => ({
                    id: name === rebuilt ? "second" : "first",
                    host: "127.0.0.1",
                    // As ssh-keyscan prints them.
                    hostKey: `# SSH-2.0\nhost ${machines.rsaHostKey}\nhost ${machines.hostKey}\n`,
                    ssh: { port: machines.ports[name], ...(/[12]/.test(name) && { sudo: true }) },
                })),
            },
        };
    }

    function assertNoSecrets(text: string) {
        const script = writtenFiles(machines.text("c1/record"))["/etc/kubernetes/pki/ca.key"]!;
        const lines = [script, ...machines.keys].map((text) => /PRIVATE KEY-----\n.*\n(.{40})/.exec(text)![1]!);
        const token = /\b[a-z0-9]{6}\.([a-z0-9]{16})\b/.exec(scriptIn(machines.text("w1/record")))![1]!;
        const packed = /gzip -d\n(.{40})/.exec(machines.text("w1/record"))![1]!;
        for (const secret of [...lines, token, packed]) assert.ok(!text.includes(secret));
    }

    before(async () => {
        machines = await startSshMachines(all);
        stack = await TestStack.create({ program, providers: { command } });
    });
    after(async () => {
        stack?.remove();
        await machines?.stop();
    });

    it("says why the plugin cannot connect with an RSA host key, or with a stale agent", async (t) => {
        const { cluster, rollout } = input();
        const only = (machine) => ({
            cluster,
            rollout: { ...rollout, skip: now.nodes.slice(1), machines: { c1: { ...rollout.machines.c1, ...machine } } },
        });
        const other = await TestStack.create({ program, providers: { command } });
        t.after(() => other.remove());

        const rsa = await other.tryUp(only({ hostKey: machines.rsaHostKey }));
        assert.match(rsa.text, /warning: machines\.c1\.hostKey: is an RSA key.* Give the host's Ed25519/);
        assert.match(rsa.text, /no matching host key type|no common algorithm for host key/);

        other.env.SSH_AUTH_SOCK = `${other.folder}/no-agent`;
        const stale = await other.tryUp(only({}));
        assert.match(stale.text, /warning: SSH_AUTH_SOCK: names no running SSH agent.* unset SSH_AUTH_SOCK/);
        assert.match(stale.text, /dial unix/);
        assert.deepEqual([rsa.ok, stale.ok, machines.takeLog()], [false, false, []]);
    });

    it("boots the founders together, then the workers, each once", async () => {
        for (const name of founders) machines.set(`${name}/awaits`, "3");
        const { text } = await stack.up(input());
        const log = machines.takeLog();
        assert.deepEqual(log.slice(0, 3).sort(), ["+c1", "+c2", "+c3"]);
        assert.deepEqual(log.slice(6), oneByOne("w1", "w2"));
        for (const name of now.nodes)
            assert.match(variablesIn(machines.text(`${name}/record`)), new RegExp(`^NAME=${name}$`, "m"));
        assert.deepEqual(
            ["c1", "c3", "w1"].map((name) => machines.text(`${name}/sudo`)),
            ["sudo -n\n", "", "sudo -n\n"],
        );
        assert.doesNotMatch(text, /is an RSA key|SSH agent/);
        assertNoSecrets(text + stack.stateText());
    });

    it("runs no script for a new key", async () => {
        const { changes } = await stack.up(input({ key: 1 }));
        assert.deepEqual(new Set(changes.map(({ op }) => op)), new Set(["update"]));
        assert.deepEqual(machines.takeLog(), []);
    });

    it("goes one at a time, stops at a failure, and goes on from there", async () => {
        machines.set("c2/broken");
        const { ok, text } = await stack.tryUp(input({ swappiness: "2" }));
        assert.equal(ok, false);
        assert.match(text, /Failed at the kubelet/);
        assert.deepEqual(machines.takeLog(), oneByOne("c1", "c2"));
        assertNoSecrets(text + stack.stateText());

        machines.remove("c2/broken");
        await stack.up(input());
        assert.deepEqual(machines.takeLog(), oneByOne("c2", "c3", "w1", "w2"));
    });

    it("runs only a rebuilt machine's script", async () => {
        machines.remove("c3/record");
        await stack.up(input({ rebuilt: "c3" }));
        assert.deepEqual(machines.takeLog(), oneByOne("c3"));
    });

    it("lets added controllers join in turn before it changes the others, and skips a node on request", async () => {
        await stack.up(input({ nodes: all, skip: ["w1", "w2"] }));
        assert.deepEqual(machines.takeLog(), oneByOne("c0", "c4", "c1", "c2", "c3"));
    });

    it("runs workers together on request, but never the controllers of a cluster that it is added to", async () => {
        await stack.up({ cluster: input().cluster });
        for (const name of ["w1", "w2"]) machines.set(`${name}/awaits`, "7");
        const { cluster, rollout } = input({ swappiness: "3", skip: [] });
        await stack.up({ cluster, rollout: { ...rollout, workersAtOnce: 2 } });
        const log = machines.takeLog();
        assert.deepEqual(log.slice(0, 10), oneByOne("c0", "c1", "c2", "c3", "c4"));
        assert.deepEqual(log.slice(10, 12).sort(), ["+w1", "+w2"]);
    });

    it("sends each pool's script to a controller after the workers, when that script changes", async () => {
        const withPools = (changes: Partial<typeof now>, updatePools?: boolean) => {
            const { cluster, rollout } = input(changes);
            return { cluster: { ...cluster, pools: { a: {}, b: {} } }, rollout: { ...rollout, updatePools } };
        };
        const unasked = await stack.up(withPools({}));
        assert.match(unasked.text, /warning: updatePools: is not set.* a.* b /);
        assert.ok(!unasked.steps.some(({ name }) => name.startsWith("roll-pool-")));
        machines.takeLog();

        const { text, changes } = await stack.up(withPools({}, true));
        assert.deepEqual(
            changes.map(({ op, name }) => `${op} ${name}`),
            ["create roll-pool-a", "create roll-pool-b"],
        );
        assert.deepEqual(machines.takeLog(), oneByOne("c0", "c0"));
        const sent = machines.text("c0/received");
        assert.match(sent, /^POOL=b$[^]*^roll_pool /m);
        assert.ok(!(text + stack.stateText()).includes(/"install.sh":"[^"]{400}([^"]{40})/.exec(sent)![1]!));

        await stack.up(withPools({ skip: ["c0"] }, true));
        assert.deepEqual(machines.takeLog(), []);
        await stack.up(withPools({ swappiness: "4", skip: ["c0", "c2", "c3", "c4", "a"] }, true));
        assert.deepEqual(machines.takeLog(), oneByOne("c1", "w1", "w2", "c1"));
    });

    it("is destroyed when the machines are gone", async () => {
        await machines.stop();
        await stack.succeed(["destroy", "--yes", "--skip-preview"]);
        assert.deepEqual(stack.resources(), []);
    });
});
