# shellcheck shell=bash
# How much room an etcd member takes, and giving back what it does not use.

# CLIENT URL: prints "SIZE USED QUOTA LEADS" in bytes, and 1 or 0. The quota is the one that the member runs with.
space_of() {
    etcd_curl "$1/metrics" -m10 | awk '
        $1 == "etcd_mvcc_db_total_size_in_bytes" { size = $2 }
        $1 == "etcd_mvcc_db_total_size_in_use_in_bytes" { used = $2 }
        $1 == "etcd_server_quota_backend_bytes" { quota = $2 }
        $1 == "etcd_server_is_leader" { leads = $2 }
        END { if (size == "" || used == "") exit 1; printf "%.0f %.0f %.0f %d\n", size, used, (quota > 0 ? quota : 2 ^ 62), leads }'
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
