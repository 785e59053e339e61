# shellcheck shell=bash
# What `apply` does on a machine besides running its script.

# PROGRAM...: makes the next script restart them. It goes by what a program was last given, and cannot know that one has
# started on an edited file since. The kubelet ignores a comment, and the script does not.
mark_for_restart() {
    local name manifest
    rm -f "$WORK"/stamps/{balancer,cluster-bootstrap-*}
    for name in "$@"; do
        manifest=/etc/kubernetes/manifests/$name.yaml
        case $name in
        kubelet) rm -f "$WORK/stamps/kubelet" ;;
        "$CRI") rm -f "$WORK/stamps/runtime" ;;
        haproxy) ;;
        *.*) rm -f "$WORK/stamps/reader-$name" ;;
        *) [ ! -e "$manifest" ] || echo "# It has to restart." >>"$manifest" ;;
        esac
    done
}

take_snapshot() {
    set -e
    RELEASE=$WORK/current
    # shellcheck disable=SC1091
    . "$RELEASE/release.env"
    save_snapshot
}

# With the kubeconfig in KUBECONFIG_TEXT, against this controller's own API server.
try_kubeconfig() {
    folder=$(mktemp -d /run/cluster-bootstrap.XXXXXX)
    trap 'rm -rf "$folder"' EXIT
    echo "$KUBECONFIG_TEXT" >"$folder/config"
    PATH=$BIN:$PATH kubectl --kubeconfig "$folder/config" --cache-dir "$folder" -s "$OWN_API" --request-timeout=10s \
        get --raw /api/v1/namespaces/kube-system >/dev/null || die "The kubeconfig is refused."
}
