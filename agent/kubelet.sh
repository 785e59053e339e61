# shellcheck shell=bash
# The container runtime and the kubelet, and what the node reports with the kubelet's rights.

# UNIT: prints its latest errors.
quote_unit() {
    journalctl -u "$1" -o cat -n50 | grep -iE '^E[0-9]|^containerd:|error|fatal' | tail -n2 | cut -c-600 || true
}

runtime_is_stale() {
    is_stale runtime <("$CRI" --version) "/etc/systemd/system/$CRI.service" /etc/kubernetes/proxy.env "${RUNTIME_FILES[@]}"
}

# Containers outlive a restart of their runtime.
start_runtime() {
    systemctl -q --no-reload enable "$CRI" kubelet "${UNITS[@]}"
    systemctl daemon-reload
    if runtime_is_stale; then
        rm -f "$WORK/stamps/runtime"
        systemctl restart "$CRI" || die "$CRI does not start: $(quote_unit "$CRI")"
        mark_fresh runtime
    fi
    systemctl start "$CRI"
}

kubelet_is_stale() {
    is_stale kubelet <(kubelet --version) /etc/systemd/system/kubelet.service /etc/kubernetes/kubelet.yaml \
        <(cat /etc/kubernetes/node-ip.env 2>/dev/null) "$PKI/ca-bundle.crt" "${CREDENTIALS[@]}"
}

start_kubelet() {
    systemctl start kubelet
}

restart_kubelet() {
    # The file that a kubelet makes for itself keeps the old server's address, and a certificate that it renewed by
    # itself would win over a newly issued one.
    rm -f "$DERIVED"
    # A self-hosted kubelet has to let go of the lock, so that the host's starts it again with the new files.
    [ "$SELF_HOSTED" = no ] || pkill -x kubelet || true
    systemctl restart kubelet
}

# [SECONDS that it must stay up]. A kubelet answers for a moment even when it is about to fail.
kubelet_is_healthy() {
    local state
    state=$(systemctl show -pMainPID kubelet)
    curl -gsSf -m5 --noproxy '*' "$KUBELET_HEALTH/healthz" &&
        sleep "${1:-0}" &&
        [[ $SELF_HOSTED == yes || $state == "$(systemctl show -pMainPID kubelet)" ]] &&
        return
    echo "The kubelet does not stay up: $(quote_unit kubelet)"
    [[ $SELF_HOSTED == yes || $(systemctl show --value -pNRestarts kubelet) -lt $((crashes + 2)) ]] || return 9
    return 1
}

update_kubelet() {
    local crashes seconds=0
    if kubelet_is_stale; then
        rm -f "$WORK/stamps/kubelet"
        restart_kubelet
        mark_fresh kubelet
        ! is_update || seconds=2
    fi
    start_kubelet
    crashes=$(systemctl show --value -pNRestarts kubelet)
    await "the kubelet" kubelet_is_healthy $seconds
}

has_balancer() {
    [ -e "$RELEASE/pods/haproxy.yaml" ]
}

# [PATCH]: reads or changes this node's Node, with the kubelet's own rights.
own_node() {
    tls_curl "$CERT" "$KEY" "$PKI/ca-bundle.crt" "$API/api/v1/nodes/$NAME" \
        ${1:+-XPATCH -HContent-Type:application/merge-patch+json "-d$1"}
}

# NAME JSON-VALUE [NAME JSON-VALUE]
annotate_node() {
    own_node "{\"metadata\":{\"annotations\":{\"cluster-bootstrap/$1\":$2${3:+,\"cluster-bootstrap/$3\":$4}}}}"
}

# The keys and versions that this node runs on, which controllers check before their next step.
report_record() {
    await "node $NAME to register; see journalctl -u kubelet" annotate_node record "\"$RECORD\""
}

report_files() {
    await "the API" annotate_node files "\"$DIGEST\"" applying null
}
