import { type Artifact, publicArtifacts } from "../core/artifacts";
import { gapsOf } from "../core/artifacts/gaps";
import { type ArtifactOptions, artifactsFor } from "../core/report/artifacts";
import { type ArtifactsReport, verifyWanted } from "../operations/artifacts";
import { count } from "../operations/words";
import { type InputOptions, loadInputs } from "./input";
import { note, say } from "./terminal";

export interface ArtifactsFlags extends InputOptions {
    arch?: ArtifactOptions["architectures"];
    verify?: boolean;
    json?: boolean;
}

const lines = (kind: string, list: Artifact[]) => list.map(({ source, target }) => `${kind} ${source} ${target}`);

function verdict({ images, downloads, missing }: ArtifactsReport, { arch }: ArtifactsFlags): string[] {
    const all = `${count(images.length, "image")} and ${count(downloads.length, "download")}`;
    if (missing.length === 0) return [`Nothing is missing of ${all}.`];
    const other = Object.entries({ amd64: /arm64|aarch64/, arm64: /amd64|x86_64/ }).find(([, pattern]) =>
        missing.every(({ source }) => source.startsWith("https://") && pattern.test(source)),
    );
    return [
        ...missing.map(({ target, reason }) => `missing ${target}: ${reason}`),
        `Missing: ${missing.length} of ${all}.`,
        ...(other && !arch ? [`If every machine is ${other[0]}, add --arch ${other[0]}.`] : []),
    ];
}

export async function artifacts(inputs: string[], flags: ArtifactsFlags): Promise<void> {
    const { settings, args } = await loadInputs(inputs, flags);
    const options = { architectures: flags.arch };
    const wanted = artifactsFor(settings, args, options);
    const list = publicArtifacts(wanted);
    const report = flags.verify ? await verifyWanted(wanted, options) : undefined;
    if (flags.json) say(JSON.stringify(report ?? list, null, 2));
    else if (report) say(verdict(report, flags).join("\n"));
    else say([...lines("image", list.images), ...lines("download", list.downloads)].join("\n"));
    for (const gap of gapsOf(settings, list)) note(gap);
    if (report && !report.ok) process.exitCode = 1;
}
