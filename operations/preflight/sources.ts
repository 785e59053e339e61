// Whether a machine can get the downloads and images of the plan.
import type { NodeRole } from "../../core/arguments";
import { type ClusterImages, clusterImages } from "../../core/artifacts/images";
import { visitScript } from "../../core/boot/visit";
import { when } from "../../core/data";
import { formatImage, manifestTypes, parseImage, placesOf } from "../../core/node/image-places";
import { installPart } from "../../core/node/install";
import { basicCredential, registryAt } from "../../core/node/registries";
import { noProxy } from "../../core/proxy";
import { clusterSettings, machineSettings } from "../../core/settings/machine";
import type { Settings } from "../../core/settings/types";
import type { Variables } from "../../core/shell";
import type { Connection } from "../ssh/connection";
import { lastWords, linesOf, wordsOf } from "../ssh/output";
import { grouped, some, type Subject, type Verdict, verdict } from "./subject";

const controllersOnly = ["kube_apiserver", "kube_controller_manager", "kube_scheduler", "etcd"];
const imageRecords = {
    containerd: "/var/lib/containerd/io.containerd.metadata.v1.bolt/meta.db",
    crio: "/var/lib/containers/storage/overlay-images/images.json",
};

/** Where the runtime asks for an image's manifest, in order, and the text by which its records show the image. */
export function imagePlaces(image: string, settings: Settings): { stored: string; urls: string[] } {
    const name = parseImage(image);
    return {
        stored: name.digest ?? formatImage(name),
        urls: settings.runtime.pullPolicy === "Never" ? [] : placesOf(image, settings).map(({ url }) => url),
    };
}

const imagesByCluster = new WeakMap<Settings, ClusterImages>();

/** Ours, as patches leave them, and those of the machine's static pods. */
function imagesOf(settings: Settings, role: NodeRole): string[] {
    const ours = Object.entries(settings.containerImages).flatMap(([key, image]) =>
        when(role === "controller" || !controllersOnly.includes(key), image),
    );
    if (settings.patches.length + Object.keys(settings.staticPods).length === 0) return ours;
    const cluster = clusterSettings(settings);
    const all = imagesByCluster.get(cluster) ?? clusterImages(cluster);
    imagesByCluster.set(cluster, all);
    const own = all.machines.find((kind) => kind.settings === settings && kind.role === role)?.own ?? [];
    return [...ours.filter((image) => !all.replaced.includes(image)), ...own];
}

/** The servers of these images that `runtime.registries` has. */
function registryVariables(images: string[], settings: Settings): Variables {
    const { runtime, host } = settings;
    const places = runtime.pullPolicy === "Never" ? [] : images.flatMap((image) => placesOf(image, settings));
    const known = places.filter((place) => Object.hasOwn(runtime.registries, place.host));
    const servers = grouped(known, ({ url }) => url.split("/", 3).join("/")).map(([origin, [place]]) => {
        const registry = registryAt(runtime, place!.host);
        const { hostname } = new URL(origin);
        const ip = host.hostsEntries.find(({ names }) => names.some((name) => name.toLowerCase() === hostname))?.ip;
        const address = ip && `${hostname}::${ip.includes(":") ? `[${ip}]` : ip}:`;
        const line = [`${origin}/`, basicCredential(registry) ?? "-", address ?? "-", place!.url].join(" ");
        return { line, ca: registry.caCert ?? "" };
    });
    return {
        TRUSTED_CAS: Object.values(host.trustedCas).join("\n"),
        REGISTRIES: servers.map(({ line }) => line),
        REGISTRY_CAS: servers.map(({ ca }) => ca),
    };
}

const ownSettings = ({ name }: Subject, settings: Settings) => machineSettings(settings, { kind: "node", name });

/** For agent/visits/sources.sh. The last step says where things come from. */
export function sourceVariables(subject: Subject, last: Settings): Variables {
    const { role } = subject;
    const [wanted, steps] = [ownSettings(subject, last), subject.steps.map((step) => ownSettings(subject, step))];
    const lines = steps.flatMap((step) => `${installPart(step, role).variables.DOWNLOADS}`.split("\n"));
    const images = [...new Set(steps.flatMap((step) => imagesOf(step, role)))];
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
        ...registryVariables(images, wanted),
        IMAGES: images.map((image) => {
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
const wrongPassword = "HTTP 401 to the password";
const faultOf = ([, http, curl = "", sent]: string[]) =>
    http === "401" && sent
        ? wrongPassword
        : /^[45]/.test(http ?? "")
          ? `HTTP ${http}`
          : (curlFaults[curl] ?? `curl's exit status ${curl}`);

/** It quotes no mirror and no proxy, since their URLs can hold a password. */
export function judgeSources(subject: Subject, wanted: Settings, output: string): Verdict[] {
    const { install, host, proxy, runtime } = ownSettings(subject, wanted);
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
                  : faults === wrongPassword
                    ? [
                          true,
                          `cannot pull ${names} (${faults}): check runtime.registries, and that its account may read them`,
                      ]
                    : [
                          false,
                          `may not be able to pull ${names} (${faults}): check ${orProxy}, imageRegistry, runtime.registries and runtime.registryMirrors`,
                      ];
        found.push(verdict(subject, fatal, message));
    }
    if (images.some(({ faults }) => faults.includes(wrongPassword))) return found;
    const refusing = wordsOf(output, "login").filter((words) => faultOf(words) === wrongPassword);
    const advice = "check runtime.registries, or the next pull from there will fail";
    return [
        ...found,
        ...refusing.map(([server]) => verdict(subject, false, `is refused by ${server} (${wrongPassword}): ${advice}`)),
    ];
}

export async function trySources(subject: Subject, connection: Pick<Connection, "script">): Promise<Verdict[]> {
    const wanted = subject.steps.at(-1);
    if (!wanted || !subject.changes || subject.facts.missingPrograms.includes("curl")) return [];
    const variables = sourceVariables(subject, wanted);
    const script = visitScript(["common.sh", "downloads.sh", "sources.sh"], variables, "try_sources");
    const outcome = await connection.script(script, { timeoutSeconds: 120 });
    if (outcome.status === 0) return judgeSources(subject, wanted, outcome.stdout);
    return [verdict(subject, false, `could not look for downloads and images (${lastWords(outcome)}): run this again`)];
}
