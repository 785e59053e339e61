import { createPrivateKey, X509Certificate, type KeyObject } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { pkiFileNames } from "../../core/pki/names";
import type { Problem } from "../../core/problems";
import type { ClusterDescription } from "../../core/settings/types";
import { Errors, refuse, textOf, valueAt, wholeFile } from "../data";
import { Translation, type Source } from "../source";
import { readText } from "../text";
import { parseYaml } from "../yaml";
import { encryptionKeysIn } from "./encryption";
import type { AuthorityName, KeyFolder } from "./layouts";

/** A private key from a file of its own. It belongs to the CA whose certificate it fits. */
export interface LooseKey {
    file: string;
    text: string;
}

const titles: Record<AuthorityName, string> = {
    clusterCa: "cluster CA",
    etcdCa: "etcd CA",
    frontProxyCa: "front-proxy CA",
};

/** Without the trailing blanks and lines that an editor adds. */
const tidy = (pem: string) =>
    pem
        .split("\n")
        .flatMap((line) => (line.trim() ? [`${line.trim()}\n`] : []))
        .join("");

function certificatesIn(file: string): [X509Certificate, ...X509Certificate[]] {
    const blocks = tidy(readText(file)).match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
    try {
        const [first = "", ...rest] = blocks;
        return [new X509Certificate(first), ...rest.map((block) => new X509Certificate(block))];
    } catch {
        return refuse(file, "It holds no readable PEM certificate. Copy it again from the cluster.");
    }
}

function privateKeyIn({ file, text }: LooseKey): KeyObject {
    try {
        return createPrivateKey({ key: tidy(text), passphrase: "" });
    } catch {
        return refuse(
            file,
            "It holds no readable PEM private key. If it has a passphrase, remove that with `openssl pkey`.",
        );
    }
}

/** Our own folders keep the other CA of a rotation in the bundle, and what stands above the cluster's CA apart. */
function ownChainFile(file: string, name: AuthorityName, root: string): string {
    const bundle = file.replace(/\.crt$/, "-bundle.crt");
    const trusted = existsSync(bundle) ? certificatesIn(bundle) : [];
    if (trusted.length > 1 && trusted.some(({ raw }) => raw.equals(certificatesIn(file)[0].raw))) {
        refuse(bundle, "It trusts a second CA, so a rotation is under way. Finish that first.");
    }
    const chain = join(root, pkiFileNames.clusterChain);
    return name === "clusterCa" && existsSync(chain) ? chain : file;
}

/** The values of a flag in the API server's static pod, where that lies beside the keys. */
function oldFlags(root: string, flag: string): string[] | undefined {
    const pod = ["manifests", "static-manifests"]
        .map((folder) => join(root, "..", folder, "kube-apiserver.yaml"))
        .find(existsSync);
    if (!pod) return undefined;
    return [...readText(pod).matchAll(new RegExp(`--${flag}=([^\\s"']+)`, "g"))].map(([, value = ""]) => value);
}

/** What else the old cluster needs from the arguments, as far as they do not say it yet. */
function adoptionWarnings({ root, layout }: KeyFolder, args: Partial<ClusterDescription>): string[] {
    if (layout.tool === "cluster-bootstrap") {
        return ["Join tokens are not kept in an asset folder, so new state has new ones. Nodes that have joined stay."];
    }
    const messages: string[] = [];
    const ours = args.apiServer?.serviceAccountIssuers;
    const domain = textOf(args.clusterDomainSuffix) || "cluster.local";
    const accepted = Array.isArray(ours) ? ours : [`https://kubernetes.default.svc.${domain}`];
    const issuers = oldFlags(root, "service-account-issuer");
    const refused = issuers?.filter((issuer) => !accepted.includes(issuer)) ?? [];
    if (refused.length > 0) {
        messages.push(
            `Old service-account tokens name the issuer ${refused.join(" or ")}. Add it to apiServer.serviceAccountIssuers, or they are refused.`,
        );
    } else if (!issuers && !ours) {
        messages.push(
            `Old service-account tokens name their issuer. If the old API server's --service-account-issuer was not ${accepted[0]}, ` +
                "add it to apiServer.serviceAccountIssuers, or they are refused.",
        );
    }
    const [configuration] = oldFlags(root, "encryption-provider-config") ?? [layout.tool === "kubeadm" && "any"];
    if (configuration && !args.pki?.existing?.encryptionKeys) {
        const lead =
            configuration === "any"
                ? "If the old API server had --encryption-provider-config, give"
                : `The old API server encrypts with ${configuration}. Give`;
        messages.push(`${lead} that file too (an input, or encryptionConfigFile), or its Secrets become unreadable.`);
    }
    return messages;
}

class KeyLoader {
    readonly args: Translation;
    readonly warnings: Problem[] = [];
    /** The CAs whose keys neither the folder nor a loose file has, with their certificates. */
    readonly keyless = new Map<AuthorityName, { file: string; cert: string }>();

