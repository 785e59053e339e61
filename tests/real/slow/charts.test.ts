// The charts of `plan` and `apply`, with the real Helm. HELM_MAJOR=3 runs it with Helm 3.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import https from "node:https";
import path from "node:path";
import { after, before, describe, it } from "node:test";
import { Fleet } from "../../../operations/ssh/fleet";
import { type ChartCluster, chartFolder, ciliumPaths, isServed, networkChart } from "../../support/charts";
import { neverReady, sampleChart, startChartCluster } from "../../support/charts";
import { eventually, freePort, run } from "../../support/control-plane";
import { scratchFolder, writeFiles } from "../../support/folders";
import { registryCommand, registryKeys, registryLogin } from "../../support/registry";
import { startSshServer } from "../../support/ssh-server";
import { skipWithout } from "../../support/tools";

const major = process.env.HELM_MAJOR ?? "4";
const skip = skipWithout(`helm@${major}`, "etcd", "kube-apiserver", "kubectl", "docker-registry", "sshd");
const done = { outcome: "done" };
const impatient = { host: { startupTimeoutSeconds: 5 } };

describe(`charts, with Helm ${major}`, { skip }, () => {
    let cluster: ChartCluster;
    const apply = async (changes: object) => (await cluster.plan(changes)).apply();
    const planned = async (changes: object) => (await cluster.plan(changes)).summary;
    const configMap = (name: string, namespace = "kube-system") => `/api/v1/namespaces/${namespace}/configmaps/${name}`;
    const word = async (name: string, namespace?: string) =>
        (await cluster.plane.api(configMap(name, namespace))).data.word;
    const exists = (target: string) => isServed(cluster.plane, target);

    async function withPath<T>(folders: string, work: () => Promise<T>): Promise<T> {
        const { PATH } = process.env;
        process.env.PATH = folders;
        return work().finally(() => (process.env.PATH = PATH));
    }

    /** Gives every argument that helm got meanwhile. */
    async function argumentsDuring(work: () => Promise<unknown>): Promise<string> {
        const bin = scratchFolder();
        fs.writeFileSync(`${bin}/helm`, `#!/bin/sh\necho "$*" >>${bin}/log\nexec ${cluster.helm} "$@"\n`, {
            mode: 0o700,
        });
        await withPath(`${bin}:${process.env.PATH}`, work);
        return fs.readFileSync(`${bin}/log`, "utf8");
    }

    before(async () => {
        cluster = await startChartCluster(major);
    });
    after(() => cluster?.plane.stop());

    it("installs a release, leaves it alone, and upgrades it when its values or its files change", async () => {
        const values =
            '\uFEFFword: "hunter2 {{ yes }}"\r\nother: { a: null, b: 12345678901234567890, c: on, d: 1.5, e: [] }';
        const charts = { a: sampleChart(undefined, { values }) };
        assert.deepEqual(await planned({ charts }), ["install a"]);
        const given = await argumentsDuring(async () => assert.deepEqual(await apply({ charts }), { a: done }));
        assert.match(given, /upgrade --install a /);
        assert.doesNotMatch(given, /hunter2/);
        assert.equal(await word("a"), "hunter2 {{ yes }}");
        assert.deepEqual(await planned({ charts }), []);

        assert.deepEqual(await planned({ charts: { a: sampleChart() } }), ["upgrade a values"]);
        await apply({ charts: { a: sampleChart() } });
        assert.equal(await word("a"), "default");

        const copy = { charts: { a: { chart: scratchFolder() } } };
        fs.cpSync(chartFolder("sample"), copy.charts.a.chart, { recursive: true });
        assert.deepEqual(await planned(copy), []);
        writeFiles(copy.charts.a.chart, { "values.yaml": "word: edited\n" });
        assert.deepEqual(await planned(copy), ["upgrade a chart"]);
        await apply(copy);
        assert.equal(await word("a"), "edited");
    });

    it("takes back what was changed by hand", async () => {
        const charts = { a: sampleChart({ word: "ours" }) };
        await cluster.byHand("upgrade", "-nkube-system", "a", chartFolder("sample"), "--set=word=theirs");
        await cluster.plane.kubectl(["-nkube-system", "patch", "configmap/a", '-p{"data":{"word":"patched"}}']);
        assert.deepEqual(await apply({ charts }), { a: done });
        assert.equal(await word("a"), "ours");
        assert.deepEqual(await planned({ charts }), []);
    });

    it("goes back from an upgrade or an install that does not turn ready, and plans it again", async () => {
        const failing = { word: "broken", objects: [neverReady] };
        const charts = { a: sampleChart(failing), b: sampleChart(failing, { namespace: "b" }) };
        const { a, b } = await apply({ charts, host: { startupTimeoutSeconds: 15 } });
        assert.deepEqual([a.outcome, b.outcome], ["rolled-back", "rolled-back"], `${a.reason}\n${b.reason}`);
        assert.equal(await word("a"), "ours");
        assert.equal(await exists(configMap("b", "b")), false);
        assert.deepEqual(await planned({ charts }), ["upgrade a values", "install b"]);
        assert.deepEqual(await planned({ charts: { a: sampleChart({ word: "ours" }) } }), []);
    });

    it("hides a value that the API's refusal quotes", async () => {
        const objects = [
            { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "x", labels: { a: "s3cret word!" } } },
        ];
        const { a } = await apply({ charts: { a: sampleChart({ objects }) } });
        assert.match(a.reason!, /Invalid value: "\*\*\*"/);
        assert.doesNotMatch(a.reason!, /s3cret/);
    });

    it("installs charts that wait for each other, or for each other's kinds", async () => {
        const names = { kind: "Widget", plural: "widgets" };
        const versions = [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } }];
        const definition = {
            ...{ apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition" },
            metadata: { name: "widgets.example.com" },
            spec: { group: "example.com", scope: "Cluster", names, versions },
        };
        const { accessModes, storageClassName, resources } = neverReady.spec;
        const volume = {
            ...{ apiVersion: "v1", kind: "PersistentVolume", metadata: { name: "volume" } },
            spec: { accessModes, storageClassName, capacity: resources.requests, hostPath: { path: "/nowhere" } },
        };
        const charts = {
            a: sampleChart({ objects: [neverReady] }),
            b: sampleChart({ objects: [{ apiVersion: "example.com/v1", kind: "Widget", metadata: { name: "b" } }] }),
            c: sampleChart({ objects: [definition, volume] }),
        };
        assert.deepEqual(await apply({ charts }), { a: done, b: done, c: done });
        assert.ok(await exists("/apis/example.com/v1/widgets/b"));
        const lost = sampleChart({
            objects: [{ apiVersion: "example.com/v1", kind: "Lost", metadata: { name: "d" } }],
        });
        const { d } = await apply({ charts: { ...charts, d: lost } });
        assert.equal(d.outcome, "refused");
        assert.match(d.reason!, /no matches for kind "Lost"/);
        await apply({ charts: { c: charts.c } });
    });

    it("removes or moves only its own releases, and takes another's only when told to", async () => {
        await cluster.byHand("install", "-nkube-system", "theirs", chartFolder("sample"));
        const moved = { charts: { c: sampleChart(undefined, { namespace: "other" }) } };
        assert.deepEqual(await planned(moved), ["uninstall c", "install c"]);
        await apply(moved);
        assert.deepEqual([await exists(configMap("c")), await word("c", "other")], [false, "default"]);
        assert.deepEqual(await apply({}), { c: done });
        assert.deepEqual([await exists(configMap("c", "other")), await word("theirs")], [false, "default"]);

        const charts = { theirs: sampleChart({ word: "taken" }) };
        const [{ path, message }] = (await cluster.plan({ charts })).problems;
        assert.equal(path, "charts.theirs");
        await cluster.plane.kubectl(message.split("kubectl ")[1].split(" "));
        assert.deepEqual(await apply({ charts }), { theirs: done });
        assert.equal(await word("theirs"), "taken");
    });

    it("goes on after a helm that was killed, once none can be at work", async () => {
        const { plane, helm } = cluster;
        const waiting = JSON.stringify({ objects: [neverReady] });
        const flags = ["-nkube-system", "--wait", "--values=-", `--kubeconfig=${plane.kubeconfig()}`];
        const child = spawn(helm, ["upgrade", "theirs", chartFolder("sample"), ...flags]);
        child.stdin.end(waiting);
        await eventually("the claim", () => exists("/api/v1/namespaces/kube-system/persistentvolumeclaims/waits"));
        await (child.kill("SIGKILL"), once(child, "exit"));

        const charts = { theirs: sampleChart({ word: "resumed" }) };
        assert.match((await cluster.plan({ charts })).problems[0].message, /is pending-upgrade, so Helm may still/);
        await eventually("patience", async () => (await cluster.plan({ charts, ...impatient })).problems.length === 0);
        assert.deepEqual(await apply({ charts, ...impatient }), { theirs: done });
        assert.equal(await word("theirs"), "resumed");
    });

    it("needs helm only for a change, and names a chart that is missing", async () => {
        const bin = scratchFolder();
        for (const name of ["bash", "curl", "cat"])
            fs.symlinkSync((await run("which", [name])).trim(), `${bin}/${name}`);
        const problemsOf = async (charts: object) => (await cluster.plan({ charts })).problems;
        await withPath(bin, async () => {
            assert.deepEqual(await problemsOf({ theirs: sampleChart({ word: "resumed" }) }), []);
            assert.match((await problemsOf({}))[0].message, /^needs the program helm .* Install Helm 3\.13/);
        });
        const problems = await problemsOf({ a: { chart: "./nowhere" }, b: sampleChart({}, { version: "2.0.0" }) });
        assert.match(problems[0].message, /^is no chart: \/.*\/nowhere is neither/);
        assert.match(problems[1].message, /^is at version 1\.0\.0, and not at 2\.0\.0/);
    });

    it("goes through SSH where the API's address does not answer", async (t) => {
        const server = await startSshServer();
        t.after(server.stop);
        const closed = `server: https://127.0.0.1:${await freePort()}`;
        const kubeconfig = cluster.plane.assets["auth/kubeconfig"]!.replace(/server: .*/, closed);
        const changes = {
            charts: { far: sampleChart() },
            nodes: { "cp-1": { role: "controller", address: "192.0.2.11", ssh: { host: "127.0.0.1" } } },
        };
        const results = await Fleet.use({ sshArgs: server.sshArgs }, async (fleet) =>
            (await cluster.plan(changes, { fleet, kubeconfig })).apply(),
        );
        assert.deepEqual(results, { theirs: done, far: done });
        assert.equal(await word("far"), "default");
    });

    it("fetches from a registry and a repository with a password and a CA, or says what is lacking", async (t) => {
        const [folder, keys] = [scratchFolder(), registryKeys("127.0.0.1")];
        const [registry, repository] = [`127.0.0.1:${await freePort()}`, `127.0.0.1:${await freePort()}`];
        const [program, ...args] = registryCommand(scratchFolder(), registry, keys);
        const child = spawn(program, args, { stdio: "ignore" });
        t.after(() => child.kill());
        const basic = Buffer.from(`${registryLogin.username}:${registryLogin.password}`).toString("base64");
        const server = https.createServer(keys, ({ url = "", headers }, response) => {
            if (headers.authorization !== `Basic ${basic}`) return response.writeHead(401).end();
            response.end(fs.readFileSync(path.join(folder, path.basename(url))));
        });
        server.listen(Number(repository.split(":")[1]), "127.0.0.1");
        t.after(() => server.close());
        writeFiles(folder, {
            "ca.crt": keys.caCert,
            login: JSON.stringify({ auths: { [registry]: { auth: basic } } }),
        });
        await cluster.byHand("package", chartFolder("sample"), "-d", folder);
        await cluster.byHand("repo", "index", folder);
        const push = [`${folder}/sample-1.0.0.tgz`, `oci://${registry}/charts`, `--ca-file=${folder}/ca.crt`];
        await eventually(
            "a push",
            () => cluster.byHand("push", ...push, `--registry-config=${folder}/login`).then(() => true),
            30,
        );

        const inUrl = [registryLogin.username, registryLogin.password].map(encodeURIComponent).join(":");
        const changesWith = (login: object, version = "1.0.0") => ({
            runtime: { registries: { [registry]: login, [repository]: login } },
            charts: {
                oci: { chart: `oci://${registry}/charts/sample`, version },
                repo: { chart: "sample", repository: `https://${repository}/charts/`, version },
                url: { chart: "sample", repository: `https://${inUrl}@${repository}/charts`, version },
            },
        });
        async function remedies(changes: object) {
            const { problems } = await cluster.plan(changes);
            assert.doesNotMatch(JSON.stringify(problems), /pa(:|%3A)ss|wrong-password/);
            return problems.map(({ path, message }) => `${path} ${/\. (\w+ \w+ \w+)/.exec(message)?.[1]}`);
        }
        const each = (remedy: string, ...names: string[]) => names.map((name) => `charts.${name}.chart ${remedy}`);
        const login = { ...registryLogin, caCert: keys.caCert };
        assert.deepEqual(await remedies(changesWith(registryLogin)), each("Give its CA", "oci", "repo", "url"));
        assert.deepEqual(
            await remedies(changesWith({ ...login, password: "wrong-password" })),
            each("Check the username", "oci", "repo"),
        );
        assert.deepEqual(await remedies(changesWith(login, "9.0.0")), each("Check chart and", "oci", "repo", "url"));

        const given = await argumentsDuring(() => apply(changesWith(login)));
        assert.doesNotMatch(given, /robot|pa(:|%3A)ss/);
        for (const name of ["oci", "repo", "url"]) assert.equal(await word(name), "default");
        assert.deepEqual(await planned(changesWith(login)), []);
        await apply({});
    });

    describe("Cilium's handover", () => {
        const embedded = { cni: "cilium" };
        const handedOver = { cni: "cilium", cniInstall: "helm" };
        const withHubble = { ...handedOver, charts: { cilium: networkChart({ hubble: { enabled: true } }) } };
        const applyAddons = "apply_file definitions; apply_file objects";
        const update = `at_fetch_handover; run_steps at_addons_handover; ${applyAddons}; remove_retired`;
        const get = (name: keyof typeof ciliumPaths) => cluster.plane.api(ciliumPaths[name]);
        const ownRole = "/apis/rbac.authorization.k8s.io/v1/namespaces/kube-system/roles/cilium";
        let uid: string;

        it("gives a new cluster its network at the first boot", async () => {
            await cluster.onController(handedOver, "run_steps at_addons_handover");
            assert.equal((await get("agent")).metadata.annotations["meta.helm.sh/release-name"], "cilium");
            const clear = 'kube delete -f "$WORK/addons/handover-guard.yaml" -f "$WORK/addons/handover.yaml"';
            await cluster.onController(handedOver, `${clear}; delete_object unknownkind.example.com/a`);
        });

        it("gives a running Cilium to Helm, and retires only the roles that have another name now", async () => {
            await cluster.onController(embedded, `${applyAddons}; note_listed`);
            ({ uid } = (await get("agent")).metadata);
            assert.ok(await exists(ownRole));
            await cluster.onController(handedOver, update);
            for (const name of ["agent", "operator", "config"] as const) {
                const { managedFields } = (await get(name)).metadata;
                const managers = managedFields
                    .filter(({ operation }) => operation === "Apply")
                    .map(({ manager }) => manager);
                assert.deepEqual(managers, ["helm"], name);
            }
            assert.deepEqual([await exists(ownRole), await exists(`${ownRole}-config-agent`)], [false, true]);
        });

        it("keeps the network when the first install fails", async () => {
            const charts = { cilium: networkChart({ operator: { replicas: 2 } }) };
            const { cilium } = await apply({ ...handedOver, ...impatient, charts });
            assert.equal(cilium.outcome, "failed", cilium.reason);
            assert.equal((await get("agent")).metadata.uid, uid);
            assert.deepEqual(await planned({ ...handedOver, charts }), ["upgrade cilium status"]);
        });

        it("lets the chart adopt it, with cniValues under the user's own", async () => {
            assert.deepEqual(await apply({ ...withHubble, networkMtu: 1400 }), { cilium: done });
            const [{ metadata, spec }, { data }] = [await get("agent"), await get("config")];
            assert.equal(metadata.uid, uid);
            assert.ok(spec.template.spec.containers.some(({ image }) => image === "none.invalid/agent"));
            assert.deepEqual(
                [data.mtu, data["enable-hubble"], data["cluster-pool-ipv4-cidr"]],
                ["1400", "true", "10.2.0.0/16"],
            );
        });

        it("is not undone by a later script, an old one, or a description without it", async () => {
            const { data } = await get("config");
            await cluster.onController(handedOver, update);
            await assert.rejects(
                cluster.onController(embedded, update),
                /Refused, and nothing was changed\. Cilium has been/,
            );
            for (const file of ["definitions", "objects"])
                await assert.rejects(cluster.onController(embedded, `apply_file ${file}`), /handed over to Helm/);
            assert.equal((await cluster.plan(embedded)).problems[0].path, "cniInstall");

            await cluster.onController(embedded, "note_listed");
            await cluster.onController({ cni: "none" }, update);
            assert.deepEqual([await planned(handedOver), await planned({ cni: "none" })], [[], []]);
            assert.deepEqual((await get("config")).data, data);
            assert.equal((await get("agent")).metadata.uid, uid);
        });

        it("is taken back as the manual says", async () => {
            await cluster.plane.kubectl([
                "delete",
                "validatingadmissionpolicybinding",
                "cluster-bootstrap-cilium-handover",
            ]);
            await cluster.byHand("uninstall", "-nkube-system", "cilium", "--wait");
            assert.deepEqual((await cluster.plan(embedded)).problems, []);
            await cluster.onController(
                embedded,
                "at_fetch_handover; await it apply_file definitions; await it apply_file objects",
            );
            assert.equal((await get("agent")).metadata.labels["app.kubernetes.io/managed-by"], "cluster-bootstrap");
        });
    });
});
