import assert from "node:assert/strict";
import { test } from "node:test";
import { kubernetesSdk, typedClassOf } from "../../components/cluster-addons/sdk";

const classOf = (apiVersion, kind) => typedClassOf({ apiVersion, kind, metadata: { name: "a" } });

test("each built-in kind gets the class of the SDK that has its type", () => {
    const membersOf = (module) => (typeof module === "object" ? Object.values(module) : []);
    const classes = membersOf(kubernetesSdk()).flatMap(membersOf).flatMap(membersOf);
    const checked = classes.filter((each) => {
        const [, group, version, kind] = /^kubernetes:(.+)\/(v\d\w*):(\w+)$/.exec(each?.__pulumiType) ?? [];
        // These are Pulumi's own, or no kinds of a cluster.
        if (!kind || ["helm.sh", "yaml", "kustomize", "meta"].includes(group)) return false;
        assert.ok(classOf(group === "core" ? version : `${group}/${version}`, kind) === each, each.__pulumiType);
        return true;
    });
    assert.ok(checked.length > 300, `${checked.length}`);
});

test("a group that only starts like a built-in one gets none", () => {
    for (const [apiVersion, kind] of [
        ["networking.example.com/v1", "Ingress"],
        ["apps.k8s.io/v1", "Deployment"],
        ["rbac.k8s.io/v1", "Role"],
    ]) {
        assert.equal(classOf(apiVersion, kind), undefined, apiVersion);
    }
});
