import * as args from "../../arguments";
import { field, group, map, oneOf } from "../fields";
import * as net from "../network-values";
import { restart, warning } from "../traits";
import * as value from "../values";

const change = restart("What the chart changes.");

const chart = group(
    { chart: field(value.line("public"), { change }) },
    {
        repository: field(net.downloadUrl, { output: true, change }),
        version: field(value.line("public"), { change }),
        namespace: field(value.dnsLabel, { default: "kube-system", change }),
        values: field(value.yamlText("command"), { output: true, change }),
    },
);

export const charts = field(map(value.dnsLabel, chart), { default: {} });

export const cniInstall = field(oneOf(args.CniInstall), {
    default: "embedded",
    idle: ["noCni"],
    change: warning("Helm takes the plugin over for good."),
});
