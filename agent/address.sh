# shellcheck shell=bash
# The addresses of a node that is known by name.

resolve_address() {
    await "$ADDRESS to resolve" write_node_ip
    ((${#FAMILIES[@]} == 1)) || grep -q , /etc/kubernetes/node-ip.env ||
        say "Warning: $ADDRESS has no IPv${FAMILIES[1]} address, which the CNI of a dual-stack cluster needs."
}

# FAMILY [NAME]. A name without an IPv6 address is given its IPv4 one, mapped. A machine's own name may resolve to
# every address that it has, the virtual IP among them.
address_in() {
    getent "ahostsv$1" "${2:-$ADDRESS}" | cut -d' ' -f1 | grep -vE '^(127\.|::1$|::ffff:)' |
        grep -vxF "${VIRTUAL_IP:-}" | sort | sed -n 1p
}

write_node_ip() {
    local first second=
    first=$(address_in "${FAMILIES[0]}") || return
    ((${#FAMILIES[@]} == 1)) || second=$(address_in "${FAMILIES[1]}")
    put_file 644 /etc/kubernetes/node-ip.env <<<"NODE_IP=$first${second:+,$second}"
}
