// The name and the provider ID that a machine finds out for itself: see agent/with-identity.sh.
import { when } from "../data";
import { nodePaths } from "../layout";
import type { Machine } from "../settings/machine";
import type { Settings } from "../settings/types";
import { type NodeFile, optional, privateFile } from "./files";
import type { Module } from "./part";

export interface Identity {
    files: NodeFile[];
    modules: Module[];
    /** For the kubelet's unit: where the script leaves the answers, and the flags that read them. */
    environmentFiles: string[];
    flags: string[];
}

export function identityOf({ kubelet, paths }: Settings, { kind }: Machine): Identity {
    const questions = [
        // A machine in `nodes` has a credential for its key there.
        ["node-name", kind === "pool" ? kubelet.nodeNameCommand : undefined, "--hostname-override=${NODE_NAME}"],
        ["provider-id", kubelet.providerIdCommand, "--provider-id=${PROVIDER_ID}"],
    ] as const;
    const asked = questions.flatMap(([name, command, flag]) => (command === undefined ? [] : { name, command, flag }));
    return {
        files: asked.map(({ name, command }) => optional(privateFile(`${paths.work}/${name}.sh`, command))),
        modules: when<Module>(asked.length, "with-identity.sh"),
        environmentFiles: asked.map(({ name }) => `${nodePaths.config}/${name}.env`),
        flags: asked.map(({ flag }) => flag),
    };
}
