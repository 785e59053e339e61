import { pkiFiles } from "../pki/files";
import type { Secrets } from "../pki/types";
import type { Settings } from "../settings/types";
import { agentFiles } from "./agent.generated";
import { controllerDescriber } from "./controller";
import { shortDigest } from "../digest";
import type { Machine } from "../settings/machine";
import type { NodeDescription } from "./part";
import { perFile } from "./files";
import { firstRevisions } from "./revisions";
import { podName } from "./static-pods";
import { workerDescriber } from "./worker";

const fileDigest = perFile(({ path, mode, content }) => shortDigest(path, `${mode}`, content));
const agentDigest = shortDigest(...Object.values(agentFiles));

/** What each role shares is worked out when its first machine is asked for. */
export function nodeDescriber(settings: Settings, secrets: Secrets, revisions = firstRevisions) {
    const pki = pkiFiles(settings, secrets);
    const describers: Partial<Record<Machine["role"], (machine: Machine) => NodeDescription>> = {};
    return (machine: Machine): NodeDescription => {
        const describer = machine.role === "controller" ? controllerDescriber : workerDescriber;
        const node = (describers[machine.role] ??= describer(settings, secrets, pki))(machine);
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
