// Takes one cluster through every day-two operation, and prints what its client saw.
// usage: npm run lab:day-two [-- OPERATION…]
import { withLab } from "../harness";
import * as operations from "./operations";
import { misses, tableHead, tableRow } from "./results";
import { Site } from "./site";

// The backup is from before the keys rotate, so the restore has to read Secrets under a dropped key.
const order = [
    "grow",
    "renew",
    "rotateAuthorities",
    "rotateTokens",
    "upgrade",
    "backUp",
    "rotateKeys",
    "replaceMember",
    "rebuildFounder",
    "addAndRemoveWorker",
    "restore",
];

async function main(lab) {
    const chosen = process.argv.length > 2 ? process.argv.slice(2) : order;
    if (chosen.some((name) => !order.includes(name))) throw new Error(`The operations are: ${order.join(" ")}`);
    const site = new Site(lab);
    let printed = 0;
    await site.boot(chosen.includes("grow") ? ["cp-1"] : ["cp-1", "cp-2", "cp-3"], ["worker-1"], ["1.33.4", "1.34.3"]);
    console.log(tableHead);
    for (const name of chosen) {
        try {
            await operations[name](site);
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
