import type { NodeRole } from "../arguments";

export const nodeRoles = ["controller", "worker"] as const satisfies NodeRole[];

/** In a preview, a role that is not known yet is missing. */
export type ByRole<T> = Partial<Record<NodeRole, T>>;

/** A revision, and the mark of the files that it was given to. It is public, and a stored format. */
export interface MarkedRevision {
    mark: string;
    number: number;
}

/**
 * A revision is the time of the change, in milliseconds since 1970, so that a new state or another issuer goes on above
 * the old one. It rises even where the clock is behind.
 */
export function nextRevision(previous: number | undefined, now: Date): number {
    return Math.max((previous ?? 0) + 1, now.getTime());
}

/** The state's revision, unless the asset folder has handed out a higher one, as it has once a backup is restored. */
export function aboveFolder(own: MarkedRevision, folder: MarkedRevision | undefined): MarkedRevision {
    if (!folder) return own;
    return { ...own, number: Math.max(own.number, folder.mark === own.mark ? folder.number : folder.number + 1) };
}
