# shellcheck shell=bash
# Each controller defragments its own etcd member when that pays. See core/node/defrag.ts.

has_defrag_timer() {
    [ -e /etc/systemd/system/cluster-bootstrap-defrag.timer ]
}

at_end_defrag() {
    step "Scheduling etcd's defragmentation" start_defrag_timer "not has going_back" "not has ROLLBACK" \
        "not systemctl -q is-active cluster-bootstrap-defrag.timer"
}

at_reset_defrag() {
    step "Ending etcd's defragmentation" stop_defrag_timer has_defrag_timer
}

start_defrag_timer() {
    systemctl -q enable --now cluster-bootstrap-defrag.timer
}

stop_defrag_timer() {
    systemctl -q disable --now cluster-bootstrap-defrag.timer
    systemctl stop cluster-bootstrap-defrag.service
}

# SIZE USED QUOTA: enough is unused, and that is half of the file, or the file is close to its quota.
defrag_pays() {
    local unused=$(($1 - $2))
    ((unused >= 100 * 1048576 || unused >= $3 / 20)) && ((unused >= $1 / 2 || $1 >= $3 - $3 / 5))
}

# Prints why this member is not to be defragmented now, or nothing. A member with an alarm is not healthy.
why_not_defragment() {
    local list name url started learner client space size used quota leads
    space=$(space_of "$OWN_ETCD") || { echo "this member does not answer" && return; }
    read -r size used quota leads <<<"$space"
    defrag_pays "$size" "$used" "$quota" || { echo "it uses $(mebibytes "$used") of $(mebibytes "$size")" && return; }
    list=$(members_at "$PEER") || { echo "its members are not known" && return; }
    while read -r _ name url started learner; do
        client=$(awk -v peer="$url" '$2 == peer { print $3 }' <<<"$MEMBERS")
        client=${client:-${url%:*}:${OWN_ETCD##*:}}
        if [[ $started != yes || $learner != no ]] || ! etcd_curl "$client/health" -m4 &>/dev/null; then
            echo "$name is not healthy" && return
        fi
        [[ $leads == 1 && $url != "$PEER" ]] || continue
        space=$(space_of "$client") || { echo "$name does not tell its size" && return; }
        read -r size used quota _ <<<"$space"
        ! defrag_pays "$size" "$used" "$quota" || { echo "this is the leader, and $name goes first" && return; }
    done <<<"$list"
}

may_defragment() {
    local why
    why=$(why_not_defragment)
    [ -z "$why" ] || { echo "etcd is left as it is: $why." && return 1; }
}

# The timer's. The node's lock keeps its own script away, and the turn all other controllers' scripts and timers.
keep_etcd_small() {
    set_up_shell
    may_defragment || return 0
    take_free_turn 900 || { echo "etcd is left as it is: this controller did not get the turn." && return; }
    may_defragment || return 0
    defragment_own_member
    await "etcd to be healthy again" etcd_curl "$OWN_ETCD/health" -m4
}
