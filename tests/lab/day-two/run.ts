// Takes one cluster through every day-two operation, and prints what its client saw.
import { withLab } from "../harness";
import * as operations from "./operations";
import { misses, tableHead, tableRow } from "./results";
import { Site } from "./site";

async function main(lab) {
    const site = new Site(lab);
    let [printed, backedUp] = [0, []];
    await site.boot(["cp-1"], ["worker-1"], ["1.33.4", "1.34.3"]);
    console.log(tableHead);
    for (const operation of [
        operations.grow,
        operations.renew,
        operations.rotateAuthorities,
        operations.rotateTokens,
        operations.upgrade,
        // The backup is from before the keys rotate, so the restore has to read Secrets under a dropped key.
        async () => (backedUp = await operations.backUp(site)),
        operations.rotateKeys,
        operations.replaceMember,
        operations.rebuildFounder,
        operations.addAndRemoveWorker,
        () => operations.restore(site, backedUp),
    ]) {
        try {
            await operation(site);
        } finally {
            for (; printed < site.results.length; printed++) console.log(tableRow(site.results[printed]));
        }
    }
    const missed = site.results.flatMap(misses);
    if (missed.length > 0) throw new Error(`Targets were missed:\n${missed.join("\n")}`);
}

withLab(main, { kubernetes: "1.33.4" }).catch((error) => {
    console.error(error);
    process.exit(1);
});
