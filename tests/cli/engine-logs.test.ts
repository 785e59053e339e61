// Pulumi 3.249 and later log each update, keys included. For the pinned engine, a wrapper writes files of those names.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { it } from "node:test";
import { Project, succeeded } from "../support/command";
import { scratchFolder, writeFiles } from "../support/folders";
import { skipWithout, tool } from "../support/tools";

it("up leaves no log of its engine, and keeps those of other stacks", { skip: skipWithout("pulumi") }, async () => {
    const project = new Project();
    const logs = path.join(project.home, "logs");
    // Pulumi itself removes those whose name is a week old.
    const time = new Date().toISOString().replace(/[-:]|\..*/g, "");
    const others = [`acme+cluster-bootstrap+cluster-2-${time}.log`, `acme+web+cluster-${time}.log`];
    const ofKilledCommand = `acme+cluster-bootstrap+cluster-${time}-0b6f3c1e-52aa.log`;
    writeFiles(logs, Object.fromEntries([...others, ofKilledCommand].map((file) => [file, "PLOG"])));
    const pulumi = `#!/bin/sh
        [ "$1" != up ] || echo PLOG | tee "$0.logged" >"${logs}/organization+cluster-bootstrap+cluster-$(date +%Y%m%dT%H%M%S).log"
        exec "${tool("pulumi")}" "$@"`;
    const bin = writeFiles(scratchFolder(), { pulumi }, 0o755);

    succeeded(await project.up({ env: { PATH: [bin, process.env.PATH].join(path.delimiter) } }));
    assert.ok(fs.existsSync(path.join(bin, "pulumi.logged")));
    // Commands that open no secret have logs of another name.
    const left = fs.readdirSync(logs).filter((file) => !file.startsWith("pulumi-"));
    assert.deepEqual(left.sort(), others);
});
