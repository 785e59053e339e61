# shellcheck shell=bash
# host.trustedCas. Each file in /etc/kubernetes/trusted-cas is one certificate, with its digest in its name. New ones
# are trusted before anything is fetched, and old ones until the release is in place.

at_fetch_2_trusted_cas() {
    step "Trusting the new CAs" add_trusted_cas has_new_cas
}

# The runtime reads the machine's CAs only once.
at_pull_trusted_cas() {
    step "Restarting $CRI, to pull with the new CAs" restart_for_cas is_update has_new_cas needs_images
}

at_host_2_trusted_cas() {
    step "Settling the trusted CAs" settle_trusted_cas cas_are_unsettled
}

at_back_2_trusted_cas() {
    at_host_2_trusted_cas
    step "Restarting $CRI on the earlier CAs" start_runtime "not has_runtime_stamp"
}

at_reset_trusted_cas() {
    step "Removing the trusted CAs" reset_trusted_cas
}

# Sets the folder, the ending of its files, and the command that reads them.
find_trust_store() {
    if grep -qsE '^ID="?flatcar' /etc/os-release; then
        store=/etc/ssl/certs ending=pem refresh=update-ca-certificates
    elif [ -d /etc/pki/ca-trust/source/anchors ]; then
        store=/etc/pki/ca-trust/source/anchors ending=crt refresh=update-ca-trust
    else
        store=/usr/local/share/ca-certificates ending=crt refresh=update-ca-certificates
    fi
}

wanted_cas() {
    find "$RELEASE/files/etc/kubernetes/trusted-cas" -name '*.crt' -printf '%f\n' 2>/dev/null | sed 's/\.crt$//' | sort || true
}

stored_cas() {
    local store ending refresh
    find_trust_store
    find "$store" -maxdepth 1 -type f -name "cluster-bootstrap-*.$ending" -printf '%f\n' 2>/dev/null |
        sed "s/^cluster-bootstrap-//; s/\.$ending$//" | sort || true
}

has_new_cas() {
    [[ -n $(comm -23 <(wanted_cas) <(stored_cas)) || -e $WORK/stamps/cas-unread ]]
}

# At a first boot, the step before has stored them all.
cas_are_unsettled() {
    [[ -n $(comm -13 <(wanted_cas) <(stored_cas)) ]] || { has going_back && has_new_cas; }
}

# [NAME of one to remove...]. The stamp makes the next run finish what this one could not.
update_trust_store() {
    local store ending refresh name
    find_trust_store
    command -v "$refresh" >/dev/null || die "host.trustedCas needs $refresh. Add the package ca-certificates to the machine's image."
    touch "$WORK/stamps/cas-unread"
    for name in $(wanted_cas); do
        put_file 644 "$store/cluster-bootstrap-$name.$ending" <"$RELEASE/files/etc/kubernetes/trusted-cas/$name.crt"
    done
    for name; do
        # Debian leaves the links to a certificate that has gone.
        rm -f "$store/cluster-bootstrap-$name.$ending" "/etc/ssl/certs/cluster-bootstrap-$name.pem"
        find /etc/ssl/certs/ -maxdepth 1 -lname "*cluster-bootstrap-$name.pem" -delete
    done
    $refresh >/dev/null
    rm "$WORK/stamps/cas-unread"
}

add_trusted_cas() {
    # shellcheck disable=SC2119
    update_trust_store
}

settle_trusted_cas() {
    # shellcheck disable=SC2046
    update_trust_store $(comm -13 <(wanted_cas) <(stored_cas))
}

# Containers outlive it. Without its stamp it restarts again on the files of whichever release this run ends on.
restart_for_cas() {
    rm -f "$WORK/stamps/runtime"
    systemctl restart "$CRI"
}

has_runtime_stamp() {
    [ -e "$WORK/stamps/runtime" ]
}

reset_trusted_cas() {
    [ -z "$(stored_cas)" ] || RELEASE=/dev/null settle_trusted_cas
}
