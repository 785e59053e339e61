// How a release travels: in user data, compressed, and through bash's here-documents. No step of a node runs here.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { describe, it } from "node:test";
import { parse } from "yaml";
import { bootFileRenderer } from "../../../core/boot";
import { packer } from "../../../core/boot/pack";
import { script } from "../../../core/boot/script";
import { selfUnpacking } from "../../../core/boot/self-unpacking";
import { privateFile } from "../../../core/node/files";
import { parseScript } from "../../../operations/status/folder";
import { cilium, everything, settingsOf } from "../../support/clusters";
import { releaseIn, scriptIn } from "../../support/rendered";
import { cluster, releaseAt, runInRelease, runProgram, unpackRelease } from "./support";

const gunzip = (input) => execFileSync("bash", ["-o", "pipefail", "-c", "base64 -d | gzip -d"], { input }).toString();

/** What a packed install.sh would run, by its own commands. It comes on standard input, as over SSH. */
function unpackedByItself(installScript) {
    const input = installScript.replace(/\neval "\$script"\n$/, '\nprintf "%s\\n" "$script"\n');
    assert.doesNotMatch(input, /\beval |\/run\b.*main/);
    return runProgram("bash", ["-s"], { input });
}

const withoutModules = (release) => Object.entries(release).filter(([name]) => !/^(agent\/|run$)/.test(name));
const made = cluster({}, everything);

