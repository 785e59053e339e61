# shellcheck shell=bash
# The reconciler approves kubelets' certificates, sets Nodes' labels and taints, and drains those that ask.
# Nodes control much of what it reads, so every such value is URL-encoded or checked before it is used.

reconciler_kube() {
    kubectl --kubeconfig /etc/kubernetes/reconciler.conf --cache-dir "$WORK/cache" --request-timeout=60s "$@"
}

# PATH [OPTION...]
reconciler_curl() {
    tls_curl "$PKI"/reconciler.{crt,key} "$PKI/ca-bundle.crt" "$OWN_API$1" "${@:2}"
}

# It follows the controller manager's election, so one controller acts at a time. Without an election, all do.
is_leader() {
    local lease
    lease=$(reconciler_curl /apis/coordination.k8s.io/v1/namespaces/kube-system/leases/kube-controller-manager --no-fail 2>/dev/null) || return
    [[ ${lease,,} == *\"${HOSTNAME,,}_* || $lease == *'"NotFound"'* ]]
}

# NAME: one spelling for each name and address.
canonical() {
    local text=${1,,} gap=: colons group
    plain=$text
    [[ $text == *:* && $text != *[!0-9a-f:]* ]] || return 0
    colons=${text//[!:]/}
    for ((group = ${#colons}; group < 8; group++)); do gap+=0:; done
    text=${text/::/$gap}
    [[ $text != :* ]] || text=0$text
    [[ $text != *: ]] || text+="0"
    plain=
    for group in ${text//:/ }; do printf -v plain '%s%x:' "$plain" "0x$group"; done
}

# The inventory's lines are "reserved NAME", "profile ID LABELS TAINTS" and "node|pool NAME PROFILE ADDRESS...".
# Beside it, a ConfigMap for each Node holds its pool and the labels and taints that it was last given.
load_inventory() {
    local text kind name value rest address
    # shellcheck disable=SC2016
    text=$(reconciler_kube -n cluster-bootstrap get configmaps -o go-template='{{range .items}}{{$n := .metadata.name}}{{with .data}}{{or .lines ""}}{{if .since}}claim {{slice $n 5}} {{.since}} {{or .pool "-"}} {{or .given "- -"}}{{"\n"}}{{end}}{{end}}{{end}}') || return
    [[ $text == *"reserved "* ]] || return
    [ "$text" != "${loaded:-}" ] || return 0
    loaded=$text owners=() profiles=() declared=() pools=() claims=()
    while read -r kind name value rest; do
        case $kind in
        reserved) canonical "$name" && owners[$plain]=/ ;;
        profile) profiles[$name]="$value $rest" ;;
        pool) pools[$name]=$value ;;
        claim) claims[$name]="$value $rest" ;;
        node)
            declared[$name]=$value
            for address in $name $rest; do canonical "$address" && owners[$plain]=$name; done
            ;;
        esac
    done <<<"$text"
}

# NODE DATA
save_claim() {
    reconciler_kube -n cluster-bootstrap apply --server-side --force-conflicts -f - >/dev/null \
        <<<"{\"apiVersion\":\"v1\",\"kind\":\"ConfigMap\",\"metadata\":{\"name\":\"node-$1\"},\"data\":{\"since\":\"$EPOCHSECONDS\",$2}}"
}

# NAME: whether a certificate for it could pose as the API or as a Service.
is_reserved() {
    [[ -n ${owners[$1]:-} || $1 == *.svc || $1 == *.$DOMAIN || $1 == 0:0:0:0:0:ffff:* ]]
}

# PATH: prints the reply and then its status, which has to be 200 or 404. curl starts far sooner than kubectl.
look_up() {
    local reply
    reply=$(reconciler_curl "/api/v1/$1" --no-fail -w '%{http_code}') && [[ $reply =~ (200|404)$ ]] && echo "$reply"
}

# NODE GROUPS: prints why a token may not have this name, or nothing. Fails if that cannot be known now.
judge_client() {
    local pool since found
    [[ $2 != *",system:bootstrappers:node:${1//./:},"* ]] || return 0
    if [[ $2 =~ ,system:bootstrappers:pool:([^,]*), ]]; then
        pool=${BASH_REMATCH[1]//:/.}
    elif [[ $2 == *,system:bootstrappers:shared,* ]]; then
        pool=-
    else
        echo "this token is for another node"
        return
    fi
    found=$(look_up "nodes/$1") || return
    # A name is also taken for a while after it was granted, until its Node has had time to register.
    since=$(look_up "namespaces/cluster-bootstrap/configmaps/node-$1") || return
    since=$(json_field "$since" since)
    if [[ $found == *200 ]] || is_reserved "$1" || ((EPOCHSECONDS - ${since:-0} < 60)); then
        echo "the name $1 is taken"
    else
        save_claim "$1" "\"pool\":\"$pool\""
    fi
}

review_requests() {
    local list name signer user groups request node why
    # shellcheck disable=SC2016
    list=$(reconciler_kube get csr -o go-template='{{range .items}}{{if not .status.conditions}}{{urlquery .metadata.name}} {{urlquery .spec.signerName}} {{urlquery .spec.username}} ,{{range .spec.groups}}{{urlquery .}},{{end}} {{.spec.request}}{{"\n"}}{{end}}{{end}}') || return
    while read -r name signer user groups request; do
        [[ $name =~ ^[a-z0-9][A-Za-z0-9_.-]*$ ]] || continue
        request=$(base64 -d <<<"$request")
        node=$(openssl req -noout -subject -nameopt RFC2253 <<<"$request")
        [[ $node =~ ^subject=\ ?CN=system:node:([a-z0-9][a-z0-9.-]*),O=system:nodes$ ]] || continue
        node=${BASH_REMATCH[1]} user=${user//%3A/:}
        if [[ $signer == kubernetes.io%2Fkube-apiserver-client-kubelet && $user == system:bootstrap:* ]]; then
            due=yes
            why=$(judge_client "$node" "${groups//%3A/:}") || continue
            [[ -z $why || -z ${READMITS:-} ]] || why=$(judge_readmission "$name" "$node" "${groups//%3A/:}" "$request" "$why") || continue
        elif [[ $signer == kubernetes.io%2Fkubelet-serving && -n $SERVING && $user == "system:node:$node" ]]; then
            due=yes
            why=$(judge_server "$node" "$request") || continue
        else
            continue
        fi
        if [ -z "$why" ]; then
            reconciler_kube certificate approve "$name"
        else
            echo "Denying $name for $node: $why."
            reconciler_kube certificate deny "$name"
        fi
    done <<<"$list"
}

# NODE PROFILE POOL OLD-LABELS OLD-TAINTS: sets what the profile has, and takes away only what an earlier one gave.
# The mark is a label that a kubelet cannot change.
give_profile() {
    local labels taints item gone=()
    read -r labels taints <<<"${profiles[$2]}"
    for item in ${5//,/ }; do
        [[ $item == - || ,$taints, == *",$item,"* ]] || reconciler_kube taint node "$1" "$item-" || true
    done
    for item in ${taints//,/ }; do
        [ "$item" = - ] || reconciler_kube taint node "$1" --overwrite "$item" || return
    done
    for item in ${4//,/ }; do
        [[ $item == - || ,$labels == *",${item%%=*}="* ]] || gone+=("${item%%=*}-")
    done
    for item in ${labels//,/ }; do
        [ "$item" = - ] || gone+=("$item")
    done
    reconciler_kube label node "$1" --overwrite "${gone[@]}" "node-restriction.kubernetes.io/profile=$2" &&
        save_claim "$1" "\"pool\":\"$3\",\"given\":\"$labels $taints\""
}

review_nodes() {
    local list name labels profile since pool old_labels old_taints
    local -A present=()
    list=$(reconciler_kube get nodes --no-headers --show-labels 2>/dev/null) || return
    while read -r name labels; do
        [ -n "$name" ] || continue
        present[$name]=yes labels=,${labels##* },
        read -r since pool old_labels old_taints <<<"${claims[$name]:-0 - - -}"
        profile=${declared[$name]:-${pools[$pool]:-}}
        # A node that never had a label or a taint from us, and is to have none, costs no request.
        [[ -z $profile || "${profiles[$profile]} $old_labels $old_taints" != "- - - -" ]] || profile=
        if [[ -n $profile && $labels != *",node-restriction.kubernetes.io/profile=$profile,"* ]]; then
            give_profile "$name" "$profile" "$pool" "$old_labels" "$old_taints" || due=yes
        fi
        [[ $labels != *,cluster-bootstrap/drain=requested,* ]] || drain "$name" "$(grep -cE '^\S+ +Ready ' <<<"$list")"
    done <<<"$list"
    for name in "${!claims[@]}"; do
        since=${claims[$name]%% *}
        [ -n "${present[$name]:-}" ] || ((EPOCHSECONDS - since < 3600)) ||
            reconciler_kube -n cluster-bootstrap delete configmap "node-$name"
    done
}

# PATH [SELECTOR PATTERN]: prints a line for each event that matches. A watch begins with all that exists, once an hour.
# While it is forbidden, as until a cluster has these files' add-ons, each attempt counts as an event.
watch_objects() {
    while :; do
        reconciler_curl "$1?watch=1&timeoutSeconds=3600&labelSelector=${2:-}" -N -m3630 \
            '-HAccept:application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1' | grep --line-buffered -oE "${3:-^.}"
        ((PIPESTATUS[0] != 22)) || echo
        sleep 2
    done 2>/dev/null
}

# Nodes report all the time. The selectors keep that away, but for those that have no label from us.
watch_cluster() {
    watch_objects /api/v1/nodes '!node-restriction.kubernetes.io/profile' '"ADDED"' &
    watch_objects /api/v1/nodes cluster-bootstrap/drain=requested &
    watch_objects /api/v1/namespaces/cluster-bootstrap/configmaps &
    watch_objects /apis/certificates.k8s.io/v1/certificatesigningrequests
}

# A pass is due after an event, on a new leader, and after one that failed or left work. In between, the cost does not
# depend on the cluster's size.
reconcile() {
    local quick=0 due=
    set -ufo pipefail
    export LC_ALL=C
    declare -gA owners profiles declared pools claims
    [ -z "$DNS_CHECKS" ] || while sleep 60; do report_dns >/dev/null 2>&1; done &
    exec 4< <(watch_cluster)
    while :; do
        if is_leader; then
            [ "$LIFETIMES" = no ] || date_tokens
            if has due && load_inventory; then
                due=
                review_requests || due=yes
                review_nodes || due=yes
            fi
        else
            due=yes
        fi
        read -ru4 -t$((SECONDS < quick ? 1 : 10)) _ || continue
        due=yes quick=$((SECONDS + 8))
        # A burst of events makes one pass, which they put off by two seconds at most.
        while ((SECONDS < quick - 6)) && read -ru4 -t.2 _; do :; done
    done
}
