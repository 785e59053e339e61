import { toYaml } from "./manifest";

/** PEM text that goes into the kubeconfig, or the path of a file that it names. */
export type Pem = { data: string } | { path: string };

export interface KubeconfigOptions {
    /** The entries are `<name>-cluster`, `<name>-user` and `<name>-context`. */
    name: string;
    server: string;
    ca: Pem;
    user: { token: string } | { exec: object } | { cert: Pem; key: Pem };
}

function field(name: string, pem: Pem): Record<string, string> {
    return "path" in pem ? { [name]: pem.path } : { [`${name}-data`]: Buffer.from(pem.data).toString("base64") };
}

export function renderKubeconfig({ name, server, ca, user }: KubeconfigOptions): string {
    const credentials =
        "cert" in user ? { ...field("client-certificate", user.cert), ...field("client-key", user.key) } : user;
    return toYaml({
        apiVersion: "v1",
        kind: "Config",
        clusters: [{ name: `${name}-cluster`, cluster: { server, ...field("certificate-authority", ca) } }],
        users: [{ name: `${name}-user`, user: credentials }],
        contexts: [{ name: `${name}-context`, context: { cluster: `${name}-cluster`, user: `${name}-user` } }],
        "current-context": `${name}-context`,
    });
}
