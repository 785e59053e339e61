import { isDeepStrictEqual } from "node:util";
import { calicoRemarks } from "../../addons/calico/objects";
import type { KubernetesObject } from "../../manifest";
import { type Patch, readPatch, targets, tryPatch } from "../../patches";
import type { Findings } from "../../problems";
import { printableKey } from "../../settings/mask";
import { nearest } from "../../settings/suggest";
import type { Settings } from "../../settings/types";
import { fieldFaults } from "./fields";
import { unmetNeeds } from "./needs";
import { type Subject, subjectsOf } from "./subjects";

type Knows = (...paths: string[]) => boolean;

/** How many faults one patch lists. */
const listed = 20;

/** The arguments that can take an Output, or be wrong, and that decide which objects there are. */
const sources = "extraManifests staticPods nodes etcd etcdEndpoints podCidr cni cniInstall calico".split(" ");

function absence({ target }: Patch, subjects: Subject[]): string {
    const objects = subjects.map(({ object }) => object);
    const namesake = objects.find(({ kind, metadata }) => kind === target.kind && metadata.name === target.name);
    if (namesake) {
        const { namespace } = namesake.metadata;
        return `that ${namesake.kind} is ${namespace ? `in ${namespace}` : "in no namespace"}; leave namespace out`;
    }
    const kinds = [...new Set(objects.map(({ kind }) => kind))].sort();
    const names = [...new Set(objects.filter(({ kind }) => kind === target.kind).map(({ metadata }) => metadata.name))];
    const kindsOfName = new Set(
        objects.filter(({ metadata }) => metadata.name === target.name).map(({ kind }) => kind),
    );
    const kind = names.length === 0 ? nearest(target.kind, kinds) : undefined;
    if (kind) return `did you mean the kind ${kind}?`;
    const name = nearest(target.name, names);
    if (name) return `did you mean the name ${name}?`;
    const ofKind = `of that kind there are ${names.slice(0, listed).join(", ")}`;
    if (kindsOfName.size > 0) {
        const ofName = `of that name there is a ${[...kindsOfName].join(", a ")}`;
        return names.length > 0 ? `${ofName}, and ${ofKind}` : ofName;
    }
    return names.length > 0 ? ofKind : `the kinds are ${kinds.join(", ")}`;
}

/** What happened to one patch, over all the objects that it names. */
interface Outcome {
    patch: Patch;
    path: string;
    /** It is known, and can be read. */
    usable: boolean;
    faults: Set<string>;
    doubts: Set<string>;
    /** Unset until it has been applied. */
    changes?: boolean;
}

function remarksOn(settings: Settings, subject: Subject, object: KubernetesObject): Map<string, boolean> {
    const invalid = fieldFaults(object);
    const wasInvalid = fieldFaults(subject.object).length > 0;
    // What we need of an object that Kubernetes would refuse is mostly the same mistake again.
    const faults = [...invalid, ...(invalid.length === 0 || wasInvalid ? unmetNeeds(settings, subject, object) : [])];
    const ofCalico = settings.cni === "calico" ? [...calicoRemarks(settings, object)] : [];
    return new Map([
        ...faults.map((message) => [message, true] as const),
        ...ofCalico.map(({ message, refused }) => [message, refused] as const),
    ]);
}

/** Only the last form of an object has to be sound. Each of its faults is laid to the patch that brought it. */
function judge(settings: Settings, subject: Subject, outcomes: Outcome[]): void {
    let { object } = subject;
    const name = `${object.kind} ${printableKey(object.metadata.name)}`;
    let remarks = remarksOn(settings, subject, object);
    const causes = new Map<string, Outcome>();
    for (const outcome of outcomes) {
        // What follows may build on it.
        if (!outcome.usable) return;
        const result = tryPatch(object, outcome.patch.patch);
        if (result.fault) return void outcome.faults.add(`fails on the ${name}: ${result.fault}`);
        outcome.changes ||= !isDeepStrictEqual(result.object, JSON.parse(JSON.stringify(object)));
        if (subject.origin === "handed over") {
            outcome.doubts.add(`lasts only until Helm takes the ${name} over; set the same in the chart's values`);
        }
        object = result.object;
        const earlier = remarks;
        remarks = remarksOn(settings, subject, object);
        for (const message of remarks.keys()) if (!earlier.has(message)) causes.set(message, outcome);
    }
    for (const [message, refused] of remarks) {
        causes.get(message)?.[refused ? "faults" : "doubts"].add(`in the ${name}, ${message}`);
    }
}

function outcomeOf(patch: Patch, path: string, knows: Knows): Outcome {
    const { documents, faults } = readPatch(patch.patch);
    const isEmpty = knows(path) && documents.length + faults.length === 0;
    const doubts = new Set(isEmpty ? ["is empty, so it has no effect; fill it in or remove it"] : []);
    return { patch, path, usable: knows(path) && faults.length === 0, faults: new Set(faults), doubts };
}

export function checkPatches(settings: Settings, knows: Knows): Findings {
    const findings: Findings = { errors: [], warnings: [] };
    if (settings.patches.length === 0) return findings;
    const subjects = subjectsOf(settings);
    const outcomes = settings.patches.map((patch, index) => outcomeOf(patch, `patches[${index}]`, knows));
    for (const subject of subjects) {
        const own = outcomes.filter(({ patch }) => targets(patch, subject.object));
        if (own.length > 0) judge(settings, subject, own);
    }
    for (const { patch, path, faults, doubts, changes } of outcomes) {
        const matches = subjects.some(({ object }) => targets(patch, object));
        if (!matches && knows(`${path}.target`, ...sources)) {
            const message = `matches nothing that is rendered: ${absence(patch, subjects)}`;
            findings.errors.push({ path: `${path}.target`, message });
        }
        if (changes === false && faults.size + doubts.size === 0) doubts.add("changes nothing; remove it");
        const problems = (messages: Set<string>) =>
            [...messages].slice(0, listed).map((message) => ({ path: `${path}.patch`, message }));
        findings.errors.push(...problems(faults));
        findings.warnings.push(...problems(doubts));
    }
    if (settings.kubeadm.enabled) {
        const message = "The files under kubeadm/ cannot carry this: give kubeadm's own objects its --patches.";
        findings.warnings.push({ path: "patches", message });
    }
    return findings;
}
