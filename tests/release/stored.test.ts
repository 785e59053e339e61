// What the release stored opens whole. A failure here means that users would lose their keys: see README.md.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { Project, succeeded } from "../support/command";
import { skipWithout } from "../support/tools";
import { unpack } from "./stored";

const credentials = (files) => Object.entries(files).filter(([file]) => /^(tls|auth)\//.test(file));

describe("the command's folders of the release", { skip: skipWithout("pulumi") }, () => {
    for (const name of ["command", "command-rotating"]) {
        test(`${name}: an update keeps every key, certificate and path`, async () => {
            const project = new Project();
            unpack(name, project.dir);
            const before = project.assets();
            succeeded(await project.up());
            const after = project.assets();
            assert.ok(credentials(before).length > 20);
            for (const [file, content] of credentials(before)) assert.ok(after[file] === content, `${file} changed`);
            assert.deepEqual(
                Object.keys(before).filter((file) => !(file in after)),
                [],
            );
        });
    }
});
