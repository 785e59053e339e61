import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { it } from "node:test";
import { tool } from "../../support/tools";
import { checkWorkload, type LabNode, skipWithoutLab, until, withLab } from "../harness";
import { bootPair, pair } from "./pair";

/** Three members with a CA of their own, as somebody else would run them. */
async function startEtcd(members: LabNode[]) {
    const names = ["127.0.0.1", ...members.map(({ address }) => address)].map((address) => `IP:${address}`);
    const request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
    const leaf = `${request} -CA ca.crt -CAkey ca.key -addext basicConstraints=CA:false`;
    await members[0].run(`mkdir /etc/etcd; cd /etc/etcd
        ${request} -subj /CN=external -keyout ca.key -out ca.crt
        ${leaf} -subj /CN=member -keyout member.key -out member.crt -addext subjectAltName=${names}
        ${leaf} -subj /CN=client -keyout client.key -out client.crt -addext extendedKeyUsage=clientAuth`);
    const read = async (file) => String(await members[0].read(`/etc/etcd/${file}`));

    for (const member of members) {
        for (const file of ["ca.crt", "member.crt", "member.key"])
            await member.write(`/etc/etcd/${file}`, await read(file));
        for (const name of ["etcd", "etcdctl"]) await member.write(`/usr/bin/${name}`, readFileSync(tool(name)), "755");
        const tls = ["cert-file=member.crt", "key-file=member.key", "trusted-ca-file=ca.crt", "client-cert-auth"];
        const flags = [
            `name=${member.name}`,
            "data-dir=/var/lib/etcd",
            ...["listen-client-urls", "advertise-client-urls"].map((flag) => `${flag}=https://${member.address}:2379`),
            ...["listen-peer-urls", "initial-advertise-peer-urls"].map(
                (flag) => `${flag}=https://${member.address}:2380`,
            ),
            `initial-cluster=${members.map(({ name, address }) => `${name}=https://${address}:2380`)}`,
            ...tls.flatMap((flag) => [flag, `peer-${flag}`]),
        ];
        await member.run(["systemd-run", "--working-directory=/etc/etcd", "etcd", ...flags.map((flag) => `--${flag}`)]);
    }
    return { caCert: await read("ca.crt"), clientCert: await read("client.crt"), clientKey: await read("client.key") };
}

it("an external etcd serves through the local balancer, also with a member off", { skip: skipWithoutLab() }, () =>
    withLab(async (lab) => {
        const members = await lab.addNodes(["e1", "e2", "e3"], { bare: true });
        const [controller] = await lab.addNodes(pair);
        const endpoints = members.map(({ address }) => `https://${address}:2379`);
        const credentials = await startEtcd(members);
        await bootPair(lab, {
            etcd: { version: undefined, endpoints, credentials, localProxyPort: 12379, prefix: "/lab" },
        });

        assert.equal((await controller.attempt("pgrep -x etcd")).status, 1);
        assert.match(await controller.run("pgrep -ax kube-apiserver"), /--etcd-servers=https:\/\/127.0.0.1:12379 /);
        await lab.kubectl(["create", "secret", "generic", "private", "--from-literal=key=plain-text"]);
        const stored = await members[0].run(`cd /etc/etcd
            etcdctl --endpoints=${endpoints[0]} --cacert=ca.crt --cert=client.crt --key=client.key get /lab/secrets/default/private`);
        assert.match(stored, /k8s:enc:/);
        assert.doesNotMatch(stored, /plain-text/);

        await members[0].powerOff();
        // The API server has a connection for each kind of object, and a request on one to that member fails.
        const connections = `ss -Htn state established dst ${members[0].address}`;
        await until("the balancer to drop the member", async () => (await controller.run(connections)) === "");
        let tries = 0;
        await until("a write", () => lab.kubectl(["create", "configmap", `after-${tries++}`, "--request-timeout=10s"]));
        await checkWorkload(lab, "w1", "c1");
    }),
);
