import fs from "node:fs";
import path from "node:path";
import { leafNames, pkiFileNames } from "../../core/pki/names";
import { compareNames } from "../../core/topology";
import { messageOf } from "../terminal";
import { expiryOf, type Thresholds } from "./certificates";
import { readIfThere, readYaml, type Answer, type Get, type Target } from "./client";
import { verdict, worst, type Check } from "./levels";

/** A renewal in the folder helps only once it has reached the server. */
function served({ certificate }: Answer, thresholds: Thresholds) {
    const expiry = certificate && expiryOf(certificate, thresholds);
    return expiry?.status === "ok" ? undefined : expiry;
}

export async function checkApi(get: Get, api: Target, thresholds: Thresholds): Promise<Check & { answers: boolean }> {
    const where = new URL(api.server).origin;
    let answer: Answer;
    try {
        answer = await get(api, "/readyz");
    } catch (error) {
        return { ...verdict("api", "critical", `${where} cannot be reached: ${messageOf(error)}`), answers: false };
    }
    if (answer.status === 401) {
        return { ...verdict("api", "critical", `${where} refuses the kubeconfig's credentials`), answers: false };
    }
    if (answer.status !== 200) {
        const failing = [...answer.text.matchAll(/^\[-\](\S+)/gm)].map(([, name = ""]) => name);
        return { ...verdict("api", "critical", `${where} is not ready (${answer.status})`, failing), answers: true };
    }
    const expiry = served(answer, thresholds);
    const note = expiry ? `, but the certificate that it serves ${expiry.message}` : "";
    return { ...verdict("api", expiry?.status ?? "ok", `${where} is ready${note}`), answers: true };
}

interface Pod {
    spec?: { containers?: { command?: string[] }[] };
}

/** The members that the static pods name, with the folder's credentials for them. */
function etcdMembers(assetDir: string): { name: string; target: Target }[] {
    const pods = path.join(assetDir, "static-manifests");
    const controllers = (fs.existsSync(pods) ? fs.readdirSync(pods) : []).sort(compareNames);
    function urls(controller: string, program: string, flag: string): string[] {
        const command = readYaml<Pod>(path.join(pods, controller, `${program}.yaml`))?.spec?.containers?.[0]?.command;
        return (
            command
                ?.find((arg) => arg.startsWith(flag))
                ?.slice(flag.length)
                .split(",") ?? []
        );
    }
    const file = (name: string) => readIfThere(path.join(assetDir, "tls", name));
    const { etcdClient } = leafNames;
    const tls = { ca: file(pkiFileNames.etcdBundle), cert: file(`${etcdClient}.crt`), key: file(`${etcdClient}.key`) };
    const stacked = controllers.flatMap((name) =>
        urls(name, "etcd", "--advertise-client-urls=").map((server) => ({ name, target: { server, ...tls } })),
    );
    const [first] = controllers;
    if (stacked.length > 0 || first === undefined) return stacked;
    return (
        urls(first, "kube-apiserver", "--etcd-servers=")
            // Credentials that only the controllers have, or their local balancer, are out of reach from here.
            .filter((server) => server.startsWith("http:") || (tls.ca && tls.cert))
            .filter(
                (server) => !(server.includes("//127.0.0.1:") && fs.existsSync(path.join(pods, first, "haproxy.yaml"))),
            )
            .map((server) => ({ name: server, target: { server, ...tls } }))
    );
}

async function checkEtcdThroughApi(get: Get, api: Target): Promise<Check> {
    const answer = await get(api, "/readyz/etcd").catch(() => undefined);
    if (answer?.status === 200)
        return verdict("etcd", "ok", "the API server reaches it; no member can be asked from here");
    if (answer?.status === 500) return verdict("etcd", "critical", "the API server cannot use it");
    return verdict("etcd", "unknown", "neither a member nor the API server can be asked");
}

export async function checkEtcd(get: Get, api: Target, assetDir: string, thresholds: Thresholds): Promise<Check> {
    const members = await Promise.all(
        etcdMembers(assetDir).map(async ({ name, target }) => {
            try {
                const answer = await get(target, "/health");
                const healthy = answer.status === 200 && /"health":\s*"true"/.test(answer.text);
                const expiry = served(answer, thresholds);
                const fault = healthy ? expiry && `its certificate ${expiry.message}` : "unhealthy";
                return { name, reached: true, healthy, fault, level: expiry?.status };
            } catch (error) {
                return { name, reached: false, healthy: false, fault: messageOf(error) };
            }
        }),
    );
    // A firewall usually keeps etcd from everything but the controllers.
    if (!members.some(({ reached }) => reached)) return checkEtcdThroughApi(get, api);

    // A member is healthy only while there is a quorum.
    const healthy = members.filter((member) => member.healthy).length;
    const failing = members.flatMap(({ name, fault }) => (fault ? [`${name}: ${fault}`] : []));
    const level = healthy === 0 ? "critical" : healthy < members.length ? "warning" : "ok";
    const status = worst([level, ...members.flatMap((member) => member.level ?? [])]);
    return verdict("etcd", status, `${healthy} of ${members.length} members healthy`, failing);
}
