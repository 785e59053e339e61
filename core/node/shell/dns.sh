# shellcheck shell=bash
# Machines need not have dig, so the question is put together here.

# NAME TYPE: whether cluster DNS has an answer.
dns_answers() {
    local label reply
    reply=$(
        exec 3<>"/dev/udp/$DNS_IP/53"
        # dd sends it as one datagram.
        {
            printf '\x63\x62\x01\x00\x00\x01\x00\x00\x00\x00\x00\x00'
            for label in ${1//./ }; do printf '%b%s' "\\x$(printf %02x ${#label})" "$label"; done
            printf '\x00\x00%b\x00\x01' "\\x$2"
        } | dd bs=512 iflag=fullblock status=none >&3
        timeout 1 dd bs=512 count=1 status=none <&3 | od -An -tu1 -N8
    ) || return
    read -ra reply <<<"$reply"
    # The low half of the fourth byte is the error code; the seventh and eighth count the answers.
    ((${#reply[@]} == 8 && reply[3] % 16 == 0 && reply[6] + reply[7] > 0))
}

# NAME, with the search path of a pod
dns_resolves() {
    local name
    for name in "$1" "$1.svc.$DOMAIN" "$1.$DOMAIN"; do
        if dns_answers "$name" 01 || dns_answers "$name" 1c; then return 0; fi
    done 2>/dev/null
    return 1
}

# Prints the checks that fail, with commas between, and notes them on this Node.
report_dns() {
    local name failed=
    for name in $DNS_CHECKS; do dns_resolves "$name" || failed+=${failed:+,}$name; done
    own_node '{"metadata":{"annotations":{"cluster-bootstrap/dns":"'"${failed:-ok}"'"}}}' >/dev/null || true
    echo "$failed"
}

dns_is_up() {
    dns_answers "kubernetes.default.svc.$DOMAIN" "$DNS_TYPE"
}

# The whole time-out goes to cluster DNS coming up. After that a name gets three tries.
check_dns() {
    local failed tries=3
    (await "cluster DNS" dns_is_up) || tries=1
    while failed=$(report_dns) && [ -n "$failed" ] && ((--tries)); do sleep 3; done
    [ -z "$failed" ] || die "The node is installed, but cluster DNS has no answer for: $failed" 3
}
