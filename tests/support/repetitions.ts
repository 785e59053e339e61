// A test that is repeated for many cases runs a few in `npm test`. A file under slow/ imports it, and gets the rest.
import path from "node:path";

export const isSlowRun = path.basename(path.dirname(process.argv[1] ?? "")) === "slow";

/** This run's share of the cases. `isQuick` picks those of `npm test`. */
export function share<T>(cases: readonly T[], isQuick: (item: T, index: number) => boolean): T[] {
    const own = cases.filter((item, index) => isQuick(item, index) !== isSlowRun);
    if (own.length === 0) throw new Error("Both `npm test` and `npm run test:slow` must get some of the cases.");
    return own;
}
