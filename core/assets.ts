import { addonManifests } from "./addons";
import { controlPlaneFiles, staticPods } from "./control-plane";
import { kubeadmAssets } from "./kubeadm";
import { renderKubeconfig } from "./kubeconfig";
import { type Manifest, toYamlStream } from "./manifest";
import { balancerPod } from "./node/balancer";
import { nodeManifests } from "./node/manifests";
import { sharedToken, tokenManifests } from "./node/tokens";
import { leafOf, pkiFiles, trustChain } from "./pki/files";
import { leafNames } from "./pki/names";
import type { Secrets } from "./pki/types";
import { maskSettings } from "./settings/mask";
import type { Settings } from "./settings/types";
import { adminServerUrl, controllersOf, serverUrl } from "./topology";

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

export function kubeconfigs(settings: Settings, secrets: Secrets) {
    const cluster = { name: settings.clusterName, ca: { data: trustChain(secrets.clusterCa) } };
    function holderOf(name: string) {
        const { cert, key } = leafOf(secrets, name);
        return { cert: { data: cert }, key: { data: key } };
    }
    const forPeople = (name: string) =>
        renderKubeconfig({ ...cluster, server: adminServerUrl(settings), user: holderOf(name) });
    const kubelet = settings.enableTlsBootstrap
        ? { token: sharedToken(settings, secrets.tokenSeed) }
        : holderOf(leafNames.sharedKubelet);
    return {
        admin: forPeople(leafNames.admin),
        breakGlass: forPeople(leafNames.breakGlass),
        kubelet: renderKubeconfig({ ...cluster, server: serverUrl(settings), user: kubelet }),
    };
}

/** Every asset but the boot files, by path. */
export function renderAssets(settings: Settings, secrets: Secrets): Record<string, string> {
    const { admin, breakGlass, kubelet } = kubeconfigs(settings, secrets);
    const configFiles = controllersOf(settings).flatMap((controller) =>
        Object.entries(controlPlaneFiles(settings, controller)).map(([path, content]) => [
            `config/${controller.name}/${path.split("/").at(-1)}`,
            content,
        ]),
    );
    const keyFiles = Object.entries(pkiFiles(settings, secrets)).map(([name, content]) => [`tls/${name}`, content]);
    return {
        "auth/kubeconfig": admin,
        [`auth/${settings.clusterName}-config`]: admin,
        "auth/kubeconfig-break-glass": breakGlass,
        "auth/kubeconfig-kubelet": kubelet,
        ...Object.fromEntries([...keyFiles, ...configFiles]),
        ...manifestFiles(settings),
        ...serialise(tokenManifests(settings, secrets.tokenSeed)),
        ...kubeadmAssets(settings, secrets),
    };
}
