import type { Input } from "@pulumi/pulumi";
import { someNames } from "../../core/pki/report";
import type { Problem } from "../../core/problems";
import { unknownKeys, unknownNodes, wholeNumber } from "../../core/validate/plain-options";
import { printableKey } from "../../core/settings/mask";
import type { Settings } from "../../core/settings/types";
import type { ClusterHandle } from "../cluster-handle";

/** Runs each node's script over SSH. */
export interface ClusterRolloutArgs {
    /** The `ClusterBootstrap` whose `nodes` to set up and keep current. */
    cluster: ClusterHandle;
    /** How to log in to every machine. Default: the cluster's `ssh`, else as `root`, with the keys of the SSH agent. */
    ssh?: SshArgs;
    /** What differs from machine to machine, by node name. Default: none. */
    machines?: Record<string, MachineArgs>;
    /** Nodes and pools to leave alone, such as one that is down. Default: none. */
    skip?: string[];
    /** How many workers may run their script at the same time. Default: `1`. */
    workersAtOnce?: number;
    /** Updates pools' members in place, by Jobs, after the workers. Default: off, with a warning if there are pools. */
    updatePools?: boolean;
}

/** The machine behind a node. */
export interface MachineArgs {
    /** Anything that changes when the machine is rebuilt, such as its id. The script then runs again. Default: none. */
    id?: Input<string>;
    /** Its name or address for SSH. Default: the node's `ssh.host`, else its `address`. */
    host?: Input<string>;
    /** Its Ed25519 or ECDSA host key, as a line of `authorized_keys`. Default: none, so any key is accepted. */
    hostKey?: Input<string>;
    /** Merged key by key over the rollout's `ssh`. Default: none. */
    ssh?: SshArgs;
}

/** An account, and how to prove it. */
export interface LoginArgs {
    /** The account. Default: `root`. */
    user?: Input<string>;
    /** The SSH port. Default: `22`. */
    port?: Input<number>;
    /** The private key's text. Secret. Default: none. */
    privateKey?: Input<string>;
    /** The private key's passphrase. Secret. Default: none. */
    privateKeyPassword?: Input<string>;
    /** The account's password. Secret. Default: none. */
    password?: Input<string>;
    /** The SSH agent's socket. Default: `SSH_AUTH_SOCK`. */
    agentSocketPath?: Input<string>;
}

/** A login over SSH. */
export interface SshArgs extends LoginArgs {
    /** How many failed attempts to connect are retried, or `-1` for no limit. Default: `60`. */
    dialErrorLimit?: Input<number>;
    /** Runs the script with `sudo`, which must ask for no password. Default: `true` unless `user` is `root`. */
    sudo?: boolean;
    /** A host through which to connect. Default: none. */
    bastion?: BastionArgs;
}

/** A jump host. It shares nothing with the login behind it. */
export interface BastionArgs extends LoginArgs {
    /** Its name or address. */
    host: Input<string>;
    /** Its Ed25519 or ECDSA host key, as a line of `authorized_keys`. Default: none, so any key is accepted. */
    hostKey?: Input<string>;
}

const loginKeys = ["user", "port", "privateKey", "privateKeyPassword", "password", "agentSocketPath"];

/** An Output here would be read as an object with none of the keys. */
function plainObject(path: string, value: unknown): Problem[] {
    const prototype: unknown = value && Object.getPrototypeOf(value);
    const plain =
        value === undefined ||
        (typeof value === "object" && value && [Object.prototype, null].includes(prototype as null));
    return plain ? [] : [{ path, message: "must be a plain object; the values in it may be Outputs" }];
}

function checkObject(path: string, value: object | undefined, keys: string[], inside: () => Problem[]): Problem[] {
    const problems = plainObject(path, value);
    return problems.length > 0 || !value ? problems : [...unknownKeys(value, keys, `${path}.`), ...inside()];
}