describe("user data", () => {
    it("writes only the boot script and its unit", async () => {
        const { node, pool } = await made;
        const [boot, unit] = ["/var/lib/cluster-bootstrap/boot.sh", "cluster-bootstrap.service"];
        for (const { cloudInit, ignition } of [node("cp-1"), node("worker-1"), pool("general")]) {
            const { write_files: written, ...rest } = parse(cloudInit);
            assert.deepEqual(
                written.map(({ path, permissions }) => [path, permissions]),
                [
                    [`/etc/systemd/system/${unit}`, undefined],
                    [boot, "0700"],
                ],
            );
            assert.deepEqual(rest, { runcmd: ["systemctl daemon-reload", `systemctl enable --now ${unit}`] });
            const { storage, systemd } = JSON.parse(ignition);
            assert.deepEqual(Object.keys(storage), ["files"]);
            assert.deepEqual(
                storage.files.map(({ path, mode }) => [path, mode]),
                [[boot, 0o700]],
            );
            assert.deepEqual(systemd.units, [{ name: unit, enabled: true, contents: written[0].content }]);
            assert.match(written[0].content, /^ConditionPathExists=!\/var\/lib\/cluster-bootstrap\/record$/m);
        }
    });

    it("holds nothing that changes, restores or resets a node, and otherwise the script's files", async () => {
        const { node } = await made;
        const later =
            /^units\/|-defrag\.|\/etcd-restore\.yaml$|^agent\/(main|guard|transaction|reset|restore|rotation|turn|quorum|drain|images|workloads|kubelet-ca|[\w-]+-changes?)\.sh$/;
        for (const { installScript, cloudInit } of [node("cp-1"), node("worker-1")]) {
            const [whole, first] = [installScript, cloudInit].map(releaseIn);
            const forChanges = /^(IMAGES|PULL_POLICY|CONTROLLERS|FORMAT_1_MARKS)=('[^']*'|.*)\n/gm;
            whole["release.env"].content = whole["release.env"].content.replace(forChanges, "");
            assert.ok("agent/transaction.sh" in whole);
            assert.deepEqual(
                Object.keys(first).filter((name) => later.test(name)),
                [],
            );
            assert.deepEqual(
                withoutModules(first),
                withoutModules(whole).filter(([name]) => !later.test(name)),
            );
            assert.match(scriptIn(cloudInit), /\/run" first_boot\nexit\n}\n$/);
        }
    });
});

describe("a packed script", () => {
    it("unpacks with the real base64 and gzip, in each format", async () => {
        const { node, pool } = await cluster({ bootFiles: { gzip: true } }, everything);
        for (const boot of [node("cp-1"), node("worker-1"), node("worker-2"), pool("general")]) {
            assert.equal(unpackedByItself(boot.installScript).output, scriptIn(boot.installScript));
            assert.equal(gunzip(parse(boot.cloudInit).write_files[1].content), scriptIn(boot.cloudInit));
            const { source } = JSON.parse(boot.ignition).storage.files[0].contents;
            assert.equal(gunzip(source.replace("data:;base64,", "")), scriptIn(boot.ignition));
        }
    });

    it("unpacks with its own decoder where base64 would be too large, and status still reads it", async () => {
        const { node, digest } = await cluster({}, cilium);
        const { installScript } = node("worker-1");
        assert.match(installScript, /^script=\$\(base91 /m);
        assert.equal(unpackedByItself(installScript).output, scriptIn(installScript));
        assert.equal(parseScript(installScript).digest, digest("worker-1"));
    });

    it("has the plain one's files, and the same functions as bash reads them", async () => {
        const { secrets, node } = await made;
        const packed = bootFileRenderer(settingsOf({ bootFiles: { gzip: true } }, everything), secrets);
        const scripts = [node("cp-1").installScript, packed.node("cp-1").installScript];
        assert.deepEqual(
            scripts.map((text) => text === scriptIn(text)),
            [true, false],
        );
        assert.deepEqual(...scripts.map((text) => withoutModules(releaseIn(text))));
        const [plain, stripped] = scripts.map((text) => runInRelease(unpackRelease(text), "declare -f").output);
        assert.match(plain, /^pull_images \(\)/m);
        assert.equal(stripped, plain);
    });

    it("stops before it runs anything if it is damaged", async () => {
        const { installScript } = (await cluster()).node("worker-1");
        const { status, stdout } = unpackedByItself(
            installScript.replace(/^[\w+/]{4000}\n/m, (line) => line.slice(0, 2000) + line.slice(2004)),
        );
        assert.deepEqual([status, stdout], [1, ""]);
    });
});

it("a script that is cut short does not parse, so none of it runs", async () => {
    const { installScript } = (await made).node("cp-1");
    const parses = (length) => runProgram("bash", ["-n"], { input: installScript.slice(0, length) }).status === 0;
    const { length } = installScript;
    assert.deepEqual([length, length - 2, length >> 1, 1000].map(parses), [true, false, false, false]);
});

it("any text reaches the node as it was written, in a file, a path and a variable", () => {
    const texts = [
        "EOF\nEOF_\nEOF__\n\tEOF\necho escaped",
        "$(echo a) `echo b` ${HOME} $'\\n' \\\\ !! ~ *",
        "a line that goes on \\\nE\\\nOF\n\\",
        "'\"\n}\n)\nexit\nput 777 other <<'EOF'",
        "  # not a comment\n\n\n\tindented \n\n",
        "carriage\r\nEOF\r\n\x01 \x1b \x7f",
        "ünï 集群 🙂 \u2028 $& $1 %s",
    ];
    const files = texts.map((text, at) => ({
        ...privateFile(`/etc/${at} a'b"c$(d)\`e\`\\f;ü`, text),
        own: at % 2 === 0,
    }));
    const variables = { DIGEST: "d", RECORD: "name=a", TEXTS: texts, NAME: texts.join("") };
    const node = { files, variables, pods: [], watchers: [], modules: ["common.sh"], changeModules: [] };
    for (const readable of [true, false]) {
        const pieces = script(node, { firstBoot: false, readable });
        const text = readable
            ? [...pieces.shared, pieces.own].join("")
            : unpackedByItself(selfUnpacking(node, packer()(pieces))).output;
        const folder = unpackRelease(text);
        assert.deepEqual(
            Object.fromEntries(withoutModules(releaseAt(folder)).filter(([name]) => name !== "release.env")),
            Object.fromEntries(files.map(({ path, content }) => [`files${path}`, { mode: 0o600, content }])),
        );
        const { output } = runInRelease(folder, `printf '%s\\0' "\${TEXTS[@]}" "$NAME"`);
        assert.deepEqual(output.split("\0"), [...texts, variables.NAME, ""]);
    }
});
