# shellcheck shell=bash

# Containers outlive a restart of their runtime.
start_runtime() {
    systemctl -q --no-reload enable "$CRI" kubelet "${UNITS[@]}"
    systemctl daemon-reload
    if is_stale runtime <("$CRI" --version) "/etc/systemd/system/$CRI.service" /etc/kubernetes/proxy.env "${RUNTIME_FILES[@]}"; then
        systemctl restart "$CRI"
        mark_fresh runtime
    fi
    systemctl start "$CRI"
}

kubelet_is_stale() {
    is_stale kubelet <(kubelet --version) /etc/systemd/system/kubelet.service /etc/kubernetes/{kubelet.yaml,node-ip.env} "$PKI/ca-bundle.crt" "${CREDENTIALS[@]}"
}

start_kubelet() {
    systemctl start kubelet
}

restart_kubelet() {
    # The file that a kubelet makes for itself keeps the old server's address, and a certificate that it renewed by
    # itself would win over a newly issued one.
    rm -f "$DERIVED"
    # A self-hosted kubelet has to let go of the lock, so that the host's starts it again with the new files.
    [ "$SELF_HOSTED" = no ] || pkill -x kubelet || true
    systemctl restart kubelet
}

update_kubelet() {
    if kubelet_is_stale; then
        restart_kubelet
        mark_fresh kubelet
    fi
    start_kubelet
    [ -z "$KUBELET_HEALTH" ] || await "the kubelet" curl -gsSf -m5 --noproxy '*' "$KUBELET_HEALTH/healthz"
}

token_works() {
    curl -sSf -m5 --noproxy '*' --cacert "$PKI/ca-bundle.crt" "$API/api" \
        -H @<(sed -n 's/^ *token:/Authorization: Bearer/p' "${CREDENTIALS[0]}")
}

await_token() {
    [ -e "$CERT" ] || await "the API to accept this node's token" token_works
}

# For a kubelet that runs already, because it runs the balancer. One that has waited for the API backs off for up to
# half a minute, and update_kubelet's restart ends that. One that did not is left alone: its request may be under way.
join_by_token() {
    local since=$SECONDS
    [ ! -e "$CERT" ] || return 0
    await_token
    if ((SECONDS - since < 10)) && [ ! -e "$WORK/stamps/kubelet" ] && kubelet_is_stale; then mark_fresh kubelet; fi
}

# [PATCH]: reads or changes this node's Node, with the kubelet's own rights.
own_node() {
    tls_curl "$CERT" "$KEY" "$PKI/ca-bundle.crt" "$API/api/v1/nodes/$NAME" \
        ${1:+-XPATCH -HContent-Type:application/merge-patch+json "-d$1"}
}

# NAME JSON-VALUE [NAME JSON-VALUE]
annotate_node() {
    own_node "{\"metadata\":{\"annotations\":{\"cluster-bootstrap/$1\":$2${3:+,\"cluster-bootstrap/$3\":$4}}}}"
}

# A run that ends half-way leaves this for `status`. The API may be down, and this run its repair.
report_start() {
    [ -z "$before" ] || annotate_node applying "\"$DIGEST\"" &>/dev/null || true
}

# The keys and versions that this node runs on, which controllers check before their next step.
report_record() {
    await "node $NAME to register; see journalctl -u kubelet" annotate_node record "\"$RECORD\""
}

report_files() {
    await "the API" annotate_node files "\"$DIGEST\"" applying null
}

# A new master process takes over the listener, and the old one finishes its connections.
reload_balancer() {
    if is_stale balancer /etc/kubernetes/haproxy/haproxy.cfg; then
        pkill -USR2 -of '^haproxy -W -db -f /etc/kubernetes/' || true
        mark_fresh balancer
    fi
}

# CERTIFICATE: the bundle's first certificate is the signing one.
is_from_signer() {
    openssl verify -no_check_time -partial_chain -trusted <(openssl x509 -in "$PKI/ca-bundle.crt") "$1" &>/dev/null
}

drop_old_serving_certificate() {
    local file=/var/lib/kubelet/pki/kubelet-server-current.pem
    [ ! -e $file ] || is_from_signer $file || rm "$WORK/stamps/kubelet" $file
}

# After the CA changes, the kubelet asks for a new certificate with its old one: its token may have expired.
move_to_new_ca() {
    local old=$WORK/old-kubelet.pem data
    if [ -e "$CERT" ] && ! is_from_signer "$CERT"; then put_file 600 "$old" <"$CERT"; fi
    [ -e "$old" ] || return 0
    data=$(base64 -w0 "$old")
    cp -p "${CREDENTIALS[0]}" "$old.conf"
    sed -i "s|^\( *\)token: .*|\1client-certificate-data: $data\n\1client-key-data: $data|" "${CREDENTIALS[0]}"
    rm -f "$CERT"
    restart_kubelet
    await "a certificate from the new CA" test -e "$CERT"
    mv "$old.conf" "${CREDENTIALS[0]}"
    rm "$old"
    is_from_signer "$CERT" || die "The cluster signs with another CA. Run the controllers' scripts first."
    ! kubelet_is_stale || mark_fresh kubelet
}
