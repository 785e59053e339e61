import assert from "node:assert/strict";
import { BlockList } from "node:net";
import { describe, it } from "node:test";
import fc from "fast-check";
import {
    canonicalHost,
    isHostName,
    isLoopback,
    isUnicast,
    parseAddress,
    splitHostPort,
} from "../../core/network/addresses";
import {
    cidrContains,
    cidrHost,
    cidrsOverlap,
    enclosingCidr,
    formatCidr,
    lastAddress,
    parseCidr,
} from "../../core/network/cidr";

const seeded = { seed: 20, numRuns: 500 };
const addressesOf = (family) =>
    (family === 4 ? fc.ipV4() : fc.ipV6()).map(parseAddress).filter((address) => address !== undefined);
const rangesOf = (family) =>
    fc
        .tuple(addressesOf(family), fc.integer({ min: 0, max: family === 4 ? 32 : 128 }))
        .map(([address, prefix]) => enclosingCidr(`${address.text}/${prefix}`));

describe("addresses", () => {
    it("are read strictly", () => {
        for (const text of [
            "010.0.0.1",
            "10.1",
            "0x0a.0.0.1",
            "10.0.0.256",
            " 10.0.0.1",
            "fe80::1%eth0",
            "::ffff:10.0.0.1",
            "1::2::3",
            "",
        ]) {
            assert.equal(parseAddress(text), undefined, text);
        }
    });

    it("have one spelling", () => {
        assert.equal(canonicalHost("FD00:0000:0:0:1:0:0:000A"), "fd00::1:0:0:a");
        assert.equal(canonicalHost("64:ff9b::10.0.0.1"), "64:ff9b::a00:1");
        assert.equal(canonicalHost("API.Example.com"), "api.example.com");
    });

    it("are spelt as a URL spells them, since certificates that exist name them so", () => {
        const groups = fc.array(fc.constantFrom("0", "0000", "1", "0A0", "fffe"), { minLength: 8, maxLength: 8 });
        const check = (text) => assert.equal(`[${canonicalHost(text)}]`, new URL(`http://[${text}]`).hostname);
        fc.assert(
            fc.property(
                groups.map((parts) => parts.join(":")),
                check,
            ),
            seeded,
        );
    });

    it("are told from those that no other machine can dial", () => {
        const hosts = ["126.255.255.255", "127.0.0.0", "127.255.255.255", "128.0.0.0", "::", "0::01", "::2"];
        assert.deepEqual(hosts.filter(isLoopback), ["127.0.0.0", "127.255.255.255", "0::01"]);
        for (const text of ["0.0.0.0", "224.0.0.0", "239.255.255.255", "255.255.255.255", "::", "ff02::1"])
            assert.ok(!isUnicast(parseAddress(text)), text);
        for (const text of ["0.0.0.1", "223.255.255.255", "240.0.0.0", "::1", "feff::1"])
            assert.ok(isUnicast(parseAddress(text)), text);
    });

    it("are not taken for names", () => {
        for (const text of ["10.1", "1.2.3.4.5", "0x7f", "a..b", "-a", "a_b", `${"a".repeat(64)}.b`])
            assert.ok(!isHostName(text), text);
        for (const text of ["a", "1a", "10.example.com"]) assert.ok(isHostName(text), text);
    });

    it("split from a port", () => {
        assert.deepEqual(splitHostPort("[fd00::1]:5353"), { host: "fd00::1", port: 5353 });
        assert.deepEqual(splitHostPort("10.0.0.1:53"), { host: "10.0.0.1", port: 53 });
        assert.deepEqual(splitHostPort("fd00::1:53"), { host: "fd00::1:53" });
    });
});

describe("ranges", () => {
    it("are read strictly", () => {
        for (const text of [
            "010.0.0.0/8",
            "10.0.0.0/08",
            "10.0.0.0/33",
            "10.0.0.1/24",
            "10.0.0.0",
            "10/8",
            "fd00::/129",
            "fd00::1/64",
            "/",
        ]) {
            assert.equal(parseCidr(text), undefined, text);
        }
    });

    it("number their hosts as Terraform's cidrhost does", () => {
        assert.equal(cidrHost(parseCidr("10.12.112.0/20"), 268), "10.12.113.12");
        assert.equal(cidrHost(parseCidr("fd00:fd12:3456:7800::/56"), 34), "fd00:fd12:3456:7800::22");
        assert.equal(cidrHost(parseCidr("10.3.0.0/29"), 10), undefined);
        assert.equal(cidrHost(parseCidr("255.255.255.254/31"), 2), undefined);
    });

    it("end at their last address, however large or small", () => {
        const ends = ["0.0.0.0/0", "10.0.0.0/30", "10.0.0.0/31", "10.0.0.1/32", "fd00::/56"]
            .map(parseCidr)
            .map(lastAddress);
        assert.deepEqual(ends, ["255.255.255.255", "10.0.0.3", "10.0.0.1", "10.0.0.1", "fd00::ff:ffff:ffff:ffff:ffff"]);
    });

    for (const family of [4, 6]) {
        it(`of IPv${family} agree with Node's own arithmetic at their edges and elsewhere`, () => {
            const check = (range, other) => {
                assert.deepEqual(parseCidr(formatCidr(range)), range);
                const holds = ({ text, prefix }, address) => {
                    const oracle = new BlockList();
                    oracle.addSubnet(text, prefix, `ipv${family}`);
                    return oracle.check(address, `ipv${family}`);
                };
                // The range that is twice as large has this one's ends, and the addresses just past one of them.
                const outer = enclosingCidr(`${range.text}/${Math.max(range.prefix - 1, 0)}`);
                const halves = [outer.text, lastAddress(outer)].map((end) => enclosingCidr(`${end}/${range.prefix}`));
                for (const text of [other, ...halves].flatMap((it) => (it ? [it.text, lastAddress(it)] : [])))
                    assert.equal(cidrContains(range, { family, text }), holds(range, text));
                assert.equal(cidrsOverlap(range, other), holds(range, other.text) || holds(other, range.text));
            };
            fc.assert(fc.property(rangesOf(family), rangesOf(family), check), seeded);
        });
    }

    it("of two families never overlap", () => {
        assert.equal(cidrsOverlap(parseCidr("0.0.0.0/0"), parseCidr("::/0")), false);
    });
});
