// The package on Pulumi's engine: a component built for another language, and the checkout's own stack.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { describe, test } from "node:test";
import schema from "../../../provider/schema.json";
import { minimal } from "../../support/clusters";
import { repository, TestStack } from "../../support/engine";
import { skipWithout } from "../../support/tools";

const component = schema.resources["cluster-bootstrap:index:ClusterBootstrap"];

/** What a generated SDK does. */
const remoteProgram = `
    // Node 20's util.inspect never returns from colouring the SDK's stack of a failed registration.
    Error.stackTraceLimit = 0;
    class Remote extends pulumi.ComponentResource {
        constructor(name, args) {
            const outputs = Object.fromEntries(${JSON.stringify(Object.keys(component.properties))}.map((key) => [key]));
            super("cluster-bootstrap:index:ClusterBootstrap", name, { ...outputs, ...args }, {}, true);
        }
    }
    const cluster = new Remote("test", { ...input, apiServers: [pulumi.secret(input.apiServers[0])] });
    module.exports = { server: cluster.server, kubeconfig: cluster.kubeconfig, userData: cluster.nodes["cp-1"].cloudInit };`;

describe("on the real engine", { skip: skipWithout("pulumi") }, () => {
    test("as a source-based package it serves the schema, the component and the builtin issuer", async (t) => {
        const stack = await TestStack.create({
            program: remoteProgram,
            providers: { "cluster-bootstrap": repository },
        });
        t.after(() => stack.remove());
        const args = {
            ...minimal,
            nodes: { "cp-1": { role: "controller", address: "10.0.1.11" } },
            pki: { issuer: "builtin" },
        };

        const served = await stack.succeed([
            "package",
            "get-schema",
            path.join(repository, "provider/bin/pulumi-resource-cluster-bootstrap"),
        ]);
        assert.deepEqual(Object.keys(JSON.parse(served.stdout).resources), Object.keys(schema.resources));
        assert.match(
            (await stack.preview({ ...args, podCidr: "nonsense" })).text,
            /1 problem in the input:\s+- podCidr/,
        );
        const preview = await stack.preview(args);
        assert.ok(preview.ok && preview.changes.some(({ type }) => type.endsWith(":Keys")), preview.text);

        await stack.up(args);
        const { server, kubeconfig, userData } = await stack.outputs();
        assert.equal(server, "https://api.example.com:6443");
        assert.match(kubeconfig, /client-key-data/);
        assert.match(userData, /^#cloud-config/);
        assert.doesNotMatch(stack.stateText(), /client-key-data|cloud-config|PRIVATE KEY/);
        assert.deepEqual((await stack.up(args)).changes, []);
        assert.match((await stack.tryUp({ ...args, serviceCidr: "10.9.0.0/24" })).text, /serviceCidr: cannot change/);
    });

    test("`pulumi up` works in the root of a checkout, and changes nothing from another", async (t) => {
        const stack = await TestStack.create({ program: "" });
        t.after(() => stack.remove());
        delete stack.env.NODE_OPTIONS;
        const [first, second] = ["first", "second"].map((name) => {
            const checkout = path.join(stack.folder, name);
            for (const part of ["Pulumi.yaml", "package.json", "stack", "dist", "provider", "examples/cluster.yaml"]) {
                fs.cpSync(path.join(repository, part), path.join(checkout, part), { recursive: true });
            }
            return checkout;
        });
        async function pulumi(checkout, ...args) {
            const run = await stack.run(args, checkout);
            assert.ok(run.ok, run.text);
            return run;
        }
        const kubeconfig = (checkout) => fs.readFileSync(path.join(checkout, "assets/auth/kubeconfig"), "utf8");

        await pulumi(first, "stack", "init", "dev");
        await pulumi(first, "up", "--yes");
        fs.copyFileSync(path.join(first, "Pulumi.dev.yaml"), path.join(second, "Pulumi.dev.yaml"));
        await pulumi(second, "up", "--yes", "--skip-preview", "--refresh", "--stack", "dev", "--expect-no-changes");
        assert.equal(kubeconfig(second), kubeconfig(first));
        assert.ok(fs.existsSync(path.join(second, "assets/nodes/cp-3/install.sh")));
        assert.ok(!(await pulumi(first, "stack", "export")).stdout.includes(stack.folder));
    });
});
