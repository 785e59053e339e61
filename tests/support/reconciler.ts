// The reconciler's own code and rights, on a real API server. Without a controller manager it takes itself for the leader.
import { spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { assignments, shellQuote } from "../../core/shell";
import { nodeManifests } from "../../core/joining/manifests";
import { toYamlStream } from "../../core/manifest";
import type { Settings } from "../../core/settings";
import { type ControlPlane, run } from "./control-plane";
import { scratchFolder } from "./folders";
import { tool } from "./tools";

const agent = path.resolve(__dirname, "../../agent");

/** Gives the reconciler its rights and its inventory, and lets tokens ask for certificates. */
export function applyInventory(plane: ControlPlane, settings: Settings): Promise<string> {
    const manifests = nodeManifests(settings).filter(({ path }) => /reconciler\/|joining\/rbac/.test(path));
    const input = toYamlStream(manifests.flatMap(({ objects }) => objects));
    return plane.kubectl(["apply", "--server-side", "-f", "-"], { input });
}

/** Lines of bash after the functions of agent/, with the variables of this control plane's controller. */
export function onController(plane: ControlPlane, lines: string, more = {}): string {
    const variables = {
        ...{ PKI: plane.path(path.dirname(plane.flag("kube-apiserver", "tls-cert-file"))), OWN_API: plane.server },
        ...{ WORK: scratchFolder(), DOMAIN: "cluster.local", LIFETIMES: "no", SERVING: "", DNS_CHECKS: "", ...more },
    };
    return `${assignments(variables)}
        PATH=${shellQuote(path.dirname(tool("kubectl")))}:$PATH
        for module in ${shellQuote(agent)}/*.sh; do . "$module"; done
        ${lines}`;
}

export function startReconciler(plane: ControlPlane) {
    const CALLS = path.join(scratchFolder(), "calls");
    fs.writeFileSync(CALLS, "");
    // A controller has these in a kubeconfig, whose path is the first two words.
    const lines = `kubectl() {
            echo "\${*:6}" >>"$CALLS"
            command kubectl --kubeconfig /dev/null -s "$OWN_API" --certificate-authority "$PKI/ca-bundle.crt" \\
                --client-certificate "$PKI/reconciler.crt" --client-key "$PKI/reconciler.key" "\${@:3}"
        }
        reconcile`;
    const child = spawn("bash", ["-c", onController(plane, lines, { CALLS })], { detached: true, stdio: "ignore" });
    const stop = () => {
        process.off("exit", stop);
        process.kill(-child.pid!, "SIGKILL");
    };
    process.on("exit", stop);
    /** How many times it has listed the Nodes. */
    const passes = () => fs.readFileSync(CALLS, "utf8").split("get nodes --no-headers").length - 1;
    return { group: child.pid!, passes, stop };
}

/** What a kubelet with a token of this pool sends to get a certificate. */
export async function joinRequest(name: string, pool: string) {
    const options = ["-newkey", "ed25519", "-nodes", "-keyout", "/dev/null"];
    const subject = `/O=system:nodes/CN=system:node:${name}`;
    const request = btoa(await run(tool("openssl"), ["req", "-new", ...options, "-subj", subject]));
    const usages = ["digital signature", "client auth"];
    return {
        path: "/apis/certificates.k8s.io/v1/certificatesigningrequests",
        body: {
            metadata: { name },
            spec: { request, signerName: "kubernetes.io/kube-apiserver-client-kubelet", usages },
        },
        headers: {
            "impersonate-user": "system:bootstrap:abcdef",
            "impersonate-group": ["system:bootstrappers", `system:bootstrappers:pool:${pool}`],
        },
    };
}
