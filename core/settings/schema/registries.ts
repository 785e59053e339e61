import { field, map, options } from "../fields";
import * as net from "../network-values";
import { harmless, restart } from "../traits";
import * as value from "../values";

const change = restart("containerd. CRI-O only for its first password, and when its last one goes.");

const registry = options({
    username: field(value.line("public"), { output: true, change }),
    password: field(value.line("secret"), { output: true, change }),
    caCert: field(value.certificate, { output: true, change: harmless("The runtime reads it at every pull.") }),
});

export const registries = field(map(net.registryHost, registry), { default: {}, idle: ["noMachines"] });
