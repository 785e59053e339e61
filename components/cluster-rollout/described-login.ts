// The description's `ssh`, in the terms of Pulumi's `command` plugin, which reads no SSH configuration.
import type { Problem } from "../../core/problems";
import { printableKey } from "../../core/settings/mask";
import type { Settings } from "../../core/settings/types";
import type { BastionArgs, SshArgs } from "./arguments";

export const definedIn = <T extends object>(object: T | undefined) =>
    Object.fromEntries(Object.entries(object ?? {}).filter(([, value]) => value !== undefined)) as Partial<T>;

/** The schema has checked that it is `[user@]host[:port]`. */
function parseBastion(text: string): BastionArgs {
    const [, user, host = "", port] = /^(?:(.*)@)?\[?(.*?)\]?(?::(\d+))?$/.exec(text) ?? [];
    return { host, ...definedIn({ user, port: port === undefined ? undefined : Number(port) }) };
}

/** `own` is the rollout's login for this node, which wins key by key. `hasHost` says that it has a host too. */
export function describedLogin({ ssh, nodes }: Settings, node: string, own: SshArgs, hasHost: boolean) {
    const ofNode = definedIn(nodes[node]?.ssh);
    const { host, user, port, bastion: jump } = { ...definedIn(ssh), ...ofNode };
    const bastion = jump === undefined || own.bastion ? undefined : parseBastion(jump);

    const nodePath = `nodes.${printableKey(node)}.ssh`;
    const warnings: Problem[] = [];
    if (!hasHost && host !== undefined && !/[.:]/.test(host)) {
        warnings.push({
            path: `${nodePath}.host`,
            message:
                "is taken as a host name by ClusterRollout, which reads no SSH configuration. If it is an alias, " +
                `give the address as the rollout's machines.${printableKey(node)}.host`,
        });
    }
    if (bastion && (bastion.user === undefined || own.privateKey !== undefined || own.password !== undefined)) {
        warnings.push({
            path: `${ofNode.bastion === undefined ? "ssh" : nodePath}.bastion`,
            message:
                `is entered by ClusterRollout ${bastion.user === undefined ? "as root, " : ""}with the keys of the ` +
                "SSH agent alone, since it reads no SSH configuration. For another login, set the rollout's ssh.bastion",
        });
    }
    const login: SshArgs = { ...definedIn({ user, port, bastion }), ...definedIn(own) };
    return { host, login, warnings };
}
