// The names that flags and settings choose among. `table.ts` explains the notation.

/** Every program of Kubernetes takes all of these, whichever it acts on. */
export const kubernetesGates = `
    AdmissionWebhookMatchConditions<1.33 AggregatedDiscoveryEndpoint<1.33 AggregatedDiscoveryRemoveBetaType>=1.33
    AllAlpha AllBeta AllowDNSOnlyNodeCSR AllowInsecureKubeletCertificateSigningRequests
    AllowOverwriteTerminationGracePeriodSeconds AllowParsingUserUIDFromCertAuth>=1.33 AllowServiceExternalIPs>=1.36
    AllowServiceLBStatusOnNonLB<1.35 AllowUnsafeMalformedObjectDeletion AnonymousAuthConfigurableEndpoints<1.37
    AnyVolumeDataSource<1.37 APIListChunking<1.33 APIResponseCompression APIServerIdentity APIServerTracing<1.37
    APIServerWebhookAuthenticationToken>=1.37 APIServingWithRoutine AppArmor<1.33 AppArmorFields<1.33 AtomicFIFO>=1.36
    AtomicWriteVolumeUserFields>=1.37 AuthorizeNodeWithSelectors<1.37
    AuthorizePodWebsocketUpgradeCreatePermission>=1.35 AuthorizeWithSelectors<1.37 BtreeWatchCache<1.37
    CBORServingAndStorage ChangeContainerStatusOnKubeletRestart>=1.35 ClearingNominatedNodeNameAfterBinding>=1.34
    ClientsAllowCARotation>=1.36 ClientsAllowCBOR ClientsAllowTLSCacheGC>=1.36 ClientsPreferCBOR
    CloudControllerManagerWatchBasedRoutesReconciliation>=1.35 CloudControllerManagerWebhook ClusterTrustBundle
    ClusterTrustBundleProjection ComponentFlagz ComponentSLIs<1.35 ComponentStatusz CompositePodGroup>=1.37
    ConcurrentWatchObjectDecode ConsistentListFromCache<1.37 ConsistentListFromCacheSkipTimeoutFallback>=1.37
    ConstrainedImpersonation>=1.35 ContainerCheckpoint ContainerRestartRules>=1.34 ContainerStopSignals>=1.33
    ContextualLogging ControllerManagerReleaseLeaderElectionLockOnExit>=1.36 CoordinatedLeaderElection CPUManager<1.33
    CPUManagerPolicyAlphaOptions CPUManagerPolicyBetaOptions CPUManagerPolicyOptions
    CRDObservedGenerationTracking>=1.35 CRDValidationRatcheting CRIListStreaming>=1.36
    CronJobsScheduledAnnotation<1.35 CrossNamespaceVolumeDataSource CSIMigrationPortworx<1.36
    CSIServiceAccountTokenSecrets>=1.35 CSIVolumeHealth CustomCPUCFSQuotaPeriod CustomResourceFieldSelectors
    DeclarativeValidation>=1.33 DeclarativeValidationBeta>=1.36 DeclarativeValidationTakeover>=1.33
    DefaultPodSysctls>=1.37 DeploymentReplicaSetTerminatingReplicas>=1.33 DetectCacheInconsistency>=1.34
    DevicePluginCDIDevices<1.34 DisableAllocatorDualWrite DisableCloudProviders<1.33
    DisableCPUQuotaWithExclusiveCPUs>=1.33 DisableKubeletCloudCredentialProviders<1.33 DisableNodeKubeProxyVersion
    DRAAdminAccess DRAConsumableCapacity>=1.34 DRADerivedAttributes>=1.37 DRADeviceBindingConditions>=1.34
    DRADeviceCompatibilityGroups>=1.37 DRADeviceTaintRules>=1.35 DRADeviceTaints>=1.33 DRAExtendedResource>=1.34
    DRAFractionalCapacityRange>=1.37 DRAListTypeAttributes>=1.36 DRANodeAllocatableResources>=1.36
    DRAOptionalNodeOperations>=1.37 DRAPartitionableDevices>=1.33 DRAPartitionableDevicesType>=1.37
    DRAPrioritizedList>=1.33 DRAResourceClaimDeviceStatus DRAResourceClaimGranularStatusAuthorization>=1.36
    DRAResourcePoolStatus>=1.36 DRASchedulerFilterTimeout>=1.34 DRAWorkloadResourceClaims>=1.36
    DynamicResourceAllocation EfficientWatchResumption<1.33 ElasticIndexedJob<1.34 EmptyDirVolumeMode>=1.37
    EnvFiles>=1.34 EtcdRangeStream>=1.37 EventedPLEG EvictionRequestAPI>=1.37
    ExcludeAdmissionWebhookVirtualResources>=1.37 ExecProbeTimeout ExtendWebSocketsToKubelet>=1.36
    ExternalServiceAccountTokenSigner GangScheduling>=1.35<1.37 GenericWorkload>=1.35 GitRepoVolumeDriver>=1.33
    GracefulNodeShutdown GracefulNodeShutdownBasedOnPodPriority GRPCContainerProbeTLS>=1.37 H2CContainerProbe>=1.37
    HonorPVReclaimPolicy<1.36 HostnameOverride>=1.34 HPAConfigurableTolerance>=1.33 HPAGeneration>=1.37
    HPAOptimizedSelectorStore>=1.37 HPAScaleToZero HugepageAwareEviction>=1.37 ImageMaximumGCAge ImageVolume
    ImageVolumeWithDigest>=1.36 InformerResourceVersion InOrderInformers>=1.33 InOrderInformersBatchProcess>=1.35
    InPlacePodLevelResourcesVerticalScaling>=1.35 InPlacePodVerticalScaling
    InPlacePodVerticalScalingAllocatedStatus<1.36 InPlacePodVerticalScalingExclusiveCPUs
    InPlacePodVerticalScalingExclusiveMemory>=1.34 InPlacePodVerticalScalingInitContainers>=1.36
    InPlacePodVerticalScalingMemoryBackedVolumes>=1.37 InPlacePodVerticalScalingSchedulerPreemption>=1.37
    InterPodAffinityHostnameFastPath>=1.37 InTreePluginPortworxUnregister<1.36 JobBackoffLimitPerIndex<1.37
    JobManagedBy JobPodFailurePolicy<1.33 JobPodReplacementPolicy<1.37 JobSuccessPolicy<1.37 KMSv1
    KubeletAllocatedPodsEndpoint>=1.37 KubeletCgroupDriverFromCRI KubeletCrashLoopBackOffMax
    KubeletEnsureSecretPulledImages>=1.33 KubeletFineGrainedAuthz KubeletInUserNamespace
    KubeletPodResourcesDynamicResources KubeletPodResourcesGet KubeletPodResourcesListUseActivePods>=1.34
    KubeletPSI>=1.33 KubeletRegistrationGetOnExistsOnly KubeletSeparateDiskGC
    KubeletServiceAccountTokenForCredentialProviders>=1.33 KubeletTracing KubeProxyDrainingTerminatingNodes<1.33
    KubeProxyIPVS>=1.37 KubeProxyNFTablesLocalhostNodePorts>=1.37 LegacySidecarContainers>=1.33<1.34
    ListFromCacheSnapshot>=1.33 LoadBalancerIPMode<1.35 LocalStorageCapacityIsolationFSQuotaMonitoring
    LogarithmicScaleDown<1.37 LoggingAlphaOptions LoggingBetaOptions ManifestBasedAdmissionControlConfig>=1.36
    MatchLabelKeysInPodAffinity MatchLabelKeysInPodTopologySpread MatchLabelKeysInPodTopologySpreadSelectorMerge>=1.34
    MaxUnavailableStatefulSet MemoryManager<1.36 MemoryQoS MultiCIDRServiceAllocator
    MutableCSINodeAllocatableCount>=1.33 MutablePodResourcesForSuspendedJobs>=1.35 MutablePVNodeAffinity>=1.35
    MutableSchedulingDirectivesForSuspendedJobs>=1.35 MutatingAdmissionPolicy NativeHistograms>=1.36
    NFTablesNetlink>=1.37 NFTablesProxyMode NodeControllerLeaseCircuitBreaker>=1.37 NodeDeclaredFeatures>=1.35
    NodeInclusionPolicyInPodTopologySpread NodeLifecycleConditions>=1.37 NodeLogQuery NodeSwap
    NominatedNodeNameForExpectation>=1.34 OpenAPIEnums OpportunisticBatching>=1.35 OrderedNamespaceDeletion<1.37
    PDBUnhealthyPodEvictionPolicy<1.33 PersistentVolumeClaimUnusedSinceTime>=1.36
    PersistentVolumeLastPhaseTransitionTime<1.33 PLEGOnDemandRelist>=1.36 PodAndContainerStatsFromCRI
    PodCertificateRequest>=1.34 PodDeletionCost PodDisruptionConditions<1.34 PodGroupPreemptionPolicy>=1.37
    PodIndexLabel<1.35 PodLevelResourceManagers>=1.36 PodLevelResources PodLevelResourcesFixDefaulting>=1.37
    PodLevelResourcesFixKubeletQOSClass>=1.37 PodLifecycleSleepAction<1.37 PodLifecycleSleepActionAllowZero<1.37
    PodLogsQuerySplitStreams PodObservedGenerationTracking>=1.33 PodReadyToStartContainersCondition PodsAPI>=1.36
    PodSchedulingReadiness PodTopologyLabelsAdmission>=1.33 PortForwardWebsockets PreferSameTrafficDistribution>=1.33
    PreventStaticPodAPIReferences>=1.34<1.37 ProbeHostPodSecurityStandards>=1.34<1.35 ProcMountType QOSReserved
    RecoverVolumeExpansionFailure RecursiveReadOnlyMounts ReduceDefaultCrashLoopBackOffDecay>=1.33
    RelaxedDNSSearchValidation<1.37 RelaxedEnvironmentVariableValidation RelaxedServiceNameValidation>=1.34
    ReloadKubeletClientCAFile>=1.36 ReloadKubeletServerCertificateFile RemainingItemCount<1.33 RemoteRequestHeaderUID
    ResilientWatchCacheInitialization<1.37 ResourceHealthStatus ResourceHealthStatusMessage>=1.36
    RestartAllContainersOnContainerExits>=1.35 RetryGenerateName<1.37 RotateKubeletServerCertificate
    RuntimeClassInImageCriApi SchedulerAsyncAPICalls>=1.34 SchedulerAsyncPreemption SchedulerPopFromBackoffQ>=1.33
    SchedulerPreQueueingHints>=1.37 SchedulerQueueingHints<1.37 SELinuxChangePolicy SELinuxMount
    SELinuxMountReadWriteOncePod SeparateCacheWatchRPC SeparateTaintEvictionController
    ServiceAccountNodeAudienceRestriction ServiceAccountTokenJTI ServiceAccountTokenNodeBinding
    ServiceAccountTokenNodeBindingValidation ServiceAccountTokenPodNodeInfo ServiceCIDRStatusFieldWiping>=1.36
    ServiceTrafficDistribution<1.36 ShardedListAndWatch>=1.36 SidecarContainers<1.37 SizeBasedListCostEstimate>=1.34
    SizeMemoryBackedVolumes<1.35 StaleControllerConsistencyDaemonSet>=1.36 StaleControllerConsistencyHPA>=1.37
    StaleControllerConsistencyJob>=1.36 StaleControllerConsistencyReplicaSet>=1.36
    StaleControllerConsistencyStatefulSet>=1.36 StatefulSetAutoDeletePVC<1.35 StatefulSetRecreateStrategy>=1.37
    StatefulSetSemanticRevisionComparison>=1.34 StatefulSetStartOrdinal<1.34 StorageCapacityScoring>=1.33
    StorageNamespaceIndex StorageVersionAPI StorageVersionHash StorageVersionMigrator
    StreamingCollectionEncodingToJSON>=1.33<1.37 StreamingCollectionEncodingToProtobuf>=1.33<1.37
    StrictCostEnforcementForVAP<1.35 StrictCostEnforcementForWebhooks<1.35 StrictIPCIDRValidation>=1.33
    StructuredAuthenticationConfiguration<1.37 StructuredAuthenticationConfigurationEgressSelector>=1.34
    StructuredAuthenticationConfigurationJWKSMetrics>=1.35 StructuredAuthorizationConfiguration<1.36
    SupplementalGroupsPolicy SystemdWatchdog TaintTolerationComparisonOperators>=1.35
    TokenRequestServiceAccountUIDValidation>=1.34 TopologyAwareHints<1.36 TopologyAwareWorkloadScheduling>=1.36
    TopologyManagerPolicyAlphaOptions TopologyManagerPolicyBetaOptions TopologyManagerPolicyOptions
    TranslateStreamCloseWebsocketRequests UnauthenticatedHTTP2DOSMitigation UnknownVersionInteroperabilityProxy
    UnlockWhileProcessingFIFO>=1.36 UserNamespacesHostNetworkSupport>=1.35 UserNamespacesPodSecurityStandards<1.35
    UserNamespacesSupport VolumeAttributesClass VolumeBindMountOptions>=1.37 VolumeCapacityPriority<1.33
    VolumeLimitScaling>=1.35 WatchBookmark<1.33 WatchCacheInitializationPostStartHook
    WatchFromStorageWithoutResourceVersion<1.36 WatchList WatchListClient WatchListCompression>=1.37
    WebhookRoundTripLoadBalancing>=1.37 WindowsCPUAndMemoryAffinity WindowsGracefulNodeShutdown WindowsHostNetwork
    WinDSR WinOverlay WorkloadAwarePreemption>=1.36<1.37 WorkloadWithJob>=1.36`;

