import type { Target } from "../../api/client";
import { type Kubeconfig, targetOf } from "../../api/kubeconfig";
import { readYaml } from "./disk";

export function readKubeconfig(file: string): Target {
    const [config] = readYaml<Kubeconfig>(file);
    if (!config) throw new Error(`${file} is missing or empty. Name a kubeconfig with --kubeconfig, or add --offline.`);
    return targetOf(config, file);
}
