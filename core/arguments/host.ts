import type { Input } from "@pulumi/pulumi";
import type { NodeRole } from "./nodes";

/** A file of your own on the machines. */
export interface HostFile {
    /** Its text, which arrives byte for byte. Only `files` and `plan` show it, and only if `mode` lets others read. Secret. */
    content: Input<string>;
    /** Its permissions in octal. Default: `0644`. */
    mode?: string;
    /** The machines that get it. Default: all. */
    roles?: NodeRole[];
    /** What restarts when it changes: a pod such as `kube-apiserver` or one of `staticPods`, `kubelet`, `runtime`, or a unit such as `chronyd.service`. Default: none. */
    restart?: string[];
}

/** Shell scripts that run as root within a node's change. One that fails ends the change, which is taken back. */
export interface HostHooks {
    /** Runs before anything is fetched or installed, whenever the node's files change. Secret. Default: none. */
    beforeInstall?: Input<string>;
    /** Runs once the node is healthy on its new files, before they are committed. Secret. Default: none. */
    afterInstall?: Input<string>;
    /** Runs before the node is drained for another release of Kubernetes. Secret. Default: none. */
    beforeDrain?: Input<string>;
}

/** A static pod of your own. */
export interface StaticPodArgs {
    /** One Pod, as YAML text. Its namespace is `kube-system` unless it names another. Secret. */
    manifest: Input<string>;
    /** The machines that run it. Default: all. */
    roles?: NodeRole[];
}
