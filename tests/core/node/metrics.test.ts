// The metrics that a release writes, read by the real node-exporter, and the rules on them, run by the real promtool.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { X509Certificate } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { describe, it } from "node:test";
import { parse, stringify } from "yaml";
import { checkArguments } from "../../../core/validate";
import { standard } from "../../support/clusters";
import { eventually, freePort } from "../../support/control-plane";
import { scratchFolder } from "../../support/folders";
import { skipWithout, tool } from "../../support/tools";
import { cluster, runInRelease, runProgram, unpackRelease } from "./support";

const rulesFile = path.resolve(__dirname, "../../../monitoring/alerts.yaml");
const rules = parse(fs.readFileSync(rulesFile, "utf8")).groups[0].rules;
const recipient = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIHsKLqeplhpW+uObz5dvMgjz1OxfM/XXUB+VHtZ6isGN";

describe("a controller's metrics", { skip: skipWithout("promtool", "prometheus-node-exporter", "openssl") }, () => {
    it("are served by node-exporter, follow the disk, and are all that the rules ask for", async (t) => {
        const root = scratchFolder();
        const [work, certificates, first, second] = ["work", "pki", "first", "second"].map((it) => path.join(root, it));
        const changes = {
            paths: { work, certificates },
            host: { metricsDirectory: first },
            etcd: { backup: { recipient } },
        };
        const release = unpackRelease((await cluster(changes)).node("cp-1").installScript);
        fs.cpSync(path.join(release, "files", certificates), certificates, { recursive: true });
        fs.mkdirSync(path.join(work, "stamps"), { recursive: true });
        fs.symlinkSync("100 200 hook", path.join(work, "stamps/backup"));
        const other = fs.readFileSync(path.join(certificates, "ca.crt"));
        fs.writeFileSync(path.join(certificates, "admin.crt"), other);
        fs.writeFileSync(path.join(certificates, "reconciler.crt"), "");
        for (const folder of [first, second]) {
            assert.deepEqual(runInRelease(release, `write_metrics ${folder}`), { status: 0, stdout: "", output: "" });
        }
        assert.deepEqual([fs.readdirSync(first), fs.readdirSync(second)], [[], ["cluster-bootstrap.prom"]]);
        const input = fs.readFileSync(path.join(second, "cluster-bootstrap.prom"), "utf8");
        assert.deepEqual(runProgram(tool("promtool"), ["check", "metrics"], { input }), {
            status: 0,
            stdout: "",
            output: "",
        });

        const place = `127.0.0.1:${await freePort()}`;
        const collector = ["disable-defaults", "textfile", `textfile.directory=${second}`].map(
            (it) => `--collector.${it}`,
        );
        const exporter = spawn(tool("prometheus-node-exporter"), [...collector, `--web.listen-address=${place}`], {
            stdio: "ignore",
        });
        t.after(() => void exporter.kill());
        const served = await eventually("node-exporter", async () => (await fetch(`http://${place}/metrics`)).text());
        const value = (start: string) =>
            Number(
                served
                    .split("\n")
                    .find((line) => line.startsWith(start))
                    ?.split(" ")[1],
            );
        const expiry = "cluster_bootstrap_certificate_expiry_timestamp_seconds";
        assert.equal(value("node_textfile_scrape_error"), 0);
        assert.equal(value(`${expiry}{kind="ca",name="admin"}`), Date.parse(new X509Certificate(other).validTo) / 1000);
        assert.equal(value(`${expiry}{kind="leaf",name="reconciler"}`), 0);
        const backup = ["last_success", "due", "failed", "hook_failed"].map((it) =>
            value(`cluster_bootstrap_backup_${it}`),
        );
        assert.deepEqual(backup, [100, 200, 0, 1]);
        for (const [name] of JSON.stringify(rules).matchAll(/cluster_bootstrap_\w+/g))
            assert.ok(value(name) >= 0, name);
    });
});

it("host.metricsDirectory may not be a folder that Kubernetes reads", () => {
    const { errors } = checkArguments({ ...standard, host: { metricsDirectory: "/etc/kubernetes/manifests" } });
    assert.deepEqual(
        errors.map(({ path }) => path),
        ["host.metricsDirectory"],
    );
});

