// Whether a machine can get the downloads and images of the plan.
import { visitScript } from "../../core/boot/visit";
import { when } from "../../core/data";
import { installPart } from "../../core/node/install";
import { noProxy } from "../../core/proxy";
import { namesRegistry } from "../../core/settings/network-values";
import type { Settings } from "../../core/settings/types";
import type { Variables } from "../../core/shell";
import type { Connection } from "../ssh/connection";
import { linesOf, reasonOf, wordsOf } from "./facts";
import { grouped, some, type Subject, type Verdict, verdict } from "./subject";

const controllersOnly = ["kube_apiserver", "kube_controller_manager", "kube_scheduler", "etcd"];
const manifestTypes = [
    ...["index", "manifest"].map((kind) => `application/vnd.oci.image.${kind}.v1+json`),
    ...["manifest.list", "manifest"].map((kind) => `application/vnd.docker.distribution.${kind}.v2+json`),
];
const imageRecords = {
    containerd: "/var/lib/containerd/io.containerd.metadata.v1.bolt/meta.db",
    crio: "/var/lib/containers/storage/overlay-images/images.json",
};

/** Where the runtime asks for an image's manifest, in order, and the text by which its records show the image. */
export function imagePlaces(image: string, { runtime }: Settings): { stored: string; urls: string[] } {
    const [, name = "", tag = "latest", digest] = /^(.*?)(?::([^:/@]+))?(?:@(.*))?$/.exec(image) ?? [];
    const [first = "", ...rest] = name.split("/");
    const [registry, given] = rest.length > 0 && namesRegistry(first) ? [first, rest.join("/")] : ["docker.io", name];
    const repository = registry === "docker.io" && !given.includes("/") ? `library/${given}` : given;
    const manifest = `${repository}/manifests/${digest ?? tag}`;
    const mirrors = (runtime.registryMirrors[registry] ?? []).map((text) => {
        const url = new URL(text);
        const path = url.pathname.replace(/\/$/, "");
        if (runtime.cri === "crio") url.pathname = `/v2${path.replace(/^\/v2\b/, "")}/${manifest}`;
        else {
            url.pathname = `${/\/v2(\/.|$)/.test(path) ? path : `${path}/v2`}/${manifest}`;
            url.searchParams.set("ns", registry);
        }
        return url.href;
    });
    const upstream = `https://${registry === "docker.io" ? "registry-1.docker.io" : registry}/v2/${manifest}`;
    return {
        stored: digest ?? `${registry}/${repository}:${tag}`,
        urls: runtime.pullPolicy === "Never" ? [] : [...mirrors, upstream],
    };
}

/** For agent/visits/sources.sh. The last step says where things come from. */
export function sourceVariables({ role, steps }: Subject, wanted: Settings): Variables {
    const lines = steps.flatMap((step) => `${installPart(step, role).variables.DOWNLOADS}`.split("\n"));
    const images = steps.flatMap(({ containerImages }) =>
        Object.entries(containerImages).flatMap(([key, image]) =>
            when(role === "controller" || !controllersOnly.includes(key), image),
        ),
    );
    return {
        WORK: wanted.paths.work,
        BIN: wanted.paths.binaries,
        MIRROR: installPart(wanted, role).variables.MIRROR ?? "",
        DOWNLOADS: [...new Set(lines)].filter(Boolean).join("\n"),
        PROXY: wanted.proxy.url ?? "",
        DIRECT: noProxy(wanted).join(","),
        CRI: wanted.runtime.cri,
        CONTAINERD_SOCKET: "/run/containerd/containerd.sock",
        IMAGE_RECORDS: imageRecords[wanted.runtime.cri],
        MANIFEST_TYPES: manifestTypes.join(","),
        IMAGES: [...new Set(images)].map((image) => {
            const { stored, urls } = imagePlaces(image, wanted);
            return [image, stored, ...urls].join(" ");
        }),
    };
}

/** By curl's exit status. */
const curlFaults: Record<string, string> = {
    5: "the proxy's name does not resolve",
    6: "the server's name does not resolve",
    7: "no connection",
    28: "no answer in time",
    56: "the server or the proxy ended the connection",
    60: "the server's certificate is not trusted",
};
/** A wait, or a second try, would not change these. */
const lastingFaults = [5, 6, 7, 60].map((status) => curlFaults[status]);

const isFine = ([, http = ""]: string[]) => http.startsWith("2");
const faultOf = ([, http, curl = ""]: string[]) =>
    /^[45]/.test(http ?? "") ? `HTTP ${http}` : (curlFaults[curl] ?? `curl's exit status ${curl}`);

/** It quotes no mirror and no proxy, since their URLs can hold a password. */
export function judgeSources(subject: Subject, wanted: Settings, output: string): Verdict[] {
    const { install, host, proxy, runtime } = wanted;
    const orProxy = proxy.url ? "proxy.url" : "the machine's way out";
    const downloads = wordsOf(output, "download").filter((words) => !isFine(words));
    const found = grouped(downloads, faultOf).map(([fault, group]) => {
        // The script sets the hosts entries and the clock before it downloads.
        const mayMend = host.hostsEntries.length + host.ntpServers.length > 0;
        const fatal = /^HTTP 4(0[1347]|10)/.test(fault) || (lastingFaults.includes(fault) && !mayMend);
        const remedy = install.mirror
            ? `check the versions, install.mirror and ${orProxy}`
            : `check the versions and ${orProxy}, or set install.mirror`;
        return verdict(
            subject,
            fatal,
            `cannot download ${some(group.map(([url = ""]) => url).sort())} (${fault}): ${remedy}`,
        );
    });
    const answers = wordsOf(output, "image");
    const images = linesOf(output, "absent").flatMap((image) => {
        const own = answers.filter(([name]) => name === image);
        return when(!own.some(isFine), { image, faults: [...new Set(own.map(faultOf))].join(", then ") });
    });
    for (const [faults, group] of grouped(images, (each) => each.faults)) {
        const names = some(group.map(({ image }) => image));
        // The runtime may have credentials, CAs or a proxy that curl lacks, so only a registry's own "no" is certain.
        const [fatal, message] =
            runtime.pullPolicy === "Never"
                ? [false, `does not seem to have ${names}, and runtime.pullPolicy is Never: import what it lacks`]
                : faults === "HTTP 404"
                  ? [true, `finds no image ${names} (HTTP 404): check the versions, containerImages and imageRegistry`]
                  : [
                        false,
                        `may not be able to pull ${names} (${faults}): check ${orProxy}, imageRegistry and runtime.registryMirrors`,
                    ];
        found.push(verdict(subject, fatal, message));
    }
    return found;
}

export async function trySources(subject: Subject, connection: Pick<Connection, "script">): Promise<Verdict[]> {
    const wanted = subject.steps.at(-1);
    if (!wanted || !subject.changes || subject.facts.missingPrograms.includes("curl")) return [];
    const variables = sourceVariables(subject, wanted);
    const script = visitScript(["common.sh", "downloads.sh", "sources.sh"], variables, "try_sources");
    const outcome = await connection.script(script, { timeoutSeconds: 120 });
    if (outcome.status === 0) return judgeSources(subject, wanted, outcome.stdout);
    return [verdict(subject, false, `could not look for downloads and images (${reasonOf(outcome)}): run this again`)];
}
