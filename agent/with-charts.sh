# shellcheck shell=bash
# Charts are installed after the nodes. Where one brings the pod network or the cloud controller, a script that waited
# for pods would keep it from ever coming.

at_end_charts() {
    [ ! -e "$RELEASE/files$WORK/addons/awaits-charts" ] || step "Seeing whether this node waits for a chart" see_charts
}

save_own_node() {
    own_node >"$WORK/mark"
}

see_charts() {
    await "node $NAME to register; see journalctl -u kubelet" save_own_node
    grep -qE 'NetworkReady=false|"node\.cloudprovider\.kubernetes\.io/uninitialized"' "$WORK/mark" || return 0
    echo "It has no pod network, or no cloud controller has seen it. So this run waits for neither add-ons nor DNS."
    # shellcheck disable=SC2329
    check_dns() { true; }
    # shellcheck disable=SC2329
    await_addons() { true; }
}
