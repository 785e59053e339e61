// Text that we hand to other programs, judged as they would judge it. Flags are in ../control-plane/flags.ts.
import type { Findings } from "../../problems";
import type { Settings } from "../../settings/types";
import { checkAuditPolicy } from "./audit-policy";
import { checkKubeletConfig } from "./kubelet";
import { checkKubeletFlags } from "./kubelet-flags";
import { checkPem } from "./pem";
import { checkRuntimeConfig } from "./runtime";
import { checkKubeProxyConfig } from "./kube-proxy";

export function checkPassThrough(settings: Settings): Findings {
    const findings: Findings = { errors: [], warnings: [] };
    for (const check of [
        checkAuditPolicy,
        checkPem,
        checkRuntimeConfig,
        checkKubeletConfig,
        checkKubeletFlags,
        checkKubeProxyConfig,
    ])
        check(settings, findings);
    return findings;
}