/** Gates that can only be on, and those that can only be off. */
export const gatesLockedOn = `
    AdmissionWebhookMatchConditions AggregatedDiscoveryEndpoint AggregatedDiscoveryRemoveBetaType>=1.35
    AnonymousAuthConfigurableEndpoints>=1.34 AnyVolumeDataSource>=1.33 APIListChunking APIServerTracing>=1.34 AppArmor
    AppArmorFields AuthorizeNodeWithSelectors>=1.34 AuthorizeWithSelectors>=1.34 BtreeWatchCache>=1.33 ComponentSLIs
    ConsistentListFromCache>=1.34 CPUManager CPUManagerPolicyOptions>=1.33 CRDValidationRatcheting>=1.33
    CronJobsScheduledAnnotation CSIMigrationPortworx>=1.33 CSIServiceAccountTokenSecrets>=1.36
    CustomResourceFieldSelectors DeclarativeValidation>=1.36 DevicePluginCDIDevices DisableAllocatorDualWrite>=1.35
    DisableCloudProviders DisableCPUQuotaWithExclusiveCPUs>=1.37 DisableKubeletCloudCredentialProviders
    DisableNodeKubeProxyVersion>=1.36 DRAAdminAccess>=1.36 DRAExtendedResource>=1.37 DRAPrioritizedList>=1.37
    DRAResourceClaimDeviceStatus>=1.37 DynamicResourceAllocation>=1.35 EfficientWatchResumption ElasticIndexedJob
    ExecProbeTimeout>=1.35 ExternalServiceAccountTokenSigner>=1.36 HonorPVReclaimPolicy>=1.33 HostnameOverride>=1.37
    HPAConfigurableTolerance>=1.37 ImageMaximumGCAge>=1.35 ImageVolume>=1.36 InPlacePodVerticalScaling>=1.35
    InPlacePodVerticalScalingInitContainers>=1.37 JobBackoffLimitPerIndex>=1.33 JobManagedBy>=1.35 JobPodFailurePolicy
    JobPodReplacementPolicy>=1.34 JobSuccessPolicy>=1.33 KubeletCgroupDriverFromCRI>=1.34
    KubeletFineGrainedAuthz>=1.36 KubeletPodResourcesDynamicResources>=1.36 KubeletPodResourcesGet>=1.36
    KubeletPSI>=1.36 KubeletTracing>=1.34 KubeProxyDrainingTerminatingNodes LoadBalancerIPMode LogarithmicScaleDown
    MatchLabelKeysInPodAffinity>=1.33 MemoryManager MultiCIDRServiceAllocator>=1.34
    MutableCSINodeAllocatableCount>=1.36 NFTablesProxyMode>=1.33 NodeDeclaredFeatures>=1.37
    NodeInclusionPolicyInPodTopologySpread>=1.33 NodeLogQuery>=1.36 NodeSwap>=1.34 OrderedNamespaceDeletion>=1.34
    PDBUnhealthyPodEvictionPolicy PersistentVolumeLastPhaseTransitionTime PLEGOnDemandRelist>=1.37
    PodDisruptionConditions PodIndexLabel PodLifecycleSleepAction>=1.34 PodLifecycleSleepActionAllowZero>=1.34
    PodObservedGenerationTracking>=1.35 PodReadyToStartContainersCondition>=1.37 PodSchedulingReadiness
    PreferSameTrafficDistribution>=1.35 ProbeHostPodSecurityStandards>=1.34 ProcMountType>=1.36
    RecoverVolumeExpansionFailure>=1.34 RecursiveReadOnlyMounts>=1.33 RelaxedDNSSearchValidation>=1.34
    RelaxedEnvironmentVariableValidation>=1.34 RelaxedServiceNameValidation>=1.37 RemainingItemCount
    ResilientWatchCacheInitialization>=1.34 RetryGenerateName SchedulerQueueingHints>=1.34 SELinuxChangePolicy>=1.36
    SELinuxMountReadWriteOncePod>=1.36 SeparateTaintEvictionController>=1.34 ServiceAccountTokenJTI
    ServiceAccountTokenNodeBinding>=1.33 ServiceAccountTokenNodeBindingValidation ServiceAccountTokenPodNodeInfo
    ServiceTrafficDistribution>=1.33 SidecarContainers>=1.33 SizeMemoryBackedVolumes StatefulSetAutoDeletePVC
    StatefulSetStartOrdinal StreamingCollectionEncodingToJSON>=1.34 StreamingCollectionEncodingToProtobuf>=1.34
    StrictCostEnforcementForVAP StrictCostEnforcementForWebhooks StructuredAuthenticationConfiguration>=1.34
    StructuredAuthorizationConfiguration SupplementalGroupsPolicy>=1.35 SystemdWatchdog>=1.35 TopologyAwareHints>=1.33
    TopologyManagerPolicyOptions>=1.36 UserNamespacesSupport>=1.36 VolumeAttributesClass>=1.36 WatchBookmark
    WatchCacheInitializationPostStartHook>=1.37 WinDSR>=1.34 WinOverlay>=1.34`;
