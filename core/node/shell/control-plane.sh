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
    tls_curl "$CERT" "$KEY" "$PKI/ca-bundle.crt" "$2" -k -m5
}

# Each line of HEALTH: a pod's mark and its health check.
await_control_plane() {
    local mark url
    while read -r mark url; do
        await "${mark%-*}" is_serving "$mark" "$url"
    done <<<"$HEALTH"
}

# UNIT [FILE...]: restarts it if it or one of the files has changed.
keep_running() {
    if is_stale "$1" "/etc/systemd/system/$1" "${@:2}"; then
        systemctl restart "$1"
        mark_fresh "$1"
    fi
    systemctl -q enable --now "$1"
}

start_reconciler() {
    keep_running cluster-bootstrap-reconciler.service "$WORK/reconciler.sh"
}

# Server-side apply gives the same result when several controllers do it at once.
apply_file() {
    kube apply --server-side --force-conflicts --field-manager=cluster-bootstrap -f "$WORK/addons/$1.yaml" "${@:2}" >/dev/null
}

bind_admins() {
    kube get namespace kube-system || apply_file admins --kubeconfig /etc/kubernetes/break-glass.conf
}

grant_admins() {
    await "the administrators' rights" bind_admins
}

find_mark() {
    kube -n kube-system get configmap cluster-bootstrap-applied --ignore-not-found -o name >"$WORK/mark"
}

set_mark() {
    find_mark && { [ -s "$WORK/mark" ] || kube -n kube-system create configmap cluster-bootstrap-applied; }
}

apply_addons() {
    await "the API" find_mark
    # A rebuilt machine boots from old user data, which must not turn the cluster back.
    if [[ -e $WORK/record || -n $RESTORE || ! -s $WORK/mark ]]; then
        await "the definitions to apply" apply_file definitions
        # A policy whose CRD comes from an operator fails until that runs. The other objects go in meanwhile.
        await "the add-ons to apply" apply_file objects
        await "the API" set_mark
    fi
}

# Prints what this controller's last run listed and this one does not. Only that is ever removed, so a script never
# removes what another tool, or a newer script, added.
departed() {
    [ ! -f "$WORK/applied" ] || grep -vxFf "$WORK/addons/list" "$WORK/applied" || true
}

# OBJECT [NAMESPACE]
delete_object() {
    local out
    out=$(kube delete "$1" ${2:+-n "$2"} --ignore-not-found --wait=false 2>&1) || [[ $out == *"have a resource type"* ]] ||
        { echo "$out" && return 1; }
}

remove_departed() {
    local object namespace
    while read -r object namespace; do
        [[ $object != member/* ]] || continue
        say "Removing $object."
        await "$object to be removed" delete_object "$object" "$namespace"
    done < <(departed)
    put_file 600 "$WORK/applied" <"$WORK/addons/list"
}
