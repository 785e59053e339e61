// The flags of the control plane's programs, by the kind of value that each takes.
import type { Table } from "./table";

const everyProgram: Table = {
    address: `
        bind-address`,
    duration: `
        authentication-token-webhook-cache-ttl authorization-webhook-cache-authorized-ttl
        authorization-webhook-cache-unauthorized-ttl log-flush-frequency`,
    int32: `
        v`,
    int64: `
        http2-max-streams-per-connection secure-port`,
    quantity: `
        log-json-info-buffer-size log-text-info-buffer-size`,
    switch: `
        contention-profiling disable-http2-serving log-json-split-stream log-text-split-stream permit-address-sharing
        permit-port-sharing profiling`,
    text: `
        allow-metric-labels allow-metric-labels-manifest cert-dir client-ca-file disabled-metrics emulated-version
        feature-gates logging-format min-compatibility-version>=1.35 requestheader-allowed-names
        requestheader-client-ca-file requestheader-extra-headers-prefix requestheader-group-headers
        requestheader-uid-headers requestheader-username-headers show-hidden-metrics-for-version tls-cert-file
        tls-cipher-suites tls-curve-preferences>=1.36 tls-min-version tls-private-key-file tls-sni-cert-key vmodule`,
};

const everyClient: Table = {
    duration: `
        leader-elect-lease-duration leader-elect-renew-deadline leader-elect-retry-period`,
    int32: `
        kube-api-burst`,
    number: `
        kube-api-qps`,
    switch: `
        authentication-skip-lookup authentication-tolerate-lookup-failure leader-elect`,
    text: `
        authentication-kubeconfig authorization-always-allow-paths authorization-kubeconfig kube-api-content-type
        kubeconfig leader-elect-resource-lock leader-elect-resource-name leader-elect-resource-namespace master`,
};

const apiServer: Table = {
    address: `
        advertise-address`,
    duration: `
        audit-log-batch-max-wait audit-webhook-batch-initial-backoff audit-webhook-batch-max-wait
        audit-webhook-initial-backoff coordinated-leadership-lease-duration>=1.34
        coordinated-leadership-renew-deadline>=1.34 coordinated-leadership-retry-period>=1.34 etcd-compaction-interval
        etcd-count-metric-poll-period etcd-db-metric-poll-interval etcd-healthcheck-timeout etcd-readycheck-timeout
        event-ttl kubelet-timeout livez-grace-period request-timeout service-account-max-token-expiration
        shutdown-delay-duration shutdown-watch-termination-grace-period storage-initialization-timeout`,
    int64: `
        apiserver-count audit-log-batch-buffer-size audit-log-batch-max-size audit-log-batch-throttle-burst
        audit-log-maxage audit-log-maxbackup audit-log-maxsize audit-log-truncate-max-batch-size
        audit-log-truncate-max-event-size audit-webhook-batch-buffer-size audit-webhook-batch-max-size
        audit-webhook-batch-throttle-burst audit-webhook-truncate-max-batch-size audit-webhook-truncate-max-event-size
        default-not-ready-toleration-seconds default-unreachable-toleration-seconds default-watch-cache-size
        delete-collection-workers kubernetes-service-node-port lease-reuse-duration-seconds
        max-connection-bytes-per-sec max-mutating-requests-inflight max-requests-inflight min-request-timeout`,
    number: `
        audit-log-batch-throttle-qps audit-webhook-batch-throttle-qps goaway-chance`,
    switch: `
        aggregator-reject-forwarding-redirect allow-privileged anonymous-auth audit-log-batch-throttle-enable
        audit-log-compress audit-log-truncate-enabled audit-webhook-batch-throttle-enable
        audit-webhook-truncate-enabled emulation-forward-compatible>=1.33 enable-aggregator-routing
        enable-bootstrap-token-auth enable-garbage-collector enable-logs-handler enable-priority-and-fairness
        encryption-provider-config-automatic-reload runtime-config-emulation-forward-compatible>=1.33
        service-account-extend-token-expiration service-account-lookup shutdown-send-retry-after watch-cache`,
    text: `
        admission-control admission-control-config-file api-audiences audit-log-format audit-log-mode audit-log-path
        audit-log-version audit-policy-file audit-webhook-config-file audit-webhook-mode audit-webhook-version
        authentication-config authentication-token-webhook-config-file authentication-token-webhook-version
        authorization-config authorization-mode authorization-policy-file authorization-webhook-config-file
        authorization-webhook-version cloud-config<1.33 cloud-provider<1.33 cors-allowed-origins debug-socket-path
        disable-admission-plugins egress-selector-config-file enable-admission-plugins encryption-provider-config
        endpoint-reconciler-type etcd-cafile etcd-certfile etcd-keyfile etcd-prefix etcd-servers
        etcd-servers-overrides external-hostname kubelet-certificate-authority kubelet-client-certificate
        kubelet-client-key kubelet-preferred-address-types oidc-ca-file oidc-client-id oidc-groups-claim
        oidc-groups-prefix oidc-issuer-url oidc-required-claim oidc-signing-algs oidc-username-claim
        oidc-username-prefix peer-advertise-ip peer-advertise-port peer-ca-file proxy-client-cert-file
        proxy-client-key-file runtime-config service-account-issuer service-account-jwks-uri service-account-key-file
        service-account-signing-endpoint service-account-signing-key-file service-cluster-ip-range
        service-node-port-range storage-backend storage-media-type strict-transport-security-directives
        token-auth-file tracing-config-file watch-cache-sizes`,
    unsigned: `
        kubelet-port kubelet-read-only-port`,
};

