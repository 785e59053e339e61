// All that a cluster's machines fetch: where each thing is published, and where they look for it.
import { architectures as everyArchitecture, type Download, downloads } from "../node/downloads";
import { formatImage, type ImagePlace, parseImage, placesOf } from "../node/image-places";
import { mirrorPrefix } from "../node/install";
import { finalImages } from "../releases/images";
import type { Settings } from "../settings/types";
import { clusterImages } from "./images";

/** One thing to copy. Where no mirror is set, the two are the same. Neither holds a credential. */
export interface Artifact {
    /** Where it is published. */
    source: string;
    /** Where the machines fetch it. */
    target: string;
}

/** What a cluster's machines fetch. */
export interface Artifacts {
    /** Image references, in full. */
    images: Artifact[];
    /** The URLs of programs and of their checksums. */
    downloads: Artifact[];
}

export interface WantedImage extends Artifact {
    place: ImagePlace;
    /** Those of the machines that pull it from there. Their passwords and CAs may differ. */
    settings: Settings[];
}

export interface WantedDownload extends Artifact {
    /** With the mirror's credentials. */
    url: string;
    settings: Settings[];
}

export interface Wanted {
    images: WantedImage[];
    downloads: WantedDownload[];
}

/** In the order of their sources, each once. */
function merged<T extends Artifact & { settings: Settings[] }>(items: T[]): T[] {
    const byKey = new Map<string, T>();
    for (const item of items) {
        const key = `${item.source} ${item.target}`;
        byKey.set(key, { ...item, settings: [...new Set([...(byKey.get(key)?.settings ?? []), ...item.settings])] });
    }
    return [...byKey].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, item]) => item);
}

const cpuNames: Record<string, string> = { amd64: "x86_64", arm64: "aarch64" };

/** A program with pinned sums needs no file of sums, and installs only on the architectures that have one. */
function filesOf({ install }: Settings, { key, url, sums }: Download, architectures: string[]): string[] {
    const pinned = everyArchitecture.filter((architecture) => install.checksums[`${key}-${architecture}`]);
    return architectures.flatMap((architecture) => {
        const file = url.replaceAll("@ARCH", architecture).replaceAll("@CPU", `${cpuNames[architecture]}`);
        if (pinned.length > 0) return pinned.includes(architecture) ? [file] : [];
        if (sums === undefined) return [file];
        return [file, sums.startsWith(".") ? file + sums : file.replace(/[^/]*$/, sums)];
    });
}

/** `givenImages` is the argument `containerImages`, which the settings have only with `imageRegistry` applied. */
export function wantedArtifacts(
    cluster: Settings,
    givenImages?: Record<string, unknown>,
    architectures: string[] = everyArchitecture,
): Wanted {
    const given = Object.entries(givenImages ?? {}).flatMap(([key, it]) => (typeof it === "string" ? [[key, it]] : []));
    const upstream = finalImages({ ...cluster, imageRegistry: undefined }, Object.fromEntries(given));
    const sources = new Map(Object.entries(cluster.containerImages).map(([key, image]) => [image, upstream[key]]));
    const { machines, shared } = clusterImages(cluster);
    const images = machines.flatMap(({ settings, own }) =>
        [...new Set([...own, ...shared])].flatMap((image) => {
            const source = formatImage(parseImage(sources.get(image) ?? image));
            const places = placesOf(image, settings);
            return places
                .filter(({ isMirror }) => isMirror || places.length === 1)
                .map((place) => ({ source, target: place.reference, place, settings: [settings] }));
        }),
    );
    const files = machines
        .filter(({ hasBootFiles }) => hasBootFiles)
        .flatMap(({ settings, role }) =>
            downloads(settings, role)
                .flatMap((download) => filesOf(settings, download, architectures))
                .map((file) => {
                    const url = mirrorPrefix(settings) + file;
                    const target = url.replace(/(?<=:\/\/)[^/]*@/, "");
                    return { source: `https://${file}`, target, url, settings: [settings] };
                }),
        );
    return { images: merged(images), downloads: merged(files) };
}

export function publicArtifacts({ images, downloads }: Wanted): Artifacts {
    const plain = ({ source, target }: Artifact) => ({ source, target });
    return { images: images.map(plain), downloads: downloads.map(plain) };
}
