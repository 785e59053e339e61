# shellcheck shell=bash
# What controllers put into the cluster, and take out of it again.

# Server-side apply gives the same result when several controllers do it at once. It refuses unknown fields by itself,
# so kubectl need not fetch the API's schema.
apply_file() {
    kube apply --server-side --force-conflicts --validate=false --field-manager=cluster-bootstrap \
        -f "$WORK/addons/$1.yaml" "${@:2}" >/dev/null
}

# PATH [OPTION...]: prints the HTTP status of the administrator's request to the ConfigMaps of kube-system.
configmap_status() {
    tls_curl "$PKI"/admin.{crt,key} "$PKI/ca-bundle.crt" "$OWN_API/api/v1/namespaces/kube-system/configmaps$1" \
        --no-fail -o /dev/null -w '%{http_code}' "${@:2}"
}

# Prints 200 if the add-ons have been applied before, 404 if not, and 403 if the administrators have no rights yet.
find_mark() {
    configmap_status /cluster-bootstrap-applied
}

set_mark() {
    [[ $(configmap_status "" -HContent-Type:application/json -d'{"metadata":{"name":"cluster-bootstrap-applied"}}') =~ 201|409 ]]
}

bind_admins() {
    [[ $(find_mark) =~ 200|404 ]] || apply_file admins --kubeconfig /etc/kubernetes/break-glass.conf
}

grant_admins() {
    await "the administrators' rights" bind_admins
}

# A restore is none, though the disk may be new.
is_first_boot() {
    [[ ! -e $WORK/record && -z $RESTORE ]]
}

# On a first boot the others leave the add-ons to the first controller, unless it takes longer than PATIENCE seconds.
yield_to_first() {
    local end=$((SECONDS + PATIENCE))
    is_first_boot || return 0
    while ((SECONDS < end)) && [ "$(find_mark 2>&1)" != 200 ]; do sleep 1; done
}

apply_addons() {
    await "the definitions to apply" apply_file definitions
    # A policy whose CRD comes from an operator fails until that runs. The other objects go in meanwhile.
    await "the add-ons to apply" apply_file objects
    await "the API to take a ConfigMap" set_mark
}

save_mark() {
    find_mark >"$WORK/mark" && grep -qxE '200|404' "$WORK/mark"
}

# A rebuilt machine boots from old user data, which must not turn the cluster back.
apply_first_addons() {
    is_first_boot || return 0
    await "the API" save_mark
    [ "$(<"$WORK/mark")" = 200 ] || apply_addons
}

# kube-proxy must not be newer than any API server, so in an upgrade the last controller applies the add-ons.
update_addons() {
    local node record
    ! is_first_boot || return 0
    await "the API" list_records
    while read -r node record; do
        [[ -z $RESTORE && $(record_field "$record" role) == controller && $(minor_of "$record" kubernetes) =~ ^[0-9]+$ ]] || continue
        if ((10#${BASH_REMATCH[0]} < $(minor_of "$RECORD" kubernetes))); then
            say "The add-ons stay as they are until $node is upgraded, or its Node is deleted."
            return
        fi
    done <"$WORK/records"
    apply_addons
}

# Prints what this controller's last run listed and this one does not. Only that is ever removed, so a script never
# removes what another tool added.
departed() {
    [ ! -f "$WORK/applied" ] || grep -vxFf "$WORK/addons/list" "$WORK/applied" || true
}

# OBJECT [NAMESPACE]
delete_object() {
    local out
    out=$(kube delete "$1" ${2:+-n "$2"} --ignore-not-found --wait=false 2>&1) || [[ $out == *"have a resource type"* ]] ||
        { echo "$out" && return 1; }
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

remove_departed() {
    local object namespace
    while read -r object namespace; do
        [[ $object != member/* ]] || continue
        ! is_still_listed "$object" "$namespace" || continue
        say "Removing $object."
        await "$object to be removed" delete_object "$object" "$namespace"
    done < <(departed)
    put_file 600 "$WORK/applied" <"$WORK/addons/list"
}
