import { pkiFiles } from "../pki/files";
import type { Secrets } from "../pki/types";
import type { Settings } from "../settings/types";
import { agentFiles } from "./agent.generated";
import { controllerDescriber } from "./controller";
import { shortDigest } from "../digest";
import { type Machine, machineSettings } from "../settings/machine";
import type { NodeDescription } from "./part";
import { perFile } from "./files";
import { firstRevisions } from "./revisions";
import { podName } from "./static-pods";
import { workerDescriber } from "./worker";

const fileDigest = perFile(({ path, mode, content }) => shortDigest(path, `${mode}`, content));
const agentDigest = shortDigest(...Object.values(agentFiles));

/** What the machines of one role and with the same settings share is worked out when the first is asked for. */
export function nodeDescriber(settings: Settings, secrets: Secrets, revisions = firstRevisions) {
    const pki = pkiFiles(settings, secrets);
    const bySettings = new Map<Settings, Partial<Record<Machine["role"], (machine: Machine) => NodeDescription>>>();
    return (machine: Machine): NodeDescription => {
        const describer = machine.role === "controller" ? controllerDescriber : workerDescriber;
        const own = machineSettings(settings, machine);
        const describers = bySettings.get(own) ?? {};
        bySettings.set(own, describers);
        const node = (describers[machine.role] ??= describer(own, secrets, pki))(machine);
        const files = [...node.files, ...node.pods];
        const optional = files.filter((file) => file.optional).map(({ path }) => path);
        const digest = shortDigest(JSON.stringify(node.variables), agentDigest, ...files.map(fileDigest));
        return {
            ...node,
            variables: {
                DIGEST: digest,
                ...node.variables,
                RECORD: `${node.variables.RECORD} revision=${revisions[machine.role]}`,
                OPTIONAL: optional.join("\n"),
            },
        };
    };
}

/** A digest for each program of a machine. Where it differs between two renderings, the program restarts. */
export function restartMarks({ files, pods, restarts, variables }: NodeDescription): Record<string, string> {
    const downloads = `${variables.DOWNLOADS}`.split("\n");
    const units = Object.entries(restarts).map(([unit, paths]) => {
        const read = files.filter(({ path }) => paths.includes(path)).map(fileDigest);
        return [unit, shortDigest(...read, ...downloads.filter((line) => line.startsWith(`${unit} `)))];
    });
    return Object.fromEntries([...units, ...pods.map((pod) => [podName(pod), fileDigest(pod)])]);
}
