import assert from "node:assert/strict";
import { it } from "node:test";
import { servePackages, skipWithoutLab, withLab } from "../harness";
import { checkPair, describePair, pair } from "./pair";

/** Only the seed on its disk counts: no metadata service is asked, and network, disk and locale are left alone. */
const localOnly = `datasource_list: [NoCloud]
network: { config: disabled }
growpart: { mode: "off" }
resize_rootfs: false
locale: false
manage_etc_hosts: true
`;
const hostsEntries = [{ ip: "192.0.2.7", names: ["registry.lab.invalid"] }];

it("the real cloud-init boots machines from their user data", { skip: skipWithoutLab("gpg") }, () =>
    withLab(async (lab) => {
        const nodes = await lab.addNodes(pair);
        const packages = await servePackages(lab);
        await lab.up(describePair(lab, { bootFiles: { gzip: true }, host: { hostsEntries } }));
        await Promise.all(
            nodes.map(async (node) => {
                await node.write("/etc/cloud/cloud.cfg.d/99-lab.cfg", localOnly, "644");
                await node.write("/etc/apt/trusted.gpg.d/lab.asc", packages.signingKey, "644");
                await node.write("/etc/apt/sources.list", `deb ${packages.url} /\n`, "644");
                await node.run("apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y cloud-init");
                const seed = "/var/lib/cloud/seed/nocloud";
                await node.write(`${seed}/meta-data`, `instance-id: ${node.name}\nlocal-hostname: ${node.name}\n`);
                await node.write(`${seed}/user-data`, lab.asset(`nodes/${node.name}/cloud-init.yaml`));
                await node.loadImages();
                await node.powerOff();
                await node.powerOn();
                assert.match(await node.run("cloud-init status --wait"), /status: done/);
            }),
        );
        await checkPair(lab);

        // The script agrees with what cloud-init wrote.
        const kubelets = () =>
            Promise.all(nodes.map((node) => node.run("pgrep -x 'kubelet|containerd|kube-apiserver'")));
        const earlier = await kubelets();
        await lab.install(pair);
        assert.deepEqual(await kubelets(), earlier);

        // cloud-init writes /etc/hosts anew at each boot.
        const [, worker] = nodes;
        await worker.run("echo '192.0.2.8 by-hand' >>/etc/hosts");
        await worker.powerOff();
        await worker.powerOn();
        await worker.run("cloud-init status --wait");
        assert.deepEqual((await worker.run("cat /etc/hosts")).match(/^192\.0\.2\..*/gm), [
            "192.0.2.7 registry.lab.invalid",
        ]);
    }),
);
