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
