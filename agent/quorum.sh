# shellcheck shell=bash
# What a running controller finds out about etcd before it changes anything.

# CLIENT URL: whether that member is part of a quorum.
is_healthy() {
    etcd_curl "$1/health" -m4 &>/dev/null
}

# The key that `recover` leaves in etcd, in base64.
recovery_key() {
    printf cluster-bootstrap/recovered | base64
}

# CLIENT URL
was_recovered() {
    [[ $(etcd_post "$1/v3/kv/range" "{\"key\":\"$(recovery_key)\"}" -m4 2>/dev/null) == *'"kvs"'* ]]
}

# Prints why this controller's data is not the cluster's, if that is certain. The others have to have a quorum, and be
# most of the controllers or those that a person has chosen, so a stray never outvotes the real cluster.
why_outcast() {
    local name peer client theirs own
    [ -d "$ETCD_DATA/member" ] || { echo "it has none" && return; }
    own=$(members_at "$PEER" "$PKI" 2>/dev/null) || true
    while read -r name peer client; do
        [ "$name" != "$NAME" ] && theirs=$(members_at "$peer" 2>/dev/null) && is_healthy "$client" || continue
        (($(grep -vF " $PEER " <<<"$theirs" | grep -c ' yes no$') * 2 >= $(wc -l <<<"$MEMBERS"))) ||
            { [[ $theirs != *" $PEER "* ]] && was_recovered "$client"; } || continue
        if [[ $theirs != *" $PEER "* ]] && ! is_healthy "$OWN_ETCD"; then
            echo "etcd has removed this member"
        elif [[ -n $own && $own != *$'\n'* && $theirs == *" $PEER yes "* ]]; then
            echo "it belongs to a second cluster, of this controller alone"
        fi
        return 0
    done <<<"$MEMBERS"
}

# Sets `outcast` and `no_way_back`, each to its reason. Without a healthy member there is nothing good to go back to.
look_at_etcd() {
    outcast=$(why_outcast)
    if has outcast; then
        no_way_back="this member joins etcd anew"
    elif moves_etcd_minor; then
        no_way_back="etcd moves to another minor"
    elif ! is_healthy "$OWN_ETCD" && ! curl -gsf --noproxy '*' -m4 "$(sed -n 's/^etcd //p' <<<"$HEALTH")" >/dev/null; then
        no_way_back="etcd is not healthy as it is"
    fi
}

# Prints the members that are down, if etcd would lose its quorum without this one. Mending a member that is broken
# itself is always allowed, and one that these files retire does not count.
missing_for_quorum() {
    local list name url voters=0 healthy=0 down=()
    has ETCD_DATA && is_healthy "$OWN_ETCD" && list=$(members_at "$PEER") || return 0
    while read -r _ name url _; do
        voters=$((voters + 1))
        if [ "$url" = "$PEER" ]; then
            continue
        elif is_healthy "${url%:*}:${OWN_ETCD##*:}"; then
            healthy=$((healthy + 1))
        elif [[ $MEMBERS == *" $url "* ]]; then
            down+=("$name")
        fi
    done < <(grep ' no$' <<<"$list")
    ((healthy * 2 > voters)) || echo "${down[*]}"
}

check_quorum() {
    local down
    down=$(missing_for_quorum)
    [ -z "$down" ] || has outcast || { ! has armed && is_anothers_turn; } ||
        refuse "etcd's member $down is down, so a fault here would stop all writes. Mend or replace it first."
}

set_data_aside() {
    [ ! -d "$ETCD_DATA/member" ] || mv "$ETCD_DATA/member" "$ETCD_DATA-set-aside-$EPOCHSECONDS"
    # What the kubelet has seen may be a stray cluster's.
    rm -f "$WORK/stamps/kubelet"
}

# NAME OR PEER URL
remove_member() {
    local line
    line=$(find_member "$1") || return
    [ -z "$line" ] || change_members remove "{\"ID\":\"${line%% *}\"}"
}

has_left_etcd() {
    ! is_healthy "$OWN_ETCD" || [[ $(members_at "$PEER") != *$'\n'* ]] || remove_member "$PEER"
}

# Its own API server has lost its etcd, and may not know yet.
delete_own_node() {
    OWN_API='' find_api && kube delete node "$NAME" --ignore-not-found --wait=false --request-timeout=5s
}

# For --reset. etcd itself refuses a removal that would cost its quorum.
leave_cluster() {
    ! has ETCD_DATA || (TIMEOUT=20 && await "etcd to let this member go" has_left_etcd) ||
        refuse "etcd would lose its quorum. Mend the other members first."
    systemctl stop kubelet || true
    (TIMEOUT=20 && await "another API server" delete_own_node) || say "Now run: kubectl delete node $NAME"
}
