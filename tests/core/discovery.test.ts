// tests/real/slow/discovery.test.ts holds the documents against a real API server.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { discoveryDocuments } from "../../core/control-plane/discovery";
import { publishingWarnings } from "../../core/planner/publishing";
import { checkArguments, resolveSettings } from "../../core/validate";
import { newKey } from "../support/certificates";
import { minimal } from "../support/clusters";

const key = newKey();
const described = (issuer, ...kubeApiserverExtraFlags) => ({
    ...minimal,
    apiServer: { publicDiscovery: true, serviceAccountIssuers: [issuer] },
    kubeApiserverExtraFlags,
});
const documentsOf = (description) => discoveryDocuments(resolveSettings(description), [key]);
const about = (problems) => problems.filter(({ path }) => path === "apiServer.publicDiscovery");

describe("apiServer.publicDiscovery", () => {
    const issuer = "https://a.example.com";

    it("is refused where the API server would serve nothing to anonymous users", () => {
        for (const other of ["kubernetes", "http://a.example.com", `${issuer}/?a`]) {
            assert.match(about(checkArguments(described(other)).errors)[0].message, /https URL/);
        }
        assert.match(about(checkArguments(described(issuer, "--anonymous-auth=false")).errors)[0].message, /turns off/);
    });

    it("warns of a file of the user's that decides in its place", () => {
        for (const flag of ["authentication-config", "service-account-key-file"]) {
            const { warnings } = checkArguments(described(issuer, `--${flag}=/etc/kubernetes/own`));
            assert.match(about(warnings)[0].message, new RegExp(flag));
        }
    });

    it("follows the flags that replace the issuer and the keys' place", () => {
        const flags = [
            "--service-account-issuer=https://b.example.com",
            "--service-account-jwks-uri=https://c.example.com/k",
        ];
        const { issuer: named, jwks_uri } = JSON.parse(documentsOf(described(issuer, ...flags)).configuration);
        assert.deepEqual([named, jwks_uri], ["https://b.example.com", "https://c.example.com/k"]);
    });

    it("warns of a plan that leaves no time to publish a new key", () => {
        const stages = (...phases) =>
            phases.map((serviceAccountKey) => ({ step: { rotation: { serviceAccountKey } } }));
        const settings = resolveSettings(described(issuer));
        assert.match(publishingWarnings(settings, stages(1, 2, 3))[0].message, /--step/);
        assert.deepEqual(publishingWarnings(settings, stages(1, 1)), []);
        assert.deepEqual(publishingWarnings(resolveSettings(minimal), stages(1, 2, 3)), []);
    });

    it("gives no document that would be false", () => {
        assert.equal(
            documentsOf({ ...minimal, apiServer: { serviceAccountIssuers: ["kubernetes"] } }).configuration,
            "",
        );
        const foreign = described(issuer, "--service-account-signing-key-file=/etc/kubernetes/own.key");
        assert.deepEqual(documentsOf(foreign), { configuration: "", keys: "" });
    });
});
