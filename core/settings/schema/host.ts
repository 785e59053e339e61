import * as args from "../../arguments";
import { field, group, list, map, oneOf, options, text, withStandIn } from "../fields";
import { harmless, restart } from "../traits";
import * as value from "../values";

const roles = list(withStandIn(oneOf(args.NodeRole), "controller"));
const everyRole = (): args.NodeRole[] => ["controller", "worker"];

const mode = text("public", { expected: 'permissions in octal, such as "0644"', pattern: /^0?[0-7]{3}$/ });
const packageName = text("public", {
    expected: 'the name of a package, such as "open-iscsi"',
    pattern: /^[A-Za-z0-9][A-Za-z0-9._+:=~-]{0,127}$/,
    standIn: "unknown",
});

const newFile = restart("What its `restart` names, and the control-plane pods that read it.");
const file = group(
    { content: field(value.argument("secret"), { output: true, change: newFile }) },
    {
        mode: field(mode, { default: "0644", change: newFile }),
        roles: field(roles, { default: everyRole, change: newFile }),
        restart: field(list(value.line("public")), { default: [], change: newFile }),
    },
);

const hook = field(value.argument("command"), {
    output: true,
    change: harmless("It runs in each node's next change."),
});

/** The keys of `host` that bring the user's own things to a machine. */
export const hostAdditions = {
    files: field(map(value.path, file), { default: {}, idle: ["noMachines"] }),
    trustedCas: field(map(value.fileName, field(value.certificate, { output: true })), {
        default: {},
        idle: ["noMachines"],
        change: restart("The runtime and the control plane."),
    }),
    packages: field(list(packageName), {
        default: [],
        idle: ["noMachines"],
        change: harmless("They are installed before anything restarts."),
    }),
    hooks: field(options({ beforeInstall: hook, afterInstall: hook, beforeDrain: hook }), { idle: ["noMachines"] }),
};

const newPod = restart("That pod.");
const staticPod = group(
    { manifest: field(value.manifestText, { output: true, change: newPod }) },
    { roles: field(roles, { default: everyRole, change: newPod }) },
);

export const staticPods = field(map(value.dnsLabel, staticPod), { default: {}, idle: ["noMachines"] });
