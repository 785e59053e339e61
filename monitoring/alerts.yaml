# Prometheus rules for the metrics of host.metricsDirectory. See docs/monitoring.md.
groups:
  - name: cluster-bootstrap
    rules:
      - record: cluster_bootstrap:certificate_left:seconds
        expr: cluster_bootstrap_certificate_expiry_timestamp_seconds - time()
      - record: cluster_bootstrap:certificate_left:ratio
        expr: >-
          (cluster_bootstrap_certificate_expiry_timestamp_seconds - time())
          / (cluster_bootstrap_certificate_expiry_timestamp_seconds - cluster_bootstrap_certificate_start_timestamp_seconds)

      - alert: ClusterBootstrapCertificateExpiring
        expr: >-
          cluster_bootstrap:certificate_left:seconds{kind="leaf"} < 30 * 86400
          and cluster_bootstrap:certificate_left:ratio < 1 / 3
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The certificate {{ $labels.name }} on {{ $labels.instance }} ends soon. Run apply.
      - alert: ClusterBootstrapCaExpiring
        expr: >-
          cluster_bootstrap:certificate_left:seconds{kind="ca"} < 365 * 86400
          and cluster_bootstrap:certificate_left:ratio < 1 / 5
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The CA {{ $labels.name }} on {{ $labels.instance }} nears its end. Rotate it with pki.rotation.
      # A kubelet renews its own certificates with 10 to 30% of their life left.
      - alert: ClusterBootstrapCertificateCritical
        expr: >-
          cluster_bootstrap:certificate_left:seconds < 7 * 86400
          and (
            cluster_bootstrap:certificate_left:ratio{kind!="kubelet"} < 1 / 10
            or cluster_bootstrap:certificate_left:ratio < 1 / 20
          )
        for: 15m
        labels: { severity: critical }
        annotations:
          summary: The certificate {{ $labels.name }} on {{ $labels.instance }} is about to end, has ended or cannot be read.

      - alert: ClusterBootstrapBackupFailed
        expr: cluster_bootstrap_backup_failed == 1
        labels: { severity: warning }
        annotations:
          summary: The last backup on {{ $labels.instance }} failed. See journalctl -u cluster-bootstrap-backup.
      - alert: ClusterBootstrapBackupHookFailed
        expr: cluster_bootstrap_backup_hook_failed == 1
        labels: { severity: warning }
        annotations:
          summary: etcd.backup.hook failed on {{ $labels.instance }}, so the last backup may be only there.
      - alert: ClusterBootstrapBackupOverdue
        expr: time() - (cluster_bootstrap_backup_due_timestamp_seconds > 0) > 3600
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: A backup on {{ $labels.instance }} is overdue. Its timer has stopped, or its hook hangs.

      - alert: ClusterBootstrapRolledBack
        expr: time() - cluster_bootstrap_rollback_timestamp_seconds < 86400
        labels: { severity: warning }
        annotations:
          summary: A change on {{ $labels.instance }} was taken back. Its log says why.
      - alert: ClusterBootstrapChangeStuck
        expr: cluster_bootstrap_change_pending == 1
        for: 2h
        labels: { severity: warning }
        annotations:
          summary: A change on {{ $labels.instance }} has not ended in two hours.
      - alert: ClusterBootstrapMetricsStale
        expr: time() - cluster_bootstrap_metrics_timestamp_seconds > 1800
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The metrics of {{ $labels.instance }} are no longer written. Its disk may be full.
