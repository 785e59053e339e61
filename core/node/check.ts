import { parseDocument } from "yaml";
import { isMap } from "../data";
import type { Findings, Problem } from "../problems";
import type { Settings } from "../settings/types";
import { parseToml, tomlErrorLine } from "../toml";
import { hasKubeletImage } from "../versions";
import { architectures, downloads, pinnedSums } from "./downloads";
import { hasReconciler } from "./machine";
import { tokenHolders, tokenId } from "./tokens";

function checkExtraConfig({ runtime, kubelet }: Settings, errors: Problem[]): void {
    try {
        const { version = 2 } = parseToml(runtime.extraConfig ?? "");
        if (runtime.cri === "containerd" && version !== 2) {
            const message = "It is merged over a configuration of version 2, so write it in that version's names.";
            errors.push({ path: "runtime.extraConfig", message });
        }
    } catch (error) {
        const line = tomlErrorLine(error);
        errors.push({ path: "runtime.extraConfig", message: `Line ${line} is not valid TOML. Correct it.` });
    }
    const document = parseDocument(kubelet.extraConfig ?? "");
    const [fault] = document.errors;
    let fields: unknown;
    try {
        fields = fault ? undefined : (document.toJS() ?? {});
    } catch {
        // An alias that is undefined or expands too far is reported below.
    }
    if (!isMap(fields)) {
        const cause = fault ? `Line ${fault.linePos?.[0].line ?? 1} is not valid YAML` : "It is not a plain YAML map";
        errors.push({ path: "kubelet.extraConfig", message: `${cause}. Write fields such as "maxPods: 200".` });
        return;
    }
    const owned = { staticPodPath: "the control plane", cgroupDriver: "runtime.cgroupDriver" };
    for (const [field, owner] of Object.entries(owned)) {
        if (!(field in fields)) continue;
        errors.push({ path: "kubelet.extraConfig", message: `${field} has to agree with ${owner}. Leave it out.` });
    }
}

function checkDownloads(settings: Settings, { errors, warnings }: Findings): void {
    const { versions, checksums } = settings.install;
    const wanted = downloads(settings, "controller");
    const keys = wanted.map(({ key }) => key);
    const downloaded = keys.length > 0 ? `Nodes download ${keys.join(", ")}` : "Nodes download nothing";
    for (const download of wanted.filter((it) => !it.sums && pinnedSums(settings, it).length === 0)) {
        errors.push({
            path: `install.checksums.${download.key}-amd64`,
            message: `${download.key} publishes no checksum. Give the SHA-256 of https://${download.url.replace("@ARCH", "amd64").replace("@CPU", "x86_64")}, or that of the arm64 build.`,
        });
    }
    for (const key of Object.keys(versions).filter((it) => !keys.includes(it) || it.startsWith("kube"))) {
        const message = `It has no effect. ${downloaded}; the kubelet and kubectl follow kubernetesVersion.`;
        warnings.push({ path: `install.versions.${key}`, message });
    }
    const sums = keys.flatMap((key) => architectures.map((architecture) => `${key}-${architecture}`));
    for (const key of Object.keys(checksums).filter((it) => !sums.includes(it))) {
        const message = `It has no effect. ${downloaded}; a key is one of those with -amd64 or -arm64.`;
        warnings.push({ path: `install.checksums.${key}`, message });
    }
}

function checkTokens(settings: Settings, { errors, warnings }: Findings): void {
    const taken = new Set(settings.bootstrapTokens.map((token) => token.tokenId));
    for (const holder of tokenHolders(settings)) {
        const id = tokenId(holder);
        if (taken.has(id)) {
            errors.push({ path: holder.path, message: "This token's id is by chance another's too. Raise it by one." });
        }
        taken.add(id);
    }
    const workers = Object.keys(settings.nodes).length + Object.keys(settings.pools).length > 0;
    if (workers && !hasReconciler(settings)) {
        warnings.push({
            path: "nodes",
            message:
                "No node is a controller, so no reconciler approves the workers' requests or applies their roles. " +
                "Add the controllers, or approve each request with kubectl.",
        });
    }
}

function checkKubeletImage({ containerImages, kubernetesVersion }: Settings, { warnings }: Findings): void {
    const isDefault = containerImages.kubelet_image?.endsWith(`/poseidon/kubelet:v${kubernetesVersion}`);
    if (!isDefault || hasKubeletImage(kubernetesVersion)) return;
    warnings.push({
        path: "containerImages.kubelet_image",
        message: `The self-hosted kubelet's default image is not known to exist for ${kubernetesVersion}. Check that it can be pulled, or name an image.`,
    });
}

export function checkNodes(settings: Settings): Findings {
    const findings: Findings = { errors: [], warnings: [] };
    checkExtraConfig(settings, findings.errors);
    checkDownloads(settings, findings);
    checkTokens(settings, findings);
    checkKubeletImage(settings, findings);
    return findings;
}
