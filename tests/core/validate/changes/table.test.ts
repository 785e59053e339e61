import assert from "node:assert/strict";
import { test } from "node:test";
import { isDeepStrictEqual } from "node:util";
import { addonManifests } from "../../../../core/addons";
import { facts } from "../../../../core/validate/changes/facts";
import { changeTable } from "../../../../core/validate/changes/table";
import { controlPlaneFiles, staticPods } from "../../../../core/control-plane";
import { kubeletConfiguration } from "../../../../core/kubelet/configuration";
import { runtimePart } from "../../../../core/node/runtime";
import { checkArguments, resolveSettings } from "../../../../core/validate";
import { clusterRecord } from "../../../../core/validate/transitions";
import { controllersOf } from "../../../../core/topology";
import { declaredArguments } from "../../../../scripts/generate/declarations";
import { standard } from "../../../support/clusters";
import { changed } from "../../../support/descriptions";
import { examples, updates } from "./examples";

const rowOf = (argument) =>
    argument.replace(/^(nodes|pools|charts|staticPods|host\.files|runtime\.registries)\.[^.]+/, "$1.<name>");
const apply = (description, changes) =>
    Object.entries(changes).reduce((result, [at, value]) => changed(result, at.split("."), value), description);

/** The issuers judge supplied roots (issuers.test.ts). The others hold a document, or can have only one value. */
const withoutExample = /^pki\.existing\.|(Cert|Key|\.crds|^apiServer\.serviceIp)$/;

test("every argument has a row, and every row an argument", () => {
    // A list's items, and the parts of one root or step, change as a whole.
    const documented = declaredArguments()
        .filter(({ doc, path }) => doc !== undefined && !/\[\]|^runtime\.handlers\.|^pki\.\w+\.\w+\./.test(path))
        .map(({ path }) => path);
    const leaves = documented.filter((path) => !documented.some((other) => other.startsWith(`${path}.`)));
    assert.deepEqual(Object.keys(changeTable).sort(), leaves.sort());
});

test("every argument that a fact speaks for is a warning or refused", () => {
    const mild = Object.values(facts).flatMap(({ arguments: [argument] }) =>
        argument === "nodes" || /warning|refused/.test(changeTable[argument]?.[0]) ? [] : [argument],
    );
    assert.deepEqual(mild, []);
});

function running(settings) {
    const [controller] = controllersOf(settings);
    const objects = addonManifests(settings).flatMap(({ objects }) => objects);
    return [
        staticPods(settings, controller),
        controlPlaneFiles(settings, controller),
        objects.filter(({ kind }) => kind === "Deployment" || kind === "DaemonSet"),
        kubeletConfiguration(settings),
        runtimePart(settings).files,
    ];
}

test("each row gives the outcome of a real change, and what was accepted can be taken back", () => {
    const tried = Object.keys(examples).map(rowOf);
    assert.deepEqual(
        Object.keys(changeTable).filter((row) => !tried.includes(row) && !withoutExample.test(row)),
        [],
    );
    const usual = resolveSettings(standard);
    const faults = [];
    for (const [argument, [value, context]] of Object.entries(examples)) {
        const [outcome] = changeTable[rowOf(argument)];
        const first = apply(standard, context ?? {});
        const extra = argument === "etcd.mode" ? { "etcd.endpoints": [] } : {};
        const { settings, errors } = checkArguments(apply(first, { [argument]: value, ...extra }));
        if (!settings) {
            faults.push(`${argument}: ${errors[0].message}`);
            continue;
        }
        const earlier = context ? resolveSettings(first) : usual;
        const [before, after] = [clusterRecord(earlier), clusterRecord(settings)];
        const findings = updates(before, after);
        const found = findings.errors.length > 0 ? "refused" : findings.warnings.length > 0 ? "warning" : "quiet";
        if (found !== outcome.replace(/harmless|restart/, "quiet")) faults.push(`${argument} is ${found}`);
        if (found !== "refused" && updates(before, after, before).errors.length > 0)
            faults.push(`${argument} is final`);
        if (outcome === "harmless" && !isDeepStrictEqual(running(earlier), running(settings))) {
            faults.push(`${argument} restarts something`);
        }
    }
    assert.deepEqual(faults, []);
});
