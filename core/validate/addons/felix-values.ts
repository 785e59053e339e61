// What upstream's definition of a FelixConfiguration holds its text to. Ours does not, and Felix would fall back on its
// default in silence.
import { wordsOf } from "../pass-through/table";

type Row = [fields: string, words: string];

const exact: Row[] = [
    [
        `bpfHostNetworkedNATWithoutCTLB bpfProfiling bpfRedirectToPeer floatingIPs flowLogsLocalReporter ipForwarding
        istioAmbientMode programClusterRoutes windowsManageFirewallRules`,
        "Enabled Disabled",
    ],
    ["awsSrcDstCheck", "DoNothing Enable Disable"],
    ["bpfAttachType", "TC TCX"],
    ["bpfConnectTimeLoadBalancing", "TCP Enabled Disabled"],
    ["bpfConntrackLogLevel", "Off Debug"],
    ["bpfConntrackMode", "Auto Userspace BPFProgram"],
    ["flowLogsPolicyEvaluationMode", "None Continuous"],
    ["iptablesBackend", "Legacy NFT Auto"],
    ["natOutgoingExclusions", "IPPoolsOnly IPPoolsAndHostIPs"],
    ["nftablesMode", "Disabled Enabled Auto"],
];

const inAnyCase: Row[] = [
    ["bpfEnforceRPF", "Disabled Strict Loose"],
    ["bpfExternalServiceMode", "Tunnel DSR"],
    ["bpfLogLevel", "Off Info Debug"],
    ["bpfMapSizeConntrackScaling", "Disabled DoubleIfFull"],
    ["chainInsertMode", "Insert Append"],
    ["defaultEndpointToHostAction", "Drop Accept Return"],
    [
        "iptablesFilterAllowAction iptablesMangleAllowAction nftablesFilterAllowAction nftablesMangleAllowAction",
        "Accept Return",
    ],
    ["iptablesFilterDenyAction nftablesFilterDenyAction", "Drop Reject"],
    ["logSeverityFile logSeverityScreen logSeveritySys", "Trace Debug Info Warning Error Fatal"],
    ["routeSource", "WorkloadIPs CalicoIPAM"],
    ["serviceLoopPrevention", "Drop Reject Disabled"],
    ["workloadSourceSpoofing", "Disabled Any"],
];

/** What the field must be instead, if its value is none of its words. */
export function felixExpectation(field: string, value: unknown): string | undefined {
    const wordsIn = (rows: Row[]) => rows.find(([fields]) => wordsOf(fields).includes(field))?.[1].split(" ");
    const [strict, loose] = [wordsIn(exact), wordsIn(inAnyCase)];
    const given = String(value);
    if (strict?.includes(given) || loose?.some((word) => word.toLowerCase() === given.toLowerCase())) return undefined;
    const words = strict ?? loose;
    if (words) return `one of ${words.join(", ")}`;
    const isPort = /Port(V6)?$/.test(field) && typeof value === "number";
    return isPort && (value < 0 || value > 65535) ? "a port from 0 to 65535" : undefined;
}
