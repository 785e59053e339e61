import { distance } from "fastest-levenshtein";

const bare = (word: string) => word.toLowerCase().replace(/[_.\s-]/g, "");
const letters = (word: string) => [...word].sort().join("");

/** Two letters that swapped places are one slip, though two edits. */
function slipsBetween(a: string, b: string): number {
    const edits = distance(a, b);
    return edits === 2 && letters(a) === letters(b) ? 1 : edits;
}

/** The candidate that was probably meant. Case and separators count for nothing, so `pod_cidr` finds `podCidr`. */
export function nearest(word: string, candidates: readonly string[]): string | undefined {
    const wanted = bare(word);
    if (wanted.length > 64) return undefined;
    let best: string | undefined;
    let limit = Math.max(1, Math.floor(wanted.length / 3)) + 1;
    for (const candidate of candidates) {
        // Even one with a separator after each letter would be too long.
        if (candidate.length > 2 * (wanted.length + limit)) continue;
        const slips = slipsBetween(wanted, bare(candidate));
        if (slips < limit) [best, limit] = [candidate, slips];
    }
    return best;
}
