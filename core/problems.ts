/** Something wrong, or worth a warning. The message gives the cause and the remedy, and never a secret. */
export interface Problem {
    /** An argument, such as `nodes.cp-1.address` or `apiServers[0]`, or a place in a file. */
    path: string;
    message: string;
}

export function formatProblem({ path, message }: Problem): string {
    return path === "" ? message : `${path}: ${message}`;
}

/** More problems than this bury the few causes that they have. */
const mostShown = 100;

/** The problems to show. Of very many, those that are unlike the others are kept first, and a last one counts the rest. */
export function abridged(problems: Problem[]): Problem[] {
    if (problems.length <= mostShown + 1) return problems;
    const firstOfKind = new Map<string, Problem>();
    for (const problem of problems) {
        const kind = problem.message.replace(/\S*\d\S*/g, "");
        if (!firstOfKind.has(kind)) firstOfKind.set(kind, problem);
        if (firstOfKind.size === mostShown) break;
    }
    const kept = new Set([...new Set([...firstOfKind.values(), ...problems.slice(0, mostShown)])].slice(0, mostShown));
    const rest = { path: "", message: `${problems.length - kept.size} more are not shown. Mend these first.` };
    return [...problems.filter((problem) => kept.delete(problem)), rest];
}

function headingFor({ length }: Problem[]): string {
    if (length > mostShown) return `More than ${mostShown} problems`;
    return length === 1 ? "1 problem" : `${length} problems`;
}

/** The one error for bad input. `problems` has every problem, and the message up to a hundred. */
export class InvalidInputError extends Error {
    constructor(readonly problems: Problem[]) {
        const lines = abridged(problems).map((problem) => `  - ${formatProblem(problem)}`);
        super([`${headingFor(problems)} in the input:`, ...lines].join("\n"));
        this.name = "InvalidInputError";
    }
}

export interface Findings {
    errors: Problem[];
    warnings: Problem[];
}

/**
 * The error for bad input, in a form that Pulumi prints as it is: a `RunError` has no stack to bury the problems, and a
 * fixed message gains no prefix from each of the resources that were waiting for it.
 */
export function refusal(problems: Problem[]): InvalidInputError {
    const error = new InvalidInputError(problems);
    const { message } = error;
    return Object.defineProperties(error, {
        __pulumiRunError: { value: true },
        message: { get: () => message, set: () => undefined },
    });
}
