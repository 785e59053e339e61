import assert from "node:assert/strict";
import { it } from "node:test";
import * as versions from "../../core/releases/versions";

it("knows Kubernetes 1.32 to 1.37, each with a supported etcd that has no known fault", () => {
    assert.equal(versions.supportedKubernetes, "1.32 to 1.37");
    for (const minor of versions.kubernetesMinors) {
        const { etcd } = versions.kubernetesRelease(`${minor}.9`)!;
        assert.ok(versions.isSupportedEtcd(etcd) && !versions.etcdFault(etcd), minor);
    }
    for (const version of ["1.31.9", "1.38.0", "1.3.2", "2.32.0", "latest"]) {
        assert.equal(versions.kubernetesRelease(version), undefined, version);
    }
});

it("compares releases by number, not as text", () => {
    assert.ok(versions.compareVersions("3.5.9", "3.5.11") < 0);
    assert.equal(versions.compareVersions("v3.5.16-0", "3.5.16"), 0);
    assert.equal(versions.minorDistance("1.34.9", "1.36.0"), 2);
    assert.equal(versions.compareVersions("1.36", "1.36.0-rc.1+build"), 0);
    assert.equal(versions.minorAfter("v3.9.16-0"), "3.10");
});

it("gives etcd's image one revision", () => {
    assert.deepEqual(["3.5.16", "3.5.16-1"].map(versions.etcdImageTag), ["3.5.16-0", "3.5.16-1"]);
});
