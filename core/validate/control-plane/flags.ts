import { etcdMember } from "../../etcd/member";
import type { ProgramName } from "../pass-through/flag-tables";
import { flagJudge } from "../pass-through/flag-values";
import type { Verdict } from "../pass-through/table";
import type { Findings } from "../../problems";
import type { Settings } from "../../settings/types";
import { controllersOf, type Controller } from "../../topology";
import { isAtLeast } from "../../releases/versions";
import { apiServer } from "../../control-plane/api-server";
import { controllerManager, scheduler } from "../../control-plane/controllers";
import { besideOthers } from "./flag-pairs";
import { apiServerRule, clientRule, etcdRule, type Rule } from "./flag-rules";
import { flagValue, parseFlag, parseFlags, takesSeveral } from "../../static-pod/flags";
import { withHostFiles } from "../../static-pod/host-files";
import { isWithin } from "../../static-pod/mounts";
import type { Program } from "../../static-pod/pod";
import { flagLifetimes } from "../../releases/removed-flags";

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
    const shared = mounts
        .filter(({ at, writable, type }) => !at && !writable && type !== "File")
        .map(({ path }) => path);
    return {
        warning: `names a file that the pod sees only if its image has it. Put yours under ${shared.join(" or ")}.`,
    };
}

interface Subject {
    path: string;
    program: ProgramName;
    texts: string[];
    rule: Rule;
    build: (settings: Settings, controller: Controller) => Program;
}

/** Past this many warnings, the slow search for the name that was meant helps nobody. */
const mostJudged = 200;

function checkList(settings: Settings, { path, program, texts, rule, build }: Subject, findings: Findings): void {
    if (texts.length === 0) return;
    const version = program === "etcd" ? settings.etcd.version : settings.kubernetesVersion;
    const errorsBefore = findings.errors.length;
    const report = (index: number, name: string, verdict: Verdict) => {
        if (!verdict) return;
        const [list, text] =
            "error" in verdict ? [findings.errors, verdict.error] : [findings.warnings, verdict.warning];
        list.push({ path: `${path}[${index}]`, message: `${name} ${text}` });
    };
    const flags = texts.map(parseFlag);
    const all = parseFlags(texts);
    const lastIndex = new Map(flags.map((flag, index) => [flag?.name, index]));
    // An emulated release has other gates than the program's own.
    const emulated = /^(?:kube=)?(1\.\d+)$/.exec(flagValue(all, "emulated-version") ?? "")?.[1];
    const judge = flagJudge(program, version, emulated);
    flags.forEach((flag, index) => {
        if (!flag) return report(index, "This", { error: "is not one whole flag. Write it as --name=value." });
        const { name, value } = flag;
        if (!takesSeveral(name) && lastIndex.get(name) !== index) {
            return report(index, `--${name}`, { warning: "is given again, and the last one wins. Remove this one." });
        }
        const verdicts = [
            lifetime(program, version, name),
            rule(name, value, settings, all),
            findings.warnings.length < mostJudged
                ? judge({ name, value, bare: !texts[index]?.includes("=") })
                : undefined,
            besideOthers(program, name, all, settings),
        ];
        report(index, `--${name}`, verdicts.find((verdict) => verdict && "error" in verdict) ?? verdicts.find(Boolean));
    });

    const [controller] = controllersOf(settings);
    if (!controller || findings.errors.length > errorsBefore) return;
    const built = withHostFiles(settings, build(settings, controller));
    flags.forEach((flag, index) => flag && report(index, `--${flag.name}`, visibility(built, flag.name, flag.value)));
}

export function checkExtraFlags(settings: Settings, findings: Findings): void {
    const check = (path: string, program: ProgramName, texts: string[], rule: Rule, build: Subject["build"]) =>
        checkList(settings, { path, program, texts, rule, build }, findings);
    const { controllerManager: manager, etcd } = settings;
    check("kubeApiserverExtraFlags", "kube-apiserver", settings.kubeApiserverExtraFlags, apiServerRule, apiServer);
    check("controllerManager.extraFlags", "kube-controller-manager", manager.extraFlags, clientRule, controllerManager);
    check("scheduler.extraFlags", "kube-scheduler", settings.scheduler.extraFlags, clientRule, scheduler);
    if (etcd.mode === "stacked") check("etcd.extraFlags", "etcd", etcd.extraFlags, etcdRule, etcdMember);
}
