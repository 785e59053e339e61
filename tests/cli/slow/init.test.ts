// The built command, the real ssh and sshd, and machines that are network namespaces.
import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, describe, it } from "node:test";
import { parse } from "yaml";
import { refused, runCommand, succeeded } from "../../support/command";
import { freePort } from "../../support/control-plane";
import { modeOf, scratchFolder, writeFiles } from "../../support/folders";
import { startNamespaceMachines } from "../../support/namespace-machines";
import { type SshServer, startSshServer } from "../../support/ssh-server";
import { skipWithout, tool } from "../../support/tools";

describe("init", { skip: skipWithout("root", "sshd", "unshare", "ip") }, () => {
    const addresses = { m1: "10.244.7.11", m2: "10.244.7.12", m3: "10.244.7.13", m4: "10.244.7.14" };
    const aliases = Object.keys(addresses).map((name) => `to-${name}`);
    const config = `${scratchFolder()}/config`;
    const servers: SshServer[] = [];
    let network: Awaited<ReturnType<typeof startNamespaceMachines<keyof typeof addresses>>>;
    before(async () => {
        network = await startNamespaceMachines(addresses);
        network.machines.m2.run("ip link set eth0 mtu 1400; ip route add 10.96.0.0/12 via 10.244.7.1");
        for (const [name, { pid }] of Object.entries(network.machines)) {
            const server = await startSshServer();
            servers.push(server);
            server.setProgram("bash", `exec ${tool("nsenter")} -t ${pid} -m -n -u /bin/bash "$@"`);
            fs.appendFileSync(config, server.text("ssh_config").replace("Host *", `Host to-${name}`));
        }
    });
    after(() => Promise.all([network.stop(), ...servers.map((server) => server.stop())]));
    const init = (cwd: string, ...args: string[]) =>
        runCommand(["init", "--ssh-arg=-F", "--ssh-arg", config, ...args], { cwd });

    it("writes a description that check accepts without a warning, and never a second time", async () => {
        const cwd = scratchFolder();
        const { stdout } = succeeded(await init(cwd, ...aliases.map((alias) => `root@${alias}`), "--name", "prod"));
        assert.match(stdout, /^m2 +controller +10\.244\.7\.12 .*MTU 1400[^]*^m4 +worker[^]*apply cluster\.yaml\n$/m);
        const text = fs.readFileSync(`${cwd}/cluster.yaml`, "utf8");
        const { podCidr, serviceCidr, networkMtu, ssh, nodes } = parse(text);
        assert.deepEqual(
            [podCidr, serviceCidr, networkMtu, ssh, nodes.m4],
            [
                "10.2.0.0/16",
                "10.3.0.0/16",
                1400,
                { user: "root" },
                { role: "worker", address: addresses.m4, ssh: { host: "to-m4" } },
            ],
        );
        const checked = succeeded(await runCommand(["check", "cluster.yaml"], { cwd }));
        assert.match(checked.stdout, /^prod is valid: .*3 controllers, 1 worker, 0 pools, 0 warnings/);
        refused(await init(cwd, "to-m1"), /cluster\.yaml exists/);
        assert.equal(fs.readFileSync(`${cwd}/cluster.yaml`, "utf8"), text);
    });

    it("lets --from win, keeps its secrets in a private file only, and prints JSON", async () => {
        const cwd = scratchFolder();
        const given = {
            clusterName: "lab",
            kubernetesVersion: "1.33.4",
            cni: "none",
            podCidr: "10.200.0.0/16",
            proxy: { url: "http://u:s3cret@proxy.example.com:3128" },
            kubelet: { extraConfig: "maxPods: 50\n" },
        };
        writeFiles(cwd, {
            "from.yaml": JSON.stringify({
                ...given,
                nodes: { m2: { role: "controller" }, m1: { labels: { a: "on" } } },
            }),
        });
        const { stdout, stderr } = succeeded(
            await init(cwd, "to-m1", "to-m2", "--from", "from.yaml", "-o", "lab.yaml", "--json"),
        );
        assert.doesNotMatch(stdout + stderr, /s3cret/);
        const { file, machines } = JSON.parse(stdout);
        assert.deepEqual([file, machines[0].role, machines[1].role], ["lab.yaml", "worker", "controller"]);
        const written = parse(fs.readFileSync(`${cwd}/lab.yaml`, "utf8"));
        assert.deepEqual(written, { ...written, ...given, kubelet: { ...given.kubelet, servingCertificates: true } });
        assert.deepEqual([written.nodes.m1.labels, modeOf(`${cwd}/lab.yaml`)], [{ a: "on" }, 0o600]);
        assert.match(succeeded(await runCommand(["check", "lab.yaml"], { cwd })).stdout, / 0 warnings/);
    });

    it("lists every machine that it cannot use, refuses arguments that do not fit, and writes nothing", async () => {
        const cwd = scratchFolder();
        const outcome = await init(cwd, "to-m1", `to-m2:${await freePort()}`, "root@to-m1");
        refused(outcome, /2 problems[^]*to-m2:\d+: .*Connection refused[^]*root@to-m1: is the same machine as to-m1/);
        writeFiles(cwd, { "from.yaml": "podCidr: 10.244.0.0/16\n" });
        refused(await init(cwd, "to-m1", "--from", "from.yaml"), /podCidr.*overlaps/);
        assert.deepEqual(fs.readdirSync(cwd), ["from.yaml"]);
    });
});
