import assert from "node:assert/strict";
import { test } from "node:test";
import { checkArguments } from "../../core/validate";
import { minimal } from "../support/clusters";

const errorsFor = (assetDir) => checkArguments({ ...minimal, assetDir }).errors;

test("assetDir refuses what only looks like another place, and names the cause", () => {
    for (const [cause, ...folders] of [
        [/empty/, "", "  "],
        [/only a shell expands/, "~", "~/assets", "~ops/assets"],
        [/variable/, "$HOME/assets", "${HOME}/assets", "$(pwd)/assets", "%USERPROFILE%\\assets"],
        [/URL/, "s3://bucket/x", "s3:/bucket/x", "file:///srv/assets", "HTTPS://a.example/x", "ops@host:assets"],
        [/space/, " assets"],
    ]) {
        for (const folder of folders) {
            const [error, ...others] = errorsFor(folder);
            assert.deepEqual([error?.path, others], ["assetDir", []], folder);
            assert.match(error.message, cause);
        }
    }
});

test("assetDir takes every real path", () => {
    for (const folder of [".", "../a b", "/srv/~a", "./~/assets", "./s3:/x", "C:\\assets", "C:/assets", "a:b", "a$b"]) {
        assert.deepEqual(errorsFor(folder), [], folder);
    }
});
