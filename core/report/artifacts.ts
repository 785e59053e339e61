import { type Artifacts, publicArtifacts, type Wanted, wantedArtifacts } from "../artifacts";
import { architectures as supported } from "../node/downloads";
import { InvalidInputError } from "../problems";
import type { ClusterDescription, Settings } from "../settings";
import { resolveSettings } from "../validate";

/** How much of a cluster's artifacts to take. */
export interface ArtifactOptions {
    /** The machines' architectures, which a description does not say. Default: both. */
    architectures?: ("amd64" | "arm64")[];
}

export function artifactsFor(settings: Settings, given: ClusterDescription, options: ArtifactOptions): Wanted {
    const { architectures } = options;
    const isValid = Array.isArray(architectures) && architectures.every((it) => supported.includes(it));
    if (architectures !== undefined && (!isValid || architectures.length === 0)) {
        const message = `must be a list of ${supported.join(", ")} or both: nodes run on no other`;
        throw new InvalidInputError([{ path: "architectures", message }]);
    }
    return wantedArtifacts(settings, given.containerImages, architectures);
}

/**
 * Every image and download that a cluster's machines fetch, without credentials. Helm's charts, their images and the
 * distribution's packages are not among them. Throws one `InvalidInputError` for a bad description.
 */
export function listArtifacts(description: ClusterDescription, options: ArtifactOptions = {}): Artifacts {
    return publicArtifacts(artifactsFor(resolveSettings(description), description, options));
}
