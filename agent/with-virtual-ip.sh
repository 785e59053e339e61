# shellcheck shell=bash
# keepalived, which keeps apiServer.virtualIp on a controller whose API server is ready. See core/node/virtual-ip.ts.
# shellcheck disable=SC2154 # controllers.env sets virtual_ip, virtual_api, priority, family, own_host and peer_hosts.

at_pull_virtual_ip() {
    step "Installing keepalived" install_keepalived has_virtual_ip "not command -v keepalived"
}

at_host_virtual_ip() {
    step "Giving up the virtual IP" remove_keepalived "not has_virtual_ip" has_keepalived
}

at_end_virtual_ip() {
    has_virtual_ip || return 0
    if is_update && keepalived_is_stale; then
        step "Restarting keepalived" start_keepalived
    else
        step "Waiting for keepalived" start_keepalived
    fi
}

at_reset_virtual_ip() {
    step "Giving up the virtual IP" remove_keepalived has_keepalived
}

has_virtual_ip() {
    [ -e "$RELEASE/files/etc/kubernetes/keepalived/controllers.env" ]
}

# The folder outlasts the files that a release has put there.
has_keepalived() {
    [ -d /etc/kubernetes/keepalived ]
}

load_virtual_ip() {
    # shellcheck disable=SC1091
    . "$RELEASE/files/etc/kubernetes/keepalived/controllers.env"
}

keepalived_is_stale() {
    is_stale cluster-bootstrap-keepalived /etc/kubernetes/keepalived/keepalived.conf \
        /etc/systemd/system/cluster-bootstrap-keepalived.service
}

# Debian's own unit does not start without a configuration, and RHEL's is not enabled.
install_keepalived() {
    local remedy="Add it to the machine's image, or give the machine a repository that has it."
    if command -v apt-get >/dev/null; then
        # The package manager may be busy with the distribution's own first boot.
        await "apt's lists, for keepalived. $remedy" apt-get -qq update
        DEBIAN_FRONTEND=noninteractive apt-get -qqy -oDPkg::Lock::Timeout="$TIMEOUT" --no-install-recommends install keepalived ||
            die "apt cannot install keepalived. $remedy"
    else
        dnf -qy install keepalived || die "apiServer.virtualIp needs keepalived, and dnf cannot install it. $remedy"
    fi
}

# HOST: prints its address in the family of the virtual IP.
vrrp_address() {
    if [[ $1 =~ :|^[0-9.]+$ ]]; then echo "$1"; else address_in "$family" "$1"; fi
}

# Prints the addresses of the controllers that the cluster has now. One that these files no longer list runs keepalived
# until it is reset, and would claim the address if it heard nothing.
running_controllers() {
    local pattern=:
    [ "$family" = 6 ] || pattern='^[0-9.]+$'
    kube get nodes -l node-role.kubernetes.io/control-plane --request-timeout=10s \
        -o 'jsonpath={.items[*].status.addresses[?(@.type=="InternalIP")].address}' | tr ' ' '\n' | grep -E "$pattern"
}

# Prints the lines of keepalived's configuration that only the machine knows.
describe_machine() {
    local own device host peers
    own=$(vrrp_address "$own_host") || die "$own_host has no IPv$family address, which the virtual IP needs."
    device=$(sed -n 's/^ *interface //p' "$RELEASE/files/etc/kubernetes/keepalived/keepalived.conf")
    if [ -n "$device" ]; then
        ip link show dev "$device" &>/dev/null || die "This machine has no interface $device. Correct apiServer.virtualIpInterface."
    else
        read -r _ device _ < <(ip -o address show to "$own") || die "No interface of this machine has its address, $own."
        echo "interface $device"
    fi
    peers=$({
        for host in "${peer_hosts[@]}"; do
            vrrp_address "$host" || say "Warning: $host has no IPv$family address. Run this again once it has." >&2
        done
        running_controllers || true
    } | grep -vxF "$own" | sort -u) || true
    # With no peer keepalived would turn to multicast, and not hear a controller that joins.
    printf 'priority %s\nunicast_src_ip %s\nunicast_peer {\n%s\n}\n' "$priority" "$own" "${peers:-$virtual_ip}"
}

# keepalived ends within moments if it cannot use its configuration, so it has to last a second.
virtual_ip_answers() {
    local state answer
    state=$(systemctl show -pMainPID cluster-bootstrap-keepalived)
    sleep 1
    if [[ $state == MainPID=0 || $state != "$(systemctl show -pMainPID cluster-bootstrap-keepalived)" ]]; then
        echo "keepalived does not stay up: $(journalctl -u cluster-bootstrap-keepalived -o cat -n5)"
        return 1
    fi
    answer=$(tls_curl "$CERT" "$KEY" "$PKI/ca-bundle.crt" "$virtual_api/readyz" -gv -m5 2>&1) && return
    # While apiServer.bindPort changes, the holder may be a controller that still listens on the earlier port.
    is_update && [[ $answer == *"Connection refused"* ]] && return
    grep '^curl:' <<<"$answer"
    return 1
}

# New peers are taken by a reload, which leaves the address where it is.
start_keepalived() {
    local virtual_ip virtual_api priority family own_host peer_hosts machine
    load_virtual_ip
    machine=$(describe_machine) || exit
    put_file 644 /etc/kubernetes/keepalived/machine.conf <<<"$machine"
    if keepalived_is_stale; then
        systemctl restart cluster-bootstrap-keepalived
        mark_fresh cluster-bootstrap-keepalived
        is_stale keepalived-peers <(echo "$machine") || true
    elif is_stale keepalived-peers <(echo "$machine"); then
        systemctl reload-or-restart cluster-bootstrap-keepalived
    fi
    mark_fresh keepalived-peers
    systemctl start cluster-bootstrap-keepalived
    await "the API at the virtual IP" virtual_ip_answers
}

# The release's own files go with it, and may have gone already. The package stays.
remove_keepalived() {
    local unit=cluster-bootstrap-keepalived
    systemctl stop $unit 2>/dev/null || true
    rm -f /etc/systemd/system/{,multi-user.target.wants/}$unit.service "$WORK"/stamps/{$unit,keepalived-peers}
    rm -f /etc/kubernetes/keepalived/machine.conf
    rmdir /etc/kubernetes/keepalived 2>/dev/null || true
    # On the way back to a release of format 1, this list is still the newer release's.
    mapfile -t UNITS < <(printf '%s\n' "${UNITS[@]}" | grep -vxF $unit)
}
