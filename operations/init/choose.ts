// From what the machines are, a description that we would run in production.
import type { NodeRole } from "../../core/arguments";
import { isMap, mergeConfig } from "../../core/data";
import { canonicalHost, type Family, familyOf, isHostName, isIP, isLoopback } from "../../core/network/addresses";
import { InvalidInputError, type Problem } from "../../core/problems";
import { recommendedCniVersion } from "../../core/releases/addons";
import { defaultKubernetesVersion, kubeletRefusesCgroupV1 } from "../../core/releases/versions";
import type { ClusterDescription } from "../../core/settings/types";
import { splitFamilies } from "../../core/topology";
import type { OwnAddress } from "../preflight/facts";
import {
    chooseAddresses,
    freeRange,
    isWithin,
    rangesIn,
    rangesInUse,
    type SeenMachine,
    withoutFloating,
} from "./network";

type Given = Partial<ClusterDescription>;

export interface Choice {
    /** It has not been validated, since the given arguments may be wrong. */
    description: ClusterDescription;
    /** Each machine's key in `nodes`, in the machines' order. */
    names: string[];
}

const metadataRange = "169.254.169.254/32";
const firstProxyPort = 7443;

/** The key of a given node that is this machine, else its host name's first label, else a number. */
function chooseNames(machines: SeenMachine[], given: Given): string[] {
    const declared = machines.map(({ login, facts }) => {
        const own = [canonicalHost(login.host), ...facts.addresses.map(({ address }) => address)];
        return Object.entries(given.nodes ?? {}).find(
            ([, node]) =>
                typeof node?.address === "string" && splitFamilies(node.address).some((one) => own.includes(one)),
        )?.[0];
    });
    const labels = machines.map(({ facts }, index) => {
        const label = (facts.hostname.split(".")[0] ?? "").toLowerCase().replace(/[^a-z0-9]+/g, "-");
        return declared[index] ?? label.slice(0, 63).replace(/^-+|-+$/g, "");
    });
    const taken = new Set(labels);
    return labels.map((label, index) => {
        const isUnique = labels.indexOf(label) === labels.lastIndexOf(label);
        if (declared.indexOf(label) === index || (isUnique && label !== "" && label !== "localhost")) return label;
        let number = index + 1;
        while (taken.has(`node-${number}`)) number++;
        taken.add(`node-${number}`);
        return `node-${number}`;
    });
}

/** The given controllers, if there are any. Else the first machine, or the first three where there are as many. */
function chooseRoles(names: string[], { nodes = {} }: Given): NodeRole[] {
    const roleOf = (name: string) => nodes[name]?.role;
    const open = names.filter((name) => roleOf(name) === undefined);
    const isSettled = Object.keys(nodes).some((name) => roleOf(name) === "controller");
    const controllers = open.slice(0, isSettled ? 0 : open.length >= 3 ? 3 : 1);
    return names.map((name) => roleOf(name) ?? (controllers.includes(name) ? "controller" : "worker"));
}

/** Those of the given ranges. Otherwise one: IPv4, unless only IPv6 is on every machine. */
function chooseFamilies(machines: SeenMachine[], given: Given): Family[] {
    const families = rangesIn([given.serviceCidr ?? given.podCidr]).map(({ family }) => family);
    if (families.length > 0) return [...new Set(families)];
    return [([4, 6] as const).find((family) => chooseAddresses(machines, family, []).every(Boolean)) ?? 4];
}

function chooseRanges(machines: SeenMachine[], families: Family[], given: Given, problems: Problem[]) {
    const others = Object.values(given.nodes ?? {}).map((node) => node?.address);
    const named = [
        given.podCidr,
        given.serviceCidr,
        given.nodeCidrs,
        given.apiServers,
        given.apiServer?.virtualIp,
        given.dns?.upstreamServers,
        others,
    ];
    const taken = [...rangesInUse(machines), ...rangesIn(named.flat())];
    const choose = (argument: "podCidr" | "serviceCidr") => {
        const ranges = families.map((family) => freeRange(argument, family, taken));
        if (ranges.includes(undefined)) {
            problems.push({
                path: argument,
                message: "every private range is in use on the machines: give one with --from",
            });
        }
        taken.push(...rangesIn(ranges));
        return ranges.join(",");
    };
    return { podCidr: given.podCidr ?? choose("podCidr"), serviceCidr: given.serviceCidr ?? choose("serviceCidr") };
}

/** What all logins have in common, and the given `ssh` does not say otherwise. */
function commonLogin(machines: SeenMachine[], given: Given) {
    const shared = <Key extends "user" | "port">(key: Key) => {
        const values = new Set(machines.map(({ login }) => login[key]));
        return given.ssh?.[key] ?? (values.size === 1 ? [...values][0] : undefined);
    };
    return { user: shared("user"), port: shared("port") };
}

/** Where this computer reaches a controller, if that is not its address: a public one, or a name that DNS has. */
function outsideHost({ login: { host }, facts }: SeenMachine, address: string): string[] {
    const isName = isHostName(host) && host.includes(".") && Object.hasOwn(facts.resolved, host);
    const differs = !splitFamilies(address).includes(canonicalHost(host));
    return (isIP(host) || isName) && differs && !isLoopback(host) ? [canonicalHost(host)] : [];
}

