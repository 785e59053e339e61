// The network plugins' own settings. core/validate/addons/ holds the free-form ones against upstream's fields.
import * as z from "zod/mini";
import { field, flag, group, list, map, options, section, text, whole, wholeBetween, withStandIn } from "../fields";
import { freeForm } from "../free-form";
import * as net from "../network-values";
import { harmless, restart, warning } from "../traits";
import * as value from "../values";

const mtuRange = "must be a number of bytes from 576 to 65535, or 0 to detect it";
export const mtu = wholeBetween(0, 65535, mtuRange).check(z.refine((bytes) => bytes === 0 || bytes >= 576, mtuRange));

const asNumber = whole(1, 2 ** 32 - 2, "an AS number");
const peer = group(
    { address: net.address, asNumber: withStandIn(asNumber, 64512) },
    { nodeSelector: value.argument("public") },
);

const newSessions = warning("Every BGP session starts again, and routes are missing meanwhile.");
const bgp = options({
    asNumber: field(asNumber, { default: 64512, change: newSessions }),
    mesh: field(flag, { default: true, change: warning("Routes between nodes change hands.") }),
    peers: field(list(peer), { default: [], change: harmless("Sessions open or close.") }),
});

const fields = map(value.identifier, freeForm);

export const calico = section({
    crds: field(value.yamlText("public"), { idle: ["notCalico"], change: harmless("The definitions are applied.") }),
    bgp: field(bgp, { idle: ["notCalico"] }),
    felix: field(fields, { default: {}, idle: ["notCalico"], change: restart("Felix, inside its pod.") }),
    ipPool: field(fields, { default: {}, idle: ["notCalico"], change: harmless("The IPPools change.") }),
});

const optionName = text("public", {
    expected: 'one of Cilium\'s options, without dashes before it, such as "enable-bandwidth-manager"',
    pattern: /^[A-Za-z0-9][A-Za-z0-9._-]{0,127}$/,
});

export const cilium = section({
    config: field(map(optionName, value.argument("public")), {
        default: {},
        idle: ["notCilium"],
        change: restart("Cilium."),
    }),
});
