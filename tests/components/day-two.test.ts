import assert from "node:assert/strict";
import { describe, it } from "node:test";
import * as pulumi from "@pulumi/pulumi";
import { ConnectionChecks } from "../../components/cluster-rollout/connection";
import { ClusterAddons, ClusterBootstrap, ClusterRollout, type InvalidInputError } from "../../index";
import { standard } from "../support/clusters";
import { assertGolden } from "../support/golden";

// A rollout would try the agent of whoever runs the tests.
delete process.env.SSH_AUTH_SOCK;

/** A first preview: no key exists, and no machine. */
async function preview(program: (cluster: ClusterBootstrap) => void, changes = {}) {
    const seen: pulumi.runtime.MockResourceArgs[] = [];
    const newResource = (resource: pulumi.runtime.MockResourceArgs) => (
        seen.push(resource),
        { id: undefined, state: {} }
    );
    await pulumi.runtime.setMocks({ newResource, call: () => ({}) }, "test", "test", true);
    await pulumi.runtime.runInPulumiStack(async () => {
        program(new ClusterBootstrap("test", { ...standard, pki: { issuer: "builtin" }, ...changes }));
    });
    await pulumi.runtime.disconnect();
    return seen.filter(({ name }) => name.startsWith("own"));
}

const loaded = (name: string) => Object.keys(require.cache).some((file) => file.includes(`/@pulumi/${name}/`));
const unknownAddress = () => pulumi.output((pulumi as unknown as { unknown: string }).unknown);

