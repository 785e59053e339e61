// The tables and routes here are those that Calico 3.32.1 left on a machine. tests/real/slow/calico.test.ts runs it.
import assert from "node:assert/strict";
import path from "node:path";
import { describe, it } from "node:test";
import { skipWithout, tool } from "../../support/tools";
import { agentFolder, runShellApart } from "./support";

describe("the command's reset", { skip: skipWithout("unshare", "ip", "nft") }, () => {
    /** The tables and routes that stay. */
    function leftAfter(lines: string): string[] {
        const { status, output } = runShellApart(
            `PATH=$TOOLS:$PATH; mount -t tmpfs none /run
            ip link add eth0 type veth peer name other
            ip link set other up; ip link set eth0 up; ip address add 192.0.2.11/24 dev eth0
            ip route add 198.51.100.0/24 via 192.0.2.1
            nft add table ip own
            ${lines}
            . "$LEAVE"
            is_ours() { true; }; take_lock() { true; }; stop_everything() { true; }
            remove_files() { true; }; check_nothing_is_left() { true; }
            reset_machine
            nft list tables; { ip route; ip -6 route; } | sed -E '/ proto (2|kernel) /d; s/ (via|dev) .*//'`,
            {
                TOOLS: ["ip", "nft"].map((name) => path.dirname(tool(name))).join(":"),
                LEAVE: path.join(agentFolder, "visits/leave.sh"),
                WORK: "/run/work",
                BIN: "/run/bin",
            },
        );
        assert.equal(status, 0, output);
        return output.trim().split("\n");
    }
    const own = ["table ip own", "198.51.100.0/24"];

    it("removes the tables of kube-proxy and Felix, and Felix's routes", () => {
        const calico = `for table in ip{,6}" "{kube-proxy,calico} "arp calico-arp"; do nft "add table $table"; done
            ip route add blackhole 10.244.1.0/24 proto 80
            ip route add 10.244.2.0/24 via 192.0.2.12 proto 80
            ip route add blackhole fd00:10:244::/122 proto 80`;
        assert.deepEqual(leftAfter(calico), own);
    });

    it("removes the routes of Calico's BIRD, and not those of the host's own", () => {
        const route = "ip route add 10.244.2.0/24 via 192.0.2.12 proto 12";
        assert.deepEqual(leftAfter(`${route}; mkdir /run/calico; touch /run/calico/bird.ctl`), own);
        assert.deepEqual(leftAfter(route), ["table ip own", "10.244.2.0/24", "198.51.100.0/24"]);
    });
});
