# shellcheck shell=bash
# The control plane's static pods. Each line of HEALTH is a pod's name and its health check.

pod_names() {
    cut -d' ' -f1 <<<"$HEALTH"
}

# NAME: prints its manifest. etcd's is filled in with what the node was told when it took its place.
pod_text() {
    local text state cluster token
    text=$(<"$RELEASE/pods/$1.yaml")
    if [ "$1" = etcd ]; then
        read -r state cluster token 2>/dev/null <"$WORK/etcd-initial" || state=existing cluster=$NAME=$PEER
        text=${text/@STATE@/$state}
        text=${text/@CLUSTER@/$cluster}
        text=${text/@TOKEN@/${token:-etcd-cluster}}
    fi
    echo "$text"
}

# NAME
place_pod() {
    pod_text "$1" | put_file 600 "/etc/kubernetes/manifests/$1.yaml"
}

# MANIFEST
mark_in() {
    sed -n '/name: CLUSTER_BOOTSTRAP_POD$/{n;s/.*value: //p}' "$1"
}

# NAME
mark_of() {
    mark_in "$RELEASE/pods/$1.yaml"
}

# MARK: each static pod's environment carries its name and a digest of its files. Finding that in a process shows that
# the new pod is the one that answers; a mirror pod can lag by a minute.
is_running() {
    grep -qsz "^CLUSTER_BOOTSTRAP_POD=$1" /proc/[0-9]*/environ
}

# NAME: prints the logs of its containers since its manifest was written, the latest last.
pod_logs() {
    find "/var/log/pods/kube-system_$1-${NAME}_"* -name '*.log' -newer "/etc/kubernetes/manifests/$1.yaml" \
        -printf '%T@ %p\n' 2>/dev/null | sort -n | cut -d' ' -f2
}

# NAME: prints the program's own words.
quote_pod() {
    [ -n "$(pod_logs "$1")" ] || { echo "$1 has not started; see journalctl -u kubelet." && return; }
    echo "$1 does not stay up:"
    pod_logs "$1" | xargs cut -d' ' -f4- | grep -iE '^[EF][0-9]|error|fatal|panic|not defined|invalid' | uniq | tail -n2 | cut -c-600
}

# NAME. A pod that this run has replaced, and that has ended twice, will not come up.
is_up() {
    local runs=0
    [[ " ${replaced:-} " != *" $1 "* ]] || runs=$(count_runs "$1")
    is_running "$(mark_of "$1")" && return
    quote_pod "$1"
    ((runs < 2)) || return 9
    return 1
}

# NAME. Only health is asked, on loopback. The scheduler and the controller manager sign their own certificates.
is_serving() {
    is_up "$1" || return
    tls_curl "$CERT" "$KEY" "$PKI/ca-bundle.crt" "$(sed -n "s/^$1 //p" <<<"$HEALTH")" -gk -m5
}

start_control_plane() {
    local name
    for name in $(pod_names); do place_pod "$name"; done
    start_kubelet
}

await_api() {
    await "the API server" is_serving kube-apiserver
    server=
}

await_control_plane() {
    local name
    for name in $(pod_names); do await "$name" is_serving "$name"; done
    server=
}
