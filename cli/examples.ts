// What `--help` shows beside the flags.
import { type Command, Help } from "commander";
import { packageFile } from "./troubleshooting";

/** By command, in the order of the list of commands: a cluster's life, then trouble, then files alone. */
export const examples: Record<string, string[]> = {
    init: ["ops@192.0.2.11 ops@192.0.2.12 ops@192.0.2.13 ops@192.0.2.21", "root@192.0.2.11 --name lab -o lab.yaml"],
    plan: ["cluster.yaml", "cluster.yaml --diff --only worker-1"],
    apply: ["cluster.yaml", "cluster.yaml --yes --workers-at-once 5"],
    verify: ["", "--asset-dir prod/assets --timeout 120"],
    status: ["", "--offline --warn-days 60"],
    kubeconfig: ["--user ada --group readers --ttl 7d > ada.kubeconfig"],
    reset: ["worker-2", "worker-3 --allow-unreachable"],
    destroy: ["cluster.yaml"],
    support: ["cluster.yaml", "--only cp-1 --no-plan -o cp-1.tar.gz"],
    recover: ["--from cp-1"],
    restore: ["etcd.tar.age --identity backup.key --user ops"],
    check: ["cluster.yaml", "cluster.yaml secrets.yaml --json"],
    files: ["cluster.yaml --node cp-1", "cluster.yaml --pool general --json"],
    manifests: ["cluster.yaml > manifests.yaml"],
    artifacts: ["cluster.yaml --arch amd64", "cluster.yaml --verify"],
    report: ["cluster.yaml -o report.html", "cluster.yaml --plan plan.json -o plan.html"],
    preview: ["cluster.yaml --diff"],
    up: ["cluster.yaml", "cluster.yaml --yes --backend s3://team-state/prod"],
    convert: ["prod.tfvars --to yaml > cluster.yaml", "cluster.yaml --to ts > index.ts"],
};

const lineOf = (name: string, words = "") => `  cluster-bootstrap ${name} ${words}`.trimEnd();

export function addExamples(program: Command): void {
    for (const command of program.commands) {
        const lines = (examples[command.name()] ?? []).map((words) => lineOf(command.name(), words));
        command.addHelpText("after", ["", lines.length > 1 ? "Examples:" : "Example:", ...lines].join("\n"));
    }
    const order = [...Object.keys(examples), "help"];
    program.configureHelp({
        visibleCommands: (command) =>
            new Help().visibleCommands(command).sort((a, b) => order.indexOf(a.name()) - order.indexOf(b.name())),
    });
    const first = ["init", "apply", "verify"].map((name) => lineOf(name, examples[name]?.[0]));
    program.addHelpText("after", () =>
        ["", "From machines to a cluster:", ...first, "", `The manual starts at ${packageFile("README.md")}`].join(
            "\n",
        ),
    );
}
