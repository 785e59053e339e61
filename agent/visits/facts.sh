# shellcheck shell=bash
# What a machine is and has, as lines of a key and its words. It changes nothing, and must also run on a machine that
# lacks what a node needs. operations/preflight/facts.ts reads the lines.

# KEY: puts it before each line of standard input.
each_as() {
    local line
    while IFS= read -r line || [ -n "$line" ]; do echo "$1 $line"; done
}

tell_system() {
    echo "kernel $(uname -s)"
    echo "cpu $(uname -m)"
    echo "bash ${BASH_VERSINFO[0]}"
    echo "hostname $HOSTNAME"
    each_as machine-id </etc/machine-id
    # shellcheck disable=SC1091
    (. /etc/os-release && echo "system $PRETTY_NAME")
    [ ! -d /run/systemd/system ] || echo "init systemd"
    grep '^MemTotal:' /proc/meminfo | each_as memory
}

tell_cgroups() {
    if [ -e /sys/fs/cgroup/cgroup.controllers ]; then
        echo "cgroups 2 $(</sys/fs/cgroup/cgroup.controllers)"
    else
        echo "cgroups 1 $(grep -E '^\S+ \S+ cgroup ' /proc/mounts | cut -d' ' -f4 | tr ',\n' '  ')"
    fi
}

# PATH: prints the nearest one that exists, which is on the disk that would hold it.
existing_part() {
    local path=$1
    until [ -e "${path:-/}" ]; do path=${path%/*}; done
    echo "${path:-/}"
}

tell_disks() {
    local folder size free mount
    for folder in "${FOLDERS[@]}"; do
        read -r _ size _ free _ mount < <(timeout 10 df -Pk "$(existing_part "$folder")" | tail -n1) &&
            echo "disk $size $free $mount"
    done
    [ -w "$(existing_part "$BIN")" ] || echo "read-only $BIN"
}

tell_network() {
    local name
    ip -o link show | each_as link
    ip -o address show up scope global | each_as address
    { ip -o -4 route show table all && ip -o -6 route show table all; } | each_as route
    grep -hs '^nameserver' /etc/resolv.conf /run/systemd/resolve/resolv.conf | each_as resolver
    ss -Hltnp | each_as listener
    for name in "${NAMES[@]}"; do
        timeout 5 getent ahosts "$name" | grep STREAM | each_as "resolved $name"
    done
}

has_module() {
    [ -d "/sys/module/$1" ] && return
    [[ $1 == br_netfilter && -d /proc/sys/net/bridge ]] && return
    grep -qw -- "$1" /proc/filesystems || modprobe -qn -- "$1"
}

tell_contents() {
    local name path
    for name in "${PROGRAMS[@]}"; do
        command -v "$name" >/dev/null || echo "no-program $name"
    done
    timeout 10 kubelet --version | each_as kubelet
    for name in "${MODULES[@]}"; do
        has_module "$name" || echo "no-module $name"
    done
    for name in "${UNITS[@]}"; do
        ! systemctl -q is-active "$name" || echo "unit $name"
    done
    for name in "${PATTERNS[@]}"; do
        for path in $name; do
            [ ! -e "$path" ] || echo "path $path"
        done
    done
}

tell_facts() {
    # Before 4.4, bash takes an empty list for an unset variable.
    set +u
    echo "time $(date +%s.%N)"
    PATH=$BIN:$PATH:/usr/libexec/crio
    {
        tell_system
        tell_cgroups
        tell_disks
        tell_network
        tell_contents
    } 2>/dev/null
    echo "end of facts"
}
