# shellcheck shell=bash

start_backups() {
    keep_running cluster-bootstrap-backup.timer
}

# FILE: etcd ends a snapshot with the SHA-256 of what came before.
snapshot_is_whole() {
    [ "$(head -c -32 "$1" | sha256sum | cut -c-64)" = "$(tail -c 32 "$1" | od -An -tx1 | tr -d ' \n')" ]
}

# It holds the snapshot and the keys in the clear.
clear_backup_folder() {
    rm -rf "$WORK/backup"
}

take_backup() {
    local tmp=$WORK/backup file
    set -euo pipefail
    umask 077
    export PATH=$SEARCH_PATH:$PATH LC_ALL=C
    exec 9>"$WORK/backup.lock"
    flock 9
    trap clear_backup_folder EXIT
    clear_backup_folder
    mkdir -p "$tmp" "$BACKUPS"
    etcd_post "$OWN_ETCD/v3/maintenance/snapshot" '{}' -m3600 | grep -o '"blob": *"[^"]*' | cut -d'"' -f4 | base64 -d >"$tmp/snapshot.db"
    snapshot_is_whole "$tmp/snapshot.db" || { echo "etcd's snapshot is cut short." >&2 && exit 1; }
    cp -r "$PKI" "$tmp/tls"
    cp "$WORK/record" "$tmp/"
    file=$BACKUPS/etcd-$(date -u +%Y%m%dT%H%M%SZ)-$NAME.tar.age
    tar -C "$tmp" -c record tls snapshot.db | age -r "$RECIPIENT" >"$BACKUPS/.new"
    sync "$BACKUPS/.new"
    mv "$BACKUPS/.new" "$file"
    echo "$file"
    printf '%s\0' "$BACKUPS"/etcd-????????T??????Z-"$NAME".tar.age | head -z -n "-$KEEP" | xargs -0 rm -f
    ((${#HOOK[@]} == 0)) || "${HOOK[@]}" "$file"
}

read_options() {
    if [[ $# == 2 && $1 == --restore && $2 ]]; then
        RESTORE=$2
    elif (($#)); then
        echo "Usage: install.sh [--restore DECRYPTED-BACKUP]" >&2 && exit 2
    fi
}

# The backup is checked before anything is stopped.
unpack_backup() {
    [ -n "$RESTORE" ] || return 0
    rm -rf "$ETCD_DATA-restore"
    mkdir -m700 "$ETCD_DATA-restore"
    if ! tar -C "$ETCD_DATA-restore" -xf "$RESTORE" record snapshot.db tls/encryption-config.yaml ||
        ! snapshot_is_whole "$ETCD_DATA-restore/snapshot.db"; then
        die "Refused, and nothing was changed. $RESTORE is not a whole, decrypted backup." 2
    fi
    saved=$(<"$ETCD_DATA-restore/record")
    if [[ $(record_field "$RECORD" serviceCidr), != "$(record_field "$saved" serviceCidr)",* ]] ||
        [ "$(record_field "$saved" etcdStore)" != "$(record_field "$RECORD" etcdStore)" ] ||
        (($(minor_of "$saved" kubernetes) > $(minor_of "$RECORD" kubernetes))); then
        die "Refused, and nothing was changed. The backup has another service range or etcd prefix, or a newer Kubernetes." 2
    fi
}

is_stopped() {
    ! is_running "$1"
}

# Every controller builds the same new cluster from the snapshot. A pod of etcd's own image does it, and its second
# container starts only when that has succeeded. The data that it replaces is kept.
restore_etcd() {
    local pod name
    [ -n "$RESTORE" ] || return 0
    rm -f /etc/kubernetes/manifests/{etcd,etcd-restore,kube-apiserver,kube-controller-manager,kube-scheduler}.yaml
    systemctl start kubelet
    for name in etcd- kube-; do await "the control plane to stop" is_stopped $name; done
    pod=$(<"$WORK/etcd-restore.yaml")
    put_file 600 /etc/kubernetes/manifests/etcd-restore.yaml <<<"${pod/@TOKEN@/$(tail -c 8 "$ETCD_DATA-restore/snapshot.db" | od -An -tx1 | tr -d ' \n')}"
    await "the snapshot to be restored; see /var/log/pods" is_running etcd-restore
    rm /etc/kubernetes/manifests/etcd-restore.yaml
    mkdir -p "$ETCD_DATA"
    [ ! -d "$ETCD_DATA/member" ] || mv "$ETCD_DATA/member" "$ETCD_DATA-before-restore-$(date +%s)"
    mv "$ETCD_DATA-restore/data/member" "$ETCD_DATA/"
    # The snapshot's Secrets may be under a key that has been dropped since.
    sed '1,/providers:/d' "$ETCD_DATA-restore/tls/encryption-config.yaml" >>"$PKI/encryption-config.yaml"
}

finish_restore() {
    [ -n "$RESTORE" ] || return 0
    await "Secrets to be rewritten" rewrite_secrets
    deliver_files
    rm -rf "$ETCD_DATA-restore" "$WORK/stamps/kubelet"
    update_kubelet
}
