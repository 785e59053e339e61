import { originOf } from "../../addons/charts";
import { handsOver, networkRelease } from "../../addons/cilium/handover";
import { ownCiliumImage } from "../../addons/cilium/values";
import { namespace } from "../../addons/objects";
import { readKubernetesMap } from "../../kubernetes-yaml";
import type { Rule } from "../rules/rule";

const longestName = 53;
const nameInRepository = /^[A-Za-z0-9][\w.-]*$/;
const reference = /^oci:\/\/[^/@\s]+(\/[a-z0-9][a-z0-9._-]*)+$/;
const exactVersion = /^v?\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$/;

function chartFault(chart: string, hasRepository: boolean): string | undefined {
    const origin = originOf(chart);
    if (origin === "registry" && !reference.test(chart)) {
        return 'must be like "oci://registry.example.com/charts/name": put the tag in version, and credentials in runtime.registries';
    }
    if (origin !== "repository" || (hasRepository && nameInRepository.test(chart))) return undefined;
    return hasRepository
        ? "must be the chart's name alone, since repository is set: take the rest out"
        : 'names no source: give the name alone and set repository, or an "oci://" reference, or a path that starts with "./" or "/"';
}

const sources: Rule = (settings, review) => {
    for (const [name, { chart, repository, version, values }] of Object.entries(settings.charts)) {
        const path = `charts.${name}`;
        if (name.length > longestName)
            review.error(path, `has a name that Helm refuses: use at most ${longestName} characters`);
        const { fault } = readKubernetesMap(values ?? "");
        if (fault) review.error(`${path}.values`, fault);
        if (version !== undefined && !exactVersion.test(version)) {
            review.error(
                `${path}.version`,
                'must be one exact version, such as "1.2.3": a range would upgrade unasked',
            );
        }
        if (!review.knows(`${path}.chart`)) continue;
        const hasRepository = repository !== undefined || !review.knows(`${path}.repository`);
        const [origin, wrong] = [originOf(chart), chartFault(chart, hasRepository)];
        if (wrong) review.error(`${path}.chart`, wrong);
        if (origin !== "repository" && repository !== undefined) {
            review.error(
                `${path}.repository`,
                "cannot go with a chart that is a path or an oci:// reference: remove one",
            );
        }
        const followsCni = name === networkRelease && (handsOver(settings) || !review.knows("cni", "cniInstall"));
        if (origin !== "folder" && version === undefined && !followsCni && !wrong) {
            review.error(`${path}.version`, "is missing, so the chart would change unasked: set it");
        }
    }
};

const handover: Rule = (settings, review) => {
    if (!review.knows("cni", "cniInstall")) return;
    const { cni, cniInstall, cniVersion, charts } = settings;
    if (cni === "calico" && cniInstall === "helm") {
        review.error(
            "cniInstall",
            "cannot be helm for Calico. Its chart installs an operator that runs Calico in another namespace, which is a " +
                'migration and no handover: keep "embedded", or for a new cluster set cni to "none" and list that chart in charts',
        );
    }
    const [chart, path] = [charts[networkRelease], `charts.${networkRelease}`];
    if (cni !== "cilium" || !chart) return;
    if (cniInstall !== "helm") {
        review.error(path, 'would fight with the Cilium that the controllers apply: set cniInstall to "helm"');
    } else if (chart.namespace !== namespace) {
        review.error(`${path}.namespace`, `must be ${namespace}, where the Cilium runs that it takes over: remove it`);
    }
    const pinsImages = ["cilium", "cilium_operator"].some((key) => ownCiliumImage(settings, key));
    const differs = chart.version !== undefined && chart.version.replace(/^v/, "") !== cniVersion;
    if (pinsImages && differs && review.knows("cniVersion", "imageRegistry", "containerImages")) {
        review.warn(
            `${path}.version`,
            `is not cniVersion, but the images of imageRegistry or containerImages stay at ${cniVersion}: ` +
                "make the two equal, or set image.override and operator.image.override in its values",
        );
    }
};

export const chartRules = [sources, handover];
