// What a node refuses by its record and its clock alone, run in bash.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { recordText } from "../../../core/node/record";
import { scratchFolder } from "../../support/folders";
import { runShell } from "./support";

const record = (fields) =>
    recordText({
        format: "2",
        role: "worker",
        name: "a",
        kubernetes: "1.33.4",
        etcd: "3.5.16",
        serviceCidr: "10.3.0.0/24",
        clusterDomainSuffix: "cluster.local",
        clusterCa: "aaaa",
        revision: "1798513200000",
        ...fields,
    });

/** The exit status, then the message. Without `running`, the node has never booted. */
function verdict(check, running, given, variables = {}) {
    const all = { before: running ? record(running) : "", RECORD: record(given), ...variables };
    return runShell(`set -euo pipefail; trap 'echo status \${status:-$?}' EXIT; ${check}`, all).output;
}
const accepted = "status 0\n";
const refusal = (why) => new RegExp(`^status 2\\nRefused, and nothing was changed\\. .*${why}`);
const firstFormat = { format: "1", revision: undefined };

describe("the check of a change", () => {
    const change = (running, given) => verdict("check_change", running, given);
    const phases = ["aaaa", "aaaa,bbbb", "bbbb,aaaa", "bbbb"];

    it("lets a rotation move by one phase only", () => {
        for (const [from, before] of phases.entries()) {
            for (const [to, after] of phases.entries()) {
                const expected = Math.abs(from - to) <= 1 ? /^status 0/ : refusal("clusterCa");
                assert.match(change({ clusterCa: before }, { clusterCa: after }), expected, `${before} to ${after}`);
            }
        }
    });

    it("takes another front-proxy CA only where the files do not use one", () => {
        const variables = { OWN_API: "yes", RELEASE: scratchFolder(), PKI: "" };
        const check = (first) =>
            verdict(`${first}; check_change`, { frontProxyCa: "aaaa" }, { frontProxyCa: "bbbb" }, variables);
        assert.equal(check("true"), accepted);
        assert.match(check("install -D /dev/null $RELEASE/files/front-proxy-client.crt"), refusal("frontProxyCa"));
    });

    it("allows a patch release, the next minor and a second address family", () => {
        for (const after of [
            { kubernetes: "1.33.1" },
            { kubernetes: "1.34.0", etcd: "3.6.5" },
            { serviceCidr: "10.3.0.0/24,fd00::/112" },
        ]) {
            assert.equal(change({}, after), accepted);
        }
    });

    it("names everything that it refuses", () => {
        const refused = {
            kubernetes: "1.35.0",
            etcd: "3.4.30",
            serviceCidr: "10.3.0.0/2",
            clusterDomainSuffix: "other",
            clusterCa: "cccc",
        };
        const output = change({}, refused);
        for (const key of Object.keys(refused)) assert.ok(output.includes(` ${key}: `), key);
        assert.match(change({}, { kubernetes: "1.32.9" }), /minor 33 cannot become 32/);
    });

    it("takes a node of an earlier format, and none of a later one", () => {
        assert.equal(change(firstFormat, {}), accepted);
        assert.match(change({ format: "3" }, {}), refusal("newer cluster-bootstrap"));
    });
});

describe("the check of the order", () => {
    const order = (running, given, variables?) => verdict("check_order", running, given, variables);

    it("takes the same and later files, and any on a new node or one without a revision", () => {
        for (const running of [{}, { revision: "1798513199999" }, { revision: "99" }, firstFormat, undefined])
            assert.equal(order(running, {}), accepted);
    });

    it("refuses older files and names both revisions, unless they are allowed", () => {
        assert.match(order({}, { revision: "99" }), refusal("revision 99, not 1798513200000.*--allow-older"));
        assert.match(order({}, { revision: "1798513199999" }), refusal("older"));
        assert.equal(order({}, { revision: "99" }, { ALLOW_OLDER: "yes" }), accepted);
    });
});

describe("the check of the identity", () => {
    const identity = (running, given, variables?) => verdict("check_identity", running, given, variables);

    it("takes a node's own files, and anyone's on a new machine", () => {
        for (const running of [{}, firstFormat]) assert.equal(identity(running, {}), accepted);
        assert.equal(identity(undefined, { name: "b", role: "controller" }), accepted);
    });

    it("refuses another node's files, whatever the flags", () => {
        for (const flags of [{}, { RESET: "yes" }, { ALLOW_OLDER: "yes" }])
            assert.match(identity({}, { name: "ab" }, flags), refusal("This is a, a worker, and these are ab's"));
    });

    it("leaves a node's reset to a script of its own role, which knows what there is to remove", () => {
        for (const flags of [{}, { RESET: "yes" }]) {
            assert.match(identity({}, { role: "controller" }, flags), refusal("a worker's install.sh --reset"));
            assert.match(identity({ role: "controller" }, {}, flags), refusal("a controller's install.sh --reset"));
        }
        assert.equal(identity({}, {}, { RESET: "yes" }), accepted);
    });
});

it("files with an expired certificate are refused, with its date", () => {
    const leaves = (NOT_AFTER) =>
        verdict("export LC_ALL=C; check_leaves", {}, {}, { NOT_AFTER, RELEASE: "/none", WORK: "/none" });
    assert.equal(leaves(Math.floor(Date.now() / 1000) + 3600), accepted);
    assert.match(leaves(Date.UTC(2020, 1, 3) / 1000), refusal("expired on .*Feb +3 .*2020"));
});

it("an update needs openssl where the kubelet has asked for its certificate, and a first boot does not", () => {
    const variables = { PROGRAMS: "", BIN: "", RELEASE: scratchFolder(), BY_TOKEN: "yes" };
    const check = "kubelet() { echo v1.33.4; }; PATH=$RELEASE; check_programs";
    assert.match(verdict(check, {}, {}, variables), /^status 1\nopenssl is missing/);
    assert.equal(verdict(check, undefined, {}, variables), accepted);
    assert.equal(verdict(check, {}, {}, { ...variables, BY_TOKEN: "" }), accepted);
});
