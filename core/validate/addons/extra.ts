import type { KubernetesObject } from "../../manifest";
import type { Findings } from "../../problems";
import type { Settings } from "../../settings/types";
import { calicoRemarks } from "../../addons/calico/objects";
import { Destination } from "../../addons/destination";
import { extraFileName } from "../../addons/extra";
import { groupKindOf, groupOf, identityOf } from "../../addons/identity";
import { addonManifests } from "../../addons";
import { kubernetesShapes } from "../../addons/kubernetes-shapes";
import { parseObjects } from "../../addons/parse";
import { departures, type Remark } from "../../addons/shapes";

/** How many refusals, and how many warnings, one entry lists. */
const listed = 20;

function* nameRemarks(object: KubernetesObject): Generator<Remark> {
    // Some of Kubernetes's other kinds, such as roles, take almost any name.
    const isLoose = /^policy$|\.k8s\.io$/.test(groupOf(object)) || object.kind === "Event";
    if (isLoose && !Object.hasOwn(kubernetesShapes, groupKindOf(object))) return;
    if (/^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$/.test(object.metadata.name)) return;
    yield { refused: true, message: "its name may hold only small letters, digits, hyphens and dots; rename it" };
}

function* fieldRemarks(settings: Settings, object: KubernetesObject): Generator<Remark> {
    const kind = groupKindOf(object);
    const shape = Object.hasOwn(kubernetesShapes, kind) ? kubernetesShapes[kind] : undefined;
    if (shape) yield* departures(shape, object);
    if (settings.cni === "calico") yield* calicoRemarks(settings, object);
}

function* objectRemarks(settings: Settings, destination: Destination, object: KubernetesObject): Generator<Remark> {
    const identity = identityOf(object);
    if (object.apiVersion === "v1" && object.kind === "Secret") {
        const message =
            `holds ${identity}, but extra manifests are public: previews, state and the manifests ` +
            "output show them. Create it with a Kubernetes provider instead";
        yield { refused: false, message };
    }
    const unserved = destination.kindRemark(object);
    const homeless = destination.namespaceRemark(object);
    if (unserved) yield unserved;
    if (homeless) yield homeless;
    if (unserved) return;
    for (const { refused, message } of [...nameRemarks(object), ...fieldRemarks(settings, object)]) {
        yield { refused, message: `in ${identity}, ${message}` };
    }
}

function report(path: string, remarks: Remark[], findings: Findings): void {
    for (const [problems, refused] of [
        [findings.errors, true],
        [findings.warnings, false],
    ] as const) {
        const messages = [...new Set(remarks.filter((it) => it.refused === refused).map((it) => it.message))];
        const more = messages.splice(listed).length;
        if (more > 0) messages.push(`has ${more} more; mend those above to see them`);
        for (const message of messages) problems.push({ path, message });
    }
}

/** Judges the extra manifests as the API server would. Unless `allKnown`, some text is still to come from an Output. */
export function checkExtraManifests(settings: Settings, findings: Findings, allKnown: boolean): void {
    const entries = Object.entries(settings.extraManifests).map(([key, text]) => ({
        key,
        text,
        ...parseObjects(text),
    }));
    if (entries.length === 0) return;
    const ours = addonManifests({ ...settings, extraManifests: {} });
    const owners = new Map(ours.flatMap(({ path, objects }) => objects.map((object) => [identityOf(object), path])));
    const destination = new Destination(
        settings,
        [...ours, ...entries].flatMap(({ objects }) => objects),
        allKnown && entries.every(({ faults }) => faults.length === 0),
    );
    const files = new Map<string, string>();
    for (const { key, text, objects, faults } of entries) {
        const path = `extraManifests.${key}`;
        const remarks: Remark[] = [];
        const refuse = (message: string) => remarks.push({ refused: true, message });

        const file = extraFileName(key).toLowerCase();
        if (files.has(file)) refuse(`would share its file with ${files.get(file)}; rename one of them`);
        files.set(file, path);

        faults.forEach(refuse);
        // Empty text is how a program turns a manifest off, and also stands in for an Output.
        if (text !== "" && objects.length + faults.length === 0) {
            remarks.push({ refused: false, message: "holds no objects; remove it" });
        }
        for (const object of objects) {
            const identity = identityOf(object);
            const owner = owners.get(identity);
            if (owner) refuse(`defines ${identity}, which ${owner} already does; remove or rename it`);
            else owners.set(identity, path);
            for (const remark of objectRemarks(settings, destination, object)) remarks.push(remark);
        }
        report(path, remarks, findings);
    }
}
