// What our scripts and operations rely on in an object, and so no patch may take away.
import { isDeepStrictEqual } from "node:util";
import { when } from "../../data";
import { type KubernetesObject, managedByLabel } from "../../manifest";
import { markVariable } from "../../node/static-pods";
import type { Settings } from "../../settings/types";
import { listOf, mapOf, valueAt } from "../pass-through/fields";
import { commandFaults } from "./flags";
import type { Subject } from "./subjects";
import { containersOf } from "./type-rules";
import { podFaults } from "../host/pods";

const mainContainer = ({ metadata, spec }: KubernetesObject) =>
    listOf(mapOf(spec).containers)
        .map(mapOf)
        .find(({ name }) => name === metadata.name);

const differs = (before: unknown, after: unknown, field: string) =>
    !isDeepStrictEqual(valueAt(before, field), valueAt(after, field));

/** Whether each item of a list is still there with all its fields. */
function keeps(before: unknown, after: unknown): boolean {
    const items = listOf(after).map(mapOf);
    return listOf(before).every((item) =>
        items.some((other) => isDeepStrictEqual({ ...other, ...mapOf(item) }, other)),
    );
}

function ownPodFaults(before: KubernetesObject, after: KubernetesObject): string[] {
    const [was, is] = [mainContainer(before), mainContainer(after)];
    if (!is) return [`the node's script waits for the container ${before.metadata.name}; keep it`];
    const spec = mapOf(after.spec);
    return [
        ...when(spec.hostNetwork !== true, "it is reached on the node's own addresses; keep spec.hostNetwork"),
        ...when(
            (spec.restartPolicy ?? "Always") !== "Always" || spec.activeDeadlineSeconds !== undefined,
            "it has to run for as long as the node does; remove restartPolicy and activeDeadlineSeconds",
        ),
        ...when(
            !keeps(mapOf(before.spec).volumes, spec.volumes) || !keeps(was?.volumeMounts, is.volumeMounts),
            "it reads our files through its volumes and mounts; add your own, and keep ours",
        ),
        ...when(!keeps(was?.env, is.env), "its variables follow from other arguments; add your own, and keep ours"),
    ];
}

function controlPlaneFaults(settings: Settings, before: KubernetesObject, after: KubernetesObject): string[] {
    const [was, is] = [mainContainer(before), mainContainer(after)];
    if (!was || !is) return [];
    const { labels } = before.metadata;
    const variables = containersOf(after.spec).flatMap(({ env }) => listOf(env).map((item) => mapOf(item).name));
    return [
        ...when(differs(was, is, "image"), "upgrades and restores go by its image; set it in containerImages instead"),
        ...when(
            ["httpGet", "tcpSocket"].some((action) => differs(was, is, `readinessProbe.${action}`)),
            "the node's script asks what its readinessProbe asks; change only that probe's timing",
        ),
        ...when(
            !keeps([labels], [after.metadata.labels]),
            "status finds it by the labels component and tier; keep them",
        ),
        ...when(variables.includes(markVariable), `the node's script sets ${markVariable}; use another name`),
        ...commandFaults(settings, before.metadata.name, was, is),
    ];
}

function addonFaults(before: KubernetesObject, after: KubernetesObject): string[] {
    const fixed = {
        Deployment: ["spec.selector"],
        DaemonSet: ["spec.selector"],
        Service: ["spec.clusterIP"],
        IPPool: ["spec.cidr", "spec.blockSize"],
        RuntimeClass: ["handler"],
        RoleBinding: ["roleRef"],
        ClusterRoleBinding: ["roleRef"],
    }[before.kind];
    const isLabelled = (object: KubernetesObject, field: string) => keeps([managedByLabel], [valueAt(object, field)]);
    return [
        ...(fixed ?? [])
            .filter((field) => differs(before, after, field))
            .map((field) => `${field} cannot change in a running cluster; leave it as it is`),
        ...when(
            ["metadata.labels", "spec.template.metadata.labels"].some(
                (field) => isLabelled(before, field) && !isLabelled(after, field),
            ),
            `a rotation finds it by the label ${Object.keys(managedByLabel).join()}; keep that`,
        ),
        ...when(
            before.kind === "ConfigMap" && Object.keys(mapOf(before.data)).length > 0 && after.data === undefined,
            "its pods read its data; keep that",
        ),
    ];
}

export function unmetNeeds(settings: Settings, { object: before, origin }: Subject, after: KubernetesObject): string[] {
    switch (origin) {
        case "control plane":
            return [
                ...podFaults(after),
                ...ownPodFaults(before, after),
                ...controlPlaneFaults(settings, before, after),
            ];
        case "balancer":
            return [
                ...podFaults(after),
                ...ownPodFaults(before, after),
                ...when(
                    mainContainer(after) && differs(mainContainer(before), mainContainer(after), "command"),
                    "the node's script finds HAProxy by its command; leave that as it is",
                ),
            ];
        case "user pod":
            return [...podFaults(after)];
        case "add-on":
        case "handed over":
            return addonFaults(before, after);
        case "access":
            return when(
                !isDeepStrictEqual({ ...before, metadata: {} }, { ...after, metadata: {} }),
                "nodes and their scripts depend on it; change only its metadata, and grant more in extraManifests",
            );
        case "extra":
            return [];
    }
}