describe("the alert rules", { skip: skipWithout("promtool") }, () => {
    const [hour, day] = [3600, 86400];
    /** promtool's clock starts at 0. The series are constant until then. */
    const now = 3 * hour;
    const certificate = (kind: string, daysLeft: number, lifetime: number) => ({
        [`certificate_expiry_timestamp_seconds{name="a",kind="${kind}"}`]: now + daysLeft * day,
        [`certificate_start_timestamp_seconds{name="a",kind="${kind}"}`]: now + (daysLeft - lifetime) * day,
    });
    const cases: [title: string, series: Record<string, number>, firing: string[]][] = [
        ["a leaf with a month left", certificate("leaf", 31, 365), []],
        ["a leaf with less", certificate("leaf", 29, 365), ["CertificateExpiring"]],
        ["a leaf in its last week", certificate("leaf", 6, 365), ["CertificateCritical", "CertificateExpiring"]],
        ["an expired leaf", certificate("leaf", -1, 365), ["CertificateCritical", "CertificateExpiring"]],
        ["a short leaf at half its life", certificate("leaf", 1, 2), []],
        [
            "a leaf that cannot be read",
            certificate("leaf", -now / day, 0),
            ["CertificateCritical", "CertificateExpiring"],
        ],
        ["a CA with a year left", certificate("ca", 366, 3650), []],
        ["a CA with less", certificate("ca", 364, 3650), ["CaExpiring"]],
        ["a young CA of one year", certificate("ca", 300, 365), []],
        ["a kubelet that renews late", certificate("kubelet", 2.9, 30), []],
        ["a kubelet that does not renew", certificate("kubelet", 1, 30), ["CertificateCritical"]],
        ["good backups", { backup_failed: 0, backup_hook_failed: 0, backup_due_timestamp_seconds: now - 1800 }, []],
        ["a schedule without a next time", { backup_due_timestamp_seconds: 0 }, []],
        ["a failed backup", { backup_failed: 1 }, ["BackupFailed"]],
        ["a failed hook", { backup_hook_failed: 1 }, ["BackupHookFailed"]],
        ["a missed backup", { backup_due_timestamp_seconds: now - 2 * hour }, ["BackupOverdue"]],
        ["a rollback", { rollback_timestamp_seconds: now - hour }, ["RolledBack"]],
        ["a rollback of long ago", { rollback_timestamp_seconds: now - 2 * day }, []],
        ["a change without end", { change_pending: 1 }, ["ChangeStuck"]],
        ["a quiet machine", { change_pending: 0, metrics_timestamp_seconds: now - 300 }, []],
        ["old metrics", { metrics_timestamp_seconds: now - hour }, ["MetricsStale"]],
    ];

    it("pass promtool's check, and each fires in its case and in no other", () => {
        const checked = runProgram(tool("promtool"), ["check", "rules", "--lint-fatal", rulesFile]);
        assert.equal(checked.status, 0, checked.output);
        const tests = cases.map(([name, series, firing]) => ({
            name,
            interval: "1m",
            input_series: Object.entries(series).map(([it, value]) => ({
                series: `cluster_bootstrap_${it}`,
                values: `${Math.round(value)}+0x180`,
            })),
            promql_expr_test: [
                {
                    expr: 'count by (alertname) (ALERTS{alertstate="firing"})',
                    eval_time: `${now}s`,
                    exp_samples: firing.map((it) => ({ labels: `{alertname="ClusterBootstrap${it}"}`, value: 1 })),
                },
            ],
        }));
        const file = path.join(scratchFolder(), "tests.yaml");
        fs.writeFileSync(file, stringify({ rule_files: [rulesFile], tests }));
        const tested = runProgram(tool("promtool"), ["test", "rules", file]);
        assert.equal(tested.status, 0, tested.output);
        const fired = new Set(cases.flatMap(([, , firing]) => firing.map((it) => `ClusterBootstrap${it}`)));
        assert.deepEqual(fired, new Set(rules.flatMap(({ alert }) => alert ?? [])));
    });
});
