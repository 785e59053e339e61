// Container images made of local programs, under the names that a cluster asks for.
import {
    chmodSync,
    copyFileSync,
    createReadStream,
    mkdirSync,
    renameSync,
    rmSync,
    statSync,
    symlinkSync,
} from "node:fs";
import { createHash } from "node:crypto";
import path from "node:path";
import { pipeline } from "node:stream/promises";
import type { Settings } from "../../../core/settings";
import { etcdVersions, tool } from "../../support/tools";
import { suppliedImages } from "./archives";
import { cached, machinePath, place, sha256, stamp, writeFiles } from "./cache";
import { attempt, run, shellScript } from "./process";

/** For pods of the tests' own. */
export const busyboxImage = "lab.invalid/busybox:1";

interface Recipe {
    /** Programs by their path in the image. The libraries that they need come along. */
    programs: Record<string, string>;
    /** With busybox's commands. */
    shell?: boolean;
    /** With iptables and nft. */
    firewall?: boolean;
    config?: { User?: string; Entrypoint?: string[]; Cmd?: string[]; StopSignal?: string };
}

export interface Image {
    name: string;
    /** An OCI archive. */
    archive: string;
}

const libraries = "usr/lib/x86_64-linux-gnu";
const system = (file: string) => machinePath("root", file);

/** As in upstream's images: etcd's own have it from 3.5, and Kubernetes's from 3.5.22 and 3.6.5. */
const hasEtcdutl = (image = "") => !/:(v?3\.4\.|3\.5\.(1?\d|2[01])-|3\.6\.[0-4]-)/.test(image);

function recipes(settings: Settings): [name: string | undefined, Recipe][] {
    const names = settings.containerImages;
    const local = (version: string, ...programs: string[]) =>
        Object.fromEntries(programs.map((program) => [`usr/local/bin/${program}`, tool(program, version)]));
    const kubernetes = (program: string) => local(settings.kubernetesVersion, program);
    const etcd = settings.etcd.mode === "stacked" ? settings.etcd.version : etcdVersions[0];
    const mounting = { "usr/bin/mount": system("usr/bin/mount"), "usr/bin/umount": system("usr/bin/umount") };
    return [
        [names.kube_apiserver, { programs: kubernetes("kube-apiserver") }],
        [names.kube_controller_manager, { programs: kubernetes("kube-controller-manager") }],
        [names.kube_scheduler, { programs: kubernetes("kube-scheduler") }],
        [names.kube_proxy, { programs: kubernetes("kube-proxy"), firewall: true }],
        [
            settings.disableSelfHostedKubelet ? undefined : names.kubelet_image,
            { programs: { ...kubernetes("kubelet"), ...mounting }, shell: true, firewall: true },
        ],
        [names.etcd, { programs: local(etcd, "etcd", "etcdctl", ...(hasEtcdutl(names.etcd) ? ["etcdutl"] : [])) }],
        [
            names.coredns,
            { programs: { coredns: tool("coredns") }, config: { User: "65532:65532", Entrypoint: ["/coredns"] } },
        ],
        [
            names.haproxy,
            {
                programs: { "usr/local/sbin/haproxy": machinePath("programs/usr/sbin/haproxy") },
                shell: true,
                config: { User: "99", StopSignal: "SIGUSR1" },
            },
        ],
        [
            names.pause,
            { programs: {}, shell: true, config: { User: "65535:65535", Entrypoint: ["sleep", "2147483647"] } },
        ],
        [busyboxImage, { programs: {}, shell: true, config: { Cmd: ["sh"] } }],
    ];
}

/** Not hard links: tar takes one that another build adds for a change to the file. */
async function copyFiles(root: string, files: Record<string, string>): Promise<void> {
    for (const [file, source] of Object.entries(files)) await run(["cp", "-RLT", source, place(root, file)]);
}

