import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { parseAllDocuments } from "yaml";
import { nodeDescriber } from "../../core/node/describe";
import { issueSecrets } from "../../core/pki/issue";
import { machineFiles } from "../../core/report/machine-files";
import { machinesOf } from "../../core/settings/machine";
import { resolveSettings } from "../../core/validate";
import { everything, sampleSecrets, standard } from "../support/clusters";

const rotation = Object.fromEntries(
    ["clusterCa", "serviceAccountKey", "encryptionKey"].map((root) => [root, { generation: 2, phase: "trust" }]),
);
const descriptions = {
    everything,
    "a rotation without TLS bootstrap": { ...standard, enableTlsBootstrap: false, pools: {}, pki: { rotation } },
};

describe("a machine's masked files", () => {
    for (const [title, description] of Object.entries(descriptions)) {
        it(`are the real ones but for what is secret, with ${title}`, async () => {
            const settings = resolveSettings(description);
            const secrets = await issueSecrets(settings, new Date());
            for (const machine of machinesOf(settings).filter(({ name }) => /^(cp-1|worker-1|general)$/.test(name))) {
                const { files, pods } = nodeDescriber(settings, secrets)(machine);
                const shown = machineFiles(description, { [machine.kind]: machine.name });
                assert.deepEqual(Object.keys(shown), [...files, ...pods].map(({ path }) => path).sort());
                for (const { path, content } of [...files, ...pods]) {
                    const realLines = new Set(content.split("\n"));
                    const invented = shown[path].split("\n").filter((it) => !it.includes("***") && !realLines.has(it));
                    assert.deepEqual(invented, [], path);
                    if (/\.(crt|key|pub)$/.test(path)) assert.match(shown[path], /^(\*\*\*\n)+$/, path);
                    if (path.endsWith(".yaml")) {
                        assert.deepEqual(
                            parseAllDocuments(shown[path]).flatMap((document) => document.toJS() && document.errors),
                            [],
                            path,
                        );
                    }
                }
                const text = Object.values(shown).join("");
                assert.doesNotMatch(text, /-----BEGIN|token: \w{6}\.\w{16}|token-secret: "?\w/);
                for (const secret of Object.values(sampleSecrets)) assert.ok(!text.includes(secret));
                assert.match(text, /clusterDomain: /);
            }
        });
    }

    it("suggest the name that was meant", () => {
        for (const [machine, message] of [
            [{ node: "wroker-1" }, /no node named wroker-1\. Did you mean worker-1\?/],
            [{ node: "general" }, /It is a pool/],
            [{ pool: "constructor" }, /Choose one of general/],
            [{ node: "cp-1", pool: "general" }, /either a node or a pool/],
            [undefined, /either a node or a pool/],
        ]) {
            assert.throws(() => machineFiles(standard, machine), { name: "InvalidInputError", message });
        }
    });
});
