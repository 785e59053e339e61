# shellcheck shell=bash
# The local load balancer.

balancer_changes() {
    is_stale balancer /etc/kubernetes/haproxy/haproxy.cfg ||
        [ "$(<"$RELEASE/pods/haproxy.yaml")" != "$(cat /etc/kubernetes/manifests/haproxy.yaml)" ]
}

# On the signal, a new process takes over the listener, and the old one finishes its connections.
update_balancer() {
    if is_stale balancer /etc/kubernetes/haproxy/haproxy.cfg; then
        pkill -USR2 -of '^haproxy -W -db -f /etc/kubernetes/' || true
        mark_fresh balancer
    fi
    put_file 600 /etc/kubernetes/manifests/haproxy.yaml <"$RELEASE/pods/haproxy.yaml"
}
