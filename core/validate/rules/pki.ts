import type { Rule } from "./rule";

const lifetimes: Rule = ({ certsValidityPeriodHours: leaf, pki }, review, given) => {
    if (!review.knows("certsValidityPeriodHours")) return;
    if (leaf > pki.caValidityHours && review.knows("pki.caValidityHours")) {
        review.error(
            given.certsValidityPeriodHours === undefined ? "pki.caValidityHours" : "certsValidityPeriodHours",
            `leaves of ${leaf} hours would outlive a CA of ${pki.caValidityHours}: lower certsValidityPeriodHours or raise pki.caValidityHours`,
        );
    }
    const window = pki.earlyRenewalHours;
    const remedy = `use at most ${Math.floor(leaf / 2)}, half of certsValidityPeriodHours`;
    if (window >= leaf) {
        review.error(
            "pki.earlyRenewalHours",
            `${window} covers a leaf's whole life, so every update would renew all: ${remedy}`,
        );
    } else if (window > leaf / 2) {
        review.warn(
            "pki.earlyRenewalHours",
            `${window} renews leaves that are only ${leaf - window} hours old: ${remedy}`,
        );
    }
};

const rotation: Rule = ({ pki }, review) => {
    for (const [root, { generation, phase }] of Object.entries(pki.rotation)) {
        const path = `pki.rotation.${root}`;
        if (generation === 1 && phase !== "drop" && review.knows(path)) {
            review.error(
                path,
                'generation 1 is the first key, which has only the phase "drop": start a rotation with generation 2 and "trust"',
            );
        }
    }
};

export const pkiRules = [lifetimes, rotation];
