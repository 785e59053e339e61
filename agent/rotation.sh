# shellcheck shell=bash
# What a controller checks and does across the cluster before it takes a step of a rotation or an upgrade.

list_records() {
    # shellcheck disable=SC2016
    kube get nodes -o go-template='{{range .items}}{{$n := .metadata.name}}{{with .metadata.annotations}}{{with index . "cluster-bootstrap/record"}}{{$n}} {{urlquery .}}{{"\n"}}{{end}}{{end}}{{end}}' |
        sed 's/+/ /g; s/%3D/=/g; s/%2C/,/g; s/ name=[^ ]*//' >"$WORK/records"
}

# Every node reports its record once it runs on it, so a node that is a phase behind is found before it is cut off.
check_cluster() {
    local node record root skew why=
    await "the API, to check the other nodes" list_records
    while read -r node record; do
        for root in $(clashing_roots "$record" "$RECORD"); do
            why+="$node has not finished the previous phase of $root. "
        done
        [ "$(record_field "$record" role)" = controller ] && skew=1 || skew=3
        [[ $(minor_of "$record" kubernetes) =~ ^[0-9]+$ ]] || continue
        (($(minor_of "$RECORD" kubernetes) - 10#${BASH_REMATCH[0]} <= skew)) || why+="$node is too many minors behind. "
    done < <(sort -u -k2 "$WORK/records")
    [ -z "$why" ] || die "Refused, and nothing was changed. ${why}Go back one step and run every node's script, or delete the Node of a machine that is gone." 2
}

# ROOT: whether this run stops trusting one of its keys.
is_dropping() {
    local key
    for key in $(record_field "$before" "$1" | tr , ' '); do
        [[ $(record_field "$RECORD" "$1") == *$key* ]] || return 0
    done
    return 1
}

# The API server stores a Secret again, under the writing key, even when its content is the same.
rewrite_secrets() {
    kube get secrets -A -o json | kube replace -f - >/dev/null
}

# Pods read the CA and get a token when they start. The annotation is the same on every controller, so only the first
# restarts anything.
restart_addons() {
    local workloads kind name mark
    mark=$(record_field "$RECORD" clusterCa)-$(record_field "$RECORD" serviceAccountKey)
    workloads=$(list_addons ".kind .metadata.name")
    while read -r kind name; do
        [ -n "$name" ] || continue
        kube -n kube-system patch "$kind/$name" --field-manager=cluster-bootstrap-rotation \
            -p '{"spec":{"template":{"metadata":{"annotations":{"cluster-bootstrap/keys":"'"$mark"'"}}}}}'
    done <<<"$workloads"
    await_addons
}

# It runs on the old files, so a run that was interrupted after it must not do it again.
prepare_cluster() {
    local key needed='' old new
    for key in kubernetes clusterCa etcdCa frontProxyCa serviceAccountKey encryptionKey; do
        ! is_changing $key || needed=yes
    done
    [[ -n $needed && -z $RESTORE ]] && ! grep -qsxF "$RECORD" "$WORK/prepared" || return 0
    check_cluster
    ! is_dropping encryptionKey || await "Secrets to be rewritten" rewrite_secrets
    old=$(record_field "$before" clusterCa) new=$(record_field "$RECORD" clusterCa)
    if [ "${old%%,*}" != "${new%%,*}" ] || is_dropping serviceAccountKey; then restart_addons; fi
    drain_node
    put_file 644 "$WORK/prepared" <<<"$RECORD"
}
