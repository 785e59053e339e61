import * as pulumi from "@pulumi/pulumi";
import { formatProblem, type Problem } from "../core/problems";

/** Arguments are checked again once their Outputs are known, so this logs each warning only the first time. */
export function warningLog(resource: pulumi.Resource): (problems?: Problem[]) => void {
    const said = new Set<string>();
    return (problems = []) => {
        for (const text of problems.map(formatProblem)) {
            if (!said.has(text)) void pulumi.log.warn(text, resource);
            said.add(text);
        }
    };
}

export function inform(resource: pulumi.Resource, notice: string | undefined): void {
    if (notice !== undefined) void pulumi.log.info(notice, resource);
}
