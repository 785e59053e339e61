import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";

const root = resolve(__dirname, "../..");
let recorded = 0;

/**
 * Compares text with a stored file, whose path is absolute or relative to the repository's root.
 * `UPDATE_GOLDEN=1` records the files again, and then fails the run so that it cannot be left on.
 */
export function assertGolden(file: string, text: string): void {
    const path = resolve(root, file);
    if (process.env.UPDATE_GOLDEN) {
        mkdirSync(dirname(path), { recursive: true });
        writeFileSync(path, text);
        if (recorded++ > 0) return;
        process.on("exit", () => {
            console.error(`Recorded ${recorded} golden files. Review them, then run again without UPDATE_GOLDEN.`);
            process.exitCode = 1;
        });
        return;
    }
    assert.ok(existsSync(path), `${path} is missing: record it with UPDATE_GOLDEN=1`);
    assert.equal(text, readFileSync(path, "utf8"));
}
