# shellcheck shell=bash
# What a controller checks and does across the cluster before it takes a step of a rotation or an upgrade.

# Prints each Node's name and its record. Records that differ only by name come out equal.
list_records() {
    # shellcheck disable=SC2016
    kube get nodes -o go-template='{{range .items}}{{$n := .metadata.name}}{{with .metadata.annotations}}{{with index . "cluster-bootstrap/record"}}{{$n}} {{urlquery .}}{{"\n"}}{{end}}{{end}}{{end}}' |
        sed 's/+/ /g; s/%3D/=/g; s/%2C/,/g; s/ name=[^ ]*//'
}

# RECORD of another node: prints how many minors it is behind this release.
minors_behind() {
    [[ $(minor_of "$1" kubernetes) =~ ^[0-9]+$ ]] || { echo 0 && return; }
    echo $(($(minor_of "$RECORD" kubernetes) - 10#${BASH_REMATCH[0]}))
}

is_rotating() {
    local root
    for root in clusterCa etcdCa frontProxyCa serviceAccountKey encryptionKey; do
        ! is_changing $root || return 0
    done
    return 1
}

# Every node reports its record once it runs on it, so a node that is a phase behind is found before it is cut off.
check_other_nodes() {
    local records node record root skew why=
    if ! has server || ! records=$(list_records); then
        ! is_rotating || refuse "No API server answers, so the other nodes' phases cannot be checked. Mend the cluster first."
        return
    fi
    while read -r node record; do
        for root in $(clashing_roots "$record" "$RECORD"); do
            why+="$node has not finished the previous phase of $root. "
        done
        [ "$(record_field "$record" role)" = controller ] && skew=1 || skew=3
        (($(minors_behind "$record") <= skew)) || why+="$node is too many minors behind. "
    done < <(grep -v "^$NAME " <<<"$records" | sort -u -k2)
    [ -z "$why" ] || refuse "${why}Go back one step and run every node's script, or delete the Node of a machine that is gone."
}

# Whether the run can disturb the control plane: it restarts a pod or the runtime, or gives them other keys.
# That takes a third of a second to find out, so the answer is kept.
is_disruptive() {
    has disruptive || if [[ -n $(restarting_pods) || $(changed_files) == *"$PKI/"* ]] || runtime_is_stale ||
        { has DOWNLOADS && needs_downloads "$CRI"; }; then
        disruptive=yes
    fi
    [ "${disruptive:=no}" = yes ]
}

check_cluster() {
    if is_rotating || is_changing kubernetes; then check_other_nodes; fi
    ! is_disruptive || check_quorum
}

list_cluster_preparation() {
    step "Waiting for this controller's turn" take_turn is_disruptive
    at cluster
    step "Rewriting the Secrets, unless another controller has" rewrite_secrets_once "is_dropping encryptionKey"
    step "Noting that Secrets will have to be rewritten" forget_rewrite "is_changing encryptionKey" "not is_dropping encryptionKey"
    step "Restarting the add-ons" restart_addons addons_hold_old_keys
    at drain
    step "Draining this node" drain_node "is_changing kubernetes" "has server"
    step "Saving a snapshot as $WORK/before-upgrade.tar" save_snapshot moves_etcd_minor
}

moves_etcd_minor() {
    [ "$(minor_of "$before" etcd)" != "$(minor_of "$RECORD" etcd)" ]
}

# It is what --restore takes.
save_snapshot() {
    (umask 077 && pack_snapshot >"$WORK/before-upgrade.new")
    sync "$WORK/before-upgrade.new"
    mv "$WORK/before-upgrade.new" "$WORK/before-upgrade.tar"
}

# ROOT: whether this run stops trusting one of its keys.
is_dropping() {
    local key
    for key in $(record_field "$before" "$1" | tr , ' '); do
        [[ $(record_field "$RECORD" "$1") == *$key* ]] || return 0
    done
    return 1
}

# The API server stores a Secret again, under the writing key, even when its content is the same. One that has changed
# or gone since its page was read needs nothing more.
rewrite_secrets() {
    local page next='' errors
    while :; do
        page=$(api_curl "/api/v1/secrets?limit=200&continue=$next" -m60) || return
        if [[ $page == *'"uid"'* ]] && ! errors=$(kube replace --validate=false -f - <<<"$page" 2>&1 >/dev/null); then
            ! grep -vE '^(Warning|Error from server \((Conflict|NotFound)\))' <<<"$errors" | cut -c-200 | grep . || return 1
        fi
        next=$(json_field "${page%%\"items\"*}" continue) || return 0
    done
}

rewrite_secrets_once() {
    local keys
    keys=$(record_field "$RECORD" encryptionKey)
    [ "$(cluster_note rewrittenFor)" != "$keys" ] || { say "Another controller has." && return; }
    await "Secrets to be rewritten" rewrite_secrets
    await "the API" set_cluster_note rewrittenFor "$keys"
}

forget_rewrite() {
    await "the API" set_cluster_note rewrittenFor ""
}

addons_hold_old_keys() {
    local old new
    old=$(record_field "$before" clusterCa) new=$(record_field "$RECORD" clusterCa)
    [ "${old%%,*}" != "${new%%,*}" ] || is_dropping serviceAccountKey
}

# Of the CA that is in place.
ca_has_expired() {
    [[ $(openssl x509 -in "$PKI/ca-bundle.crt" -noout -checkend 0) == *"will expire"* ]]
}

pods_get_valid_ca() {
    kube -n kube-system get configmap kube-root-ca.crt -o 'jsonpath={.data.ca\.crt}' | openssl x509 -noout -checkend 0
}

# A CA that is certified again keeps its fingerprint.
restart_addons_on_new_ca() {
    await "the controller manager to publish the CA" pods_get_valid_ca
    restart_addons "-$(sha256sum <"$PKI/ca-bundle.crt" | cut -c-8)"
}

# [MORE FOR THE MARK]. Pods read the CA and get a token when they start. The annotation is the same on every controller, so only the first
# restarts anything.
restart_addons() {
    local workloads kind name mark
    mark=$(record_field "$RECORD" clusterCa)-$(record_field "$RECORD" serviceAccountKey)${1:-}
    workloads=$(list_addons ".kind .metadata.name")
    while read -r kind name; do
        [ -n "$name" ] || continue
        kube -n kube-system patch "$kind/$name" --field-manager=cluster-bootstrap-rotation \
            -p '{"spec":{"template":{"metadata":{"annotations":{"cluster-bootstrap/keys":"'"$mark"'"}}}}}'
    done <<<"$workloads"
    await_addons
}
