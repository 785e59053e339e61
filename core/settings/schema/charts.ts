import * as args from "../../arguments";
import { field, group, map, oneOf } from "../fields";
import * as net from "../network-values";
import { harmless, restart, warning, withTraits } from "../traits";
import * as value from "../values";

const change = restart("What the chart changes, through Helm.");
const source = harmless("The next install or upgrade fetches from there.");

// Empty values also stand in for an Output.
const values = withTraits(value.yamlText("command"), { standIn: () => "" });

const chart = group(
    { chart: field(value.line("public"), { change }) },
    {
        repository: field(net.downloadUrl, { output: true, change: source }),
        version: field(value.line("public"), { change }),
        namespace: field(value.dnsLabel, {
            default: "kube-system",
            change: restart("The release, which is installed anew."),
        }),
        values: field(values, { output: true, change }),
    },
);

export const charts = field(map(value.dnsLabel, chart), { default: {} });

export const cniInstall = field(oneOf(args.CniInstall), {
    default: "embedded",
    idle: ["noCni"],
    change: warning("Helm takes the plugin over for good."),
});
