import * as pulumi from "@pulumi/pulumi";
import * as tls from "@pulumi/tls";
import { digestOf, expiredAuthority, isSupplied } from "../../core/pki/existing";
import { authorityNames } from "../../core/pki/names";
import {
    encryptionKeyName,
    fittingLifetime,
    generationsAt,
    type PartialKeys,
    type PkiPlan,
    pkiPlan,
} from "../../core/pki/plan";
import { liveGenerations } from "../../core/pki/rotation";
import { authorityCommonName, type CertificateRow } from "../../core/pki/table";
import {
    type Authority,
    type AuthorityRoot,
    authorityRoots,
    type KeyPair,
    type Root,
    type RootValues,
} from "../../core/pki/types";
import { authorityExpiry, hour } from "../../core/pki/x509";
import type { Settings } from "../../core/settings";
import { outputOf, valueOf } from "../outputs";
import { type Problem, refusal } from "../../core/problems";
import type { Issuer } from "./issuer";
import { exposedEncryptionKey, exposedSeed, secretBytes } from "./tls-bytes";
import { type Admitted, guardTls } from "./tls-guard";

/** Undefined where a preview does not know it. */
type Pending<T> = Promise<T | undefined>;

async function pairOf(cert: pulumi.Output<string>, key: tls.PrivateKey): Pending<KeyPair> {
    const [certPem, keyPem] = await Promise.all([valueOf(cert), valueOf(key.privateKeyPem)]);
    return certPem && keyPem ? { cert: certPem, key: keyPem } : undefined;
}

async function known<T>(entries: [string | number, Pending<T>][]): Promise<Record<string, T>> {
    const all = await Promise.all(entries.map(async ([key, value]) => [key, await value] as const));
    return Object.fromEntries(all.filter(([, value]) => value !== undefined)) as Record<string, T>;
}

/** Every name carries its generation, so a rotation adds and deletes resources and renames none. */
class TlsResources {
    readonly leafKeys: [string, Pending<string>][] = [];
    readonly roots: pulumi.Resource[] = [];

    constructor(
        private readonly name: string,
        private readonly shape: Settings,
        private readonly plan: PkiPlan,
        private readonly input: Promise<Admitted>,
        private readonly parent: pulumi.Resource,
    ) {}

    /** Holds a resource back until the guards have passed. */
    private guarded<T>(value: T): Promise<T> {
        return this.input.then(() => value);
    }

    private key(name: string, algorithm: string, opts: pulumi.CustomResourceOptions): tls.PrivateKey {
        // The provider's default curve is P-224, which no TLS client of Kubernetes accepts.
        const size = { ecdsaCurve: "P256", rsaBits: 2048 };
        return new tls.PrivateKey(name, { algorithm: this.guarded(algorithm), ...size }, opts);
    }

    private rootKey(name: string, algorithm: string, protect: boolean): tls.PrivateKey {
        const ignoreChanges = ["algorithm", "ecdsaCurve", "rsaBits"];
        const key = this.key(name, algorithm, { parent: this.parent, protect, ignoreChanges });
        this.roots.push(key);
        return key;
    }

    randomBytes(name: string, protect: boolean, whenExposed?: Problem): Pending<Buffer> {
        const opts = { parent: this.parent, protect };
        const { resource, value } = secretBytes(`${this.name}-${name}`, this.input, opts, whenExposed);
        this.roots.push(resource);
        return value;
    }

    /** A generation that does not sign is unprotected, because the next rotation deletes it. */
    async generations<R extends Root>(root: R, make: (generation: number, protect: boolean) => Pending<RootValues[R]>) {
        const supplied = () => this.input.then(({ existing }) => existing[root] as RootValues[R] | undefined);
        const live = known(
            generationsAt(this.plan.rotation[root]).map((generation, at) => [
                generation,
                generation === 1 && isSupplied(this.shape, root)
                    ? supplied()
                    : make(generation, this.shape.pki.protect && at === 0),
            ]),
        );
        const spare = this.input.then(({ spare }) =>
            known(spare[root].map((generation) => [generation, make(generation, false)])),
        );
        const [used, unused] = await Promise.all([live, spare]);
        return { ...unused, ...used };
    }

    authority(root: AuthorityRoot, generation: number, protect: boolean): Pending<Authority> {
        const name = `${this.name}-${authorityNames[root]}-g${generation}`;
        const key = this.rootKey(name, this.plan.keyAlgorithm, protect);
        const fixed = {
            subject: { commonName: authorityCommonName(root, generation) },
            validityPeriodHours: this.plan.caValidityHours,
            allowedUses: ["digital_signature", "cert_signing", "crl_signing"],
            isCaCertificate: true,
            setSubjectKeyId: true,
            setAuthorityKeyId: true,
        };
        const certificate = new tls.SelfSignedCert(
            name,
            { privateKeyPem: key.privateKeyPem, ...fixed },
            { parent: this.parent, protect, ignoreChanges: Object.keys(fixed) },
        );
        return pairOf(certificate.certPem, key);
    }

