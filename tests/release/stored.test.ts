// What the release stored opens whole. A failure here means that users would lose their keys: see README.md.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { describe, test } from "node:test";
import { digestOf } from "../../core/pki/existing";
import { verifyLeaves } from "../support/certificates";
import { Project, succeeded } from "../support/command";
import { repository, TestStack, tlsIssuerTools } from "../support/engine";
import { contentsOf } from "../support/folders";
import { scriptIn } from "../support/rendered";
import { skipWithout } from "../support/tools";
import { storedProgram, unpack } from "./stored";

const tokensIn = (files) => new Set(Object.values(files).flatMap((text) => text.match(/token-secret: \S+/g) ?? []));
const keysIn = (files) =>
    Object.fromEntries(
        Object.entries(files).flatMap(([file, text]) => (/^tls\//.test(file) ? [[file.slice(4), text]] : [])),
    );

/** Manifests and boot files may improve. Credentials stay as they are, and no file goes or is taken for the user's. */
function assertSameCredentials(before, after) {
    const credentials = Object.keys(before).filter((file) => /^(tls|auth)\//.test(file));
    assert.ok(credentials.length > 20);
    const changed = credentials.filter((file) => after[file] !== before[file]);
    const gone = Object.keys(before).filter((file) => !(file in after));
    const setAside = Object.keys(after).filter((file) => file.includes(".edited-"));
    assert.deepEqual({ changed, gone, setAside }, { changed: [], gone: [], setAside: [] });
    assert.deepEqual(tokensIn(after), tokensIn(before));
}

/** The stored rotations have the cluster's CA and the encryption key in `sign`, and two more roots in `trust`. */
function nextPhase(input) {
    const next = { trust: "sign", sign: "drop" };
    const steps = Object.entries(input.pki.rotation).map(([root, step]) => [
        root,
        { ...step, phase: next[step.phase] },
    ]);
    return { ...input, pki: { ...input.pki, rotation: Object.fromEntries(steps) } };
}

/** The next phase takes up the keys that the release made for it. */
function assertRotatedOn(before, after) {
    const [old, now] = [keysIn(before), keysIn(after)];
    assert.equal(now["ca-bundle.crt"], old["ca.crt"]);
    assert.ok(now["ca.key"] === old["ca.key"]);
    assert.equal(old["etcd-ca.crt"] + now["etcd-ca.crt"], old["etcd-ca-bundle.crt"]);
    const publicKeys = (files) => files["service-account.pub"].match(/-----BEGIN[^]+?END.*/g);
    assert.deepEqual(publicKeys(now), publicKeys(old).reverse());
    const encryptionKeys = (files) => files["encryption-config.yaml"].match(/secret: \S+/g);
    assert.deepEqual(encryptionKeys(now), encryptionKeys(old).slice(0, 1));
    verifyLeaves(now);
}

describe("the command's folders of the release", { concurrency: 2, skip: skipWithout("pulumi") }, () => {
    async function updated(name) {
        const project = new Project();
        unpack(name, project.dir);
        const before = project.assets();
        assert.ok(tokensIn(before).size > 0);
        succeeded(await project.run(["status", "--offline"]));
        succeeded(await project.up());
        assertSameCredentials(before, project.assets());
        return { project, before };
    }

    test("keep every key through an update, and the new scripts know the pods that run", async () => {
        const { project, before } = await updated("command");
        const [old, now] = [before, project.assets()].map((files) => scriptIn(files["nodes/cp-1/install.sh"]));
        const running = [...old.matchAll(/name: CLUSTER_BOOTSTRAP_POD\n *value: (\S+)/g)].map(([, mark]) => mark);
        const known = /^FORMAT_1_MARKS='([^']*)'/m.exec(now)[1].match(/\S+$/gm);
        assert.deepEqual(known.sort(), running.filter((mark) => !mark.startsWith("etcd-restore")).sort());
    });

    test("go on with a rotation", async () => {
        const { project, before } = await updated("command-rotating");
        fs.writeFileSync(
            project.at("cluster.yaml"),
            JSON.stringify(nextPhase(JSON.parse(project.read("cluster.yaml")))),
        );
        succeeded(await project.up());
        assertRotatedOn(before, project.assets());
    });

    test("give the same keys again when the assets are gone", async () => {
        const project = new Project();
        unpack("command", project.dir);
        const before = project.assets();
        fs.rmSync(project.at("assets"), { recursive: true });
        succeeded(await project.up());
        assertSameCredentials(before, project.assets());
    });

    test("are destroyed with no update first, and leave no key", async () => {
        const project = new Project();
        unpack("command", project.dir);
        succeeded(await project.run(["destroy", "--yes"]));
        const left = Object.keys(contentsOf(project.dir));
        assert.deepEqual(
            left.filter((file) => /^assets\/|\.pulumi\//.test(file)),
            [],
        );
    });
});

describe("a program's stack of the release", { concurrency: 2, skip: skipWithout(...tlsIssuerTools) }, () => {
    // The stand-ins wrote the state, so they read it, even where the official plugins are installed.
    const providers = Object.fromEntries(
        ["tls", "random"].map((name) => [name, `${repository}/tests/stand-ins/${name}`]),
    );
    // The guards' random numbers are no keys.
    const losses = ({ changes }) =>
        changes.filter(({ op, type }) => /delete|replace/.test(op) && !/RandomId$/.test(type));

    async function opened(t, name, options = {}) {
        const stack = await TestStack.create({ program: storedProgram, tls: true, ...options });
        t.after(() => stack.remove());
        unpack(name, stack.folder);
        const stored = (file) => JSON.parse(fs.readFileSync(path.join(stack.folder, file), "utf8"));
        const assets = () => contentsOf(path.join(stack.folder, "assets"));
        return { stack, stored, assets, input: stored("input.json"), before: assets() };
    }

    for (const issuer of ["builtin", "tls"]) {
        test(`with the ${issuer} issuer keeps every resource and output, and goes on with its rotation`, async (t) => {
            const { stack, stored, assets, input, before } = await opened(t, `program-${issuer}`, { providers });

            const preview = await stack.preview(input);
            assert.ok(preview.ok, preview.text);
            assert.deepEqual([...losses(preview), ...losses(await stack.up(input))], []);
            assertSameCredentials(before, assets());
            assert.deepEqual(await stack.outputs(), stored("outputs.json"));

            await stack.up(nextPhase(input));
            assertRotatedOn(before, assets());
        });
    }

    test("from the official plugins keeps every key, is told of the secrets in its ids, and can replace the seed", async (t) => {
        const { stack, stored, assets, input, before } = await opened(t, "program-tls-official");
        const update = await stack.up(input);
        assert.deepEqual(losses(update), []);
        assertSameCredentials(before, assets());
        assert.deepEqual(await stack.outputs(), stored("outputs.json"));
        assert.match(update.text, /warning: pki\.issuer: .* the seed of the join tokens in the clear/);
        assert.match(update.text, /warning: pki\.rotation\.encryptionKey: .* in the clear/);

        const seed = () => stack.resources().find(({ urn }) => urn.endsWith("-token-seed"));
        // The seed shows in no file, but the folder's record has its digest.
        const idIsTheSeed = () =>
            JSON.stringify(stored("assets/.assets.json")).includes(
                digestOf(["stack", Buffer.from(seed().id, "base64").toString("hex")]),
            );
        assert.ok(idIsTheSeed());
        const { urn } = seed();
        await stack.succeed(["state", "unprotect", "--yes", urn]);
        const { text } = await stack.succeed(["up", "--yes", "--skip-preview", "--replace", urn]);
        assert.doesNotMatch(text, /the seed of the join tokens/);
        assert.ok(!idIsTheSeed());
        assert.deepEqual(keysIn(assets()), keysIn(before));
        const [old, now] = [tokensIn(before), [...tokensIn(assets())]];
        assert.deepEqual([now.length, now.filter((token) => old.has(token))], [old.size, []]);
    });
});
