// The node script's decisions, run in bash. The lab shows them on whole nodes.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { describe, it } from "node:test";
import { scratchFolder } from "../../support/folders";
import { skipWithout, tool } from "../../support/tools";
import { runProgram, runShell } from "./support";

describe("the add-ons", () => {
    /** Gives what a controller's steps do, where the API is a function. */
    function run(steps, { mark = 404, others = "", ...variables } = {}) {
        const WORK = scratchFolder();
        const api = `configmap_status() { echo ${mark}; }; set_mark() { :; }; apply_file() { echo "$1" >>$WORK/done; }
            list_records() { printf '${others}'; }; configmaps() { return 22; }`;
        const all = { WORK, TIMEOUT: 0, RESTORE: "", RECORD: "role=controller kubernetes=1.34.3", ...variables };
        return runShell(`set -euo pipefail; ${api}; : >$WORK/done; ${steps}; cat $WORK/done`, all).output;
    }
    const applied = "definitions\nobjects\n";

    it("go in on a first boot, unless the cluster has had them", () => {
        assert.equal(run("apply_first_addons"), applied);
        assert.equal(run("apply_first_addons", { mark: 200 }), "");
        assert.match(run("apply_first_addons", { mark: 500 }), /Timed out/);
    });

    it("go in again in a restore, whatever versions the restored Nodes report", () => {
        const others = "b role=controller kubernetes=1.33.4\\n";
        assert.equal(run("update_addons", { mark: 200, others, RESTORE: "backup.tar" }), applied);
    });

    it("go in once the controller has given up a turn that its commit could not", () => {
        const api = `configmaps() { [ -z "\${2:-}" ] || echo "$2" >>$WORK/done; echo '{"holder":"a","uid":"u"}'; }`;
        assert.equal(run(`${api}; update_addons`, { NAME: "a" }), `-XDELETE\n${applied}`);
    });

    it("go in from another controller when the first does not come", () => {
        const steps = "SECONDS=0; grant_admins; ((SECONDS >= PATIENCE)); apply_first_addons";
        assert.equal(run(steps, { ADDONS: "yes", PATIENCE: 1 }), applied);
    });

    it("leave the cluster only when no line of the list means them any more", () => {
        const lists = `mkdir $WORK/addons; printf '%s\\n' 'clusterrole/a x' configmap/b 'configmap/c x' secret/d >$WORK/applied
            printf '%s\\n' clusterrole/a 'configmap/b default' 'configmap/c y' >$WORK/addons/list`;
        const api = `uid_of() { [[ $1 == clusterrole/* ]] && echo "$1" || echo "$1 \${2:-default}"; }
            say() { :; }; delete_object() { echo "$1" >>$WORK/done; }`;
        assert.equal(run(`${lists}; ${api}; remove_retired`), "configmap/c\nsecret/d\n");
    });

    it("wait in an upgrade for the last controller, and not for workers", () => {
        const others = (role, version) =>
            `a role=controller kubernetes=1.34.3\\nb role=${role} kubernetes=${version}\\n`;
        assert.match(run("update_addons", { others: others("controller", "1.33.4") }), /^.* until b is upgraded.*\n$/);
        assert.equal(run("update_addons", { others: others("controller", "1.34.0") }), applied);
        assert.equal(run("update_addons", { others: others("worker", "1.33.4") }), applied);
    });
});

