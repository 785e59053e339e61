import type { Review } from "../review";
import type { ClusterDescription, Settings } from "../../settings/types";

/** Looks at several arguments together. `given` has no defaults, so it tells what the user set. */
export type Rule = (settings: Settings, review: Review, given: ClusterDescription) => void;

/** Refuses each item whose value an earlier one has. An item is its path and its value. */
export function refuseRepeats(review: Review, items: [path: string, value: string][], remedy: string): void {
    const first = new Map<string, string>();
    for (const [path, value] of items) {
        if (!review.knows(path)) continue;
        const earlier = first.get(value);
        if (earlier === undefined) first.set(value, path);
        else review.error(path, `repeats ${earlier}: ${remedy}`);
    }
}

export function indexed<T>(path: string, items: T[]): [path: string, value: T][] {
    return items.map((item, index) => [`${path}[${index}]`, item]);
}
