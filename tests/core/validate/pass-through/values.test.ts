import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { checkExistingPki } from "../../../../core/validate/existing-keys";
import { checkPartial, unknownValue } from "../../../../core/validate";
import { newKey, opensslCa } from "../../../support/certificates";
import { everything, settingsOf, standard } from "../../../support/clusters";
import { verdicts } from "./verdicts";

const recipient = everything.etcd!.backup!.recipient;
const backup = (changes: object) => ({ etcd: { backup: { recipient, ...changes } } });

describe("PEM", () => {
    const { cert, key } = opensslCa("a", { days: 1 });
    const oidc = (caCert: unknown) => ({
        apiServer: { oidc: { issuerUrl: "https://login.example.com", clientId: "a", caCert } },
    });
    const etcd = (credentials: object) => ({
        etcd: {
            endpoints: ["https://etcd.example.com:2379"],
            credentials: { caCert: cert, clientCert: cert, clientKey: key, ...credentials },
        },
    });
    const armoured = "-----BEGIN PGP PUBLIC KEY BLOCK-----\nComment: a\n\nmDMEZ\n-----END PGP PUBLIC KEY BLOCK-----\n";
    const apt = (signingKey: string) => ({
        install: { runtime: "apt", repository: { url: "https://apt.example.com", signingKey } },
    });
    const inputs: Record<string, object> = {
        "a bundle with comments and CRLF": oidc(`# Ours\n${cert}${cert}`.replaceAll("\n", "\r\n")),
        "a client's pair": etcd({}),
        "a signing key": apt(armoured),
        "a body that is no certificate": oidc("-----BEGIN CERTIFICATE-----\nxx\n-----END CERTIFICATE-----\n"),
        "folded lines": oidc(cert.replaceAll("\n", " ")),
        "escaped line breaks": oidc(cert.replaceAll("\n", "\\n")),
        indentation: etcd({ caCert: cert.replace(/^/gm, "  ") }),
        "a bundle that is cut short": oidc(cert + cert.slice(0, 200)),
        "another key": etcd({ clientKey: newKey() }),
        "half a key": etcd({ clientKey: key.slice(0, 100) }),
        "a folded signing key": apt(armoured.replaceAll("\n", " ")),
    };
    verdicts(
        (name: string) => inputs[name]!,
        [
            ["a bundle with comments and CRLF"],
            ["a client's pair"],
            ["a signing key"],
            ["a body that is no certificate", /^error apiServer.oidc.caCert/],
            ["folded lines", /^error apiServer.oidc.caCert/],
            ["escaped line breaks", /^error apiServer.oidc.caCert/],
            ["indentation", /^error etcd.credentials.caCert/],
            ["a bundle that is cut short", /^warning .*1 of its 2/],
            ["another key", /^error etcd.credentials.clientKey: It does not belong/],
            ["half a key", /^error etcd.credentials.clientKey/],
            ["a folded signing key", /^warning install.repository.signingKey/],
        ],
    );

    it("waits for an Output", () => {
        const unknown = { ...oidc(unknownValue), ...etcd({ clientKey: unknownValue }) };
        assert.deepEqual(checkPartial({ ...standard, ...unknown }).errors, []);
        assert.deepEqual(checkPartial({ ...standard, ...backup({ recipient: unknownValue }) }).errors, []);
    });

    it("is flagged once it has expired", () => {
        const after = (days: number) => checkExistingPki(settingsOf(oidc(cert)), new Date(Date.now() + days * 864e5));
        assert.deepEqual(after(0).warnings, []);
        assert.match(after(2).warnings[0]!.message, /^expired/);
    });
});