describe("the reconciler", { skip: skipWithout("openssl") }, () => {
    const inventory = [
        "reserved api.example.com",
        "reserved 10.3.0.1",
        "reserved fd00::1",
        "node w1 p 10.0.1.21",
        "node w.2 p",
        "pool spot p",
    ];
    const reported = [
        "w1 w1",
        "spot-a spot-a",
        "spot-a 10.0.1.30",
        "spot-a fd00%3A%3A30",
        "spot-a 10.3.0.1",
        "spot-a fd00%3A%3A1",
        "spot-a 10.0.1.21",
        "spot-a 10.0.1.31",
        "spot-a x.y.svc",
        "spot-b 10.0.1.31",
    ];
    /** The API is a function here, with one pool member registered and one name just granted. */
    const judge = (call) =>
        runShell(
            `set -ufo pipefail; declare -A owners profiles declared pools claims
            reconciler_kube() { case "$*" in
                *"get configmaps"*) echo '${inventory.join("\n")}' ;;
                "get nodes"*) echo '${reported.join("\n")}' ;;
            esac; }
            reconciler_curl() { case $1 in
                */nodes/spot-a) echo 200 ;;
                */node-granted) echo '{"data": {"since": "'$EPOCHSECONDS'"}}200' ;;
                */nodes/unknown | */node-unclaimed) echo 503 ;;
                *) echo 404 ;;
            esac; }
            load_inventory; ${call}`,
            { DOMAIN: "cluster.local" },
        ).output.trim();

    it("gives a node's token only its own name, and a pool's only a free one", () => {
        const verdict = (node, group) =>
            judge(`judge_client ${node} ,system:bootstrappers,system:bootstrappers:${group},`);
        assert.equal(verdict("w1", "node:w1"), "");
        assert.equal(verdict("w.2", "node:w:2"), "");
        assert.match(verdict("w", "node:w:2"), /another node/);
        assert.match(verdict("new", "node:w1"), /another node/);
        for (const group of ["pool:spot", "shared"]) {
            assert.equal(verdict("new", group), "");
            for (const name of ["w1", "spot-a", "granted", "api.example.com", "10.0.1.21", "a.b.svc"])
                assert.match(verdict(name, group), /taken/, name);
        }
    });

    it("gives no verdict while the API cannot say whether a name is free", () => {
        for (const name of ["unknown", "unclaimed"])
            assert.equal(judge(`judge_client ${name} ,system:bootstrappers:shared, || echo later`), "later");
    });

    it("signs a serving certificate only for what is the node's alone", () => {
        function verdict(node, names) {
            const folder = scratchFolder();
            const config = `[req]\ndistinguished_name=dn\nreq_extensions=ext\nprompt=no\n[dn]\nO=system:nodes\nCN=system:node:${node}\n[ext]\nsubjectAltName=@names\n[names]\n`;
            writeFileSync(
                path.join(folder, "config"),
                config + names.map((name, index) => name.replace(":", `.${index}=`)).join("\n"),
            );
            const made = runProgram(
                tool("openssl"),
                ["req", "-new", "-newkey", "ed25519", "-nodes", "-keyout", "key", "-config", "config"],
                { cwd: folder },
            );
            assert.equal(made.status, 0, made.output);
            return judge(`judge_server ${node} '${made.stdout}'`);
        }
        assert.equal(verdict("w1", ["DNS:w1", "IP:10.0.1.21"]), "");
        assert.equal(verdict("spot-a", ["DNS:spot-a", "IP:10.0.1.30", "IP:fd00::30"]), "");
        const foreign = [
            "IP:10.3.0.1",
            "IP:fd00::1",
            "IP:10.0.1.21",
            "IP:10.0.1.31",
            "IP:10.9.9.9",
            "DNS:API.example.com",
            "DNS:w1",
            "DNS:x.y.svc",
        ];
        for (const name of foreign)
            assert.match(verdict("spot-a", ["DNS:spot-a", name]), /not this node's alone/, name);
        assert.match(verdict("spot-a", ["DNS:*.example.com"]), /odd name/);
        assert.match(verdict("spot-a", ["DNS:spot-a\\nx", "DNS:api.example.com"]), /not a kubelet's|odd name/);
    });
});

it("a managed block changes nothing else in its file", () => {
    const file = path.join(scratchFolder(), "hosts");
    writeFileSync(file, "127.0.0.1 localhost\n");
    const put = (text) => (runShell(`put_block '${file}' '${text}'`), readFileSync(file, "utf8"));
    put("10.0.0.1 old");
    assert.equal(
        put("10.0.0.2 new"),
        "127.0.0.1 localhost\n# BEGIN cluster-bootstrap\n10.0.0.2 new\n# END cluster-bootstrap\n",
    );
    assert.equal(put(""), "127.0.0.1 localhost\n");
});

it("pods get the real resolver file where the host's names systemd-resolved's stub", () => {
    const linked = (status) => runShell(`grep() { return ${status}; }; ln() { echo "$2"; }; link_resolver`).output;
    assert.equal(linked(0), "/run/systemd/resolve/resolv.conf\n");
    assert.equal(linked(1), "/etc/resolv.conf\n");
});

describe("an etcd member without data", () => {
    const peer = (index) => `https://10.0.1.${index}:2380`;
    const member = (id, fields) => JSON.stringify({ id, peerURLs: [peer(id)], ...fields });
    const started = (id) => member(id, { name: `cp-${id}`, clientURLs: ["https://client"] });
    /** cp-3's next move, when the other controllers answer with these members. */
    function move(members, call = "take_place", FOUNDING = "founders", others = ":") {
        const MEMBERS = [1, 2, 3].map((index) => `cp-${index} ${peer(index)} https://client`).join("\n");
        const network = `tls_curl() { [[ $4 != *10.0.1.9* && '${members}' ]] && echo '[${members}]'; }
            change_members() { echo "[$*]"; }; set_initial() { echo "[$*]"; }; rm() { :; }
            find_api() { false; }; is_refused() { true; }; is_up() { true; }; ${others}`;
        const { stdout } = runShell(`${network}; ${call}`, {
            NAME: "cp-3",
            PEER: peer(3),
            MEMBERS,
            FOUNDING,
            TIMEOUT: 0,
        });
        return /^\[(.*)\]$/m.exec(stdout)?.[1];
    }

    it("founds a cluster only if it may, and none has run", () => {
        assert.equal(move([], "take_place", "a,b"), "new a,b");
        assert.equal(move([member(1, { name: "cp-1" })], "take_place", "a,b"), "new a,b");
        assert.match(move([]), /^new founders founded-\d+$/);
        assert.equal(move([], "take_place", ""), undefined);
    });

    it("founds none while an API answers, or the other controllers are silent", () => {
        assert.equal(move([], "take_place", "a,b", "find_api() { true; }"), undefined);
        assert.equal(move([], "take_place", "a,b", "is_refused() { false; }"), undefined);
    });

    it("joins as a learner, after its earlier self or a dead stranger is gone", () => {
        assert.equal(move([started(1), started(2)]), `add {"peerURLs":["${peer(3)}"],"isLearner":true}`);
        assert.equal(move([started(1), started(3)]), 'remove {"ID":"3"}');
        assert.equal(move([started(1), started(9)]), 'remove {"ID":"9"}');
        assert.equal(move([started(1), member(3, { isLearner: true })]), `existing cp-1=${peer(1)},cp-3=${peer(3)}`);
    });

    /** What cp-3 does as member 33, while its own list still shows its earlier self and the leader's shows `joined`. */
    function promotion(joined) {
        const WORK = scratchFolder();
        writeFileSync(path.join(WORK, "etcd-initial"), "existing members\n");
        const lists = { 2: [started(1), started(2), joined], 3: [started(1), started(2), started(3)] };
        const network = `tls_curl() { case $4 in
                *status) echo '{"header":{"cluster_id":"7", "member_id":"33"}, "leader":"2"}' ;;
                ${peer(2)}/*) echo '[${lists[2]}]' ;;
                *) echo '[${lists[3]}]' ;;
            esac; }
            is_up() { true; }; change_members() { echo "$*"; }`;
        return runShell(`${network}; try_promotion; echo $?`, { WORK, NAME: "cp-3", PEER: peer(3) }).output;
    }

    it("is promoted on the leader's word, not taken for its earlier self", () => {
        const fields = { id: 33, peerURLs: [peer(3)], name: "cp-3", clientURLs: ["https://client"] };
        assert.equal(promotion(JSON.stringify({ ...fields, isLearner: true })), 'promote {"ID":"33"}\n0\n');
        assert.equal(promotion(JSON.stringify(fields)), "0\n");
        assert.equal(promotion(JSON.stringify({ id: 33, peerURLs: [peer(3)], isLearner: true })), "1\n");
        assert.equal(promotion(started(3)), "1\n");
    });

    it("leaves again if it never catches up", () => {
        assert.equal(move([started(1), member(3, { isLearner: true })], "promote_etcd"), 'remove {"ID":"3"}');
    });
});