    constructor(
        private readonly folder: KeyFolder,
        readonly loose: Set<LooseKey>,
    ) {
        this.args = new Translation(folder.root);
    }

    authority(name: AuthorityName): void {
        const { root, layout } = this.folder;
        const file = layout.authorities[name].map((candidate) => join(root, candidate)).find(existsSync);
        if (!file) {
            if (name === "clusterCa")
                refuse(root, "The cluster CA's certificate is missing. Copy the whole folder from a controller.");
            if (name === "etcdCa")
                this.warnings.push({
                    path: root,
                    message:
                        "There is no etcd CA here. If the old etcd stays, set etcd.endpoints and etcd.credentials.",
                });
            return;
        }
        const chain = certificatesIn(layout.tool === "cluster-bootstrap" ? ownChainFile(file, name, root) : file);
        const [certificate] = chain;
        const cert = chain.join("");

        const fits = (key: LooseKey) => certificate.checkPrivateKey(privateKeyIn(key));
        const keyFile = file.replace(/\.crt$/, ".key");
        const given = [...this.loose].find(fits);
        const key = given ?? (existsSync(keyFile) ? { file: keyFile, text: readText(keyFile) } : undefined);
        if (!key) return void this.keyless.set(name, { file, cert });
        if (!fits(key)) refuse(key.file, `It is not the key of ${file}. Copy both again from the same controller.`);
        this.loose.delete(key);
        this.args.set(`pki.existing.${name}.cert`, wholeFile(file), cert);
        this.args.set(`pki.existing.${name}.key`, wholeFile(key.file), tidy(key.text));
    }

    serviceAccountKey(): void {
        const { root, layout } = this.folder;
        const file = join(root, layout.serviceAccountKey);
        if (!existsSync(file))
            refuse(file, "The service-account key is missing. Copy the whole folder from a controller.");
        const text = readText(file);
        privateKeyIn({ file, text });
        this.args.set("pki.existing.serviceAccountKey", wholeFile(file), tidy(text));
        const trusted = file.replace(/\.key$/, ".pub");
        if (existsSync(trusted) && readText(trusted).split("-----BEGIN").length > 2) {
            refuse(trusted, "It trusts a second service-account key, so a rotation is under way. Finish that first.");
        }
    }

    encryptionKeys(): void {
        const file = join(this.folder.root, pkiFileNames.encryptionConfig);
        const [document] = existsSync(file) ? parseYaml(readText(file), file) : [];
        if (document)
            this.args.set("pki.existing.encryptionKeys", wholeFile(file), encryptionKeysIn(document, this.warnings));
    }

    /** A missing key may still come from another input. Only the front-proxy CA can be replaced without harm. */
    completeKeyless(merged: Partial<ClusterDescription>, warnings: Problem[]): Translation {
        const beneath = new Translation(this.folder.root);
        const errors = new Errors();
        for (const [name, { file, cert }] of this.keyless) {
            const lacks = `The ${titles[name]}'s key is not in this folder.`;
            if (valueAt(merged, ["pki", "existing", name, "key"]) !== undefined) {
                beneath.set(`pki.existing.${name}.cert`, wholeFile(file), cert);
            } else if (name === "frontProxyCa") {
                warnings.push({
                    path: file,
                    message: `${lacks} A new CA is made; extension API servers pick it up from the cluster.`,
                });
            } else if (name === "etcdCa" && merged.etcd?.credentials) {
                warnings.push({ path: file, message: `${lacks} It is left out, as etcd.credentials is set.` });
            } else {
                const option = name === "etcdCa" ? " (or etcdCaKeyFile)" : "";
                const hint =
                    this.folder.layout.tool === "Lokomotive or Typhoon"
                        ? " Terraform's state has it, as a tls_private_key."
                        : "";
                errors.add(file, `${lacks} Give its PEM file as another input${option}.${hint}`);
            }
        }
        errors.throwIfAny();
        return beneath;
    }
}

/** The roots of trust in a folder, as `pki.existing`. */
export function keySource(folder: KeyFolder, looseKeys: LooseKey[]): Source {
    const loader = new KeyLoader(folder, new Set(looseKeys));
    const errors = new Errors();
    for (const name of Object.keys(titles) as AuthorityName[]) errors.attempt(() => loader.authority(name));
    errors.attempt(() => loader.serviceAccountKey());
    errors.attempt(() => loader.encryptionKeys());
    errors.throwIfAny();
    for (const { file } of loader.loose) errors.add(file, `It is not the key of any CA in ${folder.root}.`);
    errors.throwIfAny();
    return {
        args: loader.args,
        warnings: loader.warnings,
        complete(merged, warnings) {
            warnings.push(...adoptionWarnings(folder, merged).map((message) => ({ path: folder.root, message })));
            return loader.completeKeyless(merged, warnings);
        },
    };
}
