// pki.selfRenewal: what a controller needs to certify its own leaves again. See agent/with-renewal.sh.
import { X509Certificate } from "node:crypto";
import { when } from "../data";
import { pkiPath } from "../layout";
import { authorityNotice } from "../pki/authority-notice";
import { authorityNames, leafNames } from "../pki/names";
import { type CertificateRow, certificateTable } from "../pki/table";
import { authorityRoots, type Secrets } from "../pki/types";
import { authorityExpiry } from "../pki/x509";
import type { Settings } from "../settings/types";
import { leafFiles, pkiFile, validity } from "./common";
import { optional, privateFile } from "./files";
import type { NodeDescription } from "./part";
import { daemonUnit, unitCommand } from "./systemd";

const unit = "cluster-bootstrap-renewal";
const seconds = (milliseconds: number) => Math.floor(milliseconds / 1000);

/** In OpenSSL's words. */
function extensionsOf({ pki }: Settings, { usages, dnsNames, ipAddresses }: CertificateRow): string[] {
    const names = [...dnsNames.map((name) => `DNS:${name}`), ...ipAddresses.map((address) => `IP:${address}`)];
    return [
        ["digitalSignature", ...when(pki.keyAlgorithm === "RSA", "keyEncipherment")].join(","),
        usages.map((usage) => `${usage}Auth`).join(","),
        ...when(names.length, names.join(",")),
    ];
}

export function withRenewal(
    settings: Settings,
    secrets: Secrets,
    pki: Record<string, string>,
    node: NodeDescription,
): NodeDescription {
    if (!settings.pki.selfRenewal) return node;
    const { work, certificates } = settings.paths;
    const held = new Set(node.files.map(({ path }) => path));
    const pathOf = (leaf: string) => pkiPath(settings, `${leaf}.crt`);
    const rows = certificateTable(settings).filter(({ name }) => held.has(pathOf(name)));
    const authorities = authorityRoots.flatMap((root) => {
        const active = secrets[root]?.active;
        const leaves = rows.filter(({ authority }) => authority === root);
        if (!active || leaves.length === 0) return [];
        const end = seconds(authorityExpiry(active).getTime());
        const notice = end - seconds(authorityNotice(new X509Certificate(active.cert)));
        return [{ root, name: authorityNames[root], end, notice, leaves }];
    });
    const list = (name: string, lines: (string | number)[][]) =>
        privateFile(`${work}/renewal/${name}`, lines.map((words) => words.join(" ")).join("\n"));

    // The kubelet restarts for a leaf that was issued, and not for a renewal: it gets its next one by itself.
    const kubeletLeaf = leafNames.node(`${node.variables.NAME}`);
    const issued = { ...pkiFile(settings, pki, `${kubeletLeaf}.crt`), path: `${work}/renewal/kubelet.crt` };
    const credentials = node.variables.CREDENTIALS as string[];

    const added = [
        ...authorities.flatMap(({ name }) => leafFiles(settings, pki, name)).filter(({ path }) => !held.has(path)),
        issued,
        list(
            "leaves",
            authorities.flatMap(({ name, end, leaves }) =>
                leaves.map((row) => [row.name, name, end, ...extensionsOf(settings, row)]),
            ),
        ),
        list(
            "authorities",
            authorities.map(({ name, root, end, notice }) => [name, root, end, notice]),
        ),
        daemonUnit(settings, unit, "cluster-bootstrap-recover.service", {
            ExecStart: unitCommand("bash", `${work}/current/run`, "keep_renewing"),
        }),
    ];
    const files = [...node.files, ...added.map(optional)];
    const renewed = new Set(rows.map(({ name }) => pathOf(name)));
    const lasting = files.filter(({ path }) => path.startsWith(`${certificates}/`) && !renewed.has(path));
    return {
        ...node,
        files,
        variables: {
            ...node.variables,
            // User data leaves CONTROLLERS out.
            ALL_CONTROLLERS: `${node.variables.CONTROLLERS}`,
            LEAF_SECONDS: settings.certsValidityPeriodHours * 3600,
            NOT_AFTER: validity(lasting.filter(({ verbatim }) => !verbatim)).NOT_AFTER,
            CREDENTIALS: credentials.map((path) => (path === pathOf(kubeletLeaf) ? issued.path : path)),
            UNITS: [...(node.variables.UNITS as string[]), unit],
        },
        modules: [...node.modules, "with-renewal.sh", "turn.sh", "unattended-turn.sh"],
    };
}
