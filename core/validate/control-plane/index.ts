import { checkEtcd } from "../etcd";
import { checkKubeadm } from "../kubeadm";
import { isIP } from "../../network/addresses";
import type { Findings } from "../../problems";
import { proxyEnvironment } from "../../proxy";
import type { Settings } from "../../settings/types";
import { splitFamilies } from "../../topology";
import { kubeletHosts, usesOidcFlags } from "../../control-plane/api-server";
import { checkExtraFlags } from "./flags";
import { listItems, parseFlags } from "../../static-pod/flags";

const modeFlags = { Webhook: "authorization-webhook-config-file", ABAC: "authorization-policy-file" };

function checkAuthorization(settings: Settings, { errors, warnings }: Findings): void {
    const extra = parseFlags(settings.kubeApiserverExtraFlags);
    if (extra.has("authorization-config")) return;
    const byFlag = extra.get("authorization-mode");
    const modes = byFlag ? listItems(...byFlag) : settings.apiServer.authorizationModes;
    const path = byFlag ? "kubeApiserverExtraFlags" : "apiServer.authorizationModes";
    if (modes.includes("AlwaysAllow")) {
        warnings.push({ path, message: "AlwaysAllow gives every pod and token every right. Use Node and RBAC." });
    } else if (!modes.includes("RBAC")) {
        errors.push({
            path,
            message: "The control plane and the administrator have their rights through RBAC. Add it.",
        });
    } else if (!modes.includes("Node")) {
        warnings.push({ path, message: "Without Node, RBAC cannot keep a kubelet from other nodes' Secrets. Add it." });
    }
    if (new Set(modes).size < modes.length) {
        errors.push({ path, message: "The API server refuses an authorizer that is named twice. Remove one." });
    }
    for (const [mode, flag] of Object.entries(modeFlags)) {
        if (modes.includes(mode) === extra.has(flag)) continue;
        errors.push({
            path,
            message: `${mode} and --${flag} in kubeApiserverExtraFlags go together. Give both or neither.`,
        });
    }
}

function checkOidcFlags(settings: Settings, { errors }: Findings): void {
    const extra = parseFlags(settings.kubeApiserverExtraFlags);
    const missing = ["oidc-issuer-url", "oidc-client-id"].find((needed) => !extra.has(needed));
    if (usesOidcFlags(extra) && missing && !settings.apiServer.oidc) {
        errors.push({
            path: "kubeApiserverExtraFlags",
            message: `The --oidc- flags need --${missing} too. Add it, or use apiServer.oidc.`,
        });
    }
}

/** Linux starts no program that has a longer variable. */
const longestVariable = 128 * 1024 - "NO_PROXY=\0".length;

function checkProxy(settings: Settings, { errors, warnings }: Findings): void {
    if (!settings.proxy.url || settings.nodeCidrs.length > 0) return;
    const { NO_PROXY = "" } = proxyEnvironment(settings, kubeletHosts(settings));
    if (NO_PROXY.length > longestVariable) {
        errors.push({
            path: "nodeCidrs",
            message: "There are too many nodes to name each in the API server's NO_PROXY. Set their ranges here.",
        });
    }
    if (settings.proxy.noProxy.some((entry) => entry === "*" || entry.includes("/"))) return;
    const hasIp = (address?: string) => splitFamilies(address).some((part) => isIP(part) !== 0);
    const unknown = [
        ...Object.keys(settings.pools).map((name) => `pool ${name}`),
        ...Object.entries(settings.nodes).flatMap(([name, { address }]) => (hasIp(address) ? [] : [`node ${name}`])),
        ...(settings.bootstrapTokens.length > 0 ? ["the machines that use bootstrapTokens"] : []),
    ];
    if (unknown.length === 0) return;
    const others = unknown.length > 1 ? ` and ${unknown.length - 1} more` : "";
    warnings.push({
        path: "nodeCidrs",
        message:
            `The IP addresses of ${unknown[0]}${others} are not known, so the API server will dial their kubelets ` +
            "through the proxy, and kubectl logs and exec may fail. Set the machines' ranges here.",
    });
}

/**
 * What the control plane's programs would refuse, or do badly. `knows` says whether arguments hold no stand-in, for
 * the checks that complain of something missing.
 */
export function checkControlPlane(settings: Settings, knows: (...paths: string[]) => boolean = () => true): Findings {
    const findings: Findings = { errors: [], warnings: [] };
    if (knows("kubeApiserverExtraFlags", "apiServer.authorizationModes")) {
        checkAuthorization(settings, findings);
        checkOidcFlags(settings, findings);
    }
    checkExtraFlags(settings, findings);
    checkEtcd(settings, findings);
    if (knows("nodes", "nodeCidrs", "proxy.noProxy")) checkProxy(settings, findings);
    if (settings.kubeadm.enabled) checkKubeadm(settings, findings);
    return findings;
}
