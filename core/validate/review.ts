import type { Findings, Problem } from "../problems";
import { ownerOf } from "../settings/schema/overrides";

/** `a.b[0]`, `a.b`, `a` and the root. */
function lineage(path: string): string[] {
    return [path, ...Array.from(path.matchAll(/[.[]/g), ({ index }) => path.slice(0, index)), ""];
}

/**
 * Gathers problems, and keeps track of the values that are wrong or not yet known. Those were replaced by stand-ins,
 * so anything said about them would be a second report of one mistake, or false.
 */
export class Review implements Findings {
    readonly errors: Problem[] = [];
    readonly warnings: Problem[] = [];
    private readonly doubtful = new Set<string>();
    private readonly aboveDoubtful = new Set<string>();

    /** Whether it is known which nodes and pools there are, and which nodes are controllers. */
    knowsNodeRoles = true;

    doubt(path: string): void {
        if (
            /^$|^(nodes|pools)($|\.)/.test(path) &&
            !/\.(address|labels|roles|taints|tokenGeneration)\b/.test(path) &&
            !ownerOf(path)
        ) {
            this.knowsNodeRoles = false;
        }
        this.doubtful.add(path);
        for (const ancestor of lineage(path)) this.aboveDoubtful.add(ancestor);
    }

    doubts(): string[] {
        return [...this.doubtful];
    }

    /** An empty review for one machine's settings. It has the cluster's doubts, and these. */
    within(doubts: string[]): Review {
        const part = new Review();
        for (const path of [...this.doubtful].filter((it) => !ownerOf(it)).concat(doubts)) part.doubt(path);
        return part;
    }

    /** Whether these values are the user's own, with everything inside them. */
    knows(...paths: string[]): boolean {
        return paths.every((path) => !this.aboveDoubtful.has(path) && !this.isReplaced(path));
    }

    /** Whether this very value, or one around it, is a stand-in. */
    isReplaced(path: string): boolean {
        return this.doubtful.size > 0 && lineage(path).some((ancestor) => this.doubtful.has(ancestor));
    }

    error(path: string, message: string): void {
        if (!this.isReplaced(path)) this.errors.push({ path, message });
    }

    warn(path: string, message: string): void {
        if (!this.isReplaced(path)) this.warnings.push({ path, message });
    }

    add({ errors, warnings }: Findings): void {
        for (const { path, message } of errors) this.error(path, message);
        for (const { path, message } of warnings) this.warn(path, message);
    }
}
