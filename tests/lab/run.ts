// `npm run lab`: boots a cluster, uses it and removes it. With `--keep` it stays up until interrupted.
import { parseArgs } from "node:util";
import { checkWorkload, skipWithoutLab, withLab } from "./harness";
import { bootStandardCluster, standardCluster } from "./standard";

const report = (done: string) => console.log(`${process.uptime().toFixed(0).padStart(4)} s  ${done}`);

async function main(): Promise<void> {
    const { keep } = parseArgs({ options: { keep: { type: "boolean" } } }).values;
    if (keep) process.env.LAB_KEEP = "1";
    const obstacle = skipWithoutLab();
    if (obstacle) throw new Error(`The lab cannot run: ${obstacle}.`);
    await withLab(async (lab) => {
        await bootStandardCluster(lab, standardCluster(lab), report);
        await checkWorkload(lab, "w1", "spot-a");
        report("a pod used DNS, a Service and a pod on another node, and served logs and exec");
        console.log(await lab.kubectl(["get", "nodes"]));
        if (keep) await lab.hold();
    });
    report("removed");
}

main().catch((error: Error) => {
    console.error(error.message);
    process.exitCode = 1;
});
