# shellcheck shell=bash
# pki.selfRenewal: a controller certifies its leaves' keys again. See core/node/renewal.ts.
# A renewed leaf replaces the issued one in the release itself, so it is no drift, and every way back finds it there.
# The release's issued/ keeps what the script brought.

# [RELEASE]: prints "NAME CA CA'S-END KEY-USAGE USAGES [NAMES]" for each leaf that this controller renews.
renewed_leaves() {
    cat "${1:-$RELEASE}/files$WORK/renewal/leaves" 2>/dev/null
}

renews_leaves() {
    renewed_leaves >/dev/null
}

# CERTIFICATE: prints its start and its end, in seconds since 1970.
dates_of() {
    openssl x509 -noout -startdate -enddate -in "$1" | cut -d= -f2 | date -uf- +%s | xargs
}

# CERTIFICATE
start_of() {
    dates_of "$1" | cut -d' ' -f1
}

# NAME CA'S-END: prints from when on it is to be renewed. A leaf starts five minutes before it is made.
renewal_time() {
    local start end
    read -r start end < <(dates_of "$RELEASE/files$PKI/$1.crt")
    if ((EPOCHSECONDS < NOT_BEFORE)); then
        # The clock has not been set yet.
        echo "$NOT_BEFORE"
    elif ((EPOCHSECONDS >= $2)); then
        echo $((EPOCHSECONDS + 86400))
    elif ((start > EPOCHSECONDS || end > EPOCHSECONDS + 2 * LEAF_SECONDS)); then
        # It was made by a clock that was ahead, or before the lifetime was cut.
        echo 0
    elif ((end >= $2)); then
        echo "$2"
    else
        echo $(((start + 300 + end) / 2))
    fi
}

# NAME, with the certificate on standard input.
replace_leaf() {
    local file=$RELEASE/files$PKI/$1.crt
    [ -e "$RELEASE/issued/$1.crt" ] || put_file 600 "$RELEASE/issued/$1.crt" <"$file"
    # Not beside the file, where one that a power cut has left would count as part of the release.
    put_file 600 "$RELEASE/renewing/leaf"
    mv -f "$RELEASE/renewing/leaf" "$file"
}

# A line of renewed_leaves. Only `openssl ca` takes exact dates in every release of OpenSSL.
sign_leaf() {
    local keys=$RELEASE/files$PKI end=$((EPOCHSECONDS + LEAF_SECONDS)) output
    ((end < $3)) || end=$3
    rm -rf "$RELEASE/renewing"
    mkdir "$RELEASE/renewing"
    output=$(
        exec 2>&1
        cd "$RELEASE/renewing" && : >index &&
            printf '%s\n' '[ca]' default_ca=own '[own]' database=index serial=serial new_certs_dir=. policy=any \
                x509_extensions=leaf '[any]' commonName=optional '[leaf]' basicConstraints=critical,CA:FALSE \
                "keyUsage=critical,$4" "extendedKeyUsage=$5" subjectKeyIdentifier=hash authorityKeyIdentifier=keyid \
                ${6:+"subjectAltName=$6"} >config &&
            openssl x509 -x509toreq -in "$keys/$1.crt" -signkey "$keys/$1.key" -out request &&
            openssl ca -batch -notext -config config -cert "$keys/$2.crt" -keyfile "$keys/$2.key" -md sha256 -rand_serial \
                -preserveDN -startdate "$(date -ud "@$((EPOCHSECONDS - 300))" +%Y%m%d%H%M%SZ)" \
                -enddate "$(date -ud "@$end" +%Y%m%d%H%M%SZ)" -in request -out signed &&
            openssl verify -no_check_time -partial_chain -trusted "$keys/$2.crt" signed
    ) || die "$1.crt could not be renewed: $(tail -n3 <<<"$output")"
    replace_leaf "$1" <"$RELEASE/renewing/signed"
    rm -r "$RELEASE/renewing"
}

renew_due_leaves() {
    local leaf
    while read -ra leaf; do
        ((EPOCHSECONDS < $(renewal_time "${leaf[0]}" "${leaf[2]}"))) || sign_leaf "${leaf[@]}"
    done < <(renewed_leaves)
}

# Takes from the running release each leaf that is newer, and says the same of the same key under the same CA.
keep_newer_leaves() {
    local name ca own=$RELEASE/files$PKI running=$WORK/current/files$PKI
    while read -r name ca _; do
        ! is_same "$running/$name.crt" "$own/$name.crt" || continue
        if is_same "$running/$name.key" "$own/$name.key" && is_same "$running/$ca.crt" "$own/$ca.crt" &&
            [ "$(start_of "$running/$name.crt")" -gt "$(start_of "$own/$name.crt")" ]; then
            replace_leaf "$name" <"$running/$name.crt"
        fi
    done < <(renewed_leaves | grep -xFf <(renewed_leaves "$WORK/current"))
}

