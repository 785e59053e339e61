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
    return `put ${mode.toString(8)} ${shellQuote(name)} <<'${end}'\n${content}${end}\n`;
}

/** Bash and user data's YAML each change some characters, and our commands look for the lines of three variables. */
function putVerbatim(mode: number, name: string, content: string): string {
    const through = (command: string, text: string) =>
        put(mode, name, text).replace(/^(.*) (<<'\w+')\n/, `${command} $2 | $1\n`);
    if (/[^\t\n -~]|^(DIGEST|RECORD|NOT_AFTER)=/m.test(content)) {
        const encoded = Buffer.from(content).toString("base64");
        return through("base64 -d", encoded.replace(/.{1,4000}/g, "$&\n"));
    }
    return /[^\n]$/.test(content) ? through("head -c-1", `${content}\n`) : put(mode, name, content);
}

const isPem = ({ content, verbatim }: NodeFile) => !verbatim && content.startsWith("-----BEGIN");

const putIn = (tree: string) =>
    perFile(({ mode, path, content, verbatim }) => (verbatim ? putVerbatim : put)(mode, tree + path, content));
const [putFile, putWatcher] = [putIn("files"), putIn("units")];
/** Line ends inside a key cost a controller's user data 600 bytes, so `fold` puts them back. */
const putUnfolded = perFile((file: NodeFile) => {
    if (/^.{65}/m.test(file.content)) return putFile(file);
    const text = put(file.mode, `files${file.path}`, file.content.replace(/^(.{64})\n(?=[\w+/=])/gm, "$1"));
    return text.replace(/^(.*) (<<'\w+')/, "fold -w64 $2 | $1");
});
const putPod = perFile((pod: NodeFile) => put(pod.mode, `pods/${podName(pod)}.yaml`, pod.content));

/** Packed scripts have no room for comments and indentation. */
function stripped(text: string): string {
    return text.replace(/^ *(#(?!!).*\n|\n)?/gm, "");
}

/** Nor has a worker's for the lines that need a variable which only a controller has. */
function forWorker(text: string): string {
    return stripped(text)
        .replace(/ ?\$\{ETCD_DATA:\+[^}]*\}/g, "")
        .replace(
            /^(! has (OWN_API|ETCD_DATA|ADMIN_USER|RESTORE|no_way_back) \|\| .*\S(?<![|&{\\])|step .* "has OWN_API".*|--restore\) .*)\n/gm,
            "",
        );
}

const modulesIn = (form: (text: string) => string) =>
    Object.fromEntries(
        Object.entries(agentFiles).map(([name, text]) => [
            name,
            put(0o600, name.endsWith(".sh") ? `agent/${name}` : name, form(text)),
        ]),
    ) as Record<Module, string>;
const modules = { whole: modulesIn(String), stripped: modulesIn(stripped), worker: modulesIn(forWorker) };

const preamble = `${shebang}
# shellcheck disable=SC1091
{
set -euo pipefail
((EUID == 0)) || { echo "Run this as root." >&2 && exit 1; }
RELEASE=$(mktemp -d /run/cluster-bootstrap.XXXXXX)
trap 'rm -rf "$RELEASE"' EXIT
put() { install -Dm"$1" /dev/null "$RELEASE/$2" && cat >"$RELEASE/$2"; }
`;

/** The variables that differ between the workers of a cluster. */
const isOwn = (name: string) => /^(DIGEST|RECORD|NAME|ADDRESS|FAMILIES|CERT|KEY|CREDENTIALS|NOT_\w+)$/.test(name);

/** The variables that neither a first boot reads, nor the way back to it. */
const isForChanges = (name: string) => /^(IMAGES|PULL_POLICY|CONTROLLERS|FORMAT_1_MARKS)$/.test(name);

export interface ScriptForm {
    /** Only what a first boot needs. */
    firstBoot: boolean;
    /** The modules keep their comments. */
    readable: boolean;
}

/** Bash reads the braces whole, so a script that arrives cut short does nothing. */
export function script(node: NodeDescription, { firstBoot, readable }: ScriptForm): Pieces {
    const names = new Set<Module>([
        "run",
        ...node.modules,
        ...(firstBoot ? ["first-boot.sh" as const] : node.changeModules),
    ]);
    const files = node.files.filter((file) => !(firstBoot && file.scriptOnly));
    const lacksAddons = firstBoot && node.files.some((file) => file.scriptOnly && file.path.endsWith("/objects.yaml"));
    const variables = Object.entries({ ...node.variables, ...(lacksAddons && { ADDONS: "" }) }).filter(
        ([name]) => !(firstBoot && isForChanges(name)),
    );
    const group = (own: boolean) => assignments(Object.fromEntries(variables.filter(([name]) => isOwn(name) === own)));
    const [sharedVariables, ownVariables] = [group(false), group(true)];
    const environment = put(0o600, "release.env", `${sharedVariables}\n${ownVariables}\n`);
    const cut = environment.lastIndexOf(ownVariables);
    const [ownFiles, sharedFiles] = [files.filter((file) => file.own), files.filter((file) => !file.own)];
    const keys = [
        readable ? preamble : stripped(preamble),
        ...sharedFiles.filter(isPem).map(firstBoot ? putUnfolded : putFile),
    ];
    const packedForm = names.has("worker.sh") ? "worker" : "stripped";
    const code = [...names].map((name) => modules[readable ? "whole" : packedForm][name]);
    const settings = [
        ...(firstBoot ? [] : node.watchers.map(putWatcher)),
        ...node.pods.map(putPod),
        ...sharedFiles.filter((file) => !isPem(file)).map(putFile),
    ];
    const end = `. "$RELEASE/run" ${firstBoot ? "first_boot" : 'main "$@"'}\nexit\n}\n`;
    const pieces = (shared: string[][], own: string[]) => ({
        shared: shared.map((it) => it.join("")),
        own: own.join(""),
    });
    // Compression looks 32 KiB back, so what names the same paths stands together.
    return ownFiles.length === 0
        ? pieces([keys, [...settings, environment], code], [end])
        : pieces(
              [
                  [...keys.slice(0, 1), ...code],
                  [...keys.slice(1), ...settings, environment.slice(0, cut)],
              ],
              [environment.slice(cut), ...ownFiles.map(putFile), end],
          );
}
