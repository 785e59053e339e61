# shellcheck shell=bash
# A question is a NAME and a TYPE, A or AAAA. Asking gives 0 for an answer, 1 for none, and 2 for silence.

# Flatcar has dig, and a bash without /dev/udp.
ask_with_dig() {
    local reply
    reply=$(dig +noall +answer +nosearch +notcp +time=1 +tries=1 "@$DNS_IP" -q "$1" -t "$2") || return 2
    grep -q '^[^;]' <<<"$reply"
}

# Other machines need not have dig, so the question is put together here.
ask_with_bash() {
    local label reply type=01
    [ "$2" = A ] || type=1c
    reply=$(
        exec 3<>"/dev/udp/$DNS_IP/53"
        # dd sends it as one datagram.
        {
            printf '\x63\x62\x01\x00\x00\x01\x00\x00\x00\x00\x00\x00'
            for label in ${1//./ }; do printf '%b%s' "\\x$(printf %02x ${#label})" "$label"; done
            printf '\x00\x00%b\x00\x01' "\\x$type"
        } | dd bs=512 iflag=fullblock status=none >&3
        timeout 1 dd bs=512 count=1 status=none <&3 | od -An -tu1 -N8
    ) || return 2
    read -ra reply <<<"$reply"
    ((${#reply[@]} == 8)) || return 2
    # The low half of the fourth byte is the error code; the seventh and eighth count the answers.
    ((reply[3] % 16 == 0 && reply[6] + reply[7] > 0))
}

# NAME TYPE: whether cluster DNS has an answer. A pod on a dead machine counts as ready for most of a minute and swallows
# its share of the questions, so silence is no verdict.
dns_answers() {
    local ask=ask_with_bash
    ! command -v dig >/dev/null || ask=ask_with_dig
    for _ in {1..8}; do
        "$ask" "$@" && return
        (($? == 2)) || return 1
    done
    return 1
}

# NAME, with the search path of a pod
dns_resolves() {
    local name
    for name in "$1" "$1.svc.$DOMAIN" "$1.$DOMAIN"; do
        if dns_answers "$name" A || dns_answers "$name" AAAA; then return 0; fi
    done 2>/dev/null
    return 1
}

# Prints the checks that fail, with commas between, and notes them on this Node.
report_dns() {
    local name failed=
    for name in $DNS_CHECKS; do dns_resolves "$name" || failed+=${failed:+,}$name; done
    annotate_node dns "\"${failed:-ok}\"" >/dev/null || true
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
