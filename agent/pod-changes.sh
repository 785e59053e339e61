# shellcheck shell=bash
# Replacing the pods of a running controller: all that change stop, and then each starts once the one before is healthy.

# The certificate with which an API server calls itself is made at its start, and may last only a year.
api_server_is_old() {
    local age
    age=$(ps -o etimes= -C kube-apiserver | sort -n | tail -n1)
    ((${age:-0} > 300 * 86400))
}

# Format 1 gave the same pod another mark, which each line of FORMAT_1_MARKS follows ours with. Such a pod stays as it is
# until it has to change, so that a newer cluster-bootstrap alone restarts nothing.
keep_equal_pods() {
    local name manifest marks
    for name in $(pod_names); do
        manifest=/etc/kubernetes/manifests/$name.yaml
        marks="$(mark_of "$name") $(mark_in "$manifest" 2>/dev/null)" || continue
        grep -qsxF "$marks" - "$WORK/stamps/pod-$name" <<<"${FORMAT_1_MARKS:-}" || continue
        cp "$manifest" "$RELEASE/pods/"
        has PLAN || echo "$marks" >"$WORK/stamps/pod-$name"
    done
}

# NAME
must_restart() {
    has RESTORE || has outcast && return
    [ "$(pod_text "$1")" = "$(cat "/etc/kubernetes/manifests/$1.yaml")" ] || return 0
    ! has going_back || return
    # One that has crashed would wait for minutes before the kubelet tries again.
    ! is_running "$(mark_of "$1")" || { [ "$1" = kube-apiserver ] && api_server_is_old; }
}

restarting_pods() {
    local name
    for name in $(pod_names); do ! must_restart "$name" 2>/dev/null || echo "$name"; done | xargs
}

list_pod_changes() {
    replaced=$(restarting_pods)
    step "Rebuilding etcd's data from the backup" build_restored_data "has RESTORE"
    step "Stopping ${replaced// /, }" stop_pods "has replaced"
    step "Putting the restored data in place" restore_etcd "has RESTORE"
    step "Setting etcd's data aside, since ${outcast:-}" set_data_aside "has outcast"
    step "Finding a place in etcd" find_place "has outcast"
    step "Starting etcd" start_etcd "is_replaced etcd"
    step "Waiting for etcd to catch up" await_etcd "has ETCD_DATA"
    step "Starting the API server" start_api "is_replaced kube-apiserver"
    step "Starting the rest of the control plane" start_control_plane "has replaced"
}

# NAME
is_replaced() {
    [[ " $replaced " == *" $1 "* ]]
}

# NAME: prints how many containers of its latest pod have written a log. Another minor's kubelet starts a new pod for the
# same manifest, and a container's log is there, empty, before its process is.
count_runs() {
    local latest
    latest=$(pod_logs "$1" | tail -n1)
    pod_logs "$1" | grep -F "${latest%/*}/" | xargs -r stat -c %s | grep -cvx 0 || true
}

is_stopped() {
    ! is_running "$1"
}

# A kubelet that has not reached the API since it started ends no pod, and starts no other of the same name. The journal
# may have lost the line of an old one.
kubelet_has_reached_api() {
    local run age
    run=$(systemctl show --value -pInvocationID kubelet)
    ! grep -q 'Successfully registered node' < <(journalctl -o cat "_SYSTEMD_INVOCATION_ID=$run") || return 0
    age=$(ps -o etimes= -C kubelet | sort -n | head -n1)
    ((${age:-0} > 120)) && tls_curl "$CERT" "$KEY" "$PKI/ca-bundle.crt" "$API/api/v1/nodes/$NAME" -m3 >/dev/null
}

# SIGNAL MARK
signal_pod() {
    grep -lsz "^CLUSTER_BOOTSTRAP_POD=$2" /proc/[0-9]*/environ | cut -d/ -f3 | xargs -r kill "-$1" 2>/dev/null || true
}

# WHAT MARK [SIGNAL], of a pod whose manifest has gone.
await_stop() {
    if ! kubelet_has_reached_api 2>/dev/null; then
        systemctl stop kubelet
        signal_pod "${3:-TERM}" "$2"
        (TIMEOUT=15 && await "" is_stopped "$2") 2>/dev/null || signal_pod KILL "$2"
        start_kubelet
    fi
    await "$1 to stop" is_stopped "$2"
}

# NAME: whether the kubelet is done with it. Until then it would hold its successor back for 10 seconds or more.
is_cleared() {
    local folder
    for folder in "/var/log/pods/kube-system_$1-${NAME}_"*; do
        [ ! -d "/var/lib/kubelet/pods/${folder##*_}" ] || return
    done
}

# An API server finishes its requests first, for which it needs its etcd member.
stop_pods() {
    local name
    start_kubelet
    for name in ${replaced/etcd/}; do rm -f "/etc/kubernetes/manifests/$name.yaml"; done
    for name in ${replaced/etcd/}; do await_stop "$name" "$name-"; done
    if is_replaced etcd; then
        rm -f /etc/kubernetes/manifests/etcd.yaml
        await_stop etcd 'etcd-[0-9a-f]'
    fi
}

# NAME
start_pod() {
    (TIMEOUT=10 && kubelet_has_reached_api && await "" is_cleared "$1") 2>/dev/null || true
    place_pod "$1"
}

start_etcd() {
    start_pod etcd
    await etcd is_up etcd
}

await_etcd() {
    ! has outcast || promote_etcd
    await etcd is_serving etcd
}

start_api() {
    start_pod kube-apiserver
    await_api
}

# NAME. Without its data, etcd must not start on what it was told at first.
recover_pod() {
    [[ $1 == etcd && ! -d $ETCD_DATA/member ]] || place_pod "$1"
}

# Prints the pods that a first boot has left unfinished, and that these files change.
leftover_pods() {
    local name manifest
    for name in $(pod_names); do
        manifest=/etc/kubernetes/manifests/$name.yaml
        [[ ! -f $manifest || $(pod_text "$name") == "$(<"$manifest")" ]] || echo "$name"
    done
}

has_leftover_pods() {
    is_first_boot && [ -n "$(leftover_pods)" ]
}

at_host_leftover_pods() {
    step "Stopping the pods of an unfinished boot" stop_leftover_pods has_leftover_pods
}

stop_leftover_pods() {
    local name
    systemctl stop kubelet
    for name in $(leftover_pods); do
        signal_pod KILL "$name-"
        rm "/etc/kubernetes/manifests/$name.yaml"
    done
}
