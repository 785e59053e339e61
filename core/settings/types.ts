import type { Unwrap } from "@pulumi/pulumi";
import type { ClusterBootstrapArgs } from "../arguments";
import type { Filled } from "./fields";
import type { argumentSchema } from "./schema";

/** The arguments as plain data: what a `cluster.yaml` holds, and what the readers of other formats return. */
export type ClusterDescription = Unwrap<ClusterBootstrapArgs>;

/**
 * Checked arguments with their defaults, in the arguments' own shape. Versions have no leading `v`.
 * `containerImages` holds the final reference of every image that the cluster runs, and of no other.
 */
export type Settings = Filled<typeof argumentSchema>;

export type PoolSettings = Settings["pools"][string];
export type OidcSettings = NonNullable<Settings["apiServer"]["oidc"]>;
