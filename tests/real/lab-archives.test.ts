// The lab takes image archives as the real skopeo writes them. See docs/lab.md.
import assert from "node:assert/strict";
import path from "node:path";
import { describe, it } from "node:test";
import { suppliedImages } from "../lab/harness/archives";
import { place, sha256, writeFiles } from "../lab/harness/cache";
import { run } from "../lab/harness/process";
import { scratchFolder } from "../support/folders";
import { skipWithout, tool } from "../support/tools";

/** An image with one empty layer, as a source for skopeo. */
function emptyImage(): string {
    const folder = scratchFolder();
    const blob = (type: string, content: string) => {
        writeFiles(folder, { [`blobs/sha256/${sha256(content)}`]: content });
        const mediaType = `application/vnd.oci.image.${type}`;
        return { mediaType, digest: `sha256:${sha256(content)}`, size: content.length };
    };
    const layer = blob("layer.v1.tar", "\0".repeat(1024));
    const rootfs = { type: "layers", diff_ids: [layer.digest] };
    const config = blob("config.v1+json", JSON.stringify({ architecture: "amd64", os: "linux", rootfs }));
    const manifests = [blob("manifest.v1+json", JSON.stringify({ schemaVersion: 2, config, layers: [layer] }))];
    writeFiles(folder, {
        "index.json": JSON.stringify({ schemaVersion: 2, manifests }),
        "oci-layout": JSON.stringify({ imageLayoutVersion: "1.0.0" }),
    });
    return `oci:${folder}`;
}

describe("the images that a user supplies to the lab", { skip: skipWithout("skopeo") }, () => {
    const copy = (target: string) => run([tool("skopeo"), "--insecure-policy", "copy", emptyImage(), target]);

    it("are known by the names inside their archives", async () => {
        const root = scratchFolder();
        const images = [
            { name: "quay.io/calico/node:v3.32.1", archive: place(root, "calico-3.32.1/node.tar") },
            { name: "registry.k8s.io/pause:3.10", archive: place(root, "images/any.tar") },
        ];
        for (const { name, archive } of images) await copy(`oci-archive:${archive}:${name}`);
        writeFiles(root, { "images/notes.txt": "", "etcd-3.6.5/download.tar": "", "calico-3.32.1.tgz": "" });
        assert.deepEqual(await suppliedImages(root), images);
    });

    it("are refused with the remedy in another format, or without a name", async () => {
        for (const [format, name, error] of [
            ["docker-archive", "quay.io/calico/node:v3.32.1", /node\.tar is not an OCI archive: .*skopeo copy/],
            ["oci-archive", "v3.32.1", /node\.tar does not hold its image's whole name: .*skopeo copy/],
        ] as const) {
            const root = scratchFolder();
            await copy(`${format}:${place(root, "images/node.tar")}:${name}`);
            await assert.rejects(suppliedImages(root), error);
        }
        await assert.rejects(suppliedImages(path.join(scratchFolder(), "typo")), /typo, which does not exist/);
    });
});