# Each line of the file is a CA, its key in pki.rotation, its end, and from when on that is to be said.
warn_of_authorities() {
    local name root end notice
    while read -r name root end notice; do
        ((EPOCHSECONDS < notice)) ||
            echo "${1:-}Warning: the CA $name.crt ends on $(date -ud "@$end" +%F), and no leaf outlives it. Rotate it with pki.rotation.$root."
    done <"$RELEASE/files$WORK/renewal/authorities"
}

# Before anything uses the leaves of a script or of a rollback.
at_leaves_renewal() {
    renews_leaves || return 0
    if has ROLLBACK && [ -d "$WORK/previous/issued" ]; then cp -a "$WORK/previous/issued" "$RELEASE/"; fi
    keep_newer_leaves
    renew_due_leaves
    warn_of_authorities
}

at_host_renewal() {
    step "Ending the renewal of certificates" stop_renewal "not renews_leaves" has_renewal_unit
}

at_end_renewal() {
    step "Starting the renewal of certificates" start_renewal renews_leaves
}

at_reset_renewal() {
    step "Ending the renewal of certificates" stop_renewal has_renewal_unit
}

has_renewal_unit() {
    [ -d "$WORK/renewal" ]
}

start_renewal() {
    systemctl start cluster-bootstrap-renewal
}

stop_renewal() {
    systemctl stop cluster-bootstrap-renewal 2>/dev/null || true
    rm -f "$WORK"/renewal/{leaves,authorities,kubelet.crt} /etc/systemd/system/*.wants/cluster-bootstrap-renewal.service
    rmdir --ignore-fail-on-non-empty "$WORK/renewal"
}

# Prints the leaves whose copy in use is not the release's. One beside a key that somebody has replaced is left to them.
unplaced_leaves() {
    local name
    while read -r name _; do
        is_same "$PKI/$name.key" "$RELEASE/files$PKI/$name.key" || continue
        is_same "$PKI/$name.crt" "$RELEASE/files$PKI/$name.crt" || echo "$PKI/$name.crt"
    done < <(renewed_leaves)
}

next_renewal() {
    local name end
    while read -r name _ end _; do renewal_time "$name" "$end"; done < <(renewed_leaves) | sort -n | sed -n 1p
}

# The lock tells `plan` that the node is busy, so it is taken only when there is work.
renew_running_leaves() {
    set_up_shell
    ((EPOCHSECONDS >= $(next_renewal))) || [ -n "$(unplaced_leaves)" ] || return 0
    exec 9>"$WORK/lock"
    flock 9
    [[ $RELEASE -ef $WORK/current && ! -e $WORK/pending ]] || return 1
    renew_due_leaves
    unplaced_leaves | sed 's/^/Renewed /'
    unplaced_leaves | install_from files
    ! has ADMIN_USER || give_admin_kubeconfig
}

# SECONDS. The certificate with which an API server calls itself is made at its start, may last only a year, and is in
# no file. The kubelet starts the program again.
restart_old_api_server() {
    local pid age
    set_up_shell
    pid=$(grep -lsz "^CLUSTER_BOOTSTRAP_POD=$(mark_of kube-apiserver)" /proc/[0-9]*/environ | cut -d/ -f3 | sed -n 1p) || true
    age=$(ps -o etimes= -p "$pid" 2>/dev/null) && ((age > $1)) || return 0
    take_free_turn $((2 * TIMEOUT)) || return
    echo "Restarting the API server, which has run for $((age / 86400)) days."
    kill "$pid"
    await "the API server to stop" test ! -e "/proc/$pid"
    await_api
}

# The unit. It goes by the wall clock, which may be set or may jump, and then starts over with the current release.
keep_renewing() {
    local since=$EPOCHSECONDS next=$((EPOCHSECONDS + 86400)) due
    if renews_leaves; then
        # The prefix is the journal's level for a warning.
        warn_of_authorities '<4>'
        if bash "$RELEASE/run" renew_running_leaves; then due=$(next_renewal); else due=$((EPOCHSECONDS + 30)); fi
        ((due > next)) || next=$due
        bash "$RELEASE/run" restart_old_api_server $((300 * 86400)) || true
    fi
    while sleep 5 && ((since <= EPOCHSECONDS && EPOCHSECONDS < next)) && [ "$RELEASE" -ef "$WORK/current" ]; do :; done
    exec bash "$WORK/current/run" keep_renewing
}
