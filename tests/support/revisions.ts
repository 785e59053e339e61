import { nodeRoles } from "../../core/changes/revisions";

/** The outputs of the Revisions resource under mocks. As in a real preview, a role whose mark is unknown has none. */
export function mockRevisions(inputs: Record<string, unknown>): Record<string, number> {
    const known = nodeRoles.filter((role) => /^[0-9a-f]{16}$/.test(`${inputs[`${role}Files`]}`));
    return Object.fromEntries(known.map((role) => [role, 1_800_000_000_000]));
}
