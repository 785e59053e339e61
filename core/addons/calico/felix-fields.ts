import { flag, integer, listOf, mapOf, record, text, texts, unsigned } from "../shapes";
import { byteOrName, duration, portRange, withDefault } from "./values";

const tableRange = record([integer, "min max"]);

/** The `spec` of a FelixConfiguration in Calico 3.32. */
export const felixSpec = record(
    [
        flag,
        `allowIPIPPacketsFromWorkloads allowVXLANPacketsFromWorkloads bpfConnectTimeLoadBalancingEnabled
        bpfDisableUnprivileged bpfEnabled bpfHostConntrackBypass bpfKubeProxyIptablesCleanupEnabled
        bpfPolicyDebugEnabled debugDisableLogDropping disableConntrackInvalidCheck endpointReportingEnabled
        flowLogsCollectorDebugTrace genericXDPEnabled healthEnabled ipipEnabled ipv6Support
        prometheusGoMetricsEnabled prometheusMetricsEnabled prometheusProcessMetricsEnabled
        prometheusWireGuardMetricsEnabled removeExternalRoutes requireMTUFile routeSyncDisabled
        sidecarAccelerationEnabled usageReportingEnabled useInternalDataplaneDriver vxlanEnabled wireguardEnabled
        wireguardEnabledV6 wireguardHostEncryptionEnabled wireguardThreadingEnabled xdpEnabled`,
    ],
    [
        integer,
        `bpfExportBufferSizeMB bpfExtToServiceConnmark bpfKubeProxyHealthzPort bpfMaglevMaxEndpointsPerService
        bpfMaglevMaxServices bpfMapSizeConntrack bpfMapSizeConntrackCleanupQueue bpfMapSizeIPSets bpfMapSizeIfState
        bpfMapSizeNATAffinity bpfMapSizeNATBackend bpfMapSizeNATFrontend bpfMapSizePerCpuConntrack bpfMapSizeRoute
        debugPort deviceRouteProtocol goGCThreshold goMaxProcs goMemoryLimitMB healthPort ipipMTU
        ipv4ElevatedRoutePriority ipv4NormalRoutePriority ipv6ElevatedRoutePriority ipv6NormalRoutePriority
        istioDSCPMark logActionRateLimitBurst maxIpsetSize metadataPort prometheusMetricsPort vxlanMTU vxlanMTUV6
        vxlanPort vxlanVNI wireguardListeningPort wireguardListeningPortV6 wireguardMTU wireguardMTUV6
        wireguardRoutingRulePriority`,
    ],
    [
        text,
        `awsSrcDstCheck bpfAttachType bpfCTLBLogFilter bpfConnectTimeLoadBalancing bpfConntrackLogLevel
        bpfConntrackMode bpfDataIfacePattern bpfDisableGROForIfaces bpfEnforceRPF bpfExternalServiceMode
        bpfHostNetworkedNATWithoutCTLB bpfJITHardening bpfL3IfacePattern bpfLogLevel bpfMapSizeConntrackScaling
        bpfProfiling bpfRedirectToPeer cgroupV2Path chainInsertMode dataplaneDriver debugHost debugMemoryProfilePath
        defaultEndpointToHostAction deviceRouteSourceAddress deviceRouteSourceAddressIPv6 endpointStatusPathPrefix
        featureDetectOverride featureGates floatingIPs flowLogsGoldmaneServer flowLogsLocalReporter
        flowLogsPolicyEvaluationMode healthHost interfaceExclude interfacePrefix ipForwarding iptablesBackend
        iptablesFilterAllowAction iptablesFilterDenyAction iptablesMangleAllowAction
        iptablesNATOutgoingInterfaceFilter istioAmbientMode logActionRateLimit logDebugFilenameRegex logFilePath
        logPrefix logSeverityFile logSeverityScreen logSeveritySys metadataAddr mtuIfacePattern natOutgoingAddress
        natOutgoingExclusions nftablesFilterAllowAction nftablesFilterDenyAction nftablesMangleAllowAction
        nodeSelector openstackRegion policySyncPathPrefix programClusterRoutes prometheusMetricsCAFile
        prometheusMetricsCertFile prometheusMetricsClientAuth prometheusMetricsHost prometheusMetricsKeyFile
        routeSource serviceLoopPrevention windowsManageFirewallRules wireguardInterfaceName wireguardInterfaceNameV6
        workloadSourceSpoofing`,
    ],
    [
        duration,
        `bpfKubeProxyMinSyncPeriod dataplaneWatchdogTimeout debugSimulateCalcGraphHangAfter
        debugSimulateDataplaneApplyDelay debugSimulateDataplaneHangAfter endpointReportingDelay
        flowLogsFlushInterval interfaceRefreshInterval ipsetsRefreshInterval iptablesLockProbeInterval
        iptablesPostWriteCheckInterval iptablesRefreshInterval liveMigrationRouteConvergenceTime netlinkTimeout
        nftablesRefreshInterval reportingInterval reportingTTL routeRefreshInterval usageReportingInitialDelay
        usageReportingInterval wireguardKeepAlive xdpRefreshInterval`,
    ],
    [texts, "bpfDSROptoutCIDRs bpfExcludeCIDRsFromNAT bpfForceTrackPacketsFromIfaces externalNodesList"],
    [withDefault("Auto"), "nftablesMode"],
    [unsigned(32), "iptablesMarkMask nftablesMarkMask"],
    [portRange, "bpfPSNATPorts natPortRange"],
    [listOf(portRange), "kubeNodePortRanges"],
    [byteOrName, "istioDSCPMark"],
    [mapOf(text), "bpfLogFilters"],
    [
        record([
            text,
            `creationGracePeriod genericTimeout icmpTimeout tcpEstablished tcpFinsSeen tcpResetSeen tcpSynSent
            udpTimeout`,
        ]),
        "bpfConntrackTimeouts",
    ],
    [
        listOf(record([text, "net protocol"], [unsigned(16), "port"])),
        "failsafeInboundHostPorts failsafeOutboundHostPorts",
    ],
    [listOf(record([text, "name"], [duration, "timeout"])), "healthTimeoutOverrides"],
    [tableRange, "routeTableRange"],
    [listOf(tableRange), "routeTableRanges"],
);
