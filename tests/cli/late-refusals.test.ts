// What only the running program can refuse. The command must end, and say why once.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { before, describe, it } from "node:test";
import { Project, refused, succeeded } from "../support/command";
import { repository, tlsIssuerTools } from "../support/engine";
import { share } from "../support/repetitions";
import { skipWithout, tool } from "../support/tools";

function tlsEnvironment() {
    const plugins = ["tls", "random"].map((name) => path.join(repository, "tests/stand-ins", name));
    return {
        PATH: [path.dirname(tool("pulumi")), ...plugins, process.env.PATH].join(path.delimiter),
        STAND_IN_TOFU: tool("tofu"),
        STAND_IN_PROVIDER_TLS: tool("terraform-provider-tls"),
        STAND_IN_PROVIDER_RANDOM: tool("terraform-provider-random"),
    };
}

for (const issuer of share(["builtin", "tls"], (issuer) => issuer === "builtin")) {
    const skip = skipWithout(...(issuer === "tls" ? tlsIssuerTools : ["pulumi"]));
    describe(`up with the ${issuer} issuer refuses`, { skip }, () => {
        const base = new Project();
        const small = { nodes: { "cp-1": { role: "controller", address: "10.0.1.11" } }, pki: { issuer } };
        const up = (project) => project.up({ env: issuer === "tls" ? tlsEnvironment() : {} });
        before(async () => {
            base.describe(small);
            succeeded(await up(base));
        });

        async function assertRefusedOnce(project, reason) {
            const assets = project.assets();
            const { stderr } = refused(await up(project), reason);
            assert.equal(stderr.split(reason).length, 2, stderr);
            assert.doesNotMatch(stderr, /serializing|Unhandled|cancel/);
            assert.deepEqual(project.assets(), assets);
        }

        it("before the keys, a folder that records another service range", async () => {
            const project = base.copy();
            const ledger = JSON.parse(project.read("assets/.assets.json").replaceAll("10.3.0.", "10.9.0."));
            ledger.record.cluster.pki.issuer = "tls";
            fs.writeFileSync(project.at("assets/.assets.json"), JSON.stringify(ledger));
            await assertRefusedOnce(project, /records the earlier values/);
        });

        it("after the keys, an older copy of the state", async () => {
            const [newer, older] = [base.copy(), base.copy()];
            newer.describe({ ...small, pki: { issuer, renewTrigger: "now" } });
            succeeded(await up(newer));
            fs.cpSync(newer.at("assets"), older.at("assets"), { recursive: true });
            await assertRefusedOnce(older, /holds newer keys than this state/);
        });

        it("while it writes, a folder in an asset's place", async () => {
            const project = base.copy();
            fs.rmSync(project.at("assets/auth/kubeconfig"));
            fs.mkdirSync(project.at("assets/auth/kubeconfig"));
            await assertRefusedOnce(project, /auth\/kubeconfig is a folder/);
        });
    });
}