describe("a path", () => {
    verdicts(
        (paths: object) => ({ paths }),
        [
            [{ work: "/opt/cluster", log: "/opt/cluster/install.log", certificates: "/opt/cluster/pki" }],
            [{ log: "/dev/null", binaries: "/opt/bin" }],
            [{ work: "/opt/a,b" }, /^error paths.work: .*kubectl/],
            [{ certificates: "/opt/a:b" }, /^error paths.certificates: .*curl/],
            [{ binaries: "/opt/bin:/usr/bin" }, /^error paths.binaries: .*PATH/],
            [{ binaries: "/var/lib/cluster-bootstrap/download" }, /^error paths.binaries: .*removes/],
            [{ work: "/tmp/work" }, /^warning paths.work: .*empties/],
            [{ work: "/proc/work" }, /^error paths.work/],
            [{ work: "/etc/kubernetes/pki/work" }, /^warning paths.work: .*paths.certificates/],
            [{ work: "/etc/kubernetes/pki/work" }, /^error paths.work: .*backup/, backup({})],
            [{ certificates: "/etc/ssl" }, /^warning paths.certificates: .*shared/],
            [{ log: "/etc/cni/net.d/log" }, /^warning paths.log/],
            [{ log: "/var/log" }, /^error paths.log: is a folder/],
            [{}, /^warning trustedCertsDir: .*file/, { trustedCertsDir: "/etc/ssl/certs/ca-certificates.crt" }],
            [{}, /^warning host.resolvConf/, { host: { resolvConf: "/run/systemd/resolve/stub-resolv.conf" } }],
        ],
    );
});

describe("a backup", () => {
    verdicts(backup, [
        [{ schedule: "daily Asia/Kolkata", directory: "/var/lib/cluster-bootstrap/backups", hook: ["rclone", "a b"] }],
        [{ schedule: "*-02-29 03:00 UTC" }],
        [{ directory: "/var/lib/cluster-bootstrap/backup" }, /^error etcd.backup.directory: .*removes/],
        [{ directory: "/var/lib/cluster-bootstrap/backup/kept" }, /^error etcd.backup.directory/],
        [{ directory: "/var/lib/etcd-restore" }, /^error etcd.backup.directory/],
        [{ directory: "/etc/kubernetes/pki/backups" }, /^warning etcd.backup.directory: .*every backup/],
        [{ directory: "/run/backups" }, /^warning etcd.backup.directory: .*empties/],
        [{ recipient: recipient.replace(/p$/, "q") }, /^error etcd.backup.recipient: .*checksum/],
        [{ recipient: "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAA" }, /^error etcd.backup.recipient/],
        [{ schedule: "daily Europe/Berln" }, /^error etcd.backup.schedule: .*no time zone/],
        [{ schedule: "*-02-30" }, /^error etcd.backup.schedule: .*never/],
        [{ schedule: "2026-*-* 03:00" }, /^warning etcd.backup.schedule: .*years/],
        [{ hook: ["aws s3 cp"] }, /^warning etcd.backup.hook\[0\]/],
    ]);
});

describe("an address", () => {
    const node = (role: string, address: string) => ({
        nodes: { ...standard.nodes, [role === "worker" ? "worker-1" : "cp-1"]: { role, address } },
    });
    verdicts(
        (changes: object) => changes,
        [
            [node("controller", "127.0.0.1"), /^warning nodes.cp-1.address: is a loopback/],
            [node("worker", "localhost"), /^warning nodes.worker-1.address: is a loopback/],
            [node("worker", "fe80::1"), /link-local/],
            [node("worker", "255.255.255.0"), /reserved/],
            [{ networkIpAutodetectionMethod: "interface=eth.*,en.*" }],
            [{ networkIpAutodetectionMethod: "interface=*" }, /regular expressions/],
        ],
    );
});

describe("etcd's image", () => {
    it("has a tag that upstream published", () => {
        const tag = (version: string) => settingsOf({ etcd: { version } }).containerImages.etcd!.split(":")[1];
        const tags = ["3.4.13-0", "v3.4.37", "3.5.17-0", "v3.5.19", "3.5.21-0", "v3.6.0", "3.6.8-0"];
        assert.deepEqual(
            tags.map((it) => tag(it.replace(/^v|-0$/, ""))),
            tags,
        );
    });

    verdicts(
        (version: string) => ({ etcd: { version } }),
        [
            ["3.5.19"],
            ["3.5.19-0", /^warning etcd.version: .*no image/],
            ["3.5.19", /^warning etcd.version: .*v3.5.19/, { imageRegistry: "registry.example.com" }],
        ],
    );
});
