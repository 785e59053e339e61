# shellcheck shell=bash
# What a node refuses, by its record alone. A root's value lists the fingerprints of its keys, the signing one first.

check_identity() {
    local name role
    name=$(record_field "$before" name) role=$(record_field "$before" role)
    if is_update && [ "$name" != "$(record_field "$RECORD" name)" ]; then
        refuse "This is $name, a $role, and these are $(record_field "$RECORD" name)'s files."
    elif is_changing role; then
        refuse "This is $name, a $role, and these files give it another role. Run a $role's install.sh --reset first."
    fi
}

check_order() {
    local running given
    running=$(record_field "$before" revision) given=$(record_field "$RECORD" revision)
    has ALLOW_OLDER || ((given >= ${running:-0})) ||
        refuse "These files are older than those that this node runs (revision $given, not $running). Use the latest up's, or pass --allow-older."
}

# KEYS OTHER-KEYS: whether the first trust the signer of the second.
trusts() {
    [[ $1 == *${2%%,*}* ]]
}

# OLD NEW: prints each root for which the two records could not work together.
clashing_roots() {
    local root old new
    for root in clusterCa etcdCa frontProxyCa serviceAccountKey encryptionKey; do
        old=$(record_field "$1" $root) new=$(record_field "$2" $root)
        [[ -n $old && -n $new ]] || continue
        # Without aggregation no asset has the front-proxy CA, so state that is made from them has another.
        ! has OWN_API || [[ $root != frontProxyCa || -e $RELEASE/files$PKI/front-proxy-client.crt ]] || continue
        trusts "$old" "$new" && trusts "$new" "$old" || echo $root
    done
}

# RECORD KEY
minor_of() {
    record_field "$1" "$2" | cut -d. -f2
}

# KEY: whether this run changes it on a node that has booted before.
is_changing() {
    [[ -n $before && $(record_field "$before" "$1") != "$(record_field "$RECORD" "$1")" ]]
}

check_change() {
    local key old new why=
    for key in $(clashing_roots "$before" "$RECORD"); do
        why+="$key: these files skip a rotation phase or are another cluster's. Go through trust, sign and drop. "
        [[ $RECORD != *role=worker* ]] ||
            why+="If this worker has missed the rotation, run install.sh --reset, delete its Node, and run install.sh again. "
    done
    for key in kubernetes etcd; do
        old=$(minor_of "$before" $key) new=$(minor_of "$RECORD" $key)
        # A restore brings its own data, which may be an earlier etcd's.
        [[ -n $old && -n $new && $key${RESTORE:+-restored} != etcd-restored ]] || continue
        ((new == old || new == old + 1)) || why+="$key: minor $old cannot become $new. Go up one at a time. "
    done
    for key in serviceCidr clusterDomainSuffix etcdStore etcdPeer; do
        old=$(record_field "$before" $key) new=$(record_field "$RECORD" $key)
        [[ $new == "$old" || $new == "$old",* ]] || why+="$key: $old cannot become $new on a running node. "
    done
    [[ $(record_field "$before" format) == [12] ]] || why+="This node was updated by a newer cluster-bootstrap. "
    [ -z "$why" ] || refuse "$why"
}

check_api_version() {
    local minor
    is_changing kubernetes || return 0
    minor=$(tls_curl "$CERT" "$KEY" "$PKI/ca-bundle.crt" "$API/version" | sed -n 's/.*"minor": *"\([0-9]*\).*/\1/p')
    ((minor >= $(minor_of "$RECORD" kubernetes))) || refuse "Upgrade the controllers first."
}
