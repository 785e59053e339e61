// KubeletConfiguration, kubelet.config.k8s.io/v1beta1.
import { tlsVersions } from "./go-values";
import type { Table } from "./table";

export const kubeletFields: Table = {
    switch: `
        cgroupsPerQOS cpuCFSQuota enableContentionProfiling enableControllerAttachDetach enableDebugFlagsHandler
        enableDebuggingHandlers enableProfilingHandler enableServer enableSystemLogHandler enableSystemLogQuery
        failCgroupV1 failSwapOn featureGates{} kernelMemcgNotification localStorageCapacityIsolation
        makeIPTablesUtilChains mergeDefaultEvictionSettings>=1.33 protectKernelDefaults registerNode rotateCertificates
        runOnce seccompDefault serializeImagePulls serverTLSBootstrap singleProcessOOMKill`,
    text: `
        address allowedUnsafeSysctls[] apiVersion cgroupDriver cgroupRoot clusterDNS[] clusterDomain
        configMapAndSecretChangeDetectionStrategy containerRuntimeEndpoint contentType cpuManagerPolicy
        cpuManagerPolicyOptions{} defaultPodSysctls{}>=1.37 enforceNodeAllocatable[] evictionHard{}
        evictionMinimumReclaim{} evictionSoft{} hairpinMode healthzBindAddress
        imagePullCredentialsVerificationPolicy>=1.33 imageServiceEndpoint kind kubeletCgroups kubeReservedCgroup
        memoryManagerPolicy memoryReservationPolicy>=1.36 podCIDR podLogsDir
        preloadedImagesVerificationAllowlist[]>=1.33 providerID qosReserved{} reservedSystemCPUs resolvConf
        showHiddenMetricsForVersion staticPodPath staticPodURL staticPodURLHeader{}[] systemCgroups systemReservedCgroup
        tlsCertFile tlsCipherSuites[] tlsMinVersion tlsPrivateKeyFile topologyManagerPolicy
        topologyManagerPolicyOptions{} topologyManagerScope volumePluginDir`,
    duration: `
        containerLogMonitorInterval cpuCFSQuotaPeriod cpuManagerReconcilePeriod evictionPressureTransitionPeriod
        evictionSoftGracePeriod{} fileCheckFrequency httpCheckFrequency imageMaximumGCAge imageMinimumGCAge
        nodeStatusReportFrequency nodeStatusUpdateFrequency runtimeRequestTimeout shutdownGracePeriod
        shutdownGracePeriodCriticalPods streamingConnectionIdleTimeout syncFrequency volumeStatsAggPeriod`,
    int32: `
        containerLogMaxFiles containerLogMaxWorkers eventBurst eventRecordQPS evictionMaxPodGracePeriod healthzPort
        imageGCHighThresholdPercent imageGCLowThresholdPercent iptablesDropBit iptablesMasqueradeBit kubeAPIBurst
        kubeAPIQPS maxParallelImagePulls maxPods nodeLeaseDurationSeconds nodeStatusMaxImages oomScoreAdj podsPerCore
        port readOnlyPort registryBurst registryPullQPS tlsCurvePreferences[]>=1.36`,
    int64: "maxOpenFiles podPidsLimit",
    number: "memoryThrottlingFactor",
    quantity: "containerLogMaxSize kubeReserved{} systemReserved{}",
    groups: {
        authentication: {
            groups: {
                anonymous: { switch: "enabled" },
                webhook: { switch: "enabled", duration: "cacheTTL" },
                x509: { text: "clientCAFile" },
            },
        },
        authorization: { text: "mode", groups: { webhook: { duration: "cacheAuthorizedTTL cacheUnauthorizedTTL" } } },
        crashLoopBackOff: { duration: "maxContainerRestartPeriod" },
        logging: {
            text: "format",
            unsigned: "verbosity",
            any: "flushFrequency",
            groups: {
                options: { groups: { "json text": { switch: "splitStream", any: "infoBufferSize" } } },
                "vmodule[]": { text: "filePattern", unsigned: "verbosity" },
            },
        },
        memorySwap: { text: "swapBehavior" },
        "registerWithTaints[]": { text: "effect key value" },
        "reservedMemory[]": { int32: "numaNode", any: "limits{}" },
        "shutdownGracePeriodByPodPriority[]": { int32: "priority", int64: "shutdownGracePeriodSeconds" },
        tracing: { text: "endpoint", int32: "samplingRatePerMillion" },
        "userNamespaces>=1.33": { int64: "idsPerPod" },
    },
};

export const kubeletChoices = {
    "authorization.mode": "Webhook AlwaysAllow",
    configMapAndSecretChangeDetectionStrategy: "Get Cache Watch",
    cpuManagerPolicy: "none static",
    hairpinMode: "promiscuous-bridge hairpin-veth none",
    "logging.format": "text json",
    memoryManagerPolicy: "None Static",
    "memorySwap.swapBehavior": "NoSwap LimitedSwap",
    tlsMinVersion: tlsVersions,
    topologyManagerPolicy: "none best-effort restricted single-numa-node",
    topologyManagerScope: "container pod",
};

export const kubeletRanges: [fields: string, least: number, most?: number][] = [
    ["eventBurst eventRecordQPS kubeAPIBurst kubeAPIQPS maxOpenFiles maxPods nodeLeaseDurationSeconds", 0],
    ["podsPerCore registryBurst registryPullQPS", 0],
    ["containerLogMaxFiles", 2],
    ["containerLogMaxWorkers maxParallelImagePulls", 1],
    ["healthzPort port readOnlyPort", 0, 65535],
    ["imageGCHighThresholdPercent imageGCLowThresholdPercent", 0, 100],
    ["iptablesDropBit iptablesMasqueradeBit", 0, 31],
    ["memoryThrottlingFactor", 0, 1],
    ["nodeStatusMaxImages", -1],
    ["oomScoreAdj", -1000, 1000],
];
