// The network that the machines share, and ranges that clash with nothing on it.
import type { Login } from "../../core/access";
import { canonicalHost, type Family, familyOf, isIP } from "../../core/network/addresses";
import { type Cidr, cidrsOverlap, enclosingCidr, parseCidrs } from "../../core/network/cidr";
import type { Facts, OwnAddress } from "../preflight/facts";

export interface SeenMachine {
    /** As the person wrote it. */
    login: Login;
    facts: Facts;
}

/** Reads addresses and ranges, alone or in dual-stack pairs. What is neither is left to the validation. */
export function rangesIn(texts: unknown[]): Cidr[] {
    return texts
        .flatMap((text) => (typeof text === "string" ? text.split(",") : []))
        .map((text) => text.trim())
        .flatMap((text) => enclosingCidr(isIP(text) ? `${text}/${isIP(text) === 4 ? 32 : 128}` : text) ?? []);
}

export const isWithin = (address: string, ranges: Cidr[]) =>
    rangesIn([address]).some((own) => ranges.some((range) => cidrsOverlap(range, own)));

const privateRanges = parseCidrs("10.0.0.0/8,172.16.0.0/12,192.168.0.0/16,100.64.0.0/10,fc00::/7");
const isPrivate = ({ address }: OwnAddress) => isWithin(address, privateRanges);
/** Those of containers and of virtual machines that the machine hosts. */
const innerDevice =
    /^(lo$|docker|br-[0-9a-f]{12}$|virbr|cni|podman|lx[cd]br|flannel|cali|tunl|vxlan.*calico|cilium|kube-)/;

/** An address alone, inside the network of another on its interface, is how keepalived and kube-vip add theirs. */
function isFloating(own: OwnAddress, { addresses }: Facts): boolean {
    const isAlone = ({ address, network }: OwnAddress) => network === `${address}/${isIP(address) === 4 ? 32 : 128}`;
    const beside = addresses.filter((other) => other.device === own.device && !isAlone(other));
    return isAlone(own) && isWithin(own.address, rangesIn(beside.map(({ network }) => network)));
}

/** The machine as it is without addresses that may move to another: the given virtual IP, and any that look like one. */
export function withoutFloating({ login, facts }: SeenMachine, virtualIp: unknown): SeenMachine {
    const given = typeof virtualIp === "string" ? canonicalHost(virtualIp) : undefined;
    const addresses = facts.addresses.filter((own) => own.address !== given && !isFloating(own, facts));
    return { login, facts: { ...facts, addresses } };
}

/** Each machine's address in a family, if it has one. `wanted` are the ranges that the person named. */
export function chooseAddresses(machines: SeenMachine[], family: Family, wanted: Cidr[]): (OwnAddress | undefined)[] {
    const all = machines.flatMap(({ facts }) => [...new Set(facts.addresses.map(({ address }) => address))]);
    // Behind a hypervisor's NAT, every machine has the same address.
    const isUnique = ({ address }: OwnAddress) => all.indexOf(address) === all.lastIndexOf(address);
    const usable = machines.map(({ facts }) =>
        facts.addresses.filter(
            (own) => familyOf(own.address) === family && !innerDevice.test(own.device) && isUnique(own),
        ),
    );
    const isShared = ({ network }: OwnAddress) =>
        usable.every((others) => others.some((own) => own.network === network));
    const isDialled = (own: OwnAddress, { login }: SeenMachine) => own.address === canonicalHost(login.host);
    const isWayOut = (own: OwnAddress, { facts }: SeenMachine) => facts.defaultDevices.includes(own.device);
    const preferences: ((own: OwnAddress, machine: SeenMachine) => boolean)[] = [
        (own) => isWithin(own.address, wanted),
        (own, machine) => isPrivate(own) && isDialled(own, machine),
        (own, machine) => isPrivate(own) && isShared(own) && isWayOut(own, machine),
        (own) => isPrivate(own) && isShared(own),
        isDialled,
        isWayOut,
        () => true,
    ];
    const by = (prefers: (typeof preferences)[number]) =>
        machines.map((machine, index) => usable[index]?.find((own) => prefers(own, machine)));
    const choices = preferences.map(by);
    // One rule that fits all machines keeps them on one network.
    const common = choices.find((choice) => choice.every(Boolean));
    return machines.map(
        (_, index) => choices[0]?.[index] ?? common?.[index] ?? choices.map((each) => each[index]).find(Boolean),
    );
}

const numbers = (from: number, to: number) => Array.from({ length: to - from + 1 }, (_, offset) => from + offset);

/** 172.17 is left out, because Docker takes it wherever it is installed later. */
const ipv4Blocks = [
    ...numbers(2, 255).map((second) => `10.${second}.0.0/16`),
    ...numbers(18, 31).map((second) => `172.${second}.0.0/16`),
    ...numbers(64, 127).map((second) => `100.${second}.0.0/16`),
    "192.168.0.0/16",
];
const candidates = {
    podCidr: { 4: ["10.244.0.0/16", ...ipv4Blocks], 6: numbers(10, 99).map((group) => `fd00:${group}:244::/56`) },
    serviceCidr: { 4: ["10.96.0.0/16", ...ipv4Blocks], 6: numbers(10, 99).map((group) => `fd00:${group}:96::/112`) },
};

/** All that the machines have, route to, or ask for names. A VPN's halves of the default route claim nothing. */
export function rangesInUse(machines: SeenMachine[]): Cidr[] {
    const texts = machines.flatMap(({ login, facts }) => [
        login.host,
        ...facts.addresses.map(({ network }) => network),
        ...facts.routes,
        ...facts.resolvers,
    ]);
    return rangesIn([...new Set(texts)]).filter(({ prefix }) => prefix > 4);
}

export function freeRange(argument: keyof typeof candidates, family: Family, taken: Cidr[]): string | undefined {
    return candidates[argument][family].find((text) =>
        parseCidrs(text).every((range) => !taken.some((other) => cidrsOverlap(range, other))),
    );
}
