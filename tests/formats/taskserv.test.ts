import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, afterEach, before, describe, it } from "node:test";
import { toYaml } from "../../core/manifest";
import { checkArguments } from "../../core/validate";
import { isCalendarExpression } from "../../core/settings/calendar";
import { toToml } from "../../core/toml";
import { readInputs, readTaskserv } from "../../formats";
import { calendarFromCron, calendarFromInterval } from "../../formats/taskserv/backup";
import { taskservFields } from "../../formats/taskserv/fields";
import { scratchFolder } from "../support/folders";
import {
    exampleInput,
    type Files,
    linesOf,
    readFiles,
    refusal,
    sharedInput,
    skipWithoutShared,
    writeFiles,
} from "../support/inputs";
import { skipWithout, tool } from "../support/tools";

const controller = {
    version: "v1.35.1",
    cluster_name: "edge",
    cni: "cilium",
    cni_version: "v1.20.0",
    cri: "crio",
    runtime_default: "runc",
    runtimes: "crun, runc",
    pull_policy: "Always",
    pod_net: "10.244.0.0/16",
    service_net: "10.96.0.0/20",
    dns_domain: "edge.internal",
    bind_port: 7443,
    cert_sans: ["edge.example.com", "192.0.2.10"],
    auth_mode: "Node,RBAC",
    timeout_cp: "4m30s",
    hostname: "cp-1",
    ip: "10.0.3.10",
    mode: "controlplane",
    node_roles: ["ingress"],
    taint_node: true,
    taints_effect: "PreferNoSchedule",
    cp_name: "api.example.com",
    cp_ip: "10.0.3.1",
    admin_user: "ops",
    etcd_mode: "external",
    etcd_prefix: "/edge",
    etcd_endpoints: [
        { prot: "https", name: "e1", addr: "fd00::1", port: 2379 },
        { prot: "https", name: "e2.example.com", port: 2479 },
        "https://e3:2379",
    ],
    etcd_ca_path: "/etc/etcd/ca.crt",
    etcd_cert_path: "/etc/etcd/client.crt",
    etcd_key_path: "/etc/etcd/client.key",
    certs_dir: "/etc/kubernetes/keys/",
    work_path: "/var/lib/k8s",
    install_log_path: "/var/log/k8s.log",
    skip_phases: ["addon/kube-proxy"],
    sysctl: { disable_ipv6: false },
};
const worker = {
    ...controller,
    hostname: "w-1",
    ip: "10.0.3.21",
    mode: "worker",
    taint_node: false,
    node_roles: [],
    skip_phases: [],
};

const expected = {
    clusterName: "edge",
    kubernetesVersion: "1.35.1",
    cni: "cilium",
    cniVersion: "1.20.0",
    podCidr: "10.244.0.0/16",
    serviceCidr: "10.96.0.0/20",
    clusterDomainSuffix: "edge.internal",
    apiServers: ["api.example.com", "edge.example.com"],
    apiServersIps: ["10.0.3.1", "192.0.2.10"],
    apiServer: { bindPort: 7443, authorizationModes: ["Node", "RBAC"] },
    runtime: { cri: "crio", default: "runc", enabled: ["crun", "runc"], pullPolicy: "Always" },
    host: { startupTimeoutSeconds: 270, adminUser: "ops", disableIpv6: false },
    etcd: {
        mode: "external",
        prefix: "/edge",
        endpoints: ["https://[fd00::1]:2379", "https://e2.example.com:2479", "https://e3:2379"],
        credentials: { caFile: "/etc/etcd/ca.crt", certFile: "/etc/etcd/client.crt", keyFile: "/etc/etcd/client.key" },
    },
    paths: { certificates: "/etc/kubernetes/keys", work: "/var/lib/k8s", log: "/var/log/k8s.log" },
    kubeadm: { skipPhases: ["addon/kube-proxy"] },
    kubeProxy: { enabled: false },
    nodes: {
        "cp-1": {
            role: "controller",
            address: "10.0.3.10",
            roles: ["ingress"],
            taints: [{ key: "node-role.kubernetes.io/control-plane", effect: "PreferNoSchedule" }],
        },
        "w-1": { role: "worker", address: "10.0.3.21" },
    },
};

