import { urlHost } from "./network/addresses";
import type { Settings } from "./settings/types";
import { apiNames, controllersOf, etcdClientUrls, splitFamilies } from "./topology";

/** What bypasses the proxy on every node. It names no worker, so a new worker changes no other's files. */
export function noProxy(settings: Settings): string[] {
    const entries = [
        "localhost",
        "127.0.0.1",
        "::1",
        ...splitFamilies(settings.podCidr),
        ...splitFamilies(settings.serviceCidr),
        ...settings.nodeCidrs,
        ...controllersOf(settings).flatMap((controller) => controller.addresses),
        ...etcdClientUrls(settings).map(urlHost),
        ...apiNames(settings),
        ".svc",
        `.${settings.clusterDomainSuffix}`,
        ...settings.proxy.noProxy,
    ];
    return [...new Set(entries)];
}

/** The proxy's environment variables, or none. `direct` adds to what bypasses it. */
export function proxyEnvironment(settings: Settings, direct: string[] = []): Record<string, string> {
    const { url } = settings.proxy;
    if (!url) return {};
    return { HTTP_PROXY: url, HTTPS_PROXY: url, NO_PROXY: [...new Set([...noProxy(settings), ...direct])].join(",") };
}