/** Without what is unset, and without the groups that this leaves empty. */
function pruned(value: Record<string, unknown>): Record<string, unknown> {
    const entries = Object.entries(value).map(([key, item]) => [key, isMap(item) ? pruned(item) : item] as const);
    return Object.fromEntries(
        entries.filter(([, item]) => item !== undefined && !(isMap(item) && Object.keys(item).length === 0)),
    );
}

/** The given arguments win, and the other choices follow them. Throws an `InvalidInputError` if no network fits. */
export function chooseDescription(seen: SeenMachine[], given: Given = {}): Choice {
    const virtualIp = given.apiServer?.virtualIp;
    const machines = seen.map((machine) => withoutFloating(machine, virtualIp));
    const problems: Problem[] = [];
    const names = chooseNames(machines, given);
    const roles = chooseRoles(names, given);
    const families = chooseFamilies(machines, given);
    const wanted = rangesIn([given.nodeCidrs, names.map((name) => given.nodes?.[name]?.address)].flat());
    const byFamily = families.map((family) => chooseAddresses(machines, family, wanted));
    const ranges = chooseRanges(machines, families, given, problems);
    const ssh = commonLogin(machines, given);
    const hasWorkers =
        Object.keys(given.pools ?? {}).length > 0 ||
        [...roles, ...Object.values(given.nodes ?? {}).map((node) => node?.role)].includes("worker");

    const nodes = machines.map((machine, index) => {
        const [name = "", role = "worker"] = [names[index], roles[index]];
        const own = byFamily.flatMap((addresses): OwnAddress | [] => addresses[index] ?? []);
        const address = given.nodes?.[name]?.address ?? own.map((each) => each.address).join(",");
        if (given.nodes?.[name]?.address === undefined && familyOf(own[0]?.address ?? "") !== families[0]) {
            const message = `has no IPv${families[0]} address of its own: give it one on the machines' network`;
            problems.push({ path: `nodes.${name}`, message });
        }
        return { machine, name, role, own, address: `${address}` };
    });
    if (problems.length > 0) throw new InvalidInputError(problems);

    const controllers = nodes.filter(({ role }) => role === "controller");
    const outside = [...new Set(controllers.flatMap(({ machine, address }) => outsideHost(machine, address)))];
    const own = nodes.flatMap((node) => node.own);
    const facts = machines.map((machine) => machine.facts);
    const { cni = "calico", kubernetesVersion = defaultKubernetesVersion } = given;
    const takenPorts = [
        ...facts.flatMap(({ listeners }) => listeners.map(({ port }) => port)),
        ...[given.apiServer?.bindPort, given.etcd?.clientPort, given.etcd?.localProxyPort],
    ];
    let localProxyPort = firstProxyPort;
    while (takenPorts.includes(localProxyPort)) localProxyPort++;
    // On Google's cloud that address is the name server too.
    const resolvesThere = facts.some(({ resolvers }) =>
        resolvers.some((one) => isWithin(one, rangesIn([metadataRange]))),
    );
    const needsCgroupV1 =
        facts.some(({ cgroups }) => cgroups.version === 1) && kubeletRefusesCgroupV1(`${kubernetesVersion}`);
    const downloads = given.install?.kubernetes !== "image" || given.install.runtime !== "image";

    const ours: Given = {
        clusterName: "kubernetes",
        apiServers: virtualIp ? [virtualIp] : controllers.flatMap(({ address }) => splitFamilies(address).slice(0, 1)),
        apiServersExternal: outside.length > 0 && !given.apiServers && !given.ssh?.bastion ? outside : undefined,
        apiServer: { localProxyPort },
        kubernetesVersion,
        cni,
        cniVersion: recommendedCniVersion(cni),
        ...ranges,
        nodeCidrs: [...new Set(own.map(({ network }) => network))],
        networkMtu: cni === "none" ? undefined : Math.min(9000, ...own.map(({ mtu = 1500 }) => mtu)),
        networkEncapsulation: cni === "calico" ? "vxlan" : undefined,
        blockedMetadataCidrs: cni === "none" || resolvesThere || !families.includes(4) ? undefined : [metadataRange],
        enableAggregation: true,
        pki: { selfRenewal: true },
        kubelet: { servingCertificates: true, extraConfig: needsCgroupV1 ? "failCgroupV1: false\n" : undefined },
        paths: {
            binaries: downloads && facts.some(({ canWriteBinaries }) => !canWriteBinaries) ? "/opt/bin" : undefined,
        },
        ssh,
        nodes: Object.fromEntries(
            nodes.map(({ machine: { login }, name, role, address }) => [
                name,
                {
                    role,
                    address,
                    taints: hasWorkers ? undefined : [],
                    ssh: {
                        host: [splitFamilies(address)[0], virtualIp].includes(login.host) ? undefined : login.host,
                        user: login.user === ssh.user ? undefined : login.user,
                        port: login.port === ssh.port ? undefined : login.port,
                    },
                },
            ]),
        ),
    };
    return { description: mergeConfig(pruned(ours), given) as unknown as ClusterDescription, names };
}
