import type * as pulumi from "@pulumi/pulumi";
import { type Deployment, deploymentOf } from "./deployment";

/** A `ClusterBootstrap` that the same TypeScript or JavaScript program has created. */
export interface ClusterHandle {
    /** The administrator's kubeconfig. */
    kubeconfig: pulumi.Output<string>;
}

/** Arguments name the interface, because Pulumi's schema analyser refuses a class of the package's own. */
export function deploymentBehind(cluster: ClusterHandle): Deployment {
    return deploymentOf(cluster as unknown as pulumi.Resource);
}
