# shellcheck shell=bash
# Updating the add-ons of a running cluster, and taking out what its description no longer has.

save_records() {
    list_records >"$WORK/records"
}

# kube-proxy must not be newer than any API server, so in an upgrade the last controller applies the add-ons.
update_addons() {
    local node record
    await "the API" save_records
    # The commit gives up the turn only if an API server answers just then, and the next controller would wait for long.
    turn_holder >/dev/null
    while read -r node record; do
        if ! has RESTORE && [ "$(record_field "$record" role)" = controller ] && (($(minors_behind "$record") > 0)); then
            say "The add-ons stay as they are until $node is upgraded, or its Node is deleted."
            return
        fi
    done <"$WORK/records"
    apply_addons
}

# Prints what this controller's earlier files listed and these newer ones do not. Only that is ever removed, so a script
# never removes what another tool added.
retired() {
    [ ! -f "$WORK/applied" ] || grep -vxFf "$WORK/addons/list" "$WORK/applied" || true
}

# OBJECT [NAMESPACE]. One that a Helm release has taken over stays.
delete_object() {
    local out release='jsonpath={.metadata.annotations.meta\.helm\.sh/release-name}'
    if out=$(kube get "$1" ${2:+-n "$2"} --ignore-not-found -o "$release" 2>/dev/null); then
        [ -n "$out" ] || kube delete "$1" ${2:+-n "$2"} --ignore-not-found --wait=false
    else
        out=$(kube get "$1" ${2:+-n "$2"} 2>&1) || true
        [[ $out == *"have a resource type"* ]] || { echo "$out" && return 1; }
    fi
}

# OBJECT [NAMESPACE]
uid_of() {
    kube get "$1" ${2:+-n "$2"} --ignore-not-found -o 'jsonpath={.metadata.uid}'
}

# OBJECT [NAMESPACE]: whether a line that differs means the same object. A namespace on a kind that has none means
# nothing, and none on another kind means "default".
is_still_listed() {
    local object namespace
    while read -r object namespace; do
        [[ $object != "$1" || $(uid_of "$object" "$namespace") != "$(uid_of "$@")" ]] || return 0
    done <"$WORK/addons/list"
    return 1
}

remove_retired() {
    local object namespace
    while read -r object namespace; do
        if [[ $object == member/* ]]; then
            say "Removing ${object#*/} from etcd."
            await "${object#*/} to leave etcd" remove_member "${object#*/}"
        elif ! is_still_listed "$object" "$namespace"; then
            say "Removing $object, unless Helm has it."
            await "$object to be removed" delete_object "$object" "$namespace"
        fi
    done < <(retired)
    note_listed
}
