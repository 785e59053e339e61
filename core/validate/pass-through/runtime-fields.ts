// The settings of containerd 1.6 to 2.3 and of CRI-O 1.32 to 1.36. A machine's own release is often not known, so a
// name counts if any of them has it.
import type { Table } from "./table";

const credentials: Table = { text: "auth identitytoken password username" };

const handler: Table = {
    text: `
        base_runtime_spec cni_conf_dir container_annotations[] io_type pod_annotations[] runtime_engine runtime_path
        runtime_root runtime_type sandbox_mode sandboxer snapshotter`,
    switch: "cgroup_writable privileged_without_host_devices privileged_without_host_devices_all_devices_allowed",
    int64: "cni_max_conf_num",
    groups: {
        // These are runc's. Other shims have their own.
        options: {
            open: true,
            text: "BinaryName CriuImagePath CriuPath CriuWorkPath Root ShimCgroup",
            switch: "NoNewKeyring NoPivotRoot SystemdCgroup",
            unsigned: "IoGid IoUid",
        },
    },
};

const registry: Table = {
    text: "config_path headers{}[]",
    groups: {
        "auths{}": credentials,
        "configs{}": {
            groups: { auth: credentials, tls: { text: "ca_file cert_file key_file", switch: "insecure_skip_verify" } },
        },
        "mirrors{}": { text: "endpoint[]" },
    },
};

const cri: Table = {
    text: `
        cdi_spec_dirs[] drain_exec_sync_io_timeout ignore_deprecation_warnings[] image_pull_progress_timeout
        sandbox_image stats_retention_period stream_idle_timeout stream_server_address stream_server_port
        unset_seccomp_profile`,
    switch: `
        device_ownership_from_security_context disable_apparmor disable_cgroup disable_hugetlb_controller
        disable_proc_mount disable_tcp_service enable_cdi enable_criu enable_experimental_restore_via_create
        enable_selinux enable_tls_streaming enable_unprivileged_icmp enable_unprivileged_ports
        ignore_image_defined_volumes image_pull_with_sync_fs netns_mounts_under_state_dir restrict_oom_score_adj
        systemd_cgroup tolerate_missing_hugetlb_controller`,
    int64: "max_concurrent_downloads max_container_log_line_size selinux_category_range stats_collect_period",
    groups: {
        cni: {
            text: "bin_dir bin_dirs[] conf_dir conf_template ip_pref",
            switch: "setup_serially use_internal_loopback",
            int64: "max_conf_num",
        },
        containerd: {
            text: "default_runtime_name snapshotter",
            switch: `
                disable_snapshot_annotations discard_unpacked_layers ignore_blockio_not_enabled_errors
                ignore_rdt_not_enabled_errors no_pivot`,
            groups: { "default_runtime runtimes{} untrusted_workload_runtime": handler },
        },
        image_decryption: { text: "key_model" },
        registry,
        x509_key_pair_streaming: { text: "tls_cert_file tls_key_file" },
    },
};

export const containerdFields: Table = {
    text: "disabled_plugins[] imports[] plugin_dir required_plugins[] root state temp",
    duration: "timeouts{}",
    int64: "oom_score version",
    any: "plugins{}",
    groups: {
        cgroup: { text: "path" },
        debug: { text: "address format level", switch: "log_trace_id", int64: "gid uid" },
        grpc: {
            text: "address tcp_address tcp_tls_ca tcp_tls_cert tcp_tls_common_name tcp_tls_key",
            int64: "gid max_recv_message_size max_send_message_size uid",
        },
        metrics: { text: "address", switch: "grpc_histogram" },
        "proxy_plugins{}": { text: "address capabilities[] exports{} platform type" },
        "stream_processors{}": { text: "accepts[] args[] env[] path returns" },
        ttrpc: { text: "address", int64: "gid uid" },
    },
};

