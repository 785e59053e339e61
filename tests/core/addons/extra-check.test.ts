import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { compactCrds } from "../../../core/addons/calico/crds";
import { toYamlStream } from "../../../core/manifest";
import { checkArguments, checkPartial, unknownValue } from "../../../core/validate";
import { addonsOf } from "../../support/addons";
import { cilium, standard } from "../../support/clusters";
import { calicoObject, manifest, networkPolicy, refusedManifests, soundManifests } from "../../support/extra-manifests";

function judge(own: string, changes: object = {}, more: object = {}) {
    const { errors, warnings } = checkArguments({ ...standard, ...changes, extraManifests: { own, ...more } });
    for (const { path } of [...errors, ...warnings]) assert.equal(path, "extraManifests.own");
    return { errors: errors.map(({ message }) => message), warnings: warnings.map(({ message }) => message) };
}

const content = { errors: [], warnings: [] };
const widget = manifest("example.com/v1", "Widget");
const versions = "[{name: v1, served: true}, {name: v0, served: false}]";
const widgets = manifest(
    "apiextensions.k8s.io/v1",
    "CustomResourceDefinition",
    `spec: {group: example.com, names: {kind: Widget}, versions: ${versions}}`,
);
const elsewhere = manifest("v1", "ConfigMap", "", "trial, namespace: monitoring");
const peerOfV3 = manifest("projectcalico.org/v3", "BGPPeer");

describe("an extra manifest", () => {
    for (const [text, expected] of refusedManifests) {
        it(`is refused with ${expected.source}`, () => {
            const { errors, warnings } = judge(text);
            assert.deepEqual([errors.length, warnings], [1, []], errors.join("\n"));
            assert.match(errors[0]!, expected);
            assert.doesNotMatch(errors[0]!, /s3cret/);
        });
    }

    const warned: [string, RegExp, object?][] = [
        [peerOfV3, /use apiVersion crd\.projectcalico\.org\/v1/],
        [widget, /Widget of example\.com\/v1 has no CustomResourceDefinition/],
        [manifest("cilium.io/v2", "CiliumNetworkPolicy"), /has no CustomResourceDefinition/],
        [calicoObject("BGPPeer", "{}"), /has no CustomResourceDefinition/, cilium],
        [manifest("cilium.io/v2", "CiliumL2AnnouncementPolicy"), /use apiVersion cilium\.io\/v2alpha1/, cilium],
        [calicoObject("BgpPeer", "{}"), /did you mean BGPPeer/],
        [manifest("networking.k8.io/v1", "Ingress"), /did you mean apiVersion networking\.k8s\.io\/v1/],
        [manifest("resource.k8s.io/v1", "DeviceClass"), /before Kubernetes 1\.34/, { kubernetesVersion: "1.33.4" }],
        [elsewhere, /namespace monitoring is in no manifest/],
        [calicoObject("BGPPeer", "{peerIp: 192.0.2.1}"), /spec\.peerIp is no field.*did you mean peerIP/],
        [calicoObject("Tier", "{}\norder: 1"), /, order is no field.*indentation/],
        [calicoObject("Tier", "{constructor: 1}"), /spec\.constructor is no field/],
        [calicoObject("NetworkPolicy", "{egress: [{action: Accept}]}"), /one of Allow, Deny, Log, Pass/],
        [calicoObject("NetworkSet", "\n  nets:\n  -"), /spec\.nets\[0\] is empty/],
        [networkPolicy("{podSelector: {app: web}}"), /spec\.podSelector\.app is no field/],
        [calicoObject("BGPPeer", "{}"), /needs BGP/, { networkEncapsulation: "vxlan" }],
        [calicoObject("IPPool", "{ipipMode: Always}"), /needs BGP/, { networkEncapsulation: "vxlan" }],
        [calicoObject("Tier", "{order: a}"), /must be a number/, { calico: { crds: toYamlStream(compactCrds()) } }],
    ];
    for (const [text, expected, changes] of warned) {
        it(`draws the warning ${expected.source}`, () => {
            const { errors, warnings } = judge(text, changes);
            assert.deepEqual([errors, warnings.length], [[], 1], warnings.join("\n"));
            assert.match(warnings[0]!, expected);
        });
    }

    it("passes without a word when it is sound", () => {
        for (const text of soundManifests) assert.deepEqual(judge(text), content, text);
        assert.deepEqual(judge(manifest("cilium.io/v2", "CiliumNetworkPolicy"), cilium), content);
    });

    it("loses the keys without a value in Calico's objects, and in no others", () => {
        const own = `${calicoObject("NetworkPolicy", "{order: , egress: [{source: }]}")}---\n${widget}spec: {size: }`;
        const { get } = addonsOf({ extraManifests: { own } });
        assert.deepEqual(get("NetworkPolicy", "trial").spec, { egress: [{}] });
        assert.deepEqual(get("Widget", "trial").spec, { size: null });
    });

    it("may rely on what another entry defines", () => {
        const service = manifest("apiregistration.k8s.io/v1", "APIService", "", "v3.projectcalico.org");
        const more = { widgets, service, space: manifest("v1", "Namespace", "", "monitoring") };
        assert.deepEqual(judge([widget, elsewhere, peerOfV3].join("---\n"), {}, more), content);
        assert.match(judge(widget.replace("/v1", "/v0"), {}, more).errors.join(), /use apiVersion example\.com\/v1$/);
    });

    it("may rely on an entry that is not known yet", () => {
        const extraManifests = { widget, elsewhere, later: unknownValue };
        const { errors, warnings } = checkPartial({ ...standard, extraManifests });
        assert.deepEqual({ errors, warnings }, content);
    });

    it("says a thing once, and counts what is too much to list", () => {
        const many = Array.from({ length: 50 }, (_, index) => index);
        assert.equal(judge(many.map((index) => widget.replace("trial", `w${index}`)).join("---\n")).warnings.length, 1);
        const { errors } = judge(manifest("v1", "ConfigMap", `data: {${many.map((index) => `k${index}: 1`).join()}}`));
        assert.deepEqual([errors.length, errors.at(-1)], [21, "has 30 more; mend those above to see them"]);
    });
});
