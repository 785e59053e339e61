// What a kubelet refuses in its configuration, beyond the kinds of its values.
import { isMap } from "../../data";
import { gateJudge } from "./feature-gates";
import { below, type FieldReport, listOf, mapOf, textOf, valueAt } from "./fields";
import { isCipherSuite, kinds, parseDuration, unknownCipher } from "./go-values";
import { kubeletChoices, kubeletRanges } from "./kubelet-fields";
import { wordsOf } from "./table";
import { kubeletMergesEvictionDefaults } from "../../releases/versions";

type Fields = Record<string, unknown>;

function checkValues(fields: Fields, report: FieldReport): void {
    for (const [field, words] of Object.entries(kubeletChoices)) report.choose(field, valueAt(fields, field), words);
    for (const [names, least, most = Infinity] of kubeletRanges) {
        for (const field of wordsOf(names)) {
            const value = fields[field];
            if (typeof value !== "number" || (value >= least && value <= most)) continue;
            report.error(field, most === Infinity ? `must be ${least} or more.` : `must be from ${least} to ${most}.`);
        }
    }
    if (fields.memoryThrottlingFactor === 0) report.error("memoryThrottlingFactor", "must be above 0.");
    const flush = valueAt(fields, "logging.flushFrequency");
    if (typeof flush === "string" && !kinds.duration.fits(flush)) {
        report.error("logging.flushFrequency", `must be ${kinds.duration.expected}.`);
    }
    if (fields.runOnce === true) report.error("runOnce", "stops the kubelet. Remove it.");
    if (listOf(fields.tlsCipherSuites).some((name) => typeof name === "string" && !isCipherSuite(name))) {
        report.warn("tlsCipherSuites", unknownCipher);
    }
    if (typeof fields.podLogsDir === "string" && !/^(\/(?!\.\.?(\/|$))[ -.0-~]+)*$/.test(fields.podLogsDir)) {
        report.error("podLogsDir", "must be an absolute path in ASCII, without a slash at its end.");
    }
    if ((parseDuration(fields.containerLogMonitorInterval) ?? 3) < 3) {
        report.error("containerLogMonitorInterval", "must be 3s or more.");
    }
    listOf(fields.registerWithTaints).forEach((taint, index) => {
        const field = `registerWithTaints[${index}].effect`;
        report.choose(field, mapOf(taint).effect, "NoSchedule PreferNoSchedule NoExecute");
    });
}

function checkPairs(fields: Fields, report: FieldReport): void {
    const { imageGCLowThresholdPercent: low = 80, imageGCHighThresholdPercent: high = 85 } = fields;
    if (typeof low === "number" && typeof high === "number" && low >= high && low <= 100 && high >= 0) {
        report.error(
            "imageGCLowThresholdPercent",
            `is ${low}, and must be below imageGCHighThresholdPercent, ${high}.`,
        );
    }
    const seconds = (field: string) => parseDuration(fields[field]) ?? 0;
    if (seconds("imageMaximumGCAge") > 0 && seconds("imageMaximumGCAge") <= (seconds("imageMinimumGCAge") || 120)) {
        report.error("imageMaximumGCAge", "must be longer than imageMinimumGCAge, whose default is 2m.");
    }
    if (seconds("shutdownGracePeriodCriticalPods") > (parseDuration(fields.shutdownGracePeriod ?? "0") ?? Infinity)) {
        report.error("shutdownGracePeriodCriticalPods", "is a part of shutdownGracePeriod. Set that at least as long.");
    }
    if (seconds("shutdownGracePeriod") > 0 && listOf(fields.shutdownGracePeriodByPodPriority).length > 0) {
        report.error("shutdownGracePeriodByPodPriority", "cannot be combined with shutdownGracePeriod. Remove one.");
    }
    if (fields.serializeImagePulls === true && Number(textOf(fields.maxParallelImagePulls)) > 1) {
        report.error("maxParallelImagePulls", "cannot be above 1 while serializeImagePulls is true. Remove that.");
    }
    if (fields.systemCgroups && !fields.cgroupRoot) report.error("systemCgroups", "needs cgroupRoot. Set it too.");
    if (valueAt(fields, "authentication.webhook.enabled") === false) {
        report.warn("authentication.webhook.enabled", "is false, so the kubelet takes no tokens. Remove it.");
    }
}