describe("taskserv records", () => {
    it("knows every field of the contract", { skip: skipWithoutShared }, () => {
        const contract =
            fs.readFileSync(sharedInput("kubernetes-taskserv.ncl"), "utf8").split("Kubernetes = {")[1] ?? "";
        assert.deepEqual(
            taskservFields.toSorted(),
            [...contract.matchAll(/^ {4}(\w+)/gm)].map(([, field]) => field).sort(),
        );
    });

    for (const [format, write] of Object.entries({ JSON: JSON.stringify, YAML: toYaml, TOML: toToml })) {
        it(`maps every field from ${format}, bare or under a name`, async () => {
            assert.deepEqual(await readTaskserv(writeFiles({ a: write(controller), b: write({ taskserv: worker }) })), {
                args: expected,
                warnings: [],
            });
        });
    }

    it("finds several records in one file, and passes over other taskservs", async () => {
        const etcd = { name: "etcd", version: "3.5.1", hostname: "cp-1" };
        for (const file of [[controller, worker], { servers: { a: controller, b: worker }, etcd }])
            assert.deepEqual((await readFiles({ file })).args, expected);
    });

    it("names both files of each disagreement", async () => {
        const lines = await refusal(
            readFiles({
                a: controller,
                b: {
                    ...worker,
                    pod_net: "10.1.0.0/16",
                    auth_mode: "RBAC,Node",
                    runtimes: "runc,crun",
                    version: "1.35.1",
                },
            }),
        );
        assert.match(
            lines,
            /^b:\d+: pod_net is "10\.1\.0\.0\/16" here, but "10\.244\.0\.0\/16" at a:\d+\..*\nb:\d+: auth_mode .*$/,
        );
        assert.match(
            await refusal(readFiles({ a: controller, b: { ...worker, hostname: "cp-1" } })),
            /^b:\d+: hostname is cp-1 at a:\d+ too/,
        );
    });

    it("leaves absent and empty fields to the defaults, and dials an address rather than a bare name", async () => {
        const record = {
            cluster_name: "a",
            hostname: "cp",
            ip: "10.0.0.1",
            mode: "controlplane",
            cp_name: "cp",
            taint_node: false,
            addons: "",
            etcd_endpoints: [],
            pod_net: "",
        };
        const { args, warnings } = await readFiles({ record });
        assert.deepEqual(args, {
            clusterName: "a",
            apiServers: ["10.0.0.1", "cp"],
            nodes: { cp: { role: "controller", address: "10.0.0.1", taints: [] } },
        });
        assert.deepEqual([warnings, checkArguments(args).errors], [[], []]);
    });

    it("warns once of each field that has no effect", async () => {
        const more = {
            repo: "r",
            pod_nett: "x",
            etcd_mode: "stacked",
            etcd_ca_path: "",
            etcd_cert_path: "",
            etcd_key_path: "",
        };
        const { args, warnings } = await readFiles({
            a: { ...controller, ...more },
            b: { ...worker, ...more, taint_node: true },
        });
        assert.deepEqual(args.etcd, { mode: "stacked", prefix: "/edge" });
        assert.deepEqual(
            warnings.map(({ message }) => message.split(" ")[0]),
            ["etcd_endpoints", "taint_node", "repo", "pod_nett"],
        );
        assert.match(linesOf(warnings), /Did you mean pod_net\?/);
    });

    const refused: [object, RegExp][] = [
        [{ ip: "$network_private_ip" }, /ip holds a placeholder/],
        [{ cert_sans: ["{{hostname}}"] }, /cert_sans holds a placeholder/],
        [{ mode: "master" }, /mode must be controlplane or worker/],
        [{ mode: undefined }, /mode is needed/],
        [{ timeout_cp: "300" }, /timeout_cp must be a duration with its units/],
        [{ etcd_endpoints: [{ prot: "https", port: 1 }] }, /neither addr nor name/],
    ];
    for (const [change, cause] of refused)
        it(`refuses ${cause.source}`, async () =>
            assert.match(await refusal(readFiles({ a: { ...controller, ...change } })), cause));

    it("gives the line of bad TOML without quoting it", async () => {
        assert.match(
            await refusal(readFiles({ "a.toml": 'cri = "crio"\nip = "s3cr3t' })),
            /^a\.toml:2: This is not valid TOML\.[^3]*$/,
        );
    });
});

