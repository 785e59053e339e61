// A controller's part in charts: the handover of Cilium, and not waiting for what only a chart can bring.
import { addonManifests } from "../addons";
import { nodesAwaitCharts } from "../addons/charts";
import { bare, handoverIn, handsOver } from "../addons/cilium/handover";
import { when } from "../data";
import { toYamlStream } from "../manifest";
import type { Settings } from "../settings/types";
import { type NodeFile, privateFile } from "./files";
import type { Module } from "./part";

export function chartModules(settings: Settings): Module[] {
    return [
        ...when<Module>(handsOver(settings), "with-handover.sh"),
        ...when<Module>(nodesAwaitCharts(settings), "with-charts.sh"),
    ];
}

export function chartFiles(settings: Settings): NodeFile[] {
    const file = (name: string, content: string) => privateFile(`${settings.paths.work}/addons/${name}`, content);
    const mark = when(
        nodesAwaitCharts(settings),
        file("awaits-charts", "A chart may have to come before pods can run."),
    );
    if (!handsOver(settings)) return mark;
    const { objects, guard } = handoverIn(settings, addonManifests(settings));
    return [
        ...mark,
        file("handover.yaml", toYamlStream(objects)),
        file("handover-names.yaml", toYamlStream(objects.map(bare))),
        file("handover-guard.yaml", toYamlStream(guard)),
    ];
}
