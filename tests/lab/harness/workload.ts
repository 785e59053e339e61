// Uses a running cluster as an application would.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { hostPort } from "../../../core/topology";
import { busyboxImage } from "./images";
import type { Lab } from "./lab";
import { until } from "./process";

/** A pod that logs `<name> started` and serves `<name>` on port 8080. `spec` is merged in. */
export function webPod(namespace: string, name: string, spec: object) {
    const script = `echo ${name} started; echo ${name} >/tmp/index.html; exec httpd -f -p 8080 -h /tmp`;
    return {
        apiVersion: "v1",
        kind: "Pod",
        metadata: { name, namespace, labels: { app: name } },
        spec: {
            tolerations: [{ operator: "Exists" }],
            terminationGracePeriodSeconds: 0,
            containers: [{ name: "web", image: busyboxImage, command: ["sh", "-c", script] }],
            ...spec,
        },
    };
}

/** Schedules a pod on each of two nodes, and checks logs, exec, traffic between them, a Service and DNS. */
export async function checkWorkload(lab: Lab, clientNode: string, serverNode: string): Promise<void> {
    const namespace = `check-${randomBytes(3).toString("hex")}`;
    const kubectl = (...args: string[]) => lab.kubectl(["-n", namespace, ...args]);
    const exec = (...args: string[]) => kubectl("exec", "client", "--", ...args);
    const on = (node: string) => ({ nodeSelector: { "kubernetes.io/hostname": node } });

    await lab.kubectl(["create", "namespace", namespace]);
    await until("the namespace's service account", () => kubectl("get", "serviceaccount", "default"));
    await lab.apply(webPod(namespace, "client", on(clientNode)), webPod(namespace, "server", on(serverNode)), {
        apiVersion: "v1",
        kind: "Service",
        metadata: { name: "server", namespace },
        spec: { selector: { app: "server" }, ports: [{ port: 80, targetPort: 8080 }] },
    });
    await kubectl("wait", "--for=condition=Ready", "pod/client", "pod/server", "--timeout=180s");

    assert.equal(await until("the pod's log", () => kubectl("logs", "client")), "client started");
    assert.equal(await exec("hostname"), "client");

    const fetch = (host: string) => until(host, () => exec("timeout", "3", "wget", "-qO-", `http://${host}`));
    assert.equal(
        await fetch(hostPort(await kubectl("get", "pod/server", "-o=jsonpath={.status.podIP}"), 8080)),
        "server",
    );
    assert.equal(
        await fetch(hostPort(await kubectl("get", "service/server", "-o=jsonpath={.spec.clusterIP}"), 80)),
        "server",
    );
    assert.equal(await fetch("server"), "server");

    // busybox's nslookup ignores the search path for a name with a dot, but its ping names what it resolved.
    const api = await lab.kubectl(["-n", "default", "get", "service/kubernetes", "-o=jsonpath={.spec.clusterIP}"]);
    const ping = () => exec("sh", "-c", "ping -c 1 -W 1 kubernetes.default 2>/dev/null | head -n 1");
    assert.equal(/\((.*?)\)/.exec(await until("kubernetes.default to resolve", ping))?.[1], api);
    await until("the API's Service", async () => (await exec("nc", "-w", "3", api, "443", "-e", "echo"), true));

    await lab.kubectl(["delete", "namespace", namespace, "--wait=false"]);
}
