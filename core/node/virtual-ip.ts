// keepalived on a controller. agent/with-virtual-ip.sh adds what only the machine knows, and runs it.
import { leafPaths, nodePaths } from "../layout";
import { familyOf, isIP } from "../network/addresses";
import { leafNames } from "../pki/names";
import type { Settings } from "../settings/types";
import { assignments, shebang, type Variables } from "../shell";
import { type Controller, controllersOf, httpsUrl } from "../topology";
import { agentFiles } from "./agent.generated";
import { type NodeFile, optional, programFile, publicFile } from "./files";
import type { Module } from "./part";
import { searchPath, unitCommand, unitFile, unitWord } from "./systemd";

const folder = `${nodePaths.config}/keepalived`;
export const keepalivedPaths = {
    config: `${folder}/keepalived.conf`,
    check: `${folder}/check.sh`,
    /** What the node's script makes `resolved` from. */
    controllers: `${folder}/controllers.env`,
    resolved: `${folder}/machine.conf`,
};

/** Not `keepalived.service`, which may be the user's, with their own configuration. */
export const keepalivedUnit = "cluster-bootstrap-keepalived";

/** By default the address's last byte, which differs between the clusters of one /24. No router has the ID 0. */
export function virtualRouterId(virtualIp: string, given?: number): number {
    const last = parseInt(virtualIp.split(/[.:]/).at(-1) || "0", familyOf(virtualIp) === 6 ? 16 : 10);
    return given ?? (last % 256 || 255);
}

/** VRRP runs in the family of the virtual IP. A name is resolved on the machine. */
export function vrrpHost({ addresses }: Pick<Controller, "addresses">, virtualIp: string): string | undefined {
    return addresses.find((address) => [0, familyOf(virtualIp)].includes(isIP(address)));
}

/**
 * It decides who claims the address first, here by 50 ms. Equal ones claim it together, and may leave neighbours with the
 * loser's MAC address. With the weight of `is_no_holder`, the lowest is above the highest.
 */
function priorityOf(settings: Settings, { name }: Controller): number {
    return 110 - 25 * (controllersOf(settings).findIndex((it) => it.name === name) % 5);
}

function config(virtualIp: string, routerId: number, device?: string): string {
    return `global_defs {
    vrrp_version 3
    script_user root
    enable_script_security
    # For a switch or a neighbour that has missed the first announcement.
    vrrp_garp_master_delay 1
    vrrp_garp_lower_prio_delay 1
    vrrp_garp_master_refresh 30
}
vrrp_script api_is_ready {
    script "${keepalivedPaths.check} api_is_ready"
    interval 1
    timeout 15
    rise 2
    fall 1
    init_fail
}
# While controllers are added or removed their lists of peers differ, and one that the holder does not list hears nothing
# and claims the address. Its priority is higher for five seconds, so the holder gives way and there is one again.
vrrp_script is_no_holder {
    script "${keepalivedPaths.check} is_no_holder"
    interval 1
    timeout 5
    rise 1
    fall 5
    weight 120
}
vrrp_instance kubernetes_api {
    state BACKUP
    # A controller that comes back leaves the address where it is.
    nopreempt
    virtual_router_id ${routerId}
    advert_int 0.5
    ${device ? `interface ${device}` : "# The interface is the one that has this controller's address."}
    include ${keepalivedPaths.resolved}
    virtual_ipaddress {
        # Without a network of its own, it is never the source of the machine's connections.
        ${virtualIp}/${familyOf(virtualIp) === 6 ? 128 : 32}
    }
    track_script {
        api_is_ready
        is_no_holder
    }
}`;
}

function check(settings: Settings, { name }: Controller, virtualIp: string): string {
    const { cert, key } = leafPaths(settings, leafNames.node(name));
    const ready = `${httpsUrl("127.0.0.1", settings.apiServer.bindPort)}/readyz`;
    const variables = assignments({ VIRTUAL_IP: virtualIp, READY: ready, CERT: cert, KEY: key });
    const code = agentFiles["virtual-ip-check.sh"].replace(/^# shellcheck.*\n/, "");
    return `${shebang}\n${variables}\n${code}"$1"`;
}

function service(settings: Settings): NodeFile {
    const pidFiles = ["pid", "vrrp_pid"].map((name) => `--${name}=/run/${keepalivedUnit}.${name}`);
    const options = ["--dont-fork", "--vrrp", `--use-file=${keepalivedPaths.config}`, ...pidFiles];
    return unitFile(`${keepalivedUnit}.service`, {
        Unit: { Wants: "network-online.target", After: "network-online.target", StartLimitIntervalSec: 0 },
        Service: {
            Environment: unitWord(`PATH=${searchPath(settings)}`),
            ExecStart: unitCommand("keepalived", ...options),
            ExecReload: "/usr/bin/env kill -HUP $MAINPID",
            // It gives the address up, and tells its peers, before anything of it is killed.
            KillMode: "mixed",
            Restart: "always",
            RestartSec: 2,
        },
        Install: { WantedBy: "multi-user.target" },
    });
}

export interface VirtualIpPart {
    files: NodeFile[];
    variables: Variables;
    modules: Module[];
    units: string[];
    restarts: Record<string, string[]>;
}

export function virtualIpPart(settings: Settings, controller: Controller): VirtualIpPart {
    const { virtualIp, virtualIpInterface, virtualIpRouterId, bindPort } = settings.apiServer;
    if (virtualIp === undefined) return { files: [], variables: {}, modules: [], units: [], restarts: {} };
    const others = controllersOf(settings).filter(({ name }) => name !== controller.name);
    const controllers = assignments({
        virtual_ip: virtualIp,
        virtual_api: httpsUrl(virtualIp, bindPort),
        priority: priorityOf(settings, controller),
        family: familyOf(virtualIp),
        own_host: vrrpHost(controller, virtualIp) ?? "",
        peer_hosts: others.flatMap((other) => vrrpHost(other, virtualIp) ?? []),
    });
    const unit = service(settings);
    const main = config(virtualIp, virtualRouterId(virtualIp, virtualIpRouterId), virtualIpInterface);
    return {
        files: [
            publicFile(keepalivedPaths.config, main),
            programFile(keepalivedPaths.check, check(settings, controller, virtualIp)),
            publicFile(keepalivedPaths.controllers, controllers),
            unit,
        ].map(optional),
        variables: { VIRTUAL_IP: virtualIp },
        modules: ["address.sh", "with-virtual-ip.sh"],
        units: [keepalivedUnit],
        restarts: { keepalived: [keepalivedPaths.config, unit.path] },
    };
}
