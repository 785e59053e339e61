import { createPublicKey, generateKeyPair, type KeyObject } from "node:crypto";
import { promisify } from "node:util";
import type { KeyAlgorithm } from "../arguments";

const generate = promisify(generateKeyPair);
const generateRsa = async () => (await generate("rsa", { modulusLength: 2048 })).privateKey;

let preparedRsaKey: Promise<KeyObject> | undefined;

/**
 * Starts on the next RSA key in the thread pool. A new cluster's service-account key takes as long as all the rest, so
 * a process that is about to issue one calls this before it loads anything else.
 */
export function prepareRsaKey(): void {
    preparedRsaKey ??= generateRsa();
}

export async function generateKey(algorithm: KeyAlgorithm): Promise<KeyObject> {
    if (algorithm === "ECDSA") return (await generate("ec", { namedCurve: "P-256" })).privateKey;
    const key = preparedRsaKey ?? generateRsa();
    preparedRsaKey = undefined;
    return key;
}

/** PKCS#1 or SEC1, as kubeadm and `@pulumi/tls` write them. */
export function privateKeyPem(key: KeyObject): string {
    return key.export({ type: key.asymmetricKeyType === "rsa" ? "pkcs1" : "sec1", format: "pem" }).toString();
}

export function publicKeyPem(privateKey: string): string {
    return createPublicKey(privateKey).export({ type: "spki", format: "pem" }).toString();
}