const controllerManager: Table = {
    duration: `
        attach-detach-reconcile-sync-period cluster-signing-duration controller-shutdown-timeout>=1.35
        controller-start-interval endpoint-updates-batch-period endpointslice-updates-batch-period
        horizontal-pod-autoscaler-cpu-initialization-period horizontal-pod-autoscaler-downscale-stabilization
        horizontal-pod-autoscaler-initial-readiness-delay horizontal-pod-autoscaler-sync-period
        legacy-service-account-token-clean-up-period min-resync-period mirroring-endpointslice-updates-batch-period
        namespace-sync-period node-monitor-grace-period node-monitor-period node-startup-grace-period node-sync-period
        pvclaimbinder-sync-period resource-quota-sync-period route-reconciliation-period`,
    int32: `
        concurrent-cron-job-syncs concurrent-daemonset-syncs concurrent-deployment-syncs
        concurrent-device-taint-eviction-syncs>=1.35 concurrent-disruption-syncs>=1.37 concurrent-endpoint-syncs
        concurrent-ephemeralvolume-syncs concurrent-gc-syncs concurrent-horizontal-pod-autoscaler-syncs
        concurrent-job-syncs concurrent-namespace-syncs concurrent-node-lifecycle-syncs>=1.37 concurrent-rc-syncs
        concurrent-replicaset-syncs concurrent-resource-quota-syncs concurrent-resourceclaim-syncs>=1.36
        concurrent-service-endpoint-syncs concurrent-service-syncs<1.37 concurrent-serviceaccount-token-syncs
        concurrent-statefulset-syncs concurrent-ttl-after-finished-syncs
        concurrent-validating-admission-policy-status-syncs large-cluster-size-threshold max-endpoints-per-slice
        mirroring-concurrent-service-endpoint-syncs mirroring-max-endpoints-per-subset node-cidr-mask-size
        node-cidr-mask-size-ipv4 node-cidr-mask-size-ipv6 pv-recycler-increment-timeout-nfs
        pv-recycler-minimum-timeout-hostpath pv-recycler-minimum-timeout-nfs pv-recycler-timeout-increment-hostpath
        terminated-pod-gc-threshold`,
    number: `
        horizontal-pod-autoscaler-tolerance node-eviction-rate secondary-node-eviction-rate unhealthy-zone-threshold`,
    switch: `
        allocate-node-cidrs allow-untagged-cloud configure-cloud-routes disable-attach-detach-reconcile-sync
        disable-force-detach-on-timeout enable-dynamic-provisioning enable-garbage-collector
        enable-hostpath-provisioner enable-leader-migration use-service-account-credentials`,
    text: `
        cidr-allocator-type cloud-config cloud-provider cluster-cidr cluster-name cluster-signing-cert-file
        cluster-signing-key-file cluster-signing-kube-apiserver-client-cert-file
        cluster-signing-kube-apiserver-client-key-file cluster-signing-kubelet-client-cert-file
        cluster-signing-kubelet-client-key-file cluster-signing-kubelet-serving-cert-file
        cluster-signing-kubelet-serving-key-file cluster-signing-legacy-unknown-cert-file
        cluster-signing-legacy-unknown-key-file controllers external-cloud-volume-plugin flex-volume-plugin-dir
        leader-migration-config pv-recycler-pod-template-filepath-hostpath pv-recycler-pod-template-filepath-nfs
        root-ca-file service-account-private-key-file service-cluster-ip-range`,
};

const scheduler: Table = {
    duration: `
        pod-max-in-unschedulable-pods-duration`,
    text: `
        config write-config-to`,
};

