// Credentials that an operation is to revoke. Each is seen to work first.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { scriptIn } from "../../support/rendered";
import { until } from "../harness";
import { pki, scriptOf } from "../mistakes/support";
import type { Round } from "./draws";
import type { Site } from "./site";

export interface Credential {
    name: string;
    /** Of the API server, or of etcd. */
    service: "api" | "etcd";
    /** For curl. */
    options: string[];
}

/** Gives `accepted` or `refused`, and throws on any other outcome: a server that is down refuses nothing. */
export async function verdictOn({ lab }: Site, controller: string, { service, options }: Credential) {
    const [authority, place] = service === "api" ? ["ca", "6443/api"] : ["etcd-ca", "2379/version"];
    const { stdout, stderr } = await lab.attemptInHub([
        ...["curl", "-sSo", "/dev/null", "-m5", "--http1.1", "-w", "%{http_code}", ...options],
        ...["--cacert", `${lab.assetDir}/tls/${authority}-bundle.crt`, `https://${lab.address(controller)}:${place}`],
    ]);
    if (stdout === "200") return "accepted";
    if (stdout === "401" || /alert (bad certificate|unknown ca|certificate required)/.test(stderr)) return "refused";
    throw new Error(`${controller} answered ${stdout} ${stderr}`);
}

const bearer = (token: string) => ["-H", `Authorization: Bearer ${token}`];

export const joinToken = ({ lab }: Site, worker: string): Credential => ({
    name: `the join token of ${worker}`,
    service: "api",
    options: bearer(/ token: (\S+)/.exec(scriptIn(scriptOf(lab, worker)))![1]),
});

async function leaf(site: Site, { number, before }: Round, name: string, service: Credential["service"]) {
    const file = site.operator.file(`revoked/${number}-${name}.pem`);
    writeFileSync(file, await site.lab.node(before.controllers[0]).run(`cat ${pki}/${name}.{crt,key}`));
    return { name: `the certificate ${name}`, service, options: ["--cert", file] };
}

/** What the round's root vouches for today. The encryption key vouches for nobody. */
export async function credentialsOf(site: Site, round: Round): Promise<Credential[]> {
    switch (round.root) {
        case "clusterCa":
            return [await leaf(site, round, "admin", "api")];
        case "etcdCa":
            return [await leaf(site, round, "etcd-client", "etcd")];
        case "frontProxyCa": {
            const proxy = await leaf(site, round, "front-proxy-client", "api");
            return [{ ...proxy, options: [...proxy.options, "-H", "X-Remote-User: someone"] }];
        }
        case "serviceAccountKey": {
            const token = await site.operator.kubectl("create", "token", "default", "--duration=24h");
            return [{ name: "a service account's token", service: "api", options: bearer(token) }];
        }
        case "joinTokens":
            return round.before.workers.map((worker) => joinToken(site, worker));
        case "encryptionKey":
            return [];
    }
}

/** From the end of this round on, no controller may accept them. */
export async function expectRevocation(site: Site, { before }: Round, credentials: Credential[]): Promise<void> {
    for (const credential of credentials) {
        const verdict = await until("a verdict", () => verdictOn(site, before.controllers[0], credential), {
            seconds: 20,
        });
        assert.equal(verdict, "accepted", `${credential.name} did not work even before it was revoked`);
        site.revoked.push(credential);
    }
}
