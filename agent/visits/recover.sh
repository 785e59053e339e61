# shellcheck shell=bash
# `recover`: one controller's etcd becomes a cluster of its own, with the data that it has.

# "HOST PORT"...: prints each that takes a connection from here.
report_open_ports() {
    local target
    for target; do
        # shellcheck disable=SC2016
        timeout 5 bash -c ': <>"/dev/tcp/$1/$2"' - "${target% *}" "${target#* }" 2>/dev/null && echo "open $target" &
    done
    wait
    echo "end yes"
}

load_survivor() {
    RELEASE=$WORK/current
    [ -e "$RELEASE/run" ] || die "It runs the files of an earlier cluster-bootstrap. Restore a backup."
    # shellcheck disable=SC1091
    . "$RELEASE/release.env"
}

# URL [OPTION...], with the keys that are in place.
etcd_curl() {
    tls_curl "$PKI"/{etcd-maintenance.crt,etcd-maintenance.key,etcd-ca-bundle.crt} "$@" -g
}

# Prints etcd's answer for the Lease that was renewed last. A serializable read needs no quorum.
latest_lease() {
    local prefix range
    prefix=$(record_field "$(<"$WORK/record")" etcdStore)
    prefix=${prefix#*:}
    prefix=${prefix%/}/leases
    range="\"key\":\"$(printf %s "$prefix/" | base64 -w0)\",\"range_end\":\"$(printf %s "${prefix}0" | base64 -w0)\""
    etcd_post "$OWN_ETCD/v3/kv/range" "{$range,\"serializable\":true,\"limit\":1,\"sort_order\":\"DESCEND\",\"sort_target\":\"MOD\"}" -m8
}

# What this controller knows of etcd, as lines of a word and its values. It changes nothing.
report_survivor() {
    load_survivor
    exec 2>/dev/null
    cut -d' ' -f1,2 <<<"$MEMBERS" | sed 's/^/lists /'
    members_at "$PEER" "$PKI" | sed 's/^/member /'
    ! is_healthy "$OWN_ETCD" || echo "healthy yes"
    echo "lease $(latest_lease | tr -d '\n')"
    echo "needs $(du -sk "$ETCD_DATA/member" | cut -f1)"
    echo "free $(df -k --output=avail "${ETCD_DATA%/*}/" | tail -n1)"
    echo "end yes"
}

# A lost connection must not end the work halfway.
say() {
    echo "$(date +%T) $*" 2>/dev/null || true
}

stop_control_plane() {
    local name
    systemctl start "$CRI" kubelet
    rm -f /etc/kubernetes/manifests/etcd-restore.yaml
    for name in $(pod_names); do rm -f "/etc/kubernetes/manifests/$name.yaml"; done
    # Without a quorum it can finish no request, and would wait a minute for them.
    signal_pod KILL "$(mark_of kube-apiserver)"
    for name in $(pod_names); do await "$name to stop" is_stopped "$name-"; done
}

# FOLDER. Nothing else has changed yet, so the control plane comes back if this fails.
copy_data() {
    cp -a "$ETCD_DATA/member" "$1" && sync -f "$1" && return
    rm -rf "$1"
    start_control_plane
    die "etcd's data could not be copied to $1, so it stays as it was."
}

is_alone() {
    local list
    list=$(members_at "$PEER" "$PKI") && [[ $list != *$'\n'* ]] && is_healthy "$OWN_ETCD" && return
    tail -qn3 /var/log/pods/kube-system_etcd-recover-*/etcd/*.log
    return 1
}

# etcd keeps its IDs and notes the other members as removed, so each that comes back is told so, and stops.
forcing_pod() {
    pod_text etcd | sed -e "s/^  name: etcd$/&-recover/; s/value: $(mark_of etcd)$/value: etcd-recover/" \
        -e 's/^\( *- \)"\?--initial-cluster-state=.*/&\n\1--force-new-cluster/'
}

# See why_outcast.
note_recovery() {
    etcd_post "$OWN_ETCD/v3/kv/put" "{\"key\":\"$(recovery_key)\"}" -m8
}

# The flag must not outlive this run, so its pod has the file that every install.sh removes.
drop_other_members() {
    forcing_pod | put_file 600 /etc/kubernetes/manifests/etcd-restore.yaml
    await "etcd to lead a cluster of its own" is_alone
    await "etcd to take a write" note_recovery
    rm /etc/kubernetes/manifests/etcd-restore.yaml
    await "etcd to stop" is_stopped etcd-recover
}

recover_quorum() {
    local copy
    set -e
    load_survivor
    copy=$ETCD_DATA-set-aside-$EPOCHSECONDS
    trap '' HUP PIPE
    exec 9>"$WORK/lock"
    flock -n 9 || die "Another run is still under way."
    trap 'rm -f /etc/kubernetes/manifests/etcd-restore.yaml' EXIT
    say "Stopping the control plane"
    stop_control_plane
    say "Copying etcd's data to $copy"
    copy_data "$copy"
    say "Taking the other members out of etcd"
    drop_other_members
    say "Starting etcd"
    start_etcd
    await etcd is_serving etcd
    say "Starting the API server"
    start_api
    say "Starting the rest of the control plane"
    start_control_plane
    await_control_plane
    echo "copy $copy"
}
