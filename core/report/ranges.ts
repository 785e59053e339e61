import { addressBits } from "../network/addresses";
import { cidrSize, formatCidr, lastAddress, parseCidrs, type Cidr } from "../network/cidr";
import type { Settings } from "../settings/types";
import { bar, code, count, html, table, type Content, type Html } from "./html";

function size(cidr: Cidr): Content {
    const bits = addressBits[cidr.family] - cidr.prefix;
    return bits > 32 ? html`2<sup>${bits}</sup>` : cidrSize(cidr).toLocaleString("en");
}

function row(use: string, cidr: Cidr, note: Content): Content[] {
    return [html`<strong>${use}</strong>`, code(formatCidr(cidr)), code(lastAddress(cidr)), size(cidr), note];
}

function podRoom(settings: Settings, cidr: Cidr): Html {
    const mask = settings[`nodeCidrMaskSizeIpv${cidr.family}`];
    const room = 2 ** (mask - cidr.prefix);
    const used = Object.keys(settings.nodes).length;
    return html`A /${mask} each for ${count(room, "node")}; ${used.toLocaleString("en")} listed
        <div class="track">${used > 0 && bar(0, used / room, used / room > 0.8 ? "warning" : "ok")}</div>`;
}

export function rangeSection(settings: Settings): Html {
    const { apiServer, dns, metadataExemptNamespaces: exempt } = settings;
    const fixed = html`API at ${code(apiServer.serviceIp)}, DNS for ${code(settings.clusterDomainSuffix)} at
    ${code(dns.serviceIp)}`;
    const blocked = settings.cni === "none" ? [] : settings.blockedMetadataCidrs.flatMap(parseCidrs);
    return table(
        ["For", "Range", "Last address", "Size", "Use"],
        [
            ...settings.nodeCidrs.flatMap(parseCidrs).map((cidr) => row("Machines", cidr, "")),
            ...parseCidrs(settings.podCidr).map((cidr) => row("Pods", cidr, podRoom(settings, cidr))),
            ...parseCidrs(settings.serviceCidr).map((cidr, index) => row("Services", cidr, index === 0 && fixed)),
            ...blocked.map((cidr) =>
                row("Blocked", cidr, `Closed to pods${exempt.length > 0 ? `, except in ${exempt.join(", ")}` : ""}`),
            ),
        ],
    );
}
