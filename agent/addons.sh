# shellcheck shell=bash
# What controllers put into the cluster.

# Server-side apply gives the same result when several controllers do it at once. It refuses unknown fields by itself,
# so kubectl need not fetch the API's schema.
apply_file() {
    kube apply --server-side --force-conflicts --validate=false --field-manager=cluster-bootstrap \
        -f "$WORK/addons/$1.yaml" >/dev/null
}

# Prints 200 if the add-ons have been applied before, 404 if not, and 403 if the administrators have no rights yet.
find_mark() {
    configmap_status /cluster-bootstrap-applied
}

set_mark() {
    [[ $(create_configmap cluster-bootstrap-applied) =~ 201|409 ]]
}

bind_admins() {
    [[ $(find_mark) =~ 200|404 ]] ||
        kubectl --kubeconfig /etc/kubernetes/break-glass.conf --cache-dir "$WORK/cache" apply --server-side \
            --force-conflicts --validate=false --field-manager=cluster-bootstrap -f "$WORK/addons/admins.yaml"
}

# On a first boot the others leave this and the add-ons to the first controller, unless it takes longer than PATIENCE.
grant_admins() {
    local end=$((SECONDS + PATIENCE))
    if is_first_boot && has ADDONS; then
        while ((SECONDS < end)) && [ "$(find_mark 2>&1)" != 200 ]; do sleep 1; done
    fi
    await "the administrators' rights" bind_admins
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

apply_first_addons() {
    await "the API" save_mark
    [ "$(<"$WORK/mark")" = 200 ] || apply_addons
}

# What a later run's list lacks of this one has been retired.
note_listed() {
    put_file 600 "$WORK/applied" <"$WORK/addons/list"
}
