// What tells one machine from another must not be given to several.
import { readKubernetesMap } from "../../kubernetes-yaml";
import { machineSettings, machinesOf, pathOf } from "../../settings/machine";
import type { Settings } from "../../settings/types";
import { listItems, parseFlag } from "../../static-pod/flags";
import type { Review } from "../review";

const isAnyAddress = (value: string) => listItems(value).every((item) => item === "::" || item === "0.0.0.0");

/** It sees all machines at once, so it is not among the rules that run on each machine's settings. */
export function checkIdentities(cluster: Settings, review: Review): void {
    const said = new Set<string>();
    const say = (list: "error" | "warn", path: string, message: string) => {
        if (!said.has(path)) review[list](path, message);
        said.add(path);
    };
    const holders = new Set<string>();
    const seen = new Set<Settings>();
    for (const machine of machinesOf(cluster)) {
        const settings = machineSettings(cluster, machine);
        const own = cluster[`${machine.kind}s`][machine.name]?.kubelet;
        const at = (key: keyof Settings["kubelet"]) =>
            `${own?.[key] === undefined ? "" : `${pathOf(machine)}.`}kubelet.${key}`;
        const { extraFlags, extraConfig, providerIdCommand } = settings.kubelet;
        extraFlags.map(parseFlag).forEach((flag, index) => {
            const path = `${at("extraFlags")}[${index}]`;
            if (flag?.name === "node-ip" && machine.addresses.length > 0) {
                say("error", path, `--node-ip clashes with ${pathOf(machine)}.address. Remove one of them.`);
            }
            if (flag?.name !== "provider-id" && (flag?.name !== "node-ip" || isAnyAddress(flag.value))) return;
            if (machine.kind === "pool" || holders.has(`${flag.name}=${flag.value}`)) {
                const remedy = flag.name === "node-ip" ? "each node's address" : "kubelet.providerIdCommand";
                say("error", path, `--${flag.name} would be the same on several machines. Set ${remedy} instead.`);
            }
            holders.add(`${flag.name}=${flag.value}`);
        });
        if (seen.has(settings)) continue;
        seen.add(settings);
        if (providerIdCommand !== undefined && readKubernetesMap(extraConfig ?? "").map.providerID) {
            say("error", at("providerIdCommand"), "clashes with providerID in kubelet.extraConfig: remove one of them");
        }
    }
}
