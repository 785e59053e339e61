# shellcheck shell=bash
# Snapshots of etcd, packed with the keys that read them.

install_age() {
    { apt-get -qq update && apt-get -qqy install age; } || dnf -qy install age ||
        die "etcd.backup needs age. Add it to the machine's image; on RHEL, enabling EPEL is enough."
}

# FILE: etcd ends a snapshot with the SHA-256 of what came before.
snapshot_is_whole() {
    [ "$(head -c -32 "$1" | sha256sum | cut -c-64)" = "$(tail -c 32 "$1" | od -An -tx1 | tr -d ' \n')" ]
}

# It holds the snapshot and the keys in the clear.
clear_backup_folder() {
    rm -rf "$WORK/backup"
}

# Prints a tar archive. Call it in a subshell.
pack_snapshot() {
    local folder=$WORK/backup
    exec 8>"$WORK/backup.lock"
    flock 8
    trap clear_backup_folder EXIT
    clear_backup_folder
    mkdir "$folder"
    etcd_post "$OWN_ETCD/v3/maintenance/snapshot" '{}' -m3600 | grep -o '"blob": *"[^"]*' | cut -d'"' -f4 | base64 -d >"$folder/snapshot.db"
    snapshot_is_whole "$folder/snapshot.db" || die "etcd's snapshot is cut short."
    cp -r "$PKI" "$folder/tls"
    cp "$WORK/record" "$folder/"
    tar -C "$folder" -c record tls snapshot.db
}

take_backup() {
    local file
    set_up_shell
    umask 077
    exec 9>"$WORK/backups.lock"
    flock 9
    mkdir -p "$BACKUPS"
    (pack_snapshot) | age -r "$RECIPIENT" >"$BACKUPS/.new"
    sync "$BACKUPS/.new"
    file=$BACKUPS/etcd-$(date -u +%Y%m%dT%H%M%SZ)-$NAME.tar.age
    mv "$BACKUPS/.new" "$file"
    echo "$file"
    printf '%s\0' "$BACKUPS"/etcd-????????T??????Z-"$NAME".tar.age | head -z -n "-$KEEP" | xargs -0 rm -f
    ((${#HOOK[@]} == 0)) || "${HOOK[@]}" "$file"
}
