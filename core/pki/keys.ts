import { createPublicKey, generateKeyPair, type KeyObject } from "node:crypto";
import { promisify } from "node:util";
import type { KeyAlgorithm } from "../arguments";

const generate = promisify(generateKeyPair);

export async function generateKey(algorithm: KeyAlgorithm): Promise<KeyObject> {
    const pair =
        algorithm === "ECDSA" ? generate("ec", { namedCurve: "P-256" }) : generate("rsa", { modulusLength: 2048 });
    return (await pair).privateKey;
}

/** PKCS#1 or SEC1, as kubeadm and `@pulumi/tls` write them. */
export function privateKeyPem(key: KeyObject): string {
    return key.export({ type: key.asymmetricKeyType === "rsa" ? "pkcs1" : "sec1", format: "pem" }).toString();
}

export function publicKeyPem(privateKey: string): string {
    return createPublicKey(privateKey).export({ type: "spki", format: "pem" }).toString();
}
