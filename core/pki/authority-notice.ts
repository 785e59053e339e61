import { hour } from "./x509";

interface Validity {
    validFrom: string;
    validTo: string;
}

/** How long before its end a CA is warned of, in milliseconds: a year, or the last fifth of a shorter life. */
export function authorityNotice({ validFrom, validTo }: Validity): number {
    return Math.min(365 * 24 * hour, (Date.parse(validTo) - Date.parse(validFrom)) / 5);
}
