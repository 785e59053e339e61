import type { Input } from "@pulumi/pulumi";
import type { NodeRole } from "./nodes";

/** A file of your own on the machines. */
export interface HostFile {
    /** Its text. */
    content: Input<string>;
    /** Its permissions in octal. Default: `0644`. */
    mode?: string;
    /** The machines that get it. Default: all. */
    roles?: NodeRole[];
    /** What restarts when it changes, such as `kube-apiserver`, `kubelet` or a systemd unit. Default: none. */
    restart?: string[];
}

/** Shell scripts that run as root within a node's change. One that fails ends the change, which is taken back. */
export interface HostHooks {
    /** Runs before anything is fetched or installed. Secret. Default: none. */
    beforeInstall?: Input<string>;
    /** Runs once the node is healthy on its new files, before they are committed. Secret. Default: none. */
    afterInstall?: Input<string>;
    /** Runs before the node is drained. Secret. Default: none. */
    beforeDrain?: Input<string>;
}

/** A static pod of your own. */
export interface StaticPodArgs {
    /** One Pod, as YAML text. */
    manifest: Input<string>;
    /** The machines that run it. Default: all. */
    roles?: NodeRole[];
}
