import type * as pulumi from "@pulumi/pulumi";
import { refusal } from "../core/problems";
import type { Deployment } from "./deployment";

/** A `ClusterBootstrap` that the same TypeScript or JavaScript program has created. */
export interface ClusterHandle {
    /** The administrator's kubeconfig. */
    kubeconfig: pulumi.Output<string>;
}

const deployments = new WeakMap<ClusterHandle, Deployment>();

/** Lets the package's other components reach a cluster's settings and keys, which are no part of its public API. */
export function shareDeployment(cluster: ClusterHandle, deployment: Deployment): void {
    deployments.set(cluster, deployment);
}

/** Arguments name the interface, because Pulumi's schema analyser refuses a class of the package's own. */
export function deploymentBehind(cluster: ClusterHandle): Deployment {
    const deployment = deployments.get(cluster);
    if (deployment) return deployment;
    const message = "must be a ClusterBootstrap that the same TypeScript or JavaScript program has created.";
    throw refusal([{ path: "cluster", message }]);
}
