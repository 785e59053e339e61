import { addonManifests } from "../addons";
import { isHandedOver } from "../addons/cilium/handover";
import type { Manifest } from "../manifest";
import type { Settings } from "../settings/types";
import { hasReconciler } from "../settings/machine";
import { autoApprovalPath, nodeManifests } from "../joining/manifests";
import { tokenManifests } from "../joining/tokens";

/** What controllers apply and `ClusterAddons` manages. Where the reconciler runs, it alone approves new nodes. */
export function appliedManifests(settings: Settings, seed: string): Manifest[] {
    const forNodes = nodeManifests(settings).filter(
        ({ path }) => path !== autoApprovalPath || !hasReconciler(settings),
    );
    const addons = addonManifests(settings).filter(({ path }) => !isHandedOver(settings, path));
    // Workers wait for their tokens, and take longest to join.
    return [...forNodes, ...tokenManifests(settings, seed), ...addons];
}
