import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { describe, it } from "node:test";
import { readKubernetesMap, readKubernetesYaml } from "../../core/kubernetes-yaml";
import { toYaml } from "../../core/manifest";
import { skipWithout, tool } from "../support/tools";

const words = (
    "y N yes No ON off oN true TRUE tRUE ~ null 0 -0 +7 0644 -0644 0o17 0O17 0x1F 0X1f -0x1f 0b11 0B1 08 0_8 1_000 1_ _1 " +
    "0x 1.5 1. .5 1e3 1E-2 1_0.5 1e 1.2.3 12:30 2024-01-02 2024-01-02T03:04:05Z 500m 10% = <<"
).split(" ");

function byKubectl(spec: string): unknown {
    const input = `apiVersion: example.com/v1\nkind: Sample\nmetadata: { name: a }\nspec:\n${spec.replace(/^/gm, "  ")}`;
    const flags = ["label", "--local", "--kubeconfig=/dev/null", "-f", "-", "a=b", "-o", "json"];
    return JSON.parse(execFileSync(tool("kubectl"), flags, { input, encoding: "utf8" })).spec;
}

describe("YAML for Kubernetes", () => {
    it("is read as kubectl reads it", { skip: skipWithout("kubectl") }, () => {
        const text = [
            ...words.filter((word) => word !== "-0").map((word, index) => `word${index}: ${word}`),
            "keys: { on: 1, 010: 2, '<<': 3, __proto__: 4 }",
            "first: &first { a: 1, b: 1 }",
            "second: &second { b: 2, c: 2, inner: *first }",
            "below: { <<: *first, a: 3 }",
            "above: { a: 3, <<: *first }",
            "several: { <<: [*first, *second] }",
            "twice: { <<: *first, <<: *second }",
            "nested: { <<: [{ <<: *second, a: 5 }, *first] }",
            "again: &first { d: 4 }",
            "earlier: *second",
            "tagged: [!!str 5, !!int '6', 'yes']",
        ].join("\n");
        assert.deepEqual(readKubernetesMap(text), { map: byKubectl(text) });
    });

    it("is written so that text stays text", { skip: skipWithout("kubectl") }, () => {
        const value = Object.fromEntries(words.map((word) => [word, word]));
        assert.deepEqual(byKubectl(toYaml(value)), value);
    });

    it("keeps every digit of an integer in a configuration", () => {
        const text = "podPidsLimit: 9223372036854775807\n";
        assert.equal(toYaml(readKubernetesMap(text).map), text);
    });

    it("gives each document its line, and goes on after a fault", () => {
        assert.deepEqual(readKubernetesYaml("# none\n---\na: &a 1\n---\nb: *a\n---\nc: 3\n"), {
            documents: [
                { value: { a: 1 }, line: 3 },
                { value: { c: 3 }, line: 7 },
            ],
            faults: ["line 5 has an alias that is undefined; write the value out, or quote it"],
        });
    });

    it("lists the syntax error of each document, and quotes none", () => {
        const { documents, faults } = readKubernetesYaml("a: [b\n---\nc: 1\n...\nd: !s3cret e\n---\nf: *s3cret\n");
        assert.deepEqual(documents, [{ value: { c: 1 }, line: 3 }]);
        assert.deepEqual(
            faults.map((fault) => fault.split(" ", 2)[1]),
            ["2", "5", "7"],
        );
        assert.doesNotMatch(faults.join(), /s3cret/);
    });

    it("takes directives, control characters and a bracket that is closed below its key", () => {
        const text = "%YAML 1.2\n# Colours\n---\na: [\n  \x1bc\n]\n";
        assert.deepEqual(readKubernetesMap(text), { map: { a: ["\x1bc"] } });
    });

    it("gives each alias a copy of its own", () => {
        const { map } = readKubernetesMap("a: &a { b: [1] }\nc: *a\nd: { <<: *a }");
        map.a.b.push(2);
        assert.deepEqual([map.c, map.d], [{ b: [1] }, { b: [1] }]);
    });

    const laughs = Array.from({ length: 30 }, (_, level) => `a${level + 1}: &a${level + 1} [*a${level}, *a${level}]`);
    for (const [text, fault] of [
        ["a: 1\nb: 2\na: 3", /^line 3 .*duplicate key/],
        ["a: &a [*a]", /^line 1 .*expands too far/],
        [`a0: &a0 x\n${laughs.join("\n")}`, /expands too far/],
        [
            `a0: &a0 { b: 1 }\n${laughs.join("\n").replace(/\[(.*), (.*)\]/g, "{ <<: $1, c: $1, d: $2 }")}`,
            /expands too far/,
        ],
        [`a: ${"[".repeat(300)}${"]".repeat(300)}`, /nested more than 200/],
        ["a: !%ff b", /^line 1 is not valid YAML/],
        ["a: [.nan]", /JSON cannot/],
        ["a: .inf", /JSON cannot/],
        ["a: !secret b", /not valid YAML/],
        ["a: { <<: 1 }", /no map/],
        ["a: {{ b }}", /key that is not text/],
        ["a: 1\n---\nb: 2", /^line 3 .*second document/],
        ["/etc/kubelet.yaml", /not a YAML map/],
    ] as const) {
        it(`refuses ${JSON.stringify(text.slice(0, 30))}`, () => assert.match(readKubernetesMap(text).fault!, fault));
    }
});