export const gatesLockedOff = `
    AllowOverwriteTerminationGracePeriodSeconds>=1.35 AllowServiceLBStatusOnNonLB DeclarativeValidationTakeover>=1.37
    GitRepoVolumeDriver>=1.36 SeparateCacheWatchRPC>=1.36 WatchFromStorageWithoutResourceVersion>=1.33`;

export const etcdGates = `
    AllAlpha AllBeta CompactHashCheck FastLeaseKeepAlive>=3.7 InitialCorruptCheck LeaseCheckpoint
    LeaseCheckpointPersist PriorityRequest>=3.7 SetMemberLocalAddr StopGRPCServiceOnDefrag
    TxnModeWriteWithSharedBuffer`;

export const admissionPlugins = `
    AlwaysAdmit AlwaysDeny AlwaysPullImages CertificateApproval CertificateSigning CertificateSubjectRestriction
    ClusterTrustBundleAttest DefaultIngressClass DefaultStorageClass DefaultTolerationSeconds DenyServiceExternalIPs
    EventRateLimit ExtendedResourceToleration ImagePolicyWebhook JobValidation>=1.36<1.37
    LimitPodHardAntiAffinityTopology LimitRanger MutatingAdmissionPolicy MutatingAdmissionWebhook
    NamespaceAutoProvision NamespaceExists NamespaceLifecycle NodeDeclaredFeatureValidator>=1.35 NodeRestriction
    OwnerReferencesPermissionEnforcement PersistentVolumeClaimResize PodGroupProtection>=1.36
    PodGroupWorkloadExists>=1.36<1.37 PodNodeSelector PodResizeValidator>=1.36 PodSecurity PodTolerationRestriction
    PodTopologyLabels>=1.33 Priority ResourceQuota RuntimeClass ServiceAccount StorageObjectInUseProtection
    TaintNodesByCondition ValidatingAdmissionPolicy ValidatingAdmissionWebhook`;

