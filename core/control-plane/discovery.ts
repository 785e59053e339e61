// The two documents by which others verify service-account tokens, as the API server serves them.
import { createHash, createPublicKey } from "node:crypto";
import { generationsAt, type PartialKeys } from "../pki/plan";
import { maskText } from "../settings/mask";
import type { Settings } from "../settings/types";
import { flagValue, parseFlags } from "../static-pod/flags";

export const discoveryPaths = { configuration: "/.well-known/openid-configuration", keys: "/openid/v1/jwks" } as const;

/** The arguments that the documents are made of. No machine's address is among them. */
export const discoveryArguments = ["apiServer.serviceAccountIssuers", "kubeApiserverExtraFlags"];

/** With one of these, a key that we do not hold signs the tokens. */
export const foreignSignerFlags = ["service-account-signing-key-file", "service-account-signing-endpoint"];

/** The issuer that signs. Unset unless OpenID Connect allows it, since the API server then serves neither document. */
export function discoveryIssuer(settings: Settings): string | undefined {
    const byFlag = parseFlags(settings.kubeApiserverExtraFlags).get("service-account-issuer");
    const [issuer = ""] = byFlag ?? settings.apiServer.serviceAccountIssuers;
    return /^https:\/\/[^?#]+$/.test(issuer) ? issuer : undefined;
}

/** Beside the issuer's document. An API server by itself would name its own address, which differs on each controller. */
export function jwksUri(settings: Settings): string | undefined {
    const issuer = discoveryIssuer(settings);
    const byFlag = flagValue(parseFlags(settings.kubeApiserverExtraFlags), "service-account-jwks-uri");
    return byFlag || (issuer && issuer.replace(/\/+$/, "") + discoveryPaths.keys);
}

const curveAlgorithms: Record<string, string> = { "P-256": "ES256", "P-384": "ES384", "P-521": "ES512" };

/** The fields are in the API server's order, and `kid` is the one that it puts into tokens. */
function webKey(privateKey: string) {
    const key = createPublicKey(privateKey);
    const { kty, crv, n, e, x, y } = key.export({ format: "jwk" });
    const kid = createHash("sha256")
        .update(key.export({ type: "spki", format: "der" }))
        .digest("base64url");
    return { use: "sig", kty, kid, crv, alg: crv === undefined ? "RS256" : curveAlgorithms[crv], n, e, x, y };
}

/** Each is JSON, or empty where we cannot know it or the cluster has none. */
export interface DiscoveryDocuments {
    configuration: string;
    keys: string;
}

/** `trusted` has the service-account keys, the signing one first. */
export function discoveryDocuments(settings: Settings, trusted: string[]): DiscoveryDocuments {
    const extra = parseFlags(settings.kubeApiserverExtraFlags);
    if (foreignSignerFlags.some((flag) => extra.has(flag))) return { configuration: "", keys: "" };
    const [keys, issuer] = [trusted.map(webKey), discoveryIssuer(settings)];
    const configuration = {
        issuer,
        jwks_uri: jwksUri(settings),
        response_types_supported: ["id_token"],
        subject_types_supported: ["public"],
        id_token_signing_alg_values_supported: [...new Set(keys.map(({ alg }) => alg))].sort(),
    };
    return { configuration: issuer ? maskText(JSON.stringify(configuration)) : "", keys: JSON.stringify({ keys }) };
}

/** Unset in a preview that lacks one of the service-account keys. No other key is needed. */
export function knownDiscoveryDocuments(settings: Settings, { roots }: PartialKeys): DiscoveryDocuments | undefined {
    const keys = generationsAt(settings.pki.rotation.serviceAccountKey).map(
        (number) => roots.serviceAccountKey[number],
    );
    return keys.every((key) => key !== undefined) ? discoveryDocuments(settings, keys) : undefined;
}

/** A folder to copy to the issuer's URL. */
export function discoveryAssets(settings: Settings, trusted: string[]): Record<string, string> {
    if (!settings.apiServer.publicDiscovery) return {};
    const { configuration, keys } = discoveryDocuments(settings, trusted);
    if (configuration === "") return {};
    return { [`discovery${discoveryPaths.configuration}`]: configuration, [`discovery${discoveryPaths.keys}`]: keys };
}
