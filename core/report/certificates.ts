import { X509Certificate } from "node:crypto";
import { authorityNames } from "../pki/names";
import { liveGenerations } from "../pki/rotation";
import { type CertificateRow, certificateTable, usesRoot } from "../pki/table";
import { authorityRoots, type AuthorityRoot } from "../pki/types";
import { hour } from "../pki/x509";
import type { Settings } from "../settings/types";
import { code, count, folded, html, table, type Html } from "./html";

/** Gives the PEM text of the asset `tls/<name>.crt`, if there is one. */
export type IssuedCertificates = (name: string) => string | undefined;

export interface Lifetime {
    from: number;
    to: number;
    /** False for the dates that a certificate would get if it were issued now. */
    issued: boolean;
}

export interface Branch {
    title: string;
    name: string;
    note: string;
    lifetime: Lifetime;
    /** The other CAs that a rotation trusts. */
    others: Lifetime[];
    leaves: (CertificateRow & { lifetime: Lifetime })[];
}

const titles = { clusterCa: "Cluster CA", etcdCa: "etcd CA", frontProxyCa: "Front-proxy CA" };

function certificatesIn(name: string, text: string | undefined): X509Certificate[] {
    if (text === undefined) return [];
    try {
        const [first = "", ...rest] = text.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
        return [first, ...rest].map((block) => new X509Certificate(block));
    } catch {
        throw new Error(`The asset tls/${name}.crt holds no certificate. Run "up" to write it again.`);
    }
}

function lifetimeOf({ validFrom, validTo }: X509Certificate): Lifetime {
    return { from: Date.parse(validFrom), to: Date.parse(validTo), issued: true };
}

/** The CAs in use, each with its leaves. */
export function certificateTree(settings: Settings, now: Date, issued: IssuedCertificates): Branch[] {
    const { pki } = settings;
    const rows = certificateTable(settings);
    const read = (name: string, fallback?: string) => certificatesIn(name, issued(name) ?? fallback);
    const planned = (hours: number, limit = Infinity) => ({
        from: now.getTime(),
        to: Math.min(now.getTime() + hours * hour, limit),
        issued: false,
    });

    function branch(root: AuthorityRoot): Branch {
        const name = authorityNames[root];
        const step = pki.rotation[root];
        const { active } = liveGenerations(step);
        const supplied = active === 1 ? pki.existing[root] : undefined;
        const [own] = read(name, supplied?.cert);
        const lifetime = own ? lifetimeOf(own) : planned(pki.caValidityHours);
        const rotating = step.phase === "drop" ? "" : `, rotating to ${step.generation} in phase ${step.phase}`;
        const trusted = step.phase === "drop" ? [] : read(`${name}-bundle`);
        return {
            title: titles[root],
            name,
            note: (supplied ? "your own" : `generation ${active}`) + rotating,
            lifetime,
            others: trusted.filter((other) => other.fingerprint256 !== own?.fingerprint256).map(lifetimeOf),
            leaves: rows
                .filter(({ authority }) => authority === root)
                .map((row) => {
                    const [leaf] = read(row.name);
                    return {
                        ...row,
                        lifetime: leaf ? lifetimeOf(leaf) : planned(settings.certsValidityPeriodHours, lifetime.to),
                    };
                }),
        };
    }

    return authorityRoots.filter((root) => usesRoot(settings, root)).map(branch);
}

/** A branch shows this many leaves, and folds the rest. Kubelets' come last. */
const mostLeaves = 24;

const subjectOf = ({ commonName, organization }: CertificateRow) =>
    commonName + (organization ? ` in ${organization}` : "");

function leafItem(leaf: CertificateRow): Html {
    const names = [...leaf.dnsNames, ...leaf.ipAddresses];
    const line = html`${code(leaf.name)} <span class="muted">${subjectOf(leaf)}</span>`;
    const list = html`<div class="names">${names.map((name) => html`${code(name)} `)}</div>`;
    return html`<li>
        ${names.length > 0 ? folded([line, html` <span class="chip">${count(names.length, "name")}</span>`], list) : line}
    </li>`;
}

export function treeSection(tree: Branch[]): Html {
    const branches = tree.map(({ title, name, note, leaves }) => {
        const rest = leaves
            .slice(mostLeaves)
            .map((leaf) => [leaf.name, subjectOf(leaf), [...leaf.dnsNames, ...leaf.ipAddresses].join(", ")]);
        return html`<div class="branch">
            <div class="card controller">
                <strong>${title}</strong><span class="muted">${code(`tls/${name}.crt`)}, ${note}</span>
            </div>
            <ul>
                ${leaves.slice(0, mostLeaves).map(leafItem)}
                ${rest.length > 0 && html`<li>${folded(count(rest.length, "more certificate"), table(["File", "Identity", "Names"], rest))}</li>`}
            </ul>
        </div>`;
    });
    return html`<div class="tree">${branches}</div>`;
}
