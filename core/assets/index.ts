import { addonManifests } from "../addons";
import { handsOver } from "../addons/cilium/handover";
import { cniValuesText } from "../addons/cilium/values";
import { controlPlaneFiles, staticPods } from "../control-plane";
import { discoveryAssets } from "../control-plane/discovery";
import { kubeadmAssets } from "../kubeadm";
import { type KubeconfigOptions, renderKubeconfig } from "../kubeconfig";
import { type Manifest, toYamlStream } from "../manifest";
import { balancerPod } from "../node/balancer";
import { nodeManifests } from "../joining/manifests";
import { sharedToken, tokenManifests } from "../joining/tokens";
import { holderOf, pkiFiles, trustChain } from "../pki/files";
import { leafNames } from "../pki/names";
import type { Secrets } from "../pki/types";
import { maskSettings } from "../settings";
import type { Settings } from "../settings/types";
import { adminServerUrl, controllersOf, serverUrl } from "../topology";

function staticManifests(settings: Settings): Manifest[] {
    const balancer = balancerPod(settings, "controller");
    return controllersOf(settings).flatMap((controller) =>
        [...staticPods(settings, controller), ...(balancer ? [{ name: "haproxy", pod: balancer }] : [])].map(
            ({ name, pod }) => ({ path: `static-manifests/${controller.name}/${name}.yaml`, objects: [pod] }),
        ),
    );
}

function serialise(manifests: Manifest[]): Record<string, string> {
    return Object.fromEntries(manifests.map(({ path, objects }) => [path, toYamlStream(objects)]));
}

function manifestFiles(settings: Settings): Record<string, string> {
    return serialise([...staticManifests(settings), ...addonManifests(settings), ...nodeManifests(settings)]);
}

/** The static pods and add-ons, by asset path. They are rendered from masked settings, so they hold no secret. */
export function publicManifests(settings: Settings): Record<string, string> {
    return manifestFiles(maskSettings(settings));
}

function configFiles(settings: Settings): Record<string, string> {
    const files = controllersOf(settings).flatMap((controller) =>
        Object.entries(controlPlaneFiles(settings, controller)).map(([path, content]) => [
            `config/${controller.name}/${path.split("/").at(-1)}`,
            content,
        ]),
    );
    return Object.fromEntries(files);
}

/** The control plane's configuration files, with secrets masked. */
export function publicConfigFiles(settings: Settings): Record<string, string> {
    return configFiles(maskSettings(settings));
}

function kubeconfig(settings: Settings, secrets: Secrets, server: string, user: KubeconfigOptions["user"]): string {
    return renderKubeconfig({ name: settings.clusterName, ca: { data: trustChain(secrets.clusterCa) }, server, user });
}

/** A kubeconfig for people, with the administrator's or the break-glass leaf. */
export function adminKubeconfig(settings: Settings, secrets: Secrets, leaf: string = leafNames.admin): string {
    return kubeconfig(settings, secrets, adminServerUrl(settings), holderOf(secrets, leaf));
}

export function kubeletKubeconfig(settings: Settings, secrets: Secrets): string {
    const user = settings.enableTlsBootstrap
        ? { token: sharedToken(settings, secrets.tokenSeed) }
        : holderOf(secrets, leafNames.sharedKubelet);
    return kubeconfig(settings, secrets, serverUrl(settings), user);
}

/** Every asset but the boot files, by path. `rendered` is `publicManifests(settings)`, if the caller has it already. */
export function renderAssets(
    settings: Settings,
    secrets: Secrets,
    rendered?: Record<string, string>,
): Record<string, string> {
    const reusable = rendered && JSON.stringify(maskSettings(settings)) === JSON.stringify(settings);
    const admin = adminKubeconfig(settings, secrets);
    const keyFiles = Object.entries(pkiFiles(settings, secrets)).map(([name, content]) => [`tls/${name}`, content]);
    return {
        "auth/kubeconfig": admin,
        [`auth/${settings.clusterName}-config`]: admin,
        "auth/kubeconfig-break-glass": adminKubeconfig(settings, secrets, leafNames.breakGlass),
        "auth/kubeconfig-kubelet": kubeletKubeconfig(settings, secrets),
        ...Object.fromEntries(keyFiles),
        ...configFiles(settings),
        ...(reusable ? rendered : manifestFiles(settings)),
        ...serialise(tokenManifests(settings, secrets.tokenSeed)),
        ...discoveryAssets(settings, [secrets.serviceAccountKey.active, ...secrets.serviceAccountKey.others]),
        ...(handsOver(settings) && { "helm/cni-values.yaml": cniValuesText(settings) }),
        ...kubeadmAssets(settings, secrets),
    };
}
