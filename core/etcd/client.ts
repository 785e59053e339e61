import { leafPaths, pkiPath } from "../layout";
import { leafNames, pkiFileNames } from "../pki/names";
import type { Settings } from "../settings/types";
import { type Controller, etcdClientUrls, httpsUrl } from "../topology";

/** How the API server reaches etcd. Credentials are paths on the node, by the flag that names them. */
export interface EtcdClient {
    servers: string[];
    /** Credentials that we deliver. */
    delivered: Record<string, string>;
    /** Credentials that the controllers already have. */
    foreign: Record<string, string>;
}

/**
 * A controller dials only its own member, unless `etcdServers` says otherwise. etcd's client takes its endpoints in turn,
 * so one dead member or learner among them would stall or fail requests on every API server.
 */
function dialledUrls(settings: Settings, controller?: Controller): string[] {
    const own = settings.etcdServers.length === 0 ? controller?.etcdHost : undefined;
    return own === undefined ? etcdClientUrls(settings) : [httpsUrl(own, settings.etcd.clientPort)];
}

export function etcdClient(settings: Settings, controller?: Controller): EtcdClient {
    const { mode, credentials, localProxyPort } = settings.etcd;
    const urls = dialledUrls(settings, controller);
    const scheme = urls.every((url) => url.startsWith("http://")) ? "http" : "https";
    const client: EtcdClient = {
        servers: localProxyPort === undefined ? urls : [`${scheme}://127.0.0.1:${localProxyPort}`],
        delivered: {},
        foreign: {},
    };
    if (scheme === "http") return client;

    const given = mode === "external" ? credentials : undefined;
    const { cert, key } = leafPaths(settings, leafNames.etcdClient);
    const add = (flag: string, path: string, file?: string) => {
        if (file) client.foreign[flag] = file;
        else client.delivered[flag] = path;
    };
    add("etcd-cafile", pkiPath(settings, pkiFileNames.etcdBundle), given?.caFile);
    add("etcd-certfile", cert, given?.certFile);
    add("etcd-keyfile", key, given?.keyFile);
    return client;
}
