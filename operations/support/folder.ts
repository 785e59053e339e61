// What `support` takes from an asset folder: its secrets, and what `status` says.
import fs from "node:fs";
import path from "node:path";
import { gunzipSync } from "node:zlib";
import { clusterChecks } from "../status";
import { certificateExpiries } from "../status/certificates";
import { verdict, worst } from "../status/judge/levels";
import { messageOf } from "../words";
import type { KnownSecrets } from "./secrets";

/** The script in a machine's user data, which holds the key of its payload. */
function stubIn(ignition: string): string {
    const packed = /data:;base64,([\w+/=]+)/.exec(ignition)?.[1];
    return packed === undefined ? "" : gunzipSync(Buffer.from(packed, "base64")).toString();
}

/** A machine tells the secrets of its script itself, since it may run another than the folder's. */
export function addFolderSecrets(secrets: KnownSecrets, assetDir: string): void {
    const read = (file: string) => fs.readFileSync(path.join(assetDir, file), "utf8");
    const files = fs.readdirSync(assetDir, { recursive: true, encoding: "utf8" });
    for (const file of files) {
        if (/^(nodes|pools)\/.*\/payload$/.test(file)) {
            const stub = stubIn(read(path.join(path.dirname(file), "ignition.json")));
            secrets.addSecret(/^PASSPHRASE=(.*)$/m.exec(stub)?.[1] ?? "");
        } else if (
            /^(auth|tls|config|helm|kubeadm|(static-)?manifests)\/(?!.*(\.crt|\.pub|\/crds\.yaml)$)/.test(file)
        ) {
            if (fs.statSync(path.join(assetDir, file)).isFile()) secrets.addConfig(read(file));
        }
    }
}

/** As `status --json` prints it. */
export async function statusOf(assetDir: string, now: Date) {
    const certificates = certificateExpiries(assetDir, { now });
    const checks = await clusterChecks({ assetDir }, 5, { now }).catch((error) => [
        verdict("input", "unknown", messageOf(error)),
    ]);
    return { status: worst([...certificates, ...checks].map(({ status }) => status)), certificates, checks };
}
