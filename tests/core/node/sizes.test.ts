// EC2 takes 16 KiB of user data, and Hetzner 32 KiB.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { bootFileRenderer, checkBootFileSizes } from "../../../core/boot";
import { cilium, samples } from "../../support/clusters";
import { cluster } from "./support";

/** A revision is a time in milliseconds. */
const revisions = { controller: 1798513246873, worker: 1798513246873 };

async function renderer(description) {
    const { settings, secrets } = await cluster({}, description);
    return bootFileRenderer(settings, secrets, revisions);
}

function assertWithin(limit, name, text) {
    assert.ok(Buffer.byteLength(text) <= limit, `${name} has ${Buffer.byteLength(text)} bytes, of ${limit}`);
}

describe("a worker's boot files", () => {
    it("leave a third of 16 KiB of user data free in a plain cluster, and its script fits", async (t) => {
        const controller = (host) => ({ role: "controller", address: `198.51.100.${host}` });
        const { node } = await renderer({
            clusterName: "plain",
            apiServers: ["api.plain.example"],
            kubernetesVersion: "1.34.3",
            cniVersion: "3.32.1",
            nodes: {
                "cp-1": controller(1),
                "cp-2": controller(2),
                "cp-3": controller(3),
                "worker-1": { role: "worker", address: "198.51.100.4" },
            },
        });
        for (const [format, text] of Object.entries(node("worker-1"))) {
            t.diagnostic(`${format}: ${Buffer.byteLength(text)} bytes`);
            assertWithin(format === "installScript" ? 16384 : Math.floor((16384 * 2) / 3), format, text);
        }
    });

    for (const [name, sample] of Object.entries(samples).filter(([, { nodes }]) => nodes)) {
        it(`fit in 16 KiB: ${name}`, async () => {
            const { node, pool } = await renderer(sample);
            for (const [format, text] of [node("worker-1"), pool("general")].flatMap(Object.entries))
                assertWithin(16384, format, text);
        });
    }
});

describe("a controller's user data", () => {
    async function problemsWith(bootFiles) {
        const changes = { enableAggregation: true, bootFiles: { maxBytes: 32768, ...bootFiles } };
        const { settings, secrets } = await cluster(changes, cilium);
        return checkBootFileSizes(settings, secrets, revisions);
    }

    it("is reported when it passes a limit", async () => {
        const problems = await problemsWith({});
        assert.deepEqual(
            problems.map(({ path }) => path),
            ["nodes.cp-1", "nodes.cp-2", "nodes.cp-3"],
        );
        assert.match(problems[0].message, /cloudInit has \d+ bytes.*32768.*bootFiles\.gzip/);
    });

    it("fits in 32 KiB when packed without the add-ons", async () => {
        assert.deepEqual(await problemsWith({ gzip: true, addons: false }), []);
    });
});
