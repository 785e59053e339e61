import type { Manifest } from "../manifest";
import type { Settings } from "../settings/types";
import { compareNames } from "../topology";
import { withoutCalicoNulls } from "./calico/objects";
import { folder } from "./objects";
import { parseObjects } from "./parse";

/** The name of an extra manifest's file, less `.yaml`. */
export function extraFileName(key: string): string {
    return key.replace(/\.(ya?ml|json)$/, "");
}

export function extraManifests(settings: Settings): Manifest[] {
    return Object.entries(settings.extraManifests)
        .sort(([a], [b]) => compareNames(a, b))
        .flatMap(([key, text]) =>
            folder("extra", { [extraFileName(key)]: parseObjects(text).objects.map(withoutCalicoNulls) }),
        );
}
