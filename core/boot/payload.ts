// With `bootFiles.payloadUrl`, the first boot's script is published encrypted, and user data is a stub that fetches it.
import { createCipheriv, createHash, createHmac, pbkdf2Sync } from "node:crypto";
import { when } from "../data";
import { isIP, urlHost } from "../network/addresses";
import { agentFiles } from "../node/agent.generated";
import { searchPath } from "../node/systemd";
import { noProxy } from "../proxy";
import type { Machine } from "../settings/machine";
import type { Settings } from "../settings/types";
import { assignments, shebang } from "../shell";

export interface Payload {
    /** Base64, since buckets' objects and the asset folder take text. */
    content: string;
    /** Its path under `bootFiles.payloadUrl`. It ends in the digest, so new files never displace what old user data names. */
    name: string;
}

export interface SealedPayload extends Payload {
    sha256: string;
    passphrase: string;
}

/**
 * As `openssl enc -aes-256-ctr -pbkdf2 -iter 1 -nosalt -a` would. The passphrase is 256 bits that follow from the seed and
 * the content, so it needs no stretching, the same input gives the same payload, and no key ever encrypts two texts.
 */
export function sealPayload({ kind, name }: Pick<Machine, "kind" | "name">, gzip: Buffer, seed: string): SealedPayload {
    const folder = `${kind}s/${name}`;
    const passphrase = createHmac("sha256", seed).update(`boot payload\n${folder}\n`).update(gzip).digest("hex");
    const keyAndCounter = pbkdf2Sync(passphrase, "", 1, 48, "sha256");
    const cipher = createCipheriv("aes-256-ctr", keyAndCounter.subarray(0, 32), keyAndCounter.subarray(32));
    const encrypted = Buffer.concat([cipher.update(gzip), cipher.final()]);
    const content = encrypted.toString("base64").replace(/.{1,64}/g, "$&\n");
    const sha256 = createHash("sha256").update(content).digest("hex");
    return { content, name: `${folder}/${sha256}`, sha256, passphrase };
}

/** A configuration for curl, with what the first boot would set up only later: the proxy and the hosts entries. */
function curlConfig(settings: Settings, url: URL): string {
    const { proxy, host } = settings;
    const servers = [url, ...(proxy.url ? [new URL(proxy.url)] : [])];
    const resolved = servers.flatMap(({ href, port, protocol }) => {
        const name = urlHost(href);
        const addresses = host.hostsEntries
            .filter(({ names }) => names.some((it) => it.toLowerCase() === name))
            .map(({ ip }) => (isIP(ip) === 6 ? `[${ip}]` : ip));
        const place = `${name}:${port || (protocol === "https:" ? 443 : 80)}`;
        return when(addresses.length, ["resolve", `${place}:${addresses.join(",")}`]);
    });
    return [
        ["url", url.href],
        ...when(proxy.url, ["proxy", proxy.url], ["noproxy", noProxy(settings).join(",")]),
        ...resolved,
    ]
        .map(([option, value]) => `${option} = ${JSON.stringify(value)}`)
        .join("\n");
}

/** The script that user data holds in place of the first boot's. See agent/payload-stub.sh. */
export function stubScript(settings: Settings, payloadUrl: string, payload: SealedPayload): string {
    const url = new URL(`${payloadUrl.replace(/\/+$/, "")}/${payload.name}`);
    const usesTls = [url.href, settings.proxy.url].some((it) => it?.startsWith("https:"));
    const variables = {
        // For messages, so without credentials.
        PLACE: url.origin + url.pathname,
        CURL_CONFIG: curlConfig(settings, url),
        SHA256: payload.sha256,
        PASSPHRASE: payload.passphrase,
        OWN_CAS: when(usesTls, ...Object.values(settings.host.trustedCas))
            .map((pem) => pem.trim())
            .join("\n"),
        LOG: settings.paths.log,
        SEARCH_PATH: searchPath(settings),
        TIMEOUT: settings.host.startupTimeoutSeconds,
    };
    const code = agentFiles["payload-stub.sh"].replace(/^ *(#.*)?\n/gm, "");
    return `${shebang}\n${assignments(variables)}\n${code}boot_from_payload\n`;
}