describe("ClusterAddons and ClusterRollout", () => {
    it("load their providers' SDKs only when they are used", async () => {
        await preview(() => {});
        assert.deepEqual([loaded("kubernetes"), loaded("command")], [false, false]);
    });

    it("show every child in a preview of machines that do not exist, under names that never change", async () => {
        const nodes = {
            "cp-1": { role: "controller", address: unknownAddress() },
            "worker-1": { role: "worker", address: unknownAddress() },
        };
        const children = await preview(
            (cluster) => {
                const rollout = new ClusterRollout("own", { cluster, machines: { "cp-1": { id: unknownAddress() } } });
                new ClusterAddons("own", { cluster }, { dependsOn: rollout });
            },
            { nodes },
        );
        assertGolden(
            `${__dirname}/golden/day-two-children.txt`,
            children
                .map(({ type, name }) => `${type} ${name}\n`)
                .sort()
                .join(""),
        );
        assert.doesNotMatch(JSON.stringify(children), /\.invalid/);
    });

    it("hide a token from a preview, and no manifest", async () => {
        const bootstrapTokens = [{ tokenId: "012345", tokenSecret: pulumi.secret("0123456789abcdef") }];
        const children = await preview((cluster) => void new ClusterAddons("own", { cluster }), { bootstrapTokens });
        const inputs = (name: string) => children.find((child) => child.name === `own-${name}`)?.inputs;
        assert.equal(inputs("Secret/kube-system/bootstrap-token-012345").type, "bootstrap.kubernetes.io/token");
        assert.match(inputs("ConfigMap/kube-system/coredns").data.Corefile, /forward/);
        assert.doesNotMatch(JSON.stringify(children), /0123456789abcdef/);
    });

    it("merge a machine's login over the common one, and use sudo unless it is root's", async () => {
        const children = await preview((cluster) => {
            new ClusterRollout("own", {
                cluster,
                ssh: { user: "debian", bastion: { host: "jump.example.com" } },
                machines: { "cp-2": { host: "cp-2.example.com", ssh: { user: "root", port: undefined } } },
            });
        });
        const boot = (node: string) => children.find(({ name }) => name === `own-boot-${node}`)?.inputs;
        assert.match(boot("cp-1").create, /^sudo -n bash /);
        assert.match(boot("cp-2").create, /^bash /);
        const { host, user, port, proxy } = pulumi.runtime.unwrapRpcSecret(boot("cp-2").connection);
        assert.deepEqual([host, user, port, proxy.host], ["cp-2.example.com", "root", 22, "jump.example.com"]);
    });

    it("take the cluster's `ssh` where their own arguments are silent, and warn where that may not do", async (t) => {
        const said: string[] = [];
        const warn = ConnectionChecks.prototype.warn;
        t.mock.method(ConnectionChecks.prototype, "warn", function (problem) {
            said.push(problem.path);
            warn.call(this, problem);
        });
        const nodes = {
            "cp-1": { role: "controller", address: "10.0.1.11" },
            a: { role: "worker", ssh: { host: "a.example.com", user: "root", bastion: "[2001:db8::1]" } },
            b: { role: "worker", ssh: { host: "alias", port: 2201 } },
            c: { role: "worker", ssh: { host: "alias", user: "theirs", bastion: "theirs.example.com" } },
        };
        const machines = { c: { host: "c.example.com", ssh: { user: "own", bastion: { host: "own.example.com" } } } };
        const children = await preview(
            (cluster) => void new ClusterRollout("own", { cluster, machines, ssh: { user: undefined } }),
            { nodes, ssh: { user: "ops", port: 2222, bastion: "hop@jump.example.com:2200" } },
        );
        const inputs = (step: string) => children.find(({ name }) => name === `own-${step}`)?.inputs;
        const login = (step: string) => {
            const { host, user, port, proxy } = pulumi.runtime.unwrapRpcSecret(inputs(step).connection);
            return `${user}@${host} ${port} by ${proxy.user}@${proxy.host} ${proxy.port}`;
        };
        assert.deepEqual(["boot-cp-1", "run-a", "run-b", "run-c"].map(login), [
            "ops@10.0.1.11 2222 by hop@jump.example.com 2200",
            "root@a.example.com 2222 by root@2001:db8::1 22",
            "ops@alias 2201 by hop@jump.example.com 2200",
            "own@c.example.com 2222 by root@own.example.com 22",
        ]);
        assert.match(inputs("boot-cp-1").create, /^sudo -n bash /);
        assert.deepEqual(said, ["updatePools", "nodes.a.ssh.bastion", "nodes.b.ssh.host"]);
    });

    it("reach pools only on request, through a controller that is not skipped, and warn of those left out", async (t) => {
        const warn = t.mock.method(ConnectionChecks.prototype, "warn", () => {});
        const children = await preview(
            (cluster) => {
                new ClusterRollout("own-unset", { cluster, skip: ["a"] });
                new ClusterRollout("own-off", { cluster, updatePools: false });
                new ClusterRollout("own", { cluster, updatePools: true, skip: ["cp-1", "a"] });
                assert.throws(
                    () => new ClusterRollout("own-no", { cluster, updatePools: true, skip: ["cp-1", "cp-2", "cp-3"] }),
                    /updatePools: needs a controller/,
                );
            },
            { pools: { a: {}, b: {} } },
        );
        const pools = children.filter(({ name }) => name.includes("-pool-"));
        assert.deepEqual(
            pools.map(({ name, inputs }) => [name, pulumi.runtime.unwrapRpcSecret(inputs.connection).host]),
            [["own-pool-b", "10.0.1.12"]],
        );
        assert.equal(warn.mock.callCount(), 1);
        assert.match(warn.mock.calls[0].arguments[0].message, /leaves the members of b on their files/);
    });

    it("list every problem with their arguments, and create nothing", async () => {
        const refusal = (create: () => unknown) => {
            try {
                create();
            } catch (error) {
                return (error as InvalidInputError).problems
                    .map(({ path, message }) => `${path}: ${message}`)
                    .join("\n");
            }
            return assert.fail("It was accepted.");
        };
        const found: string[] = [];
        const children = await preview(
            (cluster) => {
                const wrong = {
                    cluster,
                    workersAtOnce: 0,
                    updatePools: "yes",
                    ssh: { privatKey: "s3cret", sudo: "yes", bastion: {} },
                    machines: { cp1: {}, "cp-1": { ssh: pulumi.output({}) } },
                    skip: ["gone"],
                };
                found.push(
                    refusal(() => new ClusterRollout("own", wrong as never)),
                    refusal(() => new ClusterAddons("own", { cluster, timeoutSecond: 5 } as never)),
                    refusal(() => new ClusterAddons("own", { cluster: { kubeconfig: cluster.kubeconfig } })),
                );
            },
            { nodes: { "cp-1": { role: "controller", address: "10.0.1.11" }, w: { role: "worker" } } },
        );
        assert.deepEqual(children, []);
        assertGolden(`${__dirname}/golden/day-two-problems.txt`, `${found.join("\n\n")}\n`);
    });
});
