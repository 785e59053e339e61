/** A flag, or with `*` every flag that starts so, that a program refuses from release `from` or before `since`. */
export interface FlagLifetime {
    names: string[];
    from?: string;
    since?: string;
    remedy?: string;
}

// A release before the oldest that we support stands for "long ago": these still turn up in copied configurations.
const everyProgram: FlagLifetime[] = [
    {
        names: ["logtostderr", "alsologtostderr", "log-dir", "log-file", "log-file-max-size", "stderrthreshold"],
        from: "1.26",
    },
    { names: ["address", "port"], from: "1.24" },
];

export const flagLifetimes: Record<string, FlagLifetime[]> = {
    "kube-apiserver": [
        ...everyProgram,
        { names: ["basic-auth-file"], from: "1.19" },
        { names: ["kubelet-https"], from: "1.22" },
        { names: ["insecure-port", "insecure-bind-address"], from: "1.24" },
        { names: ["service-account-api-audiences"], from: "1.25", remedy: "Use --api-audiences." },
        {
            names: ["experimental-encryption-provider-config"],
            from: "1.26",
            remedy: "Use pki.existing.encryptionKeys.",
        },
        { names: ["cloud-provider", "cloud-config"], from: "1.33", remedy: "Use cloudProvider." },
    ],
    "kube-controller-manager": [
        ...everyProgram,
        { names: ["experimental-cluster-signing-duration"], from: "1.25", remedy: "Use --cluster-signing-duration." },
        { names: ["pod-eviction-timeout", "enable-taint-manager"], from: "1.27" },
        { names: ["concurrent-service-syncs"], from: "1.37" },
    ],
    "kube-scheduler": [...everyProgram, { names: ["policy-config-file"], from: "1.23", remedy: "Use --config." }],
    etcd: [
        {
            names: ["debug", "log-output", "log-package-levels"],
            from: "3.5",
            remedy: "Use --log-level or --log-outputs.",
        },
        { names: ["enable-v2", "experimental-enable-v2v3", "proxy", "proxy-*"], from: "3.6" },
        { names: ["experimental-*"], from: "3.7", remedy: "Drop the prefix, or use --feature-gates for a switch." },
        {
            names: ["feature-gates", "watch-progress-notify-interval", "corrupt-check-time", "compaction-batch-limit"],
            since: "3.6",
            remedy: "Use its --experimental- form.",
        },
    ],
};
