// Extra flags that are sound alone, but not beside another flag, a default, or one of our arguments.
import { ports } from "../../layout";
import { familyOf, isLoopback, urlHost } from "../../network/addresses";
import type { ProgramName } from "../pass-through/flag-tables";
import { parsePortRange } from "../pass-through/flag-values";
import { parseDuration, parseInteger } from "../pass-through/go-values";
import type { Verdict } from "../pass-through/table";
import { portOwners } from "../../ports";
import type { Settings } from "../../settings/types";
import { controllersOf, splitFamilies } from "../../topology";
import { type Flags, flagValue, isOff, listItems } from "../../static-pod/flags";

type PairRule = (name: string, flags: Flags, settings: Settings) => Verdict;

const apiServer: PairRule = (name, flags, settings) => {
    if (name === "service-node-port-range") {
        const [first = 0, last = 0] = parsePortRange(flagValue(flags, name) ?? "") ?? [];
        const [port, owner] = [...portOwners(settings)].find(([taken]) => taken >= first && taken <= last) ?? [];
        if (owner) return { warning: `covers ${port}, so a Service could take it from ${owner}. Narrow the range.` };
    }
    if (name === "enable-bootstrap-token-auth" && isOff(flags, name) && settings.enableTlsBootstrap) {
        return { warning: "is off, so no worker can join with its token. Set enableTlsBootstrap instead." };
    }
    if (name === "allow-privileged" && isOff(flags, name) && (settings.kubeProxy.enabled || settings.cni !== "none")) {
        return {
            warning: "is off, so kube-proxy and the network plugin are refused. Use Pod Security labels instead.",
        };
    }
    if (name === "kubelet-certificate-authority" && !settings.kubelet.servingCertificates) {
        return { warning: "fails on kubelets' self-signed certificates. Set kubelet.servingCertificates instead." };
    }
    if (name === "enable-admission-plugins" && !flags.has("admission-control-config-file")) {
        if (listItems(flagValue(flags, name)).includes("ImagePolicyWebhook")) {
            return { error: "names ImagePolicyWebhook, which needs --admission-control-config-file. Add that." };
        }
    }
    if (name === "admission-control") {
        return { error: "cannot be combined with our --enable-admission-plugins. Use that flag instead." };
    }
    return undefined;
};

const election: PairRule = (name, flags, settings) => {
    if (name === "leader-elect" && isOff(flags, name) && controllersOf(settings).length > 1) {
        return { warning: "is off, so every controller's copy acts at once. Remove it." };
    }
    if (!/^leader-elect-(lease|renew|retry)-/.test(name) || isOff(flags, "leader-elect")) return undefined;
    const seconds = (flag: string, usual: string) =>
        parseDuration(flagValue(flags, `leader-elect-${flag}`) ?? usual) ?? NaN;
    const renew = seconds("renew-deadline", "10s");
    const tooLate = renew >= seconds("lease-duration", "15s") && !name.endsWith("period");
    if (tooLate) return { error: "must leave the lease's duration (15s if unset) above the renew deadline (10s)." };
    const tooSoon = renew <= 1.2 * seconds("retry-period", "2s") && !name.endsWith("duration");
    return tooSoon
        ? { error: "must leave the renew deadline (10s if unset) above 1.2 retry periods (2s)." }
        : undefined;
};

const client =
    (ownPort: number): PairRule =>
    (name, flags, settings) => {
        const value = flagValue(flags, name) ?? "";
        const owner = name === "secure-port" && Number(value) !== ownPort && portOwners(settings).get(Number(value));
        if (owner) return { error: `is taken by ${owner} on the same machines. Choose another port.` };
        if (name === "bind-address") return oneMachine([value], settings);
        for (const [flag, range] of [
            ["cluster-cidr", "podCidr"],
            ["service-cluster-ip-range", "serviceCidr"],
        ] as const) {
            if (name !== flag || listItems(value).join() === settings[range]) continue;
            return { warning: `disagrees with the rest of the cluster. Set ${range} instead.` };
        }
        const family = Number(/^node-cidr-mask-size-ipv([46])$/.exec(name)?.[1]);
        const pods = splitFamilies(flagValue(flags, "cluster-cidr") ?? settings.podCidr);
        if (family && !isOff(flags, "allocate-node-cidrs") && !pods.some((cidr) => familyOf(cidr) === family)) {
            return { error: `is refused, since podCidr has no IPv${family} range. Remove it.` };
        }
        return election(name, flags, settings);
    };

/** A program cannot listen on another controller's address. */
function oneMachine(hosts: string[], settings: Settings): Verdict {
    const anywhere = (host: string) => ["", "0.0.0.0", "::"].includes(host) || isLoopback(host);
    if (hosts.every(anywhere) || controllersOf(settings).length < 2) return undefined;
    return { warning: "names one machine's address, but is the same on every controller. Use 0.0.0.0." };
}

const etcd: PairRule = (name, flags, settings) => {
    if (name === "heartbeat-interval" || name === "election-timeout") {
        const milliseconds = (flag: string, usual: string) => Number(parseInteger(flagValue(flags, flag) ?? usual));
        const [heartbeat, timeout] = [
            milliseconds("heartbeat-interval", "100"),
            milliseconds("election-timeout", "1000"),
        ];
        if (heartbeat === 0 || timeout < 5 * heartbeat || timeout > 50000) {
            return { error: "must leave --election-timeout (1000 if unset) from five heartbeats (100 each) to 50000." };
        }
    }
    if (!/^listen-(client|peer|metrics)-urls$/.test(name)) return undefined;
    const urls = listItems(flagValue(flags, name)).filter((url) => url.startsWith("http") && URL.canParse(url));
    const port = name === "listen-peer-urls" ? ports.etcdPeer : settings.etcd.clientPort;
    const dialled = (url: string) => url.startsWith("https:") && Number(new URL(url).port || 443) === port;
    if (name !== "listen-metrics-urls" && !urls.some(dialled)) {
        return { warning: `has no https URL with the port ${port}, at which the member is dialled. Add one.` };
    }
    return oneMachine(urls.map(urlHost), settings);
};

const rules: Record<ProgramName, PairRule> = {
    "kube-apiserver": apiServer,
    "kube-controller-manager": client(ports.controllerManager),
    "kube-scheduler": client(ports.scheduler),
    etcd,
};

export function besideOthers(program: ProgramName, name: string, flags: Flags, settings: Settings): Verdict {
    return rules[program](name, flags, settings);
}
