// agent/with-identity.sh, with an empty /etc of its own. tests/lab/slow/pools.test.ts has it with real kubelets.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { describe, it } from "node:test";
import { machineFiles } from "../../../core/report/machine-files";
import { checkArguments } from "../../../core/validate";
import { standard } from "../../support/clusters";
import { scratchFolder } from "../../support/folders";
import { releaseIn } from "../../support/rendered";
import { skipWithout } from "../../support/tools";
import { cluster, runShellApart } from "./support";

const kubelet = { nodeNameCommand: "\uFEFFhostname\r\n", providerIdCommand: "echo a" };
const unitOf = (description, machine) => machineFiles(description, machine)["/etc/systemd/system/kubelet.service"];

describe("the commands for a name and a provider ID", () => {
    it("name the members of pools, and give every machine its ID", () => {
        const [member, node] = [{ pool: "general" }, { node: "cp-1" }].map((it) =>
            unitOf({ ...standard, kubelet }, it),
        );
        assert.match(member, / --hostname-override=\$\{NODE_NAME\} --provider-id=\$\{PROVIDER_ID\}$/m);
        assert.match(node, / --hostname-override=cp-1 .* --provider-id=\$\{PROVIDER_ID\}$/m);
        assert.doesNotMatch(node, /NODE_NAME/);
        const { warnings } = checkArguments({ ...standard, pools: {}, kubelet });
        assert.match(warnings.find(({ path }) => path === "kubelet.nodeNameCommand").message, /no effect/);
    });

    it("reach the machine as bash can read them, and only a machine that has them gets the module", async () => {
        const release = async (changes) => releaseIn((await cluster(changes)).pool("general").cloudInit);
        const [own, plain] = [await release({ kubelet }), await release({})];
        assert.equal(own["files/var/lib/cluster-bootstrap/node-name.sh"].content, "hostname\n");
        assert.deepEqual(
            [own, plain].map((files) => "agent/with-identity.sh" in files),
            [true, false],
        );
    });

    it("leave an extra flag one word of the unit", () => {
        const unit = unitOf({ ...standard, kubelet: { extraFlags: ['--vmodule=a b$c%d"=1'] } }, { pool: "general" });
        assert.ok(unit.includes(' "--vmodule=a b$$c%%d\\"=1"\n'), unit);
    });
});

describe("a machine that is asked", { skip: skipWithout("unshare", "ip") }, () => {
    /** Takes the module's steps with these commands, and prints the name and the answers. */
    function ask(commands: Record<string, string>, setUp = "") {
        const [release, work] = [scratchFolder(), scratchFolder()];
        mkdirSync(`${release}/files${work}`, { recursive: true });
        for (const [name, text] of Object.entries(commands)) {
            for (const folder of [work, `${release}/files${work}`]) writeFileSync(`${folder}/${name}.sh`, text);
        }
        return runShellApart(
            `systemctl() { :; }; uname() { echo Host; }; cd "$WORK"; mkdir /etc/kubernetes; before= NAME=host
            ${setUp}
            list() { at_fetch_identity; at_host_identity; at_end_identity; }
            run_steps list
            echo "=$NAME" $(cat /etc/kubernetes/*.env 2>/dev/null)`,
            { RELEASE: release, WORK: work, TIMEOUT: 2, BY_TOKEN: "yes", CERT: `${work}/cert` },
        );
    }
    const joinedAs = (name) => `before=record NAME=${name}; echo NODE_NAME=${name} >/etc/kubernetes/node-name.env`;

    it("takes its answers without blanks, the name in lower case, once the commands work", () => {
        const { output } = ask({
            "node-name": "[ -e asked ] || { touch asked; false | cat; }; printf ' IP-1.Example \\r\\n'",
            "provider-id": "[ -e again ] || { touch again; echo aws:///a/; exit; }; printf aws:///a/I-1",
        });
        assert.match(output, /=ip-1\.example NODE_NAME=ip-1\.example PROVIDER_ID=aws:\/\/\/a\/I-1\n$/);
    });

    for (const [question, command, pattern] of [
        ["node-name", "echo s3cret; echo b", /must print a DNS name/],
        ["node-name", "echo '<html>s3cret</html>'", /must print a DNS name/],
        ["node-name", `echo s3cret${"a".repeat(58)}`, /at most 63/],
        ["provider-id", "echo 's3cret$a'", /must print one provider ID/],
        ["provider-id", "true", /Timed out waiting for kubelet\.providerIdCommand\. It printed nothing/],
        ["node-name", "echo no route >&2; exit 7", /no route\nIt ended with status 7/],
    ]) {
        it(`fails, and does not quote the answer: ${command}`, () => {
            const { status, output } = ask({ [question]: command });
            assert.equal(status, 1);
            assert.match(output, pattern);
            assert.doesNotMatch(output, /s3cret/);
        });
    }

    it("keeps the name that it has joined with", () => {
        assert.match(ask({ "node-name": "echo new" }, joinedAs("old")).output, /^=old NODE_NAME=old\n$/);
        assert.match(
            ask({ "node-name": "echo new" }, "before=record").output,
            /keeps that name.\n=host NODE_NAME=host\n$/,
        );
    });

    it("forgets its answers when the commands go, unless that would rename it", () => {
        assert.match(
            ask({}, `${joinedAs("host")}; echo PROVIDER_ID=a >/etc/kubernetes/provider-id.env`).output,
            /\n=host\n$/,
        );
        assert.match(ask({}, joinedAs("other")).output, /^Refused.* it would be host\./);
    });
});
