# shellcheck shell=bash
# How much room an etcd member takes, and giving back what it does not use.

# CLIENT URL: prints "SIZE USED QUOTA LEADS" in bytes, and 1 or 0. The quota is the one that the member runs with.
space_of() {
    local values name value
    local -A metric=()
    values=$(etcd_curl "$1/metrics" -m10 | awk '/^etcd_(mvcc_db|server)_[a-z_]* / { printf "%s %.0f\n", $1, $2 }') || return
    while read -r name value; do metric[${name:-none}]=$value; done <<<"$values"
    [ -n "${metric[etcd_mvcc_db_total_size_in_use_in_bytes]:-}" ] || return
    # A quota that is not positive is none.
    [ "${metric[etcd_server_quota_backend_bytes]}" -gt 0 ] || metric[etcd_server_quota_backend_bytes]=$((2 ** 62))
    echo "${metric[etcd_mvcc_db_total_size_in_bytes]} ${metric[etcd_mvcc_db_total_size_in_use_in_bytes]}" \
        "${metric[etcd_server_quota_backend_bytes]} ${metric[etcd_server_is_leader]}"
}

# BYTES
mebibytes() {
    echo "$(($1 / 1048576)) MiB"
}

# The member answers nobody while it copies its data, and some releases crash if the disk fills up meanwhile.
defragment_own_member() {
    local space size used room
    space=$(space_of "$OWN_ETCD") || die "etcd does not tell its size."
    read -r size used _ <<<"$space"
    room=$(df -B1 --output=avail "$ETCD_DATA" | tail -n1)
    ((room > used * 3 / 2)) ||
        die "Defragmenting etcd needs $(mebibytes $((used * 3 / 2))) in $ETCD_DATA, and $(mebibytes "$room") are free. Make room there."
    etcd_post "$OWN_ETCD/v3/maintenance/defragment" '{}' -m600 >/dev/null || die "etcd could not be defragmented."
    space=$(space_of "$OWN_ETCD") || die "etcd does not answer after it was defragmented."
    say "Defragmented etcd from $(mebibytes "$size") to $(mebibytes "${space%% *}")"
}
