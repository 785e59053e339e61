import { describe } from "node:test";
import { verdicts } from "./verdicts";

describe("a flag of the API server", () => {
    verdicts(
        (flags: string | string[]) => ({ kubeApiserverExtraFlags: [flags].flat() }),
        [
            [["--event_ttl=1h30m", "--profiling", "--max-requests-inflight=0x100", "--runtime-config=api/all=true"]],
            [["--service-node-port-range=20000+100", "--enable-admission-plugins=AlwaysPullImages,PodNodeSelector"]],
            [["--emulated-version=1.33", "--feature-gates=NodeSwap=false"]],
            ["--audit-log-maxage=30 --audit-log-maxbackup=3", /^error .*audit-log-maxage has another flag/],
            ["--external-hostname=a --v=2", /^warning .*another flag/],
            ["--audit-log-max-age=30", /^warning .*Did you mean --audit-log-maxage\?/],
            ["--brand-new=1", /^warning .*not known to us/],
            ["--tls-curve-preferences=23", /^warning .*comes with release 1.36/, { kubernetesVersion: "1.34.3" }],
            ["--audit-log-maxage=30d", /^error .*whole number/],
            ["--audit-log-maxage", /^error .*has no value/],
            ["--event-ttl=7d", /^error .*duration/],
            ["--profiling=no", /^error .*true or false/],
            ['--feature-gates="A=true"', /^error .*feature-gates has quotes/],
            ["--external-hostname='a'", /^warning .*quotes/],
            ["--advertise-address=$(POD_IP)", /^error .*variable/],
            ["--feature-gates=WatchList", /^error .*Name=true/],
            ["--feature-gates=WatchLst=true", /^warning .*Did you mean WatchList\?/],
            ["--feature-gates=NodeSwap=false", /^error .*locked to true/],
            ["--enable-admission-plugins=AlwaysPullImage", /^warning .*Did you mean AlwaysPullImages/],
            ["--enable-admission-plugins=ImagePolicyWebhook", /^error .*admission-control-config-file/],
            ["--tls-min-version=TLS1.3", /^error .*VersionTLS13/],
            ["--tls-cipher-suites=ECDHE-RSA-AES128-GCM-SHA256", /^warning .*cipher/],
            ["--service-node-port-range=30000:32767", /^error .*30000-32767/],
            ["--service-node-port-range=1-65535", /^warning .*covers 10250/],
            ["--enable-bootstrap-token-auth=false", /^warning .*no worker can join/],
        ],
    );
});

describe("a flag of the controller manager", () => {
    verdicts(
        (flag: string) => ({ controllerManager: { extraFlags: [flag] } }),
        [
            ["--controllers=*,-ttl,bootstrap-signer-controller"],
            ["--controllers=*,-tll", /^warning .*Did you mean ttl/],
            ["--node-monitor-grace-period=40", /^error .*duration/],
            ["--event-ttl=1h", /^warning .*not known/],
            ["--leader-elect-lease-duration=10s", /^error .*renew deadline/],
            ["--leader-elect=false", /^warning .*at once/],
            ["--secure-port=10259", /^error .*taken by the scheduler/],
            ["--cluster-cidr=10.244.0.0/16", /^warning .*podCidr/],
            ["--node-cidr-mask-size-ipv6=64", /^error .*no IPv6/],
            ["--bind-address=10.0.1.11", /^warning .*every controller/],
        ],
    );
});

describe("a flag of etcd", () => {
    verdicts(
        (flags: string | string[]) => ({ etcd: { extraFlags: [flags].flat() } }),
        [
            [["--heartbeat-interval=500", "--election-timeout=2500", "--auto-compaction-retention=8"]],
            [["--listen-metrics-urls=http://0.0.0.0:2381", "--feature-gates=CompactHashCheck=true"]],
            ["--snapshot-cuont=5000", /^warning .*snapshot-cuont .*Did you mean --snapshot-count/],
            ["--quota-backend-bytes=8GB", /^error .*without a unit/],
            ["--heartbeat-interval=100ms", /^error .*without a unit/],
            ["--heartbeat-interval=500", /^error .*five heartbeats/],
            ["--auto-compaction-retention=1d", /^error .*duration/],
            ["--tls-min-version=VersionTLS13", /^error .*TLS1.3/],
            ["--v2-deprecation=not-yet", /^warning .*etcd 3\.6\.\d+ will not start/],
            ["--v2-deprecation=write-only"],
            ["--listen-client-urls=0.0.0.0:2379", /^error .*scheme/],
            ["--listen-client-urls=http://0.0.0.0:2379", /^warning .*no https URL/],
            ["--listen-peer-urls=https://10.0.1.11:2380", /^warning .*every controller/],
        ],
    );
});
