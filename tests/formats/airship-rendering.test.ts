import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { toYamlStream } from "../../core/manifest";
import type { Problem } from "../../core/problems";
import { renderSite } from "../../formats/airship";
import { parseYaml } from "../../formats/yaml";
import { airshipDocument, layeringPolicy, type DocumentOptions } from "../support/airship";
import { linesOf, refusal } from "../support/inputs";

const network = (data: unknown, options?: DocumentOptions, name = "net") =>
    airshipDocument("promenade/KubernetesNetwork/v1", name, data, options);
const values = (name: string, data: unknown, options?: DocumentOptions) =>
    airshipDocument("test/Values/v1", name, data, options);
const from = (name: string, path: string, dest: unknown, src = {}) => ({
    src: { schema: "test/Values/v1", name, path, ...src },
    dest: typeof dest === "string" ? { path: dest } : dest,
});
const labels = { role: "base" };

function renderWith(warnings: Problem[], ...documents: unknown[]) {
    return renderSite([{ path: "f", documents: parseYaml(toYamlStream(documents), "f") }], undefined, warnings).network
        ?.value;
}
const render = (...documents: unknown[]) => renderWith([], layeringPolicy, ...documents);
const failure = (...documents: unknown[]) => refusal(() => render(...documents));

describe("layering", () => {
    const base = network(
        { a: { x: 1, y: 2 }, list: [3, 4], b: 5 },
        { layer: "global", abstract: true, labels },
        "base",
    );
    const own = { a: { x: 7, z: null }, list: [8], c: 9 };
    const cases: [string[], unknown][] = [
        [["merge ."], { a: { x: 7, y: 2, z: null }, list: [8], b: 5, c: 9 }],
        [["merge .data.a"], { a: { x: 7, y: 2, z: null }, list: [3, 4], b: 5 }],
        [["merge .list[0]"], { a: { x: 1, y: 2 }, list: [8, 4], b: 5 }],
        [["replace .a", "replace .c"], { a: { x: 7, z: null }, list: [3, 4], b: 5, c: 9 }],
        [["replace ."], own],
        [["delete .a.y", "delete .list[0]"], { a: { x: 1 }, list: [4], b: 5 }],
        [["delete .", "merge .c"], { c: 9 }],
    ];
    for (const [actions, expected] of cases) {
        it(`applies ${actions.join(", ")}`, () =>
            assert.deepEqual(render(base, network(own, { parent: labels, actions })), expected));
    }

    it("deletes the first equal value, as Deckhand does, and warns", () => {
        const warnings: Problem[] = [];
        const twins = network({ a: 1, b: 1 }, { layer: "global", abstract: true, labels }, "base");
        assert.deepEqual(
            renderWith(warnings, layeringPolicy, twins, network({}, { parent: labels, actions: ["delete .b"] })),
            { b: 1 },
        );
        assert.match(linesOf(warnings), /removes \.a instead/);
    });

    it("takes the closest parent that has all the labels, or none", () => {
        const closer = network(
            { closer: true },
            { layer: "type", abstract: true, labels: { ...labels, more: "x" } },
            "closer",
        );
        assert.deepEqual(render(base, closer, network({}, { parent: labels })), { closer: true });
        assert.deepEqual(render(base, network({ own: 1 }, { parent: { ...labels, absent: "x" } })), { own: 1 });
    });

    it("lets a replacement stand in as a source and as a parent", () => {
        const documents = [
            values("v", { a: 1, b: 2 }, { layer: "global", labels }),
            values("v", { b: 3 }, { layer: "type", replacement: true, parent: labels }),
            values("child", { c: 4 }, { parent: labels }),
            network({}, { substitutions: [from("v", ".", ".v"), from("child", ".", ".child")] }),
        ];
        assert.deepEqual(render(...documents), { v: { a: 1, b: 3 }, child: { a: 1, b: 3, c: 4 } });
    });

    it("layers the replacements of one document on each other, in any order", async () => {
        const documents = [
            values("v", { a: 1, b: 1, c: 1 }, { layer: "global", labels }),
            values("v", { b: 2, c: 2 }, { layer: "type", replacement: true, parent: labels }),
            values("v", { c: 3 }, { replacement: true, parent: labels }),
            network({}, { substitutions: [from("v", ".", ".v")] }),
        ];
        for (const ordered of [documents, documents.toReversed()]) {
            const warnings: Problem[] = [];
            assert.deepEqual(renderWith(warnings, layeringPolicy, ...ordered), { v: { a: 1, b: 2, c: 3 } });
            assert.match(linesOf(warnings), /^f:\d+: .*"v" is replaced at f:\d+ too[^\n]*$/);
        }
        assert.match(await failure(...documents, documents[2]), /"v" is also at/);
    });

    it("warns of a misspelt step, and of a selector that finds nothing", () => {
        const document = network({}, { parent: { role: "bsae" } });
        const warnings: Problem[] = [];
        renderWith(warnings, layeringPolicy, { ...document, metadata: { ...document.metadata, substitution: [] } });
        assert.match(linesOf(warnings), /substitution has no effect.*mean substitutions\?\n.*selects no parent/);
    });

    it("needs a policy only where something is layered", async () => {
        assert.deepEqual(
            renderWith(
                [],
                values("v", { a: 1 }, { layer: "any" }),
                network({}, { substitutions: [from("v", ".a", ".b")] }),
            ),
            { b: 1 },
        );
        assert.match(
            await refusal(() => renderWith([], base, network({}, { parent: labels }))),
            /"net" selects a parent, which needs a deckhand\/LayeringPolicy/,
        );
    });

    const child = network({}, { parent: labels });
    const refused: [string, unknown[], RegExp][] = [
        ["an unknown layer", [network({}, { layer: "rack" })], /"net" is in layer rack/],
        [
            "a tie",
            [base, network({}, { layer: "global", labels }, "twin"), child],
            /"net" selects both .*"base" at f:\d+ and .*"twin"/,
        ],
        ["a parent in the same layer", [network({}, { labels }, "base"), child], /not in a higher layer/],
        ["a parent of another schema", [values("v", {}, { layer: "global", labels }), child], /another schema/],
        [
            "a selector without actions",
            [base, network({}, { parent: labels, actions: [] })],
            /both parentSelector and actions/,
        ],
        [
            "a merge of nothing",
            [base, network({}, { parent: labels, actions: ["merge .a"] })],
            /^f:\d+: .*"net" cannot merge \.a\. /,
        ],
        [
            "a delete of nothing",
            [base, network({}, { parent: labels, actions: ["delete .q"] })],
            /"net" cannot delete \.q\. /,
        ],
        [
            "an unknown method",
            [base, network({}, { parent: labels, actions: ["append ."] })],
            /merge, replace and delete/,
        ],
        ["a repeated name", [network({}), network({}, { layer: "type" })], /"net" is also at f:\d+/],
        [
            "a replacement of nothing",
            [network({}, { replacement: true })],
            /selects no parent of the same schema and name/,
        ],
        [
            "a replaced replacement",
            [
                network({}, { layer: "global", labels }),
                network({}, { layer: "type", replacement: true, parent: labels, labels: { second: "x" } }),
                network({}, { replacement: true, parent: { second: "x" } }),
            ],
            /a replacement itself/,
        ],
        ["two networks", [network({}), network({}, {}, "other")], /"other" clashes with/],
    ];
    for (const [name, documents, expected] of refused)
        it(`refuses ${name}`, async () => assert.match(await failure(...documents), expected));
});

