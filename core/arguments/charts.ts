import type { Input } from "@pulumi/pulumi";

/** Who keeps the network plugin current: our add-ons, or a Helm release. */
export const CniInstall = { Embedded: "embedded", Helm: "helm" } as const;
export type CniInstall = (typeof CniInstall)[keyof typeof CniInstall];

/** A Helm release. */
export interface ChartArgs {
    /** The chart's name in `repository`, an `oci://` reference without a tag, or a path that starts with `./`, `../` or `/`. */
    chart: string;
    /** The repository's URL. It may hold a user and a password. Secret. Default: none. */
    repository?: Input<string>;
    /** The chart's exact version. Default: none, which only a local chart may have; for Cilium's handover, `cniVersion`. */
    version?: string;
    /** The release's namespace, which is made if it is missing. Default: `kube-system`. */
    namespace?: string;
    /** The values, as YAML text. Secret. Default: the chart's own. */
    values?: Input<string>;
}
