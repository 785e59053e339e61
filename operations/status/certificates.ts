import path from "node:path";
import { authorityNames, leafNames } from "../../core/pki/names";
import { compareNames } from "../../core/topology";
import { certificatesIn, namesIn, readIfThere } from "./disk";
import { parseScript } from "./folder";
import { authorityExpiryOf, expiryOf, type Expiry, type Thresholds } from "./judge/expiry";
import type { Validity } from "./types";

/** The leaves that controllers renew, and that nothing uses from the folder. */
function renewedElsewhere(assetDir: string): string[] {
    const recordOf = (name: string) =>
        parseScript(readIfThere(path.join(assetDir, "nodes", name, "install.sh")) ?? "").record;
    const controllers = namesIn(path.join(assetDir, "static-manifests")).filter((name) => recordOf(name).selfRenewal);
    const {
        apiServer,
        etcdServer,
        etcdPeer,
        node,
        controllerManager,
        scheduler,
        reconciler,
        kubeletClient,
        etcdMaintenance,
        frontProxyClient,
    } = leafNames;
    const shared = [controllerManager, scheduler, reconciler, kubeletClient, etcdMaintenance, frontProxyClient];
    return controllers.flatMap((name) => [...shared, ...[apiServer, etcdServer, etcdPeer, node].map((of) => of(name))]);
}

/** Every certificate under `tls/`, once. One that only a bundle or a chain holds is named `<file>#<position>`. */
export function certificateExpiries(assetDir: string, thresholds: Thresholds): ({ name: string } & Expiry)[] {
    const folder = path.join(assetDir, "tls");
    const files = namesIn(folder).filter((file) => file.endsWith(".crt"));
    if (files.length === 0) {
        throw new Error(`${folder} holds no certificates. Name the folder that "up" wrote with --asset-dir.`);
    }
    const names = files.map((file) => file.slice(0, -".crt".length)).sort(compareNames);
    const keyed = new Set(names.filter((name) => !/^(|etcd-|front-proxy-)ca-(bundle|chain)$/.test(name)));
    const held = names.map((name) => ({ name, all: certificatesIn(path.join(folder, `${name}.crt`)) }));
    const own = held.flatMap(({ name, all }) => (keyed.has(name) ? all.slice(0, 1) : []));
    const seen = new Set(own.map((certificate) => certificate.fingerprint256));

    const renewed = renewedElsewhere(assetDir);
    function judged(name: string, certificate: Validity): Expiry {
        if (Object.values<string>(authorityNames).includes(name)) return authorityExpiryOf(certificate, thresholds);
        const expiry = expiryOf(certificate, thresholds);
        return renewed.includes(name)
            ? { ...expiry, status: "ok", message: `${expiry.message}; controllers renew their own` }
            : expiry;
    }

    return held.flatMap(({ name, all }) => {
        if (all.length === 0) return [{ name, status: "unknown" as const, message: 'cannot be read: run "up" again' }];
        return all.flatMap((certificate, index) => {
            if (index === 0 && keyed.has(name)) return [{ name, ...judged(name, certificate) }];
            if (seen.has(certificate.fingerprint256)) return [];
            seen.add(certificate.fingerprint256);
            return [{ name: `${name}#${index + 1}`, ...expiryOf(certificate, thresholds) }];
        });
    });
}
