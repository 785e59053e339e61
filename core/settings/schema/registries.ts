import { field, map, options } from "../fields";
import * as net from "../network-values";
import { restart } from "../traits";
import * as value from "../values";

const change = restart("The runtime.");

const registry = options({
    username: field(value.line("public"), { output: true, change }),
    password: field(value.line("secret"), { output: true, change }),
    caCert: field(value.certificate, { output: true, change }),
});

export const registries = field(map(net.registryHost, registry), { default: {}, idle: ["noMachines"] });
