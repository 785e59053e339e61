import type { Settings } from "../settings/types";
import { type NodeFile, privateFile, programFile } from "../node/files";
import type { NodeDescription } from "../node/part";
import { assignments, shebang, shellQuote } from "../node/program";
import { unitCommand, unitFile } from "../node/systemd";
import { firstBootScript } from "./install-script";
import { byKey, firstBootSteps, libraryOf } from "./shared";

export const bootUnit = "cluster-bootstrap.service";

export function withProgramPacked(file: NodeFile): NodeFile {
    return file.path.endsWith("/boot.sh") ? { ...file, packed: true } : file;
}

/**
 * The files of user data: the node's own, and a unit that takes the steps of a first boot. It tries again after a
 * failure or a reboot, until the node has its record.
 */
export function firstBootFiles({ paths: { work }, bootFiles }: Settings): (node: NodeDescription) => NodeFile[] {
    const unit = unitFile(bootUnit, {
        Unit: {
            Wants: "network-online.target",
            After: "network-online.target",
            ConditionPathExists: `!${work.replaceAll("%", "%%")}/record`,
        },
        Service: {
            Type: "oneshot",
            ExecStart: unitCommand("bash", `${work}/boot.sh`),
            Restart: "on-failure",
            RestartSec: 20,
        },
        Install: { WantedBy: "multi-user.target" },
    });
    const functions = (steps: string) => libraryOf(`begin run_steps ${steps}`);
    const bootProgram = byKey((steps) => {
        const variables = `# shellcheck disable=SC1090,SC1091,SC2153\n. ${shellQuote(`${work}/boot.env`)}`;
        const lines = [shebang, variables, functions(steps).text, "begin", `run_steps ${steps}`];
        return programFile(`${work}/boot.sh`, lines.join("\n"));
    });
    return (node) => {
        if (bootFiles.gzip) return [{ ...programFile(`${work}/boot.sh`, firstBootScript(node)), packed: true }, unit];
        const steps = firstBootSteps(node).join(" ");
        const variables = privateFile(`${work}/boot.env`, assignments(node.variables, functions(steps)));
        return [...node.files, ...node.pods, variables, bootProgram(steps), unit];
    };
}
