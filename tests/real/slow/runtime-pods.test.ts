// Real runtimes run pods on our configuration, in namespaces with Debian's files and no init.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { describe, it, type TestContext } from "node:test";
import { shellQuote } from "../../../core/shell";
import { cluster, unpackRelease } from "../../core/node/support";
import { eventually, run } from "../../support/control-plane";
import { criClient } from "../../support/cri";
import { scratchFolder } from "../../support/folders";
import { skipWithout, tool } from "../../support/tools";
import { upstream } from "../../support/upstream";

const image = "test.invalid/sleep:1";

/** DEBIAN SCRATCH [FOLDER NAME]...: each folder is shown under /srv. It ends with its input, and takes all with it. */
const setUp = `
    debian=$1; mount -t tmpfs tmpfs "$2"; cd "$2"; shift 2
    mkdir upper work root
    mount -t overlay -o "lowerdir=$debian/root,upperdir=upper,workdir=work" overlay root
    cd root
    for ((; $# > 0; )); do mkdir "srv/$2"; mount --bind -o ro "$1" "srv/$2"; shift 2; done
    for folder in run var/lib/container{d,s}; do mkdir -p $folder; mount -t tmpfs tmpfs $folder; done
    mount --rbind /dev dev; mount -t sysfs -o ro sysfs sys; mount -t tmpfs tmpfs sys/fs/cgroup
    # Mounted anew, they have this process's own cgroups at their root. crun refuses both versions at once.
    grep -E '^\\S+ /sys/fs/cgroup\\S* cgroup2? ' /proc/mounts | grep -v /unified | while read -r _ folder type options _; do
        mkdir -p ".$folder"; mount -t "$type" -o "$options" "$type" ".$folder"
    done
    mount -t proc proc proc
    pivot_root . mnt; hash -r; cd /; umount -l /mnt
    ip link set lo up; echo; read -r _`;

const install = `
    dpkg -i /srv/packages/{busybox,container,runc}*.deb >/dev/null
    cp -r /srv/release/files/etc/{containerd,containers,crio} /etc/ 2>/dev/null || true
    mkdir -p /opt/cni/bin /etc/cni/net.d /tmp/image/bin
    cp /usr/lib/cni/* /opt/cni/bin/

    # Like Calico's or Cilium's, this plugin is in no package.
    printf '#!/bin/sh\\nexec /opt/cni/bin/bridge\\n' >/opt/cni/bin/own; chmod +x /opt/cni/bin/own
    echo '{"cniVersion":"1.0.0","name":"a","plugins":[{"type":"own","ipam":{"type":"host-local","subnet":"10.2.0.0/24"}}]}' >/etc/cni/net.d/a.conflist

    cd /tmp/image; cp /bin/busybox bin/; ln -s busybox bin/sleep; ln -s busybox bin/uname; tar -cf layer.tar bin
    echo '{"os":"linux","architecture":"amd64","config":{"Env":["PATH=/bin"],"Cmd":["sleep","600"]},
        "rootfs":{"type":"layers","diff_ids":["sha256:'$(sha256sum layer.tar | cut -c-64)'"]}}' >config.json
    echo '[{"Config":"config.json","RepoTags":["${image}"],"Layers":["layer.tar"]}]' >manifest.json
    tar -cf /tmp/image.tar *.json layer.tar`;

/** By runtime: its arguments, and the shell that runs before it starts and after. */
const runtimes = {
    containerd: {
        changes: {
            install: { runtime: "apt" },
            // Lowering a process's OOM score takes a capability that root may lack here.
            runtime: { extraConfig: '[plugins."io.containerd.grpc.v1.cri"]\nrestrict_oom_score_adj = true\n' },
        },
        before: "",
        after: "ctr -n k8s.io images import /tmp/image.tar",
    },
    crio: {
        changes: { install: { runtime: "binaries" }, runtime: { cri: "crio", default: "crun" } },
        before: `cp /srv/crio/bin/* /usr/local/bin/
            /srv/skopeo/bin/skopeo --insecure-policy copy docker-archive:/tmp/image.tar containers-storage:${image}`,
        after: "",
    },
};

