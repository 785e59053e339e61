// What happens on the machine that leaves. See agent/visits/leave.sh.
import { type Access, accessTo } from "../../core/access";
import type { NodeRole } from "../../core/arguments";
import { type VisitModule, visitScript } from "../../core/boot/visit";
import { when } from "../../core/data";
import { nodePaths } from "../../core/layout";
import type { RecordFields } from "../../core/node/record";
import { authorityNames, leafNames, pkiFileNames } from "../../core/pki/names";
import { flag } from "../../core/shell";
import { lastWords } from "../ssh/output";
import type { Machine } from "./relay";

export interface Leaver {
    access: Access;
    name: string;
    role: NodeRole;
}

const modules: VisitModule[] = [
    ...(["common.sh", "release.sh", "blocks.sh", "admin-user.sh", "control-plane.sh", "controller-change.sh"] as const),
    ...(["reset.sh", "leave.sh"] as const),
];

/** `paths.certificates` may hold the user's files too, so ours are removed by name. */
function keyFiles({ access, name, role }: Leaver): string[] {
    const pairs = (...leaves: string[]) => leaves.flatMap((leaf) => [`${leaf}.crt`, `${leaf}.key`]);
    const { etcdBundle, ...shared } = pkiFileNames;
    const own = pairs(leafNames.node(name));
    if (role === "worker") return [shared.clusterBundle, ...own];
    const { admin, breakGlass, reconciler, controllerManager, scheduler, kubeletClient, frontProxyClient } = leafNames;
    const etcd = [
        leafNames.etcdClient,
        leafNames.etcdMaintenance,
        leafNames.etcdServer(name),
        leafNames.etcdPeer(name),
    ];
    return [
        ...own,
        ...Object.values(shared),
        ...pairs(authorityNames.clusterCa, leafNames.apiServer(name), admin, breakGlass, reconciler),
        ...pairs(controllerManager, scheduler, kubeletClient, frontProxyClient),
        ...when(access.etcd, etcdBundle, ...pairs(...etcd)),
    ];
}

export function leaveScript(leaver: Leaver, entry: "print_record" | "stop_control_plane" | "reset_machine"): string {
    const { name, role } = leaver;
    const access = accessTo(leaver.access, { node: name });
    const isController = role === "controller";
    const variables = {
        NAME: name,
        WORK: access.paths.work,
        PKI: access.paths.certificates,
        BIN: access.paths.binaries,
        CRI: access.cri,
        TIMEOUT: access.timeoutSeconds,
        OWN_API: flag(isController),
        ETCD_DATA: isController && access.etcd ? nodePaths.etcdData : "",
        ADMIN_USER: (isController && access.adminUser) || "",
        KEY_FILES: keyFiles(leaver),
    };
    return visitScript(modules, variables, entry);
}

/** `what` completes "Cannot …". */
async function visit(machine: Machine, leaver: Leaver, entry: Parameters<typeof leaveScript>[1], what: string) {
    const timeoutSeconds = accessTo(leaver.access, { node: leaver.name }).timeoutSeconds + 300;
    const outcome = await machine.script(leaveScript(leaver, entry), { timeoutSeconds });
    if (outcome.status !== 0) throw new Error(`Cannot ${what} ${leaver.name}: ${lastWords(outcome)}`);
    return outcome.stdout;
}

/** The node's record, which is empty on a machine that has not booted. Refuses a machine that is another node. */
export async function identify(machine: Machine, leaver: Leaver): Promise<RecordFields> {
    const text = await visit(machine, leaver, "print_record", "read the record of");
    const words = /format=.*/.exec(text)?.[0].split(" ") ?? [];
    const record: RecordFields = Object.fromEntries(words.map((word) => word.split("=", 2)));
    // The record of a pool's member has the pool's name.
    const names = [leaver.name, ...when(!Object.hasOwn(leaver.access.nodes, leaver.name), ...leaver.access.pools)];
    if (record.name === undefined || names.includes(record.name)) return record;
    throw new Error(`The machine that was reached as ${leaver.name} is ${record.name}. Check its address and ssh.`);
}

export const stopControlPlane = (machine: Machine, leaver: Leaver) =>
    visit(machine, leaver, "stop_control_plane", "stop the API server of");

export const resetMachine = (machine: Machine, leaver: Leaver) => visit(machine, leaver, "reset_machine", "reset");
