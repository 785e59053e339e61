import { issueKubeconfig } from "../operations/kubeconfig";
import { note, say, warn } from "./terminal";

export interface KubeconfigFlags {
    assetDir: string;
    user?: string;
    group?: string[];
    ttl?: string;
    oidc?: boolean;
    json?: boolean;
}

export async function kubeconfig({ group, json, ...flags }: KubeconfigFlags): Promise<void> {
    const issued = await issueKubeconfig({ ...flags, groups: group });
    say(json ? JSON.stringify(issued, null, 2) : issued.kubeconfig.trimEnd());
    warn(issued.warnings);
    if (issued.expires) {
        note(`This certificate works until ${issued.expires.toISOString()}, and cannot be revoked.`);
        note("To take the access back earlier, remove its role bindings, or rotate the cluster's CA.");
    } else {
        note("This needs kubelogin, the kubectl plugin oidc-login.");
    }
}
