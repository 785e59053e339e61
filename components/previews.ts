// Children that hold nothing. They exist for their inputs, of which a preview shows the changes.
// They take plain values, once the guards have passed: a component whose input fails never gets its URN, and an inline
// program then waits for it for ever.
import * as pulumi from "@pulumi/pulumi";
import { mapMarks } from "../core/changes/marks";
import type { Available } from "../core/deployment/available";
import { type ManifestGroup, manifestGroups } from "../core/deployment/manifest-groups";
import { type ShownMarks, shownMarks } from "../core/deployment/stored-marks";
import type { Settings } from "../core/settings";
import { outputOf } from "./outputs";
import { types } from "./types";

const groupTypes: Record<ManifestGroup, string> = {
    etcd: types.etcd,
    "control-plane": types.controlPlane,
    calico: types.calico,
    cilium: types.cilium,
    coredns: types.coreDns,
    "kube-proxy": types.kubeProxy,
    manifests: types.manifests,
};

/** A child for each group of public files. */
export function createManifestGroups(
    name: string,
    shape: Settings,
    texts: Partial<Record<ManifestGroup, string>>,
    parent: pulumi.Resource,
): void {
    for (const group of manifestGroups(shape)) {
        const manifests = outputOf(texts[group]);
        new pulumi.ComponentResource(groupTypes[group], `${name}-${group}`, { manifests }, { parent });
    }
}

/** An Output of the whole would be unknown with any one mark. */
const inputOf = (marks: ShownMarks) =>
    typeof marks === "object" ? mapMarks(marks, (mark) => outputOf(mark)) : outputOf(marks);

/** One child, whose inputs tell which machines change and what restarts on them. */
export function createMachines(
    name: string,
    shape: Settings,
    available: Available,
    parent: pulumi.Resource,
): pulumi.Resource {
    const inputs = Object.entries(shownMarks(shape)).map(([title, marksOf]) => [title, inputOf(marksOf(available))]);
    return new pulumi.ComponentResource(types.machines, `${name}-machines`, Object.fromEntries(inputs), { parent });
}
