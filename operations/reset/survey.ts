// Finds out who leaves and in what order, and refuses what would harm the rest. It changes nothing.
import { type Access, type Login, namesWithRole } from "../../core/access";
import type { NodeRole } from "../../core/arguments";
import { isHostName, urlHost } from "../../core/network/addresses";
import { certificateFingerprint } from "../../core/node/record";
import { pkiFileNames } from "../../core/pki/names";
import { readCertificates } from "../../core/pki/x509";
import { InvalidInputError, type Problem } from "../../core/problems";
import type { Assets } from "../assets";
import { LoginError } from "../ssh/connection";
import { messageOf } from "../words";
import { identify } from "./machine";
import { majorityProblem, type Member, quorumProblem, readMembers } from "./members";
import { readNode } from "./nodes";
import { type Machine, Relay, succeeded } from "./relay";

export type Connect = (login: Login) => Promise<Machine>;

export interface Leaving {
    name: string;
    role: NodeRole;
    login: Login;
    /** Why it cannot be logged in to. */
    unreachable?: string;
}

export interface Survey {
    /** In the order in which they leave. */
    leaving: Leaving[];
    /** A healthy controller that stays. Unset when the whole cluster is reset. */
    via?: Login;
}

const refuse = (message: string) => new InvalidInputError([{ path: "nodes", message }]);

/** Refuses a controller of another cluster, as an old folder would find at addresses that were used again. */
async function checkIdentity(assets: Assets, machine: Machine, name: string, role: NodeRole): Promise<NodeRole> {
    const record = await identify(machine, { access: assets.access, name, role });
    // A worker that has slept through a rotation shares no CA with the folder, and needs a reset most of all.
    if (record.role !== "controller") return role;
    const authorities = readCertificates(assets.read(`tls/${pkiFileNames.clusterBundle}`));
    const known = authorities.map((authority) => certificateFingerprint(authority.toString()));
    if (record.clusterCa?.split(",").some((fingerprint) => known.includes(fingerprint))) return "controller";
    throw new Error(
        `${name} has none of this folder's CAs, so it may be another cluster's. Use that cluster's folder, or install.sh --reset.`,
    );
}

async function findHealthy(assets: Assets, connect: Connect, names: string[]) {
    const reasons: string[] = [];
    for (const [name, { login }] of Object.entries(assets.access.nodes).filter(([each]) => names.includes(each))) {
        try {
            const machine = await connect(login);
            await checkIdentity(assets, machine, name, "controller");
            const relay = new Relay(assets.access, machine);
            const answer = await relay.api("GET", "/readyz");
            if (succeeded(answer)) return { login, relay };
            reasons.push(`  - ${name}: its API server is not ready: ${answer.reason}`);
        } catch (error) {
            reasons.push(`  - ${name}: ${messageOf(error)}`);
        }
    }
    const heading = "A machine leaves through a healthy controller, and there is none. Mend one, or name all machines.";
    throw new Error([heading, ...reasons].join("\n"));
}

/** One that the description does not have: it has left that already, or is a pool's. */
async function lookUp(access: Access, relay: Relay, members: Member[], name: string): Promise<Leaving> {
    const node = await readNode(relay, name);
    const member = members.find((each) => each.name === name);
    if (!node && !member) throw new Error(`${name} is neither in the asset folder nor in the cluster. Check the name.`);
    const isController = member ?? node?.metadata.labels?.["node-role.kubernetes.io/control-plane"];
    const address = node?.status?.addresses?.find(({ type }) => type === "InternalIP")?.address;
    const host = address ?? (member?.clientUrl ? urlHost(member.clientUrl) : name);
    // A kubelet writes its own address, and ssh must not take that for an option.
    if (!/^\w[\w.:-]*$/.test(host)) throw new Error(`The Node ${name} has an address that is none.`);
    return { name, role: isController === undefined ? "worker" : "controller", login: { ...access.ssh, host } };
}

export async function survey(
    assets: Assets,
    connect: Connect,
    names: string[],
    allowUnreachable = false,
): Promise<Survey> {
    const { access } = assets;
    const isDeclared = (name: string) => Object.hasOwn(access.nodes, name);
    if (names.length === 0) throw refuse("Name at least one machine.");
    const odd = names.filter((name) => !isDeclared(name) && !isHostName(name));
    if (odd.length > 0) throw refuse(`${odd.map((name) => JSON.stringify(name)).join(", ")} cannot be a node's name.`);
    const controllers = namesWithRole(access, "controller");
    if (controllers.length === 0) throw refuse("This cluster declares no controller, so it has no machine to ask.");
    const staying = Object.keys(access.nodes).filter((name) => !names.includes(name));
    const isWhole = staying.length === 0;
    const candidates = isWhole ? controllers : controllers.filter((name) => staying.includes(name));
    if (candidates.length === 0) {
        throw refuse(`No controller would be left. Keep one, or end the cluster by also naming ${staying.join(", ")}.`);
    }

    // A cluster that goes whole may be in any state.
    const healthy = isWhole && names.every(isDeclared) ? undefined : await findHealthy(assets, connect, candidates);
    const mayHaveMember = names.some((name) => access.nodes[name]?.role !== "worker");
    const members = healthy && access.etcd && mayHaveMember ? await readMembers(healthy.relay) : [];
    const problems: Problem[] = [];

    async function find(name: string): Promise<Leaving | undefined> {
        let found: Leaving | undefined;
        try {
            const declared = isDeclared(name) ? access.nodes[name] : undefined;
            found = declared
                ? { name, role: declared.role, login: declared.login }
                : healthy && (await lookUp(access, healthy.relay, members, name));
            return (
                found && { ...found, role: await checkIdentity(assets, await connect(found.login), name, found.role) }
            );
        } catch (error) {
            const isDown = error instanceof LoginError;
            if (isDown && found && allowUnreachable) return { ...found, unreachable: error.message };
            const remedy = isDown ? " If it is gone for good, add --allow-unreachable." : "";
            problems.push({ path: name, message: messageOf(error) + remedy });
            return undefined;
        }
    }

    // One at a time where they share a controller's connection, whose sshd limits its sessions.
    const looked = await Promise.all(names.filter(isDeclared).map(find));
    for (const name of names.filter((each) => !isDeclared(each))) looked.push(await find(name));
    const isHealthyMember = (name: string) => members.some((member) => member.name === name && member.healthy);
    const rank = ({ name, role }: Leaving) => (role === "worker" ? 1 : isHealthyMember(name) ? 2 : 0);
    // A member that is down goes first, because that makes the quorum smaller.
    const leaving = looked.filter((each) => each !== undefined).sort((a, b) => rank(a) - rank(b));
    const inOrder = [...new Set([...leaving.map(({ name }) => name), ...names])];
    const lost = isWhole ? undefined : (quorumProblem(members, inOrder) ?? majorityProblem(members, names));
    if (lost) problems.push({ path: "nodes", message: lost });
    if (problems.length > 0) throw new InvalidInputError(problems);
    return { leaving, via: isWhole ? undefined : healthy?.login };
}
