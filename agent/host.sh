# shellcheck shell=bash

name_from_hostname() {
    NAME=${HOSTNAME,,}
}

# FILE TEXT: keeps our lines between two markers, and everything else as it is.
put_block() {
    local rest
    rest=$(sed '/^# BEGIN cluster-bootstrap/,/^# END cluster-bootstrap/d' "$1")
    [ -z "$2" ] || rest+=$'\n# BEGIN cluster-bootstrap\n'$2$'\n# END cluster-bootstrap'
    # A bind-mounted file cannot be replaced by a rename.
    if mountpoint -q "$1"; then echo "$rest" >"$1"; else put_file 644 "$(readlink -f "$1")" <<<"$rest"; fi
}

# With manage_etc_hosts, cloud-init writes the file anew from its template at every boot.
set_hosts() {
    local file
    for file in /etc/hosts /etc/cloud/templates/hosts.*.tmpl; do
        [ ! -e "$file" ] || put_block "$file" "$HOSTS"
    done
}

# A kernel that forwards ignores router advertisements and drops their routes, unless accept_ra is 2. Only an interface
# that depends on them gets that, since a pod could send them too. Where it is 0, a network manager reads them.
keep_router_advertisements() {
    local name lines=
    for name in $(ip -6 route show default proto ra | grep -o ' dev [^ ]*' | cut -c6-); do
        [ "$(sysctl -n "net/ipv6/conf/$name/accept_ra")" != 1 ] || lines+="-net/ipv6/conf/$name/accept_ra = 2"$'\n'
    done
    [ -n "$lines" ] || return 0
    printf %s "$lines" >>/etc/sysctl.d/89-kubernetes.conf
    sysctl -qp /etc/sysctl.d/89-kubernetes.conf
}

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

set_time_servers() {
    local file unit=systemd-timesyncd
    for file in /etc/chrony/chrony.conf /etc/chrony.conf; do
        if [ -f $file ]; then
            put_block $file "$CHRONY"
            unit=chronyd
        fi
    done
    if is_stale time <(echo "$CHRONY"); then
        systemctl restart $unit || die "host.ntpServers needs chrony or systemd-timesyncd."
        mark_fresh time
    fi
    await "time sync" clock_is_synced
}

clock_is_synced() {
    [ "$(timedatectl show -pNTPSynchronized --value)" = yes ]
}

# A node whose clock is behind the issuer's would refuse the certificates as not yet valid.
await_clock() {
    await "the clock to reach the certificates' start" sh -c "[ \$(date +%s) -ge $NOT_BEFORE ]"
}

resolve_address() {
    await "$ADDRESS to resolve" write_node_ip
    ((${#FAMILIES[@]} == 1)) || grep -q , /etc/kubernetes/node-ip.env ||
        say "Warning: $ADDRESS has no IPv${FAMILIES[1]} address, which the CNI of a dual-stack cluster needs."
}

# FAMILY. A name without an IPv6 address is given its IPv4 one, mapped.
address_in() {
    getent "ahostsv$1" "$ADDRESS" | cut -d' ' -f1 | grep -vE '^(127\.|::1$|::ffff:)' | sort | sed -n 1p
}

write_node_ip() {
    local first second=
    first=$(address_in "${FAMILIES[0]}") || return
    ((${#FAMILIES[@]} == 1)) || second=$(address_in "${FAMILIES[1]}")
    put_file 644 /etc/kubernetes/node-ip.env <<<"NODE_IP=$first${second:+,$second}"
}

use_proxy() {
    # shellcheck disable=SC1091
    . /etc/kubernetes/proxy.env
    export http_proxy=${HTTP_PROXY?} https_proxy=$HTTP_PROXY no_proxy=${NO_PROXY?}
}

# The account writes its own copy, so that a link in its home cannot redirect a write by root.
give_admin_kubeconfig() {
    id "$ADMIN_USER" >/dev/null || die "host.adminUser names no account on this machine."
    # shellcheck disable=SC2016
    kube config view --raw --flatten | runuser -u "$ADMIN_USER" -- sh -ec '
        umask 077
        mkdir -p ~/.kube
        cd ~/.kube
        cat >.config.new
        [ ! -e config ] || grep -q "name: local-context" config || cp --backup=numbered config config.saved
        mv -f .config.new config'
}

remove_old_files() {
    local file
    [ -f "$WORK/optional-files" ] || return 0
    while read -r file; do
        if [ -n "$file" ] && ! grep -qxF "$file" <<<"$OPTIONAL"; then
            [[ $file != *.timer || ! -f $file ]] || systemctl disable --now "${file##*/}"
            rm -f "$file"
        fi
    done <"$WORK/optional-files"
}

# A node without it has not finished its first boot.
write_record() {
    put_file 644 "$WORK/optional-files" <<<"$OPTIONAL"
    put_file 644 "$WORK/record" <<<"$RECORD"
}

# Takes our lines out of the files that the arguments no longer add to.
clear_blocks() {
    local file
    for file in $UNUSED_BLOCKS; do
        ! grep -qs '^# BEGIN cluster-bootstrap' "$file" || put_block "$file" ""
    done
}
