import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { it } from "node:test";
import { SafetyCopy } from "../../operations/state/safety-copy";
import { contentsOf, scratchFolder } from "../support/folders";

it("puts the last sound checkpoint back when the engine cut off both it and its backup", () => {
    const dir = scratchFolder();
    const checkpoint = (stack) => JSON.stringify({ version: 3, checkpoint: { stack } });
    const engineWrites = (file, text) => {
        fs.writeFileSync(path.join(dir, "temporary"), text);
        fs.utimesSync(path.join(dir, "temporary"), new Date(), new Date(Date.now() + 1000));
        fs.renameSync(path.join(dir, "temporary"), path.join(dir, file));
    };
    engineWrites("s.json", checkpoint("before"));
    const copy = new SafetyCopy(path.join(dir, "s.json"), scratchFolder());
    engineWrites("s.json", checkpoint("with new keys"));
    copy.refresh();
    for (const file of ["s.json", "s.json.bak"]) engineWrites(file, checkpoint("later").slice(0, 20));
    copy.refresh();
    copy.mend([]);
    assert.deepEqual(contentsOf(dir), { "s.json": checkpoint("with new keys") });
});
