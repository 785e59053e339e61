// A patch may add flags to the control plane. Those from which we derive or guard something need their argument.
import { isDeepStrictEqual } from "node:util";
import type { Settings } from "../../settings/types";
import { parseFlag } from "../../static-pod/flags";
import { clusterRecord } from "../changes/record";
import { checkControlPlane } from "../control-plane";
import { listOf, textOf } from "../pass-through/fields";

type Container = Record<string, unknown>;

const sections = {
    etcd: "etcd",
    "kube-controller-manager": "controllerManager",
    "kube-scheduler": "scheduler",
} as const;
const sectionOf = (program: string) => Object.entries(sections).find(([name]) => name === program)?.[1];

function withFlags(settings: Settings, program: string, flags: string[]): Settings {
    const section = sectionOf(program);
    if (!section) return { ...settings, kubeApiserverExtraFlags: [...settings.kubeApiserverExtraFlags, ...flags] };
    return {
        ...settings,
        [section]: { ...settings[section], extraFlags: [...settings[section].extraFlags, ...flags] },
    };
}

const wordsOf = ({ command, args }: Container) => [...listOf(command), ...listOf(args)].map(textOf);

export function commandFaults(settings: Settings, program: string, before: Container, after: Container): string[] {
    const [ours, theirs] = [wordsOf(before), wordsOf(after)];
    const argument = sectionOf(program) ? `${sectionOf(program)}.extraFlags` : "kubeApiserverExtraFlags";
    if (listOf(after.command)[0] !== ours[0] || ours.some((word) => !theirs.includes(word))) {
        return [`its command loses or changes what we put there; to add or replace a flag, use ${argument}`];
    }
    const added = theirs.filter((word) => !ours.includes(word));
    if (added.length === 0) return [];
    const names = added.map((word) => parseFlag(word)?.name);
    if (names.includes(undefined)) return ['its command gains what is no whole flag; write each as "--name=value"'];
    const repeated = names.find((name) => ours.some((word) => parseFlag(word)?.name === name));
    if (repeated) return [`it has --${repeated} already; to replace that, use ${argument}`];

    const extended = withFlags(settings, program, added);
    const known = new Set(checkControlPlane(settings).errors.map(({ message }) => message));
    if (checkControlPlane(extended).errors.some(({ message }) => !known.has(message))) {
        // That check may quote a flag's value, and a patch may be a secret.
        return [`it gains a flag with which it would not run; give that in ${argument} to see why`];
    }
    if (isDeepStrictEqual(clusterRecord(settings).facts, clusterRecord(extended).facts)) return [];
    return [
        `it gains a flag that moves data, trust or identities; give that in ${argument}, where changes are guarded`,
    ];
}
