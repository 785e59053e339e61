import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { renew, rotateAuthorities } from "./day-two/operations";
import { misses, tableRow } from "./day-two/results";
import { Site } from "./day-two/site";
import { Lab, skipWithoutLab } from "./harness";

describe("day two on three controllers", { skip: skipWithoutLab("ssh", "age") }, () => {
    let site;
    before(async () => {
        site = new Site(await Lab.create());
        await site.lab.logging(() => site.boot(["cp-1", "cp-2", "cp-3"], ["worker-1"]));
    });
    after(() => site?.lab.destroy());

    const withoutOutage = (operation) => (test) =>
        site.lab.logging(async () => {
            const known = site.results.length;
            await operation(site);
            const results = site.results.slice(known);
            for (const result of results) test.diagnostic(tableRow(result));
            assert.ok(results.every(({ written }) => written.length > 0));
            assert.deepEqual(results.flatMap(misses), []);
        });

    it("renews every leaf, though a script is killed three times", withoutOutage(renew));
    it("rotates the three CAs, and refuses a skipped phase", withoutOutage(rotateAuthorities));
});
