# shellcheck shell=bash
# A record is a line of KEY=VALUE words (see ../record.ts). A root's value lists the fingerprints of its keys, the
# signing one first.

# OLD NEW: prints each root for which the two could not work together. Each must trust the other's signer.
clashing_roots() {
    local root a b
    for root in clusterCa etcdCa frontProxyCa serviceAccountKey encryptionKey; do
        a=$(record_field "$1" $root) b=$(record_field "$2" $root)
        [[ -z $a || -z $b || ($a == *${b%%,*}* && $b == *${a%%,*}*) ]] || echo $root
    done
}

# RECORD KEY
minor_of() {
    record_field "$1" "$2" | cut -d. -f2
}

check_change() {
    local key a b why=
    before=$(cat "$WORK/record" 2>/dev/null) || return 0
    for key in $(clashing_roots "$before" "$RECORD"); do
        why+="$key: these files skip a rotation phase or are another cluster's. Go through trust, sign and drop. "
    done
    for key in kubernetes etcd; do
        a=$(minor_of "$before" $key) b=$(minor_of "$RECORD" $key)
        ((${b:-0} - ${a:-0} <= 1 && ${b:-0} >= ${a:-0})) || why+="$key: minor $a cannot become $b. Go up one at a time. "
    done
    for key in format serviceCidr clusterDomainSuffix role name etcdStore etcdPeer; do
        a=$(record_field "$before" $key) b=$(record_field "$RECORD" $key)
        [[ $b == "$a" || $b == "$a",* ]] || why+="$key: $a cannot become $b on a running node. "
    done
    [ -z "$why" ] || die "Refused, and nothing was changed. $why" 2
}

# KEY: whether this run changes it on a node that has booted before.
is_changing() {
    [[ -n $before && $(record_field "$before" "$1") != "$(record_field "$RECORD" "$1")" ]]
}

check_api_version() {
    is_changing kubernetes || return 0
    tls_curl "$CERT" "$KEY" "$PKI/ca-bundle.crt" "$API/version" >"$WORK/version"
    (($(sed -n 's/.*"minor": *"\([0-9]*\).*/\1/p' "$WORK/version") >= $(minor_of "$RECORD" kubernetes))) ||
        die "Refused, and nothing was changed. Upgrade the controllers first." 2
}

# A kubelet may cordon its own Node but cannot drain it, so it asks the reconciler. A node that someone else had
# cordoned stays so.
drain_node() {
    is_changing kubernetes && is_stale drain <(record_field "$RECORD" kubernetes) || return 0
    if [ ! -e "$WORK/cordoned" ]; then
        own_node >"$WORK/node"
        if grep -q '"unschedulable": *true' "$WORK/node"; then echo true; else echo null; fi >"$WORK/cordoned"
    fi
    await "the API" set_drain '"requested"' true
    await "the drain; see journalctl -u cluster-bootstrap-reconciler on the controllers" is_drained
    mark_fresh drain
}

set_drain() {
    own_node '{"metadata":{"labels":{"cluster-bootstrap/drain":'"$1"'}},"spec":{"unschedulable":'"$2"'}}'
}

is_drained() {
    own_node | grep '"cluster-bootstrap/drain": *"done"' >/dev/null
}

uncordon_node() {
    [ -e "$WORK/cordoned" ] || return 0
    await "the API" set_drain null "$(<"$WORK/cordoned")"
    rm -f "$WORK/cordoned"
}
