# shellcheck shell=bash
# What `apply` does about an etcd that has reached its quota. It takes no writes until then, so no script can run.

load_release() {
    [ -e "$WORK/current/run" ] || die "This controller's files are from an earlier release. Compact and defragment etcd with etcdctl, and disarm its alarm."
    RELEASE=$WORK/current
    # shellcheck disable=SC1091
    . "$RELEASE/release.env"
    exec 9>"$WORK/lock"
    flock -w60 9 || die "A script is running."
}

# Watchers of an older revision list again.
compact_history() {
    local revision answer
    revision=$(json_field "$(etcd_post "$OWN_ETCD/v3/maintenance/status" '{}')" revision) || die "etcd does not tell its revision."
    answer=$(etcd_post "$OWN_ETCD/v3/kv/compaction" "{\"revision\":\"$revision\",\"physical\":true}" -m600 --no-fail)
    [[ $answer == *'"header"'* || $answer == *'has been compacted'* ]] || die "etcd's history could not be compacted. $answer"
}

runs_with_quota() {
    [ "$(space_of "$OWN_ETCD" | cut -d' ' -f3)" = "$QUOTA" ] &&
        etcd_post "$OWN_ETCD/v3/kv/range" '{"key":"AA=="}' -m5
}

# The script that follows finds the manifest edited, and writes its own.
raise_quota() {
    local manifest=/etc/kubernetes/manifests/etcd.yaml text
    text=$(sed -E "/^ *- \"?--quota-backend-bytes=/d; s/^( *- )\"?--data-dir=.*/&\n\1--quota-backend-bytes=$QUOTA/" $manifest)
    put_file 600 $manifest <<<"$text"
    await "etcd to start with its new quota" runs_with_quota
}

# Some room must be left, or the next writes raise the alarm again.
fits_in() {
    local size
    size=$(space_of "$OWN_ETCD" | cut -d' ' -f1) || die "etcd does not tell its size."
    ((size < $1 - $1 / 20))
}

# QUOTA is the description's, in bytes.
shrink_member() {
    local space quota
    load_release
    compact_history
    defragment_own_member
    space=$(space_of "$OWN_ETCD") || die "etcd does not tell its size."
    read -r _ _ quota _ <<<"$space"
    fits_in $((QUOTA > quota ? QUOTA : quota)) ||
        die "etcd holds $(mebibytes "${space%% *}") even without its history, and its quota is $(mebibytes "$quota"). Add a larger --quota-backend-bytes to etcd.extraFlags, and apply again."
    ((QUOTA <= quota)) || raise_quota
}

# An alarm of another kind stays. A member's ID is too large for anything but text.
disarm_alarms() {
    local alarms alarm
    load_release
    alarms=$(etcd_post "$OWN_ETCD/v3/maintenance/alarm" '{"action":"GET"}') || die "etcd does not list its alarms."
    while read -r alarm; do
        etcd_post "$OWN_ETCD/v3/maintenance/alarm" \
            "{\"action\":\"DEACTIVATE\",\"alarm\":\"NOSPACE\",\"memberID\":\"$(json_field "$alarm" memberID || echo 0)\"}" >/dev/null ||
            die "etcd's alarm could not be cleared."
    done < <(tr '{' '\n' <<<"$alarms" | grep NOSPACE)
    await "etcd to be healthy" etcd_curl "$OWN_ETCD/health" -m4
}