describe("concerns", () => {
    it("feed etcd.backup once there is a key to encrypt to", async () => {
        const alone = await readTaskserv(exampleInput("taskserv/cp-1.json"));
        assert.equal(alone.args.etcd?.backup, undefined);
        assert.match(linesOf(alone.warnings), /until a later input sets etcd\.backup\.recipient/);
        const { args } = await readInputs(
            ["taskserv/cp-1.json", "taskserv/worker-1.toml", "backup.yaml"].map(exampleInput),
        );
        const { settings, errors } = checkArguments(args);
        assert.deepEqual(
            [errors, settings?.etcd.backup?.schedule, settings?.etcd.backup?.keep],
            [[], "*-*-* 02:30:00", 14],
        );
    });

    it("are warned of where they say something else", async () => {
        assert.match(
            linesOf((await readFiles({ a: { ...controller, concerns: { tls: "x" } } })).warnings),
            /concerns has no effect/,
        );
    });

    it("become a calendar expression only where it means the same", () => {
        const crons = {
            "*/20 1-3 * * mon-wed": "Mon,Tue,Wed *-*-* 01,02,03:00,20,40:00",
            "0 0 1 6 *": "*-06-01 00:00:00",
            "5 * * * 0,7": "Sun *-*-* *:05:00",
        };
        const intervals = { "15m": "*-*-* *:00/15:00", "6h": "*-*-* 00/6:00:00", "3600s": "hourly", "7d": "weekly" };
        for (const [cron, calendar] of Object.entries(crons)) assert.equal(calendarFromCron(cron), calendar);
        for (const [every, calendar] of Object.entries(intervals)) assert.equal(calendarFromInterval(every), calendar);
        assert.ok(Object.values({ ...crons, ...intervals }).every(isCalendarExpression));
        for (const cron of ["0 0 2 * * *", "0 0 1 * 1", "60 * * * *", "@daily"])
            assert.equal(calendarFromCron(cron), undefined);
        for (const every of ["7h", "2d", "0m", "90s"]) assert.equal(calendarFromInterval(every), undefined);
    });
});

describe("Nickel, through a stand-in for its program", () => {
    const { PATH } = process.env;
    afterEach(() => void (process.env.PATH = PATH));
    const withNickel = (script: string) => {
        const [program = ""] = writeFiles({ nickel: `#!/bin/sh\n${script}\n` });
        fs.chmodSync(program, 0o755);
        process.env.PATH = path.dirname(program);
    };
    const source = { "my node.ncl": '{ cluster_name = "edge" }' };

    it("reads what it exports", async () => {
        withNickel(
            `[ "$1 $2 $3" = "export --format json" ] && [ -f "$4" ] && echo '${JSON.stringify([controller, worker])}'`,
        );
        assert.deepEqual((await readFiles(source)).args, expected);
    });

    it("gives its error and line, without the quoted source", async () => {
        withNickel("printf 'error: unbound identifier\\n  ┌─ /x/a.ncl:3:9\\n3 │ s3cr3t\\n' >&2; exit 1");
        const lines = await refusal(readFiles(source));
        assert.match(lines, /^\/x\/a\.ncl:3: nickel cannot export .*: unbound identifier/);
        assert.doesNotMatch(lines, /s3cr3t/);
    });

    it("names the line that breaks a contract, and not the contract's", async () => {
        for (const [inContract, inNode] of [
            ["------ expected type", "^^^^ applied to this expression"],
            ["^ required here", "╰──^ in this record"],
        ]) {
            const quote = (place: string, label: string) => `  ┌─ ${place}\n  │\n3 │ a\n  │ ${label}\n  │\n`;
            withNickel(
                `printf 'error: a\n${quote("/x/contract.ncl:3:7", inContract)}${quote("/x/a.ncl:9:6", inNode)}' >&2; exit 1`,
            );
            assert.match(await refusal(readFiles(source)), /^\/x\/a\.ncl:9: /);
        }
    });

    it("gives the command to run where it is not installed", async () => {
        process.env.PATH = scratchFolder();
        assert.match(
            await refusal(readFiles(source)),
            /Run `nickel export --format json .*my node\.ncl' > node\.json`/,
        );
    });
});

