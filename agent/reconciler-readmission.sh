# shellcheck shell=bash
# The reconciler's part for joining.readmitMembers. See with-readmission.sh.

# CERTIFICATE OPTION...
read_certificate() {
    openssl x509 -noout "${@:2}" <<<"$1"
}

# REQUEST'S NAME, NODE, GROUPS, REQUEST, and why its token may not have the name: prints why it still may not, or nothing.
# The API server takes only a request that its own key has signed, so the same key means the same machine.
judge_readmission() {
    local old facts made pool ready
    old=$(reconciler_kube get csr "$1" -o 'jsonpath={.metadata.annotations.cluster-bootstrap/expired}') || return
    old=$(base64 -d <<<"$old" 2>/dev/null | openssl x509 2>/dev/null) || { echo "$5" && return; }
    facts=$(reconciler_kube get node "$2" --ignore-not-found -o 'jsonpath={.metadata.creationTimestamp} ,{.metadata.labels.node-restriction\.kubernetes\.io/pool} {.status.conditions[?(@.type=="Ready")].status}') || return
    read -r made pool ready <<<"$facts"
    pool=${pool#,}
    if [[ -z $pool || $3 != *",system:bootstrappers:pool:${pool//./:},"* ]] || is_reserved "$2"; then
        echo "$5"
    elif [ "$ready" = True ]; then
        echo "its Node is Ready"
    elif ! openssl verify -no_check_time -partial_chain -purpose sslclient -trusted "$PKI/ca-bundle.crt" <<<"$old" &>/dev/null; then
        echo "its old certificate is not from this cluster's CA"
    elif [ "$(read_certificate "$old" -subject -nameopt RFC2253)" != "$(openssl req -noout -subject -nameopt RFC2253 <<<"$4")" ]; then
        echo "its old certificate has another name"
    elif [ "$(read_certificate "$old" -pubkey)" != "$(openssl req -noout -pubkey <<<"$4")" ]; then
        echo "it does not have the key of its old certificate"
    elif ! [ "$(date -d "$(read_certificate "$old" -enddate | cut -d= -f2)" +%s)" -gt "$(date -d "$made" +%s)" ]; then
        echo "its old certificate had expired before this Node was made"
    fi
}
