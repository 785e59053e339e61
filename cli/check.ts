import { maskSettings } from "../core/settings";
import { controllersOf } from "../core/topology";
import { examineInputs, loadInputs, type InputOptions } from "./input";
import { count } from "../operations/words";
import { say } from "./terminal";

export async function check(inputs: string[], options: InputOptions & { json?: boolean }): Promise<void> {
    if (options.json) {
        const { settings, errors, warnings } = await examineInputs(inputs, options);
        say(JSON.stringify({ settings: settings ? maskSettings(settings) : null, errors, warnings }, null, 2));
        if (errors.length > 0) process.exitCode = 1;
        return;
    }
    const { settings, warnings } = await loadInputs(inputs, options);
    const parts = [
        `Kubernetes ${settings.kubernetesVersion}`,
        count(controllersOf(settings).length, "controller"),
        count(Object.values(settings.nodes).filter((node) => node.role === "worker").length, "worker"),
        count(Object.keys(settings.pools).length, "pool"),
        count(warnings.length, "warning"),
    ];
    say(`${settings.clusterName} is valid: ${parts.join(", ")}.`);
}
