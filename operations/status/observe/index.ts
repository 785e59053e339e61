// Asks the cluster, and judges nothing.
import { readCertificates } from "../../../core/pki/x509";
import type { Client, Target } from "../../../api/client";
import type { FolderCredentials } from "../folder";
import type { ApiServer, Observed, Wanted } from "../types";
import { observeMember } from "./etcd";
import { observeObjects, readObject } from "./objects";

async function observeApiServer(client: Client, name: string, target: Target): Promise<ApiServer> {
    const [{ contact, text }, namespace] = await Promise.all([
        client(target, "/readyz"),
        readObject(client, target, "/api/v1/namespaces/kube-system", ({ metadata }) => metadata.uid),
    ]);
    return {
        ...contact,
        name,
        identified: Boolean(target.cert ?? target.token),
        failingChecks: [...text.matchAll(/^\[-\](\S+)/gm)].map(([, check = ""]) => check),
        clusterId: "value" in namespace ? namespace.value : undefined,
    };
}

function userOf({ cert = "" }: Target): Observed["user"] {
    const subject = readCertificates(cert)[0]?.subject.split("\n");
    const values = (key: string) => (subject ?? []).flatMap((line) => line.split(`${key}=`).slice(1));
    return subject && { name: values("CN")[0], groups: values("O") };
}

export async function observe(
    client: Client,
    api: Target,
    wanted: Wanted,
    credentials: FolderCredentials,
): Promise<Observed> {
    async function throughEndpoint() {
        const endpoint = await observeApiServer(client, new URL(api.server).origin, api);
        if (endpoint.status === undefined || endpoint.status === 401) return { endpoint };
        const [objects, etcd] = await Promise.all([observeObjects(client, api, wanted), client(api, "/readyz/etcd")]);
        return { endpoint, objects, etcdThroughApi: etcd.contact.status };
    }
    const user = userOf(api);
    const [seen, apiServers, etcd] = await Promise.all([
        throughEndpoint(),
        Promise.all(
            wanted.controllers.flatMap(({ name, api: own }) =>
                own && credentials.api.ca ? [observeApiServer(client, name, { ...own, ...credentials.api })] : [],
            ),
        ),
        Promise.all(wanted.etcd.members.map((member) => observeMember(client, member, credentials.etcd))),
    ]);
    return { ...seen, user, apiServers, etcd };
}
