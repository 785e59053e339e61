import type { KubernetesObject } from "../../manifest";
import type { Settings } from "../../settings/types";
import { calicoObject } from "./network";

/** It follows the address alone, so that reordering the peers closes no session. */
const peerName = (address: string) => `peer-${address.replace(/:$/, ":0").replace(/[.:]/g, "-")}`;

/** Without `calico.bgp` there are none, and the user may keep their own in `extraManifests`. */
export function bgpObjects({ calico: { bgp } }: Settings): KubernetesObject[] {
    if (!bgp) return [];
    return [
        calicoObject("BGPConfiguration", "default", { asNumber: bgp.asNumber, nodeToNodeMeshEnabled: bgp.mesh }),
        ...bgp.peers.map(({ address, asNumber, nodeSelector }) =>
            calicoObject("BGPPeer", peerName(address), {
                peerIP: address,
                asNumber,
                ...(nodeSelector && { nodeSelector }),
            }),
        ),
    ];
}
