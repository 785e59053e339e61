import { parseAddress, splitHostPort } from "../../network/addresses";
import { cidrContains, parseCidrs } from "../../network/cidr";
import { indexed, type Rule } from "../rules/rule";

export const stubDomainRule: Rule = (settings, review) => {
    const { dns, clusterDomainSuffix: own, cni, blockedMetadataCidrs, metadataExemptNamespaces } = settings;
    const isExempt = cni === "none" || metadataExemptNamespaces.includes("kube-system");
    const blocked = isExempt ? [] : blockedMetadataCidrs.flatMap(parseCidrs);
    for (const [domain, servers] of Object.entries(dns.stubDomains)) {
        const path = `dns.stubDomains.${domain}`;
        if (domain === own || ["svc", "pod"].some((part) => `.${domain}`.endsWith(`.${part}.${own}`))) {
            review.error(path, "would take the names of Services or pods away from CoreDNS: name another domain");
        }
        if (servers.length === 0 || servers.length > 15) {
            review.error(path, `has ${servers.length} servers, but CoreDNS takes from 1 to 15: add or remove some`);
        }
        for (const [at, server] of indexed(path, servers)) {
            const address = parseAddress(splitHostPort(server).host);
            if (!address) continue;
            if (address.text === dns.serviceIp && review.knows("serviceCidr", "dns.serviceIp")) {
                review.error(at, "is CoreDNS's own address, so it would ask itself: name the domain's resolver");
            } else if (blocked.some((range) => cidrContains(range, address))) {
                const remedy = "add kube-system to metadataExemptNamespaces";
                review.warn(at, `lies in blockedMetadataCidrs, so CoreDNS cannot reach it: ${remedy}`);
            }
        }
    }
};
