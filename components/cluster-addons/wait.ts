import { setTimeout as sleep } from "node:timers/promises";
import * as pulumi from "@pulumi/pulumi";
import { parse } from "yaml";
import { clientWithin, type Target } from "../../api/client";
import { targetOf } from "../../api/kubeconfig";

export interface Condition {
    /** Finishes "Timed out waiting for …". */
    what: string;
    remedy: string;
    /** Paths that must all answer 200. */
    paths: string[];
    /** Text that each answer must hold. */
    holding?: string;
}

/** Gives why a path is not served yet, or undefined when it is. */
async function obstacle(target: Target, path: string, holding = ""): Promise<string | undefined> {
    const url = target.server + path;
    const { contact, text } = await clientWithin(10)(target, path);
    const distrust = contact.served?.distrust;
    if (contact.status === undefined) return `${url}: ${contact.error}${distrust ? `: ${distrust}` : ""}`;
    if (contact.status !== 200) return `${url} answers ${contact.status}`;
    return text.includes(holding) ? undefined : `${url} does not list ${holding}`;
}

/** Polls the API as the administrator. It does nothing in a preview, or when `seconds` is 0. */
export async function waitFor(kubeconfig: string, condition: Condition, seconds: number, by: pulumi.Resource) {
    if (pulumi.runtime.isDryRun() || seconds === 0) return;
    const target = targetOf(parse(kubeconfig), "The cluster's kubeconfig");
    const deadline = performance.now() + seconds * 1000;
    for (const path of condition.paths) {
        for (let last: string | undefined; ; await sleep(1000)) {
            const found = await obstacle(target, path, condition.holding);
            if (found === undefined) break;
            if (performance.now() > deadline) {
                const message = `Timed out after ${seconds} s waiting for ${condition.what} (${found}). ${condition.remedy}`;
                throw new pulumi.ResourceError(message, by, true);
            }
            if (found !== last) void pulumi.log.info(`Waiting for ${condition.what} (${found})`, by, undefined, true);
            last = found;
        }
    }
}