const etcd: Table = {
    duration: `
        backend-batch-interval compact-hash-check-time>=3.6 compaction-sleep-interval>=3.6 corrupt-check-time>=3.6
        discovery-dial-timeout>=3.6 discovery-keepalive-time>=3.6 discovery-keepalive-timeout>=3.6
        discovery-request-timeout>=3.6 downgrade-check-time>=3.6 experimental-compact-hash-check-time>=3.5<3.7
        experimental-compaction-sleep-interval>=3.5<3.7 experimental-corrupt-check-time<3.7
        experimental-downgrade-check-time>=3.5<3.7 experimental-warning-apply-duration<3.7
        experimental-warning-unary-request-duration>=3.6<3.7 experimental-watch-progress-notify-interval<3.7
        grpc-keepalive-interval grpc-keepalive-min-time grpc-keepalive-timeout raft-read-timeout>=3.5
        raft-write-timeout>=3.5 warning-apply-duration>=3.6 warning-unary-request-duration>=3.6
        watch-progress-notify-interval>=3.6`,
    int64: `
        backend-batch-limit compaction-batch-limit>=3.6 distributed-tracing-sampling-rate>=3.6
        experimental-compaction-batch-limit<3.7 experimental-distributed-tracing-sampling-rate>=3.5<3.7
        max-learners>=3.6 quota-backend-bytes`,
    switch: `
        auto-tls client-cert-auth debug<3.5 discovery-insecure-skip-tls-verify>=3.6 discovery-insecure-transport>=3.6
        enable-distributed-tracing>=3.6 enable-grpc-gateway enable-log-rotation>=3.5 enable-pprof enable-v2<3.6
        experimental-compact-hash-check-enabled>=3.5<3.7 experimental-enable-distributed-tracing>=3.5<3.7
        experimental-enable-lease-checkpoint-persist<3.7 experimental-enable-lease-checkpoint<3.7
        experimental-initial-corrupt-check<3.7 experimental-memory-mlock>=3.5<3.7
        experimental-peer-skip-client-san-verification<3.7 experimental-stop-grpc-service-on-defrag>=3.5<3.7
        experimental-txn-mode-write-with-shared-buffer>=3.5<3.7 force-new-cluster initial-election-tick-advance
        memory-mlock>=3.6 next-cluster-version-compatible<3.5 peer-auto-tls peer-client-cert-auth
        peer-skip-client-san-verification>=3.6 pre-vote socket-reuse-address>=3.5 socket-reuse-port>=3.5
        strict-reconfig-check unsafe-no-fsync`,
    text: `
        advertise-client-urls auth-token auto-compaction-mode auto-compaction-retention
        backend-bbolt-freelist-type>=3.5 cert-file cipher-suites client-cert-allowed-hostname client-cert-file>=3.5
        client-crl-file client-key-file>=3.5 config-file cors data-dir discovery-cacert>=3.6 discovery-cert>=3.6
        discovery-endpoints>=3.6 discovery-fallback discovery-key>=3.6 discovery-password>=3.6 discovery-proxy<3.7
        discovery-srv discovery-srv-name discovery-token>=3.6 discovery-user>=3.6 discovery<3.7
        distributed-tracing-address>=3.6 distributed-tracing-instance-id>=3.6 distributed-tracing-service-name>=3.6
        experimental-backend-bbolt-freelist-type<3.5 experimental-distributed-tracing-address>=3.5<3.7
        experimental-distributed-tracing-instance-id>=3.5<3.7 experimental-distributed-tracing-service-name>=3.5<3.7
        experimental-enable-v2v3<3.6 feature-gates>=3.6 host-whitelist initial-advertise-peer-urls initial-cluster
        initial-cluster-state initial-cluster-token key-file listen-client-http-urls listen-client-urls
        listen-metrics-urls listen-peer-urls log-format>=3.6 log-level log-output<3.5 log-outputs
        log-package-levels<3.5 log-rotation-config-json>=3.5 logger metrics name peer-cert-allowed-cn
        peer-cert-allowed-hostname peer-cert-file peer-client-cert-file>=3.5 peer-client-key-file>=3.5 peer-crl-file
        peer-key-file peer-trusted-ca-file proxy<3.6 tls-max-version tls-min-version trusted-ca-file
        v2-deprecation>=3.5 wal-dir`,
    unsigned: `
        auth-token-ttl bcrypt-cost bootstrap-defrag-threshold-megabytes>=3.6 election-timeout
        experimental-bootstrap-defrag-threshold-megabytes>=3.5<3.7 experimental-snapshot-catchup-entries>=3.5<3.7
        heartbeat-interval max-concurrent-streams max-request-bytes max-snapshots max-txn-ops max-wals
        proxy-dial-timeout<3.6 proxy-failure-wait<3.6 proxy-read-timeout<3.6 proxy-refresh-interval<3.6
        proxy-write-timeout<3.6 self-signed-cert-validity>=3.5 snapshot-catchup-entries>=3.6 snapshot-count`,
};

export const flagTables = {
    "kube-apiserver": [everyProgram, apiServer],
    "kube-controller-manager": [everyProgram, everyClient, controllerManager],
    "kube-scheduler": [everyProgram, everyClient, scheduler],
    etcd: [etcd],
};

export type ProgramName = keyof typeof flagTables;
