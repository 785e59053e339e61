import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { installPart } from "../../../core/node/install";
import { settingsOf } from "../../support/clusters";
import { scratchFolder } from "../../support/folders";
import { runShell } from "./support";

/**
 * Runs the step twice, with the scratch folders `debian` and `opt` for the machine's, and a containerd whose default is
 * `folder`. Gives each plugin that it then finds there, with its content.
 */
function pluginsAfter(setUp: string, folder = "debian") {
    const { status, output } = runShell(`set -euo pipefail; cd ${scratchFolder()}; RELEASE=$PWD
        eval "$(declare -f misses_cni_plugins link_cni_folder | sed "s,/usr/lib/cni,$PWD/debian,g; s,/opt/cni/bin,$PWD/opt,g")"
        containerd() { echo "      bin_dir = \\"$PWD/${folder}\\""; }
        mkdir -p debian opt files/etc/containerd; touch files/etc/containerd/config.toml
        echo packaged >debian/loopback
        ${setUp}
        for _ in 1 2; do run_steps at_host_cni_folder; done | cut -c10-
        echo installed >opt/calico
        cd ${folder}; grep . *`);
    assert.equal(status, 0, output);
    return output.trim().split("\n");
}

const step = "Showing containerd the CNI plugins";

describe("a containerd that looks in Debian's folder", () => {
    it("finds what a CNI installs later, and what the package brought", () => {
        assert.deepEqual(pluginsAfter(""), [step, "calico:installed", "loopback:packaged"]);
        assert.deepEqual(pluginsAfter("echo newer >opt/loopback"), [step, "calico:installed", "loopback:newer"]);
        assert.deepEqual(pluginsAfter("rm -r debian opt"), [step, "installed"]);
    });

    it("loses no plugin to the links that an owner has made by hand", () => {
        const both = ["calico:installed", "loopback:packaged"];
        assert.deepEqual(pluginsAfter("ln -s $PWD/debian/loopback opt/"), [step, ...both]);
        assert.deepEqual(pluginsAfter("mv debian/loopback opt/; ln -s $PWD/opt/loopback debian/"), [step, ...both]);
        assert.deepEqual(pluginsAfter("rmdir opt; ln -s debian opt"), both);
    });

    it("is left alone if extraConfig names a folder, and so is any other containerd", () => {
        assert.deepEqual(pluginsAfter("echo 'bin_dir = \"/a\"' >files/etc/containerd/config.toml"), ["packaged"]);
        assert.deepEqual(pluginsAfter("", "opt"), ["installed"]);
    });

    it("can come only from apt or the image", () => {
        const has = (runtime: string, cri = "containerd") =>
            installPart(settingsOf({ install: { runtime }, runtime: { cri } }), "worker").modules.includes(
                "with-cni-folder.sh",
            );
        assert.deepEqual(
            [has("apt"), has("image"), has("binaries"), has("dnf"), has("apt", "crio")],
            [true, true, false, false, false],
        );
    });
});
