// The package on the oldest SDK that it accepts, and on the installed one.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, test } from "node:test";
import { minVersion } from "semver";
import { dependencies, peerDependencies } from "../../package.json";
import { Project, refused, succeeded } from "../support/command";
import { repository } from "../support/engine";
import { contentsOf, scratchFolder } from "../support/folders";
import { skipWithout } from "../support/tools";

/** A copy of the built package, in which `@pulumi/pulumi` is `sdk`. */
function packageWith(sdk: string): string {
    const dir = scratchFolder();
    const copy = (from: string, to = from) =>
        fs.cpSync(path.join(repository, from), path.join(dir, to), { recursive: true, dereference: true });
    const built = ["cli/main", "provider/server", "provider/entry", "components/outputs", "core/problems"];
    for (const file of ["package.json", "provider/bin", "provider/schema.json"]) copy(file);
    for (const file of built) copy(`dist/${file}.js`);
    for (const name of [...Object.keys(dependencies), "@pulumi/pulumi"]) {
        const place = path.join(dir, "node_modules", name);
        fs.mkdirSync(path.dirname(place), { recursive: true });
        // Through a link, these two would find the repository's SDK.
        if (["@pulumi/tls", "@pulumi/random"].includes(name)) copy(`node_modules/${name}`);
        else fs.symlinkSync(path.join(repository, "node_modules", name === "@pulumi/pulumi" ? sdk : name), place);
    }
    return dir;
}

const lookInside = `
    const pulumi = require("@pulumi/pulumi");
    const { isKnown, outputOf, resourcesOf, valueOf } = require("./dist/components/outputs");
    const { refusal } = require("./dist/core/problems");
    (async () => {
        const newResource = () => ({ id: undefined, state: { size: 3 } });
        await pulumi.runtime.setMocks({ newResource, call: () => ({}) }, "project", "stack", true);
        const machine = new pulumi.CustomResource("test:index:Machine", "a", { size: undefined, ip: undefined });
        const outputs = {
            plain: outputOf(false),
            later: outputOf(Promise.resolve({ list: [0] })),
            secret: pulumi.secret("s"),
            unknown: outputOf(Promise.resolve(undefined)),
            partly: pulumi.all([1, outputOf(undefined)]),
            known: machine.size.apply((size) => size + 1),
            pending: machine.ip,
        };
        const seen = { version: require("@pulumi/pulumi/package.json").version };
        for (const [name, output] of Object.entries(outputs)) {
            const fromMachine = (await resourcesOf(output)).includes(machine);
            seen[name] = [await isKnown(output), await valueOf(output), fromMachine];
        }
        seen.isRunError = pulumi.RunError.isInstance(refusal([{ path: "a", message: "b" }]));
        console.log(JSON.stringify(seen));
    })();`;

describe("the SDK", () => {
    const versions = {
        "pulumi-oldest": minVersion(peerDependencies["@pulumi/pulumi"]).version,
        "@pulumi/pulumi": JSON.parse(fs.readFileSync(require.resolve("@pulumi/pulumi/package.json"), "utf8")).version,
    };
    for (const [sdk, version] of Object.entries(versions)) {
        test(`${version} has what we use inside its Outputs and errors`, () => {
            const seen = execFileSync(process.execPath, ["-e", lookInside], {
                cwd: packageWith(sdk),
                encoding: "utf8",
            });
            assert.deepEqual(JSON.parse(seen), {
                version,
                plain: [true, false, false],
                later: [true, { list: [0] }, false],
                secret: [true, "s", false],
                unknown: [false, null, false],
                partly: [false, null, false],
                known: [true, 4, true],
                pending: [false, null, true],
                isRunError: true,
            });
        });
    }

    // All other tests of the command use the installed one.
    test(`${versions["pulumi-oldest"]} runs the command and the plugin`, { skip: skipWithout("pulumi") }, async () => {
        const project = new Project();
        const main = path.join(packageWith("pulumi-oldest"), "dist/cli/main.js");
        assert.match(succeeded(await project.up({ main })).stdout, /Resources: \d+ created/);
        project.describe({ scheduler: { extraFlags: ["--v=4"] } });
        const { stdout } = succeeded(await project.run(["preview", "cluster.yaml"], { main }));
        assert.match(stdout, /cp-3: restarts kube-scheduler/);
        refused(await project.up({ main, env: { PULUMI_CONFIG_PASSPHRASE: "wrong" } }), /passphrase does not open/);
        succeeded(await project.run(["destroy", "--yes"], { main }));
        assert.deepEqual(Object.keys(contentsOf(project.dir)), ["cluster.yaml"]);
        assert.doesNotMatch(Object.values(contentsOf(project.home)).join(), /PRIVATE KEY/);
    });
});