function checkReservations(fields: Fields, report: FieldReport): void {
    for (const field of ["kubeReserved", "systemReserved"]) {
        for (const [resource, amount] of Object.entries(mapOf(fields[field]))) {
            const at = below(field, resource);
            if (!["cpu", "memory", "ephemeral-storage", "pid"].includes(resource)) {
                report.error(at, "cannot be reserved. Name cpu, memory, ephemeral-storage or pid.");
            } else if (textOf(amount).startsWith("-")) report.error(at, "cannot be negative.");
            else if (resource !== "cpu" && /\dm$/.test(textOf(amount))) report.warn(at, thousandths);
        }
    }
    const enforced = listOf(fields.enforceNodeAllocatable);
    enforced.forEach((item, index) => {
        const at = `enforceNodeAllocatable[${index}]`;
        const reserved = "system-reserved system-reserved-compressible kube-reserved kube-reserved-compressible";
        report.choose(at, item, `pods none ${reserved}`);
        const owner = /^(system|kube)-reserved/.exec(textOf(item))?.[1];
        if (owner && !fields[`${owner}ReservedCgroup`]) report.error(at, `needs ${owner}ReservedCgroup. Set it too.`);
        if (item === "none" && enforced.length > 1) report.error(at, "is none, which must stand alone.");
    });
    const enforces = fields.enforceNodeAllocatable === undefined || enforced.some((item) => item !== "none");
    if (fields.cgroupsPerQOS === false && enforces) {
        report.error("cgroupsPerQOS", "can be false only with enforceNodeAllocatable: []. Set that, or remove it.");
    }
    const cpus = fields.reservedSystemCPUs;
    if (cpus && typeof cpus === "string") {
        if (!/^\d+(-\d+)?(,\d+(-\d+)?)*$/.test(cpus)) report.error("reservedSystemCPUs", 'must be like "0-1,4".');
        if (fields.systemReservedCgroup || fields.kubeReservedCgroup) {
            report.error("reservedSystemCPUs", "cannot be combined with a reserved cgroup. Remove one.");
        }
    }
    const shares = [valueAt(fields, "kubeReserved.cpu"), valueAt(fields, "systemReserved.cpu")];
    if (fields.cpuManagerPolicy === "static" && !cpus && !shares.some((share) => parseFloat(textOf(share)) > 0)) {
        report.error("cpuManagerPolicy", "can be static only with reserved CPU. Set kubeReserved.cpu too.");
    }
    if (fields.memoryManagerPolicy === "Static" && listOf(fields.reservedMemory).length === 0) {
        report.error("memoryManagerPolicy", "can be Static only with reservedMemory. Set it too.");
    }
}

const thousandths = 'ends in "m", which means thousandths. Write Mi for mebibytes.';
const defaultSignals = wordsOf(
    "memory.available nodefs.available nodefs.inodesFree imagefs.available imagefs.inodesFree",
);
const signals = [
    ...defaultSignals,
    ...wordsOf("allocatableMemory.available containerfs.available containerfs.inodesFree pid.available"),
];

function checkEviction(fields: Fields, version: string, report: FieldReport): void {
    for (const field of ["evictionHard", "evictionSoft", "evictionSoftGracePeriod", "evictionMinimumReclaim"]) {
        for (const [signal, value] of Object.entries(mapOf(fields[field]))) {
            const at = below(field, signal);
            if (!signals.includes(signal)) report.error(at, `is no signal. Name one of ${signals.join(", ")}.`);
            if (field === "evictionSoftGracePeriod" || typeof value !== "string") continue;
            const amount = parseFloat(value);
            const isShare = /^[\d.]+%$/.test(value) && amount <= 100;
            const isAmount =
                kinds.quantity.fits(value) && (field === "evictionMinimumReclaim" ? amount >= 0 : amount > 0);
            if (!isShare && !isAmount) report.error(at, 'must be a quantity above 0, such as "500Mi", or like "10%".');
            else if (value.endsWith("m")) report.warn(at, thousandths);
            const isOff = value === "0%" || value === "100%";
            if (field === "evictionSoft" && !isOff && !(signal in mapOf(fields.evictionSoftGracePeriod))) {
                report.error(at, "needs the same signal in evictionSoftGracePeriod. Add it.");
            }
        }
    }
    const { evictionHard, mergeDefaultEvictionSettings } = fields;
    const canMerge = kubeletMergesEvictionDefaults(version);
    if (!isMap(evictionHard) || (canMerge && mergeDefaultEvictionSettings !== undefined)) return;
    const lost = defaultSignals.filter((signal) => !(signal in evictionHard));
    if (lost.length === 0) return;
    const remedy = canMerge ? "Add mergeDefaultEvictionSettings: true, or false if you mean it." : 'Add each, or "0%".';
    report.warn("evictionHard", `replaces all the defaults, so nothing watches ${lost.join(", ")}. ${remedy}`);
}

function checkGates(fields: Fields, version: string, report: FieldReport): void {
    if (!isMap(fields.featureGates)) return;
    const judge = gateJudge("the kubelet", version);
    for (const [gate, on] of Object.entries(fields.featureGates)) {
        const verdict = typeof on === "boolean" && !report.hasEnoughWarnings ? judge(gate, on) : undefined;
        if (verdict && "error" in verdict) report.error(below("featureGates", gate), verdict.error);
        else if (verdict) report.warn(below("featureGates", gate), verdict.warning);
    }
}

export function checkKubeletRules(fields: Fields, version: string, report: FieldReport): void {
    checkValues(fields, report);
    checkPairs(fields, report);
    checkReservations(fields, report);
    checkEviction(fields, version, report);
    checkGates(fields, version, report);
}
