import {
    canonicalHost,
    isHost,
    isHostName,
    isIP,
    isLoopback,
    isUnicast,
    parseAddress,
    splitHostPort,
    urlHost,
} from "../network/addresses";
import { enclosingCidr, formatCidr, parseCidr, parseCidrs } from "../network/cidr";
import { splitFamilies } from "../topology";
import { text } from "./fields";
import { mistypedAddress } from "./slips";

// Kinds of value that name a place on the network. Stand-ins come from the names and ranges kept for documentation.

const unknownHost = (serial: number) => `unknown-${serial}.invalid`;
const unknownAddress = (serial: number) => `192.0.2.${(serial % 254) + 1}`;
const hostCharacters = /^[A-Za-z0-9.:-]+$/;

/** Zone files and DNS providers end a name with a dot. Certificates and URLs must not have it. */
const withoutRoot = (name: string) => name.replace(/\.$/, "");
const canonicalMachine = (host: string) => canonicalHost(withoutRoot(host));

function testMachine(host: string): boolean | string {
    const address = parseAddress(host);
    if (!address) return isHostName(withoutRoot(host));
    return isUnicast(address) || "must be the address of one machine, not an unspecified, multicast or broadcast one";
}

export const host = text("public", {
    expected: 'a DNS name or an IP address, without scheme or port, such as "api.example.com"',
    pattern: hostCharacters,
    test: testMachine,
    canonical: canonicalMachine,
    slip: mistypedAddress,
    standIn: unknownHost,
});

/** A name that is only ever a SAN may start with a wildcard. */
export const hostOrWildcard = text("public", {
    expected: 'a DNS name or an IP address, without scheme or port, such as "api.example.com"',
    pattern: /^(\*\.)?[A-Za-z0-9.:-]+$/,
    test: (name) => (name.startsWith("*.") ? isHostName(withoutRoot(name.slice(2))) : testMachine(name)),
    canonical: canonicalMachine,
    slip: mistypedAddress,
    standIn: unknownHost,
});

export const hostName = text("public", {
    expected: 'a DNS name, such as "db.example.com"',
    pattern: /^[A-Za-z0-9.-]+$/,
    test: (name) => isHostName(withoutRoot(name)),
    slip: mistypedAddress,
    standIn: unknownHost,
});

export const domain = text("public", {
    expected: 'a lower-case DNS name without a dot at either end, such as "cluster.local"',
    pattern: /^[a-z0-9.-]{1,200}$/,
    test: isHostName,
});

const anAddress = (standIn?: typeof unknownAddress) =>
    text("public", {
        expected: 'an IP address, such as "10.0.1.10"',
        pattern: /^[0-9A-Fa-f.:]+$/,
        test: (value) => parseAddress(value) !== undefined,
        canonical: canonicalHost,
        standIn,
    });
export const address = anAddress(unknownAddress);
export const serviceAddress = anAddress();

export const nodeAddress = text("public", {
    expected: "an IP address, a DNS name, or an IPv4 and an IPv6 address with a comma",
    pattern: /^[A-Za-z0-9.:-]+( *, *[0-9A-Fa-f.:]+)?$/,
    test: (value) => {
        const hosts = splitFamilies(value);
        const families = new Set(hosts.map((part) => parseAddress(part)?.family));
        if (hosts.length === 2 && !(families.has(4) && families.has(6))) return false;
        return hosts.map(testMachine).find((verdict) => verdict !== true) ?? true;
    },
    canonical: (value) => splitFamilies(value).map(canonicalMachine).join(","),
    slip: mistypedAddress,
    standIn: unknownHost,
});

function testCidr(value: string): boolean | string {
    if (parseCidr(value)) return true;
    const meant = enclosingCidr(value);
    return meant ? `has host bits set: the range that holds it is ${formatCidr(meant)}` : false;
}

const canonicalCidrs = (value: string) => parseCidrs(value).map(formatCidr).join(",");

export const cidr = text("public", {
    expected: 'a range in CIDR notation, such as "10.0.1.0/24", or "/32" after a single address',
    pattern: /^[0-9A-Fa-f.:]+\/\d{1,3}$/,
    test: testCidr,
    canonical: canonicalCidrs,
    standIn: "192.0.2.0/24",
});

export const dualStackCidr = text("public", {
    expected: 'a range in CIDR notation, such as "10.2.0.0/16", or an IPv4 and an IPv6 range with a comma',
    pattern: /^[0-9A-Fa-f.:]+\/\d{1,3}( *, *[0-9A-Fa-f.:]+\/\d{1,3})?$/,
    test: (value) => {
        const verdict = splitFamilies(value)
            .map(testCidr)
            .find((result) => result !== true);
        if (verdict !== undefined) return verdict;
        const [first, second] = parseCidrs(value);
        return first?.family !== second?.family || "holds two ranges of one family: dual-stack takes one of each";
    },
    canonical: canonicalCidrs,
});

