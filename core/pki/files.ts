import type { KubeconfigOptions } from "../kubeconfig";
import { toYaml } from "../manifest";
import type { Settings } from "../settings/types";
import { publicKeyPem } from "./keys";
import { kmsState, withKmsProviders } from "./kms";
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

/** A leaf as the user of a kubeconfig. */
export function holderOf(secrets: Secrets, leaf: string): KubeconfigOptions["user"] {
    const { cert, key } = leafOf(secrets, leaf);
    return { cert: { data: cert }, key: { data: key } };
}

/** The first provider writes and all read. `identity` reads the Secrets of a cluster that had no encryption. */
function encryptionConfig({ apiServer }: Settings, keys: Generations<SecretsKey>): string {
    const own = trusted(keys).map(({ name, provider, secret }) => ({ [provider]: { keys: [{ name, secret }] } }));
    const providers = withKmsProviders(own, kmsState(apiServer));
    return toYaml({
        apiVersion: "apiserver.config.k8s.io/v1",
        kind: "EncryptionConfiguration",
        resources: [{ resources: ["secrets"], providers: [...providers, { identity: {} }] }],
    });
}

/** What the API server verifies etcd with. Unset where the controllers hold it as a file of their own. */
export function etcdTrust(settings: Settings, { etcdCa }: Secrets): string | undefined {
    const given = settings.etcd.credentials?.caCert;
    return ownEtcdCredentials(settings).ca ? given && withNewline(given) : etcdCa && trustBundle(etcdCa);
}

/** What the API server logs in to etcd with. Unset where the controllers hold it as files of their own. */
export function etcdClient(settings: Settings, secrets: Secrets): Partial<KeyPair> {
    const { clientCert: cert, clientKey: key } = settings.etcd.credentials ?? {};
    return ownEtcdCredentials(settings).client ? { cert, key } : leafOf(secrets, leafNames.etcdClient);
}

/** The files under `tls/`, by name. A preview lacks the leaves that are yet to be issued, and so lacks their files. */
export function pkiFiles(settings: Settings, secrets: Secrets): Record<string, string> {
    const files: Record<string, string> = {
        [pkiFileNames.clusterBundle]: trustBundle(secrets.clusterCa),
        [pkiFileNames.clusterChain]: trustChain(secrets.clusterCa),
        [pkiFileNames.serviceAccountKey]: secrets.serviceAccountKey.active,
        [pkiFileNames.serviceAccountPublic]: trusted(secrets.serviceAccountKey).map(publicKeyPem).join(""),
        [pkiFileNames.encryptionConfig]: encryptionConfig(settings, secrets.encryptionKey),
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
    const etcdBundle = etcdTrust(settings, secrets);
    if (etcdBundle) files[pkiFileNames.etcdBundle] = etcdBundle;
    if (ownEtcdCredentials(settings).client) {
        const { cert, key } = etcdClient(settings, secrets);
        if (cert && key) add(leafNames.etcdClient, { cert, key });
    }

    for (const [name, leaf] of Object.entries(secrets.leaves)) add(name, leaf);
    return files;
}
