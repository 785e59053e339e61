# shellcheck shell=bash
# etcd's HTTP interfaces, so that controllers need no etcdctl. Each line of MEMBERS is a controller's name, peer URL
# and client URL.

# URL [OPTION...]
etcd_curl() {
    tls_curl "$RELEASE/files$PKI"/{etcd-maintenance.crt,etcd-maintenance.key,etcd-ca-bundle.crt} "$@" -g
}

# URL BODY [OPTION...]
etcd_post() {
    etcd_curl "$1" -d "$2" "${@:3}"
}

# ACTION BODY: asks each member in turn.
change_members() {
    local client
    while read -r _ _ client; do
        etcd_post "$client/v3/cluster/member/$1" "$2" -m8 && return
    done <<<"$MEMBERS"
    return 1
}

# PEER-URL [FOLDER OF KEYS]: prints "ID NAME PEER-URL STARTED LEARNER" for each member. The peer port answers even without a quorum.
# It offers HTTP/2 in its handshake, but does not speak it.
members_at() {
    local json line id name url started learner pki=${2:-$RELEASE/files$PKI}
    json=$(tls_curl "$pki/etcd-peer-$NAME".{crt,key} "$pki/etcd-ca-bundle.crt" "$1/members" -g -m3 --http1.1) || return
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

# NAME OR PEER URL: prints the line of a member, as this controller's own etcd knows it.
find_member() {
    local list
    list=$(members_at "$PEER") || return
    grep -F " $1 " <<<"$list" || true
}
