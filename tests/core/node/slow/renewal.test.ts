// pki.selfRenewal, with the real shell and OpenSSL on releases that are unpacked into a scratch folder.
import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import { cpSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { describe, it } from "node:test";
import { bootFileRenderer } from "../../../../core/boot";
import { visitScript } from "../../../../core/boot/visit";
import { pkiFiles } from "../../../../core/pki/files";
import { issueSecrets } from "../../../../core/pki/issue";
import { keyWarnings } from "../../../../core/pki/report";
import { authorityExpiryOf } from "../../../../operations/status/judge/expiry";
import { opensslCa, verifyLeaves } from "../../../support/certificates";
import { settingsOf, standard } from "../../../support/clusters";
import { scratchFolder } from "../../../support/folders";
import { cluster, filesOf, runInRelease, runProgram, unpackRelease } from "../support";

const day = 86_400_000;
const ago = (days) => new Date(Date.now() - days * day);
const daysLeft = (pem) => Math.round((Date.parse(new X509Certificate(pem).validTo) - Date.now()) / day);

function succeeds(release, lines) {
    const { status, output } = runInRelease(release, `set_up_shell; ${lines}`);
    assert.equal(status, 0, output);
    return output;
}

/** A controller that runs files which were issued `age` days ago. */
async function controller(age, pki = {}, more = {}) {
    const root = scratchFolder();
    const paths = { work: root, certificates: `${root}/pki` };
    let secrets;
    async function render(changes = {}, now = ago(age)) {
        const { pki: morePki, ...rest } = { pki: {}, ...changes };
        const settings = settingsOf(
            { enableAggregation: true, paths, ...more, ...rest, pki: { selfRenewal: true, ...pki, ...morePki } },
            standard,
        );
        secrets = await issueSecrets(settings, now, secrets);
        const { installScript } = bootFileRenderer(settings, secrets).node("cp-1");
        return { release: unpackRelease(installScript), issued: pkiFiles(settings, secrets), installScript };
    }
    const first = await render();
    symlinkSync(first.release, `${root}/current`);
    cpSync(`${first.release}/files${paths.certificates}`, paths.certificates, { recursive: true });
    const names = readFileSync(`${first.release}/files${root}/renewal/leaves`, "utf8").match(/^\S+/gm);
    const leavesIn = (folder) =>
        Object.fromEntries(names.map((name) => [`${name}.crt`, readFileSync(`${folder}/${name}.crt`, "utf8")]));
    return {
        ...first,
        root,
        render,
        running: () => leavesIn(paths.certificates),
        renew: (before = "") => succeeds(first.release, `${before} renew_running_leaves`),
        /** The leaves that this release would install. */
        checked(release, before = "") {
            succeeds(release, `${before} check_leaves`);
            return leavesIn(`${release}/files${paths.certificates}`);
        },
    };
}

function content(pem) {
    const { subject, issuer, subjectAltName, keyUsage, ca, publicKey } = new X509Certificate(pem);
    const usage = runProgram("openssl", ["x509", "-noout", "-ext", "keyUsage"], { input: pem }).stdout;
    return { subject, issuer, subjectAltName, keyUsage, usage, ca, key: publicKey.export({ format: "jwk" }) };
}

describe("a controller that renews its leaves", () => {
    it("is the only one with the keys of etcd's and the front proxy's CAs", async () => {
        const holders = async (selfRenewal) => {
            const { node } = await cluster({ enableAggregation: true, pki: { selfRenewal } });
            return ["cp-1", "worker-1"].map((name) =>
                Object.keys(filesOf(node(name)))
                    .flatMap((path) => /[\w-]*ca\.key$/.exec(path)?.[0] ?? [])
                    .sort(),
            );
        };
        assert.deepEqual(await holders(false), [["ca.key"], []]);
        assert.deepEqual(await holders(true), [["ca.key", "etcd-ca.key", "front-proxy-ca.key"], []]);
    });

    it("leaves them alone before half their life", async () => {
        const node = await controller(180);
        const before = node.running();
        assert.equal(node.renew(), "");
        assert.deepEqual(node.running(), before);
    });

    for (const [keyAlgorithm, age] of [
        ["ECDSA", 185],
        ["RSA", 800],
    ]) {
        it(`changes only the dates of ${keyAlgorithm} leaves that are ${age} days old`, async () => {
            const node = await controller(
                age,
                { keyAlgorithm },
                { apiServersExternal: ["2001:db8::7", "*.wild.example"] },
            );
            node.renew();
            assert.equal(Object.keys(node.running()).length, 13);
            for (const [name, pem] of Object.entries(node.running())) {
                assert.equal(daysLeft(pem), 365, name);
                assert.deepEqual(content(pem), content(node.issued[name]));
            }
            verifyLeaves({ ...node.issued, ...node.running() }, ["-no_check_time"]);
            assert.equal(node.renew(), "");
        });
    }

    it("shows no drift, restarts no kubelet, and is seen with the issued leaves", async () => {
        const node = await controller(200);
        const stamp = () => succeeds(node.release, 'is_stale kubelet "${CREDENTIALS[@]}"; echo "$fresh"');
        const before = stamp();
        node.renew();
        assert.equal(stamp(), before);
        assert.doesNotMatch(succeeds(node.release, "changed_files"), /\/pki\//);
        const variables = { RELEASE: node.release, WORK: node.root, PKI: `${node.root}/pki` };
        const input = visitScript(["release.sh", "renewed.sh"], variables, "report_renewed_leaves");
        const issued = runProgram("sha256sum", [], { input: node.issued["admin.crt"] }).stdout.slice(0, 64);
        assert.ok(runProgram("bash", ["-s"], { input }).stdout.includes(`file ${issued} ${node.root}/pki/admin.crt\n`));
    });

    it("keeps them through its own script with expired leaves, and through a change", async () => {
        const node = await controller(400);
        node.renew();
        assert.deepEqual(node.checked(unpackRelease(node.installScript)), node.running());
        const { release } = await node.render({ scheduler: { extraFlags: ["--v=2"] } });
        assert.deepEqual(node.checked(release), node.running());
    });

    it("takes an issued leaf that is newer, or has another name, key or CA", async () => {
        const node = await controller(200);
        node.renew();
        const taken = async (changes, now) => {
            const { release, issued } = await node.render(changes, now);
            const leaves = Object.entries(node.checked(release));
            for (const [name, pem] of leaves) assert.ok([issued[name], node.running()[name]].includes(pem), name);
            return leaves.flatMap(([name, pem]) => (pem === issued[name] ? [name] : []));
        };
        const rotation = (phase) => ({ pki: { rotation: { frontProxyCa: { generation: 2, phase } } } });
        assert.deepEqual(await taken(rotation("trust"), ago(2)), []);
        assert.deepEqual(await taken(rotation("sign"), ago(2)), ["front-proxy-client.crt"]);
        const named = { ...rotation("sign"), apiServersExternal: ["new.example.com"] };
        assert.deepEqual(await taken(named, ago(2)), ["apiserver-cp-1.crt", "front-proxy-client.crt"]);
        assert.equal((await taken({ pki: { ...rotation("sign").pki, renewTrigger: "now" } }, ago(2))).length, 13);
    });

    it("takes the leaves of an update that has renewed them since", async () => {
        const node = await controller(340);
        const { release, issued } = await node.render({}, new Date());
        assert.equal(node.checked(release)["admin.crt"], issued["admin.crt"]);
    });

    it("certifies the expired leaves of a release with other keys, as in a rollback", async () => {
        const node = await controller(400);
        const { release, issued } = await node.render({ pki: { renewTrigger: "other" } });
        const admin = node.checked(release)["admin.crt"];
        assert.deepEqual([daysLeft(admin), content(admin)], [365, content(issued["admin.crt"])]);
    });

    it("signs nothing by a clock that is not set, and mends what one that was ahead has signed", async () => {
        const node = await controller(200);
        const before = node.running();
        const clock = (days) => `unset EPOCHSECONDS; EPOCHSECONDS=${Math.floor(ago(-days).getTime() / 1000)};`;
        node.renew(clock(-5000));
        assert.deepEqual(node.running(), before);
        node.renew(clock(100));
        assert.equal(daysLeft(node.running()["admin.crt"]), 465);
        node.renew();
        assert.equal(daysLeft(node.running()["admin.crt"]), 365);
    });

    it("waits while a change is under way, and puts no leaf beside somebody else's key", async () => {
        const node = await controller(200);
        writeFileSync(`${node.root}/pending`, "staged\n");
        assert.equal(runInRelease(node.release, "renew_running_leaves").status, 1);
        rmSync(`${node.root}/pending`);
        writeFileSync(`${node.root}/pki/scheduler.key`, "mine\n");
        node.renew();
        assert.deepEqual(
            ["scheduler.crt", "admin.crt"].map((name) => daysLeft(node.running()[name])),
            [165, 365],
        );
    });

    it("signs with an intermediate, and not past the end of its root", async () => {
        const root = opensslCa("root", { days: 100 });
        const { cert, key } = opensslCa("intermediate", { signer: root });
        const node = await controller(0, { existing: { clusterCa: { cert: cert + root.cert, key } } });
        succeeds(node.release, "sign_leaf $(renewed_leaves | grep '^admin ')");
        node.renew();
        const admin = node.running()["admin.crt"];
        assert.notEqual(admin, node.issued["admin.crt"]);
        assert.equal(daysLeft(admin), 100);
        verifyLeaves({ "ca-chain.crt": node.issued["ca-chain.crt"], "admin.crt": admin });
        assert.equal(node.renew(), "");
    });
});

describe("a CA near its end", () => {
    for (const [age, isWarned] of [
        [3650 - 370, false],
        [3650 - 360, true],
    ]) {
        it(`is ${isWarned ? "" : "not "}warned of by an update, status and the node, with ${3650 - age} days left`, async () => {
            const settings = settingsOf({ certsValidityPeriodHours: 240 }, standard);
            const secrets = await issueSecrets(settings, ago(age));
            assert.equal(
                keyWarnings(settings, secrets.store, new Date()).some(({ path }) => path === "pki.rotation.etcdCa"),
                isWarned,
            );
            const { status } = authorityExpiryOf(new X509Certificate(secrets.clusterCa.active.cert), {
                now: new Date(),
            });
            assert.equal(status, isWarned ? "warning" : "ok");
            const { release } = await controller(age);
            assert.equal(/etcd-ca.crt ends on .*pki.rotation.etcdCa/.test(succeeds(release, "check_leaves")), isWarned);
        });
    }

    it("stops the script once it has ended", async () => {
        const { status, output } = runInRelease((await controller(3651)).release, "set_up_shell; check_leaves");
        assert.notEqual(status, 0);
        assert.match(output, /Refused.*expired/);
    });
});
