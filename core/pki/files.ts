import { toYaml } from "../manifest";
import type { Settings } from "../settings/types";
import { publicKeyPem } from "./keys";
import { authorityNames, leafNames, pkiFileNames } from "./names";
import { ownEtcdCredentials, usesFrontProxyCa } from "./table";
import type { Authority, Generations, KeyPair, Secrets, SecretsKey } from "./types";

const trusted = <T>({ active, others }: Generations<T>) => [active, ...others];
const withNewline = (pem: string) => `${pem.trim()}\n`;

/**
 * The CAs whose certificates are accepted. What stands above an intermediate is left out: with it, every certificate
 * of the wider organisation could log in.
 */
export function trustBundle(authority: Generations<Authority>): string {
    return trusted(authority)
        .map(({ cert }) => cert)
        .join("");
}

/** What clients verify a server with. Unlike Go, OpenSSL wants a chain that reaches a self-signed root. */
export function trustChain(authority: Generations<Authority>): string {
    return trustBundle(authority) + trusted(authority).reduce((all, { chain = "" }) => all + chain, "");
}

export function leafOf({ leaves }: Pick<Secrets, "leaves">, name: string): KeyPair {
    const leaf = leaves[name];
    if (!leaf) throw new Error(`The certificate ${name} was not issued.`);
    return leaf;
}

/** The first provider writes and all read. `identity` reads the Secrets of a cluster that had no encryption. */
function encryptionConfig(keys: Generations<SecretsKey>): string {
    const providers = trusted(keys).map(({ name, provider, secret }) => ({ [provider]: { keys: [{ name, secret }] } }));
    return toYaml({
        apiVersion: "apiserver.config.k8s.io/v1",
        kind: "EncryptionConfiguration",
        resources: [{ resources: ["secrets"], providers: [...providers, { identity: {} }] }],
    });
}

/** What the API server reaches etcd with. Whatever the controllers hold as files of their own is unset. */
export function etcdCredentials(settings: Settings, secrets: Secrets) {
    const own = ownEtcdCredentials(settings);
    const given = settings.etcd.credentials ?? {};
    const client = own.client
        ? { cert: given.clientCert, key: given.clientKey }
        : leafOf(secrets, leafNames.etcdClient);
    return {
        caCert: own.ca ? given.caCert && withNewline(given.caCert) : secrets.etcdCa && trustBundle(secrets.etcdCa),
        clientCert: client.cert,
        clientKey: client.key,
    };
}

/** The files under `tls/`, by name. */
export function pkiFiles(settings: Settings, secrets: Secrets): Record<string, string> {
    const files: Record<string, string> = {
        [pkiFileNames.clusterBundle]: trustBundle(secrets.clusterCa),
        [pkiFileNames.clusterChain]: trustChain(secrets.clusterCa),
        [pkiFileNames.serviceAccountKey]: secrets.serviceAccountKey.active,
        [pkiFileNames.serviceAccountPublic]: trusted(secrets.serviceAccountKey).map(publicKeyPem).join(""),
        [pkiFileNames.encryptionConfig]: encryptionConfig(secrets.encryptionKey),
    };
    function add(name: string, { cert, key }: KeyPair) {
        files[`${name}.crt`] = withNewline(cert);
        files[`${name}.key`] = withNewline(key);
    }

    add(authorityNames.clusterCa, secrets.clusterCa.active);
    if (usesFrontProxyCa(settings)) {
        add(authorityNames.frontProxyCa, secrets.frontProxyCa.active);
        files[pkiFileNames.frontProxyBundle] = trustBundle(secrets.frontProxyCa);
    }
    if (secrets.etcdCa) add(authorityNames.etcdCa, secrets.etcdCa.active);
    const { caCert, clientCert, clientKey } = etcdCredentials(settings, secrets);
    if (caCert) files[pkiFileNames.etcdBundle] = caCert;
    if (clientCert && clientKey) add(leafNames.etcdClient, { cert: clientCert, key: clientKey });

    for (const [name, leaf] of Object.entries(secrets.leaves)) add(name, leaf);
    return files;
}
