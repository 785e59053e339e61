// `npm run lab`: boots a cluster, uses it and removes it. With `--keep` it stays up until interrupted.
// With `--bare` its machines have only SSH, and making the cluster is up to you. `--tutorial` keeps two such for docs/tutorial.md.
// `--kubernetes`, `--etcd`, `--containerd` and `--debian` each take a release.
import path from "node:path";
import { parseArgs } from "node:util";
import { shellQuote } from "../../core/shell";
import { checkWorkload, type Lab, skipWithoutLab, withLab } from "./harness";
import { Operator, skipWithoutOperator } from "./operator";
import { bootStandardCluster, controllers, standardCluster } from "./standard";
import { prepareTutorial, tutorialMachines, tutorialVersions } from "./tutorial";

const report = (done: string) => console.log(`${process.uptime().toFixed(0).padStart(4)} s  ${done}`);

async function useCluster(lab: Lab): Promise<void> {
    await bootStandardCluster(lab, standardCluster(lab), report);
    await checkWorkload(lab, "w1", "spot-a");
    report("a pod used DNS, a Service and a pod on another node, and served logs and exec");
    console.log(await lab.kubectl(["get", "nodes", "-o", "wide"]));
}

async function offerMachines(lab: Lab): Promise<void> {
    const names = [...controllers, "w1"];
    const operator = await Operator.create(lab, names);
    report(`${names.join(", ")} booted, with only SSH`);
    console.log(`
Open a shell in the lab's network, which has the command, kubectl, and an ssh that knows these machines:

    npm run lab:enter -- --lab ${path.basename(lab.folder)} hub

In it:

    cd ${shellQuote(lab.folder)}
    cluster-bootstrap ${operator.initArguments(names).join(" ")}
    cluster-bootstrap apply cluster.yaml
    cluster-bootstrap verify
`);
}

async function offerTutorial(lab: Lab): Promise<void> {
    const variables = await prepareTutorial(lab);
    report(`${tutorialMachines.join(", ")} booted, with only SSH`);
    console.log(`
In the terminal in which you follow the tutorial, run these in the clone:

    npm run lab:enter -- --lab ${path.basename(lab.folder)} hub
    source ${shellQuote(variables)}
`);
}

async function main(): Promise<void> {
    const [flag, release] = [{ type: "boolean" }, { type: "string" }] as const;
    const options = {
        keep: flag,
        bare: flag,
        tutorial: flag,
        kubernetes: release,
        etcd: release,
        containerd: release,
        debian: release,
    };
    const { tutorial, keep = tutorial, bare, ...releases } = parseArgs({ options }).values;
    if (tutorial) releases.kubernetes ??= tutorialVersions[0];
    if (bare && !keep) throw new Error("--bare needs --keep: its machines would be removed before you could use them.");
    if (keep) process.env.LAB_KEEP = "1";
    const { kubernetes: kubelet, debian: machine, ...others } = releases;
    const needs = Object.entries({ kubelet, machine, ...others }).flatMap(([name, version]) =>
        version ? [`${name}@${version}`] : [],
    );
    const obstacle = skipWithoutLab(...needs) || ((bare || tutorial) && skipWithoutOperator());
    if (obstacle) throw new Error(`The lab cannot run: ${obstacle}.`);
    await withLab(async (lab) => {
        await (tutorial ? offerTutorial : bare ? offerMachines : useCluster)(lab);
        if (keep) await lab.hold();
    }, releases);
    report("removed");
}

main().catch((error: Error) => {
    console.error(error.message);
    process.exitCode = 1;
});
