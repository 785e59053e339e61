import type { Problem } from "../../core/problems";
import { kubernetesImages, taggedRelease } from "../../core/releases/images";
import { printableKey } from "../../core/settings/mask";
import { oddCharacter, withCause } from "../../core/settings/slips";
import { nearest } from "../../core/settings/suggest";
import type { ClusterDescription } from "../../core/settings/types";
import { kubernetesRelease, supportedKubernetes } from "../../core/releases/versions";
import { toBoolean } from "../conform";
import { Errors, isAbsent, isMap, refuse, valueAt, within, type Data, type Located } from "../data";
import { Translation, type Source } from "../source";
import { strayKeys } from "../stray";
import { moduleVariables, terraformVariables, unusedVariables } from "./variables";

const tokenKeys = new Map([
    ["token_id", "tokenId"],
    ["token-id", "tokenId"],
    ["token_secret", "tokenSecret"],
    ["token-secret", "tokenSecret"],
]);

function renameKeys({ value, place }: Located, names: Map<string, string>): unknown {
    if (!isMap(value)) return value;
    const renamed = Object.fromEntries(Object.entries(value).map(([key, item]) => [names.get(key) ?? key, item]));
    if (Object.keys(renamed).length < Object.keys(value).length)
        refuse(place(), "One key is given in two spellings. Keep one.");
    return renamed;
}

function images(from: Located, warnings: Problem[]): unknown {
    const renamed = renameKeys(from, new Map([["cilium_agent", "cilium"]]));
    if (!isMap(renamed)) return renamed;
    const { flannel, flannel_cni, ...kept } = renamed;
    if (flannel ?? flannel_cni)
        warnings.push({
            path: from.place(),
            message: "The flannel images have no effect: flannel is not one of the network plugins.",
        });
    return kept;
}

/** Typhoon's switches. Only kube-proxy's has an argument. */
function components(from: Located, args: Translation, warnings: Problem[]): void {
    const switches = ["coredns", "kube_proxy", "flannel", "cilium"];
    warnings.push(...strayKeys(from, "components", ["enable", ...switches]));
    for (const name of switches) warnings.push(...strayKeys(within(from, name), `components.${name}`, ["enable"]));
    const proxy = within(from, "kube_proxy", "enable");
    if (!isAbsent(proxy.value)) args.set("kubeProxy.enabled", proxy);
    for (const path of [["enable"], ["coredns", "enable"], ["flannel", "enable"], ["cilium", "enable"]]) {
        if (toBoolean(valueAt(from.value, path)) !== false) continue;
        const message = `components.${path.join(".")} has no effect. CoreDNS is always there; \`cni: none\` leaves the network plugin out.`;
        warnings.push({ path: from.place(path), message });
    }
}

function translate(name: string, from: Located, args: Translation, warnings: Problem[]): void {
    const { value } = from;
    const argument = valueAt(moduleVariables, [name]) as string | undefined;
    if (name === "bootstrap_tokens" && Array.isArray(value)) {
        args.set(
            "bootstrapTokens",
            from,
            value.map((_, index) => renameKeys(within(from, index), tokenKeys)),
        );
    } else if (name === "container_images") args.set("containerImages", from, images(from, warnings));
    else if (argument) args.set(argument, from);
    else if (name === "networking") args.set("cni", from);
    else if (name === "components") components(from, args, warnings);
    else if (name === "conntrack_max_per_core") args.set("kubeProxy.conntrackMaxPerCore", from);
    else if (name === "service_account_issuer")
        args.set("apiServer.serviceAccountIssuers", from, isAbsent(value) ? value : [value]);
    else if (Object.hasOwn(unusedVariables, name))
        warnings.push({ path: from.place(), message: `${name} has no effect. ${unusedVariables[name]}` });
    else {
        // One file often serves a whole root module, so only what looks like a slip is an error.
        const meant = nearest(name, terraformVariables);
        const unknown = `${printableKey(name)} is not a variable of the module`;
        const odd = oddCharacter(name);
        if (meant && looksMistyped(name, meant))
            refuse(from.place(), withCause(`${unknown}. Did you mean ${meant}?`, odd));
        warnings.push({
            path: from.place(),
            message: withCause(`${unknown}, so it has no effect.${meant ? ` The nearest is ${meant}.` : ""}`, odd),
        });
    }
}

/** `pod_cdir` is a slip. `host_cidr` and `dns_servers` are other variables, though they are near ours too. */
function looksMistyped(name: string, meant: string): boolean {
    const letters = (word: string) => [...word.toLowerCase().replace(/[_-]/g, "")];
    const left = letters(meant);
    const extra = letters(name).filter((letter) => !(left.includes(letter) && left.splice(left.indexOf(letter), 1)));
    return extra.length <= 1 && left.length <= 1;
}

/** The module has no version variable: its images say which Kubernetes it runs. */
function versionFromImages(given: Located, merged: Partial<ClusterDescription>): Translation {
    const pinned = Object.keys(kubernetesImages).flatMap((key) => {
        const image = valueAt(given.value, [key]);
        const release =
            typeof image === "string" && image === valueAt(merged.containerImages, [key]) && taggedRelease(image);
        return release ? [{ key, release }] : [];
    });
    const old = pinned.filter(({ release }) => !kubernetesRelease(release));
    if (old[0]) {
        refuse(
            given.place([old[0].key]),
            `container_images pins Kubernetes ${old[0].release} (${old.map(({ key }) => key).join(", ")}), and ${supportedKubernetes} are supported. ` +
                "For a new cluster, remove container_images and set kubernetesVersion in a later input. " +
                "A running cluster must first be upgraded to a supported release, one minor at a time.",
        );
    }
    const beneath = new Translation(given.place());
    if (pinned[0]) beneath.set("kubernetesVersion", within(given, pinned[0].key), pinned[0].release);
    return beneath;
}

/** The arguments that Terraform's variables give. */
export function terraformSource(variables: Located<Data>): Source {
    const args = new Translation(variables.place());
    const warnings: Problem[] = [];
    const errors = new Errors();
    for (const name of Object.keys(variables.value)) {
        // "//" is the comment of Terraform's JSON.
        if (name !== "//") errors.attempt(() => translate(name, within(variables, name), args, warnings));
    }
    errors.throwIfAny();
    return { args, warnings, complete: (merged) => versionFromImages(within(variables, "container_images"), merged) };
}
