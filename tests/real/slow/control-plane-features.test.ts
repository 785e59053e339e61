import assert from "node:assert/strict";
import { generateKeyPairSync, sign } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import https from "node:https";
import { after, before, describe, it } from "node:test";
import tls, { type TLSSocket } from "node:tls";
import { clusterOf, eventually, freePort, startControlPlane, type ControlPlane } from "../../support/control-plane";
import { skipWithout } from "../../support/tools";

const base64url = (value: object) => Buffer.from(JSON.stringify(value)).toString("base64url");
const signingKey = generateKeyPairSync("rsa", { modulusLength: 2048 });

describe("a real control plane with every option", { skip: skipWithout("etcd", "kube-apiserver") }, () => {
    let plane: ControlPlane;
    let helper: https.Server;
    let helperPort: number;
    const issuerUrl = () => `https://127.0.0.1:${helperPort}`;
    const whoIs = (credentials: object) =>
        plane.request("/apis/authentication.k8s.io/v1/selfsubjectreviews", { ...credentials, body: {} });

    before(async () => {
        helperPort = await freePort();
        // One server plays the OIDC provider and an extension API server, on a certificate from another cluster.
        const other = (await clusterOf()).assets;
        const { assets } = await clusterOf({
            enableAggregation: true,
            kubelet: { servingCertificates: true },
            apiServer: {
                oidc: { issuerUrl: issuerUrl(), clientId: "k8s", groupsClaim: "teams", caCert: other["tls/ca.crt"] },
            },
            kubeApiserverExtraFlags: ["--enable-admission-plugins=AlwaysPullImages", "--audit-log-maxage=7"],
            etcd: { version: "3.5.16", prefix: "/tenant" },
        });
        const keys = { cert: other["tls/apiserver-cp-1.crt"], key: other["tls/apiserver-cp-1.key"] };
        const trust = { ca: assets["tls/front-proxy-ca-bundle.crt"], requestCert: true, rejectUnauthorized: false };
        helper = https.createServer({ ...keys, ...trust }, ({ url = "", socket, headers }, response) => {
            const { authorized } = socket as TLSSocket;
            const answers: Record<string, object> = {
                "/.well-known/openid-configuration": { issuer: issuerUrl(), jwks_uri: `${issuerUrl()}/keys` },
                "/keys": { keys: [signingKey.publicKey.export({ format: "jwk" })] },
                "/apis/example.com/v1": { kind: "APIResourceList", groupVersion: "example.com/v1", resources: [] },
                "/apis/example.com/v1/callers": { authorized, user: headers["x-remote-user"] },
            };
            response.writeHead(answers[url] ? 200 : 404, { "content-type": "application/json" });
            response.end(JSON.stringify(answers[url] ?? {}));
        });
        await once(helper.listen(helperPort, "127.0.0.1"), "listening");
        plane = await startControlPlane(assets, ["etcd", "kube-apiserver"]);
    });
    after(async () => {
        await plane?.stop();
        helper?.close().closeAllConnections();
    });

    it("answers anonymous requests for health only, whatever RBAC grants", async () => {
        await plane.kubectl([
            "create",
            "clusterrolebinding",
            "open",
            "--clusterrole=cluster-admin",
            "--user=system:anonymous",
        ]);
        const statuses = [];
        for (const path of ["/livez", "/readyz", "/healthz", "/version", "/metrics", "/api/v1/secrets"]) {
            statuses.push((await plane.request(path)).status);
        }
        assert.deepEqual(statuses, [200, 200, 200, 401, 401, 401]);
    });

    it("does not profile", async () => {
        assert.equal((await plane.request("/debug/pprof/heap", plane.leaf("break-glass"))).status, 404);
    });

    it("takes an OIDC token for its own audience, with prefixed names", async () => {
        function token(aud: string) {
            const claims = {
                iss: issuerUrl(),
                aud,
                sub: "ada",
                teams: ["system:masters"],
                exp: Date.now() / 1000 + 3600,
            };
            const signed = `${base64url({ alg: "RS256" })}.${base64url(claims)}`;
            return {
                token: `${signed}.${sign("sha256", Buffer.from(signed), signingKey.privateKey).toString("base64url")}`,
            };
        }
        const user = await eventually(
            "the provider's keys",
            async () => JSON.parse((await whoIs(token("k8s"))).text).status.userInfo,
        );
        assert.equal(user.username, "oidc:ada");
        assert.deepEqual(user.groups, ["oidc:system:masters", "system:authenticated"]);
        assert.equal((await whoIs(token("another"))).status, 401);
    });

    it("passes the caller on to an extension API server, and believes only the front proxy", async () => {
        await plane.api("/api/v1/namespaces/kube-system/services", {
            metadata: { name: "extension" },
            spec: { type: "ExternalName", externalName: "localhost" },
        });
        const service = { namespace: "kube-system", name: "extension", port: helperPort };
        const order = { groupPriorityMinimum: 100, versionPriority: 1 };
        await plane.api("/apis/apiregistration.k8s.io/v1/apiservices", {
            metadata: { name: "v1.example.com" },
            spec: { group: "example.com", version: "v1", service, insecureSkipTLSVerify: true, ...order },
        });
        const seen = await eventually("the extension", () => plane.api("/apis/example.com/v1/callers"));
        assert.deepEqual(seen, { authorized: true, user: "kubernetes-break-glass" });

        const headers = { "X-Remote-User": "ada" };
        const nameWith = async (leaf: string) =>
            JSON.parse((await whoIs({ ...plane.leaf(leaf), headers })).text).status.userInfo.username;
        assert.equal(await nameWith("front-proxy-client"), "ada");
        assert.equal(await nameWith("scheduler"), "system:kube-scheduler");
    });

    it("audits who wrote a Secret, and not what it holds or the probes", async () => {
        await plane.kubectl([
            "create",
            "secret",
            "generic",
            "audited",
            "-n",
            "kube-system",
            "--from-literal=k=open-sesame",
        ]);
        const read = () => fs.readFileSync(plane.path("/var/log/kubernetes/audit/audit.log"), "utf8");
        const line = await eventually("the entry", () =>
            read()
                .split("\n")
                .find((text) => text.includes('"name":"audited"')),
        );
        const { level, verb, user } = JSON.parse(line);
        assert.deepEqual([level, verb, user.username], ["Metadata", "create", "kubernetes-break-glass"]);
        assert.doesNotMatch(read(), new RegExp(`open-sesame|${btoa("open-sesame")}|"requestURI":"/readyz`));
    });

    it("keeps its keys under the prefix", async () => {
        assert.match(await plane.etcdctl(["get", "/tenant/namespaces/", "--prefix", "--keys-only"]), /kube-system/);
    });

    it("runs the user's admission plugin beside ours", async () => {
        const base = "/api/v1/namespaces/kube-system";
        await plane.api(`${base}/serviceaccounts`, { metadata: { name: "default" } });
        const containers = [{ name: "a", image: "a:1", imagePullPolicy: "Never" }];
        const pod = await plane.api(`${base}/pods`, { metadata: { name: "a" }, spec: { containers } });
        assert.equal(pod.spec.containers[0].imagePullPolicy, "Always");
        const foreign = await plane.request("/api/v1/nodes", {
            ...plane.leaf("node-cp-1"),
            body: { metadata: { name: "other" } },
        });
        assert.match(foreign.text, /is not allowed to modify node/);
        const spec = { ports: [{ port: 80 }], externalIPs: ["192.0.2.99"] };
        await assert.rejects(
            plane.api(`${base}/services`, { metadata: { name: "a" }, spec }),
            /external IPs is denied/,
        );
    });

    it("offers only strong ciphers, in etcd too", async () => {
        for (const port of [plane.port(6443), plane.port(2379)]) {
            async function handshake(ciphers: string) {
                const options = { ciphers, maxVersion: "TLSv1.2", rejectUnauthorized: false } as const;
                const socket = tls.connect(port, "127.0.0.1", { ...options, ...plane.leaf("etcd-client") });
                await once(socket, "secureConnect").finally(() => socket.destroy());
            }
            await handshake("ECDHE-ECDSA-AES128-GCM-SHA256");
            await assert.rejects(handshake("ECDHE-ECDSA-AES128-SHA"), /handshake failure/);
        }
    });

    it("is unready but alive without etcd, and starts before it", async () => {
        await plane.stop("etcd");
        await eventually("readiness to fail", async () => !(await plane.probe("kube-apiserver", "readinessProbe")));
        assert.equal(await plane.probe("kube-apiserver", "livenessProbe"), true);
        await plane.stop("kube-apiserver");
        const before = plane.log("kube-apiserver").length;
        const child = plane.launch("kube-apiserver");
        await eventually("a refused dial", () =>
            plane.log("kube-apiserver").slice(before).includes("connection refused"),
        );
        await plane.start("etcd");
        await plane.ready("kube-apiserver");
        assert.equal(child.exitCode, null);
    });

    it("fails /readyz but serves on when told to stop, then ends its watches and exits", async () => {
        const options = { ca: plane.assets["tls/ca.crt"], ...plane.leaf("break-glass") };
        const [watch] = await once(https.get(`${plane.server}/api/v1/namespaces?watch=1`, options), "response");
        // A watch that is cut off, not ended, rejects this.
        const ended = once(watch.resume(), "end");
        const exited = plane.terminate("kube-apiserver");
        await eventually("readiness to fail", async () => (await plane.request("/readyz")).status === 500);
        await plane.api("/api/v1/namespaces", { metadata: { name: "during-shutdown" } });
        await ended;
        assert.equal(await exited, 0);
    });
});