export const resolver = text("public", {
    expected: 'an IP address with an optional port, such as "10.0.0.2" or "[fd00::2]:5353"',
    pattern: /^[0-9A-Fa-f.:[\]]+$/,
    test: (value) => {
        const { host, port = 53 } = splitHostPort(value);
        const parsed = parseAddress(host);
        if (!parsed || !isUnicast(parsed) || port > 65535) return false;
        return !isLoopback(host) || "is a loopback address, at which CoreDNS would ask itself: name a real resolver";
    },
    standIn: unknownAddress,
});

export const noProxyEntry = text("public", {
    expected: 'one name, domain, address or range, such as ".example.com" or "10.0.0.0/8"',
    pattern: /^[A-Za-z0-9*._:/[\]-]+$/,
    test: (value) => !value.includes("/") || enclosingCidr(value) !== undefined,
    slip: mistypedAddress,
    standIn: unknownHost,
});

interface UrlRules {
    example: string;
    httpsOnly?: boolean;
    credentials?: boolean;
    path?: boolean;
    empty?: boolean;
}

function url({ example, httpsOnly, credentials, path, empty }: UrlRules) {
    // The characters of RFC 3986, less those that start a query or a fragment.
    const pattern = `${httpsOnly ? "https" : "https?"}://[A-Za-z0-9._~:/@!$&'()*+,;=%\\[\\]-]+`;
    return text(credentials ? "credentials" : "public", {
        expected:
            `an ${httpsOnly ? "https" : "http or https"} URL without a query, such as "${example}"` +
            (credentials ? ". Percent-encode special characters in a password" : ""),
        pattern: new RegExp(empty ? `^(${pattern})?$` : `^${pattern}$`),
        test: (value) => {
            if (value === "") return true;
            if (!URL.canParse(value) || /%(?![0-9a-f]{2})|:\/\/\//i.test(value)) return false;
            const { pathname, port } = new URL(value);
            // An "@" in the path is what a password with a slash looks like, and it would escape masking.
            if (pathname.includes("@") || port === "0" || !isHost(urlHost(value).replaceAll("_", "-"))) return false;
            if (!credentials && value.includes("@")) return "must not hold a user or a password: take them out";
            return path || pathname === "/" || `must have no path, as in "${example}"`;
        },
        slip: (value) => (value === "" ? undefined : mistypedAddress(urlHost(value))),
        standIn: (serial) => `https://${unknownHost(serial)}`,
    });
}

export const etcdUrl = url({ example: "https://etcd-1.example.com:2379" });
export const proxyUrl = url({ example: "http://proxy.example.com:3128", credentials: true, empty: true });
export const downloadUrl = url({ example: "https://mirror.example.com/files", credentials: true, path: true });
export const registryUrl = url({ example: "https://mirror.example.com", path: true });
export const issuerUrl = url({ example: "https://login.example.com", httpsOnly: true, path: true });

const registry = "([A-Za-z0-9]([A-Za-z0-9.-]*[A-Za-z0-9])?|\\[[0-9A-Fa-f:]+\\])(:\\d{1,5})?";
const component = "[a-z0-9]+((\\.|__?|-+)[a-z0-9]+)*";

export const registryHost = text("public", {
    expected: 'a registry\'s host with an optional port, such as "docker.io"',
    pattern: new RegExp(`^${registry}$`),
});

/** Runtimes take a first component for a registry only if it has a dot or a port, or is localhost. */
export function namesRegistry(firstComponent: string): boolean {
    return /[.:]/.test(firstComponent) || firstComponent === "localhost";
}

export const imageRegistry = text("public", {
    expected: 'a registry without a scheme, and an optional path, such as "registry.example.com/mirror"',
    pattern: new RegExp(`^${registry}(/${component})*/?$`),
    slip: (value) => mistypedAddress(value.split("/")[0] ?? ""),
    test: (value) => namesRegistry(value.split("/")[0] ?? ""),
    canonical: (value) => value.replace(/\/$/, ""),
});

export const image = text("public", {
    expected: 'an image reference, such as "registry.k8s.io/pause:3.10"',
    // A closing hyphen waits for `containerArch`.
    pattern: new RegExp(
        `^(?=.{1,500}$)(${registry}/)?${component}(/${component})*(-|(:\\w[\\w.-]{0,127})?(@sha256:[0-9a-f]{64})?)$`,
    ),
});

// Neither can start with a dash, so ssh never takes one for an option.
export const sshHost = text("public", {
    expected: "a host name, an IP address or an alias of your SSH configuration, without a user or a port",
    test: (host) => /^\w[\w.-]{0,252}$/.test(host) || isIP(host) === 6,
});

export const sshBastion = text("public", {
    expected: 'a jump host as [user@]host[:port], such as "ops@jump.example.com:22"',
    pattern: /^(\w[\w.-]*@)?(\w[\w.-]*|\[[\da-fA-F:.]+\])(:[1-9]\d{0,4})?$/,
    test: (bastion) => Number(/:(\d+)$/.exec(bastion)?.[1] ?? 22) <= 65535,
});
