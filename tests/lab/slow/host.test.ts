// One controller with the user's own files, CAs, package, hooks and static pod, from its first boot to its reset.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import path from "node:path";
import { after, before, describe, it } from "node:test";
import { stringify } from "yaml";
import { actionsOf } from "../../../core/planner";
import { opensslCa } from "../../support/certificates";
import { busyboxImage, hubAddress, Lab, type LabNode, merge, until } from "../harness";
import { sha256, writeFiles } from "../harness/cache";
import { run } from "../harness/process";
import { Operator, skipWithoutOperator } from "../operator";
import { planOf } from "../planned";

const [company, partner] = [`${hubAddress}:8443`, `${hubAddress}:8444`];
const webhookFile = "/etc/company/webhook.yaml";
const odd = { path: "/srv/it's $odd\\x2d  é/*.txt", content: "-----BEGIN\r\nEOF\n\u0001é" };

const webhook = (user: string) =>
    stringify({
        apiVersion: "v1",
        kind: "Config",
        clusters: [{ name: "a", cluster: { server: `https://${company}/authorize` } }],
        users: [{ name: "a", user: { token: `for-${user}` } }],
        contexts: [{ name: "a", context: { cluster: "a", user: "a" } }],
        "current-context": "a",
    });

/** It serves the text that its file had when it started. */
const greeter = (container = {}) => ({
    manifest: stringify({
        apiVersion: "v1",
        kind: "Pod",
        spec: {
            hostNetwork: true,
            terminationGracePeriodSeconds: 1,
            containers: [
                {
                    name: "web",
                    image: busyboxImage,
                    command: ["sh", "-c", "cp /own/greeting /tmp/index.html; exec httpd -f -p 127.0.0.1:8099 -h /tmp"],
                    volumeMounts: [{ name: "own", mountPath: "/own" }],
                    ...container,
                },
            ],
            volumes: [{ name: "own", hostPath: { path: "/etc/company" } }],
        },
    }),
});

const unit = "[Service]\nExecStartPre=cp /etc/company/greeting /run/echoed\nExecStart=sleep infinity\n";

async function serveCompany(lab: Lab) {
    const folder = path.join(lab.folder, "hub/company");
    const control = "Package: company-agent\nVersion: 1.0\nArchitecture: all\nMaintainer: lab\nDescription: test\n";
    writeFiles(folder, {
        "deb/DEBIAN/control": control,
        "deb/DEBIAN/conffiles": "/etc/company-agent.conf\n",
        "deb/etc/company-agent.conf": "packaged\n",
        "deb/usr/share/company-agent": "program\n",
        "site/ping": "pong\n",
    });
    await run(["chmod", "-R", "u=rwX,go=rX", `${folder}/deb`]);
    await run(["dpkg-deb", "-Zgzip", "--build", `${folder}/deb`, `${folder}/site/agent.deb`]);
    const deb = readFileSync(`${folder}/site/agent.deb`);
    writeFiles(folder, {
        "site/Packages": `${control}Filename: ./agent.deb\nSize: ${deb.length}\nSHA256: ${sha256(deb)}\n`,
    });
    const serve = async (name: string, place: string) => {
        const signer = opensslCa(name);
        const { cert, key } = opensslCa("server", { signer, extensions: [`subjectAltName=IP:${hubAddress}`] });
        writeFiles(folder, { [`${name}.crt`]: cert, [`${name}.key`]: key });
        const server = path.join(__dirname, "company-server.js");
        const file = lab.serve(name, [process.execPath, server, ...place.split(":"), folder, name]);
        const log = () => readFileSync(file, "utf8");
        await until(`${name}'s server`, async () => log().includes("listening"));
        return { ca: signer.cert, log };
    };
    return { company: await serve("company", company), partner: await serve("partner", partner) };
}