describe("the real Nickel, on the contract", { skip: skipWithout("nickel") || skipWithoutShared }, () => {
    const { PATH } = process.env;
    before(() => {
        const root = scratchFolder();
        const contract = fs.readFileSync(sharedInput("kubernetes-taskserv.ncl"));
        // The one file that the contract imports is not among the inputs.
        writeFiles({ "contract.ncl": contract, "schemas/lib/concerns.ncl": "{ ServiceConcerns = { .. } }" }, root);
        // Some CI services ask every program for colours.
        Object.assign(process.env, {
            PATH: path.dirname(tool("nickel")),
            NICKEL_IMPORT_PATH: root,
            CLICOLOR_FORCE: "1",
        });
    });
    after(() => void (process.env.PATH = PATH));

    function toNickel(value: unknown): string {
        if (Array.isArray(value)) return `[${value.map(toNickel).join(", ")}]`;
        if (typeof value !== "object" || value === null) return JSON.stringify(value);
        const isTag = (key: string) => key === "mode" || key === "etcd_mode";
        const fields = Object.entries(value).filter(([, item]) => item !== undefined);
        return `{${fields.map(([key, item]) => `\n${key} = ${isTag(key) ? `'${item}` : toNickel(item)},`).join("")}}`;
    }

    /** The contract demands every field. */
    const blanks = Object.fromEntries(taskservFields.map((field) => [field, ""]));
    const record = (fields: object) =>
        `(${toNickel({ ...blanks, external_ips: [], concerns: undefined, ...fields })} | contract.Kubernetes)`;
    const file = (body: string) => `let contract = import "contract.ncl" in\n${body}\n`;
    const lineOf = (text: string, part: string) => text.slice(0, text.indexOf(part)).split("\n").length;

    it("exports records that map like their JSON: one to a file, in a list or under names", async () => {
        const [first, second] = [record(controller), record(worker)];
        for (const files of [
            { "my cp.ncl": file(first), "-worker": file(second) },
            { "all.ncl": file(`[${first}, ${second}]`) },
            { "all.ncl": file(`{ a = ${first}, b = ${second} }`) },
        ] as Files[]) {
            assert.deepEqual(await readTaskserv(writeFiles(files)), { args: expected, warnings: [] });
        }
    });

    it("has its errors told with the user's own line, and without the value", async () => {
        for (const [text, at, cause] of [
            [file(record({ ...worker, bind_port: "s3cr3t" })), "s3cr3t", "contract broken by the value of `bind_port`"],
            [file(record({ ...worker, hostname: undefined })), "({", "missing definition for `hostname`"],
            [file('{ a = "s3cr3t" +,\n}'), "+", "unexpected token"],
            ['\nimport "absent.ncl"', "import", "import of absent.ncl failed"],
        ]) {
            const lines = await refusal(readFiles({ "node.ncl": text }));
            assert.ok(lines.startsWith(`node.ncl:${lineOf(text, at)}: nickel cannot export node.ncl: ${cause}`), lines);
            assert.doesNotMatch(lines, /s3cr3t/);
        }
    });
});
