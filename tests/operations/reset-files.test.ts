// Only the list of what a reset removes is made here. The lab runs the reset itself.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { describe, it } from "node:test";
import { accessOf } from "../../core/access";
import { resolveSettings } from "../../core/validate";
import { leaveScript } from "../../operations/reset/machine";
import { unpack } from "../release/stored";
import { loopbackCluster } from "../support/control-plane";
import { scratchFolder, writeFiles } from "../support/folders";

function listedFiles(name: string, work: string): string[] {
    const base = accessOf(resolveSettings(loopbackCluster));
    const access = { ...base, paths: { ...base.paths, work } };
    const script = leaveScript({ access, name, role: base.nodes[name]!.role }, "print_record");
    const input = script.replace("\nprint_record </dev/null", "\nleaving_files");
    return execFileSync("bash", ["-s"], { input, encoding: "utf8" }).trim().split("\n");
}

describe("the files that a reset removes", () => {
    const stored = unpack("command");
    // agent/reset.sh and remove_controller_files take these whole. The keys' folder may lie elsewhere, so it does not count.
    const takenWhole = /^\/etc\/(kubernetes\/(?!pki\/)|systemd\/system\/cluster-bootstrap)|\/addons\/|\/etcd\.yaml$/;

    for (const name of ["cp-1", "worker-1"]) {
        it(`hold all that the first release wrote on ${name}, even if its first boot did not finish`, () => {
            const work = scratchFolder();
            const script = fs.readFileSync(`${stored}/assets/nodes/${name}/install.sh`, "utf8");
            const written = [...script.matchAll(/^put_file \d+ (\/\S+) <</gm)]
                .map(([, file]) => file!.replace("/var/lib/cluster-bootstrap", work))
                .filter((file) => !takenWhole.test(file));
            assert.ok(written.includes("/etc/kubernetes/pki/ca-bundle.crt"));
            const listed = listedFiles(name, work);
            assert.deepEqual(
                written.filter((file) => !listed.includes(file)),
                [],
            );
        });
    }

    it("are those of every release that the node holds, and no others of the machine's", () => {
        const work = scratchFolder();
        writeFiles(work, {
            "optional-files": "/etc/optional\n",
            "releases/1/run": "",
            "releases/1/files/srv/keys/old.key": "",
            "releases/2/files/srv/keys/new.key": "",
        });
        fs.symlinkSync("releases/1", `${work}/current`);
        const outside = listedFiles("cp-1", work).filter((file) => !file.startsWith(work));
        assert.deepEqual(outside, ["/etc/optional", "/srv/keys/old.key", "/srv/keys/new.key"]);
    });
});
