// A site's private registry, in the hub: TLS under its own CA, a password, and only what `artifacts` lists.
import { readFileSync } from "node:fs";
import path from "node:path";
import type { Artifacts } from "../../../core/artifacts";
import type { ClusterDescription } from "../../../core/settings";
import { resolveSettings } from "../../../core/validate";
import { pushCommand, registryCommand, registryKeys, registryLogin } from "../../support/registry";
import { buildImages } from "./images";
import type { Lab } from "./lab";
import { hubAddress } from "./network";
import { succeeded, until } from "./process";

/** For `skipWithoutLab`. */
export const registryTools = ["docker-registry", "skopeo", "openssl", "curl"];

export interface LabRegistry {
    /** With its port. */
    host: string;
    /** Its entry in `runtime.registries`. */
    login: { username: string; password: string; caCert: string };
    /** Makes a cluster pull from it: `imageRegistry` and `runtime.registries`. */
    arguments: Partial<ClusterDescription>;
    /**
     * Runs the real `artifacts` on the lab's cluster.yaml, which holds `description`, and copies each source to its
     * target. It throws if the lab builds no image of a source's name.
     */
    fill(description: ClusterDescription): Promise<Artifacts>;
    /** Copies an image that the lab builds, such as `busyboxImage`, to a name of the test's own. */
    push(description: ClusterDescription, source: string, target: string): Promise<void>;
    /** Each manifest and blob that a runtime has asked for, as "STATUS METHOD PATH". */
    pulls(): string[];
}

const port = 5000;

/**
 * From now on the lab puts no image on any machine, so call it before `Operator.create` or the first `install`.
 * Without `keys`, it has a CA of its own.
 */
export async function serveRegistry(lab: Lab, { keys = registryKeys(hubAddress) } = {}): Promise<LabRegistry> {
    lab.preloadsImages = false;
    const [host, folder] = [`${hubAddress}:${port}`, path.join(lab.folder, `hub/registry-${port}`)];
    const log = lab.serve(`registry-${port}`, registryCommand(folder, host, keys));
    const ping = () => lab.runInHub(["curl", "-sS", "--cacert", `${folder}/trust/ca.crt`, `https://${host}/v2/`]);
    await until("the registry", ping, { seconds: 30, everyMs: 100 });

    /** Under the names that they have upstream. */
    async function copy(description: ClusterDescription, pairs: Artifacts["images"]): Promise<void> {
        const built = await buildImages(resolveSettings({ ...description, imageRegistry: undefined }));
        for (const { source, target } of pairs) {
            const image = built.find(({ name }) => name === source);
            if (!image) throw new Error(`The lab builds no image ${source}.`);
            // The name in a target may be one that only the nodes resolve.
            const at = target.replace(/^[^/]+/, (named) => (named.endsWith(`:${port}`) ? host : named));
            if (!at.startsWith(`${host}/`)) throw new Error(`${target} is not on the lab's registry.`);
            await lab.runInHub(pushCommand(folder, `oci-archive:${image.archive}`, at), { env: { TMPDIR: folder } });
        }
    }

    const login = { ...registryLogin, caCert: keys.caCert };
    return {
        host,
        login,
        arguments: { imageRegistry: `${host}/mirror`, runtime: { registries: { [host]: login } } },
        async fill(description) {
            const outcome = await lab.cli(["artifacts", lab.descriptionFile, "--json"]);
            const list: Artifacts = JSON.parse(succeeded("artifacts", outcome));
            await copy(description, list.images);
            return list;
        },
        push: (description, source, target) => copy(description, [{ source, target }]),
        pulls: () =>
            [...readFileSync(log, "utf8").matchAll(/"(GET|HEAD) (\S+) [^"]*" (\d+) .*"(?:containerd|cri-o)\//g)].map(
                ([, method, resource, status]) => `${status} ${method} ${resource}`,
            ),
    };
}
