# shellcheck shell=bash
# Waiting for the add-ons' pods. `kubectl rollout status` would wait for those on dead nodes too.

# RESOURCES "COLUMN..." [OPTION...]: a missing value is printed as <none>.
list_columns() {
    kube -n kube-system get "$1" --no-headers -o "custom-columns=:${2// /,:}" "${@:3}"
}

# "COLUMN..."
list_addons() {
    list_columns daemonsets,deployments "$1" -l app.kubernetes.io/managed-by=cluster-bootstrap
}

# A node that lacks only its network counts, because the add-on that is rolling out may be the cause.
live_nodes() {
    local list
    list=$(list_columns nodes ".metadata.name $(condition_column Ready status) $(condition_column Ready message)") || return
    grep -E '^\S+ +(True|False .*NetworkReady=false)' <<<"$list" | cut -d' ' -f1 || true
}

# TYPE FIELD
condition_column() {
    echo ".status.conditions[?(@.type==\"$1\")].$2"
}

# Prints "STATE WORKLOAD POD NODE" for each pod of an add-on, and "unsettled WORKLOAD" where its controller has work left.
judge_addons() {
    local nodes workloads revisions pods
    local kind name generation seen scheduled replicas updated present template hash owner node ready placed deleted state
    local -A alive=() missing=() newest=() templates=() settled=()
    nodes=$(live_nodes) || return
    workloads=$(list_addons ".kind .metadata.name .metadata.generation .status.observedGeneration .status.desiredNumberScheduled .spec.replicas .status.updatedReplicas .status.replicas .metadata.annotations.deprecated\.daemonset\.template\.generation") || return
    revisions=$(list_columns controllerrevisions ".metadata.ownerReferences[0].name .metadata.labels.controller-revision-hash" --sort-by=.revision) || return
    pods=$(list_columns pods ".metadata.name .metadata.ownerReferences[0].kind .metadata.ownerReferences[0].name .metadata.labels.controller-revision-hash .spec.nodeName $(condition_column Ready status) $(condition_column PodScheduled status) .metadata.deletionTimestamp .metadata.labels.pod-template-generation" \
        --field-selector=status.phase!=Failed,status.phase!=Succeeded) || return

    for node in $nodes; do alive[$node]=yes; done
    while read -r name hash; do newest[DaemonSet/$name]=$hash; done <<<"$revisions"
    while read -r kind name generation seen scheduled replicas updated present template; do
        [ -n "$name" ] || continue
        missing[$kind/$name]=0
        [ "$generation" = "$seen" ] || continue
        if [ "$kind" = DaemonSet ]; then
            missing[$kind/$name]=$scheduled settled[$kind/$name]=yes templates[$kind/$name]=$template
        elif [[ ${updated/<none>/0} == "$replicas" && ${present/<none>/0} == "$replicas" ]]; then
            settled[$kind/$name]=yes
        fi
    done <<<"$workloads"

    while read -r name kind owner hash node ready placed deleted template; do
        if [ "$kind" = ReplicaSet ]; then owner=Deployment/${owner%-*}; else owner=$kind/$owner; fi
        [ -n "${missing[$owner]:-}" ] || continue
        missing[$owner]=$((${missing[$owner]} - 1))
        if [[ $node != "<none>" && -z ${alive[$node]:-} ]]; then
            [[ $kind == ReplicaSet && ($deleted != "<none>" || $ready == "<none>") ]] && state=stuck || state=away
        elif [[ $kind == ReplicaSet && ($placed == False || $deleted != "<none>") ]]; then
            # It has no node to go to, or its successor has taken over.
            state=away
        elif [[ $ready != True || $deleted != "<none>" ]]; then
            state=unready
        elif [ -z "${settled[$owner]:-}" ]; then
            state=unsettled
        elif [[ $kind == DaemonSet && $hash != "${newest[$owner]:-}" && $template != "${templates[$owner]}" ]]; then
            # Either mark is enough for the DaemonSet's controller, whose next minor may hash one template otherwise.
            state=old
        else
            state=current
        fi
        echo "$state $owner $name $node"
    done <<<"$pods"

    for owner in "${!missing[@]}"; do
        [[ -n ${settled[$owner]:-} && ${missing[$owner]} -le 0 ]] || echo "unsettled $owner"
    done
}

# LINES of judge_addons. A pod on a dead node uses up a DaemonSet's maxUnavailable, so its roll-out is taken on from
# here, a pod at a time. One that never finishes terminating holds a Deployment's next pod back, and so does one that
# was given to a node that was dead already, and still counted as Ready.
unblock_addons() {
    local owner name
    while read -r _ _ name _; do
        kube -n kube-system delete pod "$name" --force --ignore-not-found
    done < <(grep '^stuck ' <<<"$1")
    while read -r owner; do
        ! grep -qE "^(unready|unsettled) $owner( |$)" <<<"$1" || continue
        read -r _ _ name _ < <(grep "^old $owner " <<<"$1") || continue
        kube -n kube-system delete pod "$name" --wait=false --ignore-not-found
    done < <(grep '^away DaemonSet/' <<<"$1" | cut -d' ' -f2 | sort -u)
    ! grep -q '^old DaemonSet/calico-node ' <<<"$1" || start_bgp_everywhere
}

# A calico-node that runs BGP is not ready until a peer does, so after VXLAN the others cannot wait for their turn.
start_bgp_everywhere() {
    local name value type='.containers[*].env[?(@.name=="CLUSTER_TYPE")].value'
    [[ $(list_columns daemonset/calico-node ".spec.template.spec$type") == *bgp* ]] || return 0
    while read -r name value; do
        [ "$value" != k8s ] || kube -n kube-system delete pod "$name" --wait=false --ignore-not-found
    done < <(list_columns pods ".metadata.name .spec$type" -l k8s-app=calico-node)
}

# Succeeds when all is done, or more pods are than ever before in this wait.
addons_advance() {
    local lines left count
    lines=$(judge_addons) || return
    unblock_addons "$lines" &>/dev/null
    left=$(grep -E '^(unready|unsettled|old) ' <<<"$lines") || { rm "$WORK/rolled-out" && return; }
    count=$(grep -c '^current ' <<<"$lines")
    if ((count > $(<"$WORK/rolled-out"))); then
        echo "$count" >"$WORK/rolled-out"
    else
        echo "See kubectl -n kube-system describe pod, for:"
        sort -r <<<"$left" | sed -n 1,10p
        return 1
    fi
}

# The time-out starts again with each pod, so it need not grow with the cluster.
await_addons() {
    echo 0 >"$WORK/rolled-out"
    while [ -e "$WORK/rolled-out" ]; do await "the add-ons to roll out" addons_advance; done
}
