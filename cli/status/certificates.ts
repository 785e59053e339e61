import { X509Certificate } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { compareNames } from "../../core/topology";
import type { Level } from "./levels";

const day = 24 * 3600 * 1000;

export interface Thresholds {
    now: Date;
    warnDays?: number;
    criticalDays?: number;
}

export interface Expiry {
    status: Level;
    /** Unset for a file that holds no certificate. */
    notAfter?: string;
    message: string;
}

function span(milliseconds: number): string {
    const [size, unit] = milliseconds >= 2 * day ? [day, "days"] : [day / 24, "hours"];
    return milliseconds < day / 12 ? "under 2 hours" : `${Math.floor(milliseconds / size)} ${unit}`;
}

/** The defaults shrink with a short lifetime, so that a fresh certificate never raises an alarm. */
export function expiryOf(certificate: X509Certificate, { now, warnDays, criticalDays }: Thresholds): Expiry {
    const [from, to] = [Date.parse(certificate.validFrom), Date.parse(certificate.validTo)];
    const left = to - now.getTime();
    const within = (days: number | undefined, usual: number, share: number) =>
        left < (days === undefined ? Math.min(usual * day, (to - from) * share) : days * day);
    const notAfter = new Date(to).toISOString();
    if (left < 0) return { status: "critical", notAfter, message: `expired ${span(-left)} ago` };
    if (now.getTime() < from) return { status: "critical", notAfter, message: "is not valid yet: check this clock" };
    const status = within(criticalDays, 7, 1 / 10) ? "critical" : within(warnDays, 30, 1 / 3) ? "warning" : "ok";
    return { status, notAfter, message: `expires in ${span(left)}` };
}

function readCertificates(file: string): X509Certificate[] {
    try {
        const blocks = fs
            .readFileSync(file, "utf8")
            .match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g);
        return (blocks ?? []).map((block) => new X509Certificate(block));
    } catch {
        return [];
    }
}

/** Every certificate under `tls/`, once. One that only a bundle or a chain holds is named `<file>#<position>`. */
export function certificateExpiries(assetDir: string, thresholds: Thresholds): ({ name: string } & Expiry)[] {
    const folder = path.join(assetDir, "tls");
    const files = (fs.existsSync(folder) ? fs.readdirSync(folder) : []).filter((file) => file.endsWith(".crt"));
    if (files.length === 0) {
        throw new Error(`${folder} holds no certificates. Name the folder that "up" wrote with --asset-dir.`);
    }
    const names = files.map((file) => file.slice(0, -".crt".length)).sort(compareNames);
    const keyed = new Set(names.filter((name) => !/^(|etcd-|front-proxy-)ca-(bundle|chain)$/.test(name)));
    const held = names.map((name) => ({ name, all: readCertificates(path.join(folder, `${name}.crt`)) }));
    const own = held.flatMap(({ name, all }) => (keyed.has(name) ? all.slice(0, 1) : []));
    const seen = new Set(own.map((certificate) => certificate.fingerprint256));

    return held.flatMap(({ name, all }) => {
        if (all.length === 0) return [{ name, status: "unknown" as const, message: 'cannot be read: run "up" again' }];
        return all.flatMap((certificate, index) => {
            if (index === 0 && keyed.has(name)) return [{ name, ...expiryOf(certificate, thresholds) }];
            if (seen.has(certificate.fingerprint256)) return [];
            seen.add(certificate.fingerprint256);
            return [{ name: `${name}#${index + 1}`, ...expiryOf(certificate, thresholds) }];
        });
    });
}
