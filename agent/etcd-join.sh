# shellcheck shell=bash
# How a controller without data founds etcd, or joins it.

# STATE CLUSTER [TOKEN]. etcd reads these only without data, so they are kept as they were and a change of members
# restarts nobody.
set_initial() {
    put_file 600 "$WORK/etcd-initial" <<<"$*"
}

# URL: whether the machine is up, and nothing listens there.
is_refused() {
    [[ $(curl -gsv --noproxy '*' -m3 "$1" 2>&1) == *"Connection refused"* ]]
}

# PEER URL: whether that controller is seen to be in no cluster: its etcd waits for one, or it runs no etcd and no kubelet.
is_bare() {
    members_at "$1" &>/dev/null || { is_refused "$1" && is_refused "${1%:*}:10250"; }
}

# Silence proves nothing. A cluster needs most of its members, so there is none once most controllers are seen bare.
may_found() {
    local name peer all=0 unseen=()
    [ -n "$FOUNDING" ] || { echo "No member answers, and this controller is not one of etcd.founders." && return 1; }
    if find_api; then
        echo "The cluster runs already, at $server, but no controller that these files name answers. Use the latest up's install.sh."
        return 1
    fi
    while read -r name peer _; do
        all=$((all + 1))
        [ "$name" = "$NAME" ] || is_bare "$peer" || unseen+=("$name")
    done <<<"$MEMBERS"
    ((${#unseen[@]} * 2 >= all)) || return 0
    echo "This controller founds no cluster, since ${unseen[*]} may be in one: it cannot reach their etcd, or see that they are empty."
    return 1
}

# A sole founder's cluster gets IDs of its own. Should it be a stray, no member of the real one takes it for a peer.
found_cluster() {
    may_found || return
    ! running_members >/dev/null || return
    if [[ $FOUNDING == *,* ]]; then set_initial new "$FOUNDING"; else set_initial new "$FOUNDING" "founded-$EPOCHSECONDS"; fi
}

# One move towards a place in the cluster. It starts from what the peers say, so it can be repeated and interrupted.
take_place() {
    local list id name url started learner cluster='' placed=''
    if ! list=$(running_members); then
        found_cluster
        return
    fi
    # Only files that are as new as the cluster's can tell which members it is to have.
    if find_api && cluster_is_newer; then older_than_cluster && return 9; fi
    while read -r id name url started learner; do
        if [[ $url == "$PEER" && $started == no ]]; then
            name=$NAME placed=yes
        elif [[ $url == "$PEER" || $name == "$NAME" ]] || { [[ $MEMBERS != *" $url "* ]] && ! members_at "$url"; }; then
            # Our own earlier self, whose data is lost, or a dead member that we replace: etcd takes in nobody while
            # one of its members is down.
            echo "Member $name has to go first. That needs a quorum; without one, restore a backup."
            change_members remove "{\"ID\":\"$id\"}"
            return 1
        fi
        cluster+=${cluster:+,}$name=$url
    done <<<"$list"
    [ -z "$placed" ] || { set_initial existing "$cluster" && return; }
    echo "etcd takes one learner at a time, and only while all its members are up."
    change_members add "{\"peerURLs\":[\"$PEER\"],\"isLearner\":true}"
    return 1
}

find_place() {
    mkdir -p "$ETCD_DATA"
    chmod 700 "$ETCD_DATA"
    [ ! -d "$ETCD_DATA/member" ] || return 0
    # A pod that is left from before the data was lost must not start on what it was told then.
    rm -f /etc/kubernetes/manifests/etcd.yaml
    await "a place in etcd" take_place
}

# Prints this member's line as the leader has it. A member that still replays the log lists its earlier self, a voter at
# the same URL, so only the leader's word counts, and only by ID.
own_line_at_leader() {
    local status id leader url list
    status=$(etcd_post "$OWN_ETCD/v3/maintenance/status" '{}' -m3) || return
    id=$(json_field "$status" member_id) || return
    leader=$(json_field "$status" leader) || { echo "etcd has no leader." >&2 && return 1; }
    list=$(members_at "$PEER") || return
    read -r _ _ url _ < <(grep "^$leader " <<<"$list") || return
    list=$(members_at "$url") || return
    grep "^$id " <<<"$list"
}

# etcd refuses to promote a learner that is not in sync. A founder never was one.
try_promotion() {
    local line id started learner
    is_up etcd || return
    if grep -qs '^new ' "$WORK/etcd-initial"; then line=$(find_member "$PEER"); else line=$(own_line_at_leader); fi
    read -r id _ _ started learner <<<"$line"
    [ "$started" = yes ] || return 1
    [ "$learner" = no ] || change_members promote "{\"ID\":\"$id\"}"
}

# A learner that never catches up would keep every other controller from joining.
promote_etcd() {
    local id
    (await "etcd to be a voting member" try_promotion) && return
    if id=$(running_members | grep -F " $PEER " | grep ' yes$') && change_members remove "{\"ID\":\"${id%% *}\"}"; then
        rm -rf /etc/kubernetes/manifests/etcd.yaml "$ETCD_DATA/member"
        die "The learner was removed again. Mend the cause and run this script once more."
    fi
    exit 1
}