    serviceAccountKey(generation: number, protect: boolean): Pending<string> {
        return valueOf(this.rootKey(`${this.name}-service-account-g${generation}`, "RSA", protect).privateKeyPem);
    }

    async encryptionKey(generation: number, protect: boolean): Pending<RootValues["encryptionKey"]> {
        const writes = generation === liveGenerations(this.plan.rotation.encryptionKey).active;
        const bytes = this.randomBytes(`encryption-g${generation}`, protect, writes ? exposedEncryptionKey : undefined);
        const secret = (await bytes)?.toString("base64");
        return secret ? [{ name: encryptionKeyName(generation), provider: "secretbox", secret }] : undefined;
    }

    leaves(root: AuthorityRoot, authorities: Promise<Record<string, Authority>>): [string, Pending<KeyPair>][] {
        const step = this.plan.rotation[root];
        const { active } = liveGenerations(step);
        const signer = authorities.then(({ [active]: authority }) => {
            if (!authority) return undefined;
            const hoursLeft = (authorityExpiry(authority).getTime() - Date.now()) / hour;
            if (hoursLeft < 1 && step.phase === "drop") throw refusal([expiredAuthority(root)]);
            return { ...authority, ...fittingLifetime(this.plan, hoursLeft) };
        });
        const field = <K extends keyof NonNullable<Awaited<typeof signer>>>(key: K) =>
            outputOf<NonNullable<Awaited<typeof signer>>[K]>(signer.then((value) => value?.[key]));
        const signedBy = {
            caCertPem: field("cert"),
            caPrivateKeyPem: pulumi.secret(field("key")),
            validityPeriodHours: field("validityHours"),
            earlyRenewalHours: field("earlyRenewalHours"),
        };
        const trigger = this.plan.renewTrigger === "" ? "" : `-${digestOf(this.plan.renewTrigger).slice(0, 8)}`;
        return Object.values(this.plan.leaves)
            .filter((row) => row.authority === root)
            .map((row) => [row.name, this.leaf(`${this.name}-${row.name}-g${active}${trigger}`, row, signedBy)]);
    }

    private leaf(
        name: string,
        row: CertificateRow,
        signedBy: Pick<tls.LocallySignedCertArgs, "caCertPem" | "caPrivateKeyPem" | "validityPeriodHours">,
    ): Pending<KeyPair> {
        // Leaves are replaced all the time, so they do not inherit a `protect` from the component.
        const opts = { parent: this.parent, protect: false };
        const { keyAlgorithm } = this.plan;
        const key = this.key(name, keyAlgorithm, opts);
        this.leafKeys.push([row.name, valueOf(key.privateKeyPem)]);
        const names = (kind: "dnsNames" | "ipAddresses") =>
            outputOf(this.input.then(({ rows }) => rows[row.name]?.[kind]));
        const request = new tls.CertRequest(
            name,
            {
                privateKeyPem: key.privateKeyPem,
                subject: { commonName: row.commonName, organization: row.organization },
                ...(row.usages.includes("server") && {
                    dnsNames: names("dnsNames"),
                    ipAddresses: names("ipAddresses"),
                }),
            },
            opts,
        );
        const allowedUses = [
            "digital_signature",
            ...(keyAlgorithm === "RSA" ? ["key_encipherment"] : []),
            ...row.usages.map((usage) => `${usage}_auth`),
        ];
        const inputs = { ...signedBy, certRequestPem: request.certRequestPem, allowedUses, setSubjectKeyId: true };
        return pairOf(new tls.LocallySignedCert(name, inputs, opts).certPem, key);
    }
}

/** The keys as resources of `@pulumi/tls` and `@pulumi/random`. */
export const tlsIssuer: Issuer = (name, shape, input, parent) => {
    const resources = new TlsResources(name, shape, pkiPlan(shape), guardTls(name, shape, input, parent), parent);
    const authorities = authorityRoots.map((root) => {
        const generations = resources.generations(root, (...step) => resources.authority(root, ...step));
        return { root, generations, leaves: resources.leaves(root, generations) };
    });
    const roots = known<unknown>([
        ...authorities.map(({ root, generations }): [string, Pending<unknown>] => [root, generations]),
        [
            "serviceAccountKey",
            resources.generations("serviceAccountKey", (...step) => resources.serviceAccountKey(...step)),
        ],
        ["encryptionKey", resources.generations("encryptionKey", (...step) => resources.encryptionKey(...step))],
    ]) as Promise<PartialKeys["roots"]>;
    const seed = resources
        .randomBytes("token-seed", shape.pki.protect, exposedSeed)
        .then((bytes) => bytes?.toString("hex"));
    const leaves = known(authorities.flatMap((authority) => authority.leaves));
    const keys = Promise.all([roots, seed, leaves, known(resources.leafKeys)]);
    return {
        keys: keys.then(([roots, tokenSeed, leaves, leafKeys]) => ({ roots, tokenSeed, leaves, leafKeys })),
        resources: resources.roots,
    };
};