describe("substitution", () => {
    const source = values("v", {
        s: "host:8443",
        list: [{ n: 1 }, { n: 2 }],
        "x.y": "",
        off: false,
        nothing: null,
        money: "$& \\1\\n",
    });
    const substituted = (data: unknown, ...substitutions: object[]) => render(source, network(data, { substitutions }));
    const cases: [string, unknown, object[], unknown][] = [
        [
            "indexes",
            {},
            [from("v", ".list[-1].n", ".a"), from("v", "$.list[*].n", ".b"), from("v", ".'x.y'", ".c")],
            { a: 2, b: 1, c: "" },
        ],
        ["missing maps and short lists", {}, [from("v", ".off", ".a.b[2].c")], { a: { b: [{}, {}, { c: false }] } }],
        [
            "a list of destinations",
            {},
            [from("v", ".s", [{ path: ".a" }, { path: ".b" }])],
            { a: "host:8443", b: "host:8443" },
        ],
        [
            "a map at the root, then a later write",
            { k: 0 },
            [from("v", ".list[0]", "."), from("v", ".off", ".n")],
            { k: 0, n: false },
        ],
        [
            "a pattern",
            { a: "P and P", b: "none" },
            [
                from("v", ".off", [
                    { path: ".a", pattern: "P" },
                    { path: ".b", pattern: "P" },
                ]),
            ],
            { a: "False and False", b: "none" },
        ],
        [
            "Python's syntax",
            { a: "AB\n" },
            [from("v", ".money", { path: ".a", pattern: "(?i)\\A(?P<x>a)b$" })],
            { a: "$& A\n\n" },
        ],
        [
            "a source pattern",
            {},
            [
                from("v", ".s", ".a", { pattern: "^(.*):(\\d+)", match_group: 2 }),
                from("v", ".s", ".b", { pattern: "^z" }),
            ],
            { a: "8443", b: "host:8443" },
        ],
        [
            "recursion to a depth",
            { a: ["P", { b: "P" }] },
            [from("v", ".s", { path: ".a", pattern: "P", recurse: { depth: 1 } })],
            { a: ["host:8443", { b: "P" }] },
        ],
        [
            "recursion without a limit",
            { a: { b: ["P"] } },
            [from("v", ".s", { path: ".", pattern: "P", recurse: { depth: -1 } })],
            { a: { b: ["host:8443"] } },
        ],
    ];
    for (const [name, data, substitutions, expected] of cases)
        it(`handles ${name}`, () => assert.deepEqual(substituted(data, ...substitutions), expected));

    it("follows chains, takes plain text whole, and lets a child override what its parent was given", () => {
        const documents = [
            network({ b: "own" }, { parent: labels }),
            network(
                {},
                {
                    layer: "global",
                    abstract: true,
                    labels,
                    substitutions: [from("middle", ".m", [{ path: ".a" }, { path: ".b" }])],
                },
                "base",
            ),
            values("middle", {}, { substitutions: [from("plain", ".ignored", ".m")] }),
            values("plain", "text"),
        ];
        assert.deepEqual(render(...documents), { a: "text", b: "own" });
    });

    it("leaves alone the documents that the network does not need", () => {
        assert.deepEqual(
            render(network({ a: 1 }), values("chart", {}, { substitutions: [from("passphrase", ".", ".a")] })),
            { a: 1 },
        );
    });

    const refused: [string, object, RegExp][] = [
        [
            "a missing source",
            from("absent", ".a", ".b"),
            /^f:\d+: .*"net" cannot take \.a from test\/Values\/v1 "absent"\. No input has/,
        ],
        [
            "a missing path",
            from("v", ".a.b", ".b"),
            /"net" cannot take \.a\.b from .*"v"\. That document, at f:\d+, has no value there/,
        ],
        ["a null", from("v", ".nothing", ".b"), /has no value there/],
        ["a write through text", from("v", ".s", ".text.a"), /\.a is applied to something that is not a map/],
        ["a path without a dot", from("v", ".s", "a"), /a is not a path/],
        ["a prototype", from("v", ".s", ".__proto__.polluted"), /is not a path/],
        ["a huge index", from("v", ".s", ".a[999999999]"), /far outside the list/],
        [
            "a pattern on nothing",
            from("v", ".s", { path: ".absent", pattern: "P" }),
            /dest\.pattern needs text at \.absent/,
        ],
        ["a broken pattern", from("v", ".s", { path: ".text", pattern: "(" }), /not a regular expression/],
        [
            "a pattern that would never end",
            from("v", ".s", { path: ".text", pattern: "(a+)+b" }),
            /more than 2 seconds/,
        ],
    ];
    for (const [name, entry, expected] of refused) {
        it(`refuses ${name}`, async () =>
            assert.match(await refusal(() => substituted({ text: "a".repeat(80) }, entry)), expected));
    }

    it("refuses an abstract source, an encrypted one and a cycle", async () => {
        const reader = network({}, { substitutions: [from("a", ".x", ".x")] });
        assert.match(await failure(reader, values("a", { x: 1 }, { abstract: true })), /or it is abstract/);
        const wrapped = airshipDocument("pegleg/PeglegManagedDocument/v1", "w", {
            encrypted: { by: "x" },
            managedDocument: values("a", "cipher"),
        });
        assert.match(await failure(reader, wrapped), /"a" is encrypted/);
        const cycle = [
            values("a", {}, { substitutions: [from("b", ".p", ".x")] }),
            values("b", {}, { substitutions: [from("a", ".q", ".p")] }),
        ];
        assert.match(await failure(reader, ...cycle), /cycle: .*"a" reads \.p from .*"b"; .*"b" reads \.q from .*"a"/);
    });

    it("stops documents that double at each step", async () => {
        const step = (n: number) =>
            values(`v${n}`, {}, { substitutions: [from(`v${n - 1}`, ".", [{ path: ".a" }, { path: ".b" }])] });
        const doubling = [
            values("v0", { text: "x".repeat(100_000) }),
            ...Array.from({ length: 40 }, (_, n) => step(n + 1)),
        ];
        assert.match(
            await failure(network({}, { substitutions: [from("v40", ".", ".a")] }), ...doubling),
            /more than 5000000 values/,
        );
    });
});