/** The plugins that take settings, without `io.containerd.`. */
export const containerdPlugins: Table = {
    groups: {
        "grpc.v1.cri": cri,
        "cri.v1.runtime": {
            ...cri,
            any: "stats_collect_period",
            int64: "max_container_log_line_size selinux_category_range",
        },
        "cri.v1.images": {
            text: "image_pull_progress_timeout pinned_images{} snapshotter",
            switch: "disable_snapshot_annotations discard_unpacked_layers image_pull_with_sync_fs use_local_image_pull",
            int64: "concurrent_layer_fetch_buffer max_concurrent_downloads stats_collect_period",
            groups: {
                image_decryption: { text: "key_model" },
                registry,
                "runtime_platforms{}": { text: "platform snapshotter" },
            },
        },
        "gc.v1.scheduler": {
            number: "pause_threshold",
            int64: "deletion_threshold mutation_threshold",
            duration: "schedule_delay startup_delay",
        },
        "internal.v1.opt": { text: "path" },
        "internal.v1.restart monitor.container.v1.restart": { duration: "interval" },
        "metadata.v1.bolt": { text: "content_sharing_policy", switch: "no_sync" },
        "monitor.v1.cgroups monitor.task.v1.cgroups": { switch: "no_prometheus" },
        "nri.v1.nri": {
            open: true,
            switch: "disable disable_connections",
            text: "plugin_config_path plugin_path socket_path",
            duration: "plugin_registration_timeout plugin_request_timeout",
        },
        "snapshotter.v1.overlayfs": {
            text: "mount_options[] root_path",
            switch: "slow_chown sync_remove upperdir_label",
        },
        [`differ.v1.erofs image-verifier.v1.bindir internal.v1.tracing metrics.v1.grpc-prometheus mount-handler.v1.erofs
        runtime.v1.linux runtime.v2.task service.v1.diff-service service.v1.tasks-service shim.v1.manager
        snapshotter.v1.aufs snapshotter.v1.blockfile snapshotter.v1.btrfs snapshotter.v1.devmapper snapshotter.v1.erofs
        snapshotter.v1.native snapshotter.v1.zfs tracing.processor.v1.otlp transfer.v1.local`]: { open: true },
    },
};

const crioRuntime: Table = {
    text: `
        absent_mount_sources_to_reject[] additional_artifact_stores[] additional_devices[] allowed_devices[]
        apparmor_profile bind_mount_prefix blockio_config_file cdi_spec_dirs[] cgroup_manager conmon conmon_cgroup
        conmon_env[] container_attach_socket_dir container_exits_dir decryption_keys_path default_capabilities[]
        default_env[] default_mounts_file default_runtime default_sysctls[] default_ulimits[] gid_mappings hooks_dir[]
        infra_ctr_cpuset irqbalance_config_file irqbalance_config_restore_file log_filter log_level namespaces_dir
        pinns_path privileged_seccomp_profile rdt_config_file seccomp_profile separate_pull_cgroup shared_cpuset timezone
        uid_mappings`,
    switch: `
        add_inheritable_capabilities blockio_reload device_ownership_from_security_context disable_hostport_mapping
        drop_infra_ctr enable_criu_support enable_pod_events hostnetwork_disable_selinux log_to_journald no_pivot
        read_only selinux`,
    int64: "ctr_stop_timeout log_size_max min_injected_gomaxprocs minimum_mappable_gid minimum_mappable_uid pids_limit",
    groups: {
        "runtimes{}": {
            text: `
                allowed_annotations[] container_min_memory default_annotations{} exec_cpu_affinity monitor_cgroup
                monitor_env[] monitor_exec_cgroup monitor_path platform_runtime_paths{} runtime_config_path runtime_path
                runtime_root runtime_type seccomp_profile`,
            switch: `
                inherit_default_runtime no_sync_log privileged_without_host_devices runtime_pull_image
                stream_websockets`,
            int64: "container_create_timeout",
        },
        "workloads{}": { text: "activation_annotation allowed_annotations[] annotation_prefix", any: "resources" },
    },
};

const crio: Table = {
    text: `
        clean_shutdown_file imagestore log_dir root runroot storage_driver storage_option[] version_file
        version_file_persist`,
    switch: "internal_repair internal_wipe",
    groups: {
        api: {
            text: `
                listen stream_address stream_idle_timeout stream_port stream_tls_ca stream_tls_cert stream_tls_key
                tls_cipher_suites[] tls_min_version`,
            switch: "stream_enable_tls",
            int64: "grpc_max_recv_msg_size grpc_max_send_msg_size",
        },
        image: {
            text: `
                big_files_temporary_dir default_transport global_auth_file image_volumes insecure_registries[]
                namespaced_auth_dir pause_command pause_image pause_image_auth_file pinned_images[] short_name_mode
                signature_policy signature_policy_dir`,
            switch: "auto_reload_registries oci_artifact_mount_support",
            any: "pull_progress_timeout",
        },
        metrics: {
            text: "metrics_cert metrics_collectors[] metrics_host metrics_key metrics_socket",
            switch: "enable_metrics",
            int64: "metrics_port",
        },
        network: { text: "cni_default_network network_dir plugin_dir plugin_dirs[]" },
        nri: { open: true, switch: "enable_nri" },
        runtime: crioRuntime,
        stats: { text: "included_pod_metrics[]", int64: "collection_period stats_collection_period" },
        tracing: { text: "tracing_endpoint", switch: "enable_tracing", int64: "tracing_sampling_rate_per_million" },
    },
};

export const crioFields: Table = { groups: { crio } };
