import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { it } from "node:test";
import { withSurroundings } from "../../operations/engine/surroundings";
import { Fleet } from "../../operations/ssh/fleet";
import { scratchFolder } from "../support/folders";

it("runs the user's ssh while the engine's folder is first on PATH", async (test) => {
    const [own, engine] = ["own", "engine"].map((name) => {
        const folder = scratchFolder();
        fs.writeFileSync(path.join(folder, "ssh"), `#!/bin/sh\necho "the ${name} ssh" >&2\n`, { mode: 0o755 });
        return folder;
    });
    const { PATH } = process.env;
    test.after(() => void (process.env.PATH = PATH));
    process.env.PATH = `${own}${path.delimiter}${PATH}`;
    await Fleet.use({}, (fleet) =>
        withSurroundings(path.join(engine, "pulumi"), scratchFolder(), () =>
            assert.rejects(fleet.connect({ host: "127.0.0.1" }), /the own ssh/),
        ),
    );
});
