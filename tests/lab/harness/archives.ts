// Images that the user has downloaded. The lab takes them in place of those that it builds.
import { existsSync, readdirSync } from "node:fs";
import path from "node:path";
import type { Image } from "./images";
import { attempt } from "./process";

interface Index {
    manifests: { annotations?: Record<string, string> }[];
}

/** Where containerd looks for an image's name, in its order. */
const nameKeys = ["io.containerd.image.name", "org.opencontainers.image.ref.name"];

async function imagesIn(archive: string): Promise<Image[]> {
    const remedy = "write it with `skopeo copy docker://NAME oci-archive:FILE:NAME`";
    const { status, stdout } = await attempt(["tar", "-xOf", archive, "index.json"]);
    if (status !== 0) throw new Error(`${archive} is not an OCI archive: ${remedy}`);
    const names = (JSON.parse(stdout) as Index).manifests
        .flatMap(({ annotations = {} }) => nameKeys.flatMap((key) => annotations[key] ?? []).slice(0, 1))
        .filter((name) => name.includes("/"));
    if (names.length === 0) throw new Error(`${archive} does not hold its image's whole name: ${remedy}`);
    return names.map((name) => ({ name, archive }));
}

/** What the `*.tar` files hold in `images/` and `calico-<version>/` of the folder that UPSTREAM_PROGRAMS names. */
export async function suppliedImages(root = process.env.UPSTREAM_PROGRAMS): Promise<Image[]> {
    if (!root) return [];
    if (!existsSync(root)) throw new Error(`UPSTREAM_PROGRAMS names ${root}, which does not exist`);
    const within = (folder: string, pattern: RegExp) =>
        readdirSync(folder)
            .filter((entry) => pattern.test(entry))
            .map((entry) => path.resolve(folder, entry));
    const archives = within(root, /^(images|calico-[\d.]+)$/).flatMap((folder) => within(folder, /\.tar$/));
    return (await Promise.all(archives.map(imagesIn))).flat();
}
