import type { Findings } from "../problems";
import type { Settings } from "../settings/types";
import { extraFileName } from "./extra";
import { identityOf } from "./identity";
import { addonManifests } from "./index";
import { parseObjects } from "./parse";

function checkExtraManifests(settings: Settings, { errors, warnings }: Findings): void {
    const entries = Object.entries(settings.extraManifests);
    if (entries.length === 0) return;
    const owners = new Map<string, string>();
    for (const { path, objects } of addonManifests({ ...settings, extraManifests: {} })) {
        for (const object of objects) owners.set(identityOf(object), path);
    }
    const files = new Map<string, string>();
    for (const [key, text] of entries) {
        const path = `extraManifests.${key}`;
        const refuse = (message: string) => errors.push({ path, message });

        const file = extraFileName(key).toLowerCase();
        if (!/^[a-z0-9][a-z0-9._-]{0,99}$/.test(file)) {
            refuse("names a file, so use up to 100 letters, digits, '.', '_' and '-', starting with a letter or digit");
        } else if (files.has(file)) {
            refuse(`would share its file with ${files.get(file)}; rename one of them`);
        }
        files.set(file, path);

        const { objects, faults } = parseObjects(text);
        faults.forEach(refuse);
        if (objects.length + faults.length === 0) warnings.push({ path, message: "holds no objects; remove it" });
        for (const object of objects) {
            const identity = identityOf(object);
            const owner = owners.get(identity);
            if (owner) refuse(`defines ${identity}, which ${owner} already does; remove or rename it`);
            else owners.set(identity, path);
            if (object.apiVersion === "v1" && object.kind === "Secret") {
                warnings.push({
                    path,
                    message:
                        `holds ${identity}, but extra manifests are public: previews, state and the manifests ` +
                        "output show them. Create it with a Kubernetes provider instead",
                });
            }
        }
    }
}

/** What only the add-ons know about the settings. */
export function checkAddons(settings: Settings): Findings {
    const findings: Findings = { errors: [], warnings: [] };
    checkExtraManifests(settings, findings);
    return findings;
}
