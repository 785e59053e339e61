// The package's schema, as Pulumi sees it.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { pulumiSchema } from "../../scripts/generate/pulumi-schema";
import { repository } from "../support/engine";

const schemaText = fs.readFileSync(path.join(repository, "provider/schema.json"), "utf8");
const schema = JSON.parse(schemaText);
const component = schema.resources["cluster-bootstrap:index:ClusterBootstrap"];

test("Pulumi's analyser accepts the component, and provider/schema.json is its result", () => {
    assert.ok(pulumiSchema() === schemaText, "provider/schema.json is out of date: run `npm run generate`");
});

test("the schema has descriptions, enums and secret marks", () => {
    const groups = [
        component.inputProperties,
        component.properties,
        ...Object.values(schema.types).map((type) => type.properties ?? {}),
    ];
    assert.deepEqual(
        groups.flatMap(Object.entries).filter(([, { description }]) => !description),
        [],
    );
    assert.deepEqual(
        schema.types["cluster-bootstrap:index:Issuer"].enum.map(({ value }) => value),
        ["tls", "builtin"],
    );
    const secrets = (properties) => Object.keys(properties).filter((name) => properties[name].secret);
    assert.deepEqual(secrets(component.properties), [
        "kubeconfig",
        "breakGlassKubeconfig",
        "kubeletKubeconfig",
        "assets",
    ]);
    assert.deepEqual(secrets(schema.types["cluster-bootstrap:index:ExistingCa"].properties), ["key"]);
});
