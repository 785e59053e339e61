import { authorityNotice } from "../../../core/pki/authority-notice";
import type { Validity } from "../types";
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
export function expiryOf(certificate: Validity, { now, warnDays, criticalDays }: Thresholds): Expiry {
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

/** A rotation takes planning, so a CA is warned of long before a leaf would be. */
export function authorityExpiryOf(certificate: Validity, thresholds: Thresholds): Expiry {
    const usual = expiryOf(certificate, thresholds);
    const early = expiryOf(certificate, {
        ...thresholds,
        warnDays: thresholds.warnDays ?? authorityNotice(certificate) / day,
    });
    const expiry = usual.status === "ok" ? early : usual;
    const isEnding = expiry.status !== "ok" && thresholds.now.getTime() >= Date.parse(certificate.validFrom);
    return isEnding ? { ...expiry, message: `${expiry.message}: rotate it with pki.rotation` } : expiry;
}
