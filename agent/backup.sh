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

# etcd stops when its disk fills up, and the snapshot and the backup may both go there.
check_backup_room() {
    local copies
    copies=$(stat -Lc %d "$WORK" "$BACKUPS" | grep -cx "$(stat -Lc %d "$ETCD_DATA")") || return 0
    (($(df -B1 --output=avail "$ETCD_DATA" | tail -n1) > copies * $(stat -c %s "$ETCD_DATA/member/snap/db"))) ||
        die "etcd's disk has no room for a backup."
}

# FILE. It is also encrypted to a key that lasts only until it has been read back from the disk.
write_backup() {
    local key
    key=$(age-keygen 2>/dev/null) || echo "Without age-keygen, the backup is not read back." >&2
    (pack_snapshot) | age -r "$RECIPIENT" ${key:+-r "$(age-keygen -y <<<"$key")"} >"$1"
    sync "$1"
    dd if="$1" iflag=nocache count=0 status=none || true
    [ -z "$key" ] || age -d -i <(echo "$key") "$1" >/dev/null
}

# Older backups go only once the new one is good and on the disk.
take_backup() {
    local file
    set_up_shell
    umask 077
    exec 9>"$WORK/backups.lock"
    flock 9
    outcome=failed
    trap 'rm -f "$BACKUPS/.new" || true; at backup' EXIT
    mkdir -p "$BACKUPS"
    rm -f "$BACKUPS/.new"
    check_backup_room
    write_backup "$BACKUPS/.new"
    file=$BACKUPS/etcd-$(date -u +%Y%m%dT%H%M%SZ)-$NAME.tar.age
    mv "$BACKUPS/.new" "$file"
    sync "$BACKUPS"
    echo "$file"
    outcome=hook
    printf '%s\0' "$BACKUPS"/etcd-????????T??????Z-"$NAME".tar.age | head -z -n "-$KEEP" | xargs -0 rm -f
    ((${#HOOK[@]} == 0)) || "${HOOK[@]}" "$file"
    outcome=ok
}