describe("a machine with the user's own things", { skip: skipWithoutOperator() }, () => {
    let lab: Lab, operator: Operator, node: LabNode, servers: Awaited<ReturnType<typeof serveCompany>>, first;
    const step = (name: string, work: () => Promise<void>) => it(name, () => lab.logging(work));
    const holds = async (command: string) => (await node.attempt(command)).status === 0;
    const trusts = (place: string) => holds(`curl -sf https://${place}/ping`);
    const greeting = () => node.run("curl -sf http://127.0.0.1:8099");
    const hookLog = async () => (await node.run("cat /var/log/hooks")).split("\n");
    const pidOf = (name: string) => node.run(`pgrep -ox ${name}`);
    const allowed = async () => {
        const ask = (user) => lab.attemptKubectl(["auth", "can-i", "get", "pods", `--as=${user}`]);
        const answers = await Promise.all(
            ["alice", "bob"].map(async (user) => [user, (await ask(user)).stdout.trim()]),
        );
        return answers.join(" ");
    };
    async function install(changes: object) {
        await lab.up(merge(first, changes));
        const { status, stdout, stderr } = await node.install(lab.asset("nodes/c1/install.sh"));
        return { status, said: stdout + stderr };
    }
    const second = {
        host: {
            files: {
                [webhookFile]: { content: webhook("bob") },
                "/etc/company/greeting": { content: "hello\n" },
                "/etc/issue": undefined,
                [odd.path]: undefined,
            },
        },
    };

    before(async () => {
        lab = await Lab.create();
        operator = await lab.logging(() => Operator.create(lab, ["c1"]));
        node = lab.node("c1");
        servers = await serveCompany(lab);
        first = lab.describe(["c1"], [], {
            ssh: { user: "ops" },
            apiServer: { authorizationModes: ["Node", "RBAC", "Webhook"], localProxyPort: undefined },
            kubeApiserverExtraFlags: [`--authorization-webhook-config-file=${webhookFile}`],
            staticPods: { greeter: greeter() },
            host: {
                startupTimeoutSeconds: 150,
                trustedCas: { company: servers.company.ca },
                packages: ["company-agent"],
                files: {
                    [webhookFile]: { content: webhook("alice"), mode: "0600" },
                    "/etc/company/greeting": { content: "hello", restart: ["greeter", "echo.service", "kubelet"] },
                    "/etc/systemd/system/echo.service": { content: unit },
                    "/etc/apt/sources.list.d/company.list": { content: `deb [trusted=yes] https://${company} /\n` },
                    "/etc/company-agent.conf": { content: "ours\n" },
                    "/etc/issue": { content: "" },
                    [odd.path]: { content: odd.content, mode: "0640" },
                },
                hooks: {
                    beforeInstall: `echo "before $FIRST_BOOT $(curl -sSf https://${company}/ping)" >>/var/log/hooks\r\n`,
                    afterInstall: '#!/bin/sh\necho "after $NODE_NAME $NODE_ROLE" >>/var/log/hooks',
                },
            },
        });
        await node.run("echo machine >/etc/issue.own && ln -sfn issue.own /etc/issue");
    });
    after(() => lab.destroy());

    step("boots with them, and the webhook decides, over TLS with the company's CA", async () => {
        lab.writeDescription(first);
        await operator.supplyImages(first);
        await operator.run("apply", "cluster.yaml", "--yes");
        assert.equal(await allowed(), "alice,yes bob,no");
        assert.equal(await greeting(), "hello");
        assert.deepEqual(await hookLog(), ["before yes pong", "after c1 controller"]);
        assert.equal(
            await node.run("cat /usr/share/company-agent /etc/company-agent.conf /etc/issue /run/echoed"),
            "program\nours\nhello",
        );
        assert.deepEqual(await node.read(odd.path), Buffer.from(odd.content));
        await until("the mirror pod", () => lab.kubectl(["-n", "kube-system", "get", "pod", "greeter-c1"]));
    });

    step("has nothing to do in a second run, and runs no hook", async () => {
        assert.deepEqual((await planOf(operator)).stages, []);
        const { status, stdout } = await node.install(lab.asset("nodes/c1/install.sh"));
        assert.equal(status, 0, stdout);
        assert.doesNotMatch(stdout, /hook|Restarting|host\.packages|CAs|staticPods|machine's own/);
        assert.equal((await hookLog()).length, 2);
    });

    step("pulls with a new CA, and forgets the CA when the pull fails", async () => {
        const { status, said } = await install({
            host: { trustedCas: { partner: servers.partner.ca } },
            staticPods: { greeter: greeter({ image: `${partner}/missing:1` }) },
        });
        assert.equal(status, 1, said);
        assert.match(said, /Cannot pull/);
        assert.match(servers.partner.log(), /\/v2\/missing\/manifests\/1/);
        assert.deepEqual([await trusts(company), await trusts(partner), await greeting()], [true, false, "hello"]);
    });

    step("goes back whole when a hook fails", async () => {
        const hook = "cat /etc/issue /run/echoed; curl -s http://127.0.0.1:8099; false; echo unreached";
        const { status, said } = await install(merge(second, { host: { hooks: { afterInstall: hook } } }));
        assert.equal(status, 4, said);
        assert.match(said, /machine\nhello\nhello\nThe hook afterInstall failed with status 1/);
        assert.equal(await allowed(), "alice,yes bob,no");
        assert.equal(
            await node.run("cat /etc/issue /run/echoed | wc -c; curl -sf http://127.0.0.1:8099 | wc -c"),
            "5\n5",
        );
        assert.deepEqual(await node.read(odd.path), Buffer.from(odd.content));
    });

    step("restarts what plan says, and shows no private file", async () => {
        const [kubelet, scheduler, runtime] = await Promise.all(["kubelet", "kube-scheduler", "containerd"].map(pidOf));
        lab.writeDescription(merge(first, second));
        const plan = await planOf(operator, "--diff");
        const action = actionsOf(plan.stages).find((it) => "drift" in it);
        assert.deepEqual(action.restarts, ["echo.service", "greeter", "kube-apiserver", "kubelet"]);
        assert.deepEqual(action.removes.sort(), ["/etc/issue", odd.path]);
        assert.match(action.diff, /^\+hello$/m);
        assert.doesNotMatch(JSON.stringify(plan), /for-(alice|bob)/);
        await operator.run("apply", "cluster.yaml", "--yes");
        assert.equal(await allowed(), "alice,no bob,yes");
        assert.equal(
            await node.run("wc -c </run/echoed; curl -sf http://127.0.0.1:8099 | wc -c; readlink /etc/issue"),
            "6\n6\nissue.own",
        );
        assert.notEqual(await pidOf("kubelet"), kubelet);
        assert.deepEqual(await Promise.all(["kube-scheduler", "containerd"].map(pidOf)), [scheduler, runtime]);
    });

    step("goes back from a static pod that does not stay up", async () => {
        const { status, said } = await install(
            merge(second, { staticPods: { greeter: greeter({ command: ["false"] }) } }),
        );
        assert.equal(status, 4, said);
        assert.match(said, /^The container web of staticPods.greeter does not stay up/m);
        assert.equal(await greeting(), "hello");
    });

    step("removes a pod, a unit and the hooks that leave", async () => {
        const files = { "/etc/company/greeting": undefined, "/etc/systemd/system/echo.service": undefined };
        const leaving = {
            staticPods: undefined,
            host: { hooks: undefined, files: { ...second.host.files, ...files } },
        };
        lab.writeDescription(merge(first, leaving));
        const action = actionsOf((await planOf(operator)).stages).find((it) => "drift" in it);
        assert.deepEqual(action.restarts, ["echo.service", "kubelet"]);
        assert.ok(action.removes.includes("/etc/kubernetes/manifests/greeter.yaml"));
        const { status, said } = await install(leaving);
        assert.equal(status, 0, said);
        await until("the pod to stop", async () => !(await holds("curl -sf http://127.0.0.1:8099")));
        assert.equal(await holds("systemctl is-active echo.service"), false);
        assert.deepEqual((await planOf(operator)).stages, []);
    });

    async function checkOnlyOwnIsLeft() {
        assert.equal(await node.run("cat /etc/issue /etc/company-agent.conf"), "machine\npackaged");
        assert.deepEqual([await trusts(company), await holds("systemctl is-active echo.service")], [false, false]);
        const places = "/etc/company /etc/apt/sources.list.d /usr/local/share/ca-certificates /usr/share/company-agent";
        const left = `find ${places} ! -type d; find /var/lib/cluster-bootstrap -mindepth 1; find /etc/ssl/certs -xtype l`;
        assert.equal((await node.attempt(left)).stdout, "");
    }

    step("leaves only the machine's own after install.sh --reset", async () => {
        const { status, stdout } = await node.install(lab.asset("nodes/c1/install.sh"), ["--reset"]);
        assert.equal(status, 0, stdout);
        await checkOnlyOwnIsLeft();
    });

    step("and after the command's reset", async () => {
        const { status, said } = await install({});
        assert.equal(status, 0, said);
        await operator.run("reset", "c1", "--yes");
        await checkOnlyOwnIsLeft();
    });
});
