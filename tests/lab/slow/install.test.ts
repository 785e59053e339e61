// Plain Debian machines, which get their programs from servers in the hub.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { describe, it } from "node:test";
import { mirrorVersions, outsideAddress, serveMirror, servePackages, serveProxy } from "../harness";
import { skipWithoutLab, webPod, withLab } from "../harness";
import { bootPair, checkPair, describePair, pair } from "./pair";

describe("installing", { skip: skipWithoutLab("tinyproxy", "gpg") }, () => {
    it("from a mirror that only a proxy reaches, refusing a wrong checksum", () =>
        withLab(async (lab) => {
            const [controller] = await lab.addNodes(pair, { bare: true });
            const [mirror, proxy] = [await serveMirror(lab, undefined, outsideAddress), await serveProxy(lab)];
            assert.equal((await controller.attempt(["curl", mirror.url])).status, 7, "no direct way to the mirror");
            const install = { kubernetes: "binaries", runtime: "binaries", versions: mirrorVersions } as const;
            await lab.up(describePair(lab, { install: { ...install, mirror: mirror.url }, proxy: { url: proxy.url } }));

            const kubelet = `dl.k8s.io/release/v${lab.kubernetes}/bin/linux/amd64/kubelet`;
            const sums = path.join(mirror.folder, `${kubelet}.sha256`);
            const right = readFileSync(sums);
            writeFileSync(sums, "0".repeat(64));
            const refused = await controller.install(lab.asset("nodes/c1/install.sh"));
            assert.equal(refused.status, 1);
            assert.match(
                refused.stdout,
                /kubelet has the wrong checksum[^]*Failed at "Downloading programs". The log is \/var\/log\//,
            );
            assert.equal((await controller.attempt("command -v kubelet")).stdout, "");

            writeFileSync(sums, right);
            await lab.install(pair);
            await checkPair(lab);
            assert.ok(proxy.requests().includes(`GET ${mirror.url}/${kubelet}`));
            const others = proxy.requests().filter((request) => !request.startsWith(`GET ${mirror.url}/`));
            assert.deepEqual(others, [], "the cluster's own traffic goes round the proxy");

            const environment = await controller.run("tr '\\0' '\\n' </proc/$(pgrep -x containerd)/environ");
            assert.ok(environment.includes(`HTTPS_PROXY=${proxy.url}`));
            const logs = await controller.run("cat /var/log/cluster-bootstrap.log; journalctl --no-pager");
            assert.ok(!logs.includes(proxy.password));

            const downloads = proxy.requests().length;
            await lab.install(pair);
            assert.equal(proxy.requests().length, downloads, "a second run downloads nothing");
        }));

    it("the runtime with apt from a signed repository, through a proxy, with crun beside runc", () =>
        withLab(async (lab) => {
            const [, worker] = await lab.addNodes(pair, { bare: true });
            const { url, signingKey } = await servePackages(lab, outsideAddress);
            const [mirror, proxy] = [await serveMirror(lab, undefined, outsideAddress), await serveProxy(lab)];
            await bootPair(lab, {
                install: {
                    kubernetes: "binaries",
                    runtime: "apt",
                    mirror: mirror.url,
                    repository: { url, signingKey },
                },
                runtime: { enabled: ["runc", "crun"] },
                proxy: { url: proxy.url },
            });
            assert.equal(
                await worker.run("dpkg-query -Wf '${db:Status-Status} ' containerd crun"),
                "installed installed",
            );

            await lab.apply(webPod("default", "other", { nodeName: "w1", runtimeClassName: "crun" }));
            await lab.kubectl(["wait", "--for=condition=Ready", "pod/other", "--timeout=120s"]);
        }));
});
