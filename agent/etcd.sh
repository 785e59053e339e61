# shellcheck shell=bash
# Membership goes through etcd's HTTP interfaces, so controllers need no etcdctl. Each line of MEMBERS is a
# controller's name, peer URL and client URL.

# URL BODY [OPTION...]
etcd_post() {
    tls_curl "$PKI"/etcd-maintenance.{crt,key} "$PKI/etcd-ca-bundle.crt" "$1" -d "$2" "${@:3}"
}

# ACTION BODY: asks each member in turn.
change_members() {
    local client
    while read -r _ _ client; do
        etcd_post "$client/v3/cluster/member/$1" "$2" -m8 && return
    done <<<"$MEMBERS"
    return 1
}

# PEER URL: prints "ID NAME PEER-URL STARTED LEARNER" for each member. The peer port answers even without a quorum.
# It offers HTTP/2 in its handshake, but does not speak it.
members_at() {
    local json line id name url started learner
    json=$(tls_curl "$PKI/etcd-peer-$NAME".{crt,key} "$PKI/etcd-ca-bundle.crt" "$1/members" -m3 --http1.1) || return
    while read -r line; do
        [[ $line =~ ^([0-9]+).*\"peerURLs\":\[\"([^\"]*) ]] || continue
        id=${BASH_REMATCH[1]} url=${BASH_REMATCH[2]} name=new-$id started=no learner=no
        [[ $line =~ \"name\":\"([^\"]+) ]] && name=${BASH_REMATCH[1]}
        [[ $line != *'"clientURLs":["'* ]] || started=yes
        [[ $line != *'"isLearner":true'* ]] || learner=yes
        echo "$id $name $url $started $learner"
    done <<<"${json//'{"id":'/$'\n'}"
}

# Prints the members of a cluster that has run, as another controller knows them.
running_members() {
    local name peer list
    while read -r name peer _; do
        [ "$name" != "$NAME" ] && list=$(members_at "$peer") && [[ $list == *" yes "* ]] && echo "$list" && return
    done <<<"$MEMBERS"
    return 1
}

# STATE CLUSTER. etcd reads these only without data, so they are kept as they were and a change of members restarts
# nobody.
set_initial() {
    put_file 600 "$WORK/etcd-initial" <<<"$1 $2"
}

# One move towards a place in the cluster. It starts from what the peers say, so it can be repeated and interrupted.
take_place() {
    local list id name url started learner cluster='' placed=''
    if ! list=$(running_members); then
        [ -n "$FOUNDING" ] || { echo "No member answers, and this controller is not one of etcd.founders." && return 1; }
        set_initial new "$FOUNDING"
        return
    fi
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

start_etcd() {
    local state cluster pod
    if [ ! -d "$ETCD_DATA/member" ]; then
        # A pod that is left from before the data was lost must not start on what it was told then.
        rm -f /etc/kubernetes/manifests/etcd.yaml
        await "a place in etcd" take_place
    elif [ ! -f "$WORK/etcd-initial" ]; then
        set_initial existing "$NAME=$PEER"
    fi
    mkdir -p "$ETCD_DATA"
    chmod 700 "$ETCD_DATA"
    read -r state cluster <"$WORK/etcd-initial"
    pod=$(<"$WORK/etcd.yaml")
    pod=${pod/@STATE@/$state}
    put_file 600 /etc/kubernetes/manifests/etcd.yaml <<<"${pod/@CLUSTER@/$cluster}"
}

# NAME OR PEER URL: prints the line of a member, as this controller's own etcd knows it.
find_member() {
    local list
    list=$(members_at "$PEER") || return
    grep -F " $1 " <<<"$list" || true
}

# JSON FIELD: etcd writes its 64-bit numbers as strings.
number_in() {
    [[ $1 =~ \"$2\":\ *\"([0-9]+) ]] && echo "${BASH_REMATCH[1]}"
}

# Prints this member's line as the leader has it. A member that still replays the log lists its earlier self, a voter at
# the same URL, so only the leader's word counts, and only by ID.
own_line_at_leader() {
    local status id leader url list
    status=$(etcd_post "$OWN_ETCD/v3/maintenance/status" '{}' -m3) || return
    id=$(number_in "$status" member_id) || return
    leader=$(number_in "$status" leader) || { echo "etcd has no leader." >&2 && return 1; }
    list=$(members_at "$PEER") || return
    read -r _ _ url _ < <(grep "^$leader " <<<"$list") || return
    list=$(members_at "$url") || return
    grep "^$id " <<<"$list"
}

# etcd refuses to promote a learner that is not in sync. A founder never was one.
try_promotion() {
    local line id started learner
    if grep -qs '^new ' "$WORK/etcd-initial"; then line=$(find_member "$PEER"); else line=$(own_line_at_leader); fi
    read -r id _ _ started learner <<<"$line"
    [ "$started" = yes ] || return
    [ "$learner" = no ] || change_members promote "{\"ID\":\"$id\"}"
}

# A learner that never catches up would keep every other controller from joining.
promote_etcd() {
    local id
    (await "etcd to be a voting member; see /var/log/pods" try_promotion) && return
    if id=$(running_members | grep -F " $PEER " | grep ' yes$') && change_members remove "{\"ID\":\"${id%% *}\"}"; then
        rm -rf /etc/kubernetes/manifests/etcd.yaml "$ETCD_DATA/member"
        die "The learner was removed again. Mend the cause and run this script once more."
    fi
    exit 1
}

# NAME
remove_member() {
    local line
    line=$(find_member "$1") || return
    [ -z "$line" ] || change_members remove "{\"ID\":\"${line%% *}\"}"
}

remove_departed_members() {
    local member
    for member in $(departed | sed -n 's|^member/||p'); do
        say "Removing $member from etcd."
        await "$member to leave etcd" remove_member "$member"
    done
}
