# shellcheck shell=bash
# The cluster's API, as the administrator of this release. Its keys may not be in place yet.

# [OPTION...], on the server that find_api found, or else on this controller's own.
kube() {
    local pki=$RELEASE/files$PKI
    kubectl --kubeconfig /dev/null -s "${server:-$OWN_API}" --certificate-authority "$pki/ca-bundle.crt" \
        --client-certificate "$pki/admin.crt" --client-key "$pki/admin.key" \
        --cache-dir "${cache:-$WORK/cache}" --request-timeout=60s "$@"
}

# PATH [OPTION...]
api_curl() {
    tls_curl "$RELEASE/files$PKI"/{admin.crt,admin.key,ca-bundle.crt} "${server:-$OWN_API}$1" -g "${@:2}"
}

# Sets `server` to the first API server of this cluster that is ready: this controller's, another's, or one behind the
# API's names.
find_api() {
    for server in $OWN_API $OTHER_APIS; do
        api_curl /readyz --connect-timeout 2 -m5 &>/dev/null && return
    done
    server=
    return 1
}

# PATH [OPTION...]: a request to the ConfigMaps of kube-system.
configmaps() {
    api_curl "/api/v1/namespaces/kube-system/configmaps$1" "${@:2}"
}

# PATH [OPTION...]: prints the request's HTTP status.
configmap_status() {
    configmaps "$@" --no-fail -o /dev/null -w '%{http_code}'
}

# NAME [DATA]: prints 201, or 409 if it exists.
create_configmap() {
    configmap_status "" -HContent-Type:application/json -d"{\"metadata\":{\"name\":\"$1\"},\"data\":{${2:-}}}"
}

# JSON FIELD: prints a string's value.
json_field() {
    [[ $1 =~ \"$2\":\ *\"([^\"]*) ]] && echo "${BASH_REMATCH[1]}"
}

# KEY: prints what the controllers have noted for each other.
cluster_note() {
    json_field "$(configmaps /cluster-bootstrap-state 2>/dev/null)" "$1"
}

# KEY VALUE
set_cluster_note() {
    [[ $(create_configmap cluster-bootstrap-state) =~ 201|409 ]] &&
        configmaps /cluster-bootstrap-state -XPATCH -HContent-Type:application/merge-patch+json -d"{\"data\":{\"$1\":\"$2\"}}"
}

cluster_is_newer() {
    local seen
    ! has ALLOW_OLDER && seen=$(cluster_note revision) && [ "$seen" -gt "0$(record_field "$RECORD" revision)" ]
}

older_than_cluster() {
    echo "These files are older than those that the cluster has seen (revision $(record_field "$RECORD" revision), not $(cluster_note revision))." \
        "Use the latest up's install.sh, or pass --allow-older."
}

check_cluster_order() {
    ! find_api || ! cluster_is_newer || refuse "$(older_than_cluster)"
}

# The number never falls, even for files that were let in as older.
note_revision() {
    ALLOW_OLDER='' cluster_is_newer || await "the API" set_cluster_note revision "$(record_field "$RECORD" revision)"
}