async function startDebian(t: TestContext, release: string, shown: string[] = [], cri = "containerd") {
    const { changes, before, after } = runtimes[cri];
    const { node } = await cluster({
        ...changes,
        runtime: { ...changes.runtime, cgroupDriver: "cgroupfs" },
        containerImages: { pause: image },
    });
    const debian = tool("machine", release);
    const folders = [
        `${debian}/packages/programs`,
        "packages",
        unpackRelease(node("worker-1").installScript),
        "release",
    ];
    const env = { PATH: "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin" };
    const words = [
        "-mnpuiCf",
        "--kill-child",
        "bash",
        "--norc",
        "-ec",
        setUp,
        "-",
        debian,
        scratchFolder(),
        ...folders,
        ...shown,
    ];
    const holder = spawn(tool("unshare"), words, { env, stdio: ["pipe", "pipe", "inherit"] });
    await once(holder.stdout, "data");
    const pid = (await run(tool("pgrep"), ["-P", `${holder.pid}`])).trim();
    const shell = async (lines: string) =>
        (
            await run(
                tool("nsenter"),
                ["-t", pid, "-m", "-n", "-p", "-u", "-i", "-C", "bash", "--norc", "-ec", lines],
                "",
                env,
            )
        ).trim();
    const client = criClient(`/proc/${pid}/root/run/${cri}/${cri}.sock`);
    t.after(() => client.removePods().finally(() => holder.stdin.end()));

    async function restart() {
        await shell(`[ ! -e /run/daemon ] || { kill $(</run/daemon); tail --pid=$(</run/daemon) -f /dev/null; }
            ${cri} </dev/null &>>/var/log/runtime & echo $! >/run/daemon`);
        await eventually(cri, client.images, 60).catch(async () => assert.fail(await shell("tail /var/log/runtime")));
    }
    await shell(`${install}\n${before}`);
    await restart();
    await shell(after);
    await eventually("the image", async () => (await client.images()).includes(image), 30);
    const steps = `set_up_shell; run_steps at_host_cni_folder`;
    return { client, shell, restart, runSteps: () => shell(`bash /srv/release/run eval ${shellQuote(steps)}`) };
}

const skip = (...more: string[]) => ({ skip: skipWithout("root", "unshare", "nsenter", "pgrep", ...more) });
const ownNetwork = { hostNetwork: false };

describe("a CNI's own plugin", () => {
    it("is found on Debian 12 with no step", skip("machine@12"), async (t) => {
        const { client, runSteps } = await startDebian(t, "12");
        assert.equal(await runSteps(), "");
        assert.match(await client.podStatus(await client.runPod("a", ownNetwork)), /10\.2\.0\.2/);
    });

    it(
        "is found on Debian 13 only after our step, and still when the package is renewed",
        skip("machine@13"),
        async (t) => {
            const { client, shell, runSteps } = await startDebian(t, "13");
            await assert.rejects(
                client.runPod("a", ownNetwork),
                /failed to find plugin "own" in path \[\/usr\/lib\/cni\]/,
            );
            assert.match(await runSteps(), /Showing containerd the CNI plugins$/);
            assert.match(await client.podStatus(await client.runPod("b", ownNetwork)), /10\.2\.0\.2/);
            await shell("dpkg -i /srv/packages/containernetworking-plugins*.deb");
            assert.equal(await runSteps(), "");
            assert.match(await client.podStatus(await client.runPod("c", ownNetwork)), /10\.2\.0\.3/);
        },
    );
});

it("containerd 2 takes over the pods and images of 1.6", skip("machine@12", "containerd@2"), async (t) => {
    const { version, folder } = upstream("containerd", "2");
    const { client, shell, restart } = await startDebian(t, "12", [folder, "containerd"]);
    const pod = await client.runPod("old", ownNetwork);
    const container = await client.runContainer(pod, "old", image);
    const earlier = await shell("pgrep -x sleep");
    assert.match(await shell("ctr version"), /Server:\s+Version: +1\.6\./);

    await shell("cp /srv/containerd/bin/* /usr/local/bin/");
    await restart();
    assert.ok((await shell("ctr version")).split("Server:")[1].includes(version));
    assert.equal(await shell("pgrep -x sleep"), earlier);
    assert.match(await client.podStatus(pod), /10\.2\.0\.2/);
    assert.match(await client.exec(container, "uname"), /Linux/);

    // As when the kubelet restarts a container in a pod whose shim is still the old one.
    for (const [name, home] of Object.entries({ again: pod, new: await client.runPod("new", ownNetwork) })) {
        assert.match(await client.exec(await client.runContainer(home, name, image), "uname"), /Linux/);
    }
    await client.removePods();
    assert.equal(await shell("pgrep -x sleep || true; ls /var/lib/cni/networks/a | grep ^10 || true"), "");
});

it(
    "CRI-O runs a pod with crun, and keeps it through a restart",
    skip("machine@13", "crio@1.34", "skopeo"),
    async (t) => {
        const shown = [upstream("cri-o", "1.34").folder, "crio", path.join(tool("skopeo"), "../.."), "skopeo"];
        const { client, shell, restart } = await startDebian(t, "13", shown, "crio");
        const pod = await client.runPod("a", ownNetwork);
        const container = await client.runContainer(pod, "a", image);
        assert.match(await shell("crun --root /run/crun list"), new RegExp(`^${container} .* running `, "m"));
        const earlier = await shell("pgrep -x sleep");
        await restart();
        assert.equal(await shell("pgrep -x sleep"), earlier);
        assert.match(await client.podStatus(pod), /10\.2\.0\.2/);
        assert.match(await client.exec(container, "uname"), /Linux/);
    },
);
