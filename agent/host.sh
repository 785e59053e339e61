# shellcheck shell=bash
# The machine around Kubernetes.

reload_network_manager() {
    if systemctl -q is-active NetworkManager && is_stale network /etc/NetworkManager/conf.d/kubernetes.conf; then
        systemctl reload NetworkManager
        mark_fresh network
    fi
}

# These guard the machine, so it is for its owner to turn them off.
warn_of_services() {
    local unit
    ! systemctl -q is-active firewalld || say "Warning: firewalld blocks the cluster's ports and pods. Disable it, or allow them."
    for unit in locksmithd zincati; do
        ! systemctl -q is-active $unit || say "Warning: $unit reboots this node undrained. Mask it, and use a reboot operator."
    done
}

set_kernel() {
    local module
    # A module that is built in needs no loading. One that is really absent fails the settings below, or its user.
    while read -r module; do
        [ -d "/sys/module/$module" ] || modprobe "$module" || say "Module $module was not loaded."
    done </etc/modules-load.d/kubernetes.conf
    sysctl -qp /etc/sysctl.d/90-kubernetes.conf
}

# systemd-resolved's stub is on loopback, where CoreDNS would ask itself.
link_resolver() {
    local real=/etc/resolv.conf
    ! grep -qs '^nameserver 127.0.0.53' $real || real=/run/systemd/resolve/resolv.conf
    ln -sfn $real /etc/kubernetes/resolv.conf
}

set_up_host() {
    ! is_update || clear_blocks
    warn_of_services
    reload_network_manager
    ! has FORWARDS_IPV6 || keep_router_advertisements
    set_kernel
    has RESOLV_CONF || link_resolver
    ! has ADDRESS || resolve_address
}

# A node whose clock is behind the issuer's would refuse the certificates as not yet valid.
clock_has_reached_start() {
    ((EPOCHSECONDS >= NOT_BEFORE))
}

await_clock() {
    await "the clock to reach the certificates' start" clock_has_reached_start
}

use_proxy() {
    # shellcheck disable=SC1091
    . "$RELEASE/files/etc/kubernetes/proxy.env"
    export http_proxy=${HTTP_PROXY?} https_proxy=$HTTP_PROXY no_proxy=${NO_PROXY?}
}

check_programs() {
    local name
    # An update asks openssl which CA the kubelet's certificate is from.
    for name in $PROGRAMS ${before:+${BY_TOKEN:+openssl}}; do
        [ -e "$RELEASE/programs$BIN/$name" ] || command -v "$name" >/dev/null ||
            die "$name is missing. Add it to the machine's image, or see the argument install."
    done
    [[ -e $RELEASE/programs$BIN/kubelet || $(kubelet --version) == *"v$(record_field "$RECORD" kubernetes)" ]] ||
        say "Warning: this machine has $(kubelet --version), which is not kubernetesVersion."
}
