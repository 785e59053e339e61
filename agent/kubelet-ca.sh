# shellcheck shell=bash
# The kubelet's own certificates, when another CA begins to sign.

list_ca_change() {
    step "Dropping the kubelet's old serving certificate" drop_old_serving_certificate has_old_serving_certificate
    step "Moving the kubelet to the new CA" move_to_new_ca "has BY_TOKEN" needs_new_ca
}

# CERTIFICATE: the bundle's first certificate is the signing one.
is_from_signer() {
    openssl verify -no_check_time -partial_chain -trusted <(openssl x509 -in "$RELEASE/files$PKI/ca-bundle.crt") "$1" &>/dev/null
}

has_old_serving_certificate() {
    local file=/var/lib/kubelet/pki/kubelet-server-current.pem
    has SERVING && [ -e $file ] && ! is_from_signer $file
}

drop_old_serving_certificate() {
    rm -f "$WORK/stamps/kubelet" /var/lib/kubelet/pki/kubelet-server-current.pem
}

# On the way back, either CA's certificate will do: both are trusted.
needs_new_ca() {
    ! has going_back && [ -e "$CERT" ] && ! is_from_signer "$CERT"
}

# The kubelet asks for a new certificate with its old one: its token may have expired.
move_to_new_ca() {
    local data
    data=$(base64 -w0 "$CERT")
    sed -i "s|^\( *\)token: .*|\1client-certificate-data: $data\n\1client-key-data: $data|" "${CREDENTIALS[0]}"
    rm -f "$WORK/stamps/kubelet"
    mv "$CERT" "$CERT.old"
    restart_kubelet
    await "a certificate from the new CA" test -e "$CERT"
    install_from files <<<"${CREDENTIALS[0]}"
    rm "$CERT.old"
    is_from_signer "$CERT" || die "The cluster signs with another CA. Run the controllers' scripts first."
    ! kubelet_is_stale || mark_fresh kubelet
}

# Undoes a trade that did not finish.
keep_old_certificate() {
    [[ -e $CERT || ! -e $CERT.old ]] || mv "$CERT.old" "$CERT"
}
