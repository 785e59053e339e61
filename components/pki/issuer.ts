import type * as pulumi from "@pulumi/pulumi";
import type { IssuerInput } from "../../core/deployment/issuer-input";
import type { PartialKeys } from "../../core/pki/plan";
import type { Settings } from "../../core/settings";

export interface Issued {
    keys: Promise<PartialKeys>;
    /** What the users of the keys depend on. */
    resources: pulumi.Resource[];
}

/** Creates the resources that hold the keys. `shape` decides which, and none is touched if `input` is refused. */
export type Issuer = (name: string, shape: Settings, input: Promise<IssuerInput>, parent: pulumi.Resource) => Issued;
