# shellcheck shell=bash
# A worker's steps.

check_role() {
    is_update || return 0
    check_change
    check_api_version
}

list_steps() {
    list_preparation
    at drain
    step "Draining this node" drain_node is_update "is_changing kubernetes"
    step "Installing the files" activate_release
    list_activation
    step "Waiting for the API to know this node" report_record
    step "Committing the release" commit_release
    step "Reporting the files" report_files
}

# What follows once a release's files are in place, on the way forward or back.
list_activation() {
    list_runtime
    ! is_update || list_ca_change
    step "Waiting for the API to accept this node's token" join_by_token "has BY_TOKEN" "not is_update"
    step_program kubelet update_kubelet kubelet_is_stale
    at end
}

token_works() {
    curl -sSf -m5 --noproxy '*' --cacert "$PKI/ca-bundle.crt" "$API/api" \
        -H @<(sed -n 's/^ *token:/Authorization: Bearer/p' "${CREDENTIALS[0]}")
}

# The kubelet may have to run the balancer first. One that has waited for the API backs off for up to half a minute,
# and update_kubelet's restart ends that. One that did not is left alone: its request may be under way.
join_by_token() {
    local since=$SECONDS
    [ ! -e "$CERT" ] || return 0
    ! has_balancer || start_kubelet
    await "the API to accept this node's token" token_works
    if has_balancer && ((SECONDS - since < 10)) && [ ! -e "$WORK/stamps/kubelet" ] && kubelet_is_stale; then
        mark_fresh kubelet
    fi
}
