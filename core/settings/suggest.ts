/** Edits between two words. Swapping two neighbours counts as one. */
function distance(a: string, b: string): number {
    let older: number[] = [];
    let above = Array.from({ length: b.length + 1 }, (_, index) => index);
    for (let i = 1; i <= a.length; i++) {
        const row = [i];
        for (let j = 1; j <= b.length; j++) {
            const swapped = a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
            row[j] = Math.min(
                (above[j] ?? Infinity) + 1,
                (row[j - 1] ?? Infinity) + 1,
                (above[j - 1] ?? Infinity) + (a[i - 1] === b[j - 1] ? 0 : 1),
                swapped ? (older[j - 2] ?? Infinity) + 1 : Infinity,
            );
        }
        [older, above] = [above, row];
    }
    return above[b.length] ?? Infinity;
}

const bare = (word: string) => word.toLowerCase().replace(/[_.\s-]/g, "");

/** The candidate that was probably meant. Case and separators count for nothing, so `pod_cidr` finds `podCidr`. */
export function nearest(word: string, candidates: readonly string[]): string | undefined {
    const wanted = bare(word);
    if (wanted.length > 64) return undefined;
    let best: string | undefined;
    let limit = Math.max(1, Math.floor(wanted.length / 3)) + 1;
    for (const candidate of candidates) {
        if (Math.abs(wanted.length - bare(candidate).length) >= limit) continue;
        const edits = distance(wanted, bare(candidate));
        if (edits < limit) [best, limit] = [candidate, edits];
    }
    return best;
}
