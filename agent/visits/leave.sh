# shellcheck shell=bash
# A machine's own part in leaving the cluster, without an install.sh. It may be a node of format 1, which has no
# release to list its files.

print_record() {
    [ ! -e "$WORK/record" ] || cat "$WORK/record"
}

# Every script starts by making stamps/, and a reset removes that last.
is_ours() {
    [[ -e $WORK/record || -e $WORK/stamps || -e $WORK/boot.sh ]]
}

# A first boot that cannot finish would hold the lock for as long as it tries.
take_lock() {
    systemctl stop cluster-bootstrap &>/dev/null || true
    exec 9>"$WORK/lock"
    flock -w "$TIMEOUT" 9 || die "Another run is still under way."
}

# The kubelet gives the API server the time to finish its requests. Without a kubelet, the reset ends it.
stop_control_plane() {
    local end=$((SECONDS + 90))
    set -e
    is_ours || return 0
    take_lock
    rm -f /etc/kubernetes/manifests/kube-{apiserver,controller-manager,scheduler}.yaml
    while is_running kube-apiserver && systemctl -q is-active kubelet && ((SECONDS < end)); do sleep 0.5; done
}

# What a node of format 1 has, besides /etc/kubernetes and its optional files.
format_1_files() {
    local name
    for name in "${KEY_FILES[@]}"; do echo "$PKI/$name"; done
    printf '%s\n' /etc/{modules-load.d/,sysctl.d/90-}kubernetes.conf /etc/systemd/system/{kubelet,"$CRI"}.service
    case $CRI in
    containerd) echo /etc/containerd/config.toml ;;
    crio) echo /etc/crio/crio.conf.d/50-kubernetes.conf ;;
    esac
}

# For remove_files. A change that was cut short may have installed files of any release.
leaving_files() {
    local release
    cat "$WORK/optional-files" 2>/dev/null || true
    for release in "$WORK"/releases/*; do RELEASE=$release paths_in files; done
    [ -e "$WORK/current/run" ] || format_1_files
    printf '%s\n' "$WORK"/{{reconciler,backup}.sh,etcd-restore.yaml,boot.env,prepared,node}
}

# remove_files goes on where it cannot delete.
check_nothing_is_left() {
    local left
    left=$(find /etc/kubernetes /var/lib/kubelet/pki ${ETCD_DATA:+"$ETCD_DATA"} /etc/systemd/system/{cluster-bootstrap*,kubelet.service} \
        -type f 2>/dev/null | head -n5) || true
    [ -z "$left" ] || die "These could not be removed, so remove them yourself: ${left//$'\n'/ }"
}

# What install.sh --reset does at this moment, with the node's own modules.
undo_features() {
    local module
    [ -e "$RELEASE/agent/steps.sh" ] || return 0
    # shellcheck disable=SC1090
    for module in "$RELEASE"/agent/{steps,with-*}.sh; do [ ! -e "$module" ] || . "$module"; done
    ! declare -F at >/dev/null || run_steps list_feature_resets
}

list_feature_resets() {
    at reset
}

# A worker's install.sh has no room for this. Felix marks its routes with 80, and BIRD with 12. Without Calico's socket,
# that BIRD is the host's own.
remove_calico_network() {
    local name
    for name in "ip calico" "ip6 calico" "arp calico-arp"; do nft "delete table $name" || true; done
    for name in -4 -6; do
        ip $name route flush proto 80 || true
        [ ! -e /run/calico/bird.ctl ] || ip $name route flush proto 12 || true
    done
}

# It prints nothing on its way, so a lost connection does not stop it halfway.
reset_machine() {
    set -e
    is_ours || return 0
    take_lock
    RELEASE=$WORK/current
    # The node knows better than the description what it was given.
    # shellcheck disable=SC1091
    [ ! -e "$RELEASE/run" ] || . "$RELEASE/release.env"
    PATH=$BIN:$PATH
    stop_everything
    undo_features >/dev/null
    remove_network
    remove_calico_network 2>/dev/null
    remove_files >/dev/null
    check_nothing_is_left
}