/** The controller manager's controllers, with their older names. */
export const controllerNames = `
    attachdetach bootstrap-signer-controller bootstrapsigner certificatesigningrequest-approving-controller
    certificatesigningrequest-cleaner-controller certificatesigningrequest-signing-controller
    cloud-node-lifecycle-controller cloud-node-lifecycle<1.37 clusterrole-aggregation
    clusterrole-aggregation-controller cronjob cronjob-controller csrapproving csrcleaner csrsigning daemonset
    daemonset-controller deployment deployment-controller device-taint-eviction-controller>=1.33 disruption
    disruption-controller endpoint endpoints-controller endpointslice endpointslice-controller
    endpointslice-mirroring-controller endpointslicemirroring ephemeral-volume ephemeral-volume-controller
    garbage-collector-controller garbagecollector horizontal-pod-autoscaler-controller horizontalpodautoscaling job
    job-controller kube-apiserver-serving-clustertrustbundle-publisher-controller legacy-service-account-token-cleaner
    legacy-serviceaccount-token-cleaner-controller namespace namespace-controller node-ipam-controller
    node-lifecycle-controller node-route-controller nodeipam nodelifecycle persistentvolume-attach-detach-controller
    persistentvolume-binder persistentvolume-binder-controller persistentvolume-expander
    persistentvolume-expander-controller persistentvolume-protection-controller
    persistentvolumeclaim-protection-controller pod-garbage-collector-controller
    podcertificaterequest-cleaner-controller>=1.34 podgc podgroup-protection-controller>=1.36 pv-protection
    pvc-protection replicaset replicaset-controller replicationcontroller replicationcontroller-controller
    resource-claim-controller resourceclaim-controller resourcepoolstatusrequest-controller>=1.36 resourcequota
    resourcequota-controller root-ca-cert-publisher root-ca-certificate-publisher-controller route<1.37
    selinux-warning-controller service-cidr-controller service-lb-controller service<1.37 serviceaccount
    serviceaccount-controller serviceaccount-token serviceaccount-token-controller statefulset statefulset-controller
    storage-version-gc storage-version-migrator-controller storageversion-garbage-collector-controller svm
    taint-eviction-controller token-cleaner-controller tokencleaner ttl ttl-after-finished
    ttl-after-finished-controller ttl-controller validatingadmissionpolicy-status-controller
    volumeattributesclass-protection-controller`;
