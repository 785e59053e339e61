import { checkAddons } from "./addons";
import { chartRules } from "./addons/charts";
import { checkControlPlane } from "./control-plane";
import { checkHostFiles, checkWorkerHostFiles } from "./host/files";
import { staticPodRule } from "./host/pods";
import { checkNodes } from "./nodes";
import { checkOverrides } from "./overrides";
import { checkPassThrough } from "./pass-through";
import { InvalidInputError, type Findings } from "../problems";
import { completeSettings } from "../releases/defaults";
import { readArguments } from "../settings/read";
import { problemScrubber } from "../settings/secrets";
import { Review } from "./review";
import { addressRules } from "./rules/addresses";
import { backupRules } from "./rules/backup";
import { controlPlaneRules } from "./rules/control-plane";
import { discoveryRules } from "./rules/discovery";
import { checkIdentities } from "./rules/identity";
import { imageRules } from "./rules/images";
import { kmsRules } from "./rules/kms";
import { machineRules } from "./rules/machines";
import { pathRules } from "./rules/paths";
import { pkiRules } from "./rules/pki";
import { rangeRules } from "./rules/ranges";
import { registryRules } from "./rules/registries";
import { withSupportedReleases } from "./rules/releases";
import { unusedArguments } from "./rules/unused";
import { virtualIpRules } from "./rules/virtual-ip";
import type { ClusterDescription, Settings } from "../settings/types";
import { checkPatches } from "./patches";
import { calicoRules } from "./addons/calico-settings";
import { ciliumRule } from "./addons/cilium";
import { stubDomainRule } from "./addons/dns";

export { unknownValue } from "../settings/read";

const rules = [
    ...controlPlaneRules,
    ...discoveryRules,
    ...kmsRules,
    ...rangeRules,
    ...machineRules,
    ...addressRules,
    ...virtualIpRules,
    ...pathRules,
    ...backupRules,
    ...pkiRules,
    ...imageRules,
    ...chartRules,
    ...registryRules,
    staticPodRule,
    ...calicoRules,
    ciliumRule,
    stubDomainRule,
];
const parts = [checkControlPlane, checkAddons, checkNodes, checkPassThrough, checkHostFiles, checkPatches];

/** Those that a machine's own settings can bear on. The others are slow, and say the same of every machine. */
const partsFor = {
    controller: parts.filter((part) => part !== checkAddons),
    worker: parts
        .filter((part) => part !== checkAddons && part !== checkControlPlane && part !== checkPatches)
        .map((part) => (part === checkHostFiles ? checkWorkerHostFiles : part)),
};

function judge(settings: Settings, review: Review, given: ClusterDescription, chosen: typeof parts): void {
    for (const rule of rules) rule(settings, review, given);
    for (const checkPart of chosen) {
        try {
            review.add(checkPart(settings, (...paths) => review.knows(...paths)));
        } catch (error) {
            // These render the cluster, which settings that are already refused need not allow.
            if (review.errors.length === 0) throw error;
        }
    }
    unusedArguments(settings, review, given);
}

function check(input: unknown, allowUnknown: boolean): Findings & { settings?: Settings } {
    const { description, errors, warnings, doubtful } = readArguments(input, { allowUnknown });
    const review = new Review();
    for (const error of errors) review.errors.push(error);
    for (const warning of warnings) review.warnings.push(warning);
    for (const path of doubtful) review.doubt(path);

    const given = withSupportedReleases(description, review);
    const settings = completeSettings(given);
    judge(settings, review, given, parts);
    checkIdentities(settings, review);
    checkOverrides(settings, review, given, (own, part, ownGiven, role) => judge(own, part, ownGiven, partsFor[role]));

    const scrub = problemScrubber(description);
    const findings = { errors: review.errors.map(scrub), warnings: review.warnings.map(scrub) };
    return findings.errors.length === 0 ? { settings, ...findings } : findings;
}

/** Finds every problem in a description. Without errors, it also gives the settings. */
export function checkArguments(input: unknown): Findings & { settings?: Settings } {
    return check(input, false);
}

/** The settings of a description. Throws one `InvalidInputError` that lists every problem. */
export function resolveSettings(input: unknown): Settings {
    const { settings, errors } = checkArguments(input);
    if (!settings) throw new InvalidInputError(errors);
    return settings;
}

/**
 * Checks all that can be checked while `unknownValue` stands for each Output. `shape` has harmless stand-ins in their
 * place: it decides which resources exist, and none of its addresses or keys may reach one.
 */
export function checkPartial(input: unknown): Findings & { shape?: Settings } {
    const { settings, ...findings } = check(input, true);
    return settings ? { shape: settings, ...findings } : findings;
}
