import { etcdMember } from "../etcd/member";
import type { Findings } from "../problems";
import type { Settings } from "../settings/types";
import { controllersOf, type Controller } from "../topology";
import { isAtLeast } from "../versions";
import { apiServer } from "./api-server";
import { controllerManager, scheduler } from "./controllers";
import { apiServerRule, clientRule, etcdRule, type Rule, type Verdict } from "./flag-rules";
import { parseFlag, takesSeveral } from "./flags";
import { isWithin } from "./mounts";
import type { Program } from "./pod";
import { flagLifetimes } from "./removed-flags";

function lifetime(program: string, version: string, name: string): Verdict {
    const matches = (pattern: string) =>
        pattern.endsWith("*") ? name.startsWith(pattern.slice(0, -1)) : name === pattern;
    for (const { names, from, since, remedy = "Remove it." } of flagLifetimes[program] ?? []) {
        if (!names.some(matches)) continue;
        if (from && isAtLeast(version, from)) return { error: `is gone from ${program} ${version}. ${remedy}` };
        if (since && !isAtLeast(version, since)) return { error: `needs ${program} ${since} or later. ${remedy}` };
    }
    return undefined;
}

/** A flag that names a file outside the pod's mounts stops the program. */
function visibility({ mounts }: Program, name: string, value: string): Verdict {
    if (!/(file|config|kubeconfig|certificate|authority|key)$/.test(name) || !value.startsWith("/")) return undefined;
    const folders = mounts.map(({ path, at = path }) => at);
    if (folders.some((folder) => isWithin(value, folder))) return undefined;
    const shared = mounts.filter(({ at, writable }) => !at && !writable).map(({ path }) => path);
    return {
        warning: `names a file that the pod sees only if its image has it. Put yours under ${shared.join(" or ")}.`,
    };
}

interface Subject {
    path: string;
    program: string;
    texts: string[];
    rule: Rule;
    build: (settings: Settings, controller: Controller) => Program;
}

function checkList(settings: Settings, { path, program, texts, rule, build }: Subject, findings: Findings): void {
    const version = program === "etcd" ? settings.etcd.version : settings.kubernetesVersion;
    const errorsBefore = findings.errors.length;
    const report = (index: number, name: string, verdict: Verdict) => {
        if (!verdict) return;
        const [list, text] =
            "error" in verdict ? [findings.errors, verdict.error] : [findings.warnings, verdict.warning];
        list.push({ path: `${path}[${index}]`, message: `${name} ${text}` });
    };
    const flags = texts.map(parseFlag);
    flags.forEach((flag, index) => {
        if (!flag) return report(index, "This", { error: "is not one whole flag. Write it as --name=value." });
        const { name, value } = flag;
        if (!takesSeveral(name) && flags.slice(index + 1).some((later) => later?.name === name)) {
            return report(index, `--${name}`, { warning: "is given again, and the last one wins. Remove this one." });
        }
        report(index, `--${name}`, lifetime(program, version, name) ?? rule(name, value, settings));
    });

    const [controller] = controllersOf(settings);
    if (!controller || texts.length === 0 || findings.errors.length > errorsBefore) return;
    const built = build(settings, controller);
    flags.forEach((flag, index) => flag && report(index, `--${flag.name}`, visibility(built, flag.name, flag.value)));
}

export function checkExtraFlags(settings: Settings, findings: Findings): void {
    const check = (path: string, program: string, texts: string[], rule: Rule, build: Subject["build"]) =>
        checkList(settings, { path, program, texts, rule, build }, findings);
    const { controllerManager: manager, etcd } = settings;
    check("kubeApiserverExtraFlags", "kube-apiserver", settings.kubeApiserverExtraFlags, apiServerRule, apiServer);
    check("controllerManager.extraFlags", "kube-controller-manager", manager.extraFlags, clientRule, controllerManager);
    check("scheduler.extraFlags", "kube-scheduler", settings.scheduler.extraFlags, clientRule, scheduler);
    if (etcd.mode === "stacked") check("etcd.extraFlags", "etcd", etcd.extraFlags, etcdRule, etcdMember);
}
