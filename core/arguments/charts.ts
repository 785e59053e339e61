import type { Input } from "@pulumi/pulumi";

/** Who keeps the network plugin current: our add-ons, or a Helm release. */
export const CniInstall = { Embedded: "embedded", Helm: "helm" } as const;
export type CniInstall = (typeof CniInstall)[keyof typeof CniInstall];

/** A Helm release. */
export interface ChartArgs {
    /** The chart's name in `repository`, an `oci://` reference, or a local path. */
    chart: string;
    /** The repository's URL. Default: none. */
    repository?: Input<string>;
    /** The chart's version. Default: none, which only a local chart may have. */
    version?: string;
    /** The release's namespace. Default: `kube-system`. */
    namespace?: string;
    /** The values, as YAML text. Secret. Default: the chart's own. */
    values?: Input<string>;
}
