import type { Manifest } from "../../manifest";
import type { Settings } from "../../settings/types";
import { folder } from "../objects";
import { parseObjects } from "../parse";
import { compactCrds } from "./crds";
import { felixConfiguration, ipPools, metadataPolicy } from "./network";
import { calicoAccounts } from "./rbac";
import { calicoConfig, calicoControllers, calicoNode } from "./workloads";
import { bgpObjects } from "./bgp";

export function calicoManifests(settings: Settings): Manifest[] {
    const { crds } = settings.calico;
    return folder("calico", {
        crds: crds ? parseObjects(crds).objects : compactCrds(),
        rbac: calicoAccounts(),
        config: [calicoConfig(settings)],
        network: [...ipPools(settings), felixConfiguration(settings)],
        bgp: bgpObjects(settings),
        "metadata-policy": metadataPolicy(settings),
        daemonset: [calicoNode(settings)],
        controllers: [calicoControllers(settings)],
    });
}
