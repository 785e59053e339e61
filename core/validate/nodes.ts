import type { Findings } from "../problems";
import type { Settings } from "../settings/types";
import { hasKubeletImage } from "../releases/versions";
import { architectures, downloads, pinnedSums } from "../node/downloads";
import { distinctSettings, hasReconciler } from "../settings/machine";
import { tokenHolders, tokenId } from "../joining/tokens";

function checkDownloads(settings: Settings, { errors, warnings }: Findings): void {
    const { versions, checksums } = settings.install;
    const wanted = downloads(settings, "controller");
    const keys = [
        ...new Set(distinctSettings(settings).flatMap((own) => downloads(own, "controller").map(({ key }) => key))),
    ];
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
    checkDownloads(settings, findings);
    checkTokens(settings, findings);
    checkKubeletImage(settings, findings);
    return findings;
}
