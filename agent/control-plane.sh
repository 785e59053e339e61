# shellcheck shell=bash

# kubectl as the administrator, on this controller's own API server.
kube() {
    kubectl --kubeconfig /etc/kubernetes/admin.conf -s "$OWN_API" --cache-dir "$WORK/cache" --request-timeout=60s "$@"
}

# MARK: each static pod's environment carries its name and a digest of its files. Finding that in a process shows that
# the new pod is the one that answers; a mirror pod can lag by a minute.
is_running() {
    grep -qsz "^CLUSTER_BOOTSTRAP_POD=$1" /proc/[0-9]*/environ
}

old_api_is_gone() {
    ! is_running kube-apiserver- || is_running "$(grep -o '^kube-apiserver-[^ ]*' <<<"$HEALTH")"
}

# An API server that is being replaced finishes its requests first, for which it needs its etcd member.
await_old_api() {
    ! systemctl -q is-active kubelet || await "the old API server to stop" old_api_is_gone
}

# MARK URL
is_serving() {
    is_running "$1" || { echo "Its pod is not running; see journalctl -u kubelet and /var/log/pods." && return 1; }
    # Only health is asked, on loopback. The scheduler and the controller manager sign their own certificates.
    tls_curl "$CERT" "$KEY" "$PKI/ca-bundle.crt" "$2" -k -m5 --retry 2 --retry-delay 1 --retry-connrefused
}

# Each line of standard input, as of HEALTH: a pod's mark and its health check.
await_pods() {
    local mark url
    while read -r mark url; do
        await "${mark%-*}" is_serving "$mark" "$url"
    done
}

await_api() {
    await_pods < <(grep ^kube-apiserver- <<<"$HEALTH")
}

await_control_plane() {
    await_pods <<<"$HEALTH"
}

# UNIT [FILE...]: restarts it if it or one of the files has changed.
keep_running() {
    if is_stale "$1" "/etc/systemd/system/$1" "${@:2}"; then
        systemctl restart "$1"
        mark_fresh "$1"
    fi
    systemctl start "$1"
}

start_reconciler() {
    keep_running cluster-bootstrap-reconciler.service "$WORK/reconciler.sh"
}
