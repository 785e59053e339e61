// A program written against the release keeps working: all that it offered is still offered. See README.md.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { describe, it } from "node:test";
import { repository } from "../support/engine";
import { skipWithout } from "../support/tools";
import { fixture } from "./stored";
import { surfaces } from "./surface";

const linesOf = (file: string) => fs.readFileSync(file, "utf8").trimEnd().split("\n");

function assertKept(name: string, today: string[]) {
    const offered = new Set(today);
    const lost = linesOf(fixture(`${name}.txt`)).filter((fact) => !offered.has(fact));
    assert.deepEqual(lost, []);
}

/** The fields of arguments that cannot be left out, as `SshArgs.user`. */
function requiredArguments(facts: string[]): string[] {
    const fields = new Set(facts.flatMap((fact) => /^\w+(?:Args|Options)\.\w+/.exec(fact) ?? []));
    return [...fields].filter((field) => !facts.includes(`${field}: undefined`));
}

describe("today's package has the release's", () => {
    for (const name of ["exports", "commands", "defaults"]) {
        it(name, () => assertKept(name, surfaces[name](repository)));
    }

    it("types, and requires no further argument", () => {
        const [released, today] = [linesOf(fixture("types.txt")), surfaces.types(repository)];
        assertKept("types", today);
        const inReleasedType = (field) => released.includes(`type ${field.split(".")[0]}`);
        const allowed = requiredArguments(released);
        assert.deepEqual(
            requiredArguments(today).filter((field) => inReleasedType(field) && !allowed.includes(field)),
            [],
        );
    });

    it("asset paths and downloads", { skip: skipWithout("pulumi") }, () =>
        assertKept("assets", surfaces.assets(repository)),
    );

    // tests/components/day-two.test.ts holds the golden file to what the components create.
    it("children of ClusterAddons and ClusterRollout", () =>
        assertKept("children", linesOf(path.join(repository, "tests/components/golden/day-two-children.txt"))));
});
