import assert from "node:assert/strict";
import { it } from "node:test";
import { agentFiles } from "../../../core/node/agent.generated";
import { checkArguments } from "../../../core/validate";
import { standard } from "../../support/clusters";

function findings(name) {
    const paths = { work: "/var/lib/work", binaries: `/var/lib/work/${name}/bin` };
    const { errors, warnings } = checkArguments({ ...standard, paths });
    const concerns = ({ path }) => path === "paths.binaries";
    return errors.some(concerns) ? "refused" : warnings.some(concerns) ? "flagged" : "accepted";
}

it("no name that the agent uses in paths.work is given to something else unnoticed", () => {
    const used = Object.values(agentFiles).flatMap((text) =>
        [...text.matchAll(/\$WORK"?\/([\w.-]*)(?:\{([\w.,-]+)\})?/g)].flatMap(([, start, ends = ""]) =>
            ends.split(",").map((end) => (start + end).replace(/\.$/, "")),
        ),
    );
    const names = [...new Set(used)].filter(Boolean);
    assert.ok(names.includes("fallback") && names.includes("boot.env"));
    assert.deepEqual(
        names.filter((name) => findings(name) === "accepted"),
        [],
    );
    for (const name of ["releases", "current", "latest", "pending", "before-upgrade.tar"])
        assert.equal(findings(name), "refused", name);
    assert.equal(findings("mine"), "accepted");
});