async function librariesOf(programs: string[]): Promise<Record<string, string>> {
    const loader = system(`${libraries}/ld-linux-x86-64.so.2`);
    const search = [system(libraries), machinePath("programs", libraries)].join(":");
    // Some programs that list no library still ask for the loader.
    const found: Record<string, string> = { "lib64/ld-linux-x86-64.so.2": loader };
    for (const program of programs) {
        const { stdout } = await attempt([loader, "--library-path", search, "--list", program]);
        for (const [, name, file = ""] of stdout.matchAll(/^\s*([^/\s]+) => (.+) \(0x/gm)) {
            found[`${libraries}/${name}`] = file;
        }
    }
    return found;
}

async function fillRoot(root: string, { programs, shell, firewall }: Recipe): Promise<void> {
    // Upstream's images have /usr/share, and a kubelet in a pod looks for other pods' host folders among its own.
    for (const folder of ["tmp", "usr/share"]) mkdirSync(path.join(root, folder), { recursive: true });
    chmodSync(path.join(root, "tmp"), 0o1777);
    const files = { ...programs };
    if (firewall) for (const file of ["usr/sbin/nft", "usr/sbin/xtables-nft-multi"]) files[file] = system(file);
    await copyFiles(root, { ...files, ...(await librariesOf(Object.values(files))) });
    if (firewall) {
        // iptables loads its extensions late, and one of them needs libm.
        const late = [`${libraries}/xtables`, `${libraries}/libm.so.6`, "etc/protocols"];
        await copyFiles(root, Object.fromEntries(late.map((file) => [file, system(file)])));
        for (const name of ["iptables", "ip6tables"].flatMap((base) => [base, `${base}-save`, `${base}-restore`])) {
            symlinkSync("xtables-nft-multi", place(root, `usr/sbin/${name}`));
        }
    }
    if (shell) {
        const busybox = machinePath("programs/bin/busybox");
        await copyFiles(root, { "bin/busybox": busybox });
        const commands = (await run([busybox, "--list"])).split("\n").filter((name) => name !== "busybox");
        for (const name of commands) symlinkSync("busybox", place(root, `bin/${name}`));
    }
    if (programs.coredns) {
        // Like upstream's, it may bind port 53 as any user.
        await run([system("usr/sbin/setcap"), "cap_net_bind_service=+ep", path.join(root, "coredns")]);
    }
}

async function pack(folder: string, name: string, recipe: Recipe): Promise<void> {
    const root = path.join(folder, "root");
    const layout = path.join(folder, "layout");
    const tar = path.join(folder, "layer");
    await fillRoot(root, recipe);
    await run(["tar", "--xattrs", "--xattrs-include=security.capability", "-C", root, "-cf", tar, "."]);

    const describe = (type: string, sum: string, size: number) => ({
        mediaType: `application/vnd.oci.image.${type}`,
        digest: `sha256:${sum}`,
        size,
    });
    const store = (type: string, value: object) => {
        const text = JSON.stringify(value);
        writeFiles(layout, { [`blobs/sha256/${sha256(text)}`]: text });
        return describe(type, sha256(text), Buffer.byteLength(text));
    };
    const hash = createHash("sha256");
    await pipeline(createReadStream(tar), hash);
    const sum = hash.digest("hex");
    const layer = describe("layer.v1.tar", sum, statSync(tar).size);
    renameSync(tar, place(layout, `blobs/sha256/${sum}`));
    const config = store("config.v1+json", {
        architecture: "amd64",
        os: "linux",
        config: { Env: ["PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"], ...recipe.config },
        rootfs: { type: "layers", diff_ids: [layer.digest] },
    });
    const manifest = store("manifest.v1+json", { schemaVersion: 2, config, layers: [layer] });
    const manifests = [{ ...manifest, annotations: { "io.containerd.image.name": name } }];
    writeFiles(layout, {
        "index.json": JSON.stringify({ schemaVersion: 2, manifests }),
        "oci-layout": JSON.stringify({ imageLayoutVersion: "1.0.0" }),
    });
    await run(["tar", "-C", layout, "-cf", path.join(folder, "image.tar"), "oci-layout", "index.json", "blobs"]);
    for (const part of [root, layout]) rmSync(part, { recursive: true });
}

/** The name under which containerd looks an image up. */
function qualified(name: string): string {
    if (!name.includes("/")) return `docker.io/library/${name}`;
    return /^([^/]*[.:][^/]*|localhost)\//.test(name) ? name : `docker.io/${name}`;
}

/** Every image that this cluster's nodes run. One that the user has supplied is not built. */
export async function buildImages(settings: Settings): Promise<Image[]> {
    const names = Object.values(settings.containerImages).map(qualified);
    const supplied = (await suppliedImages()).filter(({ name }) => names.includes(name));
    const wanted = recipes(settings)
        .flatMap(([name, recipe]) => (name ? [{ name: qualified(name), recipe }] : []))
        .filter(({ name }) => !supplied.some((image) => image.name === name));
    const built = wanted.map(async ({ name, recipe }) => {
        const inputs = [name, ...Object.values(recipe.programs).map(stamp)];
        const folder = await cached("image", __filename, inputs, (draft) => pack(draft, name, recipe));
        return { name, archive: path.join(folder, "image.tar") };
    });
    return [...(await Promise.all(built)), ...supplied];
}

/** Gives a node a containerd root that holds these images. They are unpacked once, and shared by hard links. */
export async function seedImages(target: string, images: Image[]): Promise<void> {
    const archives = images.map(({ archive }) => archive);
    const namespaces = ["unshare", "--mount", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"];
    const store = await cached("store", shellScript("unpack"), archives.map(stamp), (draft) =>
        run([...namespaces, shellScript("unpack"), machinePath("programs/usr/bin"), draft, ...archives]),
    );
    const sameDisk = statSync(store).dev === statSync(path.dirname(target)).dev;
    await run(["cp", sameDisk ? "-alT" : "-aT", store, target]);
    // Only the databases ever change in place.
    for (const file of [
        "io.containerd.metadata.v1.bolt/meta.db",
        "io.containerd.snapshotter.v1.overlayfs/metadata.db",
    ]) {
        rmSync(path.join(target, file));
        copyFileSync(path.join(store, file), path.join(target, file));
    }
}
