// A script unpacks one release into a folder, and hands over to the agent in it. See agent/release.sh.
import { agentFiles } from "../node/agent.generated";
import { type NodeFile, perFile } from "../node/files";
import type { Module, NodeDescription } from "../node/part";
import { podName } from "../node/static-pods";
import { assignments, shebang, shellQuote } from "../shell";
import type { Pieces } from "./pack";

function put(mode: number, name: string, content: string): string {
    let end = "EOF";
    while (content.includes(end)) end += "_";
    return `put ${mode.toString(8)} ${shellQuote(name)} <<'${end}'\n${content}${end}`;
}

const putIn = (tree: string) => perFile(({ mode, path, content }) => put(mode, tree + path, content));
const [putFile, putWatcher] = [putIn("files"), putIn("units")];
const putPod = perFile((pod: NodeFile) => put(pod.mode, `pods/${podName(pod)}.yaml`, pod.content));

/** Packed scripts have no room for comments and indentation. */
function stripped(text: string): string {
    return text.replace(/^ *(#.*\n|\n)?/gm, "");
}

const modulesIn = (form: (text: string) => string) =>
    Object.fromEntries(
        Object.entries(agentFiles).map(([name, text]) => [
            name,
            put(0o600, name.endsWith(".sh") ? `agent/${name}` : name, form(text)),
        ]),
    ) as Record<Module, string>;
const modules = { whole: modulesIn(String), stripped: modulesIn(stripped) };

const preamble = `set -euo pipefail
((EUID == 0)) || { echo "Run this as root." >&2 && exit 1; }
RELEASE=$(mktemp -d /run/cluster-bootstrap.XXXXXX)
trap 'rm -rf "$RELEASE"' EXIT
put() { mkdir -p "$(dirname "$RELEASE/$2")" && cat >"$RELEASE/$2" && chmod "$1" "$RELEASE/$2"; }`;

/** The variables that differ between the workers of a cluster. */
const isOwn = (name: string) => /^(DIGEST|RECORD|NAME|ADDRESS|FAMILIES|CERT|KEY|CREDENTIALS|NOT_\w+)$/.test(name);

export interface ScriptForm {
    /** Only what a first boot needs. */
    firstBoot: boolean;
    /** The modules keep their comments. */
    readable: boolean;
}

/** Bash reads the braces whole, so a script that arrives cut short does nothing. */
export function script(node: NodeDescription, { firstBoot, readable }: ScriptForm): Pieces {
    const names = new Set<Module>(["run", ...node.modules, ...(firstBoot ? [] : node.changeModules)]);
    const files = node.files.filter((file) => !(firstBoot && file.scriptOnly));
    const lacksAddons = firstBoot && node.files.some((file) => file.scriptOnly && file.path.endsWith("/objects.yaml"));
    const variables = Object.entries({ ...node.variables, ...(lacksAddons && { ADDONS: "" }) });
    const group = (own: boolean) => assignments(Object.fromEntries(variables.filter(([name]) => isOwn(name) === own)));
    const [sharedVariables, ownVariables] = [group(false), group(true)];
    const environment = put(0o600, "release.env", `${sharedVariables}\n${ownVariables}\n`);
    const cut = environment.lastIndexOf(ownVariables);
    const shared = [
        `${shebang}\n# shellcheck disable=SC1091\n{\n${preamble}`,
        ...[...names].map((name) => modules[readable ? "whole" : "stripped"][name]),
        ...(firstBoot ? [] : node.watchers.map(putWatcher)),
        ...node.pods.map(putPod),
        ...files.filter((file) => !file.own).map(putFile),
        environment.slice(0, cut),
    ];
    const own = [
        environment.slice(cut),
        ...files.filter((file) => file.own).map(putFile),
        `. "$RELEASE/run" ${firstBoot ? "first_boot" : 'main "$@"'}\nexit\n}\n`,
    ];
    return [shared.join("\n"), own.join("\n")];
}

/** A script that runs the compressed one. `status` reads the digest and the record, so they stay readable. */
export function selfUnpacking(
    { variables: { DIGEST = "", RECORD = "" } }: NodeDescription,
    gzipBase64: string,
): string {
    const lines = gzipBase64.replace(/.{1,4000}/g, "$&\n");
    const unpack = `script=$(base64 -d <<'EOF' | gzip -d\n${lines}EOF\n) || exit 1\neval "$script"`;
    return `${shebang}\n# shellcheck disable=SC2034\n${assignments({ DIGEST, RECORD })}\n${unpack}\n`;
}
