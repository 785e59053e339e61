/** Something wrong, or worth a warning. The message gives the cause and the remedy, and never a secret. */
export interface Problem {
    /** An argument, such as `nodes.cp-1.address` or `apiServers[0]`, or a place in a file. */
    path: string;
    message: string;
}

export function formatProblem({ path, message }: Problem): string {
    return path === "" ? message : `${path}: ${message}`;
}

/** The one error for bad input. It lists every problem. */
export class InvalidInputError extends Error {
    constructor(readonly problems: Problem[]) {
        const heading = problems.length === 1 ? "1 problem" : `${problems.length} problems`;
        super([`${heading} in the input:`, ...problems.map((problem) => `  - ${formatProblem(problem)}`)].join("\n"));
        this.name = "InvalidInputError";
    }
}

export interface Findings {
    errors: Problem[];
    warnings: Problem[];
}
