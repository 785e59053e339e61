import assert from "node:assert/strict";
import { it } from "node:test";
import { formatProblem } from "../../../../core/problems";
import { checkArguments } from "../../../../core/validate";
import { standard } from "../../../support/clusters";

/** What is said about the arguments in `changes`, as lines that start with `error` or `warning`. */
export function said(changes: object): string[] {
    const { errors, warnings } = checkArguments({ ...standard, ...changes });
    return [
        ...errors.map((problem) => `error ${formatProblem(problem)}`),
        ...warnings.map((problem) => `warning ${formatProblem(problem)}`),
    ];
}

/** A test for each row: exactly one thing is said and it matches, or without a pattern nothing is. */
export function verdicts<T>(describe: (given: T) => object, rows: [given: T, expected?: RegExp, beside?: object][]) {
    for (const [given, expected, beside] of rows) {
        it(`${expected ? "flags" : "accepts"} ${JSON.stringify([given, beside ?? []].flat()).slice(0, 150)}`, () => {
            const lines = said({ ...describe(given), ...beside });
            assert.equal(lines.length, expected ? 1 : 0, lines.join("\n"));
            if (expected) assert.match(lines[0]!, expected);
        });
    }
}
