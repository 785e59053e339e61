import * as args from "../../arguments";
import { field, group, list, map, oneOf, options, text, withStandIn } from "../fields";
import { harmless, restart } from "../traits";
import * as value from "../values";

const roles = list(withStandIn(oneOf(args.NodeRole), "controller"));
const everyRole = (): args.NodeRole[] => ["controller", "worker"];

const mode = text("public", {
    expected: 'permissions in octal that let the owner read, such as "0644"',
    pattern: /^0?[4-7][0-7]{2}$/,
});
const packageName = text("public", {
    expected: 'the name of a package, such as "open-iscsi"',
    pattern: /^[A-Za-z0-9]([A-Za-z0-9._+:=~-]{0,126}[A-Za-z0-9+~])?$/,
    standIn: "unknown",
});

// eslint-disable-next-line no-control-regex -- Refusing the character takes naming it.
const anyText = { expected: "text without a NUL character", pattern: /^[^\x00]*$/, code: true, standIn: "" };
const content = text("command", {
    ...anyText,
    test: (given) =>
        !/\p{Cs}/u.test(given) || "holds half of a surrogate pair, which no file can: give whole characters",
});
/** Bash would take a byte order mark or a carriage return for part of a command. */
const script = text("command", { ...anyText, canonical: (given) => given.replace(/^\uFEFF|\r(?=\n)/g, "") });
const reader = text("public", {
    expected: 'a pod such as "kube-apiserver", "kubelet", "runtime", or a systemd unit such as "chronyd.service"',
    pattern: /^([a-z0-9-]{1,63}|[A-Za-z0-9][\w:.@\\-]{0,200}\.(service|socket|timer|path|mount))$/,
    canonical: (name) => name.replace(/^(kubelet|containerd|crio)\.service$/, "$1"),
    standIn: "kubelet",
});

const newFile = restart("What its `restart` names, and the control-plane pods that read it.");
const file = group(
    { content: field(content, { output: true, change: newFile }) },
    {
        mode: field(mode, { default: "0644", change: newFile }),
        roles: field(roles, { default: everyRole, change: newFile }),
        restart: field(list(reader), { default: [], change: newFile }),
    },
);

const hook = field(script, {
    output: true,
    change: harmless("The nodes' files change, so `beforeInstall` and `afterInstall` run."),
});

/** The keys of `host` that bring the user's own things to a machine. */
export const hostAdditions = {
    files: field(map(value.path, file), { default: {}, idle: ["noMachines"] }),
    trustedCas: field(map(value.fileName, field(value.certificate, { output: true })), {
        default: {},
        idle: ["noMachines"],
        change: restart("The runtime, the API server and the controller manager."),
    }),
    packages: field(list(packageName), {
        default: [],
        idle: ["noMachines"],
        change: harmless(
            "They are installed before anything restarts. One that leaves is removed, unless the machine had it before.",
        ),
    }),
    hooks: field(options({ beforeInstall: hook, afterInstall: hook, beforeDrain: hook }), { idle: ["noMachines"] }),
    metricsDirectory: field(value.path, {
        idle: ["noMachines"],
        change: harmless("The file in the earlier folder is removed."),
    }),
};

const newPod = restart("That pod.");
const staticPod = group(
    { manifest: field(value.yamlText("pod", ""), { output: true, change: newPod }) },
    { roles: field(roles, { default: everyRole, change: newPod }) },
);

export const staticPods = field(map(value.dnsLabel, staticPod), { default: {}, idle: ["noMachines"] });
