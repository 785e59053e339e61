import { dayOf } from "../pki/report";
import type { Plan } from "../planner/types";
import type { Problem } from "../problems";
import { maskSettings } from "../settings";
import type { Settings } from "../settings/types";
import { certificateTree, treeSection, type IssuedCertificates } from "./certificates";
import { firewallOpenings } from "./firewall";
import { chips, code, html, table, type Content } from "./html";
import { nodeSection } from "./nodes";
import { planSection } from "./plan";
import { rangeSection } from "./ranges";
import { style } from "./style";
import { timelineSection } from "./timeline";
import { handlersOf } from "../joining/runtime-classes";

export interface ReportOptions {
    now: Date;
    warnings?: Problem[];
    /** Without it, the timeline shows the lifetimes that an update would give. */
    issued?: IssuedCertificates;
    plan?: Plan;
}

function facts(settings: Settings): Record<string, string> {
    const { cni, cniVersion, etcd, kubeProxy, runtime } = settings;
    const chosen =
        cni === "calico" ? settings.networkEncapsulation : (settings.cilium.config["tunnel-protocol"] ?? "vxlan");
    const tunnel = settings.networkEncapsulation === "none" ? "no encapsulation" : chosen;
    return {
        Kubernetes: settings.kubernetesVersion,
        Network:
            cni === "none"
                ? "your own"
                : `${cni} ${cniVersion}, ${tunnel}${settings.encryptPodTraffic ? ", WireGuard" : ""}`,
        Services: kubeProxy.enabled ? `kube-proxy, ${kubeProxy.mode}` : "by the network plugin",
        etcd: etcd.mode === "stacked" ? `${etcd.version}, stacked` : "external",
        Runtime: [runtime.cri, ...handlersOf(settings)].join(", "),
    };
}

function firewallSection(settings: Settings): Content {
    const rows = firewallOpenings(settings).map(({ from, to, port, purpose, optional }) => [
        code(port),
        from,
        to,
        [purpose, optional && [" ", chips(["optional"])]],
    ]);
    const note = "Replies must pass too. Public registries and download sites may redirect to other hosts.";
    return [table(["Port", "From", "To", "For"], rows), html`<p class="muted">${note}</p>`];
}

/** One page that pictures the cluster. It loads nothing, runs nothing and holds no secret. */
export function renderReport(
    unmasked: Settings,
    { now, warnings = [], issued = () => undefined, plan }: ReportOptions,
): string {
    const settings = maskSettings(unmasked);
    const tree = certificateTree(settings, now, issued);
    const sections: [id: string, title: string, content: Content][] = [
        ["nodes", "Nodes and ports", nodeSection(settings)],
        ["ranges", "Address ranges", rangeSection(settings)],
        ["certificates", "Certificates", treeSection(tree)],
        ["expiry", "Expiry", timelineSection(settings, tree, now)],
        ["firewall", "Firewall openings", firewallSection(settings)],
    ];
    if (warnings.length > 0) {
        const rows = warnings.map(({ path, message }) => [code(path), message]);
        sections.push(["warnings", "Warnings", table(["Where", "What"], rows)]);
    }
    if (plan) sections.unshift(["plan", "Plan", planSection(plan)]);
    const panels = sections.map(
        ([id, title, content]) =>
            html`<section id="${id}">
                <h2>${title}</h2>
                ${content}
            </section>`,
    );
    const above = plan && panels.shift();
    const page = html`<!doctype html>
        <html lang="en">
            <head>
                <meta charset="utf-8" />
                <meta name="viewport" content="width=device-width, initial-scale=1" />
                <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'" />
                <title>Cluster ${settings.clusterName}</title>
                ${style}
            </head>
            <body>
                <header>
                    <div class="muted">cluster-bootstrap report, ${dayOf(now.getTime())}</div>
                    <h1>${settings.clusterName}</h1>
                    <dl>
                        ${Object.entries(facts(settings)).map(
                            ([name, value]) =>
                                html`<div>
                                    <dt>${name}</dt>
                                    <dd>${value}</dd>
                                </div>`,
                        )}
                    </dl>
                    <nav>${sections.map(([id, title]) => html`<a href="#${id}">${title}</a>`)}</nav>
                </header>
                ${above}
                <main>
                    <div>${panels.slice(0, 3)}</div>
                    <div>${panels.slice(3)}</div>
                </main>
            </body>
        </html>`;
    return `${page.text}\n`;
}
