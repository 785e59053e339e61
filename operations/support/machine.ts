// One machine's share of the archive. See agent/visits/support.sh.
import { gunzipSync } from "node:zlib";
import { type Access, accessTo } from "../../core/access";
import { visitScript } from "../../core/boot/visit";
import { nodePaths, ports } from "../../core/layout";
import { maskText } from "../../core/settings/mask";
import type { Machine } from "../reset/relay";
import { lastWords } from "../ssh/output";
import type { KnownSecrets } from "./secrets";

export interface MachineParts {
    /** By their paths. They stay packed, and hold secrets, until every machine's secrets are known. */
    parts: Map<string, Buffer>;
    /** Why some are missing. */
    gap?: string;
}

/** No name that a machine sends can lead out of its folder. */
const sent = /^(part|secret|config|urls|public) ((?:[\w-][\w.-]{0,200}\/){0,3}[\w-][\w.-]{0,200}) ([\w+/=]+) end$/;

export const unpack = (packed: Buffer) => gunzipSync(packed, { maxOutputLength: 1 << 28 }).toString();

export async function collectFrom(
    machine: Machine,
    name: string,
    access: Access,
    secrets: KnownSecrets,
    { lines, timeoutSeconds }: { lines: number; timeoutSeconds: number },
): Promise<MachineParts> {
    const { paths, cri, etcd, apiPort } = accessTo(access, { node: name });
    const isController = access.nodes[name]?.role === "controller";
    const variables = {
        ...{ WORK: paths.work, PKI: paths.certificates, LOG: paths.log, BIN: paths.binaries, CRI: cri },
        ...{ MOST_LINES: lines, ETCD_FOLDER: nodePaths.etcdData, ETCD_METRICS_PORT: ports.etcdMetrics },
        ...(isController && { API_PORT: apiPort, ETCD_PORT: etcd?.clientPort ?? "" }),
    };
    const script = visitScript(["common.sh", "etcd.sh", "support.sh"], variables, "collect_support");
    const outcome = await machine.script(script, { timeoutSeconds });
    const parts = new Map<string, Buffer>();
    for (const line of outcome.stdout.split("\n")) {
        const [, kind, file = "", encoded = ""] = sent.exec(line) ?? [];
        if (kind === undefined) continue;
        const packed = Buffer.from(encoded, "base64");
        if (kind === "part") {
            parts.set(file, packed);
            continue;
        }
        const text = unpack(packed);
        if (kind === "secret") secrets.addSecret(text);
        else if (kind === "config") secrets.addConfig(text);
        else if (kind === "urls") secrets.addHidden(text, maskText(text));
        else secrets.addPublic(text);
    }
    if (parts.size > 0 && /^collected all$/m.test(outcome.stdout)) return { parts };
    return { parts, gap: `It stopped after ${parts.size} of its files: ${lastWords(outcome)}` };
}
