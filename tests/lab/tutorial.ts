// The two machines of docs/tutorial.md, with all that its reader would get from the internet.
import { symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { shellQuote } from "../../core/shell";
import { officialPlugin, repository } from "../support/engine";
import { type Lab, serveMirror } from "./harness";
import { busyboxImage } from "./harness/images";
import { Operator } from "./operator";

export const tutorialMachines = ["cp-1", "worker-1"];
/** The lab starts on the first. */
export const tutorialVersions = ["1.33.4", "1.34.3"];

/** Boots them. Gives a file for a shell in the hub to source, which sets the page's variables. */
export async function prepareTutorial(lab: Lab): Promise<string> {
    const mirror = await serveMirror(lab, tutorialVersions);
    const changes = { install: { kubernetes: "binaries" as const, mirror: mirror.url } };
    const operator = await Operator.create(lab, tutorialMachines, changes);
    const [controller, worker] = tutorialMachines;
    await operator.supplyImages(lab.describe([controller], [worker], { kubernetesVersion: tutorialVersions[1] }));

    // Pulumi takes a plugin from PATH before it downloads one.
    const standIn = (name: string) => path.join(repository, "tests/stand-ins", name);
    for (const file of [
        path.join(standIn("language"), "pulumi-language-nodejs"),
        path.join(officialPlugin("command") ?? standIn("command"), "pulumi-resource-command"),
    ]) {
        symlinkSync(file, operator.file(`hub/bin/${path.basename(file)}`));
    }
    const variables = {
        controller: operator.login(controller),
        worker: operator.login(worker),
        key: operator.file("hub/id"),
        image: busyboxImage,
        choices: operator.fromFile,
        PULUMI_HOME: operator.file("hub/pulumi"),
        PULUMI_SKIP_UPDATE_CHECK: "true",
        PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
    };
    const lines = Object.entries(variables).map(([name, value]) => `export ${name}=${shellQuote(value)}\n`);
    const file = operator.file("tutorial.env");
    writeFileSync(file, `unset SSH_AUTH_SOCK\n${lines.join("")}`);
    return file;
}
