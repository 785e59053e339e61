import type { Input } from "@pulumi/pulumi";

/** A change to one object that we render: an add-on or a static pod. */
export interface PatchArgs {
    /** The object. A patch that matches none is an error. */
    target: PatchTarget;
    /**
     * As YAML text: a mapping is a strategic merge patch, and a list a JSON patch. Public output leaves it out if it is
     * a secret Output, or if its first line is `# secret`.
     */
    patch: Input<string>;
}

/** The object that a patch changes. */
export interface PatchTarget {
    /** Its kind, such as `Deployment`. A static pod's is `Pod`. */
    kind: string;
    /** Its name, such as `coredns` or `kube-apiserver`. */
    name: string;
    /** Its namespace. Default: any. */
    namespace?: string;
}
