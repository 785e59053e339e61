# shellcheck shell=bash
# The reconciler's part in a drain: see drain.sh.

# NAMESPACE POD: prints why it has to stay, or nothing.
evict_pod() {
    local reply
    reply=$(reconciler_curl "/api/v1/namespaces/$1/pods/$2/eviction" --no-fail \
        -HContent-Type:application/json -d"{\"apiVersion\":\"policy/v1\",\"kind\":\"Eviction\",\"metadata\":{\"name\":\"$2\"}}")
    [[ $reply == *'"Success"'* || $reply == *'"NotFound"'* ]] || json_field "${reply##*\"causes\"}" message || echo "no answer"
}

# NODE: asks each pod to leave once, and prints what is left. No request outlasts the pass, so the drain ends when the
# node takes its label back.
evict_pods() {
    local list namespace name deleted owner why
    list=$(reconciler_kube get pods -A --no-headers --field-selector="spec.nodeName=$1,status.phase!=Succeeded,status.phase!=Failed" \
        -o 'custom-columns=:.metadata.namespace,:.metadata.name,:.metadata.deletionTimestamp,:.metadata.ownerReferences[0].kind') || return
    while read -r namespace name deleted owner; do
        [[ -n $name && $owner != DaemonSet && $owner != Node ]] || continue
        # This one reports on the script that asks for the drain.
        [[ $owner/$namespace/$name != Job/kube-system/cluster-bootstrap-update-* ]] || continue
        if [ "$deleted" != "<none>" ]; then
            why=
        elif [ "$owner" = "<none>" ]; then
            why="no controller would replace it, so move or delete it yourself"
        else
            why=$(evict_pod "$namespace" "$name")
        fi
        echo "Pod $namespace/$name: ${why:-it is stopping}."
    done <<<"$list"
}

# NODE OTHERS. With nowhere else to run, a disruption budget would hold its pods for ever.
drain() {
    local left='' label=/metadata/labels/cluster-bootstrap~1drain
    due=yes quick=$((SECONDS + 4))
    (($2 == 0)) || left=$(evict_pods "$1") || return
    if [ -n "$left" ]; then
        reconciler_kube annotate node "$1" --overwrite "cluster-bootstrap/drain-waits-for=$(head -n5 <<<"$left" | tr '\n"' " '")" >/dev/null
    else
        reconciler_kube patch node "$1" --type=json \
            -p "[{\"op\":\"test\",\"path\":\"$label\",\"value\":\"requested\"},{\"op\":\"replace\",\"path\":\"$label\",\"value\":\"done\"}]"
    fi
}
