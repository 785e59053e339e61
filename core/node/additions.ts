// What the user brings to a machine: host.files, trustedCas, packages and hooks, and staticPods. The agent's modules
// learn of them from lists in one folder, which come and go with a release like any other file.
import type { NodeRole } from "../arguments";
import { isMap, when } from "../data";
import { shortDigest } from "../digest";
import { nodePaths } from "../layout";
import { toYaml } from "../manifest";
import type { Settings } from "../settings/types";
import { controlPlanePods, type HostFile, hostFilesOf, trustedCaFiles } from "../static-pod/host-files";
import { containersOf, pulledImages, userPods } from "../static-pod/user-pods";
import { type NodeFile, optional, privateFile, programFile, publicFile } from "./files";
import type { Module, NodeDescription } from "./part";

const userPodPath = (name: string) => `${nodePaths.staticPods}/${name}.yaml`;

/** What reads the files that this list names, if the path is that of such a list. */
export const readerListedAt = (path: string) => /\/host\/restarts\/([^/]+)$/.exec(path)?.[1];

function readersOf(settings: Settings, { restart }: HostFile): string[] {
    return restart.map((name) => (name === "runtime" ? settings.runtime.cri : name));
}

/** The kubelet keeps a UID that a manifest has. This one changes with the pod's files, and tells the agent which pod runs. */
function deliveredUserPods(settings: Settings, role: NodeRole, files: HostFile[]) {
    return userPods(settings, role).map(({ name, pod }) => {
        const read = files.filter(({ restart }) => restart.includes(name));
        const parts = [JSON.stringify(pod), ...read.flatMap(({ path, mode, content }) => [path, mode, content])];
        const uid = shortDigest(name, ...parts) + shortDigest(...parts);
        const { hostNetwork, restartPolicy } = isMap(pod.spec) ? pod.spec : ({} as Record<string, unknown>);
        const containers = containersOf(pod, "containers").map((container) => container.name);
        const line = [name, uid, hostNetwork === true ? "host" : "pod", ...containers].join(" ");
        const text = toYaml({ ...pod, metadata: { ...pod.metadata, uid } });
        return {
            name,
            file: { ...privateFile(userPodPath(name), text), verbatim: true },
            reads: read.map(({ path }) => path),
            images: pulledImages(pod),
            lines: when((restartPolicy ?? "Always") === "Always", line),
        };
    });
}

export function withAdditions(settings: Settings, role: NodeRole, node: NodeDescription): NodeDescription {
    const { host, paths, runtime } = settings;
    const own = hostFilesOf(settings, role);
    const pods = deliveredUserPods(settings, role, own);
    const cas = Object.entries(trustedCaFiles(settings)).map(([path, pem]) => publicFile(path, pem));
    const hooks = Object.entries(host.hooks ?? {}).filter(([, text]) => text.trim() !== "");
    const isPod = (name: string) => controlPlanePods.includes(name) || Object.hasOwn(settings.staticPods, name);
    const readers = [...new Set(own.flatMap((file) => readersOf(settings, file)))].filter((name) => !isPod(name));
    const readBy = (name: string) => own.filter((it) => readersOf(settings, it).includes(name)).map(({ path }) => path);
    const place = (name: string) => `${paths.work}/host/${name}`;
    const list = (name: string, lines: string[]) =>
        when(lines.length, { ...publicFile(place(name), lines.join("\n")), verbatim: true });
    const placed = [...own, ...pods.map(({ file }) => file)].map(({ path }) => path);

    const files: NodeFile[] = [
        ...own.map(({ path, mode, content }) => ({ path, mode: parseInt(mode, 8), content, verbatim: true })),
        ...pods.map(({ file }) => file),
        ...cas,
        ...hooks.map(([name, text]) => ({ ...programFile(place(`hooks/${name}`), text), verbatim: true })),
        ...list("files", placed),
        ...list("packages", [...new Set(host.packages)].sort()),
        ...list(
            "pods",
            pods.flatMap(({ lines }) => lines),
        ),
        ...readers.sort().flatMap((name) => list(`restarts/${name}`, readBy(name))),
    ];
    if (files.length === 0) return node;

    const restarts = { ...node.restarts };
    const restartFor = (name: string, read: string[]) => (restarts[name] = [...(restarts[name] ?? []), ...read]);
    for (const name of readers) restartFor(name, [place(`restarts/${name}`), ...readBy(name)]);
    for (const { name, file, reads } of pods) restartFor(name, [file.path, ...reads]);
    const caPaths = cas.map(({ path }) => path);
    restartFor(runtime.cri, caPaths);
    return {
        ...node,
        files: [...node.files, ...files.map(optional)],
        variables: {
            ...node.variables,
            IMAGES: [node.variables.IMAGES, ...new Set(pods.flatMap(({ images }) => images))].join(" "),
            RUNTIME_FILES: [...(node.variables.RUNTIME_FILES as string[]), ...caPaths],
        },
        modules: [
            ...node.modules,
            ...when<Module>(placed.length, "with-host-files.sh"),
            ...when<Module>(readers.length, "with-restarts.sh"),
            ...when<Module>(cas.length, "with-trusted-cas.sh"),
            ...when<Module>(host.packages.length, "with-host-packages.sh"),
            ...when<Module>(hooks.length, "with-hooks.sh"),
            ...when<Module>(pods.length, "with-static-pods.sh"),
        ],
        restarts,
    };
}