function checkSsh(path: string, ssh: SshArgs | undefined): Problem[] {
    const problemIf = (wrong: boolean, key: string, message: string) =>
        wrong ? [{ path: `${path}.${key}`, message }] : [];
    return checkObject(path, ssh, [...loginKeys, "dialErrorLimit", "sudo", "bastion"], () => [
        ...problemIf(typeof (ssh?.sudo ?? false) !== "boolean", "sudo", "must be a plain true or false"),
        ...checkObject(`${path}.bastion`, ssh?.bastion, [...loginKeys, "host", "hostKey"], () =>
            problemIf(!ssh?.bastion?.host, "bastion.host", "is required"),
        ),
    ]);
}

/** A pool that is left out without a word, or an argument that has no effect. */
export function poolWarnings({ updatePools, skip = [] }: ClusterRolloutArgs, { pools }: Settings): Problem[] {
    const names = Object.keys(pools);
    if (updatePools && names.length === 0)
        return [{ path: "updatePools", message: "has no effect, because the cluster has no pools" }];
    const leftOut = names.filter((name) => !skip.includes(name));
    if (updatePools !== undefined || leftOut.length === 0) return [];
    const message =
        `is not set, so ClusterRollout leaves the members of ${someNames(leftOut)} on their files. Set it to true to ` +
        "update them in place, or to false if you replace those machines";
    return [{ path: "updatePools", message }];
}

function checkPools({ updatePools, skip = [] }: ClusterRolloutArgs, { nodes, pools }: Settings): Problem[] {
    const path = "updatePools";
    if (typeof (updatePools ?? false) !== "boolean") return [{ path, message: "must be a plain true or false" }];
    if (!updatePools || Object.keys(pools).every((name) => skip.includes(name))) return [];
    if (Object.entries(nodes).some(([name, { role }]) => role === "controller" && !skip.includes(name))) return [];
    return [{ path, message: "needs a controller in `nodes` that is not skipped; or name the pools in `skip` too" }];
}

export function checkRollout(args: ClusterRolloutArgs, settings: Settings): Problem[] {
    const { nodes, pools } = settings;
    const problems = [
        ...unknownKeys(args, ["cluster", "ssh", "machines", "skip", "workersAtOnce", "updatePools"]),
        ...wholeNumber("workersAtOnce", args.workersAtOnce, 1),
        ...checkSsh("ssh", args.ssh),
    ];
    const malformed = plainObject("machines", args.machines);
    if (!Array.isArray(args.skip ?? [])) malformed.push({ path: "skip", message: "must be a plain list of names" });
    if (malformed.length > 0) return [...problems, ...malformed];

    const { machines = {}, skip = [] } = args;
    const pathOf = (name: string) => `machines.${printableKey(name)}`;
    const skipped = new Set(skip);
    const hostless = Object.keys(nodes).filter(
        (name) => !nodes[name]?.address && !nodes[name]?.ssh?.host && !machines[name]?.host && !skipped.has(name),
    );
    return [
        ...problems,
        ...(Object.keys(nodes).length > 0
            ? []
            : [{ path: "cluster", message: "has no nodes; declare them in `nodes`" }]),
        ...unknownNodes(
            Object.keys(machines).map((name) => [pathOf(name), name]),
            nodes,
        ),
        ...unknownNodes(
            skip.map((name, index) => [`skip[${index}]`, String(name)]),
            { ...nodes, ...pools },
            "nodes or pools",
        ),
        ...checkPools(args, settings),
        ...Object.entries(machines).flatMap(([name, machine]) =>
            checkObject(pathOf(name), machine, ["id", "host", "hostKey", "ssh"], () =>
                checkSsh(`${pathOf(name)}.ssh`, machine.ssh),
            ),
        ),
        ...hostless.map((name) => ({
            path: `${pathOf(name)}.host`,
            message: "is required, because the node has no address; or name the node in `skip`",
        })),
    ];
}
