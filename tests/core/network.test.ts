import assert from "node:assert/strict";
import { BlockList } from "node:net";
import { describe, it } from "node:test";
import fc from "fast-check";
import { canonicalHost, formatAddress, isHostName, parseAddress, splitHostPort } from "../../core/network/addresses";
import {
    cidrContains,
    cidrHost,
    cidrSize,
    cidrsOverlap,
    enclosingCidr,
    formatCidr,
    parseCidr,
} from "../../core/network/cidr";

const seeded = { seed: 20, numRuns: 500 };
const addressesOf = (family) =>
    (family === 4 ? fc.ipV4() : fc.ipV6()).map(parseAddress).filter((address) => address !== undefined);
const rangesOf = (family) =>
    fc
        .tuple(addressesOf(family), fc.integer({ min: 0, max: family === 4 ? 32 : 128 }))
        .map(([address, prefix]) => enclosingCidr(`${formatAddress(address)}/${prefix}`));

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
    });

    for (const family of [4, 6]) {
        it(`of IPv${family} agree with Node's own arithmetic at their edges and elsewhere`, () => {
            const check = (range, other) => {
                assert.deepEqual(parseCidr(formatCidr(range)), range);
                const oracle = new BlockList();
                oracle.addSubnet(formatAddress(range), range.prefix, `ipv${family}`);
                const end = range.value + cidrSize(range);
                for (const value of [other.value, range.value - 1n, range.value, end - 1n, end]) {
                    if (value < 0n || value >= cidrSize({ family, prefix: 0 })) continue;
                    const address = { family, value };
                    assert.equal(cidrContains(range, address), oracle.check(formatAddress(address), `ipv${family}`));
                }
                assert.equal(
                    cidrsOverlap(range, other),
                    other.value < end && range.value < other.value + cidrSize(other),
                );
            };
            fc.assert(fc.property(rangesOf(family), rangesOf(family), check), seeded);
        });
    }

    it("of two families never overlap", () => {
        assert.equal(cidrsOverlap(parseCidr("0.0.0.0/0"), parseCidr("::/0")), false);
    });
});
