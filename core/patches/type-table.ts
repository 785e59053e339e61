// The fields of Kubernetes 1.36's common kinds, as its OpenAPI document has them. types.ts explains the notation.
// tests/real/slow/patches.test.ts holds them against a real API server's.

/** The kinds that have a row below, with their groups. */
export const typedKinds = `Pod Service ConfigMap Secret ServiceAccount Namespace Endpoints Deployment.apps
    DaemonSet.apps StatefulSet.apps Job.batch CronJob.batch PodDisruptionBudget.policy
    Role.rbac.authorization.k8s.io ClusterRole.rbac.authorization.k8s.io
    RoleBinding.rbac.authorization.k8s.io ClusterRoleBinding.rbac.authorization.k8s.io
    RuntimeClass.node.k8s.io ValidatingWebhookConfiguration.admissionregistration.k8s.io
    MutatingWebhookConfiguration.admissionregistration.k8s.io`.split(/\s+/);

export const typeTable: Record<string, string> = {
    Affinity: "nodeAffinity:NodeAffinity podAffinity:PodAffinity podAntiAffinity:PodAntiAffinity",
    AggregationRule: "clusterRoleSelectors:[]LabelSelector",
    AppArmorProfile: "localhostProfile type!",
    CSIVolumeSource: "driver! fsType nodePublishSecretRef:LocalObjectReference readOnly:bool volumeAttributes:{}text",
    Capabilities: "add:[]text drop:[]text",
    ClientIPConfig: "timeoutSeconds:int",
    ClusterRole: "aggregationRule:AggregationRule apiVersion kind metadata:ObjectMeta rules:[]PolicyRule",
    ClusterRoleBinding: "apiVersion kind metadata:ObjectMeta roleRef!:RoleRef subjects:[]Subject",
    ClusterTrustBundleProjection: "labelSelector:LabelSelector name optional:bool path! signerName",
    ConfigMap: "apiVersion binaryData:{}text data:{}text immutable:bool kind metadata:ObjectMeta",
    ConfigMapEnvSource: "name optional:bool",
    ConfigMapKeySelector: "key! name optional:bool",
    ConfigMapProjection: "items:[]KeyToPath name optional:bool",
    ConfigMapVolumeSource: "defaultMode:int items:[]KeyToPath name optional:bool",
    Container: `args:[]text command:[]text env:[name]EnvVar envFrom:[]EnvFromSource image imagePullPolicy
        lifecycle:Lifecycle livenessProbe:Probe name! ports:[containerPort]ContainerPort readinessProbe:Probe
        resizePolicy:[]ContainerResizePolicy resources:ResourceRequirements restartPolicy
        restartPolicyRules:[]ContainerRestartRule securityContext:SecurityContext startupProbe:Probe stdin:bool
        stdinOnce:bool terminationMessagePath terminationMessagePolicy tty:bool
        volumeDevices:[devicePath]VolumeDevice volumeMounts:[mountPath]VolumeMount workingDir`,
    ContainerPort: "containerPort!:int hostIP hostPort:int name protocol",
    ContainerResizePolicy: "resourceName! restartPolicy!",
    ContainerRestartRule: "action! exitCodes:ContainerRestartRuleOnExitCodes",
    ContainerRestartRuleOnExitCodes: "operator! values:[]int",
    CronJob: "apiVersion kind metadata:ObjectMeta spec!:CronJobSpec status:open",
    CronJobSpec: `concurrencyPolicy failedJobsHistoryLimit:int jobTemplate!:JobTemplateSpec schedule!
        startingDeadlineSeconds:int successfulJobsHistoryLimit:int suspend:bool timeZone`,
    DaemonSet: "apiVersion kind metadata:ObjectMeta spec:DaemonSetSpec status:open",
    DaemonSetSpec: `minReadySeconds:int revisionHistoryLimit:int selector!:LabelSelector template!:PodTemplateSpec
        updateStrategy:DaemonSetUpdateStrategy`,
    DaemonSetUpdateStrategy: "rollingUpdate:RollingUpdateDaemonSet type",
    Deployment: "apiVersion kind metadata:ObjectMeta spec:DeploymentSpec status:open",
    DeploymentSpec: `minReadySeconds:int paused:bool progressDeadlineSeconds:int replicas:int
        revisionHistoryLimit:int selector!:LabelSelector strategy:DeploymentStrategy template!:PodTemplateSpec`,
    DeploymentStrategy: "rollingUpdate:RollingUpdateDeployment type",
    DownwardAPIProjection: "items:[]DownwardAPIVolumeFile",
    DownwardAPIVolumeFile: "fieldRef:ObjectFieldSelector mode:int path! resourceFieldRef:ResourceFieldSelector",
    DownwardAPIVolumeSource: "defaultMode:int items:[]DownwardAPIVolumeFile",
    EmptyDirVolumeSource: "medium sizeLimit:quantity",
    EndpointAddress: "hostname ip! nodeName targetRef:ObjectReference",
    EndpointPort: "appProtocol name port!:int protocol",
    EndpointSubset: "addresses:[]EndpointAddress notReadyAddresses:[]EndpointAddress ports:[]EndpointPort",
    Endpoints: "apiVersion kind metadata:ObjectMeta subsets:[]EndpointSubset",
    EnvFromSource: "configMapRef:ConfigMapEnvSource prefix secretRef:SecretEnvSource",
    EnvVar: "name! value valueFrom:EnvVarSource",
    EnvVarSource: `configMapKeyRef:ConfigMapKeySelector fieldRef:ObjectFieldSelector fileKeyRef:FileKeySelector
        resourceFieldRef:ResourceFieldSelector secretKeyRef:SecretKeySelector`,
    EphemeralContainer: `args:[]text command:[]text env:[name]EnvVar envFrom:[]EnvFromSource image imagePullPolicy
        lifecycle:Lifecycle livenessProbe:Probe name! ports:[containerPort]ContainerPort readinessProbe:Probe
        resizePolicy:[]ContainerResizePolicy resources:ResourceRequirements restartPolicy
        restartPolicyRules:[]ContainerRestartRule securityContext:SecurityContext startupProbe:Probe stdin:bool
        stdinOnce:bool targetContainerName terminationMessagePath terminationMessagePolicy tty:bool
        volumeDevices:[devicePath]VolumeDevice volumeMounts:[mountPath]VolumeMount workingDir`,
    ExecAction: "command:[]text",
    FileKeySelector: "key! optional:bool path! volumeName!",
    GRPCAction: "port!:int service",
    HTTPGetAction: "host httpHeaders:[]HTTPHeader path port!:intOrText scheme",
    HTTPHeader: "name! value!",
    HostAlias: "hostnames:[]text ip!",
    HostPathVolumeSource: "path! type",
    ImageVolumeSource: "pullPolicy reference",
    Job: "apiVersion kind metadata:ObjectMeta spec:JobSpec status:open",
    JobSpec: `activeDeadlineSeconds:int backoffLimit:int backoffLimitPerIndex:int completionMode completions:int
        managedBy manualSelector:bool maxFailedIndexes:int parallelism:int podFailurePolicy:PodFailurePolicy
        podReplacementPolicy selector:LabelSelector successPolicy:SuccessPolicy suspend:bool
        template!:PodTemplateSpec ttlSecondsAfterFinished:int`,
    JobTemplateSpec: "metadata:ObjectMeta spec:JobSpec",
    KeyToPath: "key! mode:int path!",
    LabelSelector: "matchExpressions:[]LabelSelectorRequirement matchLabels:{}text",
    LabelSelectorRequirement: "key! operator! values:[]text",
    Lifecycle: "postStart:LifecycleHandler preStop:LifecycleHandler stopSignal",
    LifecycleHandler: "exec:ExecAction httpGet:HTTPGetAction sleep:SleepAction tcpSocket:TCPSocketAction",
    LocalObjectReference: "name",
    MatchCondition: "expression! name!",
    MutatingWebhook: `admissionReviewVersions!:[]text clientConfig!:WebhookClientConfig failurePolicy
        matchConditions:[name]MatchCondition matchPolicy name! namespaceSelector:LabelSelector
        objectSelector:LabelSelector reinvocationPolicy rules:[]RuleWithOperations sideEffects! timeoutSeconds:int`,
    MutatingWebhookConfiguration: "apiVersion kind metadata:ObjectMeta webhooks:[name]MutatingWebhook",
    NFSVolumeSource: "path! readOnly:bool server!",
    Namespace: "apiVersion kind metadata:ObjectMeta spec:NamespaceSpec status:open",
    NamespaceSpec: "finalizers:[]text",
    NodeAffinity: `preferredDuringSchedulingIgnoredDuringExecution:[]PreferredSchedulingTerm
        requiredDuringSchedulingIgnoredDuringExecution:NodeSelector`,
    NodeSelector: "nodeSelectorTerms!:[]NodeSelectorTerm",
    NodeSelectorRequirement: "key! operator! values:[]text",
    NodeSelectorTerm: "matchExpressions:[]NodeSelectorRequirement matchFields:[]NodeSelectorRequirement",
    ObjectFieldSelector: "apiVersion fieldPath!",
    ObjectMeta: `annotations:{}text creationTimestamp deletionGracePeriodSeconds:int deletionTimestamp
        finalizers:[=]text generateName generation:int labels:{}text managedFields:[]open name namespace
        ownerReferences:[uid]OwnerReference resourceVersion selfLink uid`,
    ObjectReference: "apiVersion fieldPath kind name namespace resourceVersion uid",
    Overhead: "podFixed:{}quantity",
    OwnerReference: "apiVersion! blockOwnerDeletion:bool controller:bool kind! name! uid!",
    PersistentVolumeClaim: "apiVersion kind metadata:ObjectMeta spec:PersistentVolumeClaimSpec status:open",
    PersistentVolumeClaimSpec: `accessModes:[]text dataSource:TypedLocalObjectReference
        dataSourceRef:TypedObjectReference resources:VolumeResourceRequirements selector:LabelSelector
        storageClassName volumeAttributesClassName volumeMode volumeName`,
    PersistentVolumeClaimVolumeSource: "claimName! readOnly:bool",
    Pod: "apiVersion kind metadata:ObjectMeta spec:PodSpec status:open",
    PodAffinity: `preferredDuringSchedulingIgnoredDuringExecution:[]WeightedPodAffinityTerm
        requiredDuringSchedulingIgnoredDuringExecution:[]PodAffinityTerm`,
    PodAffinityTerm: `labelSelector:LabelSelector matchLabelKeys:[]text mismatchLabelKeys:[]text
        namespaceSelector:LabelSelector namespaces:[]text topologyKey!`,
    PodAntiAffinity: `preferredDuringSchedulingIgnoredDuringExecution:[]WeightedPodAffinityTerm
        requiredDuringSchedulingIgnoredDuringExecution:[]PodAffinityTerm`,
    PodCertificateProjection: `certificateChainPath credentialBundlePath keyPath keyType! maxExpirationSeconds:int
        signerName! userAnnotations:{}text`,
    PodDNSConfig: "nameservers:[]text options:[]PodDNSConfigOption searches:[]text",
    PodDNSConfigOption: "name value",
    PodDisruptionBudget: "apiVersion kind metadata:ObjectMeta spec:PodDisruptionBudgetSpec status:open",
    PodDisruptionBudgetSpec: `maxUnavailable:intOrText minAvailable:intOrText selector:LabelSelector
        unhealthyPodEvictionPolicy`,
    PodFailurePolicy: "rules!:[]PodFailurePolicyRule",
    PodFailurePolicyOnExitCodesRequirement: "containerName operator! values!:[]int",
    PodFailurePolicyOnPodConditionsPattern: "status type!",
    PodFailurePolicyRule: `action! onExitCodes:PodFailurePolicyOnExitCodesRequirement
        onPodConditions:[]PodFailurePolicyOnPodConditionsPattern`,
    PodOS: "name!",
    PodReadinessGate: "conditionType!",
    PodResourceClaim: "name! resourceClaimName resourceClaimTemplateName",
    PodSchedulingGate: "name!",
    PodSchedulingGroup: "podGroupName",
    PodSecurityContext: `appArmorProfile:AppArmorProfile fsGroup:int fsGroupChangePolicy runAsGroup:int
        runAsNonRoot:bool runAsUser:int seLinuxChangePolicy seLinuxOptions:SELinuxOptions
        seccompProfile:SeccompProfile supplementalGroups:[]int supplementalGroupsPolicy sysctls:[]Sysctl
        windowsOptions:WindowsSecurityContextOptions`,
    PodSpec: `activeDeadlineSeconds:int affinity:Affinity automountServiceAccountToken:bool
        containers!:[name]Container dnsConfig:PodDNSConfig dnsPolicy enableServiceLinks:bool
        ephemeralContainers:[name]EphemeralContainer hostAliases:[ip]HostAlias hostIPC:bool hostNetwork:bool
        hostPID:bool hostUsers:bool hostname hostnameOverride imagePullSecrets:[name]LocalObjectReference
        initContainers:[name]Container nodeName nodeSelector:{}text os:PodOS overhead:{}quantity preemptionPolicy
        priority:int priorityClassName readinessGates:[]PodReadinessGate resourceClaims:[name]PodResourceClaim
        resources:ResourceRequirements restartPolicy runtimeClassName schedulerName
        schedulingGates:[name]PodSchedulingGate schedulingGroup:PodSchedulingGroup securityContext:PodSecurityContext
        serviceAccount serviceAccountName setHostnameAsFQDN:bool shareProcessNamespace:bool subdomain
        terminationGracePeriodSeconds:int tolerations:[]Toleration
        topologySpreadConstraints:[topologyKey]TopologySpreadConstraint volumes:[name]Volume`,
    PodTemplateSpec: "metadata:ObjectMeta spec:PodSpec",
    PolicyRule: "apiGroups:[]text nonResourceURLs:[]text resourceNames:[]text resources:[]text verbs!:[]text",
    PreferredSchedulingTerm: "preference!:NodeSelectorTerm weight!:int",
    Probe: `exec:ExecAction failureThreshold:int grpc:GRPCAction httpGet:HTTPGetAction initialDelaySeconds:int
        periodSeconds:int successThreshold:int tcpSocket:TCPSocketAction terminationGracePeriodSeconds:int
        timeoutSeconds:int`,
    ProjectedVolumeSource: "defaultMode:int sources:[]VolumeProjection",
    ResourceClaim: "name! request",
    ResourceFieldSelector: "containerName divisor:quantity resource!",
    ResourceRequirements: "claims:[]ResourceClaim limits:{}quantity requests:{}quantity",
    Role: "apiVersion kind metadata:ObjectMeta rules:[]PolicyRule",
    RoleBinding: "apiVersion kind metadata:ObjectMeta roleRef!:RoleRef subjects:[]Subject",
    RoleRef: "apiGroup kind! name!",
    RollingUpdateDaemonSet: "maxSurge:intOrText maxUnavailable:intOrText",
    RollingUpdateDeployment: "maxSurge:intOrText maxUnavailable:intOrText",
    RollingUpdateStatefulSetStrategy: "maxUnavailable:intOrText partition:int",
    RuleWithOperations: "apiGroups:[]text apiVersions:[]text operations:[]text resources:[]text scope",
    RuntimeClass: "apiVersion handler! kind metadata:ObjectMeta overhead:Overhead scheduling:Scheduling",
    SELinuxOptions: "level role type user",
    Scheduling: "nodeSelector:{}text tolerations:[]Toleration",
    SeccompProfile: "localhostProfile type!",
    Secret: "apiVersion data:{}text immutable:bool kind metadata:ObjectMeta stringData:{}text type",
    SecretEnvSource: "name optional:bool",
    SecretKeySelector: "key! name optional:bool",
    SecretProjection: "items:[]KeyToPath name optional:bool",
    SecretVolumeSource: "defaultMode:int items:[]KeyToPath optional:bool secretName",
    SecurityContext: `allowPrivilegeEscalation:bool appArmorProfile:AppArmorProfile capabilities:Capabilities
        privileged:bool procMount readOnlyRootFilesystem:bool runAsGroup:int runAsNonRoot:bool runAsUser:int
        seLinuxOptions:SELinuxOptions seccompProfile:SeccompProfile windowsOptions:WindowsSecurityContextOptions`,
    Service: "apiVersion kind metadata:ObjectMeta spec:ServiceSpec status:open",
    ServiceAccount: `apiVersion automountServiceAccountToken:bool imagePullSecrets:[]LocalObjectReference kind
        metadata:ObjectMeta secrets:[name]ObjectReference`,
    ServiceAccountTokenProjection: "audience expirationSeconds:int path!",
    ServicePort: "appProtocol name nodePort:int port!:int protocol targetPort:intOrText",
    ServiceReference: "name! namespace! path port:int",
    ServiceSpec: `allocateLoadBalancerNodePorts:bool clusterIP clusterIPs:[]text externalIPs:[]text externalName
        externalTrafficPolicy healthCheckNodePort:int internalTrafficPolicy ipFamilies:[]text ipFamilyPolicy
        loadBalancerClass loadBalancerIP loadBalancerSourceRanges:[]text ports:[port]ServicePort
        publishNotReadyAddresses:bool selector:{}text sessionAffinity sessionAffinityConfig:SessionAffinityConfig
        trafficDistribution type`,
    SessionAffinityConfig: "clientIP:ClientIPConfig",
    SleepAction: "seconds!:int",
    StatefulSet: "apiVersion kind metadata:ObjectMeta spec:StatefulSetSpec status:open",
    StatefulSetOrdinals: "start:int",
    StatefulSetPersistentVolumeClaimRetentionPolicy: "whenDeleted whenScaled",
    StatefulSetSpec: `minReadySeconds:int ordinals:StatefulSetOrdinals
        persistentVolumeClaimRetentionPolicy:StatefulSetPersistentVolumeClaimRetentionPolicy podManagementPolicy
        replicas:int revisionHistoryLimit:int selector!:LabelSelector serviceName template!:PodTemplateSpec
        updateStrategy:StatefulSetUpdateStrategy volumeClaimTemplates:[]PersistentVolumeClaim`,
    StatefulSetUpdateStrategy: "rollingUpdate:RollingUpdateStatefulSetStrategy type",
    Subject: "apiGroup kind! name! namespace",
    SuccessPolicy: "rules!:[]SuccessPolicyRule",
    SuccessPolicyRule: "succeededCount:int succeededIndexes",
    Sysctl: "name! value!",
    TCPSocketAction: "host port!:intOrText",
    Toleration: "effect key operator tolerationSeconds:int value",
    TopologySpreadConstraint: `labelSelector:LabelSelector matchLabelKeys:[]text maxSkew!:int minDomains:int
        nodeAffinityPolicy nodeTaintsPolicy topologyKey! whenUnsatisfiable!`,
    TypedLocalObjectReference: "apiGroup kind! name!",
    TypedObjectReference: "apiGroup kind! name! namespace",
    ValidatingWebhook: `admissionReviewVersions!:[]text clientConfig!:WebhookClientConfig failurePolicy
        matchConditions:[name]MatchCondition matchPolicy name! namespaceSelector:LabelSelector
        objectSelector:LabelSelector rules:[]RuleWithOperations sideEffects! timeoutSeconds:int`,
    ValidatingWebhookConfiguration: "apiVersion kind metadata:ObjectMeta webhooks:[name]ValidatingWebhook",
    Volume: `awsElasticBlockStore:open azureDisk:open azureFile:open cephfs:open cinder:open
        configMap:ConfigMapVolumeSource csi:CSIVolumeSource downwardAPI:DownwardAPIVolumeSource
        emptyDir:EmptyDirVolumeSource ephemeral:open fc:open flexVolume:open flocker:open gcePersistentDisk:open
        gitRepo:open glusterfs:open hostPath:HostPathVolumeSource image:ImageVolumeSource iscsi:open name!
        nfs:NFSVolumeSource persistentVolumeClaim:PersistentVolumeClaimVolumeSource photonPersistentDisk:open
        portworxVolume:open projected:ProjectedVolumeSource quobyte:open rbd:open scaleIO:open
        secret:SecretVolumeSource storageos:open vsphereVolume:open`,
    VolumeDevice: "devicePath! name!",
    VolumeMount: "mountPath! mountPropagation name! readOnly:bool recursiveReadOnly subPath subPathExpr",
    VolumeProjection: `clusterTrustBundle:ClusterTrustBundleProjection configMap:ConfigMapProjection
        downwardAPI:DownwardAPIProjection podCertificate:PodCertificateProjection secret:SecretProjection
        serviceAccountToken:ServiceAccountTokenProjection`,
    VolumeResourceRequirements: "limits:{}quantity requests:{}quantity",
    WebhookClientConfig: "caBundle service:ServiceReference url",
    WeightedPodAffinityTerm: "podAffinityTerm!:PodAffinityTerm weight!:int",
    WindowsSecurityContextOptions: "gmsaCredentialSpec gmsaCredentialSpecName hostProcess:bool runAsUserName",
};
