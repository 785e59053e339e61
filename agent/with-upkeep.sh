# shellcheck shell=bash
# A controller's housekeeping: it reports on its backups, and lets go of old data. See core/node/upkeep.ts.
# No step here fails, since that would take a healthy change back.

at_end_upkeep() {
    step "Reporting on the backups" review_backups concerns_backups
    step "Removing etcd data that was set aside long ago" remove_old_data "not has going_back" has_old_data
}

# take_backup calls it as it ends, in whatever way.
at_backup_upkeep() {
    local taken
    read -r taken _ < <(backup_state)
    [ "$outcome" = failed ] || taken=$EPOCHSECONDS
    set_backup_state "$taken" "$(next_backup_time)" "$outcome"
}

# Prints "TAKEN DUE OUTCOME": the times of the last good backup and of the next, or 0, and how the last attempt ended:
# none, ok, failed or hook. It is kept as the target of a link, which can be written on a full disk too.
backup_state() {
    readlink "$WORK/stamps/backup" || echo 0 0 none
}

# TAKEN DUE OUTCOME. The Node's annotation is for `status`.
set_backup_state() {
    ln -sfn "$*" "$WORK/stamps/backup" || true
    annotate_node backup "\"taken=$1 due=$2 outcome=$3\"" &>/dev/null || true
}

backup_timer() {
    echo "$RELEASE/files/etc/systemd/system/cluster-bootstrap-backup.timer"
}

next_backup_time() {
    local next
    next=$(systemd-analyze calendar "$(sed -n 's/^OnCalendar=//p' "$(backup_timer)")" |
        sed -nE 's/^ *(Next elapse|\(in UTC\)): (.* UTC)$/\2/p')
    date -d "${next:-@0}" +%s
}

concerns_backups() {
    [ -e "$(backup_timer)" ] || [ -L "$WORK/stamps/backup" ]
}

# Also when nothing is new: a restore brings back the annotation of its snapshot.
review_backups() {
    local taken due outcome
    if [ ! -e "$(backup_timer)" ]; then
        if annotate_node backup null &>/dev/null; then rm -f "$WORK"/stamps/backup{,-timer}; fi
        return
    fi
    read -r taken due outcome < <(backup_state)
    if is_stale backup-timer /etc/systemd/system/cluster-bootstrap-backup.timer; then
        due=$(next_backup_time) && mark_fresh backup-timer || true
    fi
    set_backup_state "$taken" "$due" "$outcome"
}

# Prints the copies of etcd's data that are older than 30 days, but never one of the newest three: after several
# attempts at a restore, the first copy is the one that matters.
old_data() {
    local folder
    for folder in "$ETCD_DATA"-{set-aside,before-restore}-*; do
        [[ ! $folder =~ ^$ETCD_DATA-(set-aside|before-restore)-([0-9]+)$ ]] || echo "${BASH_REMATCH[2]} $folder"
    done | sort -rn | awk -v limit=$((EPOCHSECONDS - 30 * 86400)) 'NR > 3 && $1 < limit { print $2 }'
}

has_old_data() {
    has ETCD_DATA && [ -n "$(old_data)" ]
}

remove_old_data() {
    old_data | xargs -r rm -rf --one-file-system || true
}
