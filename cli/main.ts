#!/usr/bin/env node
import { Command, InvalidArgumentError, Option } from "commander";
import { InvalidInputError } from "../core/problems";
import { defaultAssetDir, defaultStateDir } from "../operations/defaults";
import { addExamples } from "./examples";
import { checkPaths } from "./paths";
import { reportFailure, warn } from "./terminal";

// Each action imports its module when it runs, so that a command loads only what it uses. It throws to fail with
// exit code 1, or sets `process.exitCode` itself.
/* eslint-disable @typescript-eslint/no-require-imports */

const program = new Command("cluster-bootstrap")
    .description("Turns a short description of a cluster into everything its machines need to become Kubernetes.")
    .showHelpAfterError("Add --help to see the usage.")
    // An unknown option is quoted whole, and `--backend=URL` may hold a password.
    .configureOutput({ outputError: (text, write) => write(text.replace(/:\/\/.*'/, "://…'")) })
    .hook("preAction", (_, command) => {
        const named = command.registeredArguments.map((each, index) => [each.name(), command.processedArgs[index]]);
        const { errors, warnings } = checkPaths({ ...command.opts(), ...Object.fromEntries(named) });
        warn(warnings);
        if (errors.length > 0) command.error(`error: ${new InvalidInputError(errors).message}`);
    });

/** A command that reads a cluster's description. */
function reading(name: string, description: string): Command {
    return program
        .command(name)
        .description(description)
        .argument("<input...>", "files or folders that describe the cluster; later ones win")
        .option("--site <name>", "the Airship site, where there are several");
}

const backendOption = () =>
    new Option("--backend <url>", "keep the state in this Pulumi backend (s3://, gs://, azblob://, file://, https://)");

function withFolders(command: Command): Command {
    return command
        .option("--state <dir>", "the folder of Pulumi's state, which holds the keys", defaultStateDir)
        .addOption(backendOption())
        .option("--asset-dir <dir>", `the asset folder (default: the input's assetDir, else "${defaultAssetDir}")`);
}

const collect = (value: string, earlier: string[] = []) => [...earlier, value];

function withSsh(command: Command): Command {
    return command
        .option("--ssh-arg <arg>", "one more argument for ssh; repeatable", collect)
        .option("--ssh-command <command>", "a shell command to run in place of ssh", "ssh");
}

reading("check", "validate a description, without Pulumi")
    .option("--json", "print {settings, errors, warnings}")
    .action((inputs, options) => (require("./check") as typeof import("./check")).check(inputs, options));

reading("manifests", "print the public manifests as one YAML stream, without Pulumi").action((inputs, options) =>
    (require("./manifests") as typeof import("./manifests")).manifests(inputs, options),
);

function onlyOne(name: string, earlier?: string): string {
    if (earlier !== undefined) throw new InvalidArgumentError("Name one machine at a time.");
    return name;
}

reading("files", "print one machine's files with secrets masked, without Pulumi")
    .addOption(new Option("--node <name>", "the node").argParser(onlyOne).conflicts("pool"))
    .option("--pool <name>", "or the pool", onlyOne)
    .option("--json", "print {path: content}")
    .action((inputs, options) => (require("./files") as typeof import("./files")).files(inputs, options));

reading("artifacts", "list every image and download that the machines fetch, as source and target")
    .option("--verify", "ask for each target, and exit with 1 if any is missing")
    .addOption(
        new Option("--arch <name...>", "the machines' architectures (default: both)").choices(["amd64", "arm64"]),
    )
    .option("--json", "print {images, downloads}, and with --verify also {ok, missing}")
    .action((inputs, options) => (require("./artifacts") as typeof import("./artifacts")).artifacts(inputs, options));

withFolders(reading("up", "issue keys, render the assets and write them"))
    .option("-y, --yes", "do not preview or ask")
    .action((inputs, options) => (require("./up") as typeof import("./up")).up(inputs, options));

withFolders(reading("preview", "show what up would change"))
    .option("--diff", "show Pulumi's full diff")
    .action((inputs, options) => (require("./up") as typeof import("./up")).preview(inputs, options));

const number = (text: string) => (/^\d+$/.test(text) ? Number(text) : NaN);

/** The flags that `plan` and `apply` share, so that each plan can be applied. */
function planning(command: Command): Command {
    return withSsh(withFolders(command))
        .option("--only <name...>", "only these nodes and pools, and only the first stage")
        .option("--step", "only the first stage: one minor, or one phase of a rotation")
        .option("--workers-at-once <count>", "how many workers change together (default: 1)", number)
        .option("--restart-workloads", "restart your pods where a rotation needs it")
        .option("--via <version...>", "the releases of Kubernetes or etcd to pass through, in place of ours")
        .option("--diff", "show what changes in each file, with secrets masked");
}

planning(
    program
        .command("plan")
        .description("show what apply would do to each machine; exits 0 nothing to do, 2 changes, 1 cannot be applied")
        .argument("[input...]", "files or folders that describe the cluster; without any, the asset folder's files")
        .option("--site <name>", "the Airship site, where there are several"),
)
    .option("--json", "print {stages, problems, warnings}")
    .action((inputs, options, command) =>
        (require("./apply") as typeof import("./apply")).plan(inputs, options, command),
    );

planning(reading("apply", "make the cluster what the description says, over SSH"))
    .option("-y, --yes", "do not ask")
    .option("--json", "print each event as one line of JSON")
    .action((inputs, options) => (require("./apply") as typeof import("./apply")).apply(inputs, options));

reading("convert", "print a description as a Pulumi program, a cluster.yaml or Airship documents")
    .addOption(new Option("--to <format>", "what to print").choices(["ts", "yaml", "airship"]).makeOptionMandatory())
    .action((inputs, options) => (require("./convert") as typeof import("./convert")).convert(inputs, options));

program
    .command("destroy")
    .description("delete the cluster's keys, state and assets; machines are not touched")
    .argument("[input...]", "the description, to make sure that the state is this cluster's")
    .option("--site <name>", "the Airship site, where there are several")
    .option("--state <dir>", "the folder of Pulumi's state", defaultStateDir)
    .addOption(backendOption())
    .option("--asset-dir <dir>", "the asset folder (default: every one that up wrote)")
    .option("-y, --yes", "do not ask")
    .action((inputs, options) => (require("./destroy") as typeof import("./destroy")).destroy(inputs, options));

program
    .command("status")
    .description("show certificate expiry and the cluster's health; exits 0 ok, 1 warning, 2 critical, 3 unknown")
    .argument("[dir]", "the asset folder, as with --asset-dir")
    .option("--asset-dir <dir>", "the asset folder", defaultAssetDir)
    .option("--kubeconfig <file>", "how to reach the cluster (default: the folder's auth/kubeconfig)")
    .option("--offline", "look at the certificates only")
    .option("--timeout <seconds>", "the limit for each request", "5")
    .option("--warn-days <days>", "warn of a nearer expiry (default: 30, or a third of the lifetime)")
    .option("--critical-days <days>", "a nearer expiry is critical (default: 7, or a tenth of the lifetime)")
    .option("--json", "print {status, certificates, checks}")
    // To monitoring, the usual exit code of a mistyped option would mean a warning.
    .exitOverride((error) => process.exit(error.exitCode === 0 ? 0 : 3))
    .action((dir, options) =>
        (require("./status") as typeof import("./status")).status({ ...options, assetDir: dir ?? options.assetDir }),
    );

withSsh(
    program
        .command("restore")
        .description("restore etcd from a backup on every controller, over SSH")
        .argument("<backup>", "a backup that a controller made, still encrypted")
        .requiredOption("--identity <file>", "the age identity that opens it")
        .option("--asset-dir <dir>", "the asset folder that up writes", defaultAssetDir)
        .option("--user <name>", "the user to log in as")
        .option("--host <name=address>", "reach a controller at another address; repeatable", collect),
)
    .option("--no-sudo", "do not use sudo")
    .option("-y, --yes", "do not ask")
    .action((backup, options) => (require("./restore") as typeof import("./restore")).restore(backup, options));

withSsh(
    program
        .command("recover")
        .description("rebuild etcd's lost quorum around one surviving controller, over SSH")
        .argument("[input...]", "files or folders that describe the cluster; without any, the asset folder is read")
        .requiredOption("--from <node>", "the controller that has survived", onlyOne)
        .option("--site <name>", "the Airship site, where there are several")
        .option("--asset-dir <dir>", `the asset folder (default: "${defaultAssetDir}")`),
)
    .option("-y, --yes", "do not ask")
    .action((inputs, options) => (require("./recover") as typeof import("./recover")).recover(inputs, options));

program
    .command("verify")
    .description("try the running cluster with real pods: their network, Services, DNS, logs and exec")
    .option("--asset-dir <dir>", "the asset folder", defaultAssetDir)
    .option("--kubeconfig <file>", "how to reach the cluster (default: the folder's auth/kubeconfig)")
    .option("--timeout <seconds>", "how long each check goes on trying", "60")
    .option("--json", "print {ok, checks}")
    .action((options) => (require("./verify") as typeof import("./verify")).verify(options));

program
    .command("kubeconfig")
    .description("print a kubeconfig for a person")
    .option("--user <name>", "issue a certificate for this user; it cannot be revoked")
    .option("--group <name...>", "the user's groups")
    .option("--ttl <duration>", "how long the certificate lasts (default: 720h)")
    .option("--oidc", "log in through apiServer.oidc with kubelogin, in place of a certificate")
    .option("--asset-dir <dir>", "the asset folder", defaultAssetDir)
    .option("--json", "print {kubeconfig, expires, warnings}")
    .action((options) => (require("./kubeconfig") as typeof import("./kubeconfig")).kubeconfig(options));

withSsh(
    program
        .command("reset")
        .description("take machines out of the cluster and leave no key or unit on them, over SSH")
        .argument("<node...>", "the machines; name all to end the cluster")
        .option("--asset-dir <dir>", "the asset folder", defaultAssetDir)
        .option("--allow-unreachable", "take a machine out even if it cannot be logged in to; it keeps its keys"),
)
    .option("-y, --yes", "do not ask")
    .action((nodes, options) => (require("./reset") as typeof import("./reset")).reset(nodes, options));

withSsh(
    withFolders(
        program
            .command("support")
            .description("write one archive of logs, records, the plan and etcd's health, with secrets masked")
            .argument("[input...]", "files or folders that describe the cluster; without any, the asset folder")
            .option("--site <name>", "the Airship site, where there are several"),
    ),
)
    .option("-o, --output <file>", "the archive, which must not exist (default: support-CLUSTER-TIME.tar.gz)")
    .option("--only <name...>", "visit only these nodes")
    .option("--host <name=address>", "also visit this machine, or a node at another address; repeatable", collect)
    .option("--lines <count>", "how many lines of each log (default: 2000)", number)
    .option("--timeout <seconds>", "how long one machine may take (default: 180)", number)
    .option("--no-plan", "make no plan")
    .option("--json", "print {file, files, gaps}")
    .action((inputs, options, command) =>
        (require("./support") as typeof import("./support")).support(inputs, options, command),
    );

reading("report", "picture the cluster on one HTML page, without secrets")
    .option("--asset-dir <dir>", "the folder that up wrote, for the certificates' real dates")
    .option("--plan <file>", "also show this plan, which plan --json has printed")
    .option("-o, --output <file>", "write the page here, not to standard output")
    .action((inputs, options) => (require("./report") as typeof import("./report")).report(inputs, options));

function onlyOneFile(file: string, earlier?: string): string {
    if (earlier !== undefined) throw new InvalidArgumentError("Name one file. `convert --to yaml` merges several.");
    return file;
}

program
    .command("init")
    .description("look at machines over SSH, and write a description of a cluster of them")
    .argument("<host...>", "[user@]host[:port], or an alias of your SSH configuration; controllers first")
    .option("-o, --output <file>", "the file to write, which must not exist", "cluster.yaml")
    .option("--name <name>", 'the cluster\'s name (default: that of --from, else "kubernetes")')
    .option("--from <file>", "arguments that win over the choices, and are written too", onlyOneFile)
    .option("--ssh-arg <arg>", "one more argument for ssh; repeatable", collect)
    .option("--ssh-command <command>", "a shell command to run in place of ssh")
    .option("--json", "print {file, clusterName, machines, warnings}")
    .action((hosts, options) => (require("./init") as typeof import("./init")).init(hosts, options));

addExamples(program);
program.parseAsync().catch(reportFailure);
