# shellcheck shell=bash
# What a controller knows of the virtual IP. operations/preflight/virtual-ip.ts reads the lines.

# Whoever has an address answers ARP or neighbour discovery for it, whatever its firewall does with the connection.
# The kernel asks again about an entry that is no longer fresh within 5 s, and gives up 3 s later.
find_neighbour() {
    local entry end=$((SECONDS + 10))
    # shellcheck disable=SC2016
    timeout 2 bash -c ': <>"/dev/tcp/$0/$1"' "$VIRTUAL_IP" "$PORT"
    while entry=$(ip neighbour show to "$VIRTUAL_IP") && [[ $entry =~ STALE|DELAY|PROBE ]] && ((SECONDS < end)); do
        sleep 0.2
    done
    [[ $entry =~ lladdr\ ([^ ]+).*REACHABLE ]] && echo "neighbour ${BASH_REMATCH[1]}"
}

tell_of_virtual_ip() {
    exec 2>/dev/null
    PATH=$BIN:$PATH
    command -v keepalived apt-get dnf >/dev/null || echo "lacks keepalived"
    [ -z "$DEVICE" ] || ip link show dev "$DEVICE" >/dev/null || echo "lacks interface"
    if grep -qxF "virtual_ip=$VIRTUAL_IP" "$CONTROLLERS_FILE"; then
        echo "keeps it"
    elif [ -n "$IS_NEAR" ]; then
        find_neighbour
    fi
    echo "end yes"
}
