// Whose a stack in a backend is. A backend has no room for notes, so the name of one empty component says it.
import { createHash } from "node:crypto";
import { find, type Deployment } from "./checkpoint";
import { projectName, stackName } from "./layout";

export interface Owner {
    clusterName: string;
    /** The same for the whole life of a state. It tells two states of one name apart. */
    stateId: string;
}

/** This and the form of the name are a stored format. */
export const ownerType = "cluster-bootstrap:index:StateOwner";

export const ownerName = ({ clusterName, stateId }: Owner) => `${clusterName}/${stateId}`;

/** The ID of a state that began in a folder. Its salt is its own, but would help to guess the passphrase. */
export const idOfSalt = (salt = "") => createHash("sha256").update(salt).digest("hex").slice(0, 16);

export function clusterNameIn(kubeconfig: unknown): string | undefined {
    return /^current-context: "?(.+)-context"?$/m.exec(String(kubeconfig))?.[1];
}

/** A stack that was imported by hand has no such component until its next update. */
export function ownerIn(deployment: Deployment | undefined): Partial<Owner> {
    const [, clusterName, stateId] = /::([^:]+)\/(\w+)$/.exec(find(deployment, ownerType)?.urn ?? "") ?? [];
    if (stateId !== undefined) return { clusterName, stateId };
    const salt = deployment?.secrets_providers?.state?.salt;
    const kubeconfig = find(deployment, "pulumi:pulumi:Stack")?.outputs?.kubeconfig as { plaintext?: string };
    return {
        clusterName: clusterNameIn(JSON.parse(kubeconfig?.plaintext ?? "null")),
        stateId: salt === undefined ? undefined : idOfSalt(salt),
    };
}

export function withOwner(deployment: Deployment, owner: Owner): Deployment {
    const urn = `urn:pulumi:${stackName}::${projectName}::${ownerType}::${ownerName(owner)}`;
    const component = { urn, type: ownerType, custom: false, parent: find(deployment, "pulumi:pulumi:Stack")?.urn };
    const others = (deployment.resources ?? []).filter(({ type }) => type !== ownerType);
    return { ...deployment, resources: [...others, component] };
}
