import { enclosingCidr } from "../../network/cidr";
import type { Findings } from "../../problems";
import type { Settings } from "../../settings/types";
import { splitFamilies } from "../../topology";
import { byFamily } from "../../addons/objects";
import { parseObjects } from "../../addons/parse";
import { compactCrds } from "../../addons/calico/crds";
import { defaultIpv6Block, detectionMethod, largestBlock } from "../../addons/calico/network";

function checkCrds({ calico, cniVersion }: Settings, { errors }: Findings): void {
    if (!calico.crds) return;
    const refuse = (message: string) => errors.push({ path: "calico.crds", message });
    const { objects, faults } = parseObjects(calico.crds);
    faults.forEach(refuse);
    if (faults.length > 0) return;
    const remedy = `give the text of Calico's manifests/crds.yaml at v${cniVersion}`;
    const other = objects.find(({ kind }) => kind !== "CustomResourceDefinition");
    if (other) refuse(`holds a ${other.kind}, which is no definition; ${remedy}`);
    const given = new Set(objects.map(({ metadata }) => metadata.name));
    const missing = compactCrds().filter(({ metadata }) => !given.has(metadata.name));
    const more = missing.length > 1 ? ` and ${missing.length - 1} more` : "";
    if (missing[0]) refuse(`lacks ${missing[0].metadata.name}${more}; ${remedy}`);
}

function checkBlocks(settings: Settings, { errors, warnings }: Findings): void {
    const { ipv4, ipv6 } = byFamily(settings.podCidr);
    if (ipv4 && settings.nodeCidrMaskSizeIpv4 < largestBlock.ipv4) {
        errors.push({
            path: "nodeCidrMaskSizeIpv4",
            message: `is Calico's block size, so it must be ${largestBlock.ipv4} or more; a full node takes another block`,
        });
    }
    const size = settings.nodeCidrMaskSizeIpv6;
    if (ipv6 && size !== 64 && size < largestBlock.ipv6) {
        warnings.push({
            path: "nodeCidrMaskSizeIpv6",
            message:
                `sizes only the range in each Node's spec: below ${largestBlock.ipv6}, Calico hands out ` +
                `/${defaultIpv6Block} blocks as nodes need them`,
        });
    }
}

function checkDetection(settings: Settings, { errors, warnings }: Findings): void {
    const path = "networkIpAutodetectionMethod";
    const method = settings.networkIpAutodetectionMethod;
    if (method.startsWith("cidr=") && !splitFamilies(method.slice("cidr=".length)).every(enclosingCidr)) {
        errors.push({ path, message: "needs ranges after cidr=, such as cidr=10.0.1.0/24,10.0.2.0/24" });
        return;
    }
    const { ipv4, ipv6 } = byFamily(settings.podCidr);
    for (const family of [...(ipv4 ? [4] : []), ...(ipv6 ? [6] : [])]) {
        if (detectionMethod(settings, family)) continue;
        warnings.push({
            path,
            message:
                `cannot find an IPv${family} address on every node, so Calico takes the first that it sees; ` +
                "use interface=…, or give every node an address of each family and use kubernetes-internal-ip",
        });
    }
}

export function checkCalico(settings: Settings, findings: Findings): void {
    checkCrds(settings, findings);
    checkBlocks(settings, findings);
    checkDetection(settings, findings);
}
