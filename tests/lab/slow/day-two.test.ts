import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { rotateByHand } from "../day-two/operations";
import { misses, tableRow } from "../day-two/results";
import { Site } from "../day-two/site";
import { Lab, skipWithoutLab } from "../harness";

describe("day two by hand, on three controllers", { skip: skipWithoutLab("ssh", "age") }, () => {
    let site;
    before(async () => {
        site = new Site(await Lab.create());
        await site.lab.logging(() => site.boot(["cp-1", "cp-2", "cp-3"], ["worker-1"]));
    });
    after(() => site?.lab.destroy());

    it("renews every leaf and rotates the three CAs, though scripts are killed, and refuses a skipped phase", (test) =>
        site.lab.logging(async () => {
            await rotateByHand(site);
            for (const result of site.results) test.diagnostic(tableRow(result));
            assert.ok(site.results.every(({ written }) => written.length > 0));
            assert.deepEqual(site.results.flatMap(misses), []);
        }));
});
